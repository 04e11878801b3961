/* UTF-8 encoding and lossless decoding. An invalid byte decodes to a lone surrogate, as in Python's
   surrogateescape, so callers need no error path: valid text contains no surrogates. */
#ifndef WCMR_BASE_UTF8_H
#define WCMR_BASE_UTF8_H

#include "wcmr/base/bytes.h"

#define UTF8_BOM "\xEF\xBB\xBF"

enum { UTF8_MAX_SIZE = 4, INVALID_BYTE_BASE = 0xDC00, CODE_POINT_LIMIT = 0x110000 };

typedef struct {
    uint32_t code; /* the code point, or INVALID_BYTE_BASE + the byte */
    uint32_t size; /* in bytes */
} DecodedChar;

static inline bool is_surrogate(uint32_t code) {
    return (code & ~0x7FFU) == 0xD800;
}

/* Decodes the character that starts at `offset`, which must be less than `text.size`. Overlong
   forms, surrogates and truncated sequences are invalid, and consume one byte. */
static ALWAYS_INLINE DecodedChar utf8_decode(Bytes text, size_t offset) {
    const uint8_t *bytes = text.data + offset;
    const size_t remaining = text.size - offset;
    const uint32_t lead = bytes[0];
    if (lead < 0x80)
        return (DecodedChar){lead, 1};

    /* XOR with 0x80 maps the continuation bytes, 10xxxxxx, and only those, to values below 0x40. */
    if (lead < 0xE0) {
        if (lead >= 0xC2 && remaining >= 2 && (bytes[1] ^ 0x80U) < 0x40)
            return (DecodedChar){(lead & 0x1F) << 6 | (bytes[1] ^ 0x80U), 2};
    } else if (remaining >= 3 && ((bytes[1] ^ 0x80U) | (bytes[2] ^ 0x80U)) < 0x40) {
        uint32_t code = (lead - 0xE0) << 12 | (bytes[1] ^ 0x80U) << 6 | (bytes[2] ^ 0x80U);
        if (lead < 0xF0) {
            if (code >= 0x800 && !is_surrogate(code))
                return (DecodedChar){code, 3};
        } else if (remaining >= 4 && (bytes[3] ^ 0x80U) < 0x40) {
            code = (code - 0x10000) << 6 | (bytes[3] ^ 0x80U);
            if (code >= 0x10000 && code < CODE_POINT_LIMIT)
                return (DecodedChar){code, 4};
        }
    }
    return (DecodedChar){INVALID_BYTE_BASE + lead, 1};
}

/* Decodes the character whose last byte is at `end` - 1. `end` must not be 0. */
static inline DecodedChar utf8_decode_before(Bytes text, size_t end) {
    size_t start = end - 1;
    while (start > 0 && end - start < UTF8_MAX_SIZE && (text.data[start] ^ 0x80U) < 0x40)
        start--;
    const DecodedChar c = utf8_decode(text, start);
    return start + c.size == end ? c : (DecodedChar){INVALID_BYTE_BASE + text.data[end - 1], 1};
}

/* Encodes the code point `code`, and returns the number of bytes written. */
static inline size_t utf8_encode(uint32_t code, uint8_t output[UTF8_MAX_SIZE]) {
    static const uint8_t leads[] = {0, 0x00, 0xC0, 0xE0, 0xF0};
    const size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, code >>= 6)
        output[i] = 0x80 | (code & 0x3F);
    output[0] = (uint8_t)(leads[size] | code);
    return size;
}

#endif
