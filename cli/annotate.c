/* symres annotate: picks a function of a profile, and shows its source and instructions. */
#include "commands.h"
#include "output/listing.h"
#include "output/reports.h"
#include "output/words.h"
#include "session.h"

static const char help[] =
    "Usage: symres annotate [OPTIONS] BINARY LIST [FUNCTION]\n"
    "\n"
    "Shows a function's source lines and instructions with their sample counts, inline\n"
    "origins and call targets. Without FUNCTION, it is the hottest one of BINARY.\n"
    "FUNCTION is a name, with or without parameters, or a link-time address with 0x.\n"
    "LIST is read as for symres explain.\n"
    "\n"
    "  perf script -F ip > addrs.txt; symres annotate ./app addrs.txt\n"
    "  symres annotate --source-map /build=. ./app gmon.out solve\n";

static bool name_matches(const char *name, const char *wanted)
{
    size_t length = strlen(wanted);
    return name && strncmp(name, wanted, length) == 0 &&
           (name[length] == '\0' || name[length] == '(');
}

static bool is_wanted(const symres_answer *answer, const char *wanted)
{
    uint64_t address;
    if (has_hex_prefix(wanted) && word_hex((struct word){wanted, strlen(wanted)}, &address))
        return address >= answer->start && address < answer->end;
    bool found = false;
    for (uint32_t i = 0; i < answer->frame_count; i++)
        found |= name_matches(answer->frames[i].function, wanted) ||
                 name_matches(answer->frames[i].linkage_name, wanted);
    return found;
}

/* An answer in the stretch of code that has the most samples of those wanted; or NULL. */
static const symres_answer *find_hottest(const struct list *list, const symres_module *module,
                                         const char *wanted)
{
    struct catalog totals = {0};
    const symres_answer *hottest = NULL;
    uint64_t most = 0;
    for (size_t i = 0; i < list->spots.count; i++) {
        const symres_answer *answer = list->spots.at[i].answer;
        if (!answer->module || !answer->end || (module && answer->module != module) ||
            (wanted && !is_wanted(answer, wanted)))
            continue;
        uint64_t key[] = {(uintptr_t)answer->module, answer->start};
        uint64_t total = catalog_enter(&totals, key, sizeof key)->value +=
            list->spots.at[i].sample.count;
        if (total > most) {
            most = total;
            hottest = answer;
        }
    }
    catalog_deinit(&totals);
    return hottest;
}

static symres_answer *find_unsampled(symres_module *binary, const char *wanted)
{
    symres_symbol symbol = {0};
    if (!has_hex_prefix(wanted) ||
        !word_hex((struct word){wanted, strlen(wanted)}, &symbol.address))
        check(symres_find_symbol(binary, wanted, &symbol));
    symres_answer *answer;
    check(symres_lookup(binary, symbol.address, 0, &answer));
    if (!answer->end)
        fail("%s is not code in %s", wanted, answer->module_name);
    return answer;
}

/* A function's cold part and its clones share its name and the line of its declaration. */
static bool same_function(const symres_answer *a, const symres_answer *b)
{
    if (a->module != b->module || !b->end)
        return false;
    const symres_frame *first = a->frame_count ? &a->frames[a->frame_count - 1] : NULL;
    const symres_frame *second = b->frame_count ? &b->frames[b->frame_count - 1] : NULL;
    return a->start == b->start ||
           (first && second && first->function && second->function && first->function_line &&
            first->function_line == second->function_line &&
            strcmp(first->function, second->function) == 0);
}

static void annotate(const struct list *list, const symres_answer *chosen)
{
    struct listing listing = {.chosen = chosen, .total = list->samples};
    listing_add(&listing, chosen, 0);
    for (size_t i = 0; i < list->spots.count; i++)
        if (same_function(chosen, list->spots.at[i].answer))
            listing_add(&listing, list->spots.at[i].answer, list->spots.at[i].sample.count);
    listing_write(standard_output(), &listing);
    listing_deinit(&listing);
}

int annotate_command(int count, char **words)
{
    static const struct option options[] = {MODULE_OPTIONS, LIST_OPTIONS, {0}};
    struct command_line line = {
        "annotate", count,
        words,      ":h",
        options,    .help = (const char *[]){help, list_options_help, module_options_help, NULL}};
    options_next(&line);
    if (line.count < 2 || line.count > 3)
        fail("annotate takes BINARY LIST [FUNCTION]; see symres annotate --help");
    const char *wanted = line.count == 3 ? line.words[--line.count] : NULL;
    struct list list;
    session_begin(&line, KEEP_TOTALS, &list);
    symres_module *binary = line.list.binary;
    const symres_answer *chosen = find_hottest(&list, binary, wanted);
    if (!chosen && list.fit.mismatched)
        fail("binary-mismatch: %s; %s", finding_message(&list.fit.finding),
             finding_fix(&list.fit.finding));
    if (!chosen && wanted)
        chosen = find_hottest(&list, NULL, wanted);
    symres_answer *unsampled = chosen || !wanted ? NULL : find_unsampled(binary, wanted);
    if (!chosen && !unsampled)
        fail("no sample lies in the code of %s; symres explain says where they are",
             symres_get_info(binary)->path);
    report_mismatch(standard_output(), &list);
    annotate(&list, chosen ? chosen : unsampled);
    symres_answers_free(unsampled);
    session_end(&line, &list);
    return EXIT_SUCCESS;
}
