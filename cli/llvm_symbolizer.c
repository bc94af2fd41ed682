/* symres llvm-symbolizer: the flags and protocol that the sanitizers and pprof use. */
#include <unistd.h>

#include "commands.h"
#include "input/lines.h"
#include "input/symbol.h"
#include "options.h"
#include "output/llvm_replies.h"

static const char help[] =
    "Usage: symres llvm-symbolizer [OPTIONS] [REQUEST...]\n"
    "\n"
    "Answers as llvm-symbolizer does, but gives ?? in place of a neighbour's name, and\n"
    "puts@plt for a stub. A request is [CODE|DATA|FRAME] [MODULE] ADDRESS. Without any,\n"
    "they are read from stdin. Run under a name that starts with llvm-symbolizer, symres\n"
    "is this command.\n"
    "\n"
    "  -e, --obj FILE                    the module of requests that name none\n"
    "  --output-style LLVM|GNU|JSON\n"
    "  -i, --inlines, --no-inlines       show the functions that code was inlined into\n"
    "  -C, --demangle, --no-demangle     show names as programmers write them\n"
    "  -f, --functions[=linkage|none]    show function names\n"
    "  -a, --addresses                   show each address\n"
    "  -p, --pretty-print                use one line for each frame\n"
    "  -s, --basenames                   leave out folders\n"
    "  -v, --version\n";

enum {
    OPTION_NO_INLINES = OPTION_OWN,
    OPTION_NO_DEMANGLE,
    OPTION_STYLE,
    OPTION_NO_DEBUGINFOD,
    OPTION_IGNORED
};

static const struct option options[] = {
    MODULE_OPTIONS,
    {"obj", required_argument, NULL, 'e'},
    {"exe", required_argument, NULL, 'e'},
    {"inlines", optional_argument, NULL, 'i'},
    {"inlining", optional_argument, NULL, 'i'},
    {"no-inlines", no_argument, NULL, OPTION_NO_INLINES},
    {"demangle", optional_argument, NULL, 'C'},
    {"no-demangle", no_argument, NULL, OPTION_NO_DEMANGLE},
    {"functions", optional_argument, NULL, 'f'},
    {"addresses", no_argument, NULL, 'a'},
    {"print-address", no_argument, NULL, 'a'},
    {"pretty-print", no_argument, NULL, 'p'},
    {"basenames", no_argument, NULL, 's'},
    {"output-style", required_argument, NULL, OPTION_STYLE},
    {"debug-file-directory", required_argument, NULL, OPTION_DEBUG_DIR},
    {"no-debuginfod", no_argument, NULL, OPTION_NO_DEBUGINFOD},
    {"default-arch", required_argument, NULL, OPTION_IGNORED}, /* it picks among Mach-O slices */
    {"use-symbol-table", optional_argument, NULL, OPTION_IGNORED},
    {"version", no_argument, NULL, 'v'},
    {0},
};

struct opened {
    const char *path;
    symres_module *module;
    symres_error *error;
};

struct server {
    struct llvm_replies replies;
    const symres_options *options;
    const char *default_module;
    struct catalog paths; /* each with one more than its place in `modules` */
    ARRAY(struct opened) modules;
    /* CODE requests wait, for as long as more are ready, so that each module gets a batch. */
    ARRAY(struct waiting {
        uint64_t address;
        size_t module;
    })
    waiting;
};

static bool is_true(const char *option)
{
    return !optarg ||
           options_choose(option, optarg, (const char *[]){"false", "true", "0", "1", NULL}) % 2;
}

/* False if the version was asked for. */
static bool parse(struct command_line *line, struct server *server)
{
    struct protocol *protocol = &server->replies.protocol;
    *protocol = (struct protocol){.functions = true, .inlines = true, .demangle = true};
    for (int option; (option = options_next(line)) != -1;) {
        switch (option) {
        case 'a': protocol->addresses = true; break;
        case 'e': server->default_module = optarg; break;
        case 'i': protocol->inlines = is_true("--inlines"); break;
        case 'C': protocol->demangle = is_true("--demangle"); break;
        case 'p': protocol->pretty = true; break;
        case 's': protocol->basenames = true; break;
        case OPTION_NO_INLINES: protocol->inlines = false; break;
        case OPTION_NO_DEMANGLE: protocol->demangle = false; break;
        case OPTION_NO_DEBUGINFOD: line->module.debuginfod = false; break;
        case 'f':
            protocol->functions =
                !optarg ||
                options_choose("--functions", optarg, (const char *[]){"none", "linkage", NULL});
            break;
        case OPTION_STYLE:
            server->replies.style = (enum llvm_style)options_choose(
                "--output-style", optarg, (const char *[]){"LLVM", "GNU", "JSON", NULL});
            break;
        case 'v': return false;
        default: break;
        }
    }
    protocol->columns = server->replies.style != LLVM_STYLE_GNU;
    return true;
}

/* The address comes last, so that a path may hold blanks even without quotes. */
static bool parse_request(const struct server *server, struct word line,
                          struct llvm_request *request, struct word *module, struct word *symbol)
{
    const char *at = skip_blanks(line.at);
    const char *end = word_end(line);
    request->kind = take(&at, "DATA ")    ? REQUEST_DATA
                    : take(&at, "FRAME ") ? REQUEST_FRAME
                                          : REQUEST_CODE;
    take(&at, "CODE ");
    while (end > at && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    struct word number = {end, 0};
    while (number.at > at && number.at[-1] != ' ' && number.at[-1] != '\t')
        number = word_between(number.at - 1, end);
    for (at = skip_blanks(at), end = number.at; end > at && (end[-1] == ' ' || end[-1] == '\t');)
        end--;
    take(&at, "FILE:");
    bool quoted = end - at >= 2 && (*at == '"' || *at == '\'') && end[-1] == *at;
    *module = end > at ? word_between(at + quoted, end - quoted) : (struct word){0};
    if (module->size == 0 && server->default_module)
        *module = (struct word){server->default_module, strlen(server->default_module)};
    bool is_number =
        (has_hex_prefix(number.at) ? word_hex : word_decimal)(number, &request->address);
    *symbol = is_number ? (struct word){0} : number;
    return module->size && number.size;
}

static size_t open_module(struct server *server, struct word path)
{
    struct catalog_item *item = catalog_enter(&server->paths, path.at, path.size);
    if (item->value == 0) {
        struct opened opened = {.path = item->bytes};
        opened.error = symres_open(opened.path, server->options, &opened.module);
        if (opened.error && server->replies.style != LLVM_STYLE_JSON)
            note("%s", symres_error_message(opened.error));
        ARRAY_ADD(server->modules, opened);
        item->value = server->modules.count;
    }
    return (size_t)item->value - 1;
}

static struct llvm_request request_to(const struct opened *opened, struct llvm_request request)
{
    request.module = opened->path;
    request.error = opened->error ? symres_error_message(opened->error) : NULL;
    return request;
}

static void answer_waiting(struct server *server)
{
    struct batch {
        ARRAY(uint64_t) addresses;
        symres_answer *answers;
        size_t next;
    } *batches = allocate(server->modules.count, sizeof *batches);
    for (size_t i = 0; i < server->waiting.count; i++)
        ARRAY_ADD(batches[server->waiting.at[i].module].addresses, server->waiting.at[i].address);
    for (size_t i = 0; i < server->waiting.count; i++) {
        const struct opened *opened = &server->modules.at[server->waiting.at[i].module];
        struct batch *batch = &batches[server->waiting.at[i].module];
        if (opened->module && !batch->answers)
            check(symres_lookup_batch(opened->module, batch->addresses.at, batch->addresses.count,
                                      protocol_flags(&server->replies.protocol), &batch->answers));
        struct llvm_request request =
            request_to(opened, (struct llvm_request){.address = server->waiting.at[i].address});
        llvm_reply(standard_output(), &server->replies, &request,
                   batch->answers ? &batch->answers[batch->next++] : NULL, NULL);
    }
    for (size_t i = 0; i < server->modules.count; i++) {
        free(batches[i].addresses.at);
        symres_answers_free(batches[i].answers);
    }
    free(batches);
    server->waiting.count = 0;
}

static void take_request(struct server *server, struct word line)
{
    struct llvm_request request = {0};
    struct word path;
    struct word name;
    if (!parse_request(server, line, &request, &path, &name)) {
        answer_waiting(server);
        llvm_reply_unparsed(standard_output(), &server->replies, line.at);
        return;
    }
    size_t number = open_module(server, path);
    const struct opened *opened = &server->modules.at[number];
    if (name.size && !symbol_address(opened->module, name, &request.address))
        request.address = UINT64_MAX;
    if (request.kind == REQUEST_CODE) {
        ARRAY_ADD(server->waiting, (struct waiting){request.address, number});
        if (opened->module && server->waiting.count >= protocol_batch_size(opened->module))
            answer_waiting(server);
        return;
    }
    answer_waiting(server);
    symres_symbol symbol = {0};
    if (opened->module && request.kind == REQUEST_DATA)
        symres_error_free(symres_symbol_at(opened->module, request.address, &symbol));
    request = request_to(opened, request);
    llvm_reply(standard_output(), &server->replies, &request, NULL,
               symbol.linkage_name ? &symbol : NULL);
}

static void serve(struct server *server, struct lines *lines)
{
    size_t size;
    for (const char *text; (text = lines_next(lines, &size)) != NULL;) {
        take_request(server, (struct word){text, size});
        if (!lines_ready(lines)) {
            answer_waiting(server);
            output_flush(standard_output());
        }
    }
    llvm_replies_end(standard_output(), &server->replies);
}

int llvm_symbolizer_command(int count, char **words)
{
    struct command_line line = {"llvm-symbolizer",
                                count,
                                words,
                                ":aCe:fhipsv",
                                options,
                                true,
                                .help = (const char *[]){help, module_options_help, NULL}};
    struct server server = {.options = &line.module};
    if (!parse(&line, &server)) {
        print_line(standard_output(), "symres %s, in place of llvm-symbolizer", symres_version());
        options_deinit(&line);
        return EXIT_SUCCESS;
    }
    struct lines lines;
    server.replies.in_array = line.count > 0;
    lines_from_words_or_stdin(&lines, line.words, (size_t)line.count);
    serve(&server, &lines);
    lines_close(&lines);
    for (size_t i = 0; i < server.modules.count; i++) {
        symres_close(server.modules.at[i].module);
        symres_error_free(server.modules.at[i].error);
    }
    free(server.modules.at);
    free(server.waiting.at);
    catalog_deinit(&server.paths);
    options_deinit(&line);
    return EXIT_SUCCESS;
}
