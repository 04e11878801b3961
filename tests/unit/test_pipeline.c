/* Tests the whole pipeline against the reference counter, and the memory budget. */
#include "unit.h"

#include "differential.h"

#include <stdio.h>

TEST(every_kernel_matches_the_reference_on_random_cases) {
    FOR_EACH_KERNEL (kernel)
        for (uint64_t seed = 0; seed < 150; seed++)
            assert_true(run_differential_test(1000 * kernel + seed, kernel));
}

TEST(merging_separate_counts_equals_counting_all_texts) {
    for (uint64_t seed = 0; seed < 80; seed++)
        assert_true(run_merge_differential_test(seed));
}

/* The text is large enough to be read with pread(). Its pattern's size is coprime to most chunk
   sizes, so chunk boundaries fall at every offset in the pattern. */
TEST(words_are_counted_across_every_chunk_boundary) {
    Buffer text = {};
    while (text.size < 12000)
        buffer_append(&text, "ab 中文\u00A0e\u0301\r\nlonger-than-a-chunk ", 37);
    Budget budget = harness_get_tiny_budget();
    for (budget.chunk_size = MIN_CHUNK_SIZE; budget.chunk_size <= 70; budget.chunk_size++) {
        const Bytes bytes = buffer_as_bytes(&text);
        assert_true(compare_with_reference("", kernel_get_best(), &budget, &bytes, 1,
                                           budget.chunk_size % 2));
    }
    buffer_free(&text);
}

/* Some gaps between words exceed the chunk size, and hold CRLFs and blank lines that a chunk
   boundary can split. */
TEST(ngrams_are_counted_across_every_chunk_boundary) {
    static const char *const flag_sets[] = {"-g 2",   "-g 4",   "-wg 2",
                                            "-wig 5", "-wg 16", "-d b -g 3"};
    const Bytes pattern =
        bytes_from_string("a b\r\nC-d  e\r\n\r\nf \u00A0 g\n\uFEFF\nh\ri                 \r\n"
                          "                   j 中文 longer-than-any-small-chunk k, l m n "
                          "o p q r s t u v w x y z\r                 \n\u200E a\r\n");
    Buffer text = {};
    while (text.size < 6000)
        buffer_append(&text, pattern.data, pattern.size);
    const Bytes bytes = buffer_as_bytes(&text);
    Budget budget = harness_get_tiny_budget();
    for (budget.chunk_size = MIN_CHUNK_SIZE; budget.chunk_size <= 50; budget.chunk_size++)
        for (size_t i = 0; i < LENGTH_OF(flag_sets); i++)
            assert_true(compare_with_reference(flag_sets[i], kernel_get_best(), &budget, &bytes, 1,
                                               (budget.chunk_size + i) % 2));
    buffer_free(&text);
}

/* The distinct words make the pre-aggregator bypass its hash table, and the repeated words that
   follow make it resume. */
TEST(bypassing_pre_aggregation_loses_no_words) {
    enum { DISTINCT_WORD_COUNT = 30000, REPEATED_WORD_COUNT = 500, MAX_WORD_SIZE = 32 };
    Buffer text = {};
    for (size_t i = 0; i < 2 * DISTINCT_WORD_COUNT; i++) {
        const size_t number = i < DISTINCT_WORD_COUNT ? i : i % REPEATED_WORD_COUNT;
        const int padded_length = (int)(number % 24); /* yields both short and long keys */
        text.size += (size_t)snprintf(buffer_reserve(&text, MAX_WORD_SIZE), MAX_WORD_SIZE, "%0*zu ",
                                      padded_length, number);
    }
    const Budget budget = harness_get_tiny_budget();
    const Bytes bytes = buffer_as_bytes(&text);
    assert_true(compare_with_reference("", kernel_get_best(), &budget, &bytes, 1, false));
    buffer_free(&text);
}

TEST(a_quote_as_separator_disables_quoting) {
    const Bytes text = TEXT("\"a\" \"b\"\nGET \"/c\"\"d\n");
    const Budget budget = harness_get_tiny_budget();
    assert_true(
        compare_with_reference("-l -F \" -f 2 -f 4", kernel_get_best(), &budget, &text, 1, false));
}

TEST(a_budget_stays_within_the_memory_limit) {
    for (size_t memory = MIN_MEMORY; memory < 1024 * GIB; memory *= 3) {
        for (size_t threads = 1; threads < 100000; threads *= 4) {
            const Budget budget =
                budget_new(&(RunOptions){.threads = threads, .memory = memory}, SIZE_MAX);
            assert_uint_in_range(budget.threads, 1, threads);
            const size_t per_thread_size =
                2 * budget.pre_aggregator_size + 2 * budget.chunk_size + 2 * budget.page_size;
            assert_uint_in_range(budget.table_size + budget.threads * per_thread_size, memory / 2,
                                 memory);
        }
    }
    assert_int_equal(budget_new(&(RunOptions){.threads = 8, .memory = GIB}, 100).threads, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_matches_the_reference_on_random_cases),
        cmocka_unit_test(merging_separate_counts_equals_counting_all_texts),
        cmocka_unit_test(words_are_counted_across_every_chunk_boundary),
        cmocka_unit_test(ngrams_are_counted_across_every_chunk_boundary),
        cmocka_unit_test(bypassing_pre_aggregation_loses_no_words),
        cmocka_unit_test(a_quote_as_separator_disables_quoting),
        cmocka_unit_test(a_budget_stays_within_the_memory_limit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
