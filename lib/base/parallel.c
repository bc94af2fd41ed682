#include "base/parallel.h"

#include <pthread.h>
#include <signal.h>

enum { WORKER_STACK = 1 << 20 };

struct worker {
    pthread_t thread;
    symres_error *(*work)(void *, unsigned);
    void *context;
    unsigned number;
};

static void *run_worker(void *argument)
{
    const struct worker *worker = argument;
    return worker->work(worker->context, worker->number);
}

/* Workers block all signals, so that the host's handlers run only on the host's threads. */
static bool start_worker(struct worker *worker)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    sigset_t all;
    sigfillset(&all);
    bool started = pthread_attr_setsigmask_np(&attributes, &all) == 0 &&
                   pthread_attr_setstacksize(&attributes, WORKER_STACK) == 0 &&
                   pthread_create(&worker->thread, &attributes, run_worker, worker) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

symres_error *parallel_run(unsigned threads, symres_error *(*work)(void *, unsigned), void *context)
{
    struct worker workers[MOST_THREADS];
    unsigned started = 1;
    for (; started < MINIMUM(threads, MOST_THREADS); started++) {
        workers[started] = (struct worker){.work = work, .context = context, .number = started};
        if (!start_worker(&workers[started]))
            break;
    }
    symres_error *error = work(context, 0);
    for (unsigned i = 1; i < started; i++) {
        void *result = NULL;
        pthread_join(workers[i].thread, &result);
        if (error)
            symres_error_free(result);
        else
            error = result;
    }
    return error;
}
