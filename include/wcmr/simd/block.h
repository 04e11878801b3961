/* Byte classification. Each block_match function reads the 64 bytes at `block`, and returns a mask
   in which bit i is set if byte i matches. */
#ifndef WCMR_SIMD_BLOCK_H
#define WCMR_SIMD_BLOCK_H

#include "wcmr/simd/neon.h"
#include "wcmr/simd/x86.h"

/* Matches the bytes equal to `byte`. */
static ALWAYS_INLINE uint64_t block_match_byte([[maybe_unused]] Kernel kernel, const uint8_t *block,
                                               uint8_t byte) {
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE)
        return kernel == KERNEL_AVX512 ? match_byte_avx512(block, byte)
                                       : match_byte_avx2(block, byte);
#elifdef __aarch64__
    if (kernel != KERNEL_PORTABLE)
        return match_byte_neon(block, byte);
#endif
    assert(kernel == KERNEL_PORTABLE);
    uint64_t mask = 0;
    UNROLL
    for (unsigned offset = 0; offset < BLOCK_SIZE; offset += VECTOR_SIZE)
        mask |= (uint64_t)vector_movemask(vector_load(block + offset) == byte) << offset;
    return mask;
}

/* Matches the bytes from `min` to `max`, inclusive. The range must not hold all 256 values. */
static ALWAYS_INLINE uint64_t block_match_range(Kernel kernel, const uint8_t *block, uint8_t min,
                                                uint8_t max) {
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE)
        return kernel == KERNEL_AVX512 ? match_range_avx512(block, min, max)
                                       : match_range_avx2(block, min, max);
#elifdef __aarch64__
    if (kernel != KERNEL_PORTABLE)
        return match_range_neon(block, min, max);
#endif
    VectorMask matches[BLOCK_SIZE / VECTOR_SIZE];
    UNROLL
    for (size_t i = 0; i < LENGTH_OF(matches); i++)
        matches[i] = vector_load(block + i * VECTOR_SIZE) - min <= (uint8_t)(max - min);
    return block_match_byte(kernel, (const uint8_t *)matches, UINT8_MAX);
}

/* Matches the ASCII bytes whose entries in the two tables, indexed by the low and the high nibble,
   have a bit in common: the shuffle-based classification of simdjson. Entries 8 to 15 of
   `by_high_nibble` must be 0. */
static ALWAYS_INLINE uint64_t block_match_nibbles([[maybe_unused]] Kernel kernel,
                                                  const uint8_t *block, Vector by_low_nibble,
                                                  Vector by_high_nibble) {
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE)
        return kernel == KERNEL_AVX512 ? match_nibbles_avx512(block, by_low_nibble, by_high_nibble)
                                       : match_nibbles_avx2(block, by_low_nibble, by_high_nibble);
#elifdef __aarch64__
    if (kernel != KERNEL_PORTABLE)
        return match_nibbles_neon(block, by_low_nibble, by_high_nibble);
#endif
    uint8_t tables[2][VECTOR_SIZE];
    vector_store(tables[0], by_low_nibble);
    vector_store(tables[1], by_high_nibble);
    uint8_t common_bits[BLOCK_SIZE];
    for (size_t i = 0; i < BLOCK_SIZE; i++)
        common_bits[i] = tables[0][block[i] % 16] & tables[1][block[i] / 16];
    return ~block_match_byte(kernel, common_bits, 0);
}

/* Matches the members of a set of ASCII bytes, given as the `ascii` and `by_low_nibble` tables of a
   CharSet. */
static ALWAYS_INLINE uint64_t block_match_set(Kernel kernel, const uint8_t *block,
                                              const bool is_member[256],
                                              const uint8_t by_low_nibble[16]) {
    if (kernel != KERNEL_PORTABLE)
        return block_match_nibbles(kernel, block, vector_load(by_low_nibble),
                                   (Vector){1, 2, 4, 8, 16, 32, 64, 128});
    uint64_t mask = 0;
    for (unsigned group = 0; group < BLOCK_SIZE; group += 8) {
        uint64_t bits = 0;
        UNROLL
        for (unsigned i = 8; i > 0; i--)
            bits = 2 * bits + is_member[block[group + i - 1]];
        mask |= bits << group;
    }
    return mask;
}

/* Returns the prefix XOR: bit i is the parity of bits 0 to i. Applied to a mask of quotes, that
   gives the quoted regions, including opening and excluding closing quotes. */
static ALWAYS_INLINE uint64_t mask_prefix_xor([[maybe_unused]] Kernel kernel, uint64_t mask) {
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE)
        return prefix_xor_avx2(mask);
#elif defined __aarch64__ && defined __ARM_FEATURE_AES
    if (kernel != KERNEL_PORTABLE)
        return prefix_xor_neon(mask);
#endif
    UNROLL
    for (unsigned shift = 1; shift < BLOCK_SIZE; shift *= 2)
        mask ^= mask << shift;
    return mask;
}

/* Copies the padded `text` in whole blocks, so `output` must be padded too. Returns `text.size`.
   The first block is outside the loop, because GCC executes more instructions for a do-while loop.
 */
static ALWAYS_INLINE size_t copy_blocks(uint8_t *output, Bytes text) {
    memcpy(output, text.data, BLOCK_SIZE);
    for (size_t offset = BLOCK_SIZE; __builtin_expect(offset < text.size, false);
         offset += BLOCK_SIZE)
        memcpy(output + offset, text.data + offset, BLOCK_SIZE);
    return text.size;
}

/* Copies `block` to `output` without the bytes whose bits are set in `deleted`, as VPCOMPRESSB
   does. Those bytes must lie inside a padded text. May write 64 bytes past the offset of the last
   of them. */
static ALWAYS_INLINE void block_compress_bytes([[maybe_unused]] Kernel kernel, uint8_t *output,
                                               const uint8_t *block, uint64_t deleted) {
#ifdef __x86_64__
    if (kernel == KERNEL_AVX512) {
        compress_bytes_avx512(output, block, deleted);
        return;
    }
#elifdef __aarch64__
    if (kernel != KERNEL_PORTABLE) {
        compress_bytes_neon(output, block, deleted);
        return;
    }
#endif
    memcpy(output, block, BLOCK_SIZE);
    for (; deleted; deleted &= deleted - 1, output--)
        memcpy(output + mask_find_lowest(deleted), block + mask_find_lowest(deleted) + 1,
               BLOCK_SIZE);
}

/* Whether all `size` bytes, a constant multiple of 64, are ASCII other than NUL. */
static ALWAYS_INLINE bool blocks_are_ascii_without_nul([[maybe_unused]] Kernel kernel,
                                                       const uint8_t *blocks, size_t size) {
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE)
        return is_ascii_without_nul_avx2(blocks, size);
#elifdef __aarch64__
    if (kernel != KERNEL_PORTABLE)
        return is_ascii_without_nul_neon(blocks, size);
#endif
    VectorMask matches = {};
#pragma GCC unroll 16
    for (size_t offset = 0; offset < size; offset += VECTOR_SIZE)
        matches |= vector_match_nul_or_non_ascii(vector_load(blocks + offset));
    return !vector_has_match(matches);
}

#endif
