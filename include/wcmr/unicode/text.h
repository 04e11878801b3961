/* Validation, inspection and normalization of UTF-8 text. */
#ifndef WCMR_UNICODE_TEXT_H
#define WCMR_UNICODE_TEXT_H

#include "wcmr/unicode/properties.h"

/* Validates UTF-8. Returns the offset of the first invalid byte, or `text.size` if there is none.
   NUL is invalid unless `allows_nul`. `text` needs no padding. */
size_t unicode_find_malformed(Bytes text, bool allows_nul);

/* Returns those of the `requested` properties that any character of the padded `text` has. ASCII
   characters contribute only PROPERTY_NUL and PROPERTY_ASCII_CAPITAL. PROPERTY_COMBINING is omitted
   if the marks are certainly in canonical order. Do not request PROPERTY_LETTER,
   PROPERTY_LETTER_OR_NUMBER or PROPERTY_DECOMPOSES. */
UnicodeProperties unicode_scan_properties(Bytes text, UnicodeProperties requested);

/* `text` must be padded. */
bool unicode_is_ascii_without_nul(Bytes text);

/* The properties of the two adjacent characters, or 0 at an end of the text. */
typedef struct {
    UnicodeProperties before;
    UnicodeProperties after;
} NeighborProperties;

/* Finds the neighbors of the character at `offset`, ignoring characters that have any of the
   `skipped` properties. */
NeighborProperties unicode_get_neighbors(Bytes text, size_t offset, UnicodeProperties skipped);

static inline bool is_ascii_space(uint8_t byte) {
    return byte <= ' ' && (byte == ' ' || (byte >= '\t' && byte <= '\r'));
}

static inline Bytes trim_ascii_space(Bytes text) {
    while (text.size > 0 && is_ascii_space(text.data[text.size - 1]))
        text.size--;
    while (text.size > 0 && is_ascii_space(text.data[0]))
        text = bytes_slice(text, 1, text.size);
    return text;
}

/* Removes leading and trailing white space. If `text` is invalid UTF-8, removes only ASCII white
   space, because bytes of another encoding can look like a non-ASCII space. */
Bytes unicode_trim(Bytes text, bool ascii_only);

/* Whether the padded `text` contains a letter. An invalid byte counts as one, and so does every
   non-ASCII character if `non_ascii_is_letter`. */
bool unicode_has_letter(Bytes text, bool non_ascii_is_letter);

/* An invalid byte counts as one code point. */
size_t unicode_count_code_points(Bytes text);

/* In terminal columns, as wcwidth(). */
size_t unicode_get_display_width(uint32_t code);

enum { COMPATIBILITY_FORM_MAX_SIZE = 8 };

/* Writes the UTF-8 replacement of a character with PROPERTY_HAS_COMPATIBILITY_FORM, and returns its
   size in bytes. These are a subset of NFKC (Latin ligatures; fullwidth, halfwidth and Arabic
   positional forms), the curly apostrophe and kept hyphens. */
size_t unicode_get_compatibility_form(uint32_t code, uint8_t output[COMPATIBILITY_FORM_MAX_SIZE]);

/* Unicode simple case folding, which maps one code point to one, and in addition İ to i. */
uint32_t case_fold_char(uint32_t code);

/* ---- Transformations. Each overwrites `output` with the result, and returns a view of it. ---- */

/* Converts valid UTF-8 to Normalization Form C. `scratch` is working memory, which the caller
   reuses and frees. */
Bytes normalize_nfc(Bytes text, Buffer *output, Buffer *scratch);

/* Applies case_fold_char() to valid UTF-8, so ß stays ß. A sigma that follows a letter and precedes
   none becomes the final sigma, ς. */
Bytes case_fold_text(Bytes text, Buffer *output);

/* Lowercases A to Z in the padded `text`. */
Bytes case_fold_ascii(Bytes text, Buffer *output);

#endif
