/* Scalar bit manipulation, with no intrinsics. A block is 64 bytes of input, and its mask is a
   uint64_t in which bit i corresponds to byte i. */
#ifndef WCMR_SIMD_MASK_H
#define WCMR_SIMD_MASK_H

#include "wcmr/base.h"

enum { BLOCK_SIZE = 64 };

/* Returns a mask of the lowest `count` bits, or of all if `count` exceeds 64. */
static inline uint64_t mask_prefix(size_t count) {
    return count < BLOCK_SIZE ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

/* Returns bit 63, which `mask << 1` carries into the mask of the next block. */
static inline uint64_t mask_carry_out(uint64_t mask) {
    return mask >> (BLOCK_SIZE - 1);
}

static inline size_t mask_popcount(uint64_t mask) {
    return (size_t)__builtin_popcountll(mask);
}

/* Returns the index of the lowest set bit. `mask` must not be 0. */
static inline size_t mask_find_lowest(uint64_t mask) {
    return (size_t)__builtin_ctzll(mask);
}

/* Returns the index of the highest set bit. `mask` must not be 0. */
static inline size_t mask_find_highest(uint64_t mask) {
    return BLOCK_SIZE - 1 - (size_t)__builtin_clzll(mask);
}

/* Returns the bits below the lowest set bit, or all bits if `mask` is 0. */
static inline uint64_t mask_below_lowest(uint64_t mask) {
    return ~mask & (mask - 1);
}

/* Returns the bit just past each run of set bits in `runs` that contains a bit of `markers`, by
   carry propagation in `runs + markers` (ScanThru in Parabix). `markers` must be a subset of
   `runs`. `*carry` links consecutive blocks, and is false before the first. */
static ALWAYS_INLINE uint64_t mask_find_run_ends(uint64_t runs, uint64_t markers, bool *carry) {
    const uint64_t partial_sum = runs + markers;
    const uint64_t sum = partial_sum + *carry;
    *carry = (partial_sum < runs) | (sum < partial_sum);
    return sum & ~runs;
}

/* All bits set if `condition` holds, else none. The empty asm hides that from the compiler, which
   would otherwise turn arithmetic on the mask back into an unpredictable branch. */
static inline uint64_t broadcast_bit(bool condition) {
    uint64_t mask = -(uint64_t)condition;
    __asm__("" : "+r"(mask));
    return mask;
}

/* Branchless `?:`, for an unpredictable `condition`. */
static inline uint32_t select_branchless(bool condition, uint32_t if_true, uint32_t if_false) {
    return if_false ^ ((if_true ^ if_false) & (uint32_t)broadcast_bit(condition));
}

#endif
