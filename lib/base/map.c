#include "base/map.h"

#include <isa-l/crc64.h>
#include <stdlib.h>

#include "base/memo.h"

struct map_slot {
    uint64_t key;
    uint32_t value;
    uint32_t generation; /* one more than the map's while the slot is in use */
};

static bool in_use(const struct map *map, const struct map_slot *slot)
{
    return slot->generation == map->generation + 1;
}

static struct map_slot *slot_for(const struct map *map, uint64_t key)
{
    size_t mask = ((size_t)1 << map->bits) - 1;
    size_t index = (size_t)(hash_key(key) >> (64 - map->bits));
    while (in_use(map, &map->slots[index]) && map->slots[index].key != key)
        index = (index + 1) & mask;
    return &map->slots[index];
}

static bool grow(struct map *map)
{
    struct map old = *map;
    unsigned bits = old.slots ? old.bits + 1 : 6;
    struct map_slot *slots = calloc((size_t)1 << bits, sizeof *slots);
    if (!slots)
        return false;
    pages_expect_dense(slots, sizeof *slots << bits);
    map->slots = slots;
    map->bits = bits;
    for (size_t i = 0; old.slots && i < (size_t)1 << old.bits; i++)
        if (in_use(&old, &old.slots[i]))
            *slot_for(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
    return true;
}

void map_deinit(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}

void map_clear(struct map *map)
{
    map->count = 0;
    if (++map->generation == UINT32_MAX)
        map_deinit(map);
}

bool map_find(const struct map *map, uint64_t key, uint32_t *value)
{
    const struct map_slot *slot = map->slots ? slot_for(map, key) : NULL;
    if (!slot || !in_use(map, slot))
        return false;
    *value = slot->value;
    return true;
}

bool map_put(struct map *map, uint64_t key, uint32_t value)
{
    if ((!map->slots || map->count >= (size_t)1 << (map->bits - 1)) && !grow(map))
        return false;
    struct map_slot *slot = slot_for(map, key);
    map->count += !in_use(map, slot);
    *slot = (struct map_slot){key, value, map->generation + 1};
    return true;
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
    return crc64_ecma_refl(0, bytes, size);
}
