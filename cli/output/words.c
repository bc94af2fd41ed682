#include "output/words.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "support/array.h"

typedef ARRAY(char) scratch;

/* Runs one of the library's snprintf-like functions in a buffer that grows to fit. */
#define RETURN_WRITTEN(write, subject)                                                             \
    static _Thread_local scratch buffer;                                                           \
    for (size_t length; (length = write(subject, buffer.at, buffer.room)) >= buffer.room;)         \
        ARRAY_ENSURE(buffer, length + 1);                                                          \
    return buffer.at

const char *finding_message(const symres_finding *finding)
{
    RETURN_WRITTEN(symres_finding_message, finding);
}

const char *finding_fix(const symres_finding *finding)
{
    RETURN_WRITTEN(symres_finding_fix, finding);
}

const char *answer_label(const symres_answer *answer)
{
    if (answer->frame_count && answer->frames[0].function)
        return answer->frames[0].function;
    RETURN_WRITTEN(symres_answer_label, answer);
}

struct short_text grouped(uint64_t number)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, number);
    struct short_text result = {""};
    for (int from = 0, to = 0; from < length; from++) {
        if (from > 0 && (length - from) % 3 == 0)
            result.text[to++] = ',';
        result.text[to++] = digits[from];
    }
    return result;
}

struct short_text counted(uint64_t number, const char *noun)
{
    struct short_text result = grouped(number);
    size_t length = strlen(result.text);
    const char *ending = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    (void)snprintf(result.text + length, sizeof result.text - length, " %s%s", noun,
                   number == 1 ? "" : ending);
    return result;
}

struct short_text percent(uint64_t part, uint64_t whole)
{
    double share = whole ? 100.0 * (double)part / (double)whole : 0;
    struct short_text result = {"<1%"};
    if (share > 99 && part < whole)
        result = (struct short_text){">99%"};
    else if (share >= 1 || part == 0)
        (void)snprintf(result.text, sizeof result.text, "%.0f%%", share);
    return result;
}

const char *frame_name(const symres_frame *frame)
{
    return frame->function ? frame->function : frame->linkage_name;
}

const char *base_name(const char *path)
{
    return basename(path); /* GNU's, which leaves the path alone */
}

void put_paragraph(struct output *out, size_t column, size_t indent, const char *text)
{
    struct winsize window;
    size_t width = ioctl(out->fd, TIOCGWINSZ, &window) == 0 && window.ws_col > indent + 20
                       ? window.ws_col
                       : SIZE_MAX;
    for (const char *word = text; *word;) {
        size_t length = strcspn(word, " ");
        if (word > text && column + 1 + length >= width) {
            put(out, "\n");
            put_spaces(out, column = indent);
        } else if (word > text) {
            put(out, " ");
            column++;
        }
        print(out, "%.*s", (int)length, word);
        column += length;
        word += length + (word[length] == ' ');
    }
    put(out, "\n");
}

void put_advice(struct output *out, size_t indent, enum style style, const char *topic,
                const char *message, const char *fix)
{
    put_styled(out, style, topic);
    put(out, ": ");
    put_paragraph(out, indent + strlen(topic) + 2, indent, message);
    if (!fix)
        return;
    put_spaces(out, indent);
    put_styled(out, STYLE_BOLD, "Fix:");
    put(out, " ");
    put_paragraph(out, indent + 5, indent + 5, fix);
}
