#include "output/json.h"

#include "output/words.h"

static void json_evidence(struct output *out, const symres_finding *finding)
{
    json_string(out, MEMBER("name"), finding->name);
    json_string(out, MEMBER("blamed"), finding->blamed);
    json_string(out, MEMBER("section"), finding->section);
    json_string(out, MEMBER("path"), finding->path);
    json_string(out, MEMBER("expected"), finding->expected);
    json_string(out, MEMBER("found"), finding->found);
    if (finding->end) {
        json_hex(out, MEMBER("start"), finding->start);
        json_hex(out, MEMBER("end"), finding->end);
    }
    if (finding->size || finding->distance) {
        json_number(out, MEMBER("size"), finding->size);
        json_number(out, MEMBER("distance"), finding->distance);
    }
    if (finding->code == SYMRES_FOLDED) {
        for (size_t i = 0; finding->others[i]; i++)
            json_string(out, i ? "," : MEMBER("others") "[", finding->others[i]);
        put(out, "]");
    }
}

void json_findings(struct output *out, const symres_finding *findings, size_t count)
{
    put(out, MEMBER("findings") "[");
    for (size_t i = 0; i < count; i++) {
        json_string(out, i ? ",{\"code\":" : "{\"code\":", symres_finding_name(findings[i].code));
        json_string(out, MEMBER("message"), finding_message(&findings[i]));
        json_string(out, MEMBER("fix"), finding_fix(&findings[i]));
        json_evidence(out, &findings[i]);
        put(out, "}");
    }
    put(out, "]");
}

static void json_frame(struct output *out, const symres_frame *frame)
{
    const char *names[] = {"\"function\":", "\"linkage_name\":", "\"file\":"};
    const char *values[] = {frame->function, frame->linkage_name, frame->file};
    put(out, "{");
    for (size_t i = 0; i < 3; i++)
        if (values[i]) {
            json_string(out, names[i], values[i]);
            put(out, ",");
        }
    if (frame->line) {
        json_number(out, "\"line\":", frame->line);
        if (frame->column)
            json_number(out, MEMBER("column"), frame->column);
        put(out, ",");
    }
    if (frame->inlined)
        put(out, "\"inlined\":true}");
    else
        put(out, "\"inlined\":false}");
}

void json_answer(struct output *out, const symres_answer *answer)
{
    json_string(out, MEMBER("module"), answer->module_name);
    if (answer->module)
        json_hex(out, MEMBER("module_address"), answer->module_address);
    put(out, MEMBER("frames") "[");
    for (uint32_t i = 0; i < answer->frame_count; i++) {
        if (i)
            put(out, ",");
        json_frame(out, &answer->frames[i]);
    }
    put(out, "]");
    json_findings(out, answer->findings, answer->finding_count);
}
