/* Reads tables whose header names their columns, and opreport's. */
#include <inttypes.h>
#include <strings.h>

#include "input/reader.h"
#include "support/report.h"

enum { MOST_CELLS = 64 };

/* Takes a cell without its quotes and blanks, and the separator after it. */
static struct word take_cell(const char **text, char separator)
{
    const char *at = separator == ' ' ? skip_blanks(*text) : *text + strspn(*text, " ");
    const char *start = at;
    const char *end = NULL;
    if (take(&at, "\"")) {
        for (start = at; *at && (*at != '"' || at[1] == '"');)
            at += *at == '"' ? 2 : 1;
        end = at;
    }
    while (*at && *at != separator && !(separator == ' ' && *at == '\t'))
        at++;
    if (!end)
        for (end = at; end > start && end[-1] == ' ';)
            end--;
    *text = *at ? at + 1 : NULL;
    return word_between(start, end);
}

static int split(const char *line, char separator, struct word cells[MOST_CELLS])
{
    int count = 0;
    while (line && count < MOST_CELLS)
        cells[count++] = take_cell(&line, separator);
    return count;
}

/* The cell that is one of the names, or failing that has one as a word; earlier names win. */
static int find_column(const struct word *cells, int count, const char *const *names)
{
    for (int whole = 1; whole >= 0; whole--)
        for (const char *const *name = names; *name; name++)
            for (int i = 0; i < count; i++)
                for (size_t at = 0, length = strlen(*name); at + length <= cells[i].size; at++) {
                    const char *start = cells[i].at + at;
                    if (strncasecmp(start, *name, length) == 0 &&
                        (!whole || length == cells[i].size) &&
                        (at == 0 || strchr(" _-(#", start[-1])) &&
                        (at + length == cells[i].size || strchr(" _-():", start[length])))
                        return i;
                }
    return NO_COLUMN;
}

bool table_read_header(struct reader *reader, const char *line)
{
    static const char *const addresses[] = {"address", "addresses", "addr",   "ip", "pc",
                                            "rip",     "vma",       "offset", NULL};
    static const char *const counts[] = {"samples", "count",     "counts", "hits", "weight",
                                         "freq",    "frequency", "cnt",    "n",    NULL};
    static const char *const modules[] = {"module", "dso", "binary", "library", "image", NULL};
    const char *separator = strpbrk(line, "\t,;|");
    struct table_layout table = {.separator = (char)(separator ? *separator : ' ')};
    struct word cells[MOST_CELLS];
    int count = split(line, table.separator, cells);
    table.address = find_column(cells, count, addresses);
    if (table.address == NO_COLUMN)
        return false;
    cells[table.address].size = 0;
    table.count = find_column(cells, count, counts);
    table.module = find_column(cells, count, modules);
    reader->has_image_column = strstr(line, "image name") != NULL;
    /* Words that merely mention addresses are a title. */
    if (!separator && count > 1 && table.count == NO_COLUMN)
        return false;
    if (count > 1)
        reader->table = table;
    return true;
}

static bool take_group_separator(const char **at)
{
    static const char *const separators[] = {",", ".", " ", "'", "_", "\u00a0", "\u202f"};
    for (size_t i = 0; i < LENGTH(separators); i++)
        if (take(at, separators[i]))
            return true;
    return false;
}

/* Spreadsheets group digits, add ".0", or write an exponent. */
static bool read_count(struct word cell, uint64_t *count)
{
    const char *at = cell.at;
    if (!take_decimal(&at, count))
        return false;
    if (memchr(cell.at, 'E', cell.size) || memchr(cell.at, 'e', cell.size)) {
        char *end;
        double value = strtod(cell.at, &end);
        *count = value < 1e15 ? (uint64_t)value : 0;
        return end == word_end(cell) && (double)*count == value;
    }
    for (uint64_t group; word_end(cell) - at >= 4 && take_group_separator(&at);) {
        const char *digits = at;
        if (!take_decimal(&at, &group) || at - digits != 3 ||
            __builtin_mul_overflow(*count, 1000, count) ||
            __builtin_add_overflow(*count, group, count))
            return false;
    }
    if (at < word_end(cell) && (*at == '.' || *at == ','))
        at += 1 + strspn(at + 1, "0");
    return at == word_end(cell);
}

bool table_read_row(struct reader *reader, const char *line)
{
    const struct table_layout *table = &reader->table;
    if (!table->separator)
        return false;
    struct word cells[MOST_CELLS];
    int count = split(line, table->separator, cells);
    struct record record = {SHAPE_TABLE, .count = 1};
    if (count <= table->address || count < 2)
        return false;
    if (word_is(cells[0], "Total") || word_is(cells[0], "TOTAL"))
        return true;
    if (!word_hex(cells[table->address], &record.address)) {
        const char *cell = cells[table->address].at;
        if (*cell >= '0' && *cell <= '9')
            fail("%s: line %" PRIu64
                 ": \"%.*s\" is not a hex address; a spreadsheet may have taken it for a number",
                 reader->lines->name, reader->lines->number, (int)cells[table->address].size, cell);
        if (!word_symbol_offset(cells[table->address], &record.symbol, &record.symbol_offset))
            return false;
        record.basis = BASIS_SYMBOL;
    }
    struct word number = table->count != NO_COLUMN && table->count < count ? cells[table->count]
                                                                           : (struct word){"", 0};
    if (table->count != NO_COLUMN && !read_count(number, &record.count))
        fail("%s: line %" PRIu64 ": the count \"%.*s\" is not a whole number of 64 bits",
             reader->lines->name, reader->lines->number, (int)number.size, number.at);
    if (table->module != NO_COLUMN && table->module < count && record.basis != BASIS_SYMBOL)
        record.module = cells[table->module];
    reader_add(reader, &record);
    return true;
}

/* "ADDRESS SAMPLES PERCENTAGE". A symbol's line totals the indented lines below it. */
static bool split_opreport(const char **at, struct record *record)
{
    uint64_t number;
    if (!word_hex(take_word(at), &record->address) || !word_decimal(take_word(at), &record->count))
        return false;
    *at = skip_blanks(*at);
    bool found = take_decimal(at, &number) && take(at, ".") && take_decimal(at, &number);
    *at += strcspn(*at, " \t\n"); /* an exponent */
    return found;
}

bool opreport_read_line(struct reader *reader, const char *line)
{
    struct record record = {SHAPE_OPREPORT, .basis = BASIS_UNKNOWN};
    const char *at = line;
    if ((reader->table.separator && (reader->table.address != 0 || reader->table.count != 1)) ||
        !split_opreport(&at, &record))
        return false;
    bool is_symbol = skip_blanks(line) == line && *skip_blanks(at);
    if (is_symbol && reader->has_image_column) {
        struct word image = take_word(&at);
        reader->image = (struct word){contexts_keep(&reader->list->contexts, image), image.size};
    }
    const char *next = lines_unread(reader->lines);
    if (is_symbol && skip_blanks(next) > next && split_opreport(&next, &(struct record){0}))
        return true;
    record.module = reader->image;
    reader_add(reader, &record);
    return true;
}
