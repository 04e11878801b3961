/* 16-byte vectors in the compiler's generic vector types. They compile to SSE2 or NEON, which every
   x86-64 or AArch64 CPU has, so they need no dispatch. */
#ifndef WCMR_SIMD_VECTOR_H
#define WCMR_SIMD_VECTOR_H

#include "wcmr/simd/dispatch.h"
#include "wcmr/simd/mask.h"

#ifdef __SSE2__
#include <emmintrin.h>
#elifdef __aarch64__
#include <arm_neon.h>
#endif

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_POINTER__ != 8
#error "wc-mr needs a 64-bit little-endian machine"
#endif

#define UNROLL _Pragma("GCC unroll 8")

enum { VECTOR_SIZE = 16 };

typedef uint8_t Vector __attribute__((vector_size(VECTOR_SIZE)));
typedef int8_t VectorMask __attribute__((vector_size(VECTOR_SIZE))); /* 0 or -1 per byte */
typedef uint32_t Vector32 __attribute__((vector_size(VECTOR_SIZE)));
typedef uint64_t Vector64 __attribute__((vector_size(VECTOR_SIZE)));
typedef uint16_t IndexVector __attribute__((vector_size(VECTOR_SIZE)));

#define VECTOR_INDEXES ((Vector){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})

static inline Vector vector_load(const void *source) {
    Vector vector;
    memcpy(&vector, source, sizeof vector);
    return vector;
}

static inline void vector_store(void *destination, Vector vector) {
    memcpy(destination, &vector, sizeof vector);
}

static inline uint64_t load64(const void *source) {
    uint64_t value;
    memcpy(&value, source, sizeof value);
    return value;
}

#ifdef __aarch64__
/* NEON has no movemask instruction. Instead byte i keeps only bit i % 8, and three rounds of
   pairwise addition pack eight bytes into one. This is the first round. */
static inline uint8x16_t pack_match_pairs_neon(uint8x16_t low, uint8x16_t high) {
    const uint8x16_t bit_weights = (uint8x16_t)vdupq_n_u64(0x8040201008040201U);
    return vpaddq_u8(low & bit_weights, high & bit_weights);
}

/* Returns a mask with four bits for each byte of `matches`, which takes only one SHRN. */
static inline uint64_t get_nibble_mask_neon(VectorMask matches) {
    return vget_lane_u64((uint64x1_t)vshrn_n_u16((uint16x8_t)matches, 4), 0);
}
#endif

/* Packs a comparison result into a bitmask, as PMOVMSKB does: bit i is set if byte i matched. Where
   they suffice, vector_has_match() and vector_count_leading_matches() are faster with NEON. */
static inline unsigned vector_movemask(VectorMask matches) {
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)matches);
#elifdef __aarch64__
    const uint8x16_t pairs = pack_match_pairs_neon((uint8x16_t)matches, (uint8x16_t)matches);
    const uint8x16_t nibbles = vpaddq_u8(pairs, pairs);
    return vgetq_lane_u16((uint16x8_t)vpaddq_u8(nibbles, nibbles), 0);
#else
    /* Byte i keeps only bit i % 8, and the multiplication sums eight bytes into the top one. */
    const Vector64 bits = (Vector64)matches & 0x8040201008040201U;
    const uint64_t add_bytes = 0x0101010101010101U;
    return (unsigned)(bits[0] * add_bytes >> 56 | bits[1] * add_bytes >> 56 << 8);
#endif
}

/* As vector_movemask(), for the 32 bytes of `low` and `high`. */
static inline uint32_t vector_movemask_pair(VectorMask low, VectorMask high) {
#ifdef __aarch64__
    const uint8x16_t pairs = pack_match_pairs_neon((uint8x16_t)low, (uint8x16_t)high);
    const uint8x16_t nibbles = vpaddq_u8(pairs, pairs);
    return vgetq_lane_u32((uint32x4_t)vpaddq_u8(nibbles, nibbles), 0);
#else
    return vector_movemask(low) | vector_movemask(high) << VECTOR_SIZE;
#endif
}

static inline bool vector_has_match(VectorMask matches) {
#ifdef __aarch64__
    return get_nibble_mask_neon(matches) != 0;
#else
    return vector_movemask(matches) != 0;
#endif
}

/* Returns the index of the first byte that did not match, or 16 if all did. */
static inline unsigned vector_count_leading_matches(VectorMask matches) {
#ifdef __aarch64__
    return (unsigned)__builtin_ctzg(~get_nibble_mask_neon(matches), 64) / 4;
#else
    return (unsigned)__builtin_ctz(~vector_movemask(matches));
#endif
}

/* As vector_movemask(), with one bit for each of the eight 32-bit lanes of `low` and `high`. */
static inline unsigned vector_movemask32(VectorMask low, VectorMask high) {
#ifdef __SSE2__
    const __m128i halves = _mm_packs_epi32((__m128i)low, (__m128i)high);
    return (unsigned)_mm_movemask_epi8(_mm_packs_epi16(halves, _mm_setzero_si128()));
#elifdef __aarch64__
    const uint16x8_t bit_weights = {1, 2, 4, 8, 16, 32, 64, 128};
    return vaddvq_u16(vuzp1q_u16((uint16x8_t)low, (uint16x8_t)high) & bit_weights);
#else
    const Vector32 bits =
        ((Vector32)low & (Vector32){1, 2, 4, 8}) | ((Vector32)high & (Vector32){16, 32, 64, 128});
    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

/* Returns 64 bytes, of which the first `count` are 0xFF and the others 0, to AND with a load. */
static inline const uint8_t *get_prefix_byte_mask(size_t count) {
    static alignas(64) const int64_t masks[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    assert(count <= sizeof masks / 2);
    return (const uint8_t *)masks + sizeof masks / 2 - count;
}

/* Loads 16 bytes, from `offset`, of the hash table key of a padded `word` whose `length` is at most
   64. The key is the word with each byte XORed with LF, zero-extended. No word contains LF, so no
   byte of it becomes 0: equal keys imply equal lengths, and no key is all zero. */
static inline Vector vector_load_key(const uint8_t *word, size_t length, size_t offset) {
    return (vector_load(word + offset) ^ '\n') & vector_load(get_prefix_byte_mask(length) + offset);
}

/* As vector_movemask(), for the first `size` bytes only. */
static inline unsigned vector_movemask_prefix(VectorMask matches, size_t size) {
    return vector_movemask(matches) & ((1U << size_min(size, VECTOR_SIZE)) - 1);
}

static inline bool vectors_are_equal(Vector a, Vector b) {
#ifdef __SSE2__
    return vector_movemask(a == b) == 0xFFFF;
#elifdef __aarch64__
    const uint32x4_t difference = (uint32x4_t)(a ^ b);
    return vgetq_lane_u64((uint64x2_t)vpmaxq_u32(difference, difference), 0) == 0;
#else
    const Vector64 difference = (Vector64)(a ^ b);
    return (difference[0] | difference[1]) == 0;
#endif
}

/* As memcpy(), for padded memory. Copies whole vectors, and at least two, so most words need no
   loop. */
static inline void vector_copy(uint8_t *destination, const uint8_t *source, size_t size) {
    vector_store(destination, vector_load(source));
    vector_store(destination + VECTOR_SIZE, vector_load(source + VECTOR_SIZE));
    for (size_t offset = (size_t)2 * VECTOR_SIZE; offset < size; offset += VECTOR_SIZE)
        vector_store(destination + offset, vector_load(source + offset));
}

static inline VectorMask vector_match_nul_or_non_ascii(Vector bytes) {
    return (VectorMask)bytes <= 0;
}

/* Whether the vector predicate `match` holds for any byte of the padded `text`. Up to 32 bytes need
   no loop. */
static ALWAYS_INLINE bool has_matching_byte(Bytes text, VectorMask (*match)(Vector)) {
    size_t offset = 0;
    for (; offset + 2 * sizeof(Vector) < text.size; offset += VECTOR_SIZE)
        if (vector_has_match(match(vector_load(text.data + offset))))
            return true;
    const uint64_t tail_matches =
        vector_movemask_pair(match(vector_load(text.data + offset)),
                             match(vector_load(text.data + offset + VECTOR_SIZE)));
    return tail_matches & (((uint64_t)1 << (text.size - offset)) - 1);
}

/* As has_matching_byte(), with one branch per 64 bytes, for long texts. */
static ALWAYS_INLINE bool has_matching_byte_long(Bytes text, VectorMask (*match)(Vector)) {
    enum { STRIDE = 4 * VECTOR_SIZE };
    for (; text.size > STRIDE; text = bytes_slice(text, STRIDE, text.size)) {
        VectorMask any_matches = {};
        UNROLL
        for (size_t offset = 0; offset < STRIDE; offset += VECTOR_SIZE)
            any_matches |= match(vector_load(text.data + offset));
        if (vector_has_match(any_matches))
            return true;
    }
    return has_matching_byte(text, match);
}

/* Lookup tables indexed by 8 bits of a mask. */
typedef struct {
    IndexVector indexes[256]; /* of the set bits */
    uint8_t popcounts[256];
    IndexVector step; /* 8 in each lane; were it constant, GCC would materialize each multiple */
} BitTables;

extern BitTables bit_tables;

#endif
