/* Totals over many answers. Everything is a tally: samples under a key of a few strings. */
#ifndef SYMRES_PROFILE_PROFILE_H
#define SYMRES_PROFILE_PROFILE_H

#include "base/arena.h"
#include "base/error.h"
#include "base/map.h"
#include "base/vector.h"

/* Its strings are interned, so keys are equal if their bytes are. Unused parts are zero. */
struct tally_key {
    const char *module, *name, *other;
    uint64_t number;
};

struct tally {
    struct tally_key key;
    uint64_t samples;
    uint64_t chief_samples;        /* of a victim: those whose first finding it is */
    const symres_finding *finding; /* of a victim: what the first of them said */
    const char *blamed;            /* of a clone: what gprof would show, or NULL */
};

struct tallies {
    VECTOR(struct tally) all;
    struct map numbers;
};

enum { MOST_VICTIMS = 8 };

/* The tallies that an answer counts towards, by number; NO_TALLY where one does not apply. */
struct route {
    uint32_t function, inlined, clone;
    uint32_t victim_count, victims[MOST_VICTIMS];
};

#define NO_TALLY UINT32_MAX

/* Answers of one open module that have the same route. Their strings are told by address. */
struct group {
    struct group_key {
        uint64_t module_serial, start, findings;
        const char *function;
        uint64_t function_line;
    } key;
    uint64_t unbooked; /* samples that the tallies do not have yet */
    const char *file, *interned_file;
    const char *interned_function;
    struct route route;
};

struct symres_profile {
    unsigned flags;
    uint64_t samples, resolved;
    struct arena strings;
    VECTOR(const char *) interned;
    struct map interned_numbers;
    VECTOR(char) scratch;
    VECTOR(struct group) groups;
    struct map group_numbers;

    struct tallies functions; /* module, function, number = its line */
    struct tallies inlines;   /* the same, and other = the function that it lies in */
    struct tallies lines;     /* name = file, other = function, number = line */
    struct tallies victims;   /* module, name = a function with a finding, number = cause_number */
    struct tallies clones;    /* module, name = symbol */

    struct arena summary_arena;
};

static inline uint64_t cause_number(symres_finding_code code, symres_cause cause)
{
    return (uint64_t)code << 8 | cause;
}

/* Gives the number of a key's tally, which is added if it is new. */
MUST_CHECK symres_error *tallies_enter(struct tallies *tallies, struct tally_key key,
                                       uint32_t *number);
void tallies_deinit(struct tallies *tallies);

/* Passes the groups' samples on to the tallies. */
void profile_book(symres_profile *profile);

/* Fills in the summary's findings and diagnosis, in the summary's arena. It has its functions. */
MUST_CHECK symres_error *diagnose(symres_profile *profile, symres_summary *summary);

#endif
