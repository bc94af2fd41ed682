/* Reads lines without a header: addresses as people type them, nm's output, and uniq -c's. */
#include <inttypes.h>

#include "input/reader.h"
#include "support/report.h"

enum field_kind {
    FIELD_END,
    FIELD_WORD,
    FIELD_DECIMAL, /* which is hex too */
    FIELD_HEX,     /* by its letters or leading zeroes */
    FIELD_PREFIXED,
    FIELD_SYMBOL,
};

struct field {
    enum field_kind kind;
    struct word text;
};

static const char separators[] = " \t,;|\"'[]";

static struct field take_field(const char **at)
{
    *at += strspn(*at, separators);
    struct word text = {*at, 0};
    while (**at && **at != '\n' && **at != '\r' && !strchr(separators, **at))
        ++*at;
    text.size = (size_t)(*at - text.at);
    if (text.size == 0 || text.at[0] == '#' || (text.at[0] == '/' && text.at[1] == '/'))
        return (struct field){FIELD_END, text};
    if (has_hex_prefix(text.at) && strchr(":.", word_end(text)[-1]))
        text.size--;
    uint64_t number;
    struct word symbol;
    if (text.at[0] != '0' && strspn(text.at, "0123456789") >= text.size)
        return (struct field){FIELD_DECIMAL, text};
    if (!word_hex(text, &number))
        return (struct field){word_symbol_offset(text, &symbol, &number) && text.at[0] != '<' &&
                                      (text.at[0] < '0' || text.at[0] > '9')
                                  ? FIELD_SYMBOL
                                  : FIELD_WORD,
                              text};
    return (struct field){has_hex_prefix(text.at) ? FIELD_PREFIXED
                          : word_is(text, "0")    ? FIELD_DECIMAL
                                                  : FIELD_HEX,
                          text};
}

/* A line's fields up to the first word that follows a number, which begins a name or a remark. */
struct outline {
    struct field first, second; /* of the numbers */
    size_t numbers, marked;     /* the latter with 0x or a symbol */
    size_t decimals, words_before;
    struct field after;
    const char *start;
};

/* "add" and "face" are words wherever words can be. */
static bool is_all_letters(struct field field)
{
    return field.kind == FIELD_HEX && field.text.size < 8 &&
           strcspn(field.text.at, "0123456789") >= field.text.size;
}

static struct outline outline_of(const char *at)
{
    struct outline outline = {.start = at};
    for (struct field field; (field = take_field(&at)).kind != FIELD_END;) {
        bool is_name = field.kind == FIELD_WORD ||
                       (outline.numbers && is_all_letters(field) && field.text.size < 4) ||
                       (field.kind == FIELD_SYMBOL && outline.numbers > outline.decimals &&
                        outline.first.kind != FIELD_SYMBOL);
        if (is_name && outline.numbers) {
            outline.after = field;
            break;
        }
        if (is_name) {
            outline.words_before++;
            outline.start = at;
            continue;
        }
        *(outline.numbers ? &outline.second : &outline.first) = field;
        outline.numbers++;
        outline.marked += field.kind >= FIELD_PREFIXED;
        outline.decimals += field.kind == FIELD_DECIMAL;
    }
    return outline;
}

void columns_survey(struct reader *reader, const char *text)
{
    enum { MOST_LINES = 256 };
    bool hex[2] = {false, false};
    bool listed = false;
    size_t lines = 0;
    size_t named = 0;
    long lead = 0; /* in digits, of the first column over the second */
    for (size_t i = 0; i < MOST_LINES && *text; i++) {
        struct outline line = outline_of(text);
        lines += line.numbers && !line.words_before;
        named += line.numbers && !line.words_before && line.after.kind;
        if (line.numbers == 2 && !line.marked && !line.words_before && !line.after.kind) {
            hex[0] |= line.first.kind == FIELD_HEX;
            hex[1] |= line.second.kind == FIELD_HEX;
            listed |= strchr(",;", *word_end(line.first.text)) != NULL;
            if (text[0] != ' ')
                lead += (long)line.first.text.size - (long)line.second.text.size;
        }
        text += strcspn(text, "\r\n");
        text += strspn(text, "\r\n");
    }
    reader->names_follow = 2 * named > lines;
    reader->pairing = hex[0] && hex[1]      ? PAIR_ADDRESSES
                      : hex[0] || hex[1]    ? (hex[0] ? PAIR_ADDRESS_FIRST : PAIR_COUNT_FIRST)
                      : lead > 0            ? PAIR_ADDRESS_FIRST
                      : lead == 0 && listed ? PAIR_ADDRESSES
                                            : PAIR_COUNT_FIRST;
}

static void add_field(struct reader *reader, struct field field, const struct field *count)
{
    struct record record = {count ? SHAPE_COUNTED : SHAPE_LIST, .count = 1};
    if (count && !word_decimal(count->text, &record.count))
        fail("%s: line %" PRIu64 ": cannot tell the address from the count; add a header such as "
             "address,count",
             reader->lines->name, reader->lines->number);
    if (field.kind == FIELD_SYMBOL)
        record.basis = BASIS_SYMBOL;
    if (!word_hex(field.text, &record.address) &&
        !word_symbol_offset(field.text, &record.symbol, &record.symbol_offset))
        fail("%s: line %" PRIu64 ": %.*s is not a hex address of 64 bits", reader->lines->name,
             reader->lines->number, (int)field.text.size, field.text.at);
    reader_add(reader, &record);
}

static bool is_title(const struct reader *reader, const struct outline *line)
{
    if (line->marked)
        return line->words_before > 1 || (line->words_before && line->after.kind);
    bool type_letter = line->after.text.size == 1;
    return line->words_before || (line->after.kind && !type_letter &&
                                  (is_all_letters(line->first) ||
                                   (line->decimals == line->numbers && !reader->names_follow)));
}

bool columns_read_line(struct reader *reader, const char *text)
{
    struct outline line = outline_of(text);
    /* perf's field srccode prints "|NUMBER SOURCE". */
    if ((text[0] == '|' && reader->list->shapes[SHAPE_PERF]) || line.numbers == 0 ||
        is_title(reader, &line) || (line.after.kind && is_all_letters(line.first)))
        return false;
    if (line.numbers == 2 && line.first.text.size == line.second.text.size &&
        line.after.text.size == 1)
        line.numbers = 1; /* nm -S gives a size */
    if (line.numbers > 2 && line.marked == 1 && line.decimals == line.numbers - 1)
        fail("%s: line %" PRIu64 ": cannot tell which number is the count; add a header such as "
             "address,count",
             reader->lines->name, reader->lines->number);

    enum pairing pairing = line.numbers != 2 || line.decimals == 0 ? PAIR_ADDRESSES
                           : !line.marked                          ? reader->pairing
                           : line.first.kind == FIELD_DECIMAL      ? PAIR_COUNT_FIRST
                                                                   : PAIR_ADDRESS_FIRST;
    if (pairing == PAIR_COUNT_FIRST)
        add_field(reader, line.second, &line.first);
    else if (pairing == PAIR_ADDRESS_FIRST)
        add_field(reader, line.first, &line.second);
    for (size_t i = 0; pairing == PAIR_ADDRESSES && i < line.numbers; i++)
        add_field(reader, take_field(&line.start), NULL);
    return true;
}
