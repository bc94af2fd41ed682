/* Writes foreign text. Nearly all of it is plain ASCII, which is checked 16 bytes at a time. */
#include <iconv.h>
#include <pthread.h>
#include <stdio.h>
#include <wchar.h>

#include "output/output.h"

typedef signed char block __attribute__((vector_size(16)));

static inline bool is_plain(char byte, bool json)
{
    return byte >= ' ' && byte <= '~' && !(json && (byte == '"' || byte == '\\'));
}

static inline block doubtful_bytes(const char *text, bool json)
{
    block bytes;
    memcpy(&bytes, text, sizeof bytes);
    block doubtful = (bytes < ' ') | (bytes > '~');
    return json ? doubtful | (bytes == '"') | (bytes == '\\') : doubtful;
}

static inline bool all_plain(const char *text, size_t size, bool json)
{
    if (size < sizeof(block)) {
        bool plain = true;
        for (size_t i = 0; i < size; i++)
            plain &= is_plain(text[i], json);
        return plain;
    }
    block doubtful = doubtful_bytes(text + size - sizeof(block), json);
    for (size_t i = 0; i + sizeof(block) < size; i += sizeof(block))
        doubtful |= doubtful_bytes(text + i, json);
    uint64_t halves[2];
    memcpy(halves, &doubtful, sizeof halves);
    return (halves[0] | halves[1]) == 0;
}

/* The length of the UTF-8 character that the text begins with, or 0. */
static size_t decode(const char *text, size_t size, wchar_t *character)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static iconv_t decoder;
    pthread_mutex_lock(&lock);
    if (!decoder)
        decoder = iconv_open("WCHAR_T", "UTF-8");
    char *from = (char *)text;
    char *to = (char *)character;
    size_t room = sizeof *character;
    size = size < 4 ? size : 4;
    iconv(decoder, &from, &size, &to, &room);
    pthread_mutex_unlock(&lock);
    return room == 0 && *character <= 0x10ffff ? (size_t)(from - text) : 0;
}

/* Controls, line separators, and the marks that reorder text. */
static bool is_control(wchar_t character)
{
    return character < 0xa0 || (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static void put_escaped(struct output *out, const char *text, size_t size, bool json)
{
    for (size_t i = 0, length; i < size; i += length) {
        wchar_t character = (unsigned char)text[i];
        length = character < 0x80 ? 1 : decode(text + i, size - i, &character);
        if (is_plain(text[i], json) || (length && !is_control(character))) {
            put_bytes(out, text + i, length);
            continue;
        }
        char escape[16];
        if (!json)
            (void)snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)text[i]);
        else if (is_plain(text[i], false))
            (void)snprintf(escape, sizeof escape, "\\%c", text[i]);
        else
            (void)snprintf(escape, sizeof escape, "\\u%04x", length ? (unsigned)character : 0xfffd);
        put(out, escape);
        length = json && length ? length : 1;
    }
}

void put_text(struct output *out, const char *text)
{
    size_t size = strlen(text);
    if (all_plain(text, size, false))
        put_bytes(out, text, size);
    else
        put_escaped(out, text, size, false);
}

void put_json(struct output *out, const char *text)
{
    size_t size = strlen(text);
    put(out, "\"");
    if (all_plain(text, size, true))
        put_bytes(out, text, size);
    else
        put_escaped(out, text, size, true);
    put(out, "\"");
}
