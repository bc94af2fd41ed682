/* symres index: saves, lists and clears indexes. */
#include "commands.h"
#include "options.h"
#include "output/words.h"

static const char help[] =
    "Usage: symres index [OPTIONS] FILE...\n"
    "       symres index --list | --clear | --prune [FILE...]\n"
    "\n"
    "Decodes each file's debug info and saves the tables, so that later runs start at\n"
    "once. An index is ignored as soon as a file that it came from has changed.\n"
    "\n"
    "  --list    show the saved indexes: all, or those of the files named\n"
    "  --clear   delete them\n"
    "  --prune   delete only those that are out of date\n";

enum { OPTION_LIST = OPTION_OWN, OPTION_CLEAR, OPTION_PRUNE };

struct visit {
    int action;
    ARRAY(char *) only; /* binaries, without links */
};

static bool visit_index(void *context, const symres_index_info *index)
{
    const struct visit *visit = context;
    bool chosen = visit->only.count == 0;
    for (size_t i = 0; index->binary && i < visit->only.count; i++)
        chosen |= strcmp(visit->only.at[i], index->binary) == 0;
    if (!chosen || (visit->action == OPTION_PRUNE && index->current))
        return false;
    const char *state = visit->action != OPTION_LIST ? "deleted"
                        : index->current             ? "current"
                                                     : "stale";
    print_line(standard_output(), "%-7s  %13s bytes  %s  %s", state, grouped(index->size).text,
               index->binary ? index->binary : "(unreadable)", index->path);
    return visit->action != OPTION_LIST;
}

static int visit_all(const struct command_line *line, int action)
{
    struct visit visit = {.action = action};
    for (int i = 0; i < line->count; i++) {
        char *path = realpath(line->words[i], NULL);
        ARRAY_ADD(visit.only,
                  path ? path : strcpy(allocate(strlen(line->words[i]) + 1, 1), line->words[i]));
    }
    bool done = succeeded(symres_index_visit(line->module.cache_dir, visit_index, &visit));
    for (size_t i = 0; i < visit.only.count; i++)
        free(visit.only.at[i]);
    free(visit.only.at);
    return done ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static bool save(const char *path, const symres_options *options)
{
    symres_module *module = NULL;
    symres_index_info saved;
    progress("indexing %s", path);
    symres_error *error = symres_open(path, options, &module);
    if (!error)
        error = symres_index_save(module, &saved);
    progress_clear();
    if (!error)
        print_line(standard_output(), "%s: saved %s in %s", path, counted(saved.size, "byte").text,
                   saved.path);
    output_flush(standard_output());
    symres_close(module);
    bool needs_none = error && symres_error_get_code(error) == SYMRES_ERROR_NOT_FOUND;
    return succeeded(error) || needs_none;
}

int index_command(int count, char **words)
{
    static const struct option options[] = {
        MODULE_OPTIONS,
        {"list", no_argument, NULL, OPTION_LIST},
        {"clear", no_argument, NULL, OPTION_CLEAR},
        {"prune", no_argument, NULL, OPTION_PRUNE},
        {0},
    };
    struct command_line line = {"index", count,
                                words,   ":h",
                                options, .help = (const char *[]){help, module_options_help, NULL}};
    int action = 0;
    for (int option; (option = options_next(&line)) != -1; action = option)
        if (action && option != action)
            fail("give only one of --list, --clear and --prune");
    if (!action && line.count == 0)
        fail("name a file to index; see symres index --help");
    int status = action ? visit_all(&line, action) : EXIT_SUCCESS;
    for (int i = 0; !action && i < line.count; i++)
        status = save(line.words[i], &line.module) ? status : EXIT_TROUBLE;
    options_deinit(&line);
    return status;
}
