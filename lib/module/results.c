#include "module/results.h"

#include <stdlib.h>
#include <string.h>

/* With this much, most single answers need one small allocation in all. */
enum { FIRST_ROOM = 800, LARGEST_REFILL = 32 << 10 };

symres_error *results_create(size_t count, struct results **out, struct room *room)
{
    if (count > UINT32_MAX)
        return error_new(SYMRES_ERROR_UNSUPPORTED, "a batch holds at most 4294967295 addresses");
    size_t size = sizeof(struct results) + count * sizeof(symres_answer);
    struct results *results = malloc(size + FIRST_ROOM);
    TRY_ALLOC(results);
    if (count > 1)
        pages_expect_dense(results, size);
    memset(results, 0, sizeof *results);
    *room = (struct room){&results->arena, (char *)results + size,
                          (char *)results + size + FIRST_ROOM, FIRST_ROOM};
    *out = results;
    return NULL;
}

void results_destroy(struct results **variable)
{
    struct results *results = *variable;
    if (!results)
        return;
    for (size_t i = 0; i < results->held.count; i++)
        symres_close(results->held.items[i]);
    free(results->held.items);
    arena_deinit(&results->arena);
    free(results);
    *variable = NULL;
}

void symres_answers_free(symres_answer *answers)
{
    struct results *results =
        answers ? (void *)((char *)answers - offsetof(struct results, answers)) : NULL;
    results_destroy(&results);
}

bool room_refill(struct room *room, size_t size)
{
    room->last_size = MINIMUM(2 * MAXIMUM(room->last_size, FIRST_ROOM), LARGEST_REFILL);
    size = MAXIMUM(size, room->last_size);
    char *fresh = arena_alloc(room->arena, size);
    if (fresh) {
        room->at = fresh;
        room->end = fresh + size;
    }
    return fresh != NULL;
}

symres_error *answer_prepend_finding(symres_answer *answer, const symres_finding *finding,
                                     struct room *room)
{
    symres_finding *findings = room_take(room, (answer->finding_count + 1) * sizeof *findings);
    TRY_ALLOC(findings);
    findings[0] = *finding;
    if (answer->finding_count)
        memcpy(findings + 1, answer->findings, answer->finding_count * sizeof *findings);
    answer->findings = findings;
    answer->finding_count++;
    return NULL;
}
