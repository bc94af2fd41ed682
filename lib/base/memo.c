#include "base/memo.h"

/* A trie on the key's hash, two bits a level below the root. Nodes never move. */
struct memo_node {
    uint64_t key;
    void *value;
    struct memo_node *_Atomic children[4];
};

/* Finds the node for `key`. If there is none, links in `fresh`, which may be NULL. */
static struct memo_node *descend(struct memo *memo, uint64_t key, struct memo_node *fresh)
{
    uint64_t hash = hash_key(key);
    struct memo_node *_Atomic *link = &memo->root[hash >> 56];
    for (hash <<= 8;; hash <<= 2) {
        struct memo_node *node = atomic_load_explicit(link, memory_order_acquire);
        if (!node && (!fresh || atomic_compare_exchange_strong(link, &node, fresh)))
            return fresh;
        if (node->key == key)
            return node;
        link = &node->children[hash >> 62];
    }
}

void *memo_find(struct memo *memo, uint64_t key)
{
    const struct memo_node *node = descend(memo, key, NULL);
    return node ? node->value : NULL;
}

void *memo_add(struct memo *memo, struct arena *arena, uint64_t key, void *value)
{
    struct memo_node *fresh = arena_zeroed(arena, 1, sizeof *fresh);
    if (!fresh)
        return NULL;
    fresh->key = key;
    fresh->value = value;
    return descend(memo, key, fresh)->value;
}
