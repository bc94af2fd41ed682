/* Everything that goes to stderr: notes, progress, and the errors that end the program. */
#ifndef SYMRES_CLI_REPORT_H
#define SYMRES_CLI_REPORT_H

#include "symres.h"

#define LIKE_PRINTF(position) __attribute__((format(printf, (position), (position) + 1)))

enum { EXIT_PROBLEM_FOUND = 1, EXIT_TROUBLE = 2 };

/* Each writes one line, escaped. */
void note(const char *format, ...) LIKE_PRINTF(1);
_Noreturn void fail(const char *format, ...) LIKE_PRINTF(1);

/* Fails with the error's message, unless it is NULL. */
void check(symres_error *error);

/* Notes and frees an error. True if there was none. */
bool succeeded(symres_error *error);

/* Shows a passing status if stderr is a terminal and the run has lasted a while. */
void progress(const char *format, ...) LIKE_PRINTF(1);
void progress_clear(void);

#endif
