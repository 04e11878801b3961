/* Thread-local pre-aggregation, with one hash table for each length class:

       short     up to 16 bytes    InlineHashTable with SLOT16
       medium    17 to 28 bytes    InlineHashTable with SLOT32, once such words are frequent
       long      all others        IndirectHashTable

   Each table is drained and resized independently, when it is full. While a table reduces its input
   too little, spans are only hashed (adaptive bypass). */
#include "indirect_table.h"
#include "inline_table.h"
#include "sizing.h"

typedef enum { SHORT_WORDS, MEDIUM_WORDS, LONG_WORDS, LENGTH_CLASS_COUNT } LengthClass;

/* A lookup in the indirect table takes two cache misses, so it gains less from a large size. */
constexpr size_t MAX_LONG_TABLE_SIZE = 32 * MIB;

enum {
    DEFAULT_RECORD_SIZE = 48,
    MIN_LONG_TABLE_BUCKETS = 128,
    MIN_MEDIUM_TABLE_THRESHOLD = 1 << 14,
    MAX_MEDIUM_TABLE_THRESHOLD = MIN_MEDIUM_TABLE_THRESHOLD + (1 << 20),
};

struct PreAggregator {
    const HashSeed *seed;
    size_t max_size;
    TableStorage storage[LENGTH_CLASS_COUNT];
    InlineHashTable inline_tables[LONG_WORDS];
    IndirectHashTable long_table;
    size_t short_span_total;
    size_t non_short_span_total;

    const uint8_t *text;             /* borrowed, for `buffered_spans` */
    Span buffered_spans[BATCH_SIZE]; /* medium and long spans, until they fill a batch */
    size_t buffered_span_count;

    /* One call of pre_aggregator_add_spans() can bypass up to two batches. */
    Word bypassed[2 * BATCH_SIZE];
    size_t bypassed_count;

    size_t rejected_count; /* the number of words in `output` that `long_table` rejected */
    Word output[BATCH_SIZE];

    /* The key buffers of the inline tables. The second is mapped on first use. */
    alignas(SLOT16) uint8_t short_keys[KEY_BUFFER_CAPACITY * SLOT16 + PADDING];
    Mapping medium_keys;
};

PreAggregator *pre_aggregator_new(size_t max_size) {
    PreAggregator *aggregator = memory_alloc(1, sizeof(PreAggregator));
    aggregator->seed = hash_get_process_seed();
    aggregator->max_size = size_max(max_size, PRE_AGGREGATOR_MIN_SIZE);
    return aggregator;
}

void pre_aggregator_free(PreAggregator *aggregator) {
    for (size_t i = 0; i < LENGTH_CLASS_COUNT; i++)
        storage_free(&aggregator->storage[i]);
    mapping_free(&aggregator->medium_keys);
    free(aggregator);
}

static bool is_table_empty(const PreAggregator *aggregator, LengthClass length_class) {
    return length_class == LONG_WORDS ? aggregator->long_table.word_count == 0
                                      : aggregator->inline_tables[length_class].total_count == 0;
}

void pre_aggregator_resize(PreAggregator *aggregator, size_t text_size) {
    for (LengthClass i = 0; i < LENGTH_CLASS_COUNT; i++) {
        assert(is_table_empty(aggregator, i));
        storage_set_size_hint(&aggregator->storage[i], text_size);
    }
    aggregator->short_span_total = aggregator->non_short_span_total = 0;
}

/* ---- Starting a cycle with an empty table of at most `max_size` bytes ---- */

/* A table may use half of the aggregator's memory, or less if the other two use more than half. */
static size_t get_table_budget(const PreAggregator *aggregator, LengthClass length_class) {
    size_t other_size = 0;
    for (size_t i = 0; i < LENGTH_CLASS_COUNT; i++)
        other_size += i == length_class ? 0 : aggregator->storage[i].mapping.size;
    return aggregator->max_size -
           size_clamp(other_size, aggregator->max_size / 2, aggregator->max_size);
}

static SlotSize get_slot_size(LengthClass length_class) {
    return length_class == SHORT_WORDS ? SLOT16 : SLOT32;
}

static void start_inline_table(PreAggregator *aggregator, LengthClass length_class,
                               size_t max_size) {
    TableStorage *storage = &aggregator->storage[length_class];
    InlineHashTable *table = &aggregator->inline_tables[length_class];
    const SlotSize slot_size = get_slot_size(length_class);
    if (slot_size == SLOT32 && !aggregator->medium_keys.data)
        aggregator->medium_keys = mapping_new_prefaulted(KEY_BUFFER_CAPACITY * SLOT32);
    uint8_t *keys = slot_size == SLOT32 ? aggregator->medium_keys.data : aggregator->short_keys;

    /* Reused memory is zeroed too, because draining zeroes the buckets. */
    uint8_t *buckets = storage_start_cycle(
        storage, inline_table_get_bytes_per_word(slot_size), inline_table_get_min_size(slot_size),
        size_min(get_table_budget(aggregator, length_class), max_size));
    inline_table_init(table, aggregator->seed, slot_size, keys, buckets, storage->size);
}

/* The memory holds the buckets and then the records, in proportion to the mean record size of the
   last cycle. */
static void start_long_table(PreAggregator *aggregator, size_t max_size) {
    TableStorage *storage = &aggregator->storage[LONG_WORDS];
    IndirectHashTable *table = &aggregator->long_table;
    size_t record_size = DEFAULT_RECORD_SIZE;
    if (storage->stats.distinct_count > 0 && !storage->size_hint) {
        const uint8_t *records = (const uint8_t *)(table->buckets + table->bucket_count);
        record_size = (size_t)(table->free_start - records) / storage->stats.distinct_count;
    }
    const size_t words_per_bucket = MAX_WORDS_PER_BUCKET - 1;
    const size_t bytes_per_word = record_size + sizeof(Bucket) / words_per_bucket;

    uint8_t *memory =
        storage_start_cycle(storage, bytes_per_word, PRE_AGGREGATOR_MIN_SIZE / 2,
                            size_min(get_table_budget(aggregator, LONG_WORDS), max_size));
    const size_t bucket_count =
        size_max(storage->size / bytes_per_word / words_per_bucket, MIN_LONG_TABLE_BUCKETS);
    *table = indirect_table_new(memory);
    indirect_table_rehash(table, (Bucket *)memory, bucket_count);
    table->free_start = memory + bucket_count * sizeof(Bucket);
    table->free_end = memory + storage->size;
}

/* ---- Adaptive bypass ---- */

/* If the table for `length_class` is being bypassed, hashes `spans`, appends them to
   `aggregator->bypassed` and returns true. Otherwise the caller must add them to the table. */
static bool try_bypass(PreAggregator *aggregator, LengthClass length_class, const Span *spans,
                       size_t count) {
    if (storage_admit_batch(&aggregator->storage[length_class], count))
        return false;
    const uint8_t *const text = aggregator->text;
    uint32_t hashes[BATCH_SIZE];
    if (length_class == SHORT_WORDS) {
        Key16 keys[BATCH_SIZE];
        hash_short_spans(aggregator->seed, text, spans, count, keys, hashes);
    } else {
        hash_long_spans(aggregator->seed, text, spans, count, nullptr, hashes);
    }
    assert(aggregator->bypassed_count + count <= LENGTH_OF(aggregator->bypassed));
    Word *const words = aggregator->bypassed + aggregator->bypassed_count;
    for (size_t i = 0; i < count; i++)
        words[i] = (Word){text + spans[i].start, 1, spans[i].end - spans[i].start, hashes[i]};
    aggregator->bypassed_count += count;
    return true;
}

/* ---- Adding ---- */

/* Adds those of the `count` `*spans` that fit the inline table for `length_class`. Points `*spans`
   to the longer ones, which may be in `buffer`, and returns their number. */
static size_t add_inline_spans(PreAggregator *aggregator, LengthClass length_class,
                               const Span **spans, size_t count, SpanBuffer *buffer) {
    TableStorage *storage = &aggregator->storage[length_class];
    InlineHashTable *table = &aggregator->inline_tables[length_class];
    const size_t inline_count =
        partition_spans_by_length(get_slot_size(length_class), spans, count, buffer);
    if (inline_count > 0 && !storage->is_filling)
        start_inline_table(aggregator, length_class, SIZE_MAX);
    if (inline_count > 0 && !try_bypass(aggregator, length_class, *spans, inline_count)) {
        inline_table_add_spans(table, aggregator->text, *spans, inline_count);
        storage->is_draining = inline_table_is_full(table);
    }
    *spans += inline_count;
    return count - inline_count;
}

/* A table for medium words repays its memory on a large input, or on a small one with few short
   words. Until then they go to the long table. */
static bool is_medium_table_enabled(const PreAggregator *aggregator) {
    return aggregator->non_short_span_total >=
           size_min(MIN_MEDIUM_TABLE_THRESHOLD + aggregator->short_span_total,
                    MAX_MEDIUM_TABLE_THRESHOLD);
}

/* Whether the long table should be drained after a batch whose records began at `batch_start`.
   Rejected words are not aggregated, so it is drained while a similar batch still fits. */
static bool is_long_table_full(const PreAggregator *aggregator, const uint8_t *batch_start) {
    const IndirectHashTable *table = &aggregator->long_table;
    return aggregator->rejected_count > 0 || !indirect_table_has_free_slots(table, BATCH_SIZE) ||
           table->free_end - table->free_start < 2 * (table->free_start - batch_start);
}

/* Moves `aggregator->buffered_spans` to the medium and long tables. */
static void add_buffered_spans(PreAggregator *aggregator) {
    const Span *spans = aggregator->buffered_spans;
    size_t count = aggregator->buffered_span_count;
    aggregator->buffered_span_count = 0;
    SpanBuffer buffer;
    if (is_medium_table_enabled(aggregator))
        count = add_inline_spans(aggregator, MEDIUM_WORDS, &spans, count, &buffer);
    if (count > 0 && !aggregator->storage[LONG_WORDS].is_filling)
        start_long_table(aggregator, MAX_LONG_TABLE_SIZE);
    if (count == 0 || try_bypass(aggregator, LONG_WORDS, spans, count))
        return;
    uint32_t hashes[BATCH_SIZE];
    hash_long_spans(aggregator->seed, aggregator->text, spans, count, nullptr, hashes);
    const uint8_t *batch_start = aggregator->long_table.free_start;
    aggregator->rejected_count = indirect_table_add_spans(&aggregator->long_table, aggregator->text,
                                                          spans, hashes, count, aggregator->output);
    aggregator->storage[LONG_WORDS].is_draining = is_long_table_full(aggregator, batch_start);
}

static void assert_drained([[maybe_unused]] const PreAggregator *aggregator) {
    assert(aggregator->rejected_count == 0 && aggregator->bypassed_count == 0);
    for (size_t i = 0; i < LENGTH_CLASS_COUNT; i++)
        assert(!aggregator->storage[i].is_draining);
}

void pre_aggregator_add_spans(PreAggregator *aggregator, const uint8_t *text, const Span *spans,
                              size_t count) {
    assert_drained(aggregator);
    assert(count <= BATCH_SIZE &&
           (aggregator->text == text || aggregator->buffered_span_count == 0));
    aggregator->text = text;
    SpanBuffer buffer;
    const size_t non_short_count =
        add_inline_spans(aggregator, SHORT_WORDS, &spans, count, &buffer);
    aggregator->short_span_total += count - non_short_count;
    aggregator->non_short_span_total += non_short_count;
    if (aggregator->buffered_span_count + non_short_count > BATCH_SIZE)
        add_buffered_spans(aggregator);
    memcpy(aggregator->buffered_spans + aggregator->buffered_span_count, spans,
           non_short_count * sizeof *spans);
    aggregator->buffered_span_count += non_short_count;
}

/* Words that are already aggregated would distort the cardinality estimate, so their tables are
   limited to CACHE_RESIDENT_SIZE and never bypassed. The long table takes all words that are not
   short, or whose count is too large for an inline table. */
void pre_aggregator_add_words(PreAggregator *aggregator, const Word *words, size_t count) {
    assert_drained(aggregator);
    assert(count <= BATCH_SIZE);
    uint16_t short_indexes[BATCH_SIZE];
    uint16_t long_indexes[BATCH_SIZE];
    size_t short_count = 0;
    for (size_t i = 0; i < count; i++) {
        /* Branchless partition: `i` is written to both arrays, and only one of them advances. */
        short_indexes[short_count] = long_indexes[i - short_count] = (uint16_t)i;
        short_count += (words[i].length <= MAX_SHORT_LENGTH) & (words[i].count < MAX_WEIGHT);
    }
    if (short_count > 0) {
        InlineHashTable *table = &aggregator->inline_tables[SHORT_WORDS];
        if (!aggregator->storage[SHORT_WORDS].is_filling)
            start_inline_table(aggregator, SHORT_WORDS, CACHE_RESIDENT_SIZE);
        inline_table_add_words(table, words, short_indexes, short_count);
        aggregator->storage[SHORT_WORDS].is_draining = inline_table_is_full(table);
    }
    const size_t long_count = count - short_count;
    if (long_count > 0) {
        if (!aggregator->storage[LONG_WORDS].is_filling)
            start_long_table(aggregator, CACHE_RESIDENT_SIZE);
        const uint8_t *batch_start = aggregator->long_table.free_start;
        for (size_t i = 0; i < long_count; i++)
            aggregator->output[i] = words[long_indexes[i]];
        hash_words(aggregator->seed, aggregator->output, long_count);
        aggregator->rejected_count =
            indirect_table_add_words(&aggregator->long_table, aggregator->output, long_count);
        aggregator->storage[LONG_WORDS].is_draining = is_long_table_full(aggregator, batch_start);
    }
}

/* ---- Draining ---- */

void pre_aggregator_release_text(PreAggregator *aggregator) {
    if (aggregator->buffered_span_count > 0)
        add_buffered_spans(aggregator);
}

void pre_aggregator_flush(PreAggregator *aggregator) {
    assert(aggregator->buffered_span_count == 0);
    for (LengthClass i = 0; i < LENGTH_CLASS_COUNT; i++)
        aggregator->storage[i].is_draining = !is_table_empty(aggregator, i);
}

size_t pre_aggregator_drain(PreAggregator *aggregator, Word **words) {
    Word *const output = *words = aggregator->output;
    size_t count = aggregator->rejected_count;
    aggregator->rejected_count = 0;
    if (count == 0 && aggregator->bypassed_count > 0) {
        count = size_min(aggregator->bypassed_count, BATCH_SIZE);
        aggregator->bypassed_count -= count;
        *words = aggregator->bypassed + aggregator->bypassed_count;
    }
    for (size_t i = 0; count == 0 && i < LENGTH_CLASS_COUNT; i++) {
        TableStorage *storage = &aggregator->storage[i];
        if (!storage->is_draining)
            continue;
        size_t *index = &storage->drain_index;
        count = i == LONG_WORDS ? indirect_table_drain(&aggregator->long_table, index, output)
                                : inline_table_drain(&aggregator->inline_tables[i], index, output);
        storage_record_evictions(storage, output, count);
    }
    return count;
}
