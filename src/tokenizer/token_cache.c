/* The TokenCache: entries of one cache line, multiply-shift hashing and batched prefetching. */
#include "token_cache.h"

#include "wcmr/simd/vector.h"

constexpr size_t CACHE_KEY_SIZE = 2 * VECTOR_SIZE;
constexpr size_t CACHE_INITIAL_SIZE = 16 * KIB;
constexpr size_t CACHE_GROWTH_FACTOR = 8;

/* A raw token in the encoding of vector_load_key(), so never zero like the key of a free entry. */
typedef struct {
    Vector low;
    Vector high;
} CacheKey;

typedef struct {
    CacheKey key;
    uint8_t fragment[MAX_CACHED_FRAGMENT_SIZE];
    uint8_t fragment_size;
} CacheEntry;

/* Truncates `raw_token` to CACHE_KEY_SIZE bytes. Only shorter raw tokens are inserted, so a
   truncated key matches no entry. */
static inline CacheKey load_cache_key(Bytes raw_token) {
    const size_t size = size_min(raw_token.size, CACHE_KEY_SIZE);
    return (CacheKey){vector_load_key(raw_token.data, size, 0),
                      vector_load_key(raw_token.data, size, VECTOR_SIZE)};
}

static inline CacheEntry *get_cache_entry(const TokenCache *cache, CacheKey key) {
    const Vector64 sums = (Vector64)key.low + (Vector64)key.high;
    const uint64_t hash = sums[0] * 0x9E3779B97F4A7C15U + sums[1] * 0xC2B2AE3D27D4EB4FU;
    return (CacheEntry *)cache->entries.data + (hash >> cache->hash_shift);
}

/* The cache starts small, which keeps a small input cheap. It grows after as many insertions as it
   has entries, and then discards its content. */
static void grow_cache_if_needed(TokenCache *cache) {
    const size_t size = cache->entries.size;
    if (size > 0 && (cache->insert_count < size / sizeof(CacheEntry) ||
                     size * CACHE_GROWTH_FACTOR > cache->max_size))
        return;
    mapping_free(&cache->entries);
    cache->entries =
        mapping_new_prefaulted(size > 0 ? size * CACHE_GROWTH_FACTOR : CACHE_INITIAL_SIZE);
    cache->hash_shift = 64 - (unsigned)__builtin_ctzll(cache->entries.size / sizeof(CacheEntry));
    cache->insert_count = 0;
}

size_t token_cache_lookup(TokenCache *cache, Fragment *fragments, uint16_t *indexes, size_t count) {
    if (count == 0)
        return 0;
    grow_cache_if_needed(cache);
    CacheKey keys[BATCH_SIZE];
    const CacheEntry *entries[BATCH_SIZE];
    for (size_t i = 0; i < count; i++) {
        keys[i] = load_cache_key(word_get_text(&fragments[indexes[i]]));
        entries[i] = get_cache_entry(cache, keys[i]);
        __builtin_prefetch(entries[i]);
    }
    size_t miss_count = 0;
    for (size_t i = 0; i < count; i++) {
        const CacheEntry *entry = entries[i];
        const bool is_hit = vectors_are_equal(
            (keys[i].low ^ entry->key.low) | (keys[i].high ^ entry->key.high), (Vector){});
        /* `is_hit` is unpredictable, so a miss stores to `discarded` instead of branching. */
        Fragment discarded;
        Fragment *const destinations[] = {&discarded, &fragments[indexes[i]]};
        *destinations[is_hit] =
            fragment_make((Bytes){entry->fragment, entry->fragment_size}, FRAGMENT_ENCODED);
        indexes[miss_count] = indexes[i];
        miss_count += !is_hit;
    }
    return miss_count;
}

void token_cache_insert(TokenCache *cache, Bytes raw_token, Bytes encoded) {
    if (raw_token.size >= CACHE_KEY_SIZE || encoded.size > MAX_CACHED_FRAGMENT_SIZE)
        return;
    const CacheKey key = load_cache_key(raw_token);
    CacheEntry *entry = get_cache_entry(cache, key);
    entry->key = key;
    memcpy(entry->fragment, encoded.data, MAX_CACHED_FRAGMENT_SIZE);
    entry->fragment_size = (uint8_t)encoded.size;
    cache->insert_count++;
}

void token_cache_free(TokenCache *cache) {
    mapping_free(&cache->entries);
}
