/* Tokens and counted words, the data that pipeline stages exchange. */
#ifndef WCMR_BASE_WORD_H
#define WCMR_BASE_WORD_H

#include "wcmr/base/array.h"
#include "wcmr/base/bytes.h"

/* The byte offsets [start, end) of a token in a text. */
typedef struct {
    uint32_t start;
    uint32_t end;
} Span;

/* A word and its number of occurrences. `bytes` is borrowed and padded. A word is never empty and
   never contains LF or CR, except inside the tokenizer's n-gram stage. */
typedef struct {
    const uint8_t *bytes;
    uint64_t count;
    uint32_t length;
    uint32_t hash; /* set by the table module, for its own use */
} Word;

/* The maximum number of words passed between pipeline stages in one call. A batch and the arrays
   derived from it fit in the L1 cache. */
enum { BATCH_SIZE = 512 };

typedef ARRAY(Word) WordArray;

/* A row limit that never applies. */
constexpr uint64_t ALL_ROWS = UINT64_MAX;

static inline Word word_make(Bytes text, uint64_t count) {
    /* Initialize every member, or GCC builds the struct on the stack, and copying it causes a
       store-forwarding stall. */
    return (Word){text.data, count, (uint32_t)text.size, 0};
}

static inline Bytes word_get_text(const Word *word) {
    return (Bytes){word->bytes, word->length};
}

static inline uint64_t words_sum_counts(const Word *words, size_t word_count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < word_count; i++)
        sum += words[i].count;
    return sum;
}

#endif
