/* Writes an answer for each address, as text or JSON. */
#include "output/json.h"
#include "output/reports.h"
#include "output/words.h"

enum { GAP = 2, AHEAD = 8 };

struct layout {
    size_t indent;
    const char *usual_module; /* which goes without saying; or NULL */
};

/* Answers lie in the order of their units, not of the input. */
static void prefetch_answer(const struct list *list, size_t entry)
{
    if (entry + AHEAD < list->entries.count)
        __builtin_prefetch(list->spots.at[list->entries.at[entry + AHEAD].spot].answer->frames);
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

/* What holds for a whole module is spelled out in the diagnosis, not at each address. */
static bool is_general(const symres_finding *finding)
{
    return finding->code == SYMRES_STRIPPED || finding->code == SYMRES_DEBUG_MISMATCH ||
           finding->code == SYMRES_BINARY_MISMATCH || finding->code == SYMRES_MISSING_FILE ||
           (finding->code == SYMRES_NO_DEBUG_INFO && finding->cause != SYMRES_CAUSE_THIS_PART &&
            finding->cause != SYMRES_CAUSE_STARTUP_CODE);
}

static void put_findings(struct output *out, const struct layout *layout,
                         const symres_answer *answer, struct catalog *said)
{
    for (uint32_t i = 0; i < answer->finding_count; i++) {
        const symres_finding *finding = &answer->findings[i];
        uintptr_t key[] = {finding->code, (uintptr_t)(answer->module ? (const void *)answer->module
                                                                     : answer->module_name)};
        put_spaces(out, layout->indent);
        put_styled(out, STYLE_WARNING, symres_finding_name(finding->code));
        put(out, ": ");
        if (is_general(finding) && catalog_enter(said, key, sizeof key)->value++)
            put(out, "as above");
        else
            put_text(out, finding_message(finding));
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

void report_answers_text(struct output *out, const struct list *list)
{
    const symres_module *binary = list->contexts.settings->binary;
    struct layout layout = {.usual_module = binary ? symres_get_info(binary)->path : NULL};
    uint64_t widest = 1;
    for (size_t i = 0; i < list->spots.count; i++)
        widest |= spot_has_address(list, &list->spots.at[i]) ? list->spots.at[i].sample.address : 0;
    layout.indent = 2 + (size_t)(67 - __builtin_clzll(widest)) / 4 + GAP;
    struct catalog said = {0};
    for (size_t i = 0; i < list->entries.count; i++) {
        const struct entry *entry = &list->entries.at[i];
        const struct spot *spot = &list->spots.at[entry->spot];
        prefetch_answer(list, i);
        if (i > 0 && entry->is_frame && entry->starts_stack)
            put(out, "\n");
        if (spot_has_address(list, spot))
            put_spaces(out, layout.indent - put_hex(out, spot->sample.address, 0));
        else
            print(out, "%-*s  ", (int)(layout.indent - GAP), spot->sample.symbol);
        put_answer(out, &layout, spot->answer, entry->is_frame ? 1 : spot->sample.count);
        put_findings(out, &layout, spot->answer, &said);
    }
    put(out, "\n");
    catalog_deinit(&said);
}

void report_answers_json(struct output *out, const struct list *list)
{
    for (size_t i = 0; i < list->entries.count; i++) {
        const struct entry *entry = &list->entries.at[i];
        const struct spot *spot = &list->spots.at[entry->spot];
        prefetch_answer(list, i);
        json_number(out, "{\"input_line\":", entry->line);
        if (spot_has_address(list, spot))
            json_hex(out, MEMBER("address"), spot->sample.address);
        else
            json_string(out, MEMBER("symbol"), spot->sample.symbol);
        json_number(out, MEMBER("count"), entry->count);
        json_answer(out, spot->answer);
        put(out, "}\n");
    }
}
