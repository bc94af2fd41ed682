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
    /* For a cause: the function that has it most, and what the finding said there. */
    uint64_t heaviest;
    const char *victim, *message, *fix, *blamed, *target;
    uint64_t chief_samples; /* those whose first finding it is */
};

struct tallies {
    VECTOR(struct tally) all;
    struct map numbers;
};

struct symres_profile {
    unsigned flags;
    uint64_t samples, resolved;
    struct arena strings;
    VECTOR(const char *) interned;
    struct map interned_numbers;
    VECTOR(char) scratch;

    struct tallies functions; /* module, function, number = its line */
    struct tallies inlines;   /* the same, and other = the function that it lies in */
    struct tallies lines;     /* name = file, other = function, number = line */
    struct tallies causes;    /* module, number = cause_number */
    struct tallies victims;   /* the same, and name = the function that has the finding */
    struct tallies clones;    /* module, name = symbol; `blamed` is what gprof would show */

    struct arena summary_arena;
};

static inline uint64_t cause_number(symres_finding_code code, symres_cause cause)
{
    return (uint64_t)code << 8 | cause;
}

static inline symres_finding_code code_of_cause(uint64_t number)
{
    return (symres_finding_code)(number >> 8);
}

/* NULL if there is none. */
struct tally *tallies_find(const struct tallies *tallies, struct tally_key key);

/* Fills in the summary's findings and diagnosis, in the summary's arena. It has its functions. */
MUST_CHECK symres_error *diagnose(symres_profile *profile, symres_summary *summary);

#endif
