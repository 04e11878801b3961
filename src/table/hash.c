/* The hash function. A word is first reduced to 16 bytes: a short word to its key, and a longer one
   to a digest by a variant of UMAC's NH. Each of the four 32-bit lanes is then mixed by
   multiply-xorshift-multiply, and the hash is the sum of the lanes. */
#include "hash.h"

#include "wcmr/table.h"

#include "wcmr/system.h"

/* ---- The seed ---- */

static HashSeed process_seed;

HashSeed hash_seed_new(uint64_t random) {
    uint32_t values[sizeof(HashSeed) / sizeof(uint32_t)];
    for (size_t i = 0; i < LENGTH_OF(values); i++) {
        random = (random ^ random >> 29) * 0x9E3779B97F4A7C15U + i + 1;
        values[i] = (uint32_t)(random * 0x9E3779B97F4A7C15U >> 32) | 1;
    }
    HashSeed seed;
    memcpy(&seed, values, sizeof seed);
    for (size_t i = KEY16_LANES; i < MAX_LANE_COUNT; i++)
        for (size_t round = 0; round < LENGTH_OF(seed.multipliers); round++)
            seed.multipliers[round][i] = seed.multipliers[round][i % KEY16_LANES];
    return seed;
}

static void init_process_seed(void) {
    process_seed = hash_seed_new(get_random_seed());
}

const HashSeed *hash_get_process_seed(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, init_process_seed);
    return &process_seed;
}

/* ---- From 16 bytes to a hash ---- */

#ifdef __x86_64__
/* Adds adjacent lanes within each 128 bits, like _mm256_hadd_epi32() in fewer micro-operations. */
AVX2 static inline __m256i add_pairs_avx2(__m256i a, __m256i b) {
    return _mm256_add_epi32((__m256i)_mm256_shuffle_ps((__m256)a, (__m256)b, 0x88),
                            (__m256i)_mm256_shuffle_ps((__m256)a, (__m256)b, 0xDD));
}

AVX2 static inline void sum_key_lanes_avx2(const void *terms, uint32_t *sums) {
    const __m256i *vectors = terms;
    const __m256i interleaved = add_pairs_avx2(add_pairs_avx2(vectors[0], vectors[1]),
                                               add_pairs_avx2(vectors[2], vectors[3]));
    _mm256_storeu_si256((void *)sums, _mm256_permutevar8x32_epi32(
                                          interleaved, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

AVX512 static inline __m512i add_pairs_avx512(__m512i a, __m512i b) {
    const __m512i even_lanes =
        _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    const __m512i odd_lanes = _mm512_add_epi32(even_lanes, _mm512_set1_epi32(1));
    return _mm512_add_epi32(_mm512_permutex2var_epi32(a, even_lanes, b),
                            _mm512_permutex2var_epi32(a, odd_lanes, b));
}

AVX512 static inline void sum_key_lanes_avx512(const void *terms, uint32_t *sums) {
    const __m512i *vectors = terms;
    _mm512_storeu_si512(sums, add_pairs_avx512(add_pairs_avx512(vectors[0], vectors[1]),
                                               add_pairs_avx512(vectors[2], vectors[3])));
}
#endif

static inline Vector32 add_pairs(Vector32 a, Vector32 b) {
    return __builtin_shufflevector(a, b, 0, 2, 4, 6) + __builtin_shufflevector(a, b, 1, 3, 5, 7);
}

/* Horizontal addition: `sums[i]` is the sum of the 32-bit lanes 4i to 4i + 3 of `terms`, which is
   four aligned vectors of the kernel's width. */
static ALWAYS_INLINE void sum_key_lanes([[maybe_unused]] Kernel kernel, const void *terms,
                                        uint32_t *sums) {
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE) {
        kernel == KERNEL_AVX512 ? sum_key_lanes_avx512(terms, sums)
                                : sum_key_lanes_avx2(terms, sums);
        return;
    }
#endif
    Vector32 vectors[KEY16_LANES];
    memcpy(vectors, terms, sizeof vectors);
    vector_store(sums, (Vector)add_pairs(add_pairs(vectors[0], vectors[1]),
                                         add_pairs(vectors[2], vectors[3])));
}

/* Each iteration hashes LANE_COUNT keys, which fill KEY16_LANES vectors. */
static ALWAYS_INLINE void mix_keys_with(Kernel kernel, const HashSeed *restrict seed,
                                        const Key16 *restrict keys, size_t count,
                                        uint32_t *restrict hashes) {
    WITH_LANES(kernel, {
        const Lanes32 first_multipliers = *(const Lanes32 *)seed->multipliers[0];
        const Lanes32 second_multipliers = *(const Lanes32 *)seed->multipliers[1];
        for (size_t i = 0; i < count; i += LANE_COUNT) {
            alignas(sizeof(Lanes32)) Lanes32 terms[KEY16_LANES];
            UNROLL
            for (size_t j = 0; j < KEY16_LANES; j++) {
                const Lanes32 products = ((const Lanes32 *)(keys + i))[j] * first_multipliers;
                terms[j] = (products ^ products >> 16) * second_multipliers;
            }
            sum_key_lanes(kernel, terms, hashes + i);
        }
    });
}

COMPILE_VOID_KERNELS(mix_keys,
                     (const HashSeed *seed, const Key16 *keys, size_t count, uint32_t *hashes),
                     seed, keys, count, hashes);

void hash_keys(const HashSeed *seed, const Key16 *keys, size_t count, uint32_t *hashes) {
    mix_keys[active_kernel](seed, keys, count, hashes);
}

/* ---- From words to 16 bytes ---- */

/* Returns the 16-byte digest of `length` padded `bytes`: the NH hashes of its blocks, chained. */
static ALWAYS_INLINE Key16 compute_digest(Kernel kernel, const HashSeed *seed, const uint8_t *bytes,
                                          size_t length) {
    Vector32 state = {};
    for (; __builtin_expect(length > BLOCK_SIZE, false);
         length -= BLOCK_SIZE, bytes += BLOCK_SIZE) {
        /* Mixing `state` after each block makes the digest depend on the order of the blocks. */
        state += (Vector32)block_hash_nh(kernel, bytes, BLOCK_SIZE, BLOCK_SIZE, seed->salt);
        state = (state ^ state >> 16) * (Vector32)vector_load(seed->multipliers);
    }
    state += (Vector32)block_hash_nh(kernel, bytes, length, BLOCK_SIZE, seed->salt);
    Key16 digest;
    vector_store(&digest, (Vector)state);
    return digest;
}

static ALWAYS_INLINE void hash_any_length_with(Kernel kernel, const HashSeed *restrict seed,
                                               Word *words, size_t count) {
    Key16 keys[BATCH_SIZE];
    for (size_t i = 0; i < count; i++)
        keys[i] = words[i].length <= MAX_SHORT_LENGTH
                      ? key16_encode(words[i].bytes, words[i].length)
                      : compute_digest(kernel, seed, words[i].bytes, words[i].length);
    uint32_t hashes[BATCH_SIZE];
    mix_keys_with(kernel, seed, keys, count, hashes);
    for (size_t i = 0; i < count; i++)
        words[i].hash = hashes[i];
}

COMPILE_VOID_KERNELS(hash_any_length, (const HashSeed *seed, Word *words, size_t count), seed,
                     words, count);

void hash_words(const HashSeed *seed, Word *words, size_t count) {
    assert(count <= BATCH_SIZE);
    hash_any_length[active_kernel](seed, words, count);
}

#ifdef __x86_64__
/* key16_encode() for two `spans`, one in each half of a vector. The loop is bound by loads, so the
   length masks are computed and not loaded from get_prefix_byte_mask(). */
AVX2 static inline void encode_key_pair_avx2(const uint8_t *text, const Span *spans, Key16 *keys) {
    const __m256i bounds = _mm256_broadcastsi128_si256((__m128i)vector_load(spans));
    const __m256i lengths =
        _mm256_shuffle_epi8(_mm256_sub_epi8(_mm256_srli_epi64(bounds, 32), bounds),
                            _mm256_set_m128i(_mm_set1_epi8(sizeof *spans), _mm_setzero_si128()));
    const __m256i length_masks =
        _mm256_cmpgt_epi8(lengths, _mm256_broadcastsi128_si256((__m128i)VECTOR_INDEXES));
    const __m256i bytes = _mm256_loadu2_m128i((const void *)(text + spans[1].start),
                                              (const void *)(text + spans[0].start));
    _mm256_storeu_si256((void *)keys, (bytes ^ _mm256_set1_epi8('\n')) & length_masks);
}
#endif

static ALWAYS_INLINE void hash_short_with(Kernel kernel, const HashSeed *restrict seed,
                                          const uint8_t *restrict text, const Span *restrict spans,
                                          size_t count, Key16 *restrict keys,
                                          uint32_t *restrict hashes) {
    const size_t paired_count =
        kernel == KERNEL_AVX512 || kernel == KERNEL_AVX2 ? count / 2 * 2 : 0;
#ifdef __x86_64__
    UNROLL
    for (size_t i = 0; i < paired_count; i += 2)
        encode_key_pair_avx2(text, spans + i, keys + i);
#elifdef __aarch64__
    UNROLL
#endif
    for (size_t i = paired_count; i < count; i++)
        keys[i] = key16_encode(text + spans[i].start, spans[i].end - spans[i].start);
    mix_keys_with(kernel, seed, keys, count, hashes);
}

COMPILE_VOID_KERNELS(hash_short,
                     (const HashSeed *seed, const uint8_t *text, const Span *spans, size_t count,
                      Key16 *keys, uint32_t *hashes),
                     seed, text, spans, count, keys, hashes);

void hash_short_spans(const HashSeed *seed, const uint8_t *text, const Span *spans, size_t count,
                      Key16 *keys, uint32_t *hashes) {
    hash_short[active_kernel](seed, text, spans, count, keys, hashes);
}

/* Writes each span's 32-byte key to `keys32`, and the result of compute_digest() to `digests`. */
static ALWAYS_INLINE void encode_keys32(Kernel kernel, const HashSeed *seed, const uint8_t *text,
                                        const Span *spans, size_t count, uint8_t *keys32,
                                        Key16 *digests) {
    typedef uint8_t Key32 UNALIGNED_VECTOR(KEY32_SIZE);
    uint8_t salt[BLOCK_SIZE]; /* a copy that no store can alias, so it stays in registers */
    memcpy(salt, seed->salt, sizeof salt);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *bytes = text + spans[i].start;
        const size_t length = spans[i].end - spans[i].start;
        const Vector digest = block_hash_nh(kernel, bytes, length, KEY32_SIZE, salt);
        ((Key32 *)keys32)[i] =
            (*(const Key32 *)bytes ^ '\n') & *(const Key32 *)get_prefix_byte_mask(length);
        vector_store(&digests[i], digest);
    }
}

static ALWAYS_INLINE void hash_long_with(Kernel kernel, const HashSeed *restrict seed,
                                         const uint8_t *restrict text, const Span *restrict spans,
                                         size_t count, uint8_t *restrict keys32,
                                         uint32_t *restrict hashes) {
    Key16 digests[BATCH_SIZE];
    for (size_t i = 0; !keys32 && i < count; i++)
        digests[i] =
            compute_digest(kernel, seed, text + spans[i].start, spans[i].end - spans[i].start);
    if (keys32)
        encode_keys32(kernel, seed, text, spans, count, keys32, digests);
    mix_keys_with(kernel, seed, digests, count, hashes);
}

COMPILE_VOID_KERNELS(hash_long,
                     (const HashSeed *seed, const uint8_t *text, const Span *spans, size_t count,
                      uint8_t *keys32, uint32_t *hashes),
                     seed, text, spans, count, keys32, hashes);

void hash_long_spans(const HashSeed *seed, const uint8_t *text, const Span *spans, size_t count,
                     uint8_t *keys32, uint32_t *hashes) {
    assert(count <= BATCH_SIZE);
    hash_long[active_kernel](seed, text, spans, count, keys32, hashes);
}

void words_compute_hashes(Word *words, size_t count) {
    hash_words(hash_get_process_seed(), words, count);
}
