/* Turns a site into frames. */
#ifndef SYMRES_MODULE_FRAMES_H
#define SYMRES_MODULE_FRAMES_H

#include "module/results.h"
#include "module/site.h"

MUST_CHECK symres_error *frames_make(symres_module *module, const struct site *site, unsigned flags,
                                     struct room *room, symres_answer *answer);

#endif
