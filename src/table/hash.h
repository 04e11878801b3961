/* Fixed-width keys for short words, and a seeded 32-bit hash that is vectorized over a batch of
   words. Both read padded text by whole vectors, to avoid branches on a word's length. */
#ifndef WCMR_TABLE_HASH_H
#define WCMR_TABLE_HASH_H

#include "wcmr/simd.h"

/* ---- A key is a word's bytes, each XOR LF, followed by zeros. No word contains an LF, so the
   first zero byte marks the length, and equal keys mean equal words. ---- */

enum { MAX_SHORT_LENGTH = VECTOR_SIZE, KEY32_SIZE = 2 * VECTOR_SIZE, KEY16_LANES = 4 };

/* The key of a short word, which has at most MAX_SHORT_LENGTH bytes. */
typedef struct {
    uint32_t lanes[KEY16_LANES];
} Key16;

static inline Key16 key16_encode(const uint8_t *bytes, size_t length) {
    Key16 key;
    vector_store(&key, vector_load_key(bytes, length, 0));
    return key;
}

/* Converts the 16- or 32-byte `key` of a word of up to `max_length` bytes to its text, in place. */
static ALWAYS_INLINE Bytes key_decode(uint8_t *key, size_t max_length) {
    uint64_t zero_mask = (uint64_t)1 << max_length;
    UNROLL
    for (size_t offset = 0; offset < max_length; offset += VECTOR_SIZE) {
        const Vector bytes = vector_load(key + offset);
        vector_store(key + offset, bytes ^ '\n');
        zero_mask |= (uint64_t)vector_movemask(bytes == 0) << offset;
    }
    return (Bytes){key, mask_find_lowest(zero_mask)};
}

/* ---- Hashing. A word's hash depends only on its text and the seed, not on the function or the
   kernel that computes it. ---- */

typedef struct {
    uint32_t multipliers[2][MAX_LANE_COUNT]; /* by round; all odd, with period KEY16_LANES */
    uint8_t salt[BLOCK_SIZE];                /* for block_hash_nh() */
} HashSeed;

/* Expands `random` deterministically. */
HashSeed hash_seed_new(uint64_t random);

/* The seed of all tables in this process. It is random, as a defense against hash flooding. */
const HashSeed *hash_get_process_seed(void);

/* Sets `hash` in each of `count` words of any length. `count` is at most BATCH_SIZE. */
void hash_words(const HashSeed *seed, Word *words, size_t count);

/* The next three write `count` hashes, at most BATCH_SIZE. The capacity of `keys` and `hashes` must
   be `count` rounded up to a multiple of MAX_LANE_COUNT. */
void hash_keys(const HashSeed *seed, const Key16 *keys, size_t count, uint32_t *hashes);

/* For `spans` of at most MAX_SHORT_LENGTH bytes. Also writes their `keys`. */
void hash_short_spans(const HashSeed *seed, const uint8_t *text, const Span *spans, size_t count,
                      Key16 *keys, uint32_t *hashes);

/* For longer `spans`. Unless `keys32` is nullptr, they must be shorter than KEY32_SIZE, and their
   keys of that size are written there. */
void hash_long_spans(const HashSeed *seed, const uint8_t *text, const Span *spans, size_t count,
                     uint8_t *keys32, uint32_t *hashes);

/* 2^32 divided by the golden ratio: the multiplier of Fibonacci hashing. */
constexpr uint32_t GOLDEN_RATIO_32 = 0x9E3779B9U;

/* Maps `hash` to an index below `count` by multiply-shift range reduction. The mapping is
   monotonic, so the buckets of a table and the hash partitions are all in hash order. */
static inline size_t hash_to_index(uint32_t hash, size_t count) {
    return hash * count >> 32;
}

#endif
