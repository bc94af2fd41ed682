#include "base/reserve.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "base/lock.h"

enum { RESERVE_SIZE = 2 << 20, HEADER = 16 };

static struct {
    struct lock lock;
    size_t used, blocks;
    _Alignas(HEADER) char bytes[RESERVE_SIZE]; /* untouched, and so free, until it is needed */
} reserve;

static _Thread_local bool drawn;

static bool is_reserved(const void *memory)
{
    return (uintptr_t)memory - (uintptr_t)reserve.bytes < RESERVE_SIZE;
}

/* Each block follows its size. The space is used again once all of them are free. */
static void *draw(size_t size)
{
    HOLD(&reserve.lock);
    if (size > RESERVE_SIZE / 4 || size + (size_t)2 * HEADER > RESERVE_SIZE - reserve.used)
        return NULL;
    char *block = memcpy(reserve.bytes + reserve.used, &size, sizeof size);
    reserve.used += (size / HEADER + 2) * HEADER;
    reserve.blocks++;
    drawn = true;
    return memset(block + HEADER, 0, size);
}

void *reserve_malloc(size_t size)
{
    void *memory = malloc(size);
    return memory ? memory : draw(size);
}

void *reserve_calloc(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    return memory || __builtin_mul_overflow(count, size, &size) ? memory : draw(size);
}

void *reserve_realloc(void *memory, size_t size)
{
    size_t old_size = 0;
    void *moved = is_reserved(memory) ? NULL : realloc(memory, MAXIMUM(size, 1));
    if (moved || (moved = reserve_malloc(size)) == NULL || !memory)
        return moved;
    if (is_reserved(memory))
        memcpy(&old_size, (char *)memory - HEADER, sizeof old_size);
    else
        old_size = malloc_usable_size(memory);
    memcpy(moved, memory, MINIMUM(old_size, size));
    reserve_free(memory);
    return moved;
}

void reserve_free(void *memory)
{
    if (!is_reserved(memory)) {
        free(memory);
        return;
    }
    HOLD(&reserve.lock);
    if (--reserve.blocks == 0)
        reserve.used = 0;
}

bool reserve_was_drawn(void)
{
    bool was = drawn;
    drawn = false;
    return was;
}
