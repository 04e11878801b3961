/* The sort module's components, against a naive comparison. */
#include "unit.h"

#include "random_text.h"
#include "sort/merge.h"
#include "sort/partition.h"
#include "sort/top_k.h"

#include <stdio.h>
#include <sys/wait.h>

enum { WORD_COUNT = 5000, MAX_WORD_LENGTH = 64 };

static const SortOrder orders[] = {{false, false}, {false, true}, {true, false}, {true, true}};

static int compare_naively(const Word *a, const Word *b, SortOrder order) {
    int sign = memcmp(a->bytes, b->bytes, size_min(a->length, b->length));
    sign = sign ? sign : (int)a->length - (int)b->length;
    if (order.by_count && a->count != b->count)
        sign = a->count > b->count ? -1 : 1;
    return order.reverse ? -sign : sign;
}

/* Returns WORD_COUNT words in a static array; the `hash` of each is its index. One byte value
   dominates the text, so that words share long prefixes and resemble their padding. */
static Word *make_words(Random *random) {
    static const uint8_t bytes[] = {0, 1, '\t', '\v', 'a', 0x80, 0xFF};
    static const uint64_t counts[] = {1, 1, 1, 2, 254, 255, 256, 1U << 31, UINT64_MAX};
    static uint8_t text[(WORD_COUNT + 1) * MAX_WORD_LENGTH];
    static Word words[WORD_COUNT];
    const uint8_t dominant_byte = RANDOM_CHOOSE(random, bytes);
    const size_t mutation_interval = 1 + random_next_below(random, 30);
    const size_t count_choices = 1 + random_next_below(random, LENGTH_OF(counts));
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = random_next_below(random, mutation_interval) ? dominant_byte
                                                               : RANDOM_CHOOSE(random, bytes);
    for (size_t i = 0; i < WORD_COUNT; i++) {
        const Bytes word = {text + i * MAX_WORD_LENGTH,
                            1 + random_next_below(random, MAX_WORD_LENGTH)};
        words[i] = word_make(word, counts[random_next_below(random, count_choices)]);
        words[i].hash = (uint32_t)i;
    }
    return words;
}

static void activate_random_kernel(Random *random) {
    const Kernel kernel = (Kernel)random_next_below(random, KERNEL_COUNT);
    active_kernel = kernel_is_supported(kernel) ? kernel : kernel_get_best();
}

TEST(sort_words_returns_a_sorted_permutation) {
    Random random = {1};
    StringSorter sorter = {};
    for (size_t count = 0; count < WORD_COUNT; count += 1 + count / 32) {
        activate_random_kernel(&random);
        const SortOrder order = RANDOM_CHOOSE(&random, orders);
        const Word *sorted = sort_words(&sorter, make_words(&random), count, order);
        bool is_seen[WORD_COUNT] = {};
        for (size_t i = 0; i < count; i++) {
            assert_true(i == 0 || compare_naively(&sorted[i - 1], &sorted[i], order) <= 0);
            assert_false(is_seen[sorted[i].hash]);
            is_seen[sorted[i].hash] = true;
        }
    }
    string_sorter_free(&sorter);
}

/* Above 65,536 words, the index takes a third byte from each key. */
TEST(sort_words_handles_three_byte_indexes) {
    enum { COUNT = 70000, LENGTH = 14 };
    static char text[COUNT * LENGTH + PADDING];
    static Word words[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        const size_t rank = i * 7919 % COUNT;
        snprintf(text + i * LENGTH, LENGTH + 1, "%02zu-----%07zu", rank / 1000, rank);
        words[i] = word_make((Bytes){(uint8_t *)text + i * LENGTH, LENGTH}, rank);
    }
    active_kernel = kernel_get_best();
    StringSorter sorter = {};
    const Word *sorted = sort_words(&sorter, words, COUNT, (SortOrder){});
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(sorted[i].count, i);
    string_sorter_free(&sorter);
}

TEST(range_indexes_are_monotonic_in_the_sort_order) {
    enum { BATCH_COUNT = 100 };
    Random random = {2};
    StringSorter sorter = {};
    for (size_t range_count = 1; range_count < 200; range_count += 1 + range_count / 4) {
        const SortOrder order = RANDOM_CHOOSE(&random, orders);
        activate_random_kernel(&random);
        const Word *words = make_words(&random);
        SplitterTree *tree =
            splitter_tree_new(words, range_count * SAMPLES_PER_RANGE, range_count, order);
        const Word *sorted = sort_words(&sorter, words, WORD_COUNT, order);
        uint32_t previous = 0;
        for (size_t start = 0; start < WORD_COUNT; start += BATCH_COUNT) {
            uint32_t range_indexes[CLASSIFY_BATCH_SIZE];
            splitter_tree_classify(tree, sorted + start, BATCH_COUNT, range_indexes);
            for (size_t i = 0; i < BATCH_COUNT; previous = range_indexes[i++])
                assert_uint_in_range(range_indexes[i], previous, range_count - 1);
        }
        assert_uint_in_range(previous, range_count / 2, range_count - 1);
        splitter_tree_free(tree);
    }
    string_sorter_free(&sorter);
}

TEST(top_k_equals_the_prefix_of_a_full_sort) {
    Random random = {3};
    StringSorter sorter = {};
    for (size_t k = 1; k < 2 * WORD_COUNT; k += 1 + k / 4) {
        const SortOrder order = RANDOM_CHOOSE(&random, orders);
        TopK top_k = top_k_new(k, order, nullptr);
        Word *words = make_words(&random);
        const Word *expected = sort_words(&sorter, words, WORD_COUNT, order);
        size_t count = WORD_COUNT;
        const Word *selected = top_k_select(&top_k, words, &count);
        assert_int_equal(count, size_min(k, WORD_COUNT));
        selected = sort_words(&top_k.sorter, selected, count, order);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(compare_naively(&selected[i], &expected[i], order), 0);
        top_k_free(&top_k);
    }
    string_sorter_free(&sorter);
}

/* Merges a file whose content is `records` as a single run, and returns its first range. */
static UnsortedRange read_run(Bytes records) {
    const SortBudget budget = {.memory_limit = MIB, .range_text_size = 4 * KIB};
    File file = {.name = "test run"};
    free(harness_create_file(records, &file.fd));
    const SortedRun run = {.end = records.size, .max_word_length = records.size};
    const RangeSource source = merge_runs(file, &run, 1, (SortOrder){}, &budget);
    UnsortedRange range = {};
    array_reserve(&range.words, source.max_word_count);
    source.load_next(source.context, &range);
    source.free(source.context);
    close(file.fd);
    return range;
}

/* The words start with bytes that could belong to a varint, and 10 is the value of LF. */
TEST(run_records_round_trip) {
    const Word words[] = {word_make(TEXT("\0"), 10), word_make(TEXT("a\t1"), 63),
                          word_make(TEXT("\x80"), 64), word_make(TEXT("\xC0\x80"), 10 << 6),
                          word_make(TEXT("\xFF"), UINT64_MAX)};
    uint8_t buffer[MIN_PAGE_SIZE + PADDING];
    Page page = {.start = buffer, .cursor = buffer, .end = buffer + MIN_PAGE_SIZE};
    encode_run_records(&page, words, LENGTH_OF(words));
    UnsortedRange range = read_run((Bytes){buffer, (size_t)(page.cursor - buffer)});
    assert_int_equal(range.words.count, LENGTH_OF(words));
    for (size_t i = 0; i < LENGTH_OF(words); i++) {
        assert_bytes_equal(word_get_text(&range.words.items[i]), word_get_text(&words[i]));
        assert_int_equal(range.words.items[i].count, words[i].count);
    }
    array_free(&range.words);
    buffer_free(&range.storage);
}

TEST(a_malformed_run_is_a_fatal_error) {
    const Bytes runs[] = {
        TEXT("\x81x\ny\n\x81z\n"),                                   /* no count */
        TEXT("\x81\n"),                                              /* no word */
        TEXT("\x80x\n"),                                             /* a count of 0 */
        TEXT("\xC1\n"),                                              /* a truncated count */
        TEXT("\xC1\xC1\xC1\xC1\xC1\xC1\xC1\xC1\xC1\xC1\xC1\x81x\n"), /* an overlong count */
        TEXT("\x81x\n\x81y"),                                        /* no final LF */
        TEXT("\0\0\0\0"),                                            /* a hole in the file */
    };
    for (size_t i = 0; i < LENGTH_OF(runs); i++) {
        fflush(nullptr);
        const pid_t child = fork();
        if (child == 0) {
            close(STDERR_FILENO);
            read_run(runs[i]);
            _exit(0);
        }
        int status = 0;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFEXITED(status) && WEXITSTATUS(status) == STATUS_FAILURE);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sort_words_returns_a_sorted_permutation),
        cmocka_unit_test(sort_words_handles_three_byte_indexes),
        cmocka_unit_test(range_indexes_are_monotonic_in_the_sort_order),
        cmocka_unit_test(top_k_equals_the_prefix_of_a_full_sort),
        cmocka_unit_test(run_records_round_trip),
        cmocka_unit_test(a_malformed_run_is_a_fatal_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
