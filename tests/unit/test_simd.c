/* Compares each SIMD primitive, in every supported kernel, with a scalar definition, on seeded
   random input. */
#include "random_text.h"
#include "unit.h"
#include "wcmr/simd.h"

enum { SEED_COUNT = 2000 };
constexpr size_t MAX_TEXT_SIZE = 4 * BLOCK_SIZE;

/* Defines a test whose body runs for each supported `kernel` and each seed of `random`. The body is
   compiled once for each kernel, as a hot loop is. */
#define KERNEL_TEST(name)                                                                          \
    static ALWAYS_INLINE void name##_body_with(Kernel kernel, Random *random);                     \
    COMPILE_VOID_KERNELS(name##_body, (Random * random), random);                                  \
    TEST(name) {                                                                                   \
        FOR_EACH_KERNEL (kernel)                                                                   \
            for (uint64_t seed = 0; seed < SEED_COUNT; seed++)                                     \
                name##_body[active_kernel](&(Random){seed});                                       \
    }                                                                                              \
    static ALWAYS_INLINE void name##_body_with([[maybe_unused]] Kernel kernel, Random *random)

/* Evaluates to the mask whose bit `i` is `condition`, for each `i` below `count`. */
#define SCALAR_MASK(count, condition)                                                              \
    __extension__({                                                                                \
        uint64_t scalar_mask = 0;                                                                  \
        for (size_t i = 0; i < (count); i++)                                                       \
            scalar_mask |= (uint64_t)(bool)(condition) << i;                                       \
        scalar_mask;                                                                               \
    })

/* ---- Generators ---- */

static uint8_t generate_byte(Random *random) {
    static const uint8_t boundaries[] = {0, 1, 0x7F, 0x80, 0xFF};
    return random_is_one_in(random, 3) ? RANDOM_CHOOSE(random, boundaries)
                                       : (uint8_t)random_next_below(random, 256);
}

static void generate_bytes(Random *random, void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = generate_byte(random);
}

/* Returns a mask of any density, from empty to full. */
static uint64_t generate_mask(Random *random) {
    static const size_t densities[] = {0, 1, 4, 16, 32, 48, 60, 63, 64};
    const size_t density = RANDOM_CHOOSE(random, densities);
    return SCALAR_MASK(BLOCK_SIZE, random_next_below(random, BLOCK_SIZE) < density);
}

/* Returns an extreme value, or one that is equal or close to `center` in either 32-bit half. */
static int64_t generate_int64(Random *random, int64_t center) {
    const uint64_t values[] = {INT64_MAX,
                               (uint64_t)INT64_MIN,
                               (uint64_t)center,
                               (uint64_t)center - 1,
                               (uint64_t)center ^ (uint64_t)1 << random_next_below(random, 64),
                               generate_mask(random)};
    return (int64_t)RANDOM_CHOOSE(random, values);
}

static void flip_random_bit(Random *random, void *bytes, size_t size) {
    const size_t bit = random_next_below(random, 8 * size);
    ((uint8_t *)bytes)[bit / 8] ^= (uint8_t)(1 << bit % 8);
}

static bool has_bit(uint64_t mask, size_t index) {
    return mask >> index & 1;
}

static size_t count_bits(uint64_t mask) {
    size_t count = 0;
    for (; mask; mask >>= 1)
        count += mask & 1;
    return count;
}

/* Returns the comparison result whose lane i, of `lane_size` bytes, is bit i of `mask`. */
static VectorMask expand_mask(uint64_t mask, size_t lane_size) {
    VectorMask matches = {};
    for (size_t i = 0; i < VECTOR_SIZE; i++)
        matches[i] = has_bit(mask, i / lane_size) ? -1 : 0;
    return matches;
}

/* ---- Single vectors, which need no dispatch ---- */

TEST(vector_reductions_are_correct_for_every_mask) {
    for (unsigned mask = 0; mask <= UINT16_MAX; mask++) {
        const VectorMask matches = expand_mask(mask, 1);
        const unsigned high = mask * 40503 & UINT16_MAX;
        const size_t size = mask % 19;
        unsigned leading_count = 0;
        while (has_bit(mask, leading_count))
            leading_count++;
        assert_int_equal(vector_movemask(matches), mask);
        assert_int_equal(vector_movemask_pair(matches, expand_mask(high, 1)), mask | high << 16);
        assert_int_equal(vector_movemask_prefix(matches, size), mask % (1U << size));
        assert_int_equal(vector_movemask32(expand_mask(mask, 4), expand_mask(mask >> 4, 4)),
                         mask % 256);
        assert_int_equal(vector_has_match(matches), mask != 0);
        assert_int_equal(vector_count_leading_matches(matches), leading_count);
    }
}

TEST(has_matching_byte_ignores_the_padding) {
    for (size_t index = 0; index < MAX_TEXT_SIZE; index++) {
        uint8_t bytes[MAX_TEXT_SIZE + PADDING];
        memset(bytes, 'a', sizeof bytes);
        bytes[index] = index % 2 ? 0 : 0x80;
        for (size_t size = 0; size <= MAX_TEXT_SIZE; size++) {
            const Bytes text = {bytes, size};
            assert_int_equal(has_matching_byte(text, vector_match_nul_or_non_ascii), index < size);
            assert_int_equal(has_matching_byte_long(text, vector_match_nul_or_non_ascii),
                             index < size);
        }
    }
}

/* ---- Blocks and masks ---- */

KERNEL_TEST(block_match_functions_classify_each_byte) {
    uint8_t bytes[2 * BLOCK_SIZE];
    generate_bytes(random, bytes, sizeof bytes);
    const uint8_t *block = bytes + random_next_below(random, BLOCK_SIZE);
    const uint8_t min = generate_byte(random);
    assert_int_equal(block_match_byte(kernel, block, min),
                     SCALAR_MASK(BLOCK_SIZE, block[i] == min));

    const uint8_t max = (uint8_t)(min + random_next_below(random, size_min(256U - min, 255)));
    assert_int_equal(block_match_range(kernel, block, min, max),
                     SCALAR_MASK(BLOCK_SIZE, block[i] >= min && block[i] <= max));

    uint8_t low[VECTOR_SIZE];
    uint8_t high[VECTOR_SIZE] = {};
    generate_bytes(random, low, sizeof low);
    generate_bytes(random, high, sizeof high / 2);
    assert_int_equal(block_match_nibbles(kernel, block, vector_load(low), vector_load(high)),
                     SCALAR_MASK(BLOCK_SIZE, low[block[i] % 16] & high[block[i] / 16]));

    bool is_member[256] = {};
    for (size_t byte = 0; byte < 0x80; byte++)
        is_member[byte] = has_bit(low[byte % 16], byte / 16);
    assert_int_equal(block_match_set(kernel, block, is_member, low),
                     SCALAR_MASK(BLOCK_SIZE, is_member[block[i]]));
}

KERNEL_TEST(ascii_test_detects_one_nul_or_non_ascii_byte) {
    uint8_t bytes[MAX_TEXT_SIZE];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(1 + random_next_below(random, 0x7F));
    const size_t index = random_next_below(random, sizeof bytes);
    bytes[index] = generate_byte(random);
    const bool is_valid = bytes[index] > 0 && bytes[index] < 0x80;
    assert_int_equal(blocks_are_ascii_without_nul(kernel, bytes, sizeof bytes), is_valid);
    assert_int_equal(blocks_are_ascii_without_nul(kernel, bytes, BLOCK_SIZE),
                     is_valid || index >= BLOCK_SIZE);
}

KERNEL_TEST(popcount_and_prefix_xor_count_the_set_bits) {
    const uint64_t mask = generate_mask(random);
    assert_int_equal(mask_popcount_with(kernel, mask), count_bits(mask));
    assert_int_equal(mask_popcount8(kernel, (uint8_t)mask), count_bits((uint8_t)mask));
    assert_int_equal(mask_prefix_xor(kernel, mask),
                     SCALAR_MASK(BLOCK_SIZE, count_bits(mask << (63 - i)) % 2));
}

KERNEL_TEST(compression_removes_exactly_the_deleted_bytes) {
    uint8_t block[BLOCK_SIZE + PADDING];
    generate_bytes(random, block, sizeof block);
    const uint64_t deleted = generate_mask(random);
    uint8_t output[BLOCK_SIZE + PADDING];
    block_compress_bytes(kernel, output, block, deleted);
    for (size_t i = 0, size = 0; i < BLOCK_SIZE; i++)
        if (!has_bit(deleted, i))
            assert_int_equal(output[size++], block[i]);
}

KERNEL_TEST(index_extraction_lists_the_set_bits_in_order) {
    const uint64_t mask = generate_mask(random);
    const uint16_t base = (uint16_t)(BLOCK_SIZE * random_next_below(random, 1023));
    IndexVector bases = (IndexVector){} + base;
    uint16_t indexes16[BLOCK_SIZE];
    uint32_t indexes32[BLOCK_SIZE + 16];
    assert_ptr_equal(mask_to_indexes16(kernel, indexes16, mask, &bases),
                     indexes16 + count_bits(mask));
    assert_ptr_equal(mask_to_indexes32(kernel, indexes32, mask, base, 10),
                     indexes32 + count_bits(mask));
    for (size_t lane = 0; lane < sizeof bases / sizeof base; lane++)
        assert_int_equal(bases[lane], base + BLOCK_SIZE);
    for (size_t i = 0, count = 0; i < BLOCK_SIZE; i++) {
        if (!has_bit(mask, i))
            continue;
        assert_int_equal(indexes16[count], base + i);
        assert_int_equal(indexes32[count++], base + i);
    }
}

KERNEL_TEST(find_byte_indexes_ignores_the_padding) {
    uint8_t bytes[MAX_TEXT_SIZE + BLOCK_SIZE];
    generate_bytes(random, bytes, sizeof bytes);
    const size_t size = random_next_below(random, MAX_TEXT_SIZE + 1);
    const uint8_t value = generate_byte(random);
    uint16_t indexes[MAX_TEXT_SIZE + BLOCK_SIZE] = {};
    const size_t count = find_byte_indexes(kernel, bytes, size, value, indexes);
    size_t expected_count = 0;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == value)
            assert_int_equal(indexes[expected_count++], i);
    assert_int_equal(count, expected_count);
}

/* ---- Native-width vectors ---- */

static size_t get_native_vector_size(Kernel kernel) {
    return kernel == KERNEL_AVX512 ? 64 : kernel == KERNEL_AVX2 ? 32 : 16;
}

KERNEL_TEST(byte_lane_operations_are_element_wise) {
    const size_t size = get_native_vector_size(kernel);
    uint8_t a[BLOCK_SIZE];
    uint8_t b[BLOCK_SIZE];
    generate_bytes(random, a, sizeof a);
    generate_bytes(random, b, sizeof b);
    uint8_t result[BLOCK_SIZE] = {};
    assert_true(lanes_are_all_zero(kernel, result));
    flip_random_bit(random, result, size);
    assert_false(lanes_are_all_zero(kernel, result));

    WITH_LANES(kernel, *(Lanes32 *)result = LANES_GET_HIGH_NIBBLES(*(const Lanes32 *)a););
    lanes_lookup_bytes(kernel, result, vector_load(b));
    for (size_t i = 0; i < size; i++)
        assert_int_equal(result[i], b[a[i] / 16]);

    memcpy(result, a, sizeof a);
    lanes_subtract_saturating(kernel, result, b);
    for (size_t i = 0; i < size; i++)
        assert_int_equal(result[i], a[i] > b[i] ? a[i] - b[i] : 0);
}

KERNEL_TEST(zero_test_sets_all_bits_of_zero_lanes) {
    uint32_t values[MAX_LANE_COUNT];
    for (size_t i = 0; i < MAX_LANE_COUNT; i++)
        values[i] = (uint32_t)generate_mask(random) & INT32_MAX;
    uint32_t result[MAX_LANE_COUNT] = {};
    WITH_LANES(kernel, *(Lanes32 *)result = LANES_ARE_ZERO(*(const Lanes32 *)values););
    for (size_t i = 0; i < get_native_vector_size(kernel) / sizeof *values; i++)
        assert_int_equal(result[i], values[i] ? 0 : UINT32_MAX);
}

/* ---- Keys ---- */

static ALWAYS_INLINE void check_pattern_match(Kernel kernel, Random *random, size_t size) {
    uint8_t pattern[2 * VECTOR_SIZE];
    generate_bytes(random, pattern, sizeof pattern);
    const uint64_t mismatches = generate_mask(random);
    uint8_t block[BLOCK_SIZE];
    for (size_t offset = 0; offset < BLOCK_SIZE; offset += 4) {
        memcpy(block + offset, pattern + offset % size, 4);
        if (has_bit(mismatches, offset))
            flip_random_bit(random, block + offset, 4);
    }
    const uint32_t matches = block_match_pattern(kernel, block, pattern, size);
    for (size_t offset = 0; offset < BLOCK_SIZE; offset += 4) {
        const uint32_t bits = block_get_pattern_bits(kernel, offset, 4);
        assert_uint_in_range(bits, 1, INT32_MAX); /* as LANES_ARE_ZERO() requires */
        assert_int_equal(matches & bits, has_bit(mismatches, offset) ? 0 : bits);
    }
}

KERNEL_TEST(pattern_match_reports_each_lane) {
    check_pattern_match(kernel, random, 16);
    check_pattern_match(kernel, random, 32);
}

KERNEL_TEST(match_uint32x8_compares_all_bits) {
    const uint32_t value = (uint32_t)generate_mask(random);
    uint32_t values[8];
    for (size_t i = 0; i < LENGTH_OF(values); i++)
        values[i] =
            random_is_one_in(random, 2) ? value : value ^ 1U << random_next_below(random, 32);
    assert_int_equal(match_uint32x8(kernel, values, value), SCALAR_MASK(8, values[i] == value));
}

KERNEL_TEST(prefix_comparison_detects_one_different_bit) {
    uint8_t a[MAX_TEXT_SIZE + PADDING];
    uint8_t b[sizeof a];
    generate_bytes(random, a, sizeof a);
    memcpy(b, a, sizeof a);
    flip_random_bit(random, b, 1 + random_next_below(random, MAX_TEXT_SIZE));
    for (size_t size = 0; size <= MAX_TEXT_SIZE; size++)
        assert_int_equal(prefixes_are_equal(kernel, a, b, size), memcmp(a, b, size) == 0);
}

KERNEL_TEST(nh_hash_equals_its_definition) {
    uint8_t block[BLOCK_SIZE];
    uint8_t key[BLOCK_SIZE];
    generate_bytes(random, block, sizeof block);
    generate_bytes(random, key, sizeof key);
    const size_t size = random_next_below(random, BLOCK_SIZE + 1);
    uint32_t factors[BLOCK_SIZE / sizeof(uint32_t)];
    for (size_t i = 0; i < BLOCK_SIZE; i++)
        ((uint8_t *)factors)[i] = i < size ? key[i] ^ block[i] : key[i];
    uint64_t expected[2] = {};
    for (size_t i = 0; i < LENGTH_OF(factors) / 2; i++)
        expected[i % 2] += (uint64_t)factors[2 * i] * factors[2 * i + 1];

    Vector hash = block_hash_nh(kernel, block, size, BLOCK_SIZE, key);
    assert_memory_equal(&hash, expected, sizeof expected);
    if (size <= BLOCK_SIZE / 2) {
        hash = block_hash_nh(kernel, block, size, BLOCK_SIZE / 2, key);
        assert_memory_equal(&hash, expected, sizeof expected);
    }
}

/* ---- 64-bit integers ---- */

static int compare_int64(const void *a, const void *b) {
    const int64_t left = *(const int64_t *)a;
    const int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

KERNEL_TEST(int64_comparisons_are_signed_and_strict) {
    const int64_t limit = generate_int64(random, 0);
    int64_t values[24];
    for (size_t i = 0; i < LENGTH_OF(values); i++)
        values[i] = generate_int64(random, limit);
    const uint64_t expected = SCALAR_MASK(LENGTH_OF(values), values[i] < limit);
    assert_int_equal(compare_less_int64x8(kernel, values, limit), expected & 0xFF);
    assert_int_equal(count_less_int64(kernel, values, 8, limit), count_bits(expected & 0xFF));
    assert_int_equal(count_less_int64(kernel, values, 16, limit), count_bits(expected & 0xFFFF));
    assert_int_equal(count_less_int64(kernel, values, 24, limit), count_bits(expected));
}

KERNEL_TEST(partition_permutes_the_values_within_bounds) {
    enum { MAX_COUNT = 50, GUARD_COUNT = 8 };
    const size_t count = random_next_below(random, MAX_COUNT + 1);
    const int64_t pivot = generate_int64(random, 0);
    int64_t source[MAX_COUNT];
    for (size_t i = 0; i < count; i++)
        source[i] = generate_int64(random, pivot);
    int64_t guards[GUARD_COUNT];
    generate_bytes(random, guards, sizeof guards);
    int64_t memory[MAX_COUNT + 2 * GUARD_COUNT];
    int64_t *const destination = memory + GUARD_COUNT;
    memcpy(memory, guards, sizeof guards);
    memcpy(destination + count, guards, sizeof guards);

    const size_t less_count = int64_partition(source, destination, count, pivot);
    assert_uint_in_range(less_count, 0, count);
    assert_memory_equal(memory, guards, sizeof guards);
    assert_memory_equal(destination + count, guards, sizeof guards);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(destination[i] < pivot, i < less_count);
    qsort(source, count, sizeof *source, compare_int64);
    qsort(destination, count, sizeof *destination, compare_int64);
    assert_memory_equal(destination, source, count * sizeof *source);
}

KERNEL_TEST(int64_sort_agrees_with_qsort) {
    enum { MAX_COUNT = 128 };
    const size_t count = random_next_below(random, MAX_COUNT + 1);
    int64_t values[MAX_COUNT + INT64_SORT_PADDING] = {};
    for (size_t i = 0; i < count; i++) /* the low bits make the values distinct */
        values[i] = (generate_int64(random, 0) & -MAX_COUNT) | (int64_t)i;
    int64_t expected[MAX_COUNT];
    memcpy(expected, values, sizeof expected);
    qsort(expected, count, sizeof *expected, compare_int64);
    int64_t sorted[MAX_COUNT + INT64_SORT_PADDING] = {};
    int64_sort(values, sorted, count);
    assert_memory_equal(sorted, expected, count * sizeof *sorted);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_reductions_are_correct_for_every_mask),
        cmocka_unit_test(has_matching_byte_ignores_the_padding),
        cmocka_unit_test(block_match_functions_classify_each_byte),
        cmocka_unit_test(ascii_test_detects_one_nul_or_non_ascii_byte),
        cmocka_unit_test(popcount_and_prefix_xor_count_the_set_bits),
        cmocka_unit_test(compression_removes_exactly_the_deleted_bytes),
        cmocka_unit_test(index_extraction_lists_the_set_bits_in_order),
        cmocka_unit_test(find_byte_indexes_ignores_the_padding),
        cmocka_unit_test(byte_lane_operations_are_element_wise),
        cmocka_unit_test(zero_test_sets_all_bits_of_zero_lanes),
        cmocka_unit_test(pattern_match_reports_each_lane),
        cmocka_unit_test(match_uint32x8_compares_all_bits),
        cmocka_unit_test(prefix_comparison_detects_one_different_bit),
        cmocka_unit_test(nh_hash_equals_its_definition),
        cmocka_unit_test(int64_comparisons_are_signed_and_strict),
        cmocka_unit_test(partition_permutes_the_values_within_bounds),
        cmocka_unit_test(int64_sort_agrees_with_qsort),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
