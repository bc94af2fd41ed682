/* Writes many items in order, formatting blocks of them on several threads. */
#ifndef SYMRES_CLI_BLOCKS_H
#define SYMRES_CLI_BLOCKS_H

#include "output/output.h"

typedef void block_writer(const void *context, struct output *out, size_t first, size_t end);

void write_blocks(struct output *out, size_t count, unsigned threads, block_writer *write,
                  const void *context);

/* Frames and their strings lie all over memory. This starts loading the frames of an answer that
 * is some way ahead, and the strings of a nearer one. */
static inline __attribute__((always_inline)) void prefetch_frames(const symres_answer *far,
                                                                  const symres_answer *near)
{
    __builtin_prefetch(far->frames);
    if (far->frame_count > 1)
        __builtin_prefetch(&far->frames[1].line);
    for (uint32_t i = 0; i < near->frame_count; i++) {
        __builtin_prefetch(near->frames[i].function);
        __builtin_prefetch(near->frames[i].file);
    }
}

#endif
