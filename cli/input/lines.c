#include "input/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "support/report.h"

enum { READ_SIZE = 1 << 16 };

static void append(struct lines *lines, const void *bytes, size_t size)
{
    ARRAY_ENSURE(lines->buffer, lines->buffer.count + size + 1);
    memcpy(lines->buffer.at + lines->buffer.count, bytes, size);
    lines->buffer.at[lines->buffer.count += size] = '\0';
}

void lines_from_bytes(struct lines *lines, const void *bytes, size_t size)
{
    *lines = (struct lines){"the arguments", -1, true, .terminator = '\n'};
    append(lines, bytes, size);
}

void lines_from_words(struct lines *lines, char *const *words, size_t count)
{
    lines_from_bytes(lines, "", 0);
    for (size_t i = 0; i < count; i++) {
        append(lines, words[i], strlen(words[i]));
        append(lines, "\n", 1);
    }
}

void lines_from_words_or_stdin(struct lines *lines, char *const *words, size_t count)
{
    if (count)
        lines_from_words(lines, words, count);
    else
        lines_open(lines, "-");
}

void lines_open(struct lines *lines, const char *path)
{
    bool standard = strcmp(path, "-") == 0;
    lines_from_bytes(lines, "", 0);
    lines->name = standard ? "the input" : path;
    lines->ended = false;
    lines->fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (lines->fd < 0)
        fail("%s: %s", path, strerror(errno));
}

void lines_close(struct lines *lines)
{
    if (lines->fd > STDIN_FILENO)
        close(lines->fd);
    free(lines->buffer.at);
}

static size_t unread_size(const struct lines *lines)
{
    return lines->buffer.count - lines->next;
}

static bool is_readable(const struct lines *lines, int timeout)
{
    return poll(&(struct pollfd){lines->fd, POLLIN, 0}, 1, timeout) > 0;
}

static void read_more(struct lines *lines)
{
    if (lines->next)
        memmove(lines->buffer.at, lines_unread(lines), unread_size(lines));
    lines->buffer.count -= lines->next;
    lines->next = 0;
    ARRAY_ENSURE(lines->buffer, lines->buffer.count + READ_SIZE + 1);
    ssize_t got = read(lines->fd, lines->buffer.at + lines->buffer.count, READ_SIZE);
    if (got < 0 && errno == EAGAIN)
        is_readable(lines, -1);
    else if (got < 0 && errno != EINTR)
        fail("%s: %s", lines->name, strerror(errno));
    lines->ended = got == 0;
    lines->buffer.count += got > 0 ? (size_t)got : 0;
    lines->buffer.at[lines->buffer.count] = '\0';
}

size_t lines_fill(struct lines *lines, size_t size)
{
    while (!lines->ended && unread_size(lines) < size)
        read_more(lines);
    return unread_size(lines);
}

/* The length of the next line, or of as much of it as has been read. */
static size_t measure(const struct lines *lines)
{
    const char *end = memchr(lines_unread(lines), lines->terminator, unread_size(lines));
    size_t length = end ? (size_t)(end - lines_unread(lines)) : unread_size(lines);
    if (length > LONGEST_LINE)
        fail("%s: line %" PRIu64 " is longer than the limit of 1 MiB", lines->name,
             lines->number + 1);
    return length;
}

char *lines_next(struct lines *lines, size_t *length)
{
    while ((*length = measure(lines)) + lines->margin >= unread_size(lines) && !lines->ended)
        read_more(lines);
    if (unread_size(lines) == 0)
        return NULL;
    char *line = lines->buffer.at + lines->next;
    lines->next += *length + (*length < unread_size(lines));
    lines->number++;
    while (*length > 0 && line[*length - 1] == '\r')
        --*length;
    line[*length] = '\0';
    return line;
}

bool lines_ready(struct lines *lines)
{
    while (!lines->ended && measure(lines) == unread_size(lines)) {
        if (!is_readable(lines, 0))
            return false;
        read_more(lines);
    }
    return unread_size(lines) > 0;
}
