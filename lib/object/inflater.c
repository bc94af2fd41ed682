#include "object/inflater.h"

#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/vector.h"

enum {
    INPUT_SIZE = 1 << 16,
    DISCARD_SIZE = 1 << 19,
    /* Enough for a reader to peek at a header and then read the record that it begins. */
    LOOK_BEHIND = 32,
    ZLIB_HEADER_SIZE = 2,
    LARGEST_XZ = 256 << 20,
};

struct checkpoint {
    struct inflate_state state;
    uint64_t input_offset;
};

struct inflater {
    const struct file *file;
    uint64_t input_offset, input_end; /* of what has not yet been read into `input` */
    size_t input_used, input_size;
    uint64_t position; /* in the output */
    bool seekable;
    ZSTD_DCtx *zstd;
    VECTOR(struct checkpoint *) checkpoints;
    uint8_t *discard;
    size_t behind_size;
    uint8_t behind[LOOK_BEHIND]; /* ends with the last `behind_size` bytes of output */
    struct inflate_state zlib;
    uint8_t input[INPUT_SIZE];
};

static symres_error *damaged(void)
{
    return error_new(SYMRES_ERROR_DAMAGED, "its compressed data is damaged");
}

symres_error *inflater_create(const struct file *file, uint64_t offset, uint64_t size,
                              enum compression compression, bool seekable, struct inflater **out)
{
    if (compression == COMPRESSION_UNKNOWN)
        return error_new(SYMRES_ERROR_DAMAGED, "it is compressed by an unknown method");
    struct inflater *inflater = malloc(sizeof *inflater);
    TRY_ALLOC(inflater);
    memset(inflater, 0, offsetof(struct inflater, zlib));
    inflater->file = file;
    inflater->input_offset = offset;
    inflater->input_end = offset + size;
    inflater->seekable = seekable;
    if (compression == COMPRESSION_ZLIB) {
        /* Read as raw deflate: the checksum comes last, and reading may stop long before it. */
        inflater->input_offset += MINIMUM(size, ZLIB_HEADER_SIZE);
        isal_inflate_init(&inflater->zlib);
    } else if ((inflater->zstd = ZSTD_createDCtx()) == NULL) {
        free(inflater);
        return &error_no_memory;
    }
    *out = inflater;
    return NULL;
}

void inflater_destroy(struct inflater *inflater)
{
    if (!inflater)
        return;
    ZSTD_freeDCtx(inflater->zstd);
    for (size_t i = 0; i < inflater->checkpoints.count; i++)
        free(inflater->checkpoints.items[i]);
    vector_free(&inflater->checkpoints);
    free(inflater->discard);
    free(inflater);
}

static symres_error *refill(struct inflater *inflater)
{
    size_t size = (size_t)MINIMUM(inflater->input_end - inflater->input_offset, INPUT_SIZE);
    TRY(file_read(inflater->file, inflater->input_offset, size, inflater->input));
    inflater->input_offset += size;
    inflater->input_used = 0;
    inflater->input_size = size;
    return NULL;
}

/* One call into the decompressor. */
static symres_error *step(struct inflater *inflater, uint8_t *to, size_t size, size_t *made)
{
    if (inflater->zstd) {
        ZSTD_inBuffer input = {inflater->input, inflater->input_size, inflater->input_used};
        ZSTD_outBuffer output = {to, size, 0};
        size_t result = ZSTD_decompressStream(inflater->zstd, &output, &input);
        TRY_ALLOC(ZSTD_getErrorCode(result) != ZSTD_error_memory_allocation);
        inflater->input_used = input.pos;
        *made = output.pos;
        return ZSTD_isError(result) ? damaged() : NULL;
    }
    struct inflate_state *zlib = &inflater->zlib;
    zlib->next_in = inflater->input + inflater->input_used;
    zlib->avail_in = (uint32_t)(inflater->input_size - inflater->input_used);
    zlib->next_out = to;
    zlib->avail_out = (uint32_t)size;
    if (isal_inflate(zlib) != ISAL_DECOMP_OK)
        return damaged();
    inflater->input_used = inflater->input_size - zlib->avail_in;
    *made = size - zlib->avail_out;
    return NULL;
}

static symres_error *save_checkpoint(struct inflater *inflater)
{
    TRY_ALLOC(VECTOR_RESERVE(&inflater->checkpoints, 1));
    struct checkpoint *checkpoint = malloc(sizeof *checkpoint);
    TRY_ALLOC(checkpoint);
    checkpoint->state = inflater->zlib;
    checkpoint->input_offset =
        inflater->input_offset - (inflater->input_size - inflater->input_used);
    inflater->checkpoints.items[inflater->checkpoints.count++] = checkpoint;
    return NULL;
}

static void remember_tail(struct inflater *inflater, const uint8_t *made, size_t size)
{
    size_t fresh = MINIMUM(size, LOOK_BEHIND);
    memmove(inflater->behind, inflater->behind + fresh, LOOK_BEHIND - fresh);
    memcpy(inflater->behind + LOOK_BEHIND - fresh, made + size - fresh, fresh);
    inflater->behind_size = MINIMUM(inflater->behind_size + fresh, LOOK_BEHIND);
}

static symres_error *produce(struct inflater *inflater, uint8_t *to, size_t size)
{
    const uint64_t interval = (uint64_t)1 << INFLATER_CHECKPOINT_BITS;
    while (size > 0) {
        if (inflater->seekable && inflater->position == inflater->checkpoints.count * interval)
            TRY(save_checkpoint(inflater));
        if (inflater->input_used == inflater->input_size)
            TRY(refill(inflater));
        size_t used = inflater->input_used;
        size_t wanted = (size_t)MINIMUM(size, interval - inflater->position % interval);
        size_t made = 0;
        TRY(step(inflater, to, wanted, &made));
        if (made == 0 && inflater->input_used == used)
            return damaged();
        remember_tail(inflater, to, made);
        inflater->position += made;
        to += made;
        size -= made;
    }
    return NULL;
}

static void restore(struct inflater *inflater, size_t number)
{
    const struct checkpoint *checkpoint = inflater->checkpoints.items[number];
    inflater->zlib = checkpoint->state;
    inflater->input_offset = checkpoint->input_offset;
    inflater->input_used = inflater->input_size = inflater->behind_size = 0;
    inflater->position = (uint64_t)number << INFLATER_CHECKPOINT_BITS;
}

static symres_error *seek(struct inflater *inflater, uint64_t offset)
{
    if (inflater->checkpoints.count > 0) {
        size_t nearest =
            (size_t)MINIMUM(offset >> INFLATER_CHECKPOINT_BITS, inflater->checkpoints.count - 1);
        if (offset < inflater->position ||
            (uint64_t)nearest << INFLATER_CHECKPOINT_BITS > inflater->position)
            restore(inflater, nearest);
    }
    if (offset < inflater->position)
        return damaged();
    if (offset > inflater->position && !inflater->discard)
        TRY_ALLOC(inflater->discard = malloc(DISCARD_SIZE));
    while (inflater->position < offset)
        TRY(produce(inflater, inflater->discard,
                    (size_t)MINIMUM(offset - inflater->position, DISCARD_SIZE)));
    return NULL;
}

static symres_error *read_range(struct inflater *inflater, uint64_t offset, size_t size,
                                uint8_t *to)
{
    if (offset < inflater->position && inflater->position - offset <= inflater->behind_size) {
        size_t back = (size_t)(inflater->position - offset);
        size_t known = MINIMUM(back, size);
        memcpy(to, inflater->behind + LOOK_BEHIND - back, known);
        return produce(inflater, to + known, size - known);
    }
    TRY(seek(inflater, offset));
    return produce(inflater, to, size);
}

symres_error *inflater_read(struct inflater *inflater, uint64_t offset, size_t size, uint8_t *to)
{
    if (inflater->position == UINT64_MAX && inflater->checkpoints.count == 0)
        return damaged();
    symres_error *error = read_range(inflater, offset, size, to);
    /* A decompressor that has failed is in no known state; only a checkpoint can revive it. */
    if (error && !error_is_transient(error)) {
        inflater->position = UINT64_MAX;
        inflater->behind_size = 0;
    }
    return error;
}

symres_error *inflate_xz(const uint8_t *bytes, size_t size, const char *path, struct file **file)
{
    CLEANUP(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
    CLEANUP(vector_free) VECTOR(uint8_t) output = {0};
    lzma_ret result = lzma_stream_decoder(&stream, LARGEST_XZ, 0);
    stream.next_in = bytes;
    stream.avail_in = size;
    while (result == LZMA_OK && output.count < LARGEST_XZ) {
        TRY_ALLOC(VECTOR_RESERVE(&output, INPUT_SIZE));
        stream.next_out = output.items + output.count;
        stream.avail_out = output.capacity - output.count;
        result = lzma_code(&stream, LZMA_FINISH);
        output.count = (size_t)stream.total_out;
    }
    TRY_ALLOC(result != LZMA_MEM_ERROR);
    if (result == LZMA_OK)
        return error_new(SYMRES_ERROR_DAMAGED, "it inflates past the limit of 256 MiB");
    if (result != LZMA_STREAM_END)
        return damaged();
    return file_from_memory(output.items, output.count, path, file);
}
