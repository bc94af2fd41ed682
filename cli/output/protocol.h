/* Answers in the line formats of GNU addr2line and llvm-symbolizer. */
#ifndef SYMRES_CLI_PROTOCOL_H
#define SYMRES_CLI_PROTOCOL_H

#include "output/output.h"

struct protocol {
    bool addresses, functions, inlines, demangle, pretty, basenames;
    bool columns;            /* LLVM's file:line:column, in place of GNU's discriminators */
    unsigned address_digits; /* at least */
};

/* The flags that make a look-up give what the protocol shows, and no more. */
unsigned protocol_flags(const struct protocol *protocol);

/* How many addresses to look up at once: enough to touch nearly every unit in one pass, and few
 * enough that the answers take less memory than the module. */
size_t protocol_batch_size(const symres_module *module);

const char *protocol_name(const struct protocol *protocol, const symres_frame *frame);
const char *protocol_file(const struct protocol *protocol, const symres_frame *frame);

/* The address, if the protocol shows it. */
void protocol_put_address(struct output *out, const struct protocol *protocol, uint64_t address);

/* The frames of an answer, which may be NULL for nothing known. */
void protocol_put_frames(struct output *out, const struct protocol *protocol,
                         const symres_answer *answer);

#endif
