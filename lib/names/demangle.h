/* Runs libiberty's C++ and Rust demanglers within bounds on stack, output and time. */
#ifndef SYMRES_NAMES_DEMANGLE_H
#define SYMRES_NAMES_DEMANGLE_H

#include "base/arena.h"
#include "base/error.h"

/* Leaves `readable` alone if the name cannot be demangled within the bounds. */
MUST_CHECK symres_error *demangle(const char *mangled, size_t length, struct arena *arena,
                                  const char **readable);

#endif
