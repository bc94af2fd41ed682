#include "output/protocol.h"

#include "output/words.h"

unsigned protocol_flags(const struct protocol *protocol)
{
    return SYMRES_NO_FINDINGS |
           (protocol->demangle && protocol->functions ? 0U : SYMRES_NO_DEMANGLE);
}

size_t protocol_batch_size(const symres_module *module)
{
    enum { SMALL_MODULE = 8 << 20, SMALL_BATCH = 1 << 14, LARGE_BATCH = 1 << 17 };
    const symres_module_info *info = symres_get_info(module);
    return info->end - info->start < SMALL_MODULE ? SMALL_BATCH : LARGE_BATCH;
}

const char *protocol_name(const struct protocol *protocol, const symres_frame *frame)
{
    return protocol->demangle ? frame_name(frame) : frame->linkage_name;
}

const char *protocol_file(const struct protocol *protocol, const symres_frame *frame)
{
    return frame->file && protocol->basenames ? base_name(frame->file) : frame->file;
}

void protocol_put_address(struct output *out, const struct protocol *protocol, uint64_t address)
{
    if (!protocol->addresses)
        return;
    put_hex(out, address, protocol->address_digits);
    put(out, protocol->pretty ? ": " : "\n");
}

static void put_frame(struct output *out, const struct protocol *protocol,
                      const symres_frame *frame)
{
    if (protocol->functions) {
        const char *name = protocol_name(protocol, frame);
        put_text(out, name ? name : "??");
        if (protocol->pretty)
            put(out, " at ");
        else
            put(out, "\n");
    }
    const char *file = protocol_file(protocol, frame);
    put_text(out, file ? file : "??");
    put(out, ":");
    if (frame->line || protocol->columns)
        put_decimal(out, frame->line);
    else
        put(out, "?");
    if (protocol->columns) {
        put(out, ":");
        put_decimal(out, frame->column);
    } else if (frame->line && frame->discriminator) {
        put(out, " (discriminator ");
        put_decimal(out, frame->discriminator);
        put(out, ")");
    }
    put(out, "\n");
}

void protocol_put_frames(struct output *out, const struct protocol *protocol,
                         const symres_answer *answer)
{
    uint32_t count = answer ? answer->frame_count : 0;
    if (count == 0 && protocol->columns) {
        put_frame(out, protocol, &(symres_frame){0});
    } else if (count == 0) {
        put(out, !protocol->functions ? "" : protocol->pretty ? "?? " : "??\n");
        put(out, "??:0\n");
    }
    for (uint32_t i = 0; i < count && (i == 0 || protocol->inlines); i++) {
        if (i > 0 && protocol->pretty)
            put(out, " (inlined by) ");
        put_frame(out, protocol, &answer->frames[i]);
    }
}
