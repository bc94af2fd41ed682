#include "support/report.h"

#include <time.h>
#include <unistd.h>

#include "output/output.h"

enum { PROGRESS_DELAY_MS = 300, PROGRESS_INTERVAL_MS = 100 };

static bool progress_shown;

static void write_note(const char *lead, const char *format, va_list arguments, const char *end)
{
    char space[1024]; /* so that running out of memory can be reported */
    struct output out = {space, 0, sizeof space, STDERR_FILENO, false};
    put(&out, progress_shown ? "\r\033[K" : "");
    progress_shown = false;
    put(&out, lead);
    put_formatted(&out, format, arguments);
    put(&out, end);
    output_flush(&out);
}

void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_note("symres: ", format, arguments, "\n");
    va_end(arguments);
}

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_note("symres: ", format, arguments, "\n");
    va_end(arguments);
    _exit(EXIT_TROUBLE);
}

void check(symres_error *error)
{
    if (error)
        fail("%s", symres_error_message(error));
}

bool succeeded(symres_error *error)
{
    if (!error)
        return true;
    note("%s", symres_error_message(error));
    symres_error_free(error);
    return false;
}

void progress(const char *format, ...)
{
    static int64_t next;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1000000;
    if (next == 0)
        next = isatty(STDERR_FILENO) ? now + PROGRESS_DELAY_MS : INT64_MAX;
    if (now < next)
        return;
    next = now + PROGRESS_INTERVAL_MS;
    va_list arguments;
    va_start(arguments, format);
    write_note("", format, arguments, "");
    va_end(arguments);
    progress_shown = true;
}

void progress_clear(void)
{
    static const char erase[] = "\r\033[K";
    if (progress_shown)
        progress_shown = write(STDERR_FILENO, erase, sizeof erase - 1) < 0;
}
