/* Recognizes text that needs no analysis by its UTF-8 byte patterns, without decoding it. A unit
   test checks the ranges of safe characters against the Unicode tables. */
#include "quick_check.h"

#include "normalize.h"
#include "wcmr/simd.h"

/* Returns whether analysis changes nothing except, under -i, the case of ASCII letters. */
static bool is_bytewise(const TokenizerOptions *options) {
    return options->raw && !options->delimiters.non_ascii;
}

/* Tests the sign after the OR, which saves Clang an instruction. */
static VectorMask match_non_ascii_or_escape(Vector bytes) {
    return ((VectorMask)bytes | (bytes == ASCII_ESCAPE)) < 0;
}

bool raw_tokens_are_words(const TokenizerOptions *options, Bytes text) {
    return is_bytewise(options) || (!options->splits_at_word_breaks &&
                                    !has_matching_byte_long(text, match_non_ascii_or_escape));
}

QuickCheck quick_check_new(const TokenizerOptions *options) {
    QuickCheck check = {
        .has_safe_non_ascii = !options->splits_at_word_breaks && !options->delimiters.non_ascii,
        .ignores_case = options->ignores_case,
        .always_passes = is_bytewise(options) && !options->ignores_case,
    };
    for (uint32_t byte = 0; byte < 0x80; byte++) {
        const bool is_uppercase = byte - 'A' < 26;
        const bool is_alphanumeric = is_uppercase || byte - 'a' < 26 || byte - '0' < 10;
        if (byte != ASCII_ESCAPE && (is_alphanumeric || !options->splits_at_word_breaks) &&
            !(is_uppercase && options->ignores_case))
            charset_add(&check.safe_ascii, byte);
    }
    return check;
}

static ALWAYS_INLINE uint64_t match_safe_ascii(Kernel kernel, const QuickCheck *check,
                                               const uint8_t *block) {
    return block_match_set(kernel, block, check->safe_ascii.ascii, check->safe_ascii.by_low_nibble);
}

/* Masks of the bytes in `block` that have a value, or lie in a range. Shifting a mask right by n
   aligns the test of a character's byte n with its lead byte. */
#define BYTE(value) block_match_byte(kernel, block, value)
#define RANGE(min, max) block_match_range(kernel, block, min, max)

/* Returns the lead bytes of safe 2-byte characters: accented Latin, IPA and Cyrillic. */
static ALWAYS_INLINE uint64_t match_safe_2_byte_leads(Kernel kernel, const uint8_t *block,
                                                      bool ignores_case) {
    if (!ignores_case)
        return RANGE(0xC3, 0xCB) | /* U+00C0 to U+02FF */
               RANGE(0xD0, 0xD1);  /* U+0400 to U+047F */

    return (BYTE(0xC3) & ~RANGE(0x80, 0x9E) >> 1) | /* U+00DF to U+00FF */
           (BYTE(0xC9) & ~RANGE(0x80, 0x8F) >> 1) | /* U+0250 to U+027F */
           RANGE(0xCA, 0xCB) |                      /* U+0280 to U+02FF */
           (BYTE(0xD0) & ~RANGE(0x80, 0xAF) >> 1) | /* U+0430 to U+043F */
           (BYTE(0xD1) & RANGE(0x80, 0x9F) >> 1);   /* U+0440 to U+045F */
}

/* Returns the lead bytes of safe 3-byte characters: dashes and quotes (U+2010 to U+2027), CJK
   punctuation (U+3001 to U+3011), kana (U+3040 to U+30FF, except U+3097 to U+309C), ideographs
   (U+4000 to U+9FFF) and Hangul (U+B000 to U+CFFF). */
static ALWAYS_INLINE uint64_t match_safe_3_byte_leads(Kernel kernel, const uint8_t *block) {
    const uint64_t dashes_and_quotes = BYTE(0xE2) & BYTE(0x80) >> 1 & RANGE(0x90, 0xA7) >> 2;
    const uint64_t cjk_punctuation = BYTE(0x80) >> 1 & RANGE(0x81, 0x91) >> 2;
    const uint64_t kana = RANGE(0x81, 0x83) >> 1 & ~(BYTE(0x82) >> 1 & RANGE(0x97, 0x9C) >> 2);
    return dashes_and_quotes | (BYTE(0xE3) & (cjk_punctuation | kana)) | RANGE(0xE4, 0xE9) |
           RANGE(0xEB, 0xEC);
}

#undef BYTE
#undef RANGE

/* Returns whether `text` has a byte that belongs to no safe character of 1 to 3 bytes. */
static ALWAYS_INLINE bool fails_utf8_check(Kernel kernel, const QuickCheck *check, Bytes text) {
    /* Blocks overlap by 2 bytes, so a character that starts within the stride is complete. */
    constexpr size_t STRIDE = BLOCK_SIZE - 2;
    uint64_t carry = 0; /* the bytes of the overlap that the previous block found safe */
    for (size_t offset = 0;; offset += STRIDE) {
        const uint8_t *block = text.data + offset;
        const uint64_t in_text = mask_prefix(text.size - offset);
        const uint64_t continuations = block_match_range(kernel, block, 0x80, 0xBF) & in_text;
        const uint64_t leads2 =
            match_safe_2_byte_leads(kernel, block, check->ignores_case) & continuations >> 1;
        uint64_t safe = carry | match_safe_ascii(kernel, check, block) | leads2 | leads2 << 1;
        if (~safe & in_text) {
            const uint64_t leads3 =
                match_safe_3_byte_leads(kernel, block) & continuations >> 1 & continuations >> 2;
            safe |= leads3 | leads3 << 1 | leads3 << 2;
        }
        const uint64_t unsafe = ~safe & in_text & mask_prefix(STRIDE);
        if (text.size - offset <= STRIDE || unsafe)
            return unsafe;
        carry = safe >> STRIDE;
    }
}

/* Returns whether the non-empty `text` has a byte outside `check->safe_ascii`. */
static ALWAYS_INLINE bool fails_ascii_check(Kernel kernel, const QuickCheck *check, Bytes text) {
    /* The portable block_match_set() would look up all 64 bytes, however short the text. */
    if (kernel == KERNEL_PORTABLE) {
        bool is_safe = true;
        for (size_t i = 0; i < text.size; i++)
            is_safe &= check->safe_ascii.ascii[text.data[i]];
        return !is_safe;
    }
    for (; __builtin_expect(text.size > BLOCK_SIZE, false);
         text = bytes_slice(text, BLOCK_SIZE, text.size))
        if (~match_safe_ascii(kernel, check, text.data))
            return true;
    return ~match_safe_ascii(kernel, check, text.data) << (BLOCK_SIZE - text.size);
}

/* The ASCII check is cheaper and most raw tokens pass it, so only its failures get the other. */
static ALWAYS_INLINE size_t find_failures_with(Kernel kernel, const QuickCheck *restrict check,
                                               const Word *tokens, size_t count,
                                               uint16_t *indexes) {
    uint8_t has_failed[BATCH_SIZE + BLOCK_SIZE];
    for (size_t i = 0; i < count; i++)
        has_failed[i] = fails_ascii_check(kernel, check, word_get_text(&tokens[i]));
    const size_t failure_count = find_byte_indexes(kernel, has_failed, count, true, indexes);
    if (!check->has_safe_non_ascii)
        return failure_count;
    for (size_t i = 0; i < failure_count; i++)
        has_failed[indexes[i]] =
            fails_utf8_check(kernel, check, word_get_text(&tokens[indexes[i]]));
    return find_byte_indexes(kernel, has_failed, count, true, indexes);
}

COMPILE_KERNELS(size_t, find_failures,
                (const QuickCheck *check, const Word *tokens, size_t count, uint16_t *indexes),
                check, tokens, count, indexes);

size_t quick_check_find_failures(const QuickCheck *check, const Word *tokens, size_t count,
                                 uint16_t failed_indexes[BATCH_SIZE + PADDING]) {
    assert(count <= BATCH_SIZE);
    if (check->always_passes)
        return 0;
    return find_failures[active_kernel](check, tokens, count, failed_indexes);
}
