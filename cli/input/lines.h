/* Reads lines from a file, a pipe or the command line. */
#ifndef SYMRES_CLI_LINES_H
#define SYMRES_CLI_LINES_H

#include <stdbool.h>
#include <stdint.h>

#include "support/array.h"

enum { LONGEST_LINE = 1 << 20 };

struct lines {
    const char *name;
    int fd;
    bool ended;      /* nothing is left but what the buffer holds */
    char terminator; /* of a line */
    size_t margin;   /* so much of what follows a line is in the buffer too, if it exists */
    uint64_t number; /* of the line given last */
    ARRAY(char) buffer;
    size_t next; /* where the unread part begins; a NUL follows its end */
};

/* "-" is stdin. */
void lines_open(struct lines *lines, const char *path);
/* Each word is a line. */
void lines_from_words(struct lines *lines, char *const *words, size_t count);
void lines_from_words_or_stdin(struct lines *lines, char *const *words, size_t count);
void lines_from_bytes(struct lines *lines, const void *bytes, size_t size);
void lines_close(struct lines *lines);

/* Waits until the buffer holds `size` unread bytes or the input has ended, and gives how many. */
size_t lines_fill(struct lines *lines, size_t size);

static inline const char *lines_unread(const struct lines *lines)
{
    return lines->buffer.at + lines->next;
}

/* The next line without its end, or NULL. It lasts until the next call that reads. */
char *lines_next(struct lines *lines, size_t *length);

/* True if lines_next would give a line without waiting. */
bool lines_ready(struct lines *lines);

#endif
