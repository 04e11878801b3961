/* Comparison and hashing of keys, for hash tables and sorting. */
#ifndef WCMR_SIMD_KEYS_H
#define WCMR_SIMD_KEYS_H

#include "wcmr/simd/neon.h"
#include "wcmr/simd/x86.h"

/* Compares each 32-bit lane of `block` with `pattern`, whose `size` is 16 or 32 bytes and which is
   repeated to fill a block. The bit order of the result depends on the kernel: see
   block_get_pattern_bits(). */
static ALWAYS_INLINE uint32_t block_match_pattern([[maybe_unused]] Kernel kernel,
                                                  const uint8_t *block, const uint8_t *pattern,
                                                  size_t size) {
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE)
        return kernel == KERNEL_AVX512 ? match_pattern_avx512(block, pattern, size)
                                       : match_pattern_avx2(block, pattern, size);
#elifdef __aarch64__
    if (kernel != KERNEL_PORTABLE)
        return match_pattern_neon(block, pattern, size);
#endif
    VectorMask matches[BLOCK_SIZE / VECTOR_SIZE];
    UNROLL
    for (size_t offset = 0; offset < BLOCK_SIZE; offset += VECTOR_SIZE)
        matches[offset / VECTOR_SIZE] =
            (VectorMask)((Vector32)vector_load(block + offset) ==
                         (Vector32)vector_load(pattern + offset % size));
    return vector_movemask32(matches[0], matches[1]) | vector_movemask32(matches[2], matches[3])
                                                           << 8;
}

/* Returns the bits that block_match_pattern() sets if the `size` bytes at `offset` in the block
   match. Both must be multiples of 4. */
static ALWAYS_INLINE uint32_t block_get_pattern_bits(Kernel kernel, size_t offset, size_t size) {
    uint32_t bits = 0;
    UNROLL
    for (size_t lane = offset / 4; lane < (offset + size) / 4; lane++) {
        /* AVX2 packs lanes to two bytes, which swaps the second and third quarter of the block. */
        const size_t packed_lane = (lane & 3) | (lane & 4) << 1 | (lane & 8) >> 1;
        /* NEON transposes the four lanes of the four vectors. */
        const size_t transposed_lane = lane % 4 * 4 + lane / 4;
        bits |= 1U << (kernel == KERNEL_AVX2   ? 2 * packed_lane
                       : kernel == KERNEL_NEON ? 2 * transposed_lane
                                               : lane);
    }
    return bits;
}

/* Bit i is set if `values[i]` equals `value`, for eight uint32_t. */
static ALWAYS_INLINE unsigned match_uint32x8([[maybe_unused]] Kernel kernel, const void *values,
                                             uint32_t value) {
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE)
        return match_uint32x8_avx2(values, value);
#endif
    return vector_movemask32(
        (VectorMask)((Vector32)vector_load(values) == value),
        (VectorMask)((Vector32)vector_load((const Vector *)values + 1) == value));
}

/* Whether the first `size` bytes of the padded strings `a` and `b` are equal. Reads as little past
   them as possible, to avoid touching another cache line. */
static ALWAYS_INLINE bool prefixes_are_equal([[maybe_unused]] Kernel kernel, const uint8_t *a,
                                             const uint8_t *b, size_t size) {
    if (size <= VECTOR_SIZE)
        return vector_count_leading_matches(vector_load(a) == vector_load(b)) >= size;
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE)
        return prefixes_are_equal_avx2(a, b, size);
#endif
    const size_t last = size - VECTOR_SIZE;
    Vector difference = vector_load(a + last) ^ vector_load(b + last);
    for (size_t offset = 0; offset < last; offset += VECTOR_SIZE)
        difference |= vector_load(a + offset) ^ vector_load(b + offset);
    return vectors_are_equal(difference, (Vector){});
}

/* A variant of UMAC's NH hash, on the first `size` bytes of `block`, zero-extended: XORs them with
   the random `key`, multiplies adjacent 32-bit lanes, and sums the products into two 64-bit lanes.
   `max_size`, a constant 32 or 64, is an upper bound on `size` that saves loads and does not affect
   the result. */
static ALWAYS_INLINE Vector block_hash_nh([[maybe_unused]] Kernel kernel, const uint8_t *block,
                                          size_t size, size_t max_size,
                                          const uint8_t key[BLOCK_SIZE]) {
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE)
        return kernel == KERNEL_AVX512 ? hash_nh_avx512(block, size, key)
                                       : hash_nh_avx2(block, size, max_size, key);
#elifdef __aarch64__
    if (kernel != KERNEL_PORTABLE)
        return hash_nh_neon(block, size, max_size, key);
#endif
    uint64_t sums[2] = {};
    UNROLL
    for (size_t offset = 0; offset < BLOCK_SIZE; offset += 8) {
        const uint64_t bytes =
            offset < max_size ? load64(block + offset) & load64(get_prefix_byte_mask(size) + offset)
                              : 0;
        const uint64_t keyed = bytes ^ load64(key + offset);
        sums[offset / 8 % 2] += (keyed & UINT32_MAX) * (keyed >> 32);
    }
    return vector_load(sums);
}

#endif
