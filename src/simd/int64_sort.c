/* Out-of-place quicksort of int64_t, with branchless partitioning, and a rank sort for small
   subarrays. No branch depends on the comparison of two values. */
#include "wcmr/simd.h"

/* As int64_partition(), into the two ends of a `destination` of `destination_size` elements. Each
   value is stored at both ends of the gap between them, and only the correct end advances. Swapping
   in place would make each load depend on the preceding stores. */
static inline size_t partition_portable(const int64_t *source, int64_t *destination, size_t count,
                                        size_t destination_size, int64_t pivot) {
    size_t less_count = 0;
    for (size_t i = 0; i < count; i++) {
        destination[less_count] = destination[less_count + destination_size - 1 - i] = source[i];
        less_count += source[i] < pivot;
    }
    return less_count;
}

#if defined __x86_64__ || defined __aarch64__

/* The SIMD versions permute each PARTITION_LANES values so that those less than `pivot` come first,
   and store them at both ends of the gap. */
enum { PARTITION_LANES = 4 };

/* The shuffle indexes of 64-bit lane `i`: its 32-bit halves for VPERMD, or its bytes for TBL. */
#ifdef __x86_64__
#define LANE(i) ((uint64_t)(2 * (i) + 1) << 32 | 2 * (i))
#else
#define LANE(i) (0x0706050403020100U + 0x0808080808080808U * (i))
#endif
#define PERMUTATION(a, b, c, d) {LANE(a), LANE(b), LANE(c), LANE(d)}

/* Indexed by the mask of the lanes that are less than `pivot`. */
static alignas(32) const uint64_t permutations[1 << PARTITION_LANES][PARTITION_LANES] = {
    PERMUTATION(0, 1, 2, 3), PERMUTATION(0, 1, 2, 3), PERMUTATION(1, 0, 2, 3),
    PERMUTATION(0, 1, 2, 3), PERMUTATION(2, 0, 1, 3), PERMUTATION(0, 2, 1, 3),
    PERMUTATION(1, 2, 0, 3), PERMUTATION(0, 1, 2, 3), PERMUTATION(3, 0, 1, 2),
    PERMUTATION(0, 3, 1, 2), PERMUTATION(1, 3, 0, 2), PERMUTATION(0, 1, 3, 2),
    PERMUTATION(2, 3, 0, 1), PERMUTATION(0, 2, 3, 1), PERMUTATION(1, 2, 3, 0),
    PERMUTATION(0, 1, 2, 3)};

#endif

#ifdef __x86_64__

/* An AVX-512 version with twice the lanes is no faster. */
AVX2 static inline size_t partition_avx2(const int64_t *source, int64_t *destination, size_t count,
                                         int64_t pivot) {
    size_t less_count =
        partition_portable(source, destination, count % PARTITION_LANES, count, pivot);
#pragma GCC unroll 2
    for (size_t i = count % PARTITION_LANES; i < count; i += PARTITION_LANES) {
        const __m256i values = _mm256_loadu_si256((const void *)(source + i));
        const int less_mask =
            _mm256_movemask_pd((__m256d)_mm256_cmpgt_epi64(_mm256_set1_epi64x(pivot), values));
        const __m256i permuted =
            _mm256_permutevar8x32_epi32(values, *(const __m256i *)permutations[less_mask]);
        _mm256_storeu_si256((void *)(destination + less_count), permuted);
        _mm256_storeu_si256((void *)(destination + less_count + count - i - PARTITION_LANES),
                            permuted);
        less_count += (size_t)__builtin_popcount((unsigned)less_mask);
    }
    return less_count;
}

#elifdef __aarch64__

static ALWAYS_INLINE size_t partition_neon(const int64_t *source, int64_t *destination,
                                           size_t count, int64_t pivot) {
    /* One horizontal addition yields two byte offsets: that of the permutation in the low 16 bits,
       and the advance of `front` in the high 16 bits. */
    const uint32x4_t weights = (uint32x4_t){1, 2, 4, 8} * (uint32_t)sizeof *permutations +
                               (uint32_t)(sizeof *source << 16);
    const size_t remainder = count % PARTITION_LANES;
    uint8_t *front =
        (uint8_t *)(destination +
                    partition_portable(source, destination, count % PARTITION_LANES, count, pivot));
    const int64_t *next = source + remainder;
    for (size_t gap_size = (count - remainder) * sizeof *source; gap_size > 0;
         next += PARTITION_LANES) {
        const uint8x16x2_t values = {
            {(uint8x16_t)vld1q_s64(next), (uint8x16_t)vld1q_s64(next + 2)}};
        const size_t offsets = vaddvq_u32(compare_less_int64x4_neon(next, pivot) & weights);
        const uint8_t *permutation = (const uint8_t *)permutations + (uint16_t)offsets;
        const uint8x16_t low = vqtbl2q_u8(values, vld1q_u8(permutation));
        const uint8x16_t high = vqtbl2q_u8(values, vld1q_u8(permutation + VECTOR_SIZE));
        gap_size -= sizeof values;
        vst1q_u8(front, low);
        vst1q_u8(front + VECTOR_SIZE, high);
        vst1q_u8(front + gap_size, low);
        vst1q_u8(front + gap_size + VECTOR_SIZE, high);
        front += offsets >> 16;
    }
    return (size_t)(front - (uint8_t *)destination) / sizeof *destination;
}

#endif

static ALWAYS_INLINE size_t partition_with([[maybe_unused]] Kernel kernel, const int64_t *source,
                                           int64_t *destination, size_t count, int64_t pivot) {
#ifdef __x86_64__
    if (kernel != KERNEL_PORTABLE)
        return partition_avx2(source, destination, count, pivot);
#elifdef __aarch64__
    if (kernel != KERNEL_PORTABLE)
        return partition_neon(source, destination, count, pivot);
#endif
    return partition_portable(source, destination, count, count, pivot);
}

COMPILE_KERNELS(size_t, partition,
                (const int64_t *source, int64_t *destination, size_t count, int64_t pivot), source,
                destination, count, pivot);

size_t int64_partition(const int64_t *source, int64_t *destination, size_t count, int64_t pivot) {
    return partition[active_kernel](source, destination, count, pivot);
}

/* Rank sort (enumeration sort): the values are distinct, so the index of each is the number of
   values less than it. `max_count` is a constant upper bound on `count`. `source` may equal
   `destination`. */
static ALWAYS_INLINE void rank_sort(Kernel kernel, size_t max_count, const int64_t *source,
                                    int64_t *destination, size_t count) {
    /* Pad with INT64_MAX, which is less than no value. */
    alignas(BLOCK_SIZE) int64_t values[INT64_SORT_PADDING];
    WITH_LANES(kernel, {
        static const uint64_t lane_indexes[MAX_LANE_COUNT / 2] = {0, 1, 2, 3, 4, 5, 6, 7};
        UNROLL
        for (size_t i = 0; i < max_count; i += LANE_COUNT / 2) {
            const Lanes64 is_used = -((*(const Lanes64 *)lane_indexes + (i - count)) >> 63);
            *(Lanes64 *)(values + i) =
                LANES_SELECT(is_used, *(const Lanes64 *)(source + i), INT64_MAX);
        }
    });
    for (size_t i = 0; i < count; i++)
        destination[count_less_int64(kernel, values, max_count, values[i])] = values[i];
}

static inline int64_t get_median(int64_t a, int64_t b, int64_t c) {
    const int64_t low = a < b ? a : b;
    const int64_t high = a < b ? b : a;
    const int64_t capped = c < high ? c : high;
    return capped < low ? low : capped;
}

typedef struct {
    uint32_t start;
    uint32_t count;
    bool is_in_sorted; /* whether the values are now in `sorted`, or in `values` */
} Subarray;

/* Implements int64_sort(), so `values` must be distinct. Each partition step moves a subarray from
   one of the two arrays to the other. */
static ALWAYS_INLINE void quicksort_with(Kernel kernel, int64_t *values, int64_t *sorted,
                                         size_t count) {
    /* The wider the vectors, the larger the subarrays on which rank sort beats partitioning. */
    const size_t max_leaf_count = kernel == KERNEL_AVX512 ? 40
                                  : kernel == KERNEL_AVX2 ? 24
                                  : kernel == KERNEL_NEON ? 16
                                                          : 8;
    int64_t *const arrays[] = {values, sorted};
    Subarray stack[32]; /* the smaller side is sorted first, so the depth is logarithmic */
    size_t stack_size = 0;
    uint64_t random = (uintptr_t)values + count;
    for (Subarray current = {.count = (uint32_t)count};; current = stack[--stack_size]) {
        while (current.count > max_leaf_count) {
            /* The pivot is the median of three values, one from each third at a random offset, so
               that no input order is quadratic. */
            const size_t third = current.count / 3;
            random = random * 6364136223846793005U + 1;
            const int64_t *source = arrays[current.is_in_sorted] + current.start;
            const int64_t *sample = source + ((random >> 32) * third >> 32);
            const uint32_t less_count = (uint32_t)partition_with(
                kernel, source, arrays[!current.is_in_sorted] + current.start, current.count,
                get_median(sample[0], sample[third], sample[2 * third]));
            const bool is_left_smaller = 2 * less_count < current.count;
            const uint32_t smaller_count =
                select_branchless(is_left_smaller, less_count, current.count - less_count);
            stack[stack_size++] =
                (Subarray){current.start + select_branchless(is_left_smaller, less_count, 0),
                           current.count - smaller_count, !current.is_in_sorted};
            current = (Subarray){current.start + select_branchless(is_left_smaller, 0, less_count),
                                 smaller_count, !current.is_in_sorted};
        }
        rank_sort(kernel, max_leaf_count, arrays[current.is_in_sorted] + current.start,
                  sorted + current.start, current.count);
        if (stack_size == 0)
            return;
    }
}

COMPILE_VOID_KERNELS(quicksort, (int64_t *values, int64_t *sorted, size_t count), values, sorted,
                     count);

void int64_sort(int64_t *values, int64_t *sorted, size_t count) {
    assert(count <= UINT32_MAX / 2);
    quicksort[active_kernel](values, sorted, count);
}
