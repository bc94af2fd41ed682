/* The memory behind the answers of one look-up call. */
#ifndef SYMRES_MODULE_RESULTS_H
#define SYMRES_MODULE_RESULTS_H

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

struct results {
    struct arena arena;
    VECTOR(symres_module *) held; /* kept open until the answers are freed */
    symres_answer answers[];
};

/* One thread's room for frames and findings. Zeroed apart from its arena, it is ready. */
struct room {
    struct arena *arena;
    char *at, *end;
    size_t last_size;
};

/* The answers are left unset. `room` begins with a little that was allocated along with them. */
MUST_CHECK symres_error *results_create(size_t count, struct results **results, struct room *room);

/* Takes the variable's address, to serve as a CLEANUP; the variable may hold NULL. */
void results_destroy(struct results **variable);

bool room_refill(struct room *room, size_t size);

/* `size` is a multiple of 8. NULL when memory has run out. */
static inline void *room_take(struct room *room, size_t size)
{
    if ((size_t)(room->end - room->at) < size && !room_refill(room, size))
        return NULL;
    room->at += size;
    return room->at - size;
}

/* Puts a finding in front of an answer's others. */
MUST_CHECK symres_error *answer_prepend_finding(symres_answer *answer,
                                                const symres_finding *finding, struct room *room);

#endif
