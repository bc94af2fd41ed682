#include "output/output.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "support/array.h"

struct output *standard_output(void)
{
    static char space[1 << 16];
    static struct output out = {space, 0, sizeof space, STDOUT_FILENO, false};
    return &out;
}

static void write_all(int fd, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
        else if (errno != EINTR && fd == STDERR_FILENO)
            return;
        else if (errno != EINTR)
            fail("cannot write the output: %s", strerror(errno));
    }
}

void output_flush(struct output *out)
{
    write_all(out->fd, out->bytes, out->used);
    out->used = 0;
}

void put_overflow(struct output *out, const char *bytes, size_t size)
{
    if (out->fd)
        output_flush(out);
    else
        out->bytes = array_widen(out->bytes, &out->room, out->used + size + 1, 1);
    if (size >= out->room) {
        write_all(out->fd, bytes, size);
        return;
    }
    memcpy(out->bytes + out->used, bytes, size);
    out->used += size;
}

const char *output_text(struct output *out)
{
    put_bytes(out, "", 1);
    out->used--;
    return out->bytes;
}

void put_decimal(struct output *out, uint64_t number)
{
    char digits[20];
    size_t first = sizeof digits;
    do
        digits[--first] = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    put_bytes(out, digits + first, sizeof digits - first);
}

size_t put_hex(struct output *out, uint64_t number, unsigned digits)
{
    char text[18];
    size_t first = sizeof text;
    do
        text[--first] = "0123456789abcdef"[number % 16];
    while ((number /= 16) > 0 || sizeof text - first < digits);
    text[--first] = 'x';
    text[--first] = '0';
    put_bytes(out, text + first, sizeof text - first);
    return sizeof text - first;
}

void put_spaces(struct output *out, size_t count)
{
    static const char spaces[] = "                                ";
    for (; count >= sizeof spaces; count -= sizeof spaces - 1)
        put(out, spaces);
    put_bytes(out, spaces, count);
}

void put_formatted(struct output *out, const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0) {
        put(out, "out of memory");
        return;
    }
    put_text(out, text);
    free(text);
}

void print(struct output *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_formatted(out, format, arguments);
    va_end(arguments);
}

void print_line(struct output *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_formatted(out, format, arguments);
    va_end(arguments);
    put(out, "\n");
}

void put_styled(struct output *out, enum style style, const char *text)
{
    put_style(out, style);
    put_text(out, text);
    put_style(out, STYLE_PLAIN);
}
