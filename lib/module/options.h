/* Copies the caller's options, so that the caller need keep nothing alive. */
#ifndef SYMRES_MODULE_OPTIONS_H
#define SYMRES_MODULE_OPTIONS_H

#include "base/arena.h"
#include "base/error.h"

/* `from` may be NULL, or of another release's size. The lists of the copy are never NULL. */
MUST_CHECK symres_error *options_copy(const symres_options *from, struct arena *arena,
                                      symres_options *to);

/* Paths are kept absolute, because the host may change its working directory later. */
const char *absolute_path(struct arena *arena, const char *path);

#endif
