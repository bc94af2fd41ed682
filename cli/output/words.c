#include "output/words.h"

#include <stdio.h>
#include <sys/ioctl.h>

#include "support/array.h"

static _Thread_local ARRAY(char) message, fix, label;

/* Runs one of the library's snprintf-like functions in a buffer that grows to fit. */
#define RETURN_WRITTEN(write, subject, buffer)                                                     \
    for (size_t length; (length = write(subject, (buffer).at, (buffer).room)) >= (buffer).room;)   \
        ARRAY_ENSURE(buffer, length + 1);                                                          \
    return (buffer).at

void words_release(void)
{
    free(message.at);
    free(fix.at);
    free(label.at);
    message = fix = label = (__typeof__(label)){0};
}

const char *finding_message(const symres_finding *finding)
{
    RETURN_WRITTEN(symres_finding_message, finding, message);
}

const char *finding_fix(const symres_finding *finding)
{
    RETURN_WRITTEN(symres_finding_fix, finding, fix);
}

const char *answer_label(const symres_answer *answer)
{
    if (answer->frame_count && answer->frames[0].function)
        return answer->frames[0].function;
    RETURN_WRITTEN(symres_answer_label, answer, label);
}

struct short_text grouped(uint64_t number)
{
    char digits[32];
    size_t first = sizeof digits;
    do {
        if ((sizeof digits - first) % 4 == 3)
            digits[--first] = ',';
        digits[--first] = (char)('0' + number % 10);
    } while ((number /= 10) > 0);
    struct short_text result = {""};
    memcpy(result.text, digits + first, sizeof digits - first);
    return result;
}

struct short_text counted(uint64_t number, const char *noun)
{
    struct short_text result = grouped(number);
    char *end = stpcpy(stpcpy(result.text + strlen(result.text), " "), noun);
    if (number != 1)
        stpcpy(end, end[-1] == 's' ? "es" : "s");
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
                const char *problem, const char *remedy)
{
    put_styled(out, style, topic);
    put(out, ": ");
    put_paragraph(out, indent + strlen(topic) + 2, indent, problem);
    if (!remedy)
        return;
    put_spaces(out, indent);
    put_styled(out, STYLE_BOLD, "Fix:");
    put(out, " ");
    put_paragraph(out, indent + 5, indent + 5, remedy);
}
