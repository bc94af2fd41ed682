/* Writes an answer for each address, as text or JSON. */
#include "output/blocks.h"
#include "output/json.h"
#include "output/reports.h"
#include "output/words.h"

enum { GAP = 2, AHEAD = 8 };

struct layout {
    const struct list *list;
    size_t indent;
    const char *usual_module; /* which goes without saying; or NULL */
    uint8_t *said;            /* for each entry, a bit for each finding that an earlier one has */
};

static const struct spot *spot_of(const struct list *list, size_t entry)
{
    return &list->spots.at[list->entries.at[entry].spot];
}

static inline __attribute__((always_inline)) void look_ahead(const struct list *list, size_t entry,
                                                             size_t end)
{
    if (entry + AHEAD < end)
        prefetch_frames(spot_of(list, entry + AHEAD)->answer,
                        spot_of(list, entry + AHEAD / 2)->answer);
}

static void put_frame(struct output *out, const char *name, const symres_frame *frame)
{
    put_styled(out, STYLE_BOLD, name ? name : "an unnamed function");
    if (!frame || !frame->file)
        return;
    put(out, frame->line ? " at " : " in ");
    put_text(out, frame->file);
    if (frame->line) {
        put(out, ":");
        put_decimal(out, frame->line);
    }
    if (frame->line && frame->column) {
        put(out, ":");
        put_decimal(out, frame->column);
    }
}

/* What holds for a whole module is spelled out once. */
static bool is_general(const symres_finding *finding)
{
    return finding->code == SYMRES_STRIPPED || finding->code == SYMRES_DEBUG_MISMATCH ||
           finding->code == SYMRES_BINARY_MISMATCH || finding->code == SYMRES_MISSING_FILE ||
           (finding->code == SYMRES_NO_DEBUG_INFO && finding->cause != SYMRES_CAUSE_THIS_PART &&
            finding->cause != SYMRES_CAUSE_STARTUP_CODE);
}

static void note_repeats(const struct list *list, uint8_t *said)
{
    struct catalog seen = {0};
    const void *last[SYMRES_FINDING_CODE_COUNT] = {0};
    for (size_t entry = 0; entry < list->entries.count; entry++) {
        const symres_answer *answer = spot_of(list, entry)->answer;
        for (uint32_t i = 0; i < answer->finding_count; i++) {
            symres_finding_code code = answer->findings[i].code;
            uintptr_t key[] = {code, (uintptr_t)answer->module_name};
            if (!is_general(&answer->findings[i]))
                continue;
            if ((last[code] && last[code] == answer->module_name) ||
                catalog_enter(&seen, key, sizeof key)->value++)
                said[entry] |= (uint8_t)(1U << i);
            last[code] = answer->module_name;
        }
    }
    catalog_deinit(&seen);
}

static void put_findings(struct output *out, const struct layout *layout,
                         const symres_answer *answer, unsigned said)
{
    for (uint32_t i = 0; i < answer->finding_count; i++) {
        const symres_finding *finding = &answer->findings[i];
        put_spaces(out, layout->indent);
        put_styled(out, STYLE_WARNING, symres_finding_name(finding->code));
        put(out, ": ");
        put_text(out, said >> i & 1 ? "as above" : finding_message(finding));
        put(out, "\n");
    }
}

static void put_answer(struct output *out, const struct layout *layout, const symres_answer *answer,
                       uint64_t samples)
{
    put_frame(out, answer_label(answer), answer->frame_count ? answer->frames : NULL);
    if (answer->module_name && answer->module_name != layout->usual_module) {
        put(out, " (");
        put_text(out, base_name(answer->module_name));
        put(out, ")");
    }
    if (samples > 1) {
        put_spaces(out, GAP);
        put_styled(out, STYLE_FAINT, counted(samples, "sample").text);
    }
    put(out, "\n");
    for (uint32_t i = 1; i < answer->frame_count; i++) {
        put_spaces(out, layout->indent);
        put(out, "inlined into ");
        put_frame(out, frame_name(&answer->frames[i]), &answer->frames[i]);
        put(out, "\n");
    }
}

static void put_text_block(const void *context, struct output *out, size_t first, size_t end)
{
    const struct layout *layout = context;
    const struct list *list = layout->list;
    for (size_t i = first; i < end; i++) {
        const struct entry *entry = &list->entries.at[i];
        const struct spot *spot = spot_of(list, i);
        look_ahead(list, i, end);
        if (i > 0 && entry->is_frame && entry->starts_stack)
            put(out, "\n");
        if (spot_has_address(list, spot))
            put_spaces(out, layout->indent - put_hex(out, spot->sample.address, 0));
        else
            print(out, "%-*s  ", (int)(layout->indent - GAP), spot->sample.symbol);
        put_answer(out, layout, spot->answer, entry->is_frame ? 1 : spot->sample.count);
        put_findings(out, layout, spot->answer, layout->said[i]);
    }
}

void report_answers_text(struct output *out, const struct list *list)
{
    const struct list_settings *settings = list->contexts.settings;
    uint64_t widest = 1;
    for (size_t i = 0; i < list->spots.count; i++)
        widest |= spot_has_address(list, &list->spots.at[i]) ? list->spots.at[i].sample.address : 0;
    struct layout layout = {list, strlen("0x") + (size_t)(67 - __builtin_clzll(widest)) / 4 + GAP,
                            settings->binary ? symres_get_info(settings->binary)->path : NULL,
                            allocate(list->entries.count, 1)};
    note_repeats(list, layout.said);
    write_blocks(out, list->entries.count, settings->options->threads, put_text_block, &layout);
    put(out, "\n");
    free(layout.said);
}

static void put_json_block(const void *context, struct output *out, size_t first, size_t end)
{
    const struct list *list = context;
    struct json_memory memory = {0};
    for (size_t i = first; i < end; i++) {
        const struct spot *spot = spot_of(list, i);
        look_ahead(list, i, end);
        json_number(out, "{\"input_line\":", list->entries.at[i].line);
        if (spot_has_address(list, spot))
            json_hex(out, MEMBER("address"), spot->sample.address);
        else
            json_string(out, MEMBER("symbol"), spot->sample.symbol);
        json_number(out, MEMBER("count"), list->entries.at[i].count);
        json_answer(out, spot->answer, &memory);
        put(out, "}\n");
    }
    json_memory_deinit(&memory);
}

void report_answers_json(struct output *out, const struct list *list)
{
    write_blocks(out, list->entries.count, list->contexts.settings->options->threads,
                 put_json_block, list);
}
