/* The NEON versions of the primitives. Each is documented with the function of a similar name that
   calls it. Those on a single vector need no dispatch, and are in vector.h. */
#ifndef WCMR_SIMD_NEON_H
#define WCMR_SIMD_NEON_H

#include "wcmr/simd/vector.h"

#ifdef __aarch64__
#include <arm_neon.h>

enum { VECTORS_PER_BLOCK = BLOCK_SIZE / VECTOR_SIZE };

/* ---- Byte classification ---- */

static inline uint64_t movemask_neon(const uint8x16_t matches[VECTORS_PER_BLOCK]) {
    const uint8x16_t nibbles = vpaddq_u8(pack_match_pairs_neon(matches[0], matches[1]),
                                         pack_match_pairs_neon(matches[2], matches[3]));
    return vgetq_lane_u64((uint64x2_t)vpaddq_u8(nibbles, nibbles), 0);
}

static ALWAYS_INLINE uint64_t match_byte_neon(const uint8_t *block, uint8_t byte) {
    uint8x16_t matches[VECTORS_PER_BLOCK];
    UNROLL
    for (size_t i = 0; i < VECTORS_PER_BLOCK; i++)
        matches[i] = vceqq_u8(vld1q_u8(block + i * VECTOR_SIZE), vdupq_n_u8(byte));
    return movemask_neon(matches);
}

static ALWAYS_INLINE uint64_t match_range_neon(const uint8_t *block, uint8_t min, uint8_t max) {
    uint8x16_t matches[VECTORS_PER_BLOCK];
    UNROLL
    for (size_t i = 0; i < VECTORS_PER_BLOCK; i++)
        matches[i] =
            vcleq_u8(vld1q_u8(block + i * VECTOR_SIZE) - min, vdupq_n_u8((uint8_t)(max - min)));
    return movemask_neon(matches);
}

static ALWAYS_INLINE uint64_t match_nibbles_neon(const uint8_t *block, Vector by_low_nibble,
                                                 Vector by_high_nibble) {
    uint8x16_t matches[VECTORS_PER_BLOCK];
    UNROLL
    for (size_t i = 0; i < VECTORS_PER_BLOCK; i++) {
        const uint8x16_t bytes = vld1q_u8(block + i * VECTOR_SIZE);
        matches[i] = vtstq_u8(vqtbl1q_u8((uint8x16_t)by_low_nibble, bytes & 0x0F),
                              vqtbl1q_u8((uint8x16_t)by_high_nibble, bytes >> 4));
        /* Clang would otherwise split CMTST in two, to merge it with the AND that follows. */
        __asm__("" : "+w"(matches[i]));
    }
    return movemask_neon(matches);
}

/* As signed bytes, exactly the ASCII characters other than NUL are positive. Two accumulators halve
   the dependency chain. */
static ALWAYS_INLINE bool is_ascii_without_nul_neon(const uint8_t *blocks, size_t size) {
    const int8_t *const bytes = (const int8_t *)blocks;
    int8x16_t even = vld1q_s8(bytes);
    int8x16_t odd = vld1q_s8(bytes + VECTOR_SIZE);
    UNROLL
    for (size_t i = 2; i < size / VECTOR_SIZE; i += 2) {
        even = vminq_s8(even, vld1q_s8(bytes + i * VECTOR_SIZE));
        odd = vminq_s8(odd, vld1q_s8(bytes + (i + 1) * VECTOR_SIZE));
    }
    return !vector_has_match((VectorMask)vclezq_s8(vminq_s8(even, odd)));
}

/* PMULL is in the optional AES extension, which every Apple CPU has. */
#ifdef __ARM_FEATURE_AES
static inline uint64_t prefix_xor_neon(uint64_t mask) {
    return vgetq_lane_u64(vreinterpretq_u64_p128(vmull_p64(mask, UINT64_MAX)), 0);
}
#endif

/* ---- Indexes and compression, by a table lookup for each byte of a mask ---- */

/* Returns the prefix sums of the popcounts of the bytes of `mask`: byte i of the result is the
   number of set bits in bytes 0 to i. */
static inline uint64_t sum_byte_popcounts_neon(uint64_t mask) {
    return vget_lane_u64((uint64x1_t)vcnt_u8(vcreate_u8(mask)), 0) * 0x0101010101010101U;
}

static ALWAYS_INLINE uint16_t *mask_to_indexes16_neon(uint16_t *indexes, uint64_t mask,
                                                      IndexVector *base) {
    uint8_t *const output = (uint8_t *)indexes;
    uint64_t ends = sum_byte_popcounts_neon(mask) * sizeof *indexes; /* byte offsets, up to 128 */
    /* Clang would otherwise multiply a second time, for the shifted `ends`. */
    __asm__("" : "+r"(ends));
    UNROLL
    for (unsigned shift = 0; shift < BLOCK_SIZE; shift += 8) {
        vector_store(output + (uint8_t)(ends << 8 >> shift),
                     (Vector)(bit_tables.indexes[(uint8_t)(mask >> shift)] + *base));
        *base += 8;
        /* Keeps the increment, in place of a register for each multiple of 8. */
        __asm__("" : "+w"(*base));
    }
    return (uint16_t *)(output + (ends >> 56));
}

static ALWAYS_INLINE void compress_bytes_neon(uint8_t *output, const uint8_t *block,
                                              uint64_t deleted) {
    const uint64_t starts = sum_byte_popcounts_neon(~deleted) << 8;
    UNROLL
    for (unsigned offset = 0; offset < BLOCK_SIZE; offset += 8) {
        const uint8x8_t kept_indexes =
            vmovn_u16((uint16x8_t)bit_tables.indexes[(uint8_t)(~deleted >> offset)]);
        vst1_u8(output + (uint8_t)(starts >> offset),
                vtbl1_u8(vld1_u8(block + offset), kept_indexes));
    }
}

/* ---- Keys ---- */

/* SLI (shift left and insert) merges the four comparisons, so that each owns two bits of every
   byte. One TBL then gathers a byte from each 32-bit lane, which is faster than a horizontal
   addition. */
static ALWAYS_INLINE uint32_t match_pattern_neon(const uint8_t *block, const uint8_t *pattern,
                                                 size_t size) {
    uint8x16_t matches[VECTORS_PER_BLOCK];
    UNROLL
    for (size_t i = 0; i < VECTORS_PER_BLOCK; i++)
        matches[i] = (uint8x16_t)vceqq_u32((uint32x4_t)vld1q_u8(block + i * VECTOR_SIZE),
                                           (uint32x4_t)vld1q_u8(pattern + i * VECTOR_SIZE % size));
    const uint8x16_t low = vsliq_n_u8(matches[0], matches[1], 2);
    const uint8x16_t high = vsliq_n_u8(matches[2], matches[3], 2);
    const uint8x16_t merged = vsliq_n_u8(low, high, 4);
    return vgetq_lane_u32((uint32x4_t)vqtbl1q_u8(merged, (uint8x16_t){0, 4, 8, 12}), 0);
}

/* UZP separates the factors of two vectors for UMLAL. The second half of the block comes first, so
   that its sums are loop-invariant if `max_size` is 32. */
static ALWAYS_INLINE Vector hash_nh_neon(const uint8_t *block, size_t size, size_t max_size,
                                         const uint8_t *key) {
    uint64x2_t sums = {};
    UNROLL
    for (size_t half = 2; half-- > 0;) {
        uint8x16_t keyed[2];
        UNROLL
        for (size_t i = 0; i < 2; i++) {
            const size_t offset = (2 * half + i) * VECTOR_SIZE;
            keyed[i] = vld1q_u8(key + offset);
            if (offset < max_size)
                keyed[i] ^=
                    vld1q_u8(block + offset) & vld1q_u8(get_prefix_byte_mask(size) + offset);
        }
        const uint32x4_t even = vuzp1q_u32((uint32x4_t)keyed[0], (uint32x4_t)keyed[1]);
        const uint32x4_t odd = vuzp2q_u32((uint32x4_t)keyed[0], (uint32x4_t)keyed[1]);
        sums = vmlal_high_u32(vmlal_u32(sums, vget_low_u32(even), vget_low_u32(odd)), even, odd);
    }
    return (Vector)sums;
}

/* ---- 64-bit integers ---- */

/* All bits of 32-bit lane i are set if `values[i]` is less than `limit`, for four values. */
static ALWAYS_INLINE uint32x4_t compare_less_int64x4_neon(const int64_t *values, int64_t limit) {
    const int64x2_t limits = vdupq_n_s64(limit);
    return vuzp1q_u32((uint32x4_t)vcltq_s64(vld1q_s64(values), limits),
                      (uint32x4_t)vcltq_s64(vld1q_s64(values + 2), limits));
}

static ALWAYS_INLINE unsigned compare_less_neon(const int64_t *values, int64_t limit) {
    return vector_movemask32((VectorMask)compare_less_int64x4_neon(values, limit),
                             (VectorMask)compare_less_int64x4_neon(values + 4, limit));
}

/* A true comparison is -1, so the sum is the negated count. */
static ALWAYS_INLINE size_t count_less_neon(const int64_t *values, size_t count, int64_t limit) {
    const int64x2_t limits = vdupq_n_s64(limit);
    uint64x2_t sums = {};
    UNROLL
    for (size_t i = 0; i < count; i += 4)
        sums +=
            vcltq_s64(vld1q_s64(values + i), limits) + vcltq_s64(vld1q_s64(values + i + 2), limits);
    return -vaddvq_u64(sums);
}

#endif

#endif
