/* Builds a sentence in a caller's buffer, the way snprintf does, and tests strings. */
#ifndef SYMRES_BASE_TEXT_H
#define SYMRES_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct text {
    char *buffer;
    size_t size;
    size_t length; /* of the whole text, even the part that did not fit */
};

struct text text_over(char *buffer, size_t size);

void text_add(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds a path as one shell word that no command takes for an option. */
void text_add_path(struct text *text, const char *path);

static inline bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline const char *or_else(const char *string, const char *otherwise)
{
    return string ? string : otherwise;
}

/* True if `string` is one of a NULL-terminated list. */
bool is_one_of(const char *string, const char *const *list);

/* The part of a path after its last slash. */
const char *path_base(const char *path);

#endif
