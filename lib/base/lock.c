#include "base/lock.h"

/* A thread shares the gate while it holds any lock; fork() takes the gate alone. Readers are
 * preferred, which a lock holder that waits for worker threads relies on. */
static pthread_rwlock_t fork_gate = PTHREAD_RWLOCK_INITIALIZER;
static _Thread_local unsigned locks_held;

static void before_fork(void)
{
    pthread_rwlock_wrlock(&fork_gate);
}

static void after_fork_in_parent(void)
{
    pthread_rwlock_unlock(&fork_gate);
}

/* glibc knows a writer by its thread id, which the child does not share, so unlocking is not
 * enough. */
static void after_fork_in_child(void)
{
    pthread_rwlock_unlock(&fork_gate);
    pthread_rwlock_init(&fork_gate, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

struct lock *lock_acquire(struct lock *lock)
{
    if (locks_held++ == 0)
        pthread_rwlock_rdlock(&fork_gate);
    pthread_mutex_lock(&lock->mutex);
    return lock;
}

void lock_release(struct lock **held)
{
    pthread_mutex_unlock(&(*held)->mutex);
    if (--locks_held == 0)
        pthread_rwlock_unlock(&fork_gate);
}

symres_error *once_run_locked(struct once *once, symres_error *(*run)(void *), void *context)
{
    HOLD(&once->lock);
    if (!once->done) {
        TRY(run(context));
        once->done = true;
    }
    return NULL;
}
