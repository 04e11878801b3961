/* Parses the character lists of -d, --keep and -F, which may hold backslash escapes. */
#include "options.h"

#include <ctype.h>
#include <stdlib.h>

/* Decodes an escape such as \x41 that has `digit_count` hex digits. Returns a size of 0 if `escape`
   has fewer. */
static DecodedChar parse_hex_escape(Bytes escape, uint32_t digit_count) {
    char text[8] = {};
    for (size_t i = 0; i < digit_count; i++) {
        if (2 + i >= escape.size || !isxdigit(escape.data[2 + i]))
            return (DecodedChar){};
        text[i] = (char)escape.data[2 + i];
    }
    return (DecodedChar){(uint32_t)strtoul(text, nullptr, 16), 2 + digit_count};
}

static const char *parse_escape(Bytes escape, DecodedChar *c) {
    static const char names[] = "tnrfv0\\";
    static const uint8_t codes[] = {'\t', '\n', '\r', '\f', '\v', '\0', '\\'};
    const int name = escape.size > 1 ? escape.data[1] : '\0';
    if (name == 'x') {
        *c = parse_hex_escape(escape, 2);
        return c->size && c->code < 0x80 ? nullptr : "\\x takes two hex digits, up to 7f";
    }
    if (name == 'u') {
        *c = parse_hex_escape(escape, 4);
        return c->size && !is_surrogate(c->code) ? nullptr
                                                 : "\\u takes a character's four hex digits";
    }
    const char *match = memchr(names, name, sizeof codes);
    if (!match)
        return "unknown escape; use \\t \\n \\r \\f \\v \\0 \\\\ \\xHH or \\uHHHH";
    *c = (DecodedChar){codes[match - names], 2};
    return nullptr;
}

/* Decodes the first character or escape of the non-empty `text`. */
static const char *parse_char(Bytes text, DecodedChar *c) {
    *c = utf8_decode(text, 0);
    if (is_surrogate(c->code))
        return "not valid UTF-8";
    return c->code == '\\' ? parse_escape(text, c) : nullptr;
}

const char *parse_separator(Bytes argument, uint8_t *separator) {
    DecodedChar c = {};
    const char *error = argument.size > 0 ? parse_char(argument, &c) : nullptr;
    if (error)
        return error;
    if (c.size == 0 || c.size < argument.size || c.code >= 0x80)
        return "expected one ASCII character, such as , or '\\t'";
    *separator = (uint8_t)c.code;
    return c.code == '\n' || c.code == '\r' ? "a line terminator cannot separate fields" : nullptr;
}

const char *parse_charset(CharSet *set, Bytes argument) {
    for (size_t offset = 0; offset < argument.size;) {
        DecodedChar c;
        const char *error = parse_char(bytes_slice(argument, offset, argument.size), &c);
        if (error)
            return error;
        charset_add(set, c.code);
        offset += c.size;
    }
    return nullptr;
}
