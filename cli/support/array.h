/* Growable arrays. A zeroed one is empty. The program ends when memory runs out. */
#ifndef SYMRES_CLI_ARRAY_H
#define SYMRES_CLI_ARRAY_H

#include <stdlib.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        __typeof__(type) *at;                                                                      \
        size_t count, room;                                                                        \
    }

#define ARRAY_ENSURE(array, total)                                                                 \
    ((total) > (array).room ? (void)((array).at = array_widen((array).at, &(array).room, (total),  \
                                                              sizeof(__typeof__(*(array).at))))    \
                            : (void)0)

#define ARRAY_ADD(array, ...)                                                                      \
    (ARRAY_ENSURE(array, (array).count + 1), (array).at[(array).count] = (__VA_ARGS__),            \
     (void)(array).count++)

#define LENGTH(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

__attribute__((returns_nonnull)) void *array_widen(void *items, size_t *room, size_t total,
                                                   size_t size);

/* calloc that does not fail. */
__attribute__((returns_nonnull, malloc)) void *allocate(size_t count, size_t size);

#endif
