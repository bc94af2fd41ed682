/* Buffered writing. Text from binaries and lists is escaped on the way, so that it cannot drive a
 * terminal, forge a line or break JSON. */
#ifndef SYMRES_CLI_OUTPUT_H
#define SYMRES_CLI_OUTPUT_H

#include <stdarg.h>
#include <string.h>

#include "support/report.h"

struct output {
    char *bytes;
    size_t used, room;
    int fd; /* 0 to collect the text in memory, which the owner frees; so a zeroed output is ready
             */
    bool colour;
};

/* The one on stdout. */
struct output *standard_output(void);

/* A failed write to stdout ends the program. */
void output_flush(struct output *out);

/* What an output in memory has collected. */
const char *output_text(struct output *out);

/* These write the program's own text, as it is. */
void put_overflow(struct output *out, const char *bytes, size_t size);

static inline void put_bytes(struct output *out, const char *bytes, size_t size)
{
    if (size >= out->room - out->used) {
        put_overflow(out, bytes, size);
        return;
    }
    memcpy(out->bytes + out->used, bytes, size);
    out->used += size;
}

static inline void put(struct output *out, const char *text)
{
    put_bytes(out, text, strlen(text));
}

void put_decimal(struct output *out, uint64_t number);
/* With 0x, and at least so many digits. Gives the width. */
size_t put_hex(struct output *out, uint64_t number, unsigned digits);
void put_spaces(struct output *out, size_t count);

/* These write \xNN for controls and for what is not UTF-8. A format cannot hold a newline. */
void put_text(struct output *out, const char *text);
void put_formatted(struct output *out, const char *format, va_list arguments);
void print(struct output *out, const char *format, ...) LIKE_PRINTF(2);
void print_line(struct output *out, const char *format, ...) LIKE_PRINTF(2);

/* A JSON string with its quotes. */
void put_json(struct output *out, const char *text);

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_FAINT, STYLE_GOOD, STYLE_WARNING, STYLE_BAD };

static inline void put_style(struct output *out, enum style style)
{
    static const char codes[][8] = {"\033[0m",  "\033[1m",  "\033[2m",
                                    "\033[32m", "\033[33m", "\033[31m"};
    if (out->colour)
        put(out, codes[style]);
}

void put_styled(struct output *out, enum style style, const char *text);

#endif
