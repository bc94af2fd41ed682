/* Numbers distinct strings of bytes from 0 up, in the order in which they are first seen. */
#ifndef SYMRES_CLI_CATALOG_H
#define SYMRES_CLI_CATALOG_H

#include <stdint.h>

#include "support/array.h"

struct catalog_item {
    char *bytes; /* a copy that never moves, with a NUL after it */
    size_t size;
    uint64_t hash;
    uint64_t value; /* for the caller; it starts as 0 */
};

/* A zeroed catalog is empty. */
struct catalog {
    ARRAY(struct catalog_item) items;
    uint32_t *slots; /* each 0, or one more than an item's number */
    size_t slot_count;
};

/* The item for these bytes, added if it is new. The pointer lasts until the next call. */
struct catalog_item *catalog_enter(struct catalog *catalog, const void *bytes, size_t size);

void catalog_deinit(struct catalog *catalog);

#endif
