#include "output/llvm_replies.h"

#include "output/json.h"

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static const char *symbol_name(const struct protocol *protocol, const symres_symbol *symbol)
{
    return protocol->demangle && symbol->name ? symbol->name : symbol->linkage_name;
}

static void json_code(struct output *out, const struct protocol *protocol,
                      const symres_answer *answer)
{
    uint32_t count = answer ? answer->frame_count : 0;
    put(out, MEMBER("Symbol") "[");
    for (uint32_t i = 0; i == 0 || (i < count && protocol->inlines); i++) {
        const symres_frame *frame = count ? &answer->frames[i] : &(symres_frame){0};
        json_number(out, i ? ",{\"Column\":" : "{\"Column\":", frame->column);
        json_number(out, MEMBER("Discriminator"), frame->discriminator);
        json_string(out, MEMBER("FileName"), or_empty(protocol_file(protocol, frame)));
        json_string(out, MEMBER("FunctionName"),
                    protocol->functions ? or_empty(protocol_name(protocol, frame)) : "");
        json_number(out, MEMBER("Line"), frame->line);
        if (count && !frame->inlined)
            json_hex(out, MEMBER("StartAddress"), answer->start);
        else
            put(out, MEMBER("StartAddress") "\"\"");
        json_number(out, MEMBER("StartFileName") "\"\"" MEMBER("StartLine"), frame->function_line);
        put(out, "}");
    }
    put(out, "]");
}

static void begin_json(struct output *out, struct llvm_replies *replies)
{
    put(out, !replies->in_array ? "{" : replies->count++ ? ",{" : "[{");
}

static void json_reply(struct output *out, struct llvm_replies *replies,
                       const struct llvm_request *request, const symres_answer *answer,
                       const symres_symbol *symbol)
{
    begin_json(out, replies);
    json_hex(out, "\"Address\":", request->address);
    if (request->error) {
        json_string(out, MEMBER("Error") "{\"Message\":", request->error);
        put(out, "}");
    } else if (request->kind == REQUEST_DATA) {
        json_string(out, MEMBER("Data") "{\"Name\":",
                    symbol ? symbol_name(&replies->protocol, symbol) : "");
        json_hex(out, MEMBER("Size"), symbol ? symbol->size : 0);
        json_hex(out, MEMBER("Start"), symbol ? symbol->address : 0);
        put(out, "}");
    } else if (request->kind == REQUEST_FRAME) {
        put(out, MEMBER("Frame") "[]");
    }
    json_string(out, MEMBER("ModuleName"), request->module);
    if (!request->error && request->kind == REQUEST_CODE)
        json_code(out, &replies->protocol, answer);
    put(out, replies->in_array ? "}" : "}\n");
}

void llvm_reply(struct output *out, struct llvm_replies *replies,
                const struct llvm_request *request, const symres_answer *answer,
                const symres_symbol *symbol)
{
    if (replies->style == LLVM_STYLE_JSON) {
        json_reply(out, replies, request, answer, symbol);
        return;
    }
    protocol_put_address(out, &replies->protocol, request->address);
    if (request->kind == REQUEST_CODE) {
        protocol_put_frames(out, &replies->protocol, answer);
    } else if (request->kind == REQUEST_DATA) {
        put_text(out, symbol ? symbol_name(&replies->protocol, symbol) : "??");
        put(out, "\n");
        put_decimal(out, symbol ? symbol->address : 0);
        put(out, " ");
        put_decimal(out, symbol ? symbol->size : 0);
        put(out, "\n??:?\n");
    } else {
        put(out, "??\n");
    }
    if (replies->style == LLVM_STYLE_OWN)
        put(out, "\n");
}

void llvm_reply_unparsed(struct output *out, struct llvm_replies *replies, const char *line)
{
    if (replies->style != LLVM_STYLE_JSON) {
        print_line(out, "%s", line);
        return;
    }
    begin_json(out, replies);
    json_string(out, "\"Error\":{\"Message\":\"unable to parse the request\"}" MEMBER("Request"),
                line);
    put(out, replies->in_array ? "}" : "}\n");
}

void llvm_replies_end(struct output *out, const struct llvm_replies *replies)
{
    if (replies->count)
        put(out, "]\n");
}
