#include "input/list.h"

#include <inttypes.h>

#include "support/report.h"

enum { ROLE_BITS = 3, FIRST_SLOT_BITS = 8 };

/* The count is kept here while reading, so that a line touches one cache line. */
struct spot_slot {
    uint64_t address, count;
    uint32_t kind; /* the context and the role */
    uint32_t spot; /* one more than its number; 0 in a free slot */
};

void list_init(struct list *list, const struct list_settings *settings, enum keeping keeping)
{
    *list = (struct list){.keeping = keeping, .slot_bits = FIRST_SLOT_BITS};
    list->slots = allocate((size_t)1 << list->slot_bits, sizeof *list->slots);
    contexts_init(&list->contexts, settings);
}

void list_deinit(struct list *list)
{
    for (size_t i = 0; i < list->batches.count; i++)
        symres_answers_free(list->batches.at[i]);
    for (size_t i = 0; i < list->made_answers.count; i++)
        free(list->made_answers.at[i]);
    void *arrays[] = {list->spots.at,        list->entries.at, list->batches.at,
                      list->made_answers.at, list->slots,      list->stack.at};
    for (size_t i = 0; i < LENGTH(arrays); i++)
        free(arrays[i]);
    catalog_deinit(&list->stacks);
    contexts_deinit(&list->contexts);
}

static struct spot_slot *slot_for(const struct list *list, uint64_t address, uint32_t kind)
{
    uint64_t mask = ((uint64_t)1 << list->slot_bits) - 1;
    uint64_t hash = (address ^ (uint64_t)kind << 40) * 0x9e3779b97f4a7c15U;
    for (uint64_t place = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U >> (64 - list->slot_bits);;
         place++) {
        struct spot_slot *slot = &list->slots[place & mask];
        if (!slot->spot || (slot->address == address && slot->kind == kind))
            return slot;
    }
}

static void double_slots(struct list *list)
{
    struct spot_slot *old = list->slots;
    size_t count = (size_t)1 << list->slot_bits++;
    list->slots = allocate(2 * count, sizeof *list->slots);
    for (size_t i = 0; i < count; i++)
        if (old[i].spot)
            *slot_for(list, old[i].address, old[i].kind) = old[i];
    free(old);
}

static struct spot_slot *enter(struct list *list, struct record record)
{
    if (2 * list->spots.count >> list->slot_bits)
        double_slots(list);
    uint32_t context = contexts_route(&list->contexts, &record);
    uint32_t kind = context << ROLE_BITS | record.role;
    struct spot_slot *slot = slot_for(list, record.address, kind);
    if (!slot->spot) {
        symres_sample sample = {record.address, 0, contexts_keep(&list->contexts, record.symbol),
                                record.symbol_offset, record.role};
        ARRAY_ADD(list->spots, (struct spot){sample, context, NULL});
        *slot = (struct spot_slot){record.address, 0, kind, (uint32_t)list->spots.count};
        list->has_role[record.role] |= record.shape != SHAPE_GMON;
    }
    return slot;
}

void list_add_witness(struct list *list, const struct record *record)
{
    enter(list, *record);
}

void list_add(struct list *list, const struct record *record, uint64_t line)
{
    size_t known = list->spots.count;
    struct spot_slot *slot = enter(list, *record);
    if (__builtin_add_overflow(list->samples, record->count, &list->samples))
        fail("line %" PRIu64 ": the counts add up to more than 64 bits can hold", line);
    slot->count += record->count;
    list->record_count++;
    list->shapes[record->shape]++;
    if (list->keeping == KEEP_TOTALS)
        return;

    bool is_frame = record->shape > SHAPE_PERF_CHAIN;
    if (list->keeping == KEEP_ALL_ENTRIES ||
        (list->keeping == KEEP_FIRST_ENTRIES && (is_frame || slot->spot > known)))
        ARRAY_ADD(list->entries, (struct entry){line, record->count, slot->spot - 1, is_frame,
                                                list->stack.count == 0});
    if (list->stack.count == 0)
        list->stack_samples = record->count;
    ARRAY_ADD(list->stack, slot->spot - 1);
    if (record->shape < SHAPE_PERF_CHAIN)
        list_end_stack(list);
}

void list_end_stack(struct list *list)
{
    if (list->keeping == KEEP_STACKS && list->stack.count)
        catalog_enter(&list->stacks, list->stack.at, list->stack.count * sizeof *list->stack.at)
            ->value += list->stack_samples;
    list->stack.count = 0;
}

void list_finish(struct list *list)
{
    list_end_stack(list);
    for (size_t i = 0; i < (size_t)1 << list->slot_bits; i++)
        if (list->slots[i].spot)
            list->spots.at[list->slots[i].spot - 1].sample.count = list->slots[i].count;
    free(list->slots);
    list->slots = NULL;
}
