/* Reads gmon.out, as glibc's <sys/gmon_out.h> lays it out. */
#include "input/reader.h"
#include "support/report.h"

enum { TAG_HISTOGRAM, TAG_ARC, TAG_BLOCKS };
enum { HEADER_SIZE = 20, FUNCTION_ALIGNMENT = 16, FULL_SCALE = 65536 };

struct gmon {
    struct reader *reader;
    size_t word;
    bool big_endian;
};

/* A number of `size` bytes. Larger fields are merely skipped with it. */
static uint64_t take_number(const struct gmon *gmon, size_t size)
{
    struct lines *lines = gmon->reader->lines;
    if (lines_fill(lines, size) < size)
        fail("%s: this gmon.out is truncated", lines->name);
    const uint8_t *bytes = (const uint8_t *)lines_unread(lines);
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[gmon->big_endian ? i : size - 1 - i];
    lines->next += size;
    return number;
}

/* profil(3) puts an address in the bin (address - low) / 2 * scale / 65536, and the runtime
 * works out the scale in single precision. */
static void read_histogram(const struct gmon *gmon)
{
    uint64_t low = take_number(gmon, gmon->word);
    uint64_t high = take_number(gmon, gmon->word);
    uint64_t bins = take_number(gmon, 4);
    take_number(gmon, 20); /* the rate and its unit */
    uint64_t scale = high <= low || 2 * bins >= high - low
                         ? FULL_SCALE
                         : (uint64_t)((float)(2 * bins) / (float)(high - low) * FULL_SCALE);
    if (high <= low || scale == 0)
        fail("%s: this gmon.out is damaged, or is not from a program of %zu bits",
             gmon->reader->lines->name, 8 * gmon->word);
    for (uint64_t bin = 0; bin < bins; bin++) {
        struct record record = {SHAPE_GMON, BASIS_LINK, .count = take_number(gmon, 2),
                                .role = SYMRES_ROLE_ANY_BYTE, .sampled = true};
        if (record.count == 0)
            continue;
        uint64_t start = low + 2 * ((bin * FULL_SCALE + scale - 1) / scale);
        uint64_t last = low + 2 * (((bin + 1) * FULL_SCALE + scale - 1) / scale) - 1;
        /* A bin that straddles the start of a function or a stub most likely counts that. */
        uint64_t aligned = last - last % FUNCTION_ALIGNMENT;
        record.address = aligned > start ? aligned : start;
        gmon->reader->lines->number++;
        reader_add(gmon->reader, &record);
    }
}

/* An arc ends where a call to mcount returns, which shows whether the binary is the right one. */
static void read_arc(const struct gmon *gmon)
{
    take_number(gmon, gmon->word);
    struct record record = {SHAPE_GMON, BASIS_LINK, take_number(gmon, gmon->word),
                            .role = SYMRES_ROLE_RETURN, .sampled = true};
    take_number(gmon, 4);
    list_add_witness(gmon->reader->list, &record);
}

void gmon_read(struct reader *reader)
{
    struct lines *lines = reader->lines;
    const symres_module *binary = reader->list->contexts.settings->binary;
    if (!binary)
        fail("%s is a gmon.out; name the program that wrote it first", lines->name);
    struct gmon gmon = {reader, symres_get_info(binary)->address_size, lines_unread(lines)[4] == 0};
    take_number(&gmon, HEADER_SIZE);
    while (lines_fill(lines, 1) > 0) {
        uint64_t tag = take_number(&gmon, 1);
        if (tag == TAG_HISTOGRAM)
            read_histogram(&gmon);
        else if (tag == TAG_ARC)
            read_arc(&gmon);
        else if (tag != TAG_BLOCKS)
            fail("%s: this gmon.out is damaged", lines->name);
        for (uint64_t left = tag == TAG_BLOCKS ? take_number(&gmon, 4) : 0; left > 0; left--)
            take_number(&gmon, 2 * gmon.word);
    }
    if (reader->list->record_count == 0)
        fail("%s holds no samples; gprof's runtime takes one for each 10 ms in the program's own "
             "code",
             lines->name);
}
