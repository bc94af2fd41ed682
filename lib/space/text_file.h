/* Reads the line-by-line files that describe a process. Those in /proc do not know their size. */
#ifndef SYMRES_SPACE_TEXT_FILE_H
#define SYMRES_SPACE_TEXT_FILE_H

#include "base/error.h"

/* The line has no blanks at either end, and may be written to. */
typedef symres_error *text_line_visitor(void *context, char *line);

MUST_CHECK symres_error *text_file_read(const char *path, text_line_visitor *visit, void *context);

/* Each takes something from the front of a line, with the blanks or the dash after it. */
bool text_take_hex(char **line, uint64_t *value);
const char *text_take_word(char **line); /* NULL at the end */

#endif
