/* Normalizes one word. As the options require, and in this order, it strips ANSI escape sequences,
   removes invisible characters, substitutes compatibility forms, applies NFC and case folding, and
   trims connectors and white space. */
#ifndef WCMR_TOKENIZER_NORMALIZE_H
#define WCMR_TOKENIZER_NORMALIZE_H

#include "wcmr/tokenizer.h"
#include "wcmr/unicode.h"

constexpr uint8_t ASCII_ESCAPE = 0x1B;

typedef struct {
    UnicodeProperties relevant_properties; /* a word with none of these is already normalized */
    const CharSet *kept;                   /* `TokenizerOptions.kept`, or nullptr if it is empty */

    /* The output of each step, and scratch space for NFC. */
    Buffer stripped;
    Buffer mapped;
    Buffer composed;
    Buffer folded;
    Buffer nfc_scratch;
} TokenNormalizer;

/* Borrows `options`. */
TokenNormalizer normalizer_new(const TokenizerOptions *options);

/* Frees the buffers. `normalizer` remains usable. */
void normalizer_free(TokenNormalizer *normalizer);

/* Returns the normalized form of the padded `text`, which may be empty and is valid until the next
   call. `properties` are those of `text`, and select the steps. A superset only costs time. */
Bytes normalize_word(TokenNormalizer *normalizer, Bytes text, UnicodeProperties properties);

/* Appends `text` to `output` without its ANSI escape sequences, and returns the appended bytes. A
   sequence is ESC, `[`, any number of digits and `;:?`, and an ASCII letter. There is one pass, so
   a sequence that results from removing another remains. `output` is not reallocated if it has
   `text.size` bytes of free space. */
Bytes strip_ansi_escapes(Bytes text, Buffer *output);

/* Returns whether the character at `offset` is U+02BC between two letters, which -w treats as an
   ASCII apostrophe. */
bool is_inner_apostrophe(Bytes text, size_t offset);

#endif
