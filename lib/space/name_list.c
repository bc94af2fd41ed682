#include "space/name_list.h"

#include <stdlib.h>

#include "names/names.h"
#include "space/text_file.h"

enum { PAGE = 4096 };

struct name_list *name_list_retain(struct name_list *list)
{
    if (list)
        list->references++;
    return list;
}

void name_list_release(struct name_list **variable)
{
    struct name_list *list = *variable;
    *variable = NULL;
    if (!list || --list->references > 0)
        return;
    vector_free(&list->names);
    arena_deinit(&list->arena);
    free(list);
}

struct reading {
    struct name_list *list;
    const char *module;
};

static symres_error *read_lines(const char *path, text_line_visitor *visit, struct name_list **list)
{
    TRY_ALLOC(*list = calloc(1, sizeof **list));
    (*list)->references = 1;
    struct reading reading = {*list, arena_strdup(&(*list)->arena, path)};
    TRY_ALLOC(reading.module);
    return text_file_read(path, visit, &reading);
}

/* "ADDRESS TYPE NAME [MODULE]". Symbols that are not code are kept nameless, to end the others. */
static symres_error *add_kernel_symbol(void *context, char *line)
{
    struct reading *reading = context;
    struct name_list *list = reading->list;
    struct listed_name entry = {.module = "[kernel]"};
    const char *type;
    const char *name;
    if (!text_take_hex(&line, &entry.range.start) || (type = text_take_word(&line)) == NULL ||
        type[1] || (name = text_take_word(&line)) == NULL || entry.range.start == 0)
        return NULL;
    const char *module = text_take_word(&line);
    if (module && strcmp(module, reading->module) != 0)
        TRY_ALLOC(reading->module = arena_strdup(&list->arena, module));
    if (module)
        entry.module = reading->module;
    if (strcmp(name, "_text") == 0)
        list->kernel_text = entry.range.start;
    if (strchr("tTwW", type[0]) && !name_marks_section(name))
        TRY_ALLOC(entry.name = arena_strdup(&list->arena, name));
    TRY_ALLOC(VECTOR_PUSH(&list->names, entry));
    return NULL;
}

/* A symbol ends at the next one of its module. The last of a module is trusted to its page's end.
 */
static void end_at_next(struct name_list *list)
{
    struct listed_name *all = list->names.items;
    size_t kept = 0;
    for (size_t i = 0, next; i < list->names.count; i = next) {
        struct listed_name entry = all[i];
        for (next = i + 1; next < list->names.count && all[next].range.start == entry.range.start;
             next++)
            if (!entry.name ||
                (all[next].name && strspn(all[next].name, "_") < strspn(entry.name, "_")))
                entry = all[next];
        bool followed = next < list->names.count;
        entry.range.end = followed ? all[next].range.start : UINT64_MAX;
        if (!followed || strcmp(all[next].module, entry.module) != 0)
            entry.range.end = MINIMUM(entry.range.end - 1, entry.range.start | (PAGE - 1)) + 1;
        if (entry.name)
            all[kept++] = entry;
    }
    list->names.count = kept;
}

symres_error *name_list_read_kallsyms(const char *path, struct name_list **out)
{
    CLEANUP(name_list_release) struct name_list *list = NULL;
    TRY(read_lines(path, add_kernel_symbol, &list));
    TRY_ALLOC(RECORDS_SORT(list->names.items, list->names.count));
    end_at_next(list);
    if (list->names.count == 0)
        return error_new(
            SYMRES_ERROR_NOT_FOUND,
            "%s: holds no kernel addresses; they read as zero unless root copies the file", path);
    *out = name_list_retain(list);
    return NULL;
}

/* "START SIZE NAME", in hex; the name may hold spaces. */
static symres_error *add_jit_symbol(void *context, char *line)
{
    const struct reading *reading = context;
    struct listed_name entry = {.module = reading->module};
    uint64_t size;
    if (!text_take_hex(&line, &entry.range.start) || !text_take_hex(&line, &size) || !line[0])
        return NULL;
    entry.range.end = entry.range.start + size;
    if (entry.range.end > entry.range.start)
        TRY_ALLOC((entry.name = arena_strdup(&reading->list->arena, line)) &&
                  VECTOR_PUSH(&reading->list->names, entry));
    return NULL;
}

/* A JIT reuses memory, so an entry that a later line overlaps is gone. */
static symres_error *drop_overwritten(struct name_list *list)
{
    CLEANUP(vector_free)
    VECTOR(struct numbered {
        struct listed_name entry;
        size_t line;
    }) sorted = {0};
    for (size_t i = 0; i < list->names.count; i++)
        TRY_ALLOC(VECTOR_PUSH(&sorted, (struct numbered){list->names.items[i], i}));
    TRY_ALLOC(RECORDS_SORT(sorted.items, sorted.count));
    size_t kept = 0;
    for (size_t i = 0; i < sorted.count; i++) {
        struct numbered next = sorted.items[i];
        bool overlaps = kept > 0 && sorted.items[kept - 1].entry.range.end > next.entry.range.start;
        if (!overlaps)
            sorted.items[kept++] = next;
        else if (next.line > sorted.items[kept - 1].line)
            sorted.items[kept - 1] = next;
    }
    for (list->names.count = 0; list->names.count < kept; list->names.count++)
        list->names.items[list->names.count] = sorted.items[list->names.count].entry;
    return NULL;
}

symres_error *name_list_read_jit(const char *path, struct name_list **out)
{
    CLEANUP(name_list_release) struct name_list *list = NULL;
    TRY(read_lines(path, add_jit_symbol, &list));
    TRY(drop_overwritten(list));
    *out = name_list_retain(list);
    return NULL;
}
