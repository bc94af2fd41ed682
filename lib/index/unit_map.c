#include "index/unit_map.h"

/* Appends what is left of a claim once the spans of `taken` are cut out of it. */
static bool add_untaken(span_vector *won, struct span claim, const struct unit_map *taken)
{
    size_t count = taken ? taken->span_count : 0;
    size_t next = count ? RECORDS_UP_TO(taken->spans, count, claim.range.start) : 0;
    if (next > 0)
        claim.range.start = MAXIMUM(claim.range.start, taken->spans[next - 1].range.end);
    for (; claim.range.start < claim.range.end; next++) {
        struct range hole =
            next < count ? taken->spans[next].range : (struct range){UINT64_MAX, UINT64_MAX};
        struct span part = {{claim.range.start, MINIMUM(claim.range.end, hole.start)}, claim.unit};
        if (won->count && VECTOR_LAST(won).unit == part.unit &&
            VECTOR_LAST(won).range.end == part.range.start)
            VECTOR_LAST(won).range.end = part.range.end;
        else if (part.range.start < part.range.end && !VECTOR_PUSH(won, part))
            return false;
        claim.range.start = hole.end;
    }
    return true;
}

static symres_error *list_owned_ranges(struct unit_map *map, struct arena *arena)
{
    struct range *ranges = arena_alloc(arena, map->span_count * sizeof *ranges);
    TRY_ALLOC(ranges);
    for (size_t i = 0; i < map->span_count; i++)
        map->units[map->spans[i].unit].owned_count++;
    for (size_t i = 0, total = 0; i < map->unit_count; i++) {
        map->units[i].owned = ranges + total;
        total += map->units[i].owned_count;
        map->units[i].owned_count = 0;
    }
    for (size_t i = 0; i < map->span_count; i++) {
        struct unit *unit = &map->units[map->spans[i].unit];
        ranges[(size_t)(unit->owned - ranges) + unit->owned_count++] = map->spans[i].range;
    }
    return NULL;
}

static symres_error *make_directory(struct unit_map *map, struct arena *arena)
{
    if (map->span_count == 0)
        return NULL;
    uint64_t base = map->spans[0].range.start;
    uint64_t width = map->spans[map->span_count - 1].range.start - base;
    while (width >> map->block_bits > 2 * map->span_count)
        map->block_bits++;
    map->block_count = (size_t)(width >> map->block_bits) + 1;
    uint32_t *directory = arena_zeroed(arena, map->block_count + 1, sizeof *directory);
    TRY_ALLOC(directory);
    for (size_t i = 0; i < map->span_count; i++)
        directory[((map->spans[i].range.start - base) >> map->block_bits) + 1]++;
    for (size_t block = 0; block < map->block_count; block++)
        directory[block + 1] += directory[block];
    map->directory = directory;
    return NULL;
}

symres_error *unit_map_build(span_vector *claims, const uint64_t *offsets, size_t unit_count,
                             const struct unit_map *taken, struct arena *arena,
                             struct unit_map *out)
{
    CLEANUP(vector_free) span_vector won = {0};
    TRY_ALLOC(RECORDS_SORT(claims->items, claims->count) && VECTOR_RESERVE(&won, claims->count));
    uint64_t done = 0;
    for (size_t i = 0; i < claims->count; i++) {
        struct span claim = claims->items[i];
        claim.range.start = MAXIMUM(claim.range.start, done);
        TRY_ALLOC(add_untaken(&won, claim, taken));
        done = MAXIMUM(done, claim.range.end);
    }

    struct unit_map map = {
        .spans = arena_copy(arena, won.items, won.count * sizeof *won.items),
        .span_count = won.count,
        .units = arena_zeroed(arena, unit_count, sizeof(struct unit)),
        .unit_count = unit_count,
    };
    TRY_ALLOC(map.spans && map.units);
    for (size_t i = 0; i < unit_count; i++)
        map.units[i].offset = offsets[i];
    TRY(list_owned_ranges(&map, arena));
    TRY(make_directory(&map, arena));
    *out = map;
    return NULL;
}
