/* llvm-symbolizer's replies, in each of its three styles. */
#ifndef SYMRES_CLI_LLVM_REPLIES_H
#define SYMRES_CLI_LLVM_REPLIES_H

#include "output/protocol.h"

struct llvm_replies {
    struct protocol protocol;
    enum llvm_style { LLVM_STYLE_OWN, LLVM_STYLE_GNU, LLVM_STYLE_JSON } style;
    bool in_array; /* JSON for addresses on the command line is one array */
    size_t count;
};

struct llvm_request {
    enum { REQUEST_CODE, REQUEST_DATA, REQUEST_FRAME } kind;
    const char *module;
    uint64_t address;
    const char *error; /* why the module could not be opened, or NULL */
};

/* `answer` and `symbol` are NULL where nothing is known, or for another kind of request. */
void llvm_reply(struct output *out, struct llvm_replies *replies,
                const struct llvm_request *request, const symres_answer *answer,
                const symres_symbol *symbol);

/* For a line that is no request. */
void llvm_reply_unparsed(struct output *out, struct llvm_replies *replies, const char *line);

void llvm_replies_end(struct output *out, const struct llvm_replies *replies);

#endif
