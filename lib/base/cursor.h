/* A bounds-checked reader of bytes. A read past the end gives 0, sets `failed` and leaves the
 * cursor at the end, so callers check once after a run of reads. */
#ifndef SYMRES_BASE_CURSOR_H
#define SYMRES_BASE_CURSOR_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

struct cursor {
    const uint8_t *at, *end;
    bool big_endian, failed;
};

ALWAYS_INLINE struct cursor cursor_over(const void *bytes, size_t size, bool big_endian)
{
    const uint8_t *start = bytes ? bytes : "";
    return (struct cursor){.at = start, .end = start + size, .big_endian = big_endian};
}

ALWAYS_INLINE size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

ALWAYS_INLINE void cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->at = cursor->end;
}

/* Steps over `size` bytes; false if there are fewer. */
ALWAYS_INLINE bool cursor_skip(struct cursor *cursor, uint64_t size)
{
    if (__builtin_expect(size > cursor_left(cursor), 0)) {
        cursor_fail(cursor);
        return false;
    }
    cursor->at += size;
    return true;
}

/* Steps over `size` bytes, and gives a cursor over just those. */
ALWAYS_INLINE struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    struct cursor part = *cursor;
    if (!cursor_skip(cursor, size))
        return *cursor;
    part.end = cursor->at;
    return part;
}

/* An unsigned integer of 1 to 8 bytes, at a place known to be in bounds. */
ALWAYS_INLINE uint64_t load_unsigned(const void *bytes, size_t size, bool big_endian)
{
    uint64_t value = 0;
    switch (size) { /* constant sizes become single loads */
    case 1: return *(const uint8_t *)bytes;
    case 2: memcpy(&value, bytes, 2); break;
    case 4: memcpy(&value, bytes, 4); break;
    case 8: memcpy(&value, bytes, 8); break;
    default: memcpy(&value, bytes, size); break;
    }
    return __builtin_expect(big_endian, 0) ? be64toh(value) >> (64 - 8 * size) % 64
                                           : le64toh(value);
}

ALWAYS_INLINE uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
    const uint8_t *bytes = cursor->at;
    return cursor_skip(cursor, size) ? load_unsigned(bytes, size, cursor->big_endian) : 0;
}

ALWAYS_INLINE uint8_t cursor_u8(struct cursor *cursor)
{
    return (uint8_t)cursor_unsigned(cursor, 1);
}

ALWAYS_INLINE uint16_t cursor_u16(struct cursor *cursor)
{
    return (uint16_t)cursor_unsigned(cursor, 2);
}

ALWAYS_INLINE uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_unsigned(cursor, 4);
}

ALWAYS_INLINE uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_unsigned(cursor, 8);
}

/* Reads the low `bits` bits of `value`, 1 to 64 of them, as a signed number. */
ALWAYS_INLINE int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* LEB128, with the number of bits that it held. Bits past the 64th are dropped. */
ALWAYS_INLINE uint64_t cursor_leb(struct cursor *cursor, unsigned *bits)
{
    *bits = 7;
    if (__builtin_expect(cursor->at < cursor->end && *cursor->at < 0x80, 1))
        return *cursor->at++;
    uint64_t value = 0;
    for (unsigned shift = 0; cursor->at < cursor->end; shift += shift < 64 ? 7 : 0) {
        uint8_t byte = *cursor->at++;
        if (shift < 64)
            value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *bits = shift < 57 ? shift + 7 : 64;
            return value;
        }
    }
    cursor_fail(cursor);
    return 0;
}

ALWAYS_INLINE uint64_t cursor_uleb(struct cursor *cursor)
{
    unsigned bits;
    return cursor_leb(cursor, &bits);
}

ALWAYS_INLINE int64_t cursor_sleb(struct cursor *cursor)
{
    unsigned bits;
    uint64_t value = cursor_leb(cursor, &bits);
    return sign_extend(value, bits);
}

/* A NUL-terminated string, in place; "" on failure. */
ALWAYS_INLINE const char *cursor_string(struct cursor *cursor)
{
    const char *text = (const char *)cursor->at;
    return cursor_skip(cursor, strnlen(text, cursor_left(cursor)) + 1) ? text : "";
}

#endif
