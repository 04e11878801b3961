/* Queries on the characters of a text. */
#include "wcmr/simd/vector.h"
#include "wcmr/unicode.h"

bool unicode_is_ascii_without_nul(Bytes text) {
    return !has_matching_byte(text, vector_match_nul_or_non_ascii);
}

/* `detects_capitals` is a constant, so that a caller that does not fold case skips that test. */
static ALWAYS_INLINE UnicodeProperties scan_properties(Bytes text, bool detects_capitals) {
    UnicodeProperties properties = 0;
    unsigned previous_class = 0;
    for (size_t base = 0; base < text.size;) {
        const Vector bytes = vector_load(text.data + base);
        const size_t remaining = text.size - base;
        if (detects_capitals)
            properties |=
                vector_movemask_prefix(bytes - 'A' < 26, remaining) ? PROPERTY_ASCII_CAPITAL : 0;

        /* Iterate over the bitmask of non-ASCII and NUL bytes, to avoid a branch per byte. */
        size_t next_base = base + VECTOR_SIZE;
        for (unsigned non_ascii =
                 vector_movemask_prefix(vector_match_nul_or_non_ascii(bytes), remaining);
             non_ascii;) {
            const unsigned lane = (unsigned)__builtin_ctz(non_ascii);
            const DecodedChar c = utf8_decode(text, base + lane);
            const CharInfo *info = unicode_get_info(c.code);
            const bool is_in_order = info->combining_class >= previous_class;
            properties |= info->properties & ~(is_in_order ? PROPERTY_COMBINING : 0U);
            previous_class = info->combining_class;
            non_ascii &= ~0U << (lane + c.size);
            next_base = size_max(next_base, base + lane + c.size);
        }
        base = next_base;
    }
    return properties;
}

UnicodeProperties unicode_scan_properties(Bytes text, UnicodeProperties requested) {
    return (requested & PROPERTIES_CASE_FOLDING ? scan_properties(text, true)
                                                : scan_properties(text, false)) &
           requested;
}

NeighborProperties unicode_get_neighbors(Bytes text, size_t offset, UnicodeProperties skipped) {
    NeighborProperties neighbors = {};
    for (size_t end = offset; end > 0;) {
        const DecodedChar c = utf8_decode_before(text, end);
        if (!(unicode_get_info(c.code)->properties & skipped)) {
            neighbors.before = unicode_get_info(c.code)->properties;
            break;
        }
        end -= c.size;
    }
    for (size_t start = offset + utf8_decode(text, offset).size; start < text.size;) {
        const DecodedChar c = utf8_decode(text, start);
        if (!(unicode_get_info(c.code)->properties & skipped)) {
            neighbors.after = unicode_get_info(c.code)->properties;
            break;
        }
        start += c.size;
    }
    return neighbors;
}

Bytes unicode_trim(Bytes text, bool ascii_only) {
    text = trim_ascii_space(text);
    if (ascii_only)
        return text;
    size_t start = 0;
    size_t end = 0;
    for (size_t offset = 0; offset < text.size;) {
        const DecodedChar c = utf8_decode(text, offset);
        if (is_surrogate(c.code))
            return text;
        if (!(unicode_get_info(c.code)->properties & PROPERTY_WHITE_SPACE)) {
            start = end ? start : offset;
            end = offset + c.size;
        }
        offset += c.size;
    }
    return bytes_slice(text, start, end);
}

static VectorMask match_ascii_letters(Vector bytes) {
    return (bytes | ('a' - 'A')) - 'a' < 26;
}

bool unicode_has_letter(Bytes text, bool non_ascii_is_letter) {
    if (has_matching_byte(text, match_ascii_letters))
        return true;
    if (unicode_is_ascii_without_nul(text))
        return false;
    for (size_t offset = 0; offset < text.size;) {
        const DecodedChar c = utf8_decode(text, offset);
        if (c.code >= 0x80 &&
            (non_ascii_is_letter || unicode_get_info(c.code)->properties & PROPERTY_LETTER))
            return true;
        offset += c.size;
    }
    return false;
}

size_t unicode_count_code_points(Bytes text) {
    size_t count = 0;
    for (size_t offset = 0; offset < text.size; offset += utf8_decode(text, offset).size)
        count++;
    return count;
}

size_t unicode_get_display_width(uint32_t code) {
    return unicode_get_info(code)->display_width;
}
