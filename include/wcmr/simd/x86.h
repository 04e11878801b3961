/* The AVX2 and AVX-512 versions of the primitives. Each is documented with the function of a
   similar name that calls it. They are not ALWAYS_INLINE, because a caller that all kernels share
   lacks their target attribute until it is itself inlined. */
#ifndef WCMR_SIMD_X86_H
#define WCMR_SIMD_X86_H

#include "wcmr/simd/vector.h"

#ifdef __x86_64__
#include <immintrin.h>

/* ---- AVX2. The AVX-512 kernel calls these too where it has no version of its own. ---- */

AVX2 static inline __m256i load_avx2(const uint8_t *source) {
    return _mm256_loadu_si256((const void *)source);
}

AVX2 static inline uint64_t movemask_avx2(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

AVX2 static inline uint64_t match_byte_avx2(const uint8_t *block, uint8_t byte) {
    const __m256i repeated = _mm256_set1_epi8((char)byte);
    return movemask_avx2(_mm256_cmpeq_epi8(load_avx2(block), repeated),
                         _mm256_cmpeq_epi8(load_avx2(block + sizeof repeated), repeated));
}

/* AVX2 has only signed comparisons, so the range is shifted to start at -128. */
AVX2 static inline uint64_t match_range_avx2(const uint8_t *block, uint8_t min, uint8_t max) {
    const __m256i shift = _mm256_set1_epi8((char)(0x80 - min));
    const __m256i limit = _mm256_set1_epi8((char)(0x81 + max - min));
    return movemask_avx2(
        _mm256_cmpgt_epi8(limit, _mm256_add_epi8(load_avx2(block), shift)),
        _mm256_cmpgt_epi8(limit, _mm256_add_epi8(load_avx2(block + sizeof shift), shift)));
}

AVX2 static inline __m256i mismatch_nibbles_avx2(__m256i bytes, Vector by_low_nibble,
                                                 Vector by_high_nibble) {
    const __m256i high = _mm256_srli_epi16(bytes, 4) & _mm256_set1_epi8(0x0F);
    const __m256i common_bits =
        _mm256_shuffle_epi8(_mm256_broadcastsi128_si256((__m128i)by_low_nibble), bytes) &
        _mm256_shuffle_epi8(_mm256_broadcastsi128_si256((__m128i)by_high_nibble), high);
    return _mm256_cmpeq_epi8(common_bits, _mm256_setzero_si256());
}

AVX2 static inline uint64_t match_nibbles_avx2(const uint8_t *block, Vector by_low_nibble,
                                               Vector by_high_nibble) {
    return ~movemask_avx2(
        mismatch_nibbles_avx2(load_avx2(block), by_low_nibble, by_high_nibble),
        mismatch_nibbles_avx2(load_avx2(block + sizeof(__m256i)), by_low_nibble, by_high_nibble));
}

/* As signed bytes, exactly the ASCII characters other than NUL are positive. */
AVX2 static inline bool is_ascii_without_nul_avx2(const uint8_t *blocks, size_t size) {
    __m256i minimums = load_avx2(blocks);
    UNROLL
    for (size_t offset = sizeof minimums; offset < size; offset += sizeof minimums)
        minimums = _mm256_min_epi8(minimums, load_avx2(blocks + offset));
    return _mm256_movemask_epi8(_mm256_cmpgt_epi8(minimums, _mm256_setzero_si256())) == -1;
}

AVX2 static inline uint32_t match_pattern_avx2(const uint8_t *block, const uint8_t *pattern,
                                               size_t size) {
    const __m256i repeated = size == sizeof(__m128i)
                                 ? _mm256_broadcastsi128_si256((__m128i)vector_load(pattern))
                                 : load_avx2(pattern);
    const __m256i low = _mm256_cmpeq_epi32(load_avx2(block), repeated);
    const __m256i high = _mm256_cmpeq_epi32(load_avx2(block + sizeof repeated), repeated);
    return (uint32_t)_mm256_movemask_epi8(_mm256_packs_epi32(low, high));
}

/* The first and the last 32 bytes may overlap. BZHI discards mismatches beyond `size`. */
AVX2 static inline bool prefixes_are_equal_avx2(const uint8_t *a, const uint8_t *b, size_t size) {
    const size_t step = sizeof(__m256i);
    const size_t last = size_max(size, step) - step;
    __m256i equal = _mm256_cmpeq_epi8(load_avx2(a), load_avx2(b)) &
                    _mm256_cmpeq_epi8(load_avx2(a + last), load_avx2(b + last));
    for (size_t offset = step; __builtin_expect(offset < last, false); offset += step)
        equal &= _mm256_cmpeq_epi8(load_avx2(a + offset), load_avx2(b + offset));
    return !_bzhi_u32(~(unsigned)_mm256_movemask_epi8(equal), (unsigned)(size - last));
}

AVX2 static inline unsigned match_uint32x8_avx2(const void *values, uint32_t value) {
    const __m256i equal = _mm256_cmpeq_epi32(load_avx2(values), _mm256_set1_epi32((int)value));
    return (unsigned)_mm256_movemask_ps((__m256)equal);
}

AVX2 static inline unsigned compare_less_avx2(const int64_t *values, int64_t limit) {
    const __m256i limits = _mm256_set1_epi64x(limit);
    const __m256i low = _mm256_cmpgt_epi64(limits, load_avx2((const uint8_t *)values));
    const __m256i high = _mm256_cmpgt_epi64(limits, load_avx2((const uint8_t *)(values + 4)));
    return (unsigned)(_mm256_movemask_pd((__m256d)low) | _mm256_movemask_pd((__m256d)high) << 4);
}

/* Packing two comparisons permutes their lanes, which a count can ignore. */
AVX2 static inline size_t count_less_avx2(const int64_t *values, size_t count, int64_t limit) {
    const __m256i limits = _mm256_set1_epi64x(limit);
    size_t less_count = 0;
    UNROLL
    for (size_t i = 0; i < count; i += 8) {
        const __m256i low = _mm256_cmpgt_epi64(limits, load_avx2((const uint8_t *)(values + i)));
        const __m256i high =
            _mm256_cmpgt_epi64(limits, load_avx2((const uint8_t *)(values + i + 4)));
        less_count += (size_t)_mm_popcnt_u32(
            (unsigned)_mm256_movemask_ps((__m256)_mm256_packs_epi32(low, high)));
    }
    return less_count;
}

AVX2 static inline Vector add_halves_avx2(__m256i sums) {
    return (Vector)_mm_add_epi64(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
}

AVX2 static inline Vector hash_nh_avx2(const uint8_t *block, size_t size, size_t max_size,
                                       const uint8_t *key) {
    __m256i sums = {};
    UNROLL
    for (size_t offset = 0; offset < BLOCK_SIZE; offset += sizeof sums) {
        __m256i keyed = load_avx2(key + offset);
        if (offset < max_size)
            keyed ^= load_avx2(block + offset) & load_avx2(get_prefix_byte_mask(size) + offset);
        sums = _mm256_add_epi64(sums, _mm256_mul_epu32(keyed, _mm256_srli_epi64(keyed, 32)));
    }
    return add_halves_avx2(sums);
}

AVX2 static inline size_t count_trailing_zeros_avx2(uint64_t mask) {
    return (size_t)_tzcnt_u64(mask);
}

/* Carry-less multiplication by all ones XORs each bit with all lower bits. */
AVX2 static inline uint64_t prefix_xor_avx2(uint64_t mask) {
    const __m128i bits = _mm_cvtsi64_si128((long long)mask);
    return (uint64_t)_mm_cvtsi128_si64(_mm_clmulepi64_si128(bits, _mm_set1_epi8(-1), 0));
}

AVX2 static inline void lookup_bytes_avx2(__m256i_u *lanes, Vector table) {
    *lanes = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256((__m128i)table), *lanes);
}

AVX2 static inline void subtract_saturating_avx2(__m256i_u *lanes, const __m256i_u *subtrahends) {
    *lanes = _mm256_subs_epu8(*lanes, *subtrahends);
}

AVX2 static inline bool are_all_zero_avx2(const __m256i_u *lanes) {
    return _mm256_testz_si256(*lanes, *lanes);
}

/* ---- AVX-512. ---- */

AVX512 static inline uint64_t match_range_avx512(const uint8_t *block, uint8_t min, uint8_t max) {
    return _mm512_cmple_epu8_mask(
        _mm512_sub_epi8(_mm512_loadu_si512(block), _mm512_set1_epi8((char)min)),
        _mm512_set1_epi8((char)(max - min)));
}

AVX512 static inline uint64_t match_byte_avx512(const uint8_t *block, uint8_t byte) {
    uint64_t mask = _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8((char)byte));
    /* Force the mask into a general register. GCC would otherwise do the arithmetic that follows in
       mask registers, and each transfer between the two is slow. */
    __asm__("" : "+r"(mask));
    return mask;
}

AVX512 static inline uint16_t match_pattern_avx512(const uint8_t *block, const uint8_t *pattern,
                                                   size_t size) {
    const __m512i repeated = size == sizeof(__m128i)
                                 ? _mm512_broadcast_i32x4((__m128i)vector_load(pattern))
                                 : _mm512_broadcast_i64x4(load_avx2(pattern));
    return _mm512_cmpeq_epi32_mask(_mm512_loadu_si512(block), repeated);
}

/* Returns the indexes of the set bits in ascending order, one per byte. */
AVX512 static inline __m512i mask_to_indexes8_avx512(uint64_t mask) {
    const __m512i all_indexes = _mm512_inserti64x4(
        _mm512_castsi256_si512(
            _mm256_set_m128i((__m128i)(VECTOR_INDEXES + 16), (__m128i)VECTOR_INDEXES)),
        _mm256_set_m128i((__m128i)(VECTOR_INDEXES + 48), (__m128i)(VECTOR_INDEXES + 32)), 1);
    /* Merge-masking, because on Zen the zero-masking form has a false dependency on its destination
       register. */
    return _mm512_mask_compress_epi8(all_indexes, mask, all_indexes);
}

AVX512 static inline uint64_t match_nibbles_avx512(const uint8_t *block, Vector by_low_nibble,
                                                   Vector by_high_nibble) {
    const __m512i bytes = _mm512_loadu_si512(block);
    const __m512i high = _mm512_srli_epi16(bytes, 4) & _mm512_set1_epi8(0x0F);
    return _mm512_test_epi8_mask(
        _mm512_shuffle_epi8(_mm512_broadcast_i32x4((__m128i)by_low_nibble), bytes),
        _mm512_shuffle_epi8(_mm512_broadcast_i32x4((__m128i)by_high_nibble), high));
}

AVX512 static inline uint16_t *mask_to_indexes16_avx512(uint16_t *indexes, uint64_t mask,
                                                        IndexVector *base) {
    const __m512i bit_indexes = mask_to_indexes8_avx512(mask);
    const __m512i bases = _mm512_broadcast_i32x4((__m128i)*base);
    const int count = __builtin_popcountll(mask);
    const __m512i low = _mm512_cvtepu8_epi16(_mm512_castsi512_si256(bit_indexes));
    _mm512_storeu_si512(indexes, _mm512_add_epi16(bases, low));
    if (__builtin_expect(count > BLOCK_SIZE / 2, false)) {
        const __m512i high = _mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(bit_indexes, 1));
        _mm512_storeu_si512(indexes + BLOCK_SIZE / 2, _mm512_add_epi16(bases, high));
    }
    *base += BLOCK_SIZE;
    return indexes + count;
}

AVX512 static inline unsigned compare_less_avx512(const int64_t *values, int64_t limit) {
    return _mm512_cmplt_epi64_mask(_mm512_loadu_si512(values), _mm512_set1_epi64(limit));
}

AVX512 static inline Vector hash_nh_avx512(const uint8_t *block, size_t size, const uint8_t *key) {
    const __m512i keyed =
        _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, size), block) ^ _mm512_loadu_si512(key);
    const __m512i products = _mm512_mul_epu32(keyed, _mm512_srli_epi64(keyed, 32));
    return add_halves_avx2(
        _mm256_add_epi64(_mm512_castsi512_si256(products), _mm512_extracti64x4_epi64(products, 1)));
}

AVX512 static inline void mask_to_indexes32_avx512(uint32_t *indexes, uint64_t mask,
                                                   uint32_t base) {
    enum { LANES = 16 };
    __m512i bit_indexes = mask_to_indexes8_avx512(mask);
    for (int remaining = __builtin_popcountll(mask);; remaining -= LANES, indexes += LANES) {
        const __m512i widened = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(bit_indexes));
        _mm512_storeu_si512(indexes, _mm512_add_epi32(widened, _mm512_set1_epi32((int)base)));
        if (remaining <= LANES)
            return;
        bit_indexes = _mm512_alignr_epi32(bit_indexes, bit_indexes, LANES / sizeof *indexes);
    }
}

AVX512 static inline void compress_bytes_avx512(uint8_t *output, const uint8_t *block,
                                                uint64_t deleted) {
    const __m512i bytes = _mm512_loadu_si512(block);
    _mm512_storeu_si512(output, _mm512_mask_compress_epi8(bytes, ~deleted, bytes));
}

AVX512 static inline void lookup_bytes_avx512(__m512i_u *lanes, Vector table) {
    *lanes = _mm512_shuffle_epi8(_mm512_broadcast_i32x4((__m128i)table), *lanes);
}

AVX512 static inline void subtract_saturating_avx512(__m512i_u *lanes,
                                                     const __m512i_u *subtrahends) {
    *lanes = _mm512_subs_epu8(*lanes, *subtrahends);
}

AVX512 static inline bool are_all_zero_avx512(const __m512i_u *lanes) {
    return !_mm512_test_epi32_mask(*lanes, *lanes);
}

#endif

#endif
