#include "input/list.h"

#include <inttypes.h>

#include "support/report.h"

enum { ROLE_BITS = 3, FIRST_SLOT_BITS = 8 };

struct spot_slot {
    uint64_t address;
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

static uint32_t kind_of(const struct arrival *arrival)
{
    return arrival->context << ROLE_BITS | arrival->sample.role;
}

static size_t first_place(const struct list *list, uint64_t address, uint32_t kind)
{
    uint64_t hash = (address ^ (uint64_t)kind << 40) * 0x9e3779b97f4a7c15U;
    return (size_t)((hash ^ hash >> 32) * 0x9e3779b97f4a7c15U >> (64 - list->slot_bits));
}

static struct spot_slot *slot_for(const struct list *list, uint64_t address, uint32_t kind)
{
    size_t mask = ((size_t)1 << list->slot_bits) - 1;
    for (size_t place = first_place(list, address, kind);; place++) {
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

static void keep_stack(struct list *list)
{
    if (list->stack.count)
        catalog_enter(&list->stacks, list->stack.at, list->stack.count * sizeof *list->stack.at)
            ->value += list->stack_samples;
    list->stack.count = 0;
}

static void admit(struct list *list, const struct arrival *arrival)
{
    struct spot_slot *slot = slot_for(list, arrival->sample.address, kind_of(arrival));
    bool is_new = !slot->spot;
    if (is_new) {
        ARRAY_ADD(list->spots, (struct spot){arrival->sample, arrival->context, NULL});
        *slot = (struct spot_slot){arrival->sample.address, kind_of(arrival),
                                   (uint32_t)list->spots.count};
    } else {
        list->spots.at[slot->spot - 1].sample.count += arrival->sample.count;
    }
    if (arrival->is_witness)
        return;
    if (list->keeping == KEEP_ALL_ENTRIES ||
        (list->keeping == KEEP_FIRST_ENTRIES && (is_new || arrival->is_frame)))
        ARRAY_ADD(list->entries,
                  (struct entry){arrival->line, arrival->sample.count, slot->spot - 1,
                                 arrival->is_frame, arrival->starts_stack});
    if (list->keeping == KEEP_STACKS && arrival->starts_stack) {
        keep_stack(list);
        list->stack_samples = arrival->sample.count;
    }
    if (list->keeping == KEEP_STACKS)
        ARRAY_ADD(list->stack, slot->spot - 1);
}

static void admit_arrivals(struct list *list)
{
    for (size_t i = 0; i < list->arrival_count; i++) {
        const struct arrival *arrival = &list->arrivals[i];
        uint32_t spot =
            list->slots[first_place(list, arrival->sample.address, kind_of(arrival))].spot;
        if (spot)
            __builtin_prefetch(&list->spots.at[spot - 1], 1);
    }
    for (size_t i = 0; i < list->arrival_count; i++)
        admit(list, &list->arrivals[i]);
    list->arrival_count = 0;
    if (2 * list->spots.count >> list->slot_bits)
        double_slots(list);
}

static struct arrival *arrive(struct list *list, struct record record)
{
    if (list->arrival_count == MOST_ARRIVALS)
        admit_arrivals(list);
    struct arrival *arrival = &list->arrivals[list->arrival_count++];
    uint32_t context = contexts_route(&list->contexts, &record);
    *arrival = (struct arrival){{record.address, record.count,
                                 contexts_keep(&list->contexts, record.symbol),
                                 record.symbol_offset, record.role},
                                .context = context};
    __builtin_prefetch(&list->slots[first_place(list, record.address, kind_of(arrival))]);
    return arrival;
}

void list_add_witness(struct list *list, const struct record *record)
{
    arrive(list, *record)->is_witness = true;
}

void list_add_repeat(struct list *list, const struct record *record, uint64_t line)
{
    struct arrival *arrival = arrive(list, *record);
    arrival->sample.count = 0;
    arrival->line = line;
    arrival->is_witness = list->keeping != KEEP_ALL_ENTRIES;
    list->record_count++;
}

void list_add(struct list *list, const struct record *record, uint64_t line)
{
    if (__builtin_add_overflow(list->samples, record->count, &list->samples))
        fail("line %" PRIu64 ": the counts add up to more than 64 bits can hold", line);
    struct arrival *arrival = arrive(list, *record);
    arrival->line = line;
    arrival->is_frame = record->shape > SHAPE_PERF_CHAIN;
    arrival->starts_stack = !list->in_stack;
    list->in_stack = record->shape >= SHAPE_PERF_CHAIN;
    list->has_role[arrival->sample.role] = true;
    list->record_count++;
    list->shapes[record->shape]++;
}

void list_end_stack(struct list *list)
{
    list->in_stack = false;
}

void list_finish(struct list *list)
{
    admit_arrivals(list);
    keep_stack(list);
    free(list->slots);
    list->slots = NULL;
}
