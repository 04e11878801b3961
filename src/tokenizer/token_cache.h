/* A direct-mapped cache from a short raw token to its part of the token stream, so that a frequent
   raw token is rarely analyzed again. Not thread-safe. */
#ifndef WCMR_TOKENIZER_TOKEN_CACHE_H
#define WCMR_TOKENIZER_TOKEN_CACHE_H

#include "wcmr/system.h"

/* The bytes that one raw token contributes to a token stream. A Fragment is a Word, so that one
   array serves as the input of quick_check_find_failures() and then, updated in place, as the
   output of analysis. Its `count` member is not a number of occurrences, but a FragmentKind. */
typedef Word Fragment;

typedef enum {
    FRAGMENT_ENCODED,  /* zero or more words with their terminators, in the stream's format */
    FRAGMENT_RAW_TOKEN /* the raw token itself; as a word, it lacks its terminator */
} FragmentKind;

static inline Fragment fragment_make(Bytes text, FragmentKind kind) {
    return word_make(text, kind);
}

static inline bool fragment_is_raw_token(Fragment fragment) {
    return fragment.count == FRAGMENT_RAW_TOKEN;
}

constexpr size_t MAX_CACHED_FRAGMENT_SIZE = 31;

typedef struct {
    size_t max_size;     /* of `entries`, in bytes */
    Mapping entries;     /* a power of two of them; mapped by the first lookup */
    unsigned hash_shift; /* a hash shifted right by this is an entry's index */
    size_t insert_count; /* since `entries` was mapped; triggers growth */
} TokenCache;

static inline TokenCache token_cache_new(size_t max_size) {
    return (TokenCache){.max_size = max_size};
}

void token_cache_free(TokenCache *cache);

/* Looks up the raw tokens in `fragments` at the `count` given `indexes`. Replaces each hit with its
   encoded fragment, which points into `cache` and is valid until the next lookup or insertion.
   Compacts `indexes` to the misses, and returns their number. */
size_t token_cache_lookup(TokenCache *cache, Fragment *fragments, uint16_t *indexes, size_t count);

/* Stores `encoded` for a `raw_token` that a lookup has missed, unless either is too long. Both must
   be padded. */
void token_cache_insert(TokenCache *cache, Bytes raw_token, Bytes encoded);

#endif
