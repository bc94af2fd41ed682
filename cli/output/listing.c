#include "output/listing.h"

#include <inttypes.h>

#include "output/words.h"

/* Lines without code are shown between two that have some, if there are no more than this. */
enum { WIDEST_FILLED_GAP = 4, HOT_PERCENT = 5, COUNT_COLUMNS = 18 };

struct source_line {
    size_t source;
    uint32_t line;
    uint64_t samples;
};

void listing_add(struct listing *listing, const symres_answer *answer, uint64_t samples)
{
    ARRAY_ADD(listing->hits, (struct weighted_answer){answer, samples});
    listing->samples += samples;
}

void listing_deinit(struct listing *listing)
{
    for (size_t i = 0; i < listing->instructions.count; i++)
        free(listing->instructions.at[i].text);
    for (size_t i = 0; i < listing->sources.count; i++)
        source_text_deinit(&listing->sources.at[i]);
    free(listing->hits.at);
    free(listing->instructions.at);
    free(listing->sources.at);
    symres_answers_free(listing->answers);
}

static void keep_instruction(void *context, const symres_instruction *instruction)
{
    struct listing *listing = context;
    struct output text = {0};
    put(&text, instruction->text ? instruction->text : "(not decoded)");
    if (instruction->target_name) {
        put(&text, "  <");
        put(&text, instruction->target_name);
        put(&text, ">");
    }
    output_text(&text);
    ARRAY_ADD(listing->instructions,
              (struct listed_instruction){instruction->address, 0, text.bytes});
}

static int by_address(const void *left, const void *right)
{
    uint64_t a = ((const struct weighted_answer *)left)->answer->module_address;
    uint64_t b = ((const struct weighted_answer *)right)->answer->module_address;
    return (a > b) - (a < b);
}

/* Where the code cannot be disassembled, the sampled addresses stand for it. Gives the reason. */
static symres_error *list_instructions(struct listing *listing)
{
    qsort(listing->hits.at, listing->hits.count, sizeof *listing->hits.at, by_address);
    symres_error *error = NULL;
    size_t at = 0;
    for (size_t i = 0; i < listing->hits.count; i++) {
        const symres_answer *answer = listing->hits.at[i].answer;
        if (!error && (i == 0 || answer->start != listing->hits.at[i - 1].answer->start))
            error = symres_disassemble(answer->module, answer->start, answer->end, keep_instruction,
                                       listing);
        size_t count = listing->instructions.count;
        if (count == 0 ||
            (error && listing->instructions.at[count - 1].address != answer->module_address))
            ARRAY_ADD(listing->instructions,
                      (struct listed_instruction){answer->module_address, 0, NULL});
        while (at + 1 < listing->instructions.count &&
               listing->instructions.at[at + 1].address <= answer->module_address)
            at++;
        listing->instructions.at[at].samples += listing->hits.at[i].samples;
    }
    uint64_t *addresses = allocate(listing->instructions.count, sizeof *addresses);
    for (size_t i = 0; i < listing->instructions.count; i++)
        addresses[i] = listing->instructions.at[i].address;
    check(symres_lookup_batch(listing->chosen->module, addresses, listing->instructions.count, 0,
                              &listing->answers));
    free(addresses);
    return error;
}

static size_t source_of(struct listing *listing, const symres_answer *answer, const char *file)
{
    size_t number = 0;
    while (number < listing->sources.count && strcmp(listing->sources.at[number].file, file) != 0)
        number++;
    if (number == listing->sources.count)
        ARRAY_ADD(listing->sources, source_text_read(answer, file));
    return number;
}

static bool has_line(const symres_frame *frame)
{
    return frame->file && frame->line;
}

static void put_samples(struct output *out, const struct listing *listing, uint64_t samples)
{
    if (samples == 0) {
        put_spaces(out, COUNT_COLUMNS);
        return;
    }
    double share = 100.0 * (double)samples / (double)listing->samples;
    put_style(out, share >= HOT_PERCENT ? STYLE_BAD : STYLE_PLAIN);
    print(out, "%9s %5.1f%%  ", grouped(samples).text, share);
    put_style(out, STYLE_PLAIN);
}

static int by_place(const void *left, const void *right)
{
    const struct source_line *a = left;
    const struct source_line *b = right;
    return a->source != b->source ? (a->source > b->source ? 1 : -1)
                                  : (a->line > b->line) - (a->line < b->line);
}

static void put_source_line(struct output *out, const struct listing *listing,
                            const struct source_line *previous, struct source_line line)
{
    const struct source_text *text = &listing->sources.at[line.source];
    if (!previous || previous->source != line.source) {
        const char *advice = source_state_advice(text->source.state);
        put(out, "\n");
        put_styled(out, STYLE_BOLD, "Source");
        print_line(out, " %s%s%s", text->source.path, advice ? " " : "", advice ? advice : "");
    } else if (text->lines.count && line.line - previous->line > WIDEST_FILLED_GAP + 1) {
        print_line(out, "%*s", COUNT_COLUMNS + 5, "...");
    } else {
        for (uint32_t between = previous->line + 1; text->lines.count && between < line.line;
             between++)
            print_line(out, "%*u  %s", COUNT_COLUMNS + 5, between, source_text_line(text, between));
    }
    if (text->lines.count == 0 && line.samples == 0)
        return;
    put_samples(out, listing, line.samples);
    print_line(out, "%5u  %s", line.line, source_text_line(text, line.line));
}

/* Samples go to the innermost line. The function's own file comes first. */
static void put_source(struct output *out, struct listing *listing)
{
    ARRAY(struct source_line) lines = {0};
    for (size_t i = 0; i < listing->instructions.count; i++) {
        const symres_answer *answer = &listing->answers[i];
        for (uint32_t depth = answer->frame_count; depth-- > 0;) {
            const symres_frame *frame = &answer->frames[depth];
            if (!has_line(frame))
                continue;
            size_t source = source_of(listing, answer, frame->file);
            ARRAY_ADD(lines, (struct source_line){source, frame->line,
                                                  depth ? 0 : listing->instructions.at[i].samples});
        }
    }
    if (lines.count)
        qsort(lines.at, lines.count, sizeof *lines.at, by_place);
    else
        put(out, "\nNo source is shown, because this code has no lines.\n");
    for (size_t first = 0, end = 0; first < lines.count; first = end) {
        struct source_line line = lines.at[first];
        for (end = first + 1; end < lines.count && by_place(&line, &lines.at[end]) == 0; end++)
            line.samples += lines.at[end].samples;
        put_source_line(out, listing, first ? &lines.at[first - 1] : NULL, line);
    }
    free(lines.at);
}

static bool same_origin(const symres_answer *a, const symres_answer *b)
{
    bool same = a->frame_count == b->frame_count;
    for (uint32_t i = 0; same && i < a->frame_count; i++)
        same = a->frames[i].line == b->frames[i].line && a->frames[i].file == b->frames[i].file;
    return same;
}

static void put_origin(struct output *out, struct listing *listing, const symres_answer *answer)
{
    const symres_frame *frames = answer->frames;
    put_spaces(out, COUNT_COLUMNS);
    put_style(out, STYLE_FAINT);
    if (has_line(frames))
        print(out, "; %s:%u", base_name(frames->file), frames->line);
    else
        put(out, "; no line");
    for (uint32_t i = 1; i < answer->frame_count; i++) {
        const char *name = frame_name(&frames[i - 1]);
        print(out, "%s in %s, inlined at %s:%u", i > 1 ? "," : "",
              name ? name : "an unnamed function", frames[i].file ? base_name(frames[i].file) : "?",
              frames[i].line);
    }
    size_t source = has_line(frames) ? source_of(listing, answer, frames->file) : SIZE_MAX;
    const char *text =
        source == SIZE_MAX ? "" : source_text_line(&listing->sources.at[source], frames->line);
    text += strspn(text, " ");
    print(out, "%s%s", text[0] ? ":  " : "", text);
    put_style(out, STYLE_PLAIN);
    put(out, "\n");
}

static void put_assembly(struct output *out, struct listing *listing)
{
    for (size_t i = 0; i < listing->instructions.count; i++) {
        const struct listed_instruction *instruction = &listing->instructions.at[i];
        const symres_answer *answer = &listing->answers[i];
        if (i > 0 && answer->start != answer[-1].start)
            put(out, "\n");
        if (listing->sources.count && answer->frame_count &&
            (i == 0 || !same_origin(answer, answer - 1)))
            put_origin(out, listing, answer);
        put_samples(out, listing, instruction->samples);
        print_line(out, "0x%" PRIx64 "  %s", instruction->address,
                   instruction->text ? instruction->text : "");
    }
}

static void put_title(struct output *out, const struct listing *listing)
{
    const symres_answer *chosen = listing->chosen;
    const char *name =
        chosen->frame_count ? frame_name(&chosen->frames[chosen->frame_count - 1]) : NULL;
    put_styled(out, STYLE_BOLD, name ? name : answer_label(chosen));
    print_line(out, " in %s: %s of %s (%s)", chosen->module_name, grouped(listing->samples).text,
               counted(listing->total, "sample").text,
               percent(listing->samples, listing->total).text);
    uint32_t said = 1U << SYMRES_NO_LINE;
    for (size_t i = 0; i < listing->hits.count; i++)
        for (uint32_t j = 0; j < listing->hits.at[i].answer->finding_count; j++) {
            const symres_finding *finding = &listing->hits.at[i].answer->findings[j];
            if (said & 1U << finding->code)
                continue;
            said |= 1U << finding->code;
            put_spaces(out, 2);
            put_advice(out, 2, STYLE_WARNING, symres_finding_name(finding->code),
                       finding_message(finding), finding_fix(finding));
        }
}

void listing_write(struct output *out, struct listing *listing)
{
    symres_error *error = list_instructions(listing);
    put_title(out, listing);
    put_source(out, listing);
    put(out, "\n");
    put_styled(out, STYLE_BOLD, "Assembly");
    if (error)
        print(out, " is not shown, only the sampled addresses: %s", symres_error_message(error));
    symres_error_free(error);
    put(out, "\n");
    put_assembly(out, listing);
}
