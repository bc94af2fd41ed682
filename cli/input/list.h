/* A list once it has been read. It grows with the distinct addresses, and with the lines only
 * where the output needs each of them. */
#ifndef SYMRES_CLI_LIST_H
#define SYMRES_CLI_LIST_H

#include "input/contexts.h"

/* One distinct address. */
struct spot {
    symres_sample sample;
    uint32_t context;
    const symres_answer *answer; /* once the list is placed */
};

/* One address of the input. */
struct entry {
    uint64_t line, count;
    uint32_t spot;
    bool is_frame, starts_stack; /* of a backtrace */
};

enum keeping {
    KEEP_TOTALS,
    KEEP_FIRST_ENTRIES, /* of each spot, and every frame of a backtrace */
    KEEP_ALL_ENTRIES,
    KEEP_STACKS,
};

/* A record on its way into the list. */
struct arrival {
    symres_sample sample;
    uint64_t line;
    uint32_t context;
    bool is_frame, starts_stack, is_witness;
};

enum { MOST_ARRIVALS = 32 };

struct list {
    enum keeping keeping;
    struct contexts contexts;
    ARRAY(struct spot) spots;
    ARRAY(struct entry) entries;
    struct catalog stacks; /* arrays of spot numbers, innermost first, with their samples */

    uint64_t samples, record_count, skipped_lines, first_skipped_line;
    uint64_t shapes[SHAPE_COUNT]; /* how many records have each */
    bool has_role[SYMRES_ROLE_ANY_BYTE + 1];

    /* What placing the list has found. */
    symres_fit fit;
    bool
        fit_is_in_answers; /* if not, the addresses may not be samples, and are answered as usual */
    ARRAY(symres_answer *) batches;
    ARRAY(void *) made_answers;

    /* Records wait here while their slots are fetched from memory. */
    struct arrival arrivals[MOST_ARRIVALS];
    size_t arrival_count;
    bool in_stack;
    struct spot_slot *slots;
    unsigned slot_bits;
    ARRAY(uint32_t) stack;
    uint64_t stack_samples;
};

void list_init(struct list *list, const struct list_settings *settings, enum keeping keeping);
void list_deinit(struct list *list);

void list_add(struct list *list, const struct record *record, uint64_t line);
/* A further line for the frame before. It gets an answer where every line does, but no sample. */
void list_add_repeat(struct list *list, const struct record *record, uint64_t line);
/* An address that is evidence about the binary, but no sample. */
void list_add_witness(struct list *list, const struct record *record);
void list_end_stack(struct list *list);
/* Comes after the last record. */
void list_finish(struct list *list);

/* Works out where the modules lie, and gives each spot its answer. */
void list_place(struct list *list);

/* Says on stderr how the list was read, and what was inferred. */
void list_describe(const struct list *list);

static inline bool spot_has_address(const struct list *list, const struct spot *spot)
{
    return list->contexts.all.at[spot->context].key.kind != CONTEXT_UNRESOLVED;
}

#endif
