/* Finds the pieces and rows of several addresses together. A search of a large table mostly waits
 * for memory, and searches that take each step side by side wait at the same time. */
#ifndef SYMRES_INDEX_PROBE_H
#define SYMRES_INDEX_PROBE_H

#include "index/table.h"

enum { MOST_PROBES = 32 };

struct probe {
    uint64_t address;
    const struct table *table; /* may be NULL */
    const struct piece *piece; /* as table_piece_at gives it */
    uint32_t row;              /* as table_row_at gives it */
};

/* Fills in the pieces and rows, and starts loading the inline chains above them. */
void probes_run(struct probe *probes, size_t count);

#endif
