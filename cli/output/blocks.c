#include "output/blocks.h"

#include <pthread.h>
#include <stdatomic.h>

#include "output/words.h"
#include "support/array.h"

enum { BLOCK = 512, BLOCKS_PER_THREAD = 4, MOST_THREADS = 4 };

struct team {
    struct output *out;
    size_t count;
    block_writer *write;
    const void *context;
    atomic_size_t taken;
    size_t written;
    pthread_mutex_t lock;
    pthread_cond_t turn;
};

static void *work(void *argument)
{
    struct team *team = argument;
    struct output text = {.colour = team->out->colour};
    for (size_t first; (first = atomic_fetch_add(&team->taken, BLOCK)) < team->count;
         text.used = 0) {
        team->write(team->context, &text, first,
                    first + BLOCK < team->count ? first + BLOCK : team->count);
        pthread_mutex_lock(&team->lock);
        while (team->written != first)
            pthread_cond_wait(&team->turn, &team->lock);
        put_bytes(team->out, output_text(&text), text.used);
        team->written += BLOCK;
        pthread_cond_broadcast(&team->turn);
        pthread_mutex_unlock(&team->lock);
    }
    free(text.bytes);
    words_release();
    return NULL;
}

void write_blocks(struct output *out, size_t count, unsigned threads, block_writer *write,
                  const void *context)
{
    size_t useful = count / BLOCK / BLOCKS_PER_THREAD;
    if (threads < 2 || useful < 2) {
        write(context, out, 0, count);
        return;
    }
    struct team team = {
        out, count, write, context, 0, 0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    pthread_t helpers[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < threads && started + 1 < useful && started + 1 < MOST_THREADS &&
           pthread_create(&helpers[started], NULL, work, &team) == 0)
        started++;
    work(&team);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
