/* Byte operations that generic vector types cannot express, for use inside WITH_LANES(). `lanes`
   points to one vector of the native width of `kernel`, because a function that all kernels share
   cannot take a wide vector by value. */
#ifndef WCMR_SIMD_BYTE_LANES_H
#define WCMR_SIMD_BYTE_LANES_H

#include "wcmr/simd/lanes.h"
#include "wcmr/simd/neon.h"
#include "wcmr/simd/x86.h"

/* Replaces each byte, which must be less than 16, with `table[byte]`, as PSHUFB does. Slow in the
   portable kernel, since SSE2 has no byte shuffle. */
static ALWAYS_INLINE void lanes_lookup_bytes([[maybe_unused]] Kernel kernel, void *lanes,
                                             Vector table) {
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE) {
        kernel == KERNEL_AVX512 ? lookup_bytes_avx512(lanes, table)
                                : lookup_bytes_avx2(lanes, table);
        return;
    }
#elifdef __aarch64__
    if (kernel != KERNEL_PORTABLE) {
        vst1q_u8(lanes, vqtbl1q_u8((uint8x16_t)table, vld1q_u8(lanes)));
        return;
    }
#endif
    for (uint8_t *byte = lanes; byte < (uint8_t *)lanes + VECTOR_SIZE; byte++)
        *byte = table[*byte];
}

/* Subtracts unsigned bytes in place. A negative difference becomes 0. */
static ALWAYS_INLINE void lanes_subtract_saturating([[maybe_unused]] Kernel kernel, void *lanes,
                                                    const void *subtrahends) {
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE) {
        kernel == KERNEL_AVX512 ? subtract_saturating_avx512(lanes, subtrahends)
                                : subtract_saturating_avx2(lanes, subtrahends);
        return;
    }
#elifdef __aarch64__
    if (kernel != KERNEL_PORTABLE) {
        vst1q_u8(lanes, vqsubq_u8(vld1q_u8(lanes), vld1q_u8(subtrahends)));
        return;
    }
#endif
    const Vector a = vector_load(lanes);
    const Vector b = vector_load(subtrahends);
    vector_store(lanes, (a - b) & (Vector)(a > b));
}

static ALWAYS_INLINE bool lanes_are_all_zero([[maybe_unused]] Kernel kernel, const void *lanes) {
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE)
        return kernel == KERNEL_AVX512 ? are_all_zero_avx512(lanes) : are_all_zero_avx2(lanes);
#endif
    return vectors_are_equal(vector_load(lanes), (Vector){});
}

#endif
