#include "session.h"

#include <sys/resource.h>
#include <unistd.h>

#include "input/reader.h"
#include "output/output.h"

static bool is_binary(const char *path)
{
    symres_module *module = NULL;
    symres_error_free(symres_open(path, NULL, &module));
    symres_close(module);
    return module != NULL;
}

/* Leaves the operands that follow the binary, if there is one. */
static void open_binary(struct command_line *line)
{
    if (line->count == 0 || (line->count == 1 && strcmp(line->words[0], "-") == 0))
        return;
    symres_error *error = symres_open(line->words[0], &line->module, &line->list.binary);
    if (error && line->count == 2 && is_binary(line->words[1]) && !is_binary(line->words[0]) &&
        access(line->words[0], F_OK) == 0)
        fail("the arguments are swapped: %s is the binary, and comes before the list",
             line->words[1]);
    if (error && line->count == 1 && symres_error_get_code(error) == SYMRES_ERROR_NOT_BINARY) {
        symres_error_free(error);
        return;
    }
    check(error);
    line->words++;
    line->count--;
}

static bool is_address(const char *word)
{
    uint64_t number;
    struct word whole = {word, strlen(word)};
    return access(word, F_OK) != 0 &&
           ((word_hex(whole, &number) && strpbrk(word, "0123456789")) ||
            word_symbol_offset(whole, &whole, &number) || strstr(word, "+0x"));
}

static void open_list(const struct command_line *line, struct lines *lines)
{
    if (line->count > 0 && is_address(line->words[0])) {
        lines_from_words(lines, line->words, (size_t)line->count);
        return;
    }
    if (line->count > 1)
        fail("%s is one argument too many; see symres %s --help", line->words[1], line->command);
    if (line->count == 0 && isatty(STDIN_FILENO))
        fail("name a list of addresses, or - to type them; see symres %s --help", line->command);
    lines_open(lines, line->count ? line->words[0] : "-");
}

/* Without any of these, no address could be answered. */
static bool has_any_source(const struct list *list)
{
    const struct contexts *contexts = &list->contexts;
    const struct list_settings *settings = contexts->settings;
    bool found = settings->binary || settings->maps || settings->pid || settings->kallsyms ||
                 settings->vmlinux || settings->jit_map || contexts->processes.count ||
                 list->shapes[SHAPE_PERF_CHAIN];
    for (size_t i = 0; i < contexts->all.count; i++)
        found |= contexts->all.at[i].key.module ||
                 (contexts->all.at[i].key.kind == CONTEXT_KERNEL && contexts->all.at[i].at_runtime);
    return found;
}

void session_begin(struct command_line *line, enum keeping keeping, struct list *list)
{
    struct rlimit files; /* a profile of a whole machine has thousands of modules */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    open_binary(line);
    struct list_settings *settings = &line->list;
    if (!settings->binary && settings->vmlinux)
        check(symres_open(settings->vmlinux, &line->module, &settings->binary));
    if (!settings->binary && (settings->has_base || line->module.debug_file))
        fail("%s is about one binary; name it before the list",
             settings->has_base ? "--base" : "--debug-file");

    struct lines lines;
    open_list(line, &lines);
    list_init(list, settings, keeping);
    read_list(&lines, list);
    if (!has_any_source(list))
        fail("%s does not name its modules; give the binary: symres %s BINARY LIST", lines.name,
             line->command);
    lines_close(&lines);
    list_place(list);
    list_describe(list);
}

void session_end(struct command_line *line, struct list *list)
{
    output_flush(standard_output());
    list_deinit(list);
    symres_close(line->list.binary);
    options_deinit(line);
}
