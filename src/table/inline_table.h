/* A hash table that stores fixed-width keys and 32-bit counts inline, so that counting a word
   touches one cache line. It uses bucketized open addressing with linear probing, and probes a
   batch of keys at a time. It owns no memory and does not grow. */
#ifndef WCMR_TABLE_INLINE_TABLE_H
#define WCMR_TABLE_INLINE_TABLE_H

#include "hash.h"

/* A bucket is one cache line, in one of two layouts. Its slots fill in order, and a slot is free
   while its count is 0.

       SLOT16    key[16] key[16] key[16] count count count unused[4]
       SLOT32    key[28] count key[28] count */
typedef enum : uint32_t { SLOT16 = sizeof(Key16), SLOT32 = KEY32_SIZE } SlotSize;
enum { INLINE_BUCKET_SIZE = BLOCK_SIZE };

static inline size_t get_slots_per_bucket(SlotSize slot_size) {
    return slot_size == SLOT16 ? 3 : 2;
}

static inline size_t get_max_word_length(SlotSize slot_size) {
    return slot_size == SLOT16 ? MAX_SHORT_LENGTH : slot_size - sizeof(uint32_t);
}

/* The table's size per word at its maximum load factor, 2/3. */
static inline size_t inline_table_get_bytes_per_word(SlotSize slot_size) {
    return INLINE_BUCKET_SIZE * 3 / 2 / get_slots_per_bucket(slot_size);
}

/* The minimum size in bytes, at which a batch still fits above the maximum load factor. */
static inline size_t inline_table_get_min_size(SlotSize slot_size) {
    return 4 * (size_t)BATCH_SIZE * slot_size;
}

enum { MAX_PENDING_KEYS = BATCH_SIZE / 2, MAX_PROBE_KEYS = MAX_PENDING_KEYS + BATCH_SIZE };
constexpr size_t KEY_BUFFER_CAPACITY = MAX_PROBE_KEYS + MAX_LANE_COUNT;

typedef struct {
    const HashSeed *seed;
    SlotSize slot_size;
    uint8_t *buckets;
    size_t bucket_count;
    size_t word_count;  /* of occupied slots */
    size_t total_count; /* the sum of all counts, including those of pending keys */

    /* The probe queue, as parallel arrays. A key that is not found in its bucket stays at the front
       of the queue as a pending key, and is probed again with the next batch. */
    size_t pending_count;
    bool has_weights; /* if false, each key counts once and `weights` is unused */
    uint8_t *keys;    /* `slot_size` bytes each */
    uint32_t weights[MAX_PROBE_KEYS];
    uint32_t bucket_offsets[MAX_PROBE_KEYS + 2 * BLOCK_SIZE]; /* in bytes; padded for prefetching */
} InlineHashTable;

/* `buckets` is zeroed and padded memory of `size` bytes, a power of two up to 2 GiB. `key_buffer`
   is padded memory for KEY_BUFFER_CAPACITY keys, and is faster if aligned to `slot_size`. */
void inline_table_init(InlineHashTable *table, const HashSeed *seed, SlotSize slot_size,
                       void *key_buffer, void *buckets, size_t size);

/* Whether `table` must be drained before the next batch, because it is above its maximum load
   factor or a count could overflow. */
static inline bool inline_table_is_full(const InlineHashTable *table) {
    const size_t key_count = table->word_count + table->pending_count;
    return key_count * inline_table_get_bytes_per_word(table->slot_size) >
               table->bucket_count * INLINE_BUCKET_SIZE ||
           table->total_count > INT32_MAX;
}

typedef union {
    Span spans[BATCH_SIZE + MAX_LANE_COUNT];
    int64_t integers[BATCH_SIZE + MAX_LANE_COUNT];
} SpanBuffer;

/* Returns how many of the `count` `*spans` are short enough for `slot_size`. Unless that is all or
   none, copies them to `buffer` with the short ones first, and points `*spans` there. */
size_t partition_spans_by_length(SlotSize slot_size, const Span **spans, size_t count,
                                 SpanBuffer *buffer);

/* Adds 1 to the count of each of `count` `spans` of `text`. All must fit the table's slots, and
   those for SLOT32 must be too long for SLOT16. */
void inline_table_add_spans(InlineHashTable *table, const uint8_t *text, const Span *spans,
                            size_t count);

/* Adds `words[indexes[i]]` for each i below `count`, with its own count, which must be below
   MAX_WEIGHT. Only for SLOT16, and not to be mixed with inline_table_add_spans(). */
enum { MAX_WEIGHT = INT32_MAX / BATCH_SIZE };
void inline_table_add_words(InlineHashTable *table, const Word *words, const uint16_t *indexes,
                            size_t count);

/* Moves up to BATCH_SIZE hashed words to `words`, from the buckets that start at `*bucket_index`,
   and advances that index. Returns their number, or 0 once all buckets are zeroed;
   until then, nothing may be added. The words' text is valid until the next call. */
size_t inline_table_drain(InlineHashTable *table, size_t *bucket_index, Word *words);

#endif
