#include "support/array.h"

#include "support/report.h"

void *array_widen(void *items, size_t *room, size_t total, size_t size)
{
    *room = total + total / 2 + 8;
    items = reallocarray(items, *room, size);
    if (!items)
        fail("out of memory");
    return items;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        fail("out of memory");
    return memory;
}
