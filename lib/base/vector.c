#include "base/vector.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* The layout that every VECTOR shares. It is copied in and out, to respect aliasing rules. */
struct any_vector {
    char *items;
    size_t count, capacity;
};

bool vector_grow(void *vector, size_t extra, size_t item_size)
{
    struct any_vector any;
    memcpy(&any, vector, sizeof any);
    size_t needed;
    if (__builtin_add_overflow(any.count, extra, &needed))
        return false;
    if (needed <= any.capacity)
        return true;
    any.capacity = MAXIMUM(needed, MAXIMUM(2 * any.capacity, 16));
    any.items = reallocarray(any.items, any.capacity, item_size);
    if (!any.items)
        return false;
    memcpy(vector, &any, sizeof any);
    return true;
}

bool vector_append(void *vector, const void *source, size_t length, size_t item_size)
{
    if (!vector_grow(vector, length, item_size))
        return false;
    struct any_vector any;
    memcpy(&any, vector, sizeof any);
    if (length)
        memcpy(any.items + any.count * item_size, source, length * item_size);
    any.count += length;
    memcpy(vector, &any, sizeof any);
    return true;
}

void vector_free(void *vector)
{
    free_pointer(vector);
    memset(vector, 0, sizeof(struct any_vector));
}
