/* A map from 64-bit keys to pointers that only grows, shared between threads without a lock. */
#ifndef SYMRES_BASE_MEMO_H
#define SYMRES_BASE_MEMO_H

#include <stdint.h>

#include "base/arena.h"

/* A zeroed memo is empty. Its memory is the arena's. */
struct memo {
    struct memo_node *_Atomic root[256];
};

/* The value under `key`, or NULL. */
void *memo_find(struct memo *memo, uint64_t key);

/* Stores `value` unless another thread was first, and gives whichever is stored.
 * NULL when memory has run out. */
void *memo_add(struct memo *memo, struct arena *arena, uint64_t key, void *value);

/* Spreads a key over the high bits. No two keys have the same hash. */
static inline uint64_t hash_key(uint64_t key)
{
    return key * 0x9e3779b97f4a7c15U;
}

#endif
