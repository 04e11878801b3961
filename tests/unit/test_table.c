/* Tests of the hash function, the indirect hash table, and the partitioned table. */
#include "unit.h"

#include "table/hash.h"
#include "table/indirect_table.h"

#include <stdio.h>

enum { WORD_COUNT = 3000, WORD_BUFFER_SIZE = 768, WORDS_PER_BATCH = 500 };

/* Words of every length up to 140, and of 10 around MAX_COPIED_LENGTH, that differ in one byte,
   which may be NUL, or only in length. Each has this `count`. The array is static. */
static Word *make_words(uint64_t count) {
    static uint8_t text[WORD_COUNT + 1][WORD_BUFFER_SIZE];
    static Word words[WORD_COUNT];
    memset(text, 0, sizeof text);
    for (size_t i = 0; i < WORD_COUNT; i++) {
        const size_t length = 1 + i % 150 + (i % 150 < 140 ? 0 : MAX_COPIED_LENGTH - 145);
        const size_t variant = i / 150;
        text[i][variant * 7 % length] = variant ? (uint8_t)('0' + variant) : 0;
        words[i] = word_make((Bytes){text[i], length}, count);
    }
    return words;
}

static Word *make_hashed_words(uint64_t count, const HashSeed *seed) {
    Word *words = make_words(count);
    for (size_t start = 0; start < WORD_COUNT; start += WORDS_PER_BATCH)
        hash_words(seed, words + start, WORDS_PER_BATCH);
    return words;
}

/* Moves the rejected words to the front of `words`, and returns their number. */
static size_t add_in_batches(IndirectHashTable *table, Word *words, size_t count) {
    size_t rejected_count = 0;
    for (size_t start = 0; start < count; start += WORDS_PER_BATCH) {
        const size_t batch_rejected_count = indirect_table_add_words(
            table, words + start, size_min(count - start, WORDS_PER_BATCH));
        memmove(words + rejected_count, words + start, batch_rejected_count * sizeof *words);
        rejected_count += batch_rejected_count;
    }
    return rejected_count;
}

static void check_indirect_table(bool has_collisions) {
    static alignas(64) uint8_t memory[MIB];
    static Bucket small_buckets[100];
    static Bucket large_buckets[WORD_COUNT / MAX_WORDS_PER_BUCKET];
    IndirectHashTable table = indirect_table_new(memory);
    table.free_start = memory + RECORD_ALIGNMENT;
    table.free_end = memory + MIB - PADDING;
    indirect_table_rehash(&table, small_buckets, LENGTH_OF(small_buckets));

    for (int round = 0; round <= 2; round++) {
        Word *words = make_hashed_words(UINT32_MAX, hash_get_process_seed());
        for (size_t i = 0; has_collisions && i < WORD_COUNT; i++)
            words[i].hash = i % 7 < 3 ? 0 : UINT32_MAX;
        for (size_t i = 0; round > 0 && i < WORD_COUNT; i++)
            assert_true(indirect_table_lookup(&table, &words[i]) == (uint64_t)round * UINT32_MAX);

        const size_t rejected_count = add_in_batches(&table, words, WORD_COUNT);
        assert_int_equal(rejected_count,
                         round ? 0 : WORD_COUNT - LENGTH_OF(small_buckets) * MAX_WORDS_PER_BUCKET);
        if (rejected_count > 0) {
            assert_int_equal(indirect_table_lookup(&table, &words[0]), 0);
            indirect_table_rehash(&table, large_buckets, LENGTH_OF(large_buckets));
            assert_int_equal(add_in_batches(&table, words, rejected_count), 0);
        }
        assert_int_equal(table.word_count, WORD_COUNT);
    }
}

TEST(indirect_table_keeps_exact_keys_and_64_bit_counts) {
    FOR_EACH_KERNEL (kernel)
        check_indirect_table(false);
}

TEST(indirect_table_is_exact_despite_hash_collisions) {
    FOR_EACH_KERNEL (kernel)
        check_indirect_table(true);
}

TEST(hash_depends_on_seed_but_not_on_kernel) {
    const HashSeed seeds[] = {hash_seed_new(1), hash_seed_new(2)};
    static Word expected[WORD_COUNT];
    active_kernel = KERNEL_PORTABLE;
    memcpy(expected, make_hashed_words(1, &seeds[0]), sizeof expected);
    FOR_EACH_KERNEL (kernel) {
        for (size_t seed = 0; seed < 2; seed++) {
            const Word *words = make_hashed_words(1, &seeds[seed]);
            for (size_t i = 0; i < WORD_COUNT; i++)
                assert_int_equal(words[i].hash == expected[i].hash, seed == 0);
        }
    }
}

/* The histogram is indexed by the hash bits that select a partition, and by five lower bits. */
TEST(hash_distributes_sequential_numbers_uniformly) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        const HashSeed hash_seed = hash_seed_new(seed);
        size_t histogram[32][32] = {};
        for (size_t i = 0; i < 102400; i++) {
            char text[80 + PADDING];
            snprintf(text, sizeof text, "%0*zu", (int)(seed * seed / 5) + 1, i);
            Word word = word_make(bytes_from_string(text), 1);
            hash_words(&hash_seed, &word, 1);
            assert_uint_in_range(++histogram[word.hash >> 27][word.hash >> 17 & 31], 1, 170);
        }
    }
}

/* Asserts that `table` holds exactly the words of make_words(), each with `expected_count`, and
   frees it. */
static void assert_table_holds_all(PartitionedTable *table, uint64_t expected_count) {
    WordTable *seen = word_table_new(0);
    Combiner combiner = {};
    size_t distinct_count = 0;
    partitioned_table_seal(table);
    for (size_t i = 0; i < partitioned_table_get_partition_count(table); i++) {
        partitioned_table_combine(table, i, &combiner);
        distinct_count += combiner.words.count;
        for (size_t j = 0; j < combiner.words.count; j++) {
            Word word = combiner.words.items[j];
            assert_true(word.count == expected_count);
            words_compute_hashes(&word, 1);
            word_table_add(seen, &word, 1);
        }
    }
    assert_int_equal(distinct_count, WORD_COUNT);
    const Word *expected = make_words(1);
    for (size_t i = 0; i < WORD_COUNT; i++)
        assert_true(word_table_contains(seen, word_get_text(&expected[i])));
    assert_false(word_table_contains(seen, TEXT("absent")));
    combiner_free(&combiner);
    word_table_free(seen);
    partitioned_table_free(table);
}

static void drain_to_table(PreAggregator *aggregator, PartitionedTable *table) {
    Word *words = nullptr;
    for (size_t count; (count = pre_aggregator_drain(aggregator, &words)) > 0;)
        assert_false(partitioned_table_add(table, 0, words, count));
}

TEST(pre_aggregator_preserves_large_counts_at_any_size) {
    for (size_t size = PRE_AGGREGATOR_MIN_SIZE; size < 2 * MIB; size *= 4) {
        PartitionedTable *table = partitioned_table_new(16 * MIB, 1, 7);
        PreAggregator *aggregator = pre_aggregator_new(size);
        /* The sums exceed 32 bits. `count` is just below MAX_WEIGHT, or above it for 1 MiB. */
        const uint64_t count =
            size % (4 * 4 * PRE_AGGREGATOR_MIN_SIZE) ? (1 << 22) - 2 : UINT32_MAX;
        const Word *words = make_words(count);
        for (size_t batch = 0; batch < 6600; batch++) {
            pre_aggregator_add_words(aggregator, words + batch % 6 * 500, 500);
            drain_to_table(aggregator, table);
        }
        pre_aggregator_flush(aggregator);
        drain_to_table(aggregator, table);
        pre_aggregator_free(aggregator);
        assert_table_holds_all(table, 1100 * count);
    }
}

/* Adds the words of make_words() with `count`, and their hashes ANDed with `hash_mask`. Returns
   whether the thread's share of `table` was ever exceeded. */
static bool add_all_words(PartitionedTable *table, size_t thread_index, uint64_t count,
                          uint32_t hash_mask) {
    Word *words = make_hashed_words(count, hash_get_process_seed());
    for (size_t i = 0; i < WORD_COUNT; i++)
        words[i].hash &= hash_mask;
    bool is_full = false;
    for (size_t start = 0; start < WORD_COUNT; start += WORDS_PER_BATCH)
        is_full |= partitioned_table_add(table, thread_index, words + start, WORDS_PER_BATCH);
    return is_full;
}

/* 65,535 is the largest count of a compact entry, and the second mask leaves only 8 hashes. */
TEST(partitioned_table_sums_the_counts_of_all_threads_despite_hash_collisions) {
    static const uint32_t hash_masks[] = {UINT32_MAX, 0x80010001};
    for (size_t i = 0; i < LENGTH_OF(hash_masks); i++) {
        PartitionedTable *table = partitioned_table_new(64 * MIB, 4, 16);
        assert_false(add_all_words(table, 0, UINT16_MAX, hash_masks[i]));
        assert_false(add_all_words(table, 3, UINT16_MAX + 1, hash_masks[i]));
        assert_false(add_all_words(table, 3, UINT64_MAX / 2, hash_masks[i]));
        assert_table_holds_all(table, UINT64_MAX / 2 + 2 * UINT16_MAX + 1);
    }
}

/* The words take about 300 kB, so without compaction they would fill the table over 10 times. */
TEST(partitioned_table_compacts_duplicates_within_its_memory) {
    PartitionedTable *table = partitioned_table_new(4 * MIB, 1, 32);
    for (size_t round = 0; round < 200; round++)
        assert_false(add_all_words(table, 0, 1, UINT32_MAX));
    assert_table_holds_all(table, 200);
}

TEST(detaching_moves_only_the_words_of_one_thread) {
    PartitionedTable *table = partitioned_table_new(256 * KIB, 2, 4);
    assert_true(add_all_words(table, 0, 3, UINT32_MAX));
    assert_true(add_all_words(table, 1, 5, UINT32_MAX));
    assert_table_holds_all(partitioned_table_detach(table, 1), 5);
    assert_table_holds_all(table, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(indirect_table_keeps_exact_keys_and_64_bit_counts),
        cmocka_unit_test(indirect_table_is_exact_despite_hash_collisions),
        cmocka_unit_test(hash_depends_on_seed_but_not_on_kernel),
        cmocka_unit_test(hash_distributes_sequential_numbers_uniformly),
        cmocka_unit_test(pre_aggregator_preserves_large_counts_at_any_size),
        cmocka_unit_test(partitioned_table_sums_the_counts_of_all_threads_despite_hash_collisions),
        cmocka_unit_test(partitioned_table_compacts_duplicates_within_its_memory),
        cmocka_unit_test(detaching_moves_only_the_words_of_one_thread),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
