/* UTF-8 validation. SIMD code skips the valid prefix of the text, and the scalar decoder then
   locates the error or validates the tail.

   The SIMD code checks each byte against the three before it, which it reads by unaligned loads, so
   it carries no state between blocks. It uses the lookup algorithm of Keiser and Lemire, as in
   simdjson. */
#include "wcmr/simd.h"
#include "wcmr/unicode.h"

enum { LOOKBEHIND_SIZE = UTF8_MAX_SIZE - 1 };

/* The errors that a pair of adjacent bytes can show. */
enum {
    TOO_SHORT = 1 << 0,         /* a lead byte, then no continuation byte */
    TOO_LONG = 1 << 1,          /* ASCII, then a continuation byte */
    OVERLONG_2 = 1 << 2,        /* C0..C1 80..BF */
    OVERLONG_3 = 1 << 3,        /* E0 80..9F */
    SURROGATE = 1 << 4,         /* ED A0..BF */
    TOO_LARGE = 1 << 5,         /* F4..FF 90..BF */
    OUT_OF_RANGE_4 = 1 << 6,    /* F0 80..8F (overlong) or F5..FF 80..8F (too large) */
    TWO_CONTINUATIONS = 1 << 7, /* an error except at the third or fourth byte of a character */

    ANY_LOW_NIBBLE = TOO_SHORT | TOO_LONG | TWO_CONTINUATIONS,
    ANY_CONTINUATION = TOO_LONG | OVERLONG_2 | TWO_CONTINUATIONS,
    ABOVE_F4 = ANY_LOW_NIBBLE | TOO_LARGE | OUT_OF_RANGE_4,
};

/* The errors that each value of a nibble permits. A pair has those that all three tables list. */
/* clang-format off */
static const Vector errors_by_first_high_nibble = {
    /* 0..7 */ TOO_LONG, TOO_LONG, TOO_LONG, TOO_LONG, TOO_LONG, TOO_LONG, TOO_LONG, TOO_LONG,
    /* 8..B */ TWO_CONTINUATIONS, TWO_CONTINUATIONS, TWO_CONTINUATIONS, TWO_CONTINUATIONS,
    /* C    */ TOO_SHORT | OVERLONG_2,
    /* D    */ TOO_SHORT,
    /* E    */ TOO_SHORT | OVERLONG_3 | SURROGATE,
    /* F    */ TOO_SHORT | TOO_LARGE | OUT_OF_RANGE_4};
static const Vector errors_by_first_low_nibble = {
    /* 0    */ ANY_LOW_NIBBLE | OVERLONG_2 | OVERLONG_3 | OUT_OF_RANGE_4,
    /* 1    */ ANY_LOW_NIBBLE | OVERLONG_2,
    /* 2..3 */ ANY_LOW_NIBBLE, ANY_LOW_NIBBLE,
    /* 4    */ ANY_LOW_NIBBLE | TOO_LARGE,
    /* 5..C */ ABOVE_F4, ABOVE_F4, ABOVE_F4, ABOVE_F4, ABOVE_F4, ABOVE_F4, ABOVE_F4, ABOVE_F4,
    /* D    */ ABOVE_F4 | SURROGATE,
    /* E..F */ ABOVE_F4, ABOVE_F4};
static const Vector errors_by_second_high_nibble = {
    /* 0..3 */ TOO_SHORT, TOO_SHORT, TOO_SHORT, TOO_SHORT,
    /* 4..7 */ TOO_SHORT, TOO_SHORT, TOO_SHORT, TOO_SHORT,
    /* 8    */ ANY_CONTINUATION | OVERLONG_3 | OUT_OF_RANGE_4,
    /* 9    */ ANY_CONTINUATION | OVERLONG_3 | TOO_LARGE,
    /* A    */ ANY_CONTINUATION | SURROGATE | TOO_LARGE,
    /* B    */ ANY_CONTINUATION | SURROGATE | TOO_LARGE,
    /* C..F */ TOO_SHORT, TOO_SHORT, TOO_SHORT, TOO_SHORT};
/* clang-format on */

/* Whether each byte of `block` may follow the three bytes before it, and is at least the
   corresponding one of `min_bytes`, which are all 1 to reject NUL and otherwise all 0. */
static ALWAYS_INLINE bool is_block_valid_by_lookup(Kernel kernel, const uint8_t *block,
                                                   const uint8_t *min_bytes) {
    constexpr uint32_t EACH_BYTE = 0x01010101;
    WITH_LANES(kernel, {
        /* After subtracting these, only bytes from E0 and from F0 up keep their top bit. */
        const Lanes32 lead3_bias = (Lanes32){} + (0xE0 - 0x80) * EACH_BYTE;
        const Lanes32 lead4_bias = (Lanes32){} + (0xF0 - 0x80) * EACH_BYTE;
        Lanes32 errors = {};
        UNROLL
        for (size_t offset = 0; offset < BLOCK_SIZE; offset += sizeof errors) {
            const uint8_t *bytes = block + offset;
            Lanes32 first_high = LANES_GET_HIGH_NIBBLES(*(const Lanes32 *)(bytes - 1));
            Lanes32 first_low = *(const Lanes32 *)(bytes - 1) & 0x0F * EACH_BYTE;
            Lanes32 second_high = LANES_GET_HIGH_NIBBLES(*(const Lanes32 *)bytes);
            lanes_lookup_bytes(kernel, &first_high, errors_by_first_high_nibble);
            lanes_lookup_bytes(kernel, &first_low, errors_by_first_low_nibble);
            lanes_lookup_bytes(kernel, &second_high, errors_by_second_high_nibble);

            Lanes32 is_third = *(const Lanes32 *)(bytes - 2);
            Lanes32 is_fourth = *(const Lanes32 *)(bytes - 3);
            lanes_subtract_saturating(kernel, &is_third, &lead3_bias);
            lanes_subtract_saturating(kernel, &is_fourth, &lead4_bias);
            /* The XOR below clears TWO_CONTINUATIONS where it is expected, and sets it where it is
               expected but absent. */
            const Lanes32 expected = (is_third | is_fourth) & TWO_CONTINUATIONS * EACH_BYTE;

            Lanes32 is_below_min = *(const Lanes32 *)min_bytes;
            lanes_subtract_saturating(kernel, &is_below_min, bytes);
            errors |= ((first_high & first_low & second_high) ^ expected) | is_below_min;
        }
        return lanes_are_all_zero(kernel, &errors);
    });
}

/* The same test for the portable kernel, which has no byte shuffle for the lookups. */
static ALWAYS_INLINE bool is_block_valid_by_comparison(const uint8_t *block, bool allows_nul) {
    VectorMask errors = {};
    UNROLL
    for (size_t offset = 0; offset < BLOCK_SIZE; offset += VECTOR_SIZE) {
        const uint8_t *bytes = block + offset;
        const Vector first = vector_load(bytes - 1);
        const Vector second = vector_load(bytes);
        const VectorMask must_continue =
            (first >= 0xC0) | (vector_load(bytes - 2) >= 0xE0) | (vector_load(bytes - 3) >= 0xF0);
        /* Signed comparisons, which SSE2 has, order the continuation bytes first. */
        const VectorMask is_continuation = (VectorMask)second < (int8_t)0xC0;
        const VectorMask is_below_a0 = (VectorMask)second < (int8_t)0xA0;
        const VectorMask is_below_90 = (VectorMask)second < (int8_t)0x90;
        const VectorMask is_overlong = ((first & 0xFE) == 0xC0) | ((first == 0xE0) & is_below_a0) |
                                       ((first == 0xF0) & is_below_90);
        const VectorMask is_surrogate_or_too_large =
            ((first == 0xED) & ~is_below_a0) | ((first == 0xF4) & ~is_below_90) | (first > 0xF4);
        errors |= (must_continue ^ is_continuation) | is_overlong | is_surrogate_or_too_large |
                  ((VectorMask)(second == 0) & (int8_t)-!allows_nul);
    }
    return !vector_movemask(errors);
}

/* Returns the offset of the first block from `offset` on that has an error or is incomplete.
   `offset` must be at least LOOKBEHIND_SIZE, and the text before it valid. */
static ALWAYS_INLINE size_t skip_valid_blocks_with(Kernel kernel, Bytes text, size_t offset,
                                                   bool allows_nul) {
    /* The unit of the ASCII fast path. A long one keeps its branch predictable in languages with
       occasional accents, but pays only where validating a block is cheap. */
    const size_t stride = kernel == KERNEL_PORTABLE ? BLOCK_SIZE : 4 * BLOCK_SIZE;
    /* An array, because GCC broadcasts a variable to 512 bits one lane at a time. */
    uint8_t min_bytes[BLOCK_SIZE];
    memset(min_bytes, allows_nul ? 0 : 1, sizeof min_bytes);

    while (offset + BLOCK_SIZE <= text.size) {
        /* A non-ASCII byte before the stride may belong to a truncated character. */
        while (offset + stride <= text.size &&
               blocks_are_ascii_without_nul(kernel, text.data + offset, stride) &&
               text.data[offset - 1] < 0x80)
            offset += stride;
        const size_t end = size_min(offset + stride, text.size - BLOCK_SIZE + 1);
        for (; offset < end; offset += BLOCK_SIZE)
            if (kernel == KERNEL_PORTABLE
                    ? !is_block_valid_by_comparison(text.data + offset, allows_nul)
                    : !is_block_valid_by_lookup(kernel, text.data + offset, min_bytes))
                return offset;
    }
    return offset;
}

COMPILE_KERNELS(size_t, skip_valid_blocks, (Bytes text, size_t offset, bool allows_nul), text,
                offset, allows_nul);

/* Returns the offset of the first invalid byte in [offset, end), or else the first character
   boundary at or after `end`. */
static ALWAYS_INLINE size_t skip_valid_chars(Bytes text, size_t offset, size_t end,
                                             bool allows_nul) {
    for (DecodedChar c; offset < end; offset += c.size) {
        c = utf8_decode(text, offset);
        if (is_surrogate(c.code) || (c.code == 0 && !allows_nul))
            break;
    }
    return offset;
}

/* Not inlined, so that the path for a single word saves no registers. */
static NEVER_INLINE size_t find_malformed_in_long_text(Bytes text, bool allows_nul) {
    size_t offset = skip_valid_chars(text, 0, LOOKBEHIND_SIZE, allows_nul);
    if (offset < LOOKBEHIND_SIZE)
        return offset;
    offset = skip_valid_blocks[active_kernel](text, offset, allows_nul);
    do /* back up to the start of the last character, which may be incomplete */
        offset--;
    while ((text.data[offset] & 0xC0) == 0x80);
    return skip_valid_chars(text, offset, text.size, allows_nul);
}

size_t unicode_find_malformed(Bytes text, bool allows_nul) {
    return text.size < LOOKBEHIND_SIZE + BLOCK_SIZE
               ? skip_valid_chars(text, 0, text.size, allows_nul)
               : find_malformed_in_long_text(text, allows_nul);
}
