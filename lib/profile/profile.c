#include "profile/profile.h"

#include <stdlib.h>

#include "module/extent.h"
#include "module/findings.h"

symres_error *symres_profile_create(unsigned flags, symres_profile **profile)
{
    TRY_ALLOC(*profile = calloc(1, sizeof **profile));
    (*profile)->flags = flags;
    return NULL;
}

void symres_profile_destroy(symres_profile *profile)
{
    if (!profile)
        return;
    struct tallies *all[] = {&profile->functions, &profile->inlines, &profile->lines,
                             &profile->causes,    &profile->victims, &profile->clones};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        vector_free(&all[i]->all);
        map_deinit(&all[i]->numbers);
    }
    vector_free(&profile->interned);
    vector_free(&profile->scratch);
    map_deinit(&profile->interned_numbers);
    arena_deinit(&profile->strings);
    arena_deinit(&profile->summary_arena);
    free(profile);
}

static symres_error *intern(symres_profile *profile, const char *text, const char **interned)
{
    *interned = NULL;
    if (!text)
        return NULL;
    size_t length = strlen(text);
    uint64_t hash = hash_bytes(text, length);
    for (uint32_t number; map_find(&profile->interned_numbers, hash, &number); hash++)
        if (strcmp(*interned = profile->interned.items[number], text) == 0)
            return NULL;
    TRY_ALLOC((*interned = arena_string(&profile->strings, text, length)) &&
              VECTOR_PUSH(&profile->interned, *interned) &&
              map_put(&profile->interned_numbers, hash, (uint32_t)profile->interned.count - 1));
    return NULL;
}

/* Interns what one of the snprintf-like functions writes about `subject`. */
#define INTERN_WRITTEN(profile, write, subject, interned)                                          \
    do {                                                                                           \
        TRY_ALLOC(VECTOR_RESERVE(&(profile)->scratch, write(subject, NULL, 0) + 1));               \
        write(subject, (profile)->scratch.items, (profile)->scratch.capacity);                     \
        TRY(intern(profile, (profile)->scratch.items, interned));                                  \
    } while (0)

/* Gives the tally, or NULL and the hash that is free for it. */
static struct tally *probe(const struct tallies *tallies, struct tally_key key, uint64_t *hash)
{
    *hash = hash_key(hash_key(hash_key((uintptr_t)key.module) ^ (uintptr_t)key.name) ^
                     (uintptr_t)key.other) ^
            key.number;
    for (uint32_t number; map_find(&tallies->numbers, *hash, &number); *hash = hash_key(*hash + 1))
        if (memcmp(&tallies->all.items[number].key, &key, sizeof key) == 0)
            return &tallies->all.items[number];
    return NULL;
}

struct tally *tallies_find(const struct tallies *tallies, struct tally_key key)
{
    uint64_t hash;
    return probe(tallies, key, &hash);
}

/* NULL when memory has run out. */
static struct tally *count(struct tallies *tallies, struct tally_key key, uint64_t samples)
{
    uint64_t hash;
    struct tally *tally = probe(tallies, key, &hash);
    if (!tally) {
        if (!VECTOR_RESERVE(&tallies->all, 1) ||
            !map_put(&tallies->numbers, hash, (uint32_t)tallies->all.count))
            return NULL;
        tally = &tallies->all.items[tallies->all.count++];
        *tally = (struct tally){.key = key};
    }
    tally->samples += samples;
    return tally;
}

static symres_error *keep_words(symres_profile *profile, const symres_finding *finding,
                                struct tally *cause)
{
    INTERN_WRITTEN(profile, symres_finding_message, finding, &cause->message);
    INTERN_WRITTEN(profile, symres_finding_fix, finding, &cause->fix);
    TRY(intern(profile, finding->blamed, &cause->blamed));
    return intern(profile, finding->name, &cause->target);
}

static symres_error *count_finding(symres_profile *profile, const symres_finding *finding,
                                   bool chief, struct tally_key function, uint64_t samples)
{
    struct tally_key key = {.module = function.module,
                            .number = cause_number(finding->code, finding->cause)};
    struct tally *cause = count(&profile->causes, key, samples);
    key.name = function.name;
    const struct tally *victim = count(&profile->victims, key, samples);
    TRY_ALLOC(cause && victim);
    cause->chief_samples += chief ? samples : 0;
    /* The words are those of the function that has suffered most. */
    if (victim->samples > cause->heaviest && (cause->victim != function.name || !cause->message)) {
        TRY(keep_words(profile, finding, cause));
        cause->victim = function.name;
    }
    cause->heaviest = MAXIMUM(cause->heaviest, victim->samples);
    return NULL;
}

/* gprof drops a symbol with a dot in its name, and charges the one before it. */
static symres_error *find_gprof_scapegoat(symres_module *module, uint64_t start, const char **name)
{
    bool profiled;
    TRY(findings_built_for_gprof(module, &profiled));
    for (const struct section *section;
         profiled && (section = object_section_at(module->binary, start)) != NULL;) {
        struct extent extent;
        TRY(extent_find(module, section, start - 1, &extent));
        if (!extent.symbol || extent.symbol->range.start >= start)
            break;
        if (!strchr(extent.symbol->linkage_name, '.'))
            return body_function(module, extent.symbol, name);
        start = extent.symbol->range.start;
    }
    return NULL;
}

static symres_error *count_clone(symres_profile *profile, const symres_answer *answer,
                                 const char *module, uint64_t samples)
{
    const char *symbol = answer->frames[answer->frame_count - 1].linkage_name;
    if (!answer->module || !symbol || !strchr(symbol, '.') ||
        symbol[name_stem_length(symbol)] != '.')
        return NULL;
    TRY(intern(profile, symbol, &symbol));
    struct tally *clone =
        count(&profile->clones, (struct tally_key){.module = module, .name = symbol}, samples);
    TRY_ALLOC(clone);
    if (clone->samples > samples)
        return NULL;
    const char *scapegoat = NULL;
    TRY(find_gprof_scapegoat(answer->module, answer->start, &scapegoat));
    return intern(profile, scapegoat, &clone->blamed);
}

static symres_error *count_frames(symres_profile *profile, const symres_answer *answer,
                                  struct tally_key function, uint64_t samples)
{
    const symres_frame *frame = &answer->frames[0];
    if (frame->line && !(profile->flags & SYMRES_DIAGNOSIS_ONLY)) {
        struct tally_key line = {.other = function.name, .number = frame->line};
        TRY(intern(profile, frame->file, &line.name));
        TRY_ALLOC(count(&profile->lines, line, samples));
    }
    if (frame->inlined) {
        const symres_frame *outer = &answer->frames[answer->frame_count - 1];
        TRY(intern(profile, outer->function ? outer->function : outer->linkage_name,
                   &function.other));
        TRY_ALLOC(count(&profile->inlines, function, samples));
    }
    return count_clone(profile, answer, function.module, samples);
}

symres_error *symres_profile_add(symres_profile *profile, const symres_answer *answer,
                                 uint64_t samples)
{
    if (samples == 0)
        return NULL;
    if (profile->samples + samples < samples)
        return error_new(SYMRES_ERROR_UNSUPPORTED,
                         "the samples add up to more than 64 bits can hold");
    struct tally_key function = {.number =
                                     answer->frame_count ? answer->frames[0].function_line : 0};
    TRY(intern(profile, answer->module_name, &function.module));
    if (answer->frame_count && answer->frames[0].function)
        TRY(intern(profile, answer->frames[0].function, &function.name));
    else
        INTERN_WRITTEN(profile, symres_answer_label, answer, &function.name);
    TRY_ALLOC(count(&profile->functions, function, samples));
    profile->samples += samples;
    profile->resolved += answer->finding_count == 0 ? samples : 0;
    if (answer->frame_count)
        TRY(count_frames(profile, answer, function, samples));
    for (uint32_t i = 0; i < answer->finding_count; i++)
        TRY(count_finding(profile, &answer->findings[i], i == 0, function, samples));
    return NULL;
}
