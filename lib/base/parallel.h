/* Runs one function on several threads. The threads end before the call returns. */
#ifndef SYMRES_BASE_PARALLEL_H
#define SYMRES_BASE_PARALLEL_H

#include "base/error.h"

enum { MOST_THREADS = 32 };

/* Calls `work` with each worker number below `threads`; 0 runs on the calling thread. Workers
 * must take their jobs from a common queue, because a thread that cannot start is left out.
 * Gives one of their errors. */
MUST_CHECK symres_error *parallel_run(unsigned threads,
                                      symres_error *(*work)(void *context, unsigned worker),
                                      void *context);

#endif
