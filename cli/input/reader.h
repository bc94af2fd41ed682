/* Reads a list of any shape, line by line. Each shape's reader is true if the line was its own. */
#ifndef SYMRES_CLI_READER_H
#define SYMRES_CLI_READER_H

#include "input/lines.h"
#include "input/list.h"

enum { NO_COLUMN = -1 };

/* What a header says. */
struct table_layout {
    char separator; /* ' ' for any blanks; 0 until there is a header */
    int address, count, module;
};

/* How to take two numbers on a line, when neither has 0x. */
enum pairing { PAIR_COUNT_FIRST, PAIR_ADDRESS_FIRST, PAIR_ADDRESSES };

struct reader {
    struct lines *lines;
    struct list *list;

    struct table_layout table;
    enum pairing pairing;
    bool names_follow; /* most lines are a number and then words, so such a line is no title */
    bool has_image_column;
    struct word image; /* of the opreport symbol whose details follow */

    bool is_report;  /* a tool's output, in which other lines with numbers hold no addresses */
    bool surveying;  /* records only set `is_report` */
    bool in_chain;   /* after a perf sample's header */
    uint64_t thread; /* of that sample */
    size_t depth;    /* frames of the present stack so far */
    uint64_t last_address; /* of the frame before */
    symres_role last_role;
    const char *innermost; /* the first name that the tool gave that frame */
    bool interrupted;      /* the next frame is where a signal arrived */
};

/* Reads all the input into the list. Input without any address ends the program. */
void read_list(struct lines *lines, struct list *list);

void reader_add(struct reader *reader, const struct record *record);
void reader_end_stack(struct reader *reader);

bool perf_read_event(struct reader *reader, const char *line);
/* These two take all the lines of a call chain. */
bool perf_read_chain_header(struct reader *reader, struct word line);
bool perf_read_frame(struct reader *reader, struct word line);
bool perf_read_sample(struct reader *reader, struct word line);

/* gdb, the sanitizers, valgrind, glibc's backtrace and the kernel. */
bool backtrace_read_line(struct reader *reader, struct word line);

bool table_read_header(struct reader *reader, const char *line);
bool table_read_row(struct reader *reader, const char *line);
bool opreport_read_line(struct reader *reader, const char *line);

/* Lines without a header. The survey looks at the first of them, to settle what one cannot. */
void columns_survey(struct reader *reader, const char *text);
bool columns_read_line(struct reader *reader, const char *line);

void gmon_read(struct reader *reader);

#endif
