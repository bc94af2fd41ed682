/* symres explain: frames and findings for a list, then a diagnosis. */
#include "commands.h"
#include "output/reports.h"
#include "output/words.h"
#include "session.h"

static const char help[] =
    "Usage: symres explain [OPTIONS] [BINARY] [LIST|-]\n"
    "       symres explain [OPTIONS] BINARY ADDRESS...\n"
    "\n"
    "Gives each address its function, inline chain and line, says which answers cannot\n"
    "be believed, and ends with a diagnosis. LIST is taken as it comes: addresses, a CSV\n"
    "file, perf script output, gmon.out, or a stack from gdb, valgrind, a sanitizer,\n"
    "backtrace_symbols or the kernel. BINARY is optional if LIST names its modules.\n"
    "\n"
    "  symres explain ./app 0x1179 main+0x18\n"
    "  perf script -F ip | symres explain --summary ./app\n"
    "  perf script --show-mmap-events | symres explain --format=folded | flamegraph.pl\n"
    "\n"
    "Output:\n"
    "  --summary                   the hottest functions and lines, not each address\n"
    "  --top N                     how many of each a text summary shows (15)\n"
    "  --format text|json|folded   json has an object a line; folded is for flame graphs\n"
    "  --fail-on CODE,...|any      exit with 1 if such a finding occurs\n";

enum { OPTION_SUMMARY = OPTION_OWN, OPTION_TOP, OPTION_FORMAT, OPTION_FAIL_ON };
enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_FOLDED };

struct request {
    enum format format;
    bool summary;
    size_t top;
    uint32_t failing; /* a bit for each finding code */
};

static uint32_t parse_codes(char *text)
{
    const char *names[SYMRES_FINDING_CODE_COUNT + 2] = {[SYMRES_FINDING_CODE_COUNT] = "any"};
    for (int code = 0; code < SYMRES_FINDING_CODE_COUNT; code++)
        names[code] = symres_finding_name((symres_finding_code)code);
    uint32_t codes = 0;
    while (text) {
        int code = options_choose("--fail-on", skip_blanks(strsep(&text, ",")), names);
        codes |= code == SYMRES_FINDING_CODE_COUNT ? UINT32_MAX : 1U << code;
    }
    return codes;
}

static struct request parse(struct command_line *line)
{
    struct request request = {.top = 15};
    for (int option; (option = options_next(line)) != -1;) {
        if (option == OPTION_SUMMARY)
            request.summary = true;
        else if (option == OPTION_TOP)
            request.top = (size_t)options_number("--top", optarg, 1, UINT32_MAX);
        else if (option == OPTION_FORMAT)
            request.format = (enum format)options_choose(
                "--format", optarg, (const char *[]){"text", "json", "folded", NULL});
        else
            request.failing |= parse_codes(optarg);
    }
    if (request.summary && request.format == FORMAT_FOLDED)
        fail("--format=folded is a summary of its own; leave out --summary");
    return request;
}

static uint32_t codes_found(const struct list *list)
{
    uint32_t codes = list->fit.mismatched ? 1U << SYMRES_BINARY_MISMATCH : 0;
    for (size_t i = 0; i < list->spots.count; i++) {
        const symres_answer *answer = list->spots.at[i].answer;
        bool witness = list->shapes[SHAPE_GMON] && list->spots.at[i].sample.count == 0;
        for (uint32_t j = 0; !witness && j < answer->finding_count; j++)
            codes |= 1U << answer->findings[j].code;
    }
    return codes;
}

static void report_totals(struct output *out, const struct request *request,
                          const struct list *list)
{
    enum { AHEAD = 8 };
    symres_profile *profile;
    const symres_summary *summary;
    check(symres_profile_create(request->summary ? 0 : SYMRES_DIAGNOSIS_ONLY, &profile));
    for (size_t i = 0; i < list->spots.count; i++) {
        if (i + AHEAD < list->spots.count)
            __builtin_prefetch(list->spots.at[i + AHEAD].answer->frames);
        check(
            symres_profile_add(profile, list->spots.at[i].answer, list->spots.at[i].sample.count));
    }
    check(symres_profile_summary(profile, &summary));
    if (request->format == FORMAT_JSON) {
        report_summary_json(out, list, summary);
    } else {
        if (request->summary)
            report_summary_text(out, summary, request->top);
        report_diagnosis(out, list, summary);
    }
    symres_profile_destroy(profile);
}

int explain_command(int count, char **words)
{
    static const struct option options[] = {
        MODULE_OPTIONS,
        LIST_OPTIONS,
        {"summary", no_argument, NULL, OPTION_SUMMARY},
        {"top", required_argument, NULL, OPTION_TOP},
        {"format", required_argument, NULL, OPTION_FORMAT},
        {"fail-on", required_argument, NULL, OPTION_FAIL_ON},
        {0},
    };
    struct command_line line = {
        "explain", count,
        words,     ":h",
        options,   .help = (const char *[]){help, list_options_help, module_options_help, NULL}};
    struct request request = parse(&line);
    static const enum keeping keepings[] = {KEEP_FIRST_ENTRIES, KEEP_ALL_ENTRIES, KEEP_STACKS};
    struct list list;
    session_begin(&line, request.summary ? KEEP_TOTALS : keepings[request.format], &list);

    struct output *out = standard_output();
    if (request.format == FORMAT_TEXT)
        report_mismatch(out, &list);
    else if (list.fit.mismatched)
        note("binary-mismatch: %s", finding_message(&list.fit.finding));
    if (request.format == FORMAT_FOLDED)
        report_folded(out, &list);
    else if (!request.summary)
        (request.format == FORMAT_JSON ? report_answers_json : report_answers_text)(out, &list);
    if (request.summary || request.format == FORMAT_TEXT)
        report_totals(out, &request, &list);
    bool failed = request.failing && (request.failing & codes_found(&list));
    session_end(&line, &list);
    return failed ? EXIT_PROBLEM_FOUND : EXIT_SUCCESS;
}
