/* A conservative SIMD prefilter for the TokenAnalyzer, like the quick check of UAX #15. A raw token
   passes if it consists of "safe" characters, which analysis never changes or splits at. It is then
   a word as it is. A raw token that fails may still be one. */
#ifndef WCMR_TOKENIZER_QUICK_CHECK_H
#define WCMR_TOKENIZER_QUICK_CHECK_H

#include "wcmr/tokenizer.h"

typedef struct {
    CharSet safe_ascii;
    bool has_safe_non_ascii; /* the common non-ASCII ranges in quick_check.c are safe too */
    bool ignores_case;       /* so uppercase letters are not safe */
    bool always_passes;      /* the options change no raw token */
} QuickCheck;

QuickCheck quick_check_new(const TokenizerOptions *options);

/* Checks `count` raw `tokens`, at most BATCH_SIZE. Writes the indexes of those that fail to
   `failed_indexes`, in ascending order, and returns their number. */
size_t quick_check_find_failures(const QuickCheck *check, const Word *tokens, size_t count,
                                 uint16_t failed_indexes[BATCH_SIZE + PADDING]);

#endif
