/* Conversion of bitmasks to arrays of indexes (selection vectors). */
#ifndef WCMR_SIMD_INDEXES_H
#define WCMR_SIMD_INDEXES_H

#include "wcmr/simd/block.h"

/* As mask_find_lowest(), but `mask` may be 0, for which the result is unspecified. Branchless. */
static ALWAYS_INLINE size_t mask_find_lowest_unchecked([[maybe_unused]] Kernel kernel,
                                                       uint64_t mask) {
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE)
        return count_trailing_zeros_avx2(mask);
#elifdef __aarch64__
    if (kernel != KERNEL_PORTABLE)
        return (size_t)__builtin_ctzg(mask, BLOCK_SIZE);
#endif
    return mask_find_lowest(mask | (uint64_t)1 << (BLOCK_SIZE - 1));
}

/* As mask_popcount(), for loops that are hot in the portable kernel too. On x86-64, GCC compiles
   the builtin there to a call of __popcountdi2(), so this uses sideways addition. */
static ALWAYS_INLINE size_t mask_popcount_with([[maybe_unused]] Kernel kernel, uint64_t mask) {
#ifdef __x86_64__
    if (kernel == KERNEL_PORTABLE) {
        mask -= mask >> 1 & 0x5555555555555555U;
        mask = (mask & 0x3333333333333333U) + (mask >> 2 & 0x3333333333333333U);
        return ((mask + (mask >> 4)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U >> 56;
    }
#endif
    return mask_popcount(mask);
}

/* As mask_popcount(), for a `mask` below 256. Baseline x86-64 and AArch64 have no popcount
   instruction for general registers. */
static ALWAYS_INLINE size_t mask_popcount8(Kernel kernel, unsigned mask) {
    assert(mask <= UINT8_MAX);
    return kernel == KERNEL_AVX2 || kernel == KERNEL_AVX512 ? (size_t)__builtin_popcount(mask)
                                                            : bit_tables.popcounts[mask];
}

/* Writes `base` + i to `indexes` for each set bit i, in ascending order, and returns the end of the
   output. May write 16 elements beyond it. The loop tests for the end once per `unroll_count` bits,
   a constant of at most 16, which should cover a typical mask. */
static ALWAYS_INLINE uint32_t *mask_to_indexes32([[maybe_unused]] Kernel kernel, uint32_t *indexes,
                                                 uint64_t mask, size_t base, size_t unroll_count) {
    uint32_t *const end = indexes + mask_popcount_with(kernel, mask);
#ifdef __x86_64__
    if (kernel == KERNEL_AVX512) {
        mask_to_indexes32_avx512(indexes, mask, (uint32_t)base);
        return end;
    }
#endif
    do {
#pragma GCC unroll 16
        for (size_t i = 0; i < unroll_count; i++, mask &= mask - 1)
            *indexes++ = (uint32_t)(base + mask_find_lowest_unchecked(kernel, mask));
    } while (indexes < end);
    return end;
}

/* As mask_to_indexes32(), for dense masks. All lanes of `*base` hold the index of bit 0, and are
   advanced by 64. May write 64 elements. A loop over the set bits would end in a branch
   misprediction nearly every time, so this looks up 8 bits at a time in a table. */
static ALWAYS_INLINE uint16_t *mask_to_indexes16([[maybe_unused]] Kernel kernel, uint16_t *indexes,
                                                 uint64_t mask, IndexVector *base) {
#ifdef __x86_64__
    if (kernel == KERNEL_AVX512)
        return mask_to_indexes16_avx512(indexes, mask, base);
#elifdef __aarch64__
    if (kernel != KERNEL_PORTABLE)
        return mask_to_indexes16_neon(indexes, mask, base);
#endif
    const IndexVector step = bit_tables.step;
    UNROLL
    for (unsigned shift = 0; shift < BLOCK_SIZE; shift += 8) {
        /* The byte offset of the table entry, by one rotation and one AND. */
        const unsigned rotation = (shift - 4) % 64;
        const size_t offset =
            (mask >> rotation | mask << (64 - rotation)) & 0xFF * sizeof(IndexVector);
        const Vector entry = vector_load((const uint8_t *)bit_tables.indexes + offset);
        vector_store(indexes, (Vector)((IndexVector)entry + *base));
        indexes += kernel == KERNEL_AVX2 ? mask_popcount(offset)
                                         : bit_tables.popcounts[offset / sizeof(IndexVector)];
        *base += step;
    }
    return indexes;
}

/* Writes to `indexes` the index of each of the `size` `bytes` that equals `value`, and returns
   their number. Both arrays need 64 elements of padding, which are overwritten. */
static ALWAYS_INLINE size_t find_byte_indexes(Kernel kernel, uint8_t *bytes, size_t size,
                                              uint8_t value, uint16_t *indexes) {
    memset(bytes + size, ~value, BLOCK_SIZE);
    uint16_t *end = indexes;
    IndexVector base = {};
    for (size_t i = 0; i < size; i += BLOCK_SIZE)
        end = mask_to_indexes16(kernel, end, block_match_byte(kernel, bytes + i, value), &base);
    return (size_t)(end - indexes);
}

#endif
