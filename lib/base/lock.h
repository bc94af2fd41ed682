/* Locks and one-time initialisation. fork() waits until no thread holds any of these locks, so
 * a child never inherits one that nobody will release. */
#ifndef SYMRES_BASE_LOCK_H
#define SYMRES_BASE_LOCK_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"

/* A zeroed lock is ready, and needs no clean-up. */
struct lock {
    pthread_mutex_t mutex;
};

struct lock *lock_acquire(struct lock *lock);
void lock_release(struct lock **held);

/* Holds a lock until the end of the enclosing block. */
#define HOLD(which)                                                                                \
    CLEANUP(lock_release) __attribute__((unused)) struct lock *held_ = lock_acquire(which)

/* A zeroed `once` has not run. */
struct once {
    atomic_bool done;
    struct lock lock;
};

MUST_CHECK symres_error *once_run_locked(struct once *once, symres_error *(*run)(void *),
                                         void *context);

static inline bool once_done(const struct once *once)
{
    return atomic_load_explicit(&once->done, memory_order_acquire);
}

/* Calls `run` unless it has already succeeded. After an error the next caller tries again. */
MUST_CHECK static inline symres_error *once_run(struct once *once, symres_error *(*run)(void *),
                                                void *context)
{
    return once_done(once) ? NULL : once_run_locked(once, run, context);
}

#endif
