/* One function's source lines and instructions, with their samples. */
#ifndef SYMRES_CLI_LISTING_H
#define SYMRES_CLI_LISTING_H

#include "output/output.h"
#include "output/source_text.h"

struct weighted_answer {
    const symres_answer *answer;
    uint64_t samples;
};

struct listed_instruction {
    uint64_t address, samples;
    char *text; /* NULL where there is only an address to show */
};

/* Zeroed apart from its first two members, it is ready. */
struct listing {
    const symres_answer *chosen;
    uint64_t total; /* of the whole profile */
    uint64_t samples;
    ARRAY(struct weighted_answer) hits;
    ARRAY(struct listed_instruction) instructions;
    symres_answer *answers; /* one for each instruction */
    ARRAY(struct source_text) sources;
};

/* The code around the answer is listed. */
void listing_add(struct listing *listing, const symres_answer *answer, uint64_t samples);
void listing_write(struct output *out, struct listing *listing);
void listing_deinit(struct listing *listing);

#endif
