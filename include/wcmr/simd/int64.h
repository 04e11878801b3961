/* Partitioning, sorting and ranking of int64_t arrays. */
#ifndef WCMR_SIMD_INT64_H
#define WCMR_SIMD_INT64_H

#include "wcmr/simd/neon.h"
#include "wcmr/simd/x86.h"

/* Out-of-place quicksort partition: copies the `count` values of `source` that are less than
   `pivot` to the front of `destination`, and the others to its back, in any order. Returns the
   number that are less. */
size_t int64_partition(const int64_t *source, int64_t *destination, size_t count, int64_t pivot);

/* Sorts `count` distinct `values` into `sorted`, in ascending order, and clobbers `values`. Both
   arrays need INT64_SORT_PADDING readable elements of padding. */
enum { INT64_SORT_PADDING = 64 };
void int64_sort(int64_t *values, int64_t *sorted, size_t count);

/* Bit i is set if `values[i]` is less than `limit`, for eight values. */
static ALWAYS_INLINE unsigned compare_less_int64x8([[maybe_unused]] Kernel kernel,
                                                   const int64_t *values, int64_t limit) {
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE)
        return kernel == KERNEL_AVX512 ? compare_less_avx512(values, limit)
                                       : compare_less_avx2(values, limit);
#elifdef __aarch64__
    if (kernel != KERNEL_PORTABLE)
        return compare_less_neon(values, limit);
#endif
    unsigned bits = 0;
    UNROLL
    for (size_t i = 8; i-- > 0;)
        bits = 2 * bits + (values[i] < limit);
    return bits;
}

/* Returns how many of `count` `values` are less than `limit`. `count` must be a constant multiple
   of 8. */
static ALWAYS_INLINE size_t count_less_int64(Kernel kernel, const int64_t *values, size_t count,
                                             int64_t limit) {
#ifdef __x86_64__
    if (kernel == KERNEL_AVX2)
        return count_less_avx2(values, count, limit);
#elifdef __aarch64__
    if (kernel != KERNEL_PORTABLE)
        return count_less_neon(values, count, limit);
#endif
    size_t less_count = 0;
    UNROLL
    for (size_t i = 0; i < count; i += 8) {
        if (kernel == KERNEL_AVX512) {
            less_count += mask_popcount(compare_less_int64x8(kernel, values + i, limit));
            continue;
        }
        UNROLL
        for (size_t j = i; j < i + 8; j++)
            less_count += values[j] < limit;
    }
    return less_count;
}

#endif
