/* Checks samples against the files that a space has mapped. */
#include "space/evidence.h"
#include "space/space.h"

enum {
    MOST_CHECKED = 32,
    ENOUGH_FITS = 12, /* with no miss; a wrong binary gets that far once in a million times */
    MOST_VISITED = 1 << 16,
    FEWEST_MISSES_SAMPLED = 2,
    FEWEST_MISSES_REPEATED = 4,
    FEWEST_MISSES_TYPED = 12,
};

struct suspect {
    struct mapped_file *file;
    symres_module *module;
    struct evidence evidence;
};

struct trial {
    bool each;
    struct arena arena;
    struct map numbers;
    VECTOR(struct suspect) suspects;
};

static void trial_deinit(struct trial *trial)
{
    for (size_t i = 0; i < trial->suspects.count; i++)
        symres_close(trial->suspects.items[i].module);
    vector_free(&trial->suspects);
    map_deinit(&trial->numbers);
    arena_deinit(&trial->arena);
}

static symres_error *hear(struct trial *trial, symres_space *space, const symres_sample *sample)
{
    const struct mapping *mapping = space_mapping_at(space, sample->address);
    if (!mapping || !mapping->has_file || sample->role == SYMRES_ROLE_ANY_BYTE)
        return NULL;
    uint32_t number = (uint32_t)trial->suspects.count;
    if (!trial->suspects.items || !map_find(&trial->numbers, (uintptr_t)mapping->file, &number)) {
        symres_finding ignored;
        TRY_ALLOC(map_put(&trial->numbers, (uintptr_t)mapping->file, number) &&
                  VECTOR_PUSH(&trial->suspects, (struct suspect){.file = mapping->file}));
        TRY(pool_open(space->pool, mapping->file, &trial->arena,
                      &VECTOR_LAST(&trial->suspects).module, &ignored));
    }
    struct suspect *suspect = &trial->suspects.items[number];
    struct evidence *evidence = &suspect->evidence;
    bool settled = evidence->fits + evidence->misses >= MOST_CHECKED ||
                   evidence->unknown >= MOST_CHECKED ||
                   (evidence->fits >= ENOUGH_FITS && evidence->misses == 0);
    uint64_t address;
    if (!suspect->module ||
        (settled && !trial->each &&
         (sample->role != SYMRES_ROLE_CALLER || evidence->returns + evidence->calls >= 3 ||
          evidence->unknown >= MOST_CHECKED)) ||
        !mapping_translate(mapping, suspect->module, sample->address, &address) ||
        !range_holds(suspect->module->binary->extent, address))
        return NULL;
    return evidence_add(evidence, suspect->module, sample, address);
}

static bool mostly_repeats(const symres_sample *samples, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count && total < 2 * count; i++)
        total += MINIMUM(samples[i].count, 2 * count);
    return total >= 2 * count;
}

/* No build has an instruction at every other byte, so such a list goes through bytes on purpose. */
static bool is_denser_than_code(const symres_module *module, size_t count)
{
    uint64_t code = 0;
    for (size_t i = 0; i < module->binary->placed_count; i++)
        code +=
            module->binary->placed[i].section->code ? module->binary->placed[i].section->size : 0;
    return count > code / 2;
}

symres_error *symres_space_verify(symres_space *space, const symres_sample *samples, size_t count,
                                  unsigned flags, symres_fit *fit)
{
    *fit = (symres_fit){0};
    bool sampled = (flags & SYMRES_SAMPLED) || mostly_repeats(samples, count);
    bool each = flags & SYMRES_CHECK_EACH;
    size_t fewest = each                     ? 1
                    : flags & SYMRES_SAMPLED ? FEWEST_MISSES_SAMPLED
                    : sampled                ? FEWEST_MISSES_REPEATED
                                             : FEWEST_MISSES_TYPED;
    if (count < fewest && !(flags & SYMRES_SAMPLED))
        return NULL;
    CLEANUP(trial_deinit) struct trial trial = {.each = each};
    size_t stride = evidence_stride(MAXIMUM(count, 1));
    HOLD(&space->pool->lock);
    for (size_t step = 0; step < (each ? count : MINIMUM(count, MOST_VISITED)); step++)
        TRY(hear(&trial, space, &samples[step * stride % count]));

    size_t returns = 0;
    size_t calls = 0;
    for (size_t i = 0; i < trial.suspects.count; i++) {
        const struct suspect *suspect = &trial.suspects.items[i];
        struct evidence evidence = suspect->evidence;
        returns += evidence.returns;
        calls += evidence.calls;
        /* Someone who types an address of data may well mean it. */
        size_t misses = evidence.misses - (flags & SYMRES_SAMPLED ? 0 : evidence.outside);
        size_t checked = evidence.fits + evidence.misses;
        if (misses < fewest || (!each && misses * (sampled ? 3 : 2) <= checked))
            continue;
        if ((flags & SYMRES_SAMPLED) || (sampled && !is_denser_than_code(suspect->module, count))) {
            suspect->file->checked = checked;
            suspect->file->missed = misses;
        }
        if (misses > fit->finding.distance)
            fit->finding =
                (symres_finding){SYMRES_BINARY_MISMATCH, SYMRES_CAUSE_BOUNDARIES,
                                 .path = suspect->file->path, .size = checked, .distance = misses};
        fit->mismatched = true;
    }
    fit->callers_are_calls = calls > returns;
    pool_trim(space->pool);
    return NULL;
}
