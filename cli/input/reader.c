#include "input/reader.h"

#include <inttypes.h>

#include "output/words.h"

enum {
    SURVEYED_BYTES = 1 << 16,
    PEEKED_BYTES = 4096,
    LINES_PER_PROGRESS = 1 << 16,
    PERF_WIDTH = 17
};

/* Tools print a line for each inlined function, all with one address. Recursion repeats the address
 * too, but then also the first name. */
static bool repeats_frame(struct reader *reader, const struct record *record)
{
    const char *name = contexts_keep(&reader->list->contexts, record->symbol);
    bool repeats =
        reader->depth && record->address == reader->last_address && name != reader->innermost;
    reader->innermost = repeats ? reader->innermost : name;
    return repeats;
}

void reader_add(struct reader *reader, const struct record *record)
{
    reader->is_report |=
        record->shape >= SHAPE_PERF_CHAIN || (record->shape == SHAPE_PERF && record->basis);
    if (reader->surveying)
        return;
    if (record->shape < SHAPE_PERF_CHAIN && reader->depth)
        reader_end_stack(reader);
    if ((record->shape == SHAPE_SANITIZER || record->shape == SHAPE_VALGRIND) &&
        repeats_frame(reader, record)) {
        list_add_repeat(reader->list, record, reader->lines->number);
        return;
    }
    list_add(reader->list, record, reader->lines->number);
    if (record->shape < SHAPE_PERF_CHAIN)
        return;
    reader->depth++;
    reader->last_address = record->address;
    reader->last_role = record->role;
    reader->interrupted = false;
}

void reader_end_stack(struct reader *reader)
{
    list_end_stack(reader->list);
    reader->depth = 0;
    reader->in_chain = false;
}

/* The commonest line of all: a number alone. perf pads its own to a fixed width. */
static bool read_lone_number(struct reader *reader, struct word line)
{
    const char *at = skip_blanks(line.at);
    bool padded = line.size == PERF_WIDTH && line.at[0] == ' ' && at[0] != '0';
    uint64_t address;
    if ((reader->is_report && !padded && !has_hex_prefix(at)) || !take_hex(&at, &address) || *at)
        return false;
    reader_add(reader, &(struct record){padded ? SHAPE_PERF : SHAPE_LIST, BASIS_UNKNOWN, address, 1,
                                        .sampled = padded});
    return true;
}

static bool is_comment(const char *text)
{
    return text[0] == '#' || (text[0] == '/' && text[1] == '/') ||
           (text[0] == ';' && text[1] == ' ');
}

static bool read_line(struct reader *reader, struct word line)
{
    if ((reader->in_chain || line.at[0] == '\t') && perf_read_frame(reader, line))
        return true;
    if (lines_unread(reader->lines)[0] == '\t' && perf_read_chain_header(reader, line))
        return true;
    if (read_lone_number(reader, line))
        return true;
    const char *text = skip_blanks(line.at);
    if (!text[strspn(text, " \t,;|\"")]) {
        reader_end_stack(reader);
        return true;
    }
    if (text[0] == '#' && text[1] >= '0' && text[1] <= '9')
        return backtrace_read_line(reader, line);
    if (is_comment(text))
        return true;
    if (reader->is_report)
        return perf_read_event(reader, text) || backtrace_read_line(reader, line) ||
               perf_read_sample(reader, line);
    return opreport_read_line(reader, line.at) || table_read_row(reader, line.at) ||
           perf_read_event(reader, text) || backtrace_read_line(reader, line) ||
           perf_read_sample(reader, line) || columns_read_line(reader, text) ||
           table_read_header(reader, line.at);
}

static void refuse_binary_input(const struct lines *lines, const char *start, size_t size)
{
    if (take(&start, "PERFILE2") || take(&start, "2ELIFREP"))
        fail("%s is a perf.data file; run: perf script --show-mmap-events | symres explain "
             "--summary",
             lines->name);
    if (take(&start, "\177ELF"))
        fail("%s is a binary, not a list of addresses; the order is BINARY LIST", lines->name);
    if (take(&start, "\xff\xfe") || take(&start, "\xfe\xff"))
        fail("%s is in UTF-16; convert it with: iconv -f UTF-16 -t UTF-8", lines->name);
    if (memchr(start, '\0', size))
        fail("%s is not text, nor a gmon.out; give a list of addresses, or perf script's output",
             lines->name);
}

/* Source lines, registers and memory dumps may come before the first frame. */
static void look_for_frames(struct reader *reader, const char *text)
{
    enum { MOST_LINES = 500, LONGEST_FRAME = 1024 };
    reader->surveying = true;
    for (size_t i = 0; i < MOST_LINES && *text && !reader->is_report; i++) {
        char line[LONGEST_FRAME];
        size_t size = strcspn(text, "\r\n");
        if (size > 0 && size < sizeof line) {
            *(char *)mempcpy(line, text, size) = '\0';
            backtrace_read_line(reader, (struct word){line, size});
        }
        text += size + (text[size] != '\0');
    }
    reader->surveying = reader->interrupted = false;
}

static void read_text(struct reader *reader, size_t known)
{
    struct lines *lines = reader->lines;
    const char *start = lines_unread(lines);
    refuse_binary_input(lines, start, known);
    if (!strchr(start, '\n') && strchr(start, '\r'))
        lines->terminator = '\r';
    lines->margin = PEEKED_BYTES;
    take(&start, "\xef\xbb\xbf");
    columns_survey(reader, start);
    look_for_frames(reader, start);

    size_t size;
    for (char *line; (line = lines_next(lines, &size)) != NULL;) {
        while (size > 0 && (line[size - 1] == ' ' || line[size - 1] == '\t'))
            line[--size] = '\0';
        const char *text = line;
        if (line[0] == '\xef') /* files joined by cat have a byte-order mark each */
            take(&text, "\xef\xbb\xbf");
        if (!read_line(reader, word_between(text, line + size)) &&
            reader->list->skipped_lines++ == 0)
            reader->list->first_skipped_line = lines->number;
        if (lines->number % LINES_PER_PROGRESS == 0)
            progress("read %s", counted(lines->number, "line").text);
    }
}

void read_list(struct lines *lines, struct list *list)
{
    struct reader reader = {.lines = lines, .list = list};
    size_t known = lines_fill(lines, SURVEYED_BYTES);
    const char *start = lines_unread(lines);
    if (take(&start, "gmon") && memchr(start, '\0', known - 4))
        gmon_read(&reader);
    else
        read_text(&reader, known);
    list_finish(list);
    if (list->record_count == 0)
        fail("%s %s; give hex addresses, one a line, or run: perf script --show-mmap-events | "
             "symres explain --summary",
             lines->name, known ? "holds no address" : "is empty");
}
