/* Tests of the pre-aggregator, its sizing policy and its inline hash table. */
#include "unit.h"

#include "random_text.h"
#include "table/inline_table.h"
#include "table/sizing.h"
#include "wcmr/table.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_CARDINALITY = 200000, WORD_BUFFER_SIZE = 40, BATCHES_PER_TEXT = 20 };

/* Writes `number` with leading zeros, so that there are short, medium and long words. */
static size_t format_word(size_t number, char *buffer) {
    return (size_t)snprintf(buffer, WORD_BUFFER_SIZE, "%0*zu", (int)(number % 36), number);
}

typedef struct {
    PreAggregator *aggregator;
    int64_t undrained_counts[MAX_CARDINALITY]; /* by number: added minus drained */
    size_t drained_count;
    size_t bypassed_count; /* drained words that point into `text` */
    char text[BATCHES_PER_TEXT * BATCH_SIZE * WORD_BUFFER_SIZE + PADDING];
} Fixture;

static Fixture *fixture_new(size_t size) {
    Fixture *fixture = memory_alloc(1, sizeof(Fixture));
    fixture->aggregator = pre_aggregator_new(size);
    return fixture;
}

static void drain_all(Fixture *fixture) {
    Word *words = nullptr;
    for (size_t count; (count = pre_aggregator_drain(fixture->aggregator, &words)) > 0;
         fixture->drained_count += count) {
        for (const Word *word = words; word < words + count; word++) {
            size_t number = 0;
            for (size_t i = 0; i < word->length; i++)
                number = number * 10 + (size_t)(word->bytes[i] - '0');
            assert_uint_in_range(number, 0, MAX_CARDINALITY - 1);
            assert_int_equal(word->length, format_word(number, (char[WORD_BUFFER_SIZE]){}));
            fixture->undrained_counts[number] -= (int64_t)word->count;
            fixture->bypassed_count +=
                (uintptr_t)word->bytes - (uintptr_t)fixture->text < sizeof fixture->text;
        }
    }
}

/* Adds `text_count` texts of words drawn uniformly from `cardinality` distinct ones. */
static void add_texts(Fixture *fixture, Random *random, size_t text_count, size_t cardinality) {
    for (; text_count > 0; text_count--) {
        uint32_t end = 0;
        for (size_t batch = 0; batch < BATCHES_PER_TEXT; batch++) {
            Span spans[BATCH_SIZE];
            const size_t count = BATCH_SIZE - random_next_below(random, 100);
            for (Span *span = spans; span < spans + count; span++) {
                const size_t number = random_next_below(random, cardinality);
                fixture->undrained_counts[number]++;
                span->start = end;
                span->end = end += (uint32_t)format_word(number, fixture->text + end);
            }
            pre_aggregator_add_spans(fixture->aggregator, (const uint8_t *)fixture->text, spans,
                                     count);
            drain_all(fixture);
        }
        pre_aggregator_release_text(fixture->aggregator);
        drain_all(fixture);
    }
}

static void check_and_free_fixture(Fixture *fixture) {
    pre_aggregator_flush(fixture->aggregator);
    drain_all(fixture);
    for (size_t number = 0; number < MAX_CARDINALITY; number++)
        assert_int_equal(fixture->undrained_counts[number], 0);
    pre_aggregator_free(fixture->aggregator);
    free(fixture);
}

TEST(counts_are_preserved_at_any_size_and_cardinality) {
    Random random = {1};
    FOR_EACH_KERNEL (kernel) {
        for (size_t cardinality = 1; cardinality <= MAX_CARDINALITY; cardinality *= 11) {
            Fixture *fixture =
                fixture_new(PRE_AGGREGATOR_MIN_SIZE << random_next_below(&random, 6));
            add_texts(fixture, &random, 3, cardinality);
            check_and_free_fixture(fixture);
        }
    }
}

TEST(tables_are_bypassed_only_while_words_do_not_repeat) {
    Random random = {2};
    Fixture *fixture = fixture_new(PRE_AGGREGATOR_MIN_SIZE);
    add_texts(fixture, &random, 5, MAX_CARDINALITY);
    assert_uint_in_range(fixture->bypassed_count, fixture->drained_count / 2,
                         fixture->drained_count);

    add_texts(fixture, &random, 15, 100);
    const size_t previous_drained_count = fixture->drained_count;
    add_texts(fixture, &random, 2, 100);
    assert_int_equal(fixture->drained_count, previous_drained_count);
    check_and_free_fixture(fixture);
}

TEST(tables_grow_to_hold_uniformly_distributed_words) {
    Random random = {3};
    Fixture *fixture = fixture_new(64 * MIB);
    add_texts(fixture, &random, 100, MAX_CARDINALITY); /* enough to enable the medium table */
    const size_t previous_drained_count = fixture->drained_count;
    add_texts(fixture, &random, 30, MAX_CARDINALITY);
    assert_int_equal(fixture->drained_count, previous_drained_count);
    check_and_free_fixture(fixture);
}

TEST(tables_grow_for_skewed_input_only_if_evicted_words_recur) {
    CardinalityStats stats = {.input_count = 400000,
                              .distinct_count = 65000,
                              .sample_count = 4096,
                              .singleton_count = 2600,
                              .doubleton_count = 600,
                              .ghost_lookup_count = 250,
                              .ghost_hit_count = 100};
    assert_int_equal(choose_table_size(&stats, 2 * MIB, 32, 64 * MIB).size, 2 * MIB);
    stats.ghost_hit_count = 200;
    assert_uint_in_range(choose_table_size(&stats, 2 * MIB, 32, 64 * MIB).size, 4 * MIB, 16 * MIB);
    assert_int_equal(choose_table_size(&stats, 2 * MIB, 32, 2 * MIB).size, 2 * MIB);
}

/* Uses runs of NUL, 0xF5 and tab: the bytes that a key encoding most easily confuses with padding.
 */
static void assert_lengths_are_distinguished(SlotSize slot_size, uint32_t min_length) {
    static alignas(64) uint8_t buckets[4 * BATCH_SIZE * SLOT32 + PADDING];
    static uint8_t keys[KEY_BUFFER_CAPACITY * SLOT32 + PADDING];
    static InlineHashTable table;
    uint8_t text[3 * SLOT32 + PADDING] = {};
    memset(text + SLOT32, 0xF5, SLOT32);
    memset(text + 2 * SLOT32, '\t', SLOT32);
    Span spans[3 * SLOT32];
    size_t count = 0;
    for (uint32_t start = 0; start < 3 * SLOT32; start += SLOT32)
        for (uint32_t length = min_length; length <= get_max_word_length(slot_size); length++)
            spans[count++] = (Span){start, start + length};
    memset(buckets, 0, sizeof buckets);
    inline_table_init(&table, hash_get_process_seed(), slot_size, keys, buckets,
                      inline_table_get_min_size(slot_size));
    inline_table_add_spans(&table, text, spans, count);
    table.total_count = INT32_MAX;
    inline_table_add_spans(&table, text, spans, count);
    assert_true(inline_table_is_full(&table)); /* before a count could overflow */

    Word words[BATCH_SIZE];
    assert_int_equal(inline_table_drain(&table, &(size_t){0}, words), count);
    for (size_t i = 0; i < count; i++) {
        Word expected = words[i];
        hash_words(table.seed, &expected, 1);
        assert_int_equal(words[i].hash, expected.hash);
        assert_int_equal(words[i].count, 2);
    }
}

TEST(inline_table_distinguishes_words_that_differ_only_in_length) {
    FOR_EACH_KERNEL (kernel) {
        assert_lengths_are_distinguished(SLOT16, 1);
        assert_lengths_are_distinguished(SLOT32, MAX_SHORT_LENGTH + 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_preserved_at_any_size_and_cardinality),
        cmocka_unit_test(tables_are_bypassed_only_while_words_do_not_repeat),
        cmocka_unit_test(tables_grow_to_hold_uniformly_distributed_words),
        cmocka_unit_test(tables_grow_for_skewed_input_only_if_evicted_words_recur),
        cmocka_unit_test(inline_table_distinguishes_words_that_differ_only_in_length),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
