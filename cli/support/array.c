#include "support/array.h"

#include <malloc.h>
#include <sys/mman.h>

#include "support/report.h"

/* A long list spends much of its time in page faults, and huge pages need far fewer. */
static void *checked(void *memory, size_t size)
{
    enum { PAGE = 4096, LARGE = 4 << 20 };
    if (!memory)
        fail("out of memory");
    size_t lead = (uintptr_t)memory % PAGE;
    if (size >= LARGE)
        madvise((char *)memory - lead, malloc_usable_size(memory) + lead, MADV_HUGEPAGE);
    return memory;
}

void *array_widen(void *items, size_t *room, size_t total, size_t size)
{
    *room = 2 * total + 8;
    return checked(reallocarray(items, *room, size), *room * size);
}

void *allocate(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size), count * size);
}
