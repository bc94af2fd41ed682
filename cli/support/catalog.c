#include "support/catalog.h"

#include <isa-l/crc64.h>
#include <string.h>

static void double_slots(struct catalog *catalog)
{
    free(catalog->slots);
    catalog->slot_count = catalog->slot_count ? 2 * catalog->slot_count : 64;
    catalog->slots = allocate(catalog->slot_count, sizeof *catalog->slots);
    for (size_t i = 0; i < catalog->items.count; i++) {
        uint64_t place = catalog->items.at[i].hash;
        while (catalog->slots[place &= catalog->slot_count - 1])
            place++;
        catalog->slots[place] = (uint32_t)i + 1;
    }
}

struct catalog_item *catalog_enter(struct catalog *catalog, const void *bytes, size_t size)
{
    if (2 * catalog->items.count >= catalog->slot_count)
        double_slots(catalog);
    uint64_t hash = crc64_ecma_refl(0, bytes, size);
    uint64_t place = hash;
    for (; catalog->slots[place &= catalog->slot_count - 1]; place++) {
        struct catalog_item *item = &catalog->items.at[catalog->slots[place] - 1];
        if (item->hash == hash && item->size == size && memcmp(item->bytes, bytes, size) == 0)
            return item;
    }
    char *copy = memcpy(allocate(size + 1, 1), bytes, size);
    ARRAY_ADD(catalog->items, (struct catalog_item){copy, size, hash, 0});
    catalog->slots[place] = (uint32_t)catalog->items.count;
    return &catalog->items.at[catalog->items.count - 1];
}

void catalog_deinit(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->items.count; i++)
        free(catalog->items.at[i].bytes);
    free(catalog->items.at);
    free(catalog->slots);
}
