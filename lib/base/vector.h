/* Growable arrays. A zeroed vector is empty; `CLEANUP(vector_free)` frees a local one. */
#ifndef SYMRES_BASE_VECTOR_H
#define SYMRES_BASE_VECTOR_H

#include <stdbool.h>
#include <stddef.h>

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `extra` more items. This and the next two are false when memory has run out. */
#define VECTOR_RESERVE(vector, extra)                                                              \
    ((vector)->capacity - (vector)->count >= (extra) ||                                            \
     vector_grow((vector), (extra), sizeof(__typeof__(*(vector)->items))))

#define VECTOR_PUSH(vector, ...)                                                                   \
    (VECTOR_RESERVE(vector, 1) &&                                                                  \
     ((vector)->items[(vector)->count] = (__VA_ARGS__), ++(vector)->count))

#define VECTOR_APPEND(vector, source, length)                                                      \
    vector_append((vector), (source), (length), sizeof(__typeof__(*(vector)->items)))

#define VECTOR_LAST(vector) ((vector)->items[(vector)->count - 1])

bool vector_grow(void *vector, size_t extra, size_t item_size);
bool vector_append(void *vector, const void *source, size_t length, size_t item_size);
void vector_free(void *vector);

#endif
