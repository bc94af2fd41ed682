/* The allocator of capstone, and of the private copies of BFD and libiberty, whose calls the
 * Makefile renames. When a small allocation fails, those libraries may crash or exit. So that
 * memory comes from a reserve instead, which lasts until they finish or can be stopped with an
 * error. */
#ifndef SYMRES_BASE_RESERVE_H
#define SYMRES_BASE_RESERVE_H

#include <stdbool.h>
#include <stddef.h>

void *reserve_malloc(size_t size);
void *reserve_calloc(size_t count, size_t size);
void *reserve_realloc(void *memory, size_t size);
/* Whatever those libraries allocated must be freed with this. */
void reserve_free(void *memory);

/* True if this thread has drawn on the reserve since it last asked. */
bool reserve_was_drawn(void);

#endif
