/* What explain and annotate share: from the operands BINARY and LIST to a list with answers. */
#ifndef SYMRES_CLI_SESSION_H
#define SYMRES_CLI_SESSION_H

#include "options.h"

/* The operands are [BINARY] [LIST], or BINARY and addresses. */
void session_begin(struct command_line *line, enum keeping keeping, struct list *list);
void session_end(struct command_line *line, struct list *list);

#endif
