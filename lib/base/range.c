#include "base/range.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/error.h"

enum { FEW_RECORDS = 40, LARGEST_SMALL_RECORD = 64, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

/* Records begin with a 64-bit key, so they are a whole number of words. */
static inline void copy_record(char *to, const char *from, size_t size)
{
    for (size_t i = 0; i < size; i += 8)
        memcpy(to + i, from + i, 8);
}

static void insertion_sort(char *records, size_t count, size_t size)
{
    char held[LARGEST_SMALL_RECORD];
    for (size_t i = 1; i < count; i++) {
        uint64_t key = record_key(records, size, i);
        size_t place = i;
        copy_record(held, records + i * size, size);
        for (; place > 0 && record_key(records, size, place - 1) > key; place--)
            copy_record(records + place * size, records + (place - 1) * size, size);
        copy_record(records + place * size, held, size);
    }
}

static void sort_by_digit(char *to, const char *from, size_t count, size_t size, unsigned shift)
{
    size_t places[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        places[(record_key(from, size, i) >> shift) % DIGITS]++;
    for (size_t digit = 0, total = 0; digit < DIGITS; digit++) {
        total += places[digit];
        places[digit] = total - places[digit];
    }
    for (size_t i = 0; i < count; i++) {
        size_t place = places[(record_key(from, size, i) >> shift) % DIGITS]++;
        copy_record(to + place * size, from + i * size, size);
    }
}

bool records_sort(void *records, size_t count, size_t size)
{
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        uint64_t before = record_key(records, size, i - 1);
        uint64_t key = record_key(records, size, i);
        varying |= before ^ key;
        sorted &= before <= key;
    }
    if (sorted)
        return true;
    if (count <= FEW_RECORDS && size <= LARGEST_SMALL_RECORD) {
        insertion_sort(records, count, size);
        return true;
    }

    char *spare = malloc(count * size);
    if (!spare)
        return false;
    pages_expect_dense(spare, count * size);
    char *from = records;
    while (varying) {
        unsigned shift = (unsigned)__builtin_ctzll(varying);
        char *to = from == spare ? records : spare;
        sort_by_digit(to, from, count, size, shift);
        from = to;
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
    }
    if (from == spare)
        memcpy(records, spare, count * size);
    free(spare);
    return true;
}

bool ranges_merge(range_vector *ranges)
{
    if (!RECORDS_SORT(ranges->items, ranges->count))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        struct range range = ranges->items[i];
        if (kept > 0 && range.start <= ranges->items[kept - 1].end)
            ranges->items[kept - 1].end = MAXIMUM(ranges->items[kept - 1].end, range.end);
        else
            ranges->items[kept++] = range;
    }
    ranges->count = kept;
    return true;
}
