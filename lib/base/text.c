#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

struct text text_over(char *buffer, size_t size)
{
    if (size)
        buffer[0] = '\0';
    return (struct text){.buffer = buffer, .size = size};
}

void text_add(struct text *text, const char *format, ...)
{
    size_t room = text->length < text->size ? text->size - text->length : 0;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(room ? text->buffer + text->length : NULL, room, format, arguments);
    va_end(arguments);
    if (length > 0)
        text->length += (size_t)length;
}

void text_add_path(struct text *text, const char *path)
{
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-,:@";
    if (path[0] == '-')
        text_add(text, "./");
    if (path[0] && !path[strspn(path, harmless)]) {
        text_add(text, "%s", path);
        return;
    }
    text_add(text, "'");
    for (size_t run; path[run = strcspn(path, "'")]; path += run + 1)
        text_add(text, "%.*s'\\''", (int)run, path);
    text_add(text, "%s'", path);
}

bool is_one_of(const char *string, const char *const *list)
{
    while (*list && strcmp(string, *list) != 0)
        list++;
    return *list != NULL;
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
