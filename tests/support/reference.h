/* The reference counter: a naive implementation of the manual, which is the oracle of the
   differential tests. Beyond the base module it shares with wc-mr only the Unicode routines, which
   the conformance tests check against the standard. */
#ifndef WCMR_TESTS_REFERENCE_H
#define WCMR_TESTS_REFERENCE_H

#include "reference_options.h"

/* Returns what wc-mr must print for `text_count` files that hold the UTF-8 `texts`. Reads the files
   in `config->exclude_paths`, which must be UTF-8 too. */
Buffer reference_count(const ReferenceConfig *config, const Bytes *texts, size_t text_count);

/* ---- The tokenizer ---- */

typedef struct {
    Buffer text;
    uint64_t count;
    bool starts_sequence; /* no n-gram holds both this word and the previous one */
} ReferenceWord;

typedef ARRAY(ReferenceWord) ReferenceWords;

/* Appends each word of a file's UTF-8 `text` to `words`, in order, with a count of 1. */
void reference_tokenize(const ReferenceConfig *config, Bytes text, ReferenceWords *words);

/* Returns `text` normalized and trimmed as a single word, which may be empty. */
Buffer reference_normalize_word(const ReferenceConfig *config, Bytes text);

/* Frees the array and the text of each word. */
void reference_free_words(ReferenceWords *words);

#endif
