/* What the fuzzers share. They run in the project's top folder. */
#ifndef SYMRES_FUZZ_EXERCISE_H
#define SYMRES_FUZZ_EXERCISE_H

#include <setjmp.h>

#include "base/range.h"
#include "symres.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Asks a module about addresses all over its code, and reads every string of the answers. */
void exercise_module(symres_module *module, bool audit);
void exercise_bytes(const uint8_t *bytes, size_t size, bool audit);

/* A fixture, and the part of its file from the first to the last section with a prefix. */
struct model {
    const char *path, *prefix;
    uint8_t *bytes;
    size_t size;
    struct range part;
};

/* Reads the model on first use. With $SYMRES_SEEDS, its part is written to that folder as a seed,
 * after the byte `number`. */
void model_load(struct model *model, uint8_t number);

/* The first byte of the input picks a model, and the rest is laid over its part. */
void exercise_overlay(struct model *models, size_t count, const uint8_t *data, size_t size);

void write_seed(const char *name, const void *lead, size_t lead_size, const void *bytes,
                size_t size);

/* A path that holds the bytes, until the next call. */
const char *as_file(const uint8_t *bytes, size_t size);

/* The command's fail() jumps here. */
extern jmp_buf on_failure;

#endif
