/* A hash table from 64-bit keys to 32-bit numbers, for one thread. */
#ifndef SYMRES_BASE_MAP_H
#define SYMRES_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed map is empty. */
struct map {
    struct map_slot *slots;
    size_t count;
    unsigned bits;
    uint32_t generation;
};

void map_deinit(struct map *map);

/* Empties the map in constant time, and keeps its memory. */
void map_clear(struct map *map);

bool map_find(const struct map *map, uint64_t key, uint32_t *value);

/* Adds a key or replaces its value. False when memory has run out. */
bool map_put(struct map *map, uint64_t key, uint32_t value);

/* A key for bytes, for callers that compare the bytes on a hit. */
uint64_t hash_bytes(const void *bytes, size_t size);

#endif
