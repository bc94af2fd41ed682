/* Writes stacks for flame graphs: frames from the outermost in, joined by semicolons, and a count.
 */
#include "output/reports.h"
#include "output/words.h"

static void add_name(struct output *stack, const char *name)
{
    if (stack->used)
        put(stack, ";");
    size_t start = stack->used;
    put_text(stack, name ? name : "[unnamed]");
    for (char *at = stack->bytes + start;
         (at = memchr(at, ';', (size_t)(stack->bytes + stack->used - at))) != NULL;)
        *at = ':';
}

static int by_text(const void *left, const void *right)
{
    return strcmp(((const struct catalog_item *)left)->bytes,
                  ((const struct catalog_item *)right)->bytes);
}

void report_folded(struct output *out, const struct list *list)
{
    struct catalog lines = {0};
    struct output text = {0};
    for (size_t i = 0; i < list->stacks.items.count; i++) {
        const struct catalog_item *stack = &list->stacks.items.at[i];
        const uint32_t *spots = (const void *)stack->bytes;
        text.used = 0;
        for (size_t depth = stack->size / sizeof *spots; depth-- > 0;) {
            const symres_answer *answer = list->spots.at[spots[depth]].answer;
            for (uint32_t frame = answer->frame_count; frame-- > 1;)
                add_name(&text, frame_name(&answer->frames[frame]));
            add_name(&text, answer_label(answer));
        }
        if (stack->value)
            catalog_enter(&lines, output_text(&text), text.used)->value += stack->value;
    }
    if (lines.items.count)
        qsort(lines.items.at, lines.items.count, sizeof *lines.items.at, by_text);
    for (size_t i = 0; i < lines.items.count; i++) {
        put_bytes(out, lines.items.at[i].bytes, lines.items.at[i].size);
        put(out, " ");
        put_decimal(out, lines.items.at[i].value);
        put(out, "\n");
    }
    catalog_deinit(&lines);
    free(text.bytes);
}
