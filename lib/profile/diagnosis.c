/* Says, of each share of a profile, what it really is and what to do about it. */
#include <stdlib.h>

#include "base/text.h"
#include "profile/profile.h"

/* In percent of all samples: below this a stub or filler is no cost worth acting on, and an
 * inlined function or a clone is not worth a remark. */
enum { NOTABLE_SHARE = 5, MOST_INLINE_REMARKS = 3 };

typedef VECTOR(symres_remark) remark_vector;

static bool is_notable(const symres_profile *profile, uint64_t samples)
{
    return (double)samples * 100 >= (double)profile->samples * NOTABLE_SHARE;
}

/* How much of a cause lies in its chief function. */
static const char *portion(const struct tally *cause)
{
    double share = (double)cause->heaviest / (double)cause->samples;
    return cause->heaviest == cause->samples ? "all in"
           : share >= 0.9                    ? "nearly all in"
           : share >= 0.5                    ? "mostly in"
                                             : "above all in";
}

static const char *describe(struct arena *arena, const struct tally *cause)
{
    const char *module = cause->key.module ? path_base(cause->key.module) : "no module";
    symres_finding_code code = code_of_cause(cause->key.number);
    if (code == SYMRES_PLT && cause->target)
        return arena_format(
            arena, "In linker stubs of %s, %s %s. This time is the cost of calling %s%s%s%s.",
            module, portion(cause), cause->victim, cause->target, cause->blamed ? ", not of " : "",
            cause->blamed ? cause->blamed : "",
            cause->blamed ? ", which a nearest-symbol tool would show" : "");
    if (code == SYMRES_PAST_SYMBOL_END)
        return arena_format(
            arena, "In code of %s that has no symbol, %s %s.%s%s%s", module, portion(cause),
            cause->victim, cause->blamed ? " A nearest-symbol tool would show " : "",
            cause->blamed ? cause->blamed : "", cause->blamed ? ", which ends before it." : "");
    if (code == SYMRES_UNMAPPED || code >= SYMRES_BINARY_MISMATCH)
        return arena_format(arena, "Not named: %s.", cause->message);
    if (code == SYMRES_PADDING || code == SYMRES_NOT_CODE || code == SYMRES_PLT)
        return arena_format(arena, "In %s but in no function; for instance, %s.", module,
                            cause->message);
    bool hides_inlining =
        cause->key.number == cause_number(SYMRES_NO_DEBUG_INFO, SYMRES_CAUSE_WHOLE_MODULE) ||
        cause->key.number == cause_number(SYMRES_NO_DEBUG_INFO, SYMRES_CAUSE_PROFILED_BUILD);
    return arena_format(
        arena, "In %s, %s %s: %s.%s", module, portion(cause), cause->victim, cause->message,
        hides_inlining
            ? " Without it there are no lines, and inlined functions are charged to their caller."
            : "");
}

static symres_error *remark_on(symres_profile *profile, const struct tally *cause, uint64_t samples,
                               remark_vector *remarks)
{
    symres_finding_code code = code_of_cause(cause->key.number);
    symres_remark remark = {symres_finding_name(code), describe(&profile->summary_arena, cause),
                            cause->fix, samples, starts_with(cause->fix, "none needed")};
    if ((code == SYMRES_PLT || code == SYMRES_PADDING) && !is_notable(profile, samples)) {
        remark.fix = "none needed: at this share it is harmless";
        remark.harmless = true;
    }
    TRY_ALLOC(remark.message && VECTOR_PUSH(remarks, remark));
    return NULL;
}

static symres_error *list_findings(symres_profile *profile, remark_vector *remarks)
{
    const struct tally *heaviest[SYMRES_FINDING_CODE_COUNT] = {0};
    uint64_t samples[SYMRES_FINDING_CODE_COUNT] = {0};
    for (size_t i = 0; i < profile->causes.all.count; i++) {
        const struct tally *cause = &profile->causes.all.items[i];
        symres_finding_code code = code_of_cause(cause->key.number);
        samples[code] += cause->samples;
        if (cause->message && (!heaviest[code] || cause->samples > heaviest[code]->samples))
            heaviest[code] = cause;
    }
    for (size_t code = 0; code < SYMRES_FINDING_CODE_COUNT; code++)
        if (heaviest[code])
            TRY(remark_on(profile, heaviest[code], samples[code], remarks));
    return NULL;
}

static symres_error *remark_on_inlining(symres_profile *profile, const symres_summary *summary,
                                        remark_vector *remarks)
{
    for (size_t i = 0, made = 0; i < summary->function_count && made < MOST_INLINE_REMARKS; i++) {
        const symres_function_total *total = &summary->functions[i];
        if (!total->inlined_into || !is_notable(profile, total->inlined_samples))
            continue;
        symres_remark remark = {
            "inlined",
            arena_format(&profile->summary_arena,
                         "In %s, which is inlined. Profilers that go by symbols charge this time "
                         "to its caller, %s.",
                         total->function, total->inlined_into),
            "none needed: this is harmless, but look for the cost in the inlined function",
            total->inlined_samples, true};
        TRY_ALLOC(remark.message && VECTOR_PUSH(remarks, remark));
        made++;
    }
    return NULL;
}

static symres_error *remark_on_clones(symres_profile *profile, remark_vector *remarks)
{
    for (size_t i = 0; i < profile->clones.all.count; i++) {
        const struct tally *clone = &profile->clones.all.items[i];
        if (!clone->blamed || !is_notable(profile, clone->samples))
            continue;
        symres_remark remark = {
            "clone",
            arena_format(&profile->summary_arena,
                         "In %s, a copy that the compiler specialised. gprof drops such symbols, "
                         "even with -g, and shows the one before: %s.",
                         clone->key.name, clone->blamed),
            "go by the names here, or build with -fno-ipa-cp -fno-ipa-sra -fno-partial-inlining so "
            "that gprof sees the function",
            clone->samples, false};
        TRY_ALLOC(remark.message && VECTOR_PUSH(remarks, remark));
    }
    return NULL;
}

static symres_error *list_causes(symres_profile *profile, const symres_summary *summary,
                                 remark_vector *remarks)
{
    for (size_t i = 0; i < profile->causes.all.count; i++) {
        const struct tally *cause = &profile->causes.all.items[i];
        if (cause->chief_samples && cause->message)
            TRY(remark_on(profile, cause, cause->chief_samples, remarks));
    }
    if (profile->resolved)
        TRY_ALLOC(VECTOR_PUSH(
            remarks, (symres_remark){"resolved", "Resolved in full; these answers can be believed.",
                                     "none needed", profile->resolved, true}));
    TRY(remark_on_inlining(profile, summary, remarks));
    return remark_on_clones(profile, remarks);
}

/* A wrong binary comes first whatever its share, since it puts the rest in doubt. */
static int by_weight(const void *left, const void *right)
{
    const symres_remark *a = left;
    const symres_remark *b = right;
    const char *mismatch = symres_finding_name(SYMRES_BINARY_MISMATCH);
    if ((a->topic == mismatch) != (b->topic == mismatch))
        return a->topic == mismatch ? -1 : 1;
    if (a->samples != b->samples)
        return a->samples < b->samples ? 1 : -1;
    int order = strcmp(a->topic, b->topic);
    return order ? order : strcmp(a->message, b->message);
}

static symres_error *keep_ranked(symres_profile *profile, const remark_vector *remarks,
                                 const symres_remark **out, size_t *count)
{
    symres_remark *kept =
        arena_copy(&profile->summary_arena, remarks->items, remarks->count * sizeof *kept);
    TRY_ALLOC(kept);
    qsort(kept, remarks->count, sizeof *kept, by_weight);
    *out = kept;
    *count = remarks->count;
    return NULL;
}

symres_error *diagnose(symres_profile *profile, symres_summary *summary)
{
    CLEANUP(vector_free) remark_vector remarks = {0};
    TRY(list_findings(profile, &remarks));
    TRY(keep_ranked(profile, &remarks, &summary->findings, &summary->finding_count));
    remarks.count = 0;
    TRY(list_causes(profile, summary, &remarks));
    return keep_ranked(profile, &remarks, &summary->diagnosis, &summary->diagnosis_count);
}
