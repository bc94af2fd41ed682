/* api-bench FILE LIST: warm look-ups a second through the API, with inline frames. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "symres.h"

enum { MOST_ADDRESSES = 1 << 20, ROUNDS = 7 };

static uint64_t addresses[MOST_ADDRESSES];
static size_t count;

struct run {
    symres_module *module;
    size_t batch; /* 0 for one at a time */
    unsigned flags;
    size_t first; /* so that two threads do not ask the same at once */
    size_t frames;
};

static void *look_up_all(void *argument)
{
    struct run *run = argument;
    size_t frames = 0;
    size_t step = run->batch ? run->batch : 1;
    for (size_t done = 0; done + step <= count; done += step) {
        const uint64_t *next = &addresses[(run->first + done) % count];
        symres_answer *answers;
        if (run->batch ? symres_lookup_batch(run->module, next, step, run->flags, &answers)
                       : symres_lookup(run->module, *next, run->flags, &answers))
            abort();
        for (size_t i = 0; i < step; i++)
            frames += answers[i].frame_count;
        symres_answers_free(answers);
    }
    run->frames = frames;
    return NULL;
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* In millions a second: the best of several rounds, the first of which warms the module. */
static double rate(struct run run, bool two_threads)
{
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct run other = run;
        other.first = count / 2;
        pthread_t thread;
        double start = seconds();
        if (two_threads && pthread_create(&thread, NULL, look_up_all, &other) != 0)
            abort();
        look_up_all(&run);
        if (two_threads)
            pthread_join(thread, NULL);
        double millions = (double)(two_threads ? 2 * count : count) / (seconds() - start) / 1e6;
        best = millions > best ? millions : best;
    }
    return best;
}

int main(int argc, char **argv)
{
    symres_module *module;
    FILE *list = argc == 3 ? fopen(argv[2], "r") : NULL;
    if (!list || symres_open(argv[1], NULL, &module))
        return 2;
    for (char line[32]; count < MOST_ADDRESSES && fgets(line, sizeof line, list);)
        addresses[count++] = strtoull(line, NULL, 16);
    (void)fclose(list);
    count -= count % 200000;
    static const size_t batches[] = {0, 1000, 10000, 100000};
    for (size_t i = 0; i < 2 * sizeof batches / sizeof *batches; i++) {
        struct run run = {module, batches[i / 2], i % 2 ? SYMRES_NO_FINDINGS : 0, 0, 0};
        double one = rate(run, false);
        double two = rate(run, true);
        printf("| %zu | %s | %.1f | %.1f (%.2fx) |\n", run.batch ? run.batch : 1,
               i % 2 ? "no" : "yes", one, two, two / one);
    }
    symres_close(module);
    return 0;
}
