/* symres addr2line: GNU addr2line's flags and protocol. */
#include "commands.h"
#include "input/lines.h"
#include "input/symbol.h"
#include "options.h"
#include "output/blocks.h"
#include "output/protocol.h"

static const char help[] =
    "Usage: symres addr2line [OPTIONS] [ADDRESS...]\n"
    "\n"
    "Answers as GNU addr2line does, but gives ?? in place of a neighbour's name, and\n"
    "puts@plt for a stub. An address is hex, or SYMBOL+OFFSET. Without any, they are\n"
    "read from stdin. Run under the name addr2line, symres is this command.\n"
    "\n"
    "  -e, --exe FILE       the binary (a.out)\n"
    "  -a, --addresses      show each address\n"
    "  -f, --functions      show function names\n"
    "  -i, --inlines        show the functions that code was inlined into\n"
    "  -C, --demangle       show names as programmers write them\n"
    "  -p, --pretty-print   use one line for each frame\n"
    "  -s, --basenames      leave out folders\n"
    "  -j, --section NAME   take addresses as offsets into this section\n"
    "  -v, --version\n";

static const struct option options[] = {
    MODULE_OPTIONS,
    {"addresses", no_argument, NULL, 'a'},
    {"basenames", no_argument, NULL, 's'},
    {"demangle", optional_argument, NULL, 'C'},
    {"exe", required_argument, NULL, 'e'},
    {"functions", no_argument, NULL, 'f'},
    {"inlines", no_argument, NULL, 'i'},
    {"pretty-print", no_argument, NULL, 'p'},
    {"section", required_argument, NULL, 'j'},
    {"recurse-limit", no_argument, NULL, 'R'},
    {"recursion-limit", no_argument, NULL, 'R'},
    {"no-recurse-limit", no_argument, NULL, 'r'},
    {"no-recursion-limit", no_argument, NULL, 'r'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

struct server {
    struct protocol protocol;
    const char *path, *section;
    uint64_t section_start, section_end;
    symres_module *module;
    ARRAY(uint64_t) addresses; /* to look up; UINT64_MAX for a request that has no answer */
    ARRAY(uint64_t) shown;
    symres_answer *answers;
    unsigned threads;
};

/* False if the version was asked for. */
static bool parse(struct command_line *line, struct server *server)
{
    struct protocol *protocol = &server->protocol;
    for (int option; (option = options_next(line)) != -1;) {
        switch (option) {
        case 'a': protocol->addresses = true; break;
        case 'e': server->path = optarg; break;
        case 'f': protocol->functions = true; break;
        case 'i': protocol->inlines = true; break;
        case 'j': server->section = optarg; break;
        case 'p': protocol->pretty = true; break;
        case 's': protocol->basenames = true; break;
        case 'C':
            protocol->demangle =
                !optarg || options_choose("--demangle", optarg,
                                          (const char *[]){"none", "auto", "gnu-v3", "rust",
                                                           "dlang", "gnat", NULL});
            break;
        case 'v':
        case 'V': return false;
        default: break; /* -r and -R: the demangler is always bounded, and takes long names */
        }
    }
    return true;
}

/* Like GNU's, it reads as much of a number as there is. Clients send "," to get a blank answer. */
static void add_request(struct server *server, const char *text, size_t size)
{
    const char *start = skip_blanks(text);
    const char *at = start;
    uint64_t address = 0;
    bool found = take_hex(&at, &address);
    uint64_t base = server->section_start;
    if (*at && (*start < '0' || *start > '9') && *start != ',') {
        found = symbol_address(server->module, word_between(start, text + size), &address);
        base = 0;
    }
    found &= !server->section ||
             base + address - server->section_start < server->section_end - server->section_start;
    ARRAY_ADD(server->shown, address);
    ARRAY_ADD(server->addresses, found ? base + address : UINT64_MAX);
}

static void put_answers(const void *context, struct output *out, size_t first, size_t end)
{
    enum { AHEAD = 8 };
    const struct server *server = context;
    for (size_t i = first; i < end; i++) {
        if (i + AHEAD < end)
            prefetch_frames(&server->answers[i + AHEAD], &server->answers[i + AHEAD / 2]);
        protocol_put_address(out, &server->protocol, server->shown.at[i]);
        protocol_put_frames(out, &server->protocol, &server->answers[i]);
    }
}

static void answer_requests(struct server *server)
{
    size_t count = server->addresses.count;
    check(symres_lookup_batch(server->module, server->addresses.at, count,
                              protocol_flags(&server->protocol), &server->answers));
    write_blocks(standard_output(), count, server->threads, put_answers, server);
    symres_answers_free(server->answers);
    server->addresses.count = server->shown.count = 0;
}

static void serve(struct server *server, struct lines *lines)
{
    size_t batch_size = protocol_batch_size(server->module);
    size_t size;
    for (const char *text; (text = lines_next(lines, &size)) != NULL;) {
        add_request(server, text, size);
        bool idle = !lines_ready(lines);
        if (idle || server->addresses.count == batch_size)
            answer_requests(server);
        if (idle)
            output_flush(standard_output());
    }
}

int addr2line_command(int count, char **words)
{
    struct command_line line = {
        "addr2line",        count,   words,
        ":aCe:fhij:prRsvV", options, .help = (const char *[]){help, module_options_help, NULL}};
    struct server server = {.path = "a.out"};
    if (!parse(&line, &server)) {
        print_line(standard_output(), "symres %s, in place of GNU addr2line", symres_version());
        options_deinit(&line);
        return EXIT_SUCCESS;
    }
    check(symres_open(server.path, &line.module, &server.module));
    if (server.section)
        check(symres_find_section(server.module, server.section, &server.section_start,
                                  &server.section_end));
    server.threads = line.module.threads;
    server.protocol.address_digits = 2 * symres_get_info(server.module)->address_size;

    struct lines lines;
    lines_from_words_or_stdin(&lines, line.words, (size_t)line.count);
    serve(&server, &lines);
    lines_close(&lines);
    free(server.addresses.at);
    free(server.shown.at);
    symres_close(server.module);
    options_deinit(&line);
    return EXIT_SUCCESS;
}
