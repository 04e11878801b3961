/* Vectorized probing of the InlineHashTable. A probe round takes each key in the queue through one
   bucket, in a series of short passes: match, decode, increment, claim. No pass has a branch that
   depends on a key, so the CPU overlaps the cache misses of many keys and mispredicts nothing.
   Stores to the table have separate passes, or each load would wait for the address of the store
   before it.

   `slot_size` is a compile-time constant in the functions that take it first. */
#include "inline_table.h"

enum { INLINE_PREFETCH_DISTANCE = 96 };             /* in keys */
constexpr size_t MAX_UNPREFETCHED_SIZE = 256 * KIB; /* so small a table stays in the cache */
enum { MAX_SLOTS_PER_BUCKET = 3, COUNTER_SIZE = sizeof(uint32_t) };

void inline_table_init(InlineHashTable *table, const HashSeed *seed, SlotSize slot_size,
                       void *key_buffer, void *buckets, size_t size) {
    *table = (InlineHashTable){.seed = seed,
                               .slot_size = slot_size,
                               .buckets = buckets,
                               .bucket_count = size / INLINE_BUCKET_SIZE,
                               .keys = key_buffer};
}

/* ---- Bucket layout ---- */

static inline uint32_t *get_counter(uint8_t *base, size_t offset) {
    return (void *)(base + offset);
}

/* The byte offset of the count of `slot` within its bucket. It is never 0. */
static ALWAYS_INLINE uint32_t get_counter_offset(SlotSize slot_size, uint32_t slot) {
    return slot_size == SLOT16 ? MAX_SLOTS_PER_BUCKET * SLOT16 + slot * COUNTER_SIZE
                               : (slot + 1) * slot_size - COUNTER_SIZE;
}

/* The byte offset of the padding after the last bucket. Branchless code directs the stores that it
   must discard there. */
static inline uint32_t get_padding_offset(const InlineHashTable *table) {
    return (uint32_t)(table->bucket_count * INLINE_BUCKET_SIZE);
}

static ALWAYS_INLINE uint32_t count_used_slots(SlotSize slot_size, uint8_t *bucket) {
    uint32_t used_count = 0;
    UNROLL
    for (uint32_t slot = 0; slot < get_slots_per_bucket(slot_size); slot++)
        used_count += *get_counter(bucket, get_counter_offset(slot_size, slot)) > 0;
    return used_count;
}

/* ---- Probing ---- */

/* Compares each of the first `count` keys in the queue with all slots of its bucket, and writes the
   result of block_match_pattern() to `matches`. The unrolled loop has no remainder: it also
   compares up to 7 stale keys with bucket 0. */
static ALWAYS_INLINE void match_keys(SlotSize slot_size, Kernel kernel, bool use_prefetch,
                                     InlineHashTable *table, size_t count, uint32_t *matches) {
    const size_t step = kernel == KERNEL_PORTABLE ? 2 : 8;
    const uint8_t *const buckets = table->buckets;
    const uint8_t *keys = table->keys;
    const uint32_t *offsets = table->bucket_offsets;
    memset(table->bucket_offsets + count, 0, step * sizeof *offsets);
    for (size_t start = 0; use_prefetch && start < INLINE_PREFETCH_DISTANCE; start += step) {
        UNROLL
        for (size_t i = 0; i < step; i++)
            __builtin_prefetch(buckets + offsets[start + i]);
    }
    for (const uint32_t *end = offsets + count; offsets < end;
         offsets += step, keys += step * slot_size, matches += step) {
        UNROLL
        for (size_t i = 0; i < step; i++) {
            if (use_prefetch)
                __builtin_prefetch(buckets + offsets[i + INLINE_PREFETCH_DISTANCE]);
            matches[i] =
                block_match_pattern(kernel, buckets + offsets[i], keys + i * slot_size, slot_size);
        }
    }
}

/* Converts `matches[i]` to the byte offset in the table of the matching slot's count, in
   `counter_offsets[i]`. If no slot matches, that is the offset of a dummy counter in the padding,
   and `is_missed[i]` is UINT8_MAX. At most one slot of a bucket holds a given key. */
static ALWAYS_INLINE void decode_matches(SlotSize slot_size, Kernel kernel,
                                         const InlineHashTable *table, const uint32_t *matches,
                                         size_t count, uint32_t *counter_offsets,
                                         uint8_t *is_missed) {
    /* Each lane has its own dummy counter, so that the increments do not wait for each other. */
    static const uint32_t dummy_offsets[MAX_LANE_COUNT] = {0,  4,  8,  12, 16, 20, 24, 28,
                                                           32, 36, 40, 44, 48, 52, 56, 60};
    WITH_LANES(kernel, {
        const Lanes32 dummies = *(const Lanes32 *)dummy_offsets + get_padding_offset(table);
        for (size_t i = 0; i < count; i += LANE_COUNT) {
            const Lanes32 match = *(const Lanes32 *)(matches + i);
            Lanes32 offset = {}; /* within the bucket */
            UNROLL
            for (uint32_t slot = 0; slot < get_slots_per_bucket(slot_size); slot++) {
                const uint32_t key_bits = block_get_pattern_bits(kernel, slot * slot_size,
                                                                 get_max_word_length(slot_size));
                offset |= LANES_ARE_ZERO(~match & key_bits) & get_counter_offset(slot_size, slot);
            }
            const Lanes32 is_absent = LANES_ARE_ZERO(offset);
            *(Lanes32 *)(counter_offsets + i) = LANES_SELECT(
                is_absent, dummies, *(const Lanes32 *)(table->bucket_offsets + i) + offset);
            *(Lanes8 *)(is_missed + i) = __builtin_convertvector(is_absent, Lanes8);
        }
    });
}

/* Adds the weight of key i to the counter at `counter_offsets[i]`. A counter that was 0 belongs to
   a newly claimed slot, which increases `table->word_count`. */
static ALWAYS_INLINE void increment_counters(InlineHashTable *table,
                                             const uint32_t *counter_offsets, size_t count) {
    uint8_t *const buckets = table->buckets;
    memset(buckets + get_padding_offset(table), 1, PADDING); /* no dummy counter may be 0 */
    /* Only a pending key can find a counter of 0, so other unweighted keys take the faster loop. */
    const bool has_weights = table->has_weights;
    const size_t checked_count = has_weights ? count : size_min(table->pending_count, count);
    size_t inserted_count = 0;
    for (size_t i = 0; i < checked_count; i++) {
        uint32_t *counter = get_counter(buckets, counter_offsets[i]);
        inserted_count += *counter == 0;
        *counter += has_weights ? table->weights[i] : 1;
    }
    table->word_count += inserted_count;
    UNROLL
    for (size_t i = checked_count; i < count; i++)
        ++*get_counter(buckets, counter_offsets[i]);
}

/* Looks up the first `count` keys in the queue, each in one bucket, and increments the counts of
   those found. Writes the indexes of the others to `missed_indexes`, and returns their number. */
static ALWAYS_INLINE size_t update_matching_slots(SlotSize slot_size, Kernel kernel,
                                                  InlineHashTable *table, size_t count,
                                                  uint16_t *missed_indexes) {
    uint32_t matches[MAX_PROBE_KEYS + MAX_LANE_COUNT];
    if (table->bucket_count * INLINE_BUCKET_SIZE <= MAX_UNPREFETCHED_SIZE)
        match_keys(slot_size, kernel, false, table, count, matches);
    else
        match_keys(slot_size, kernel, true, table, count, matches);
    memset(matches + count, 0, MAX_LANE_COUNT * sizeof *matches);

    uint32_t counter_offsets[MAX_PROBE_KEYS + MAX_LANE_COUNT];
    uint8_t is_missed[MAX_PROBE_KEYS + BLOCK_SIZE];
    decode_matches(slot_size, kernel, table, matches, count, counter_offsets, is_missed);
    increment_counters(table, counter_offsets, count);
    return find_byte_indexes(kernel, is_missed, count, UINT8_MAX, missed_indexes);
}

/* Compacts the queue to the `count` keys at `missed_indexes`, which become pending. Each is written
   to the first free slot of its bucket or, if that is full, advances to the next bucket. The slot's
   count stays 0 until the next round finds the key. So if several keys claim one slot, the last
   writer wins and the others retry, and duplicates of a key share one slot. */
static ALWAYS_INLINE void claim_slots(SlotSize slot_size, Kernel kernel, InlineHashTable *table,
                                      const uint16_t *missed_indexes, size_t count) {
    uint8_t *const buckets = table->buckets;
    uint8_t *const keys = table->keys;
    uint32_t used_counts[MAX_PROBE_KEYS + MAX_LANE_COUNT];
    for (size_t i = 0; i < count; i++) {
        const size_t index = missed_indexes[i];
        const uint32_t bucket_offset = table->bucket_offsets[i] = table->bucket_offsets[index];
        memmove(keys + i * slot_size, keys + index * slot_size, slot_size);
        used_counts[i] = count_used_slots(slot_size, buckets + bucket_offset);
    }
    for (size_t i = 0; table->has_weights && i < count; i++)
        table->weights[i] = table->weights[missed_indexes[i]];
    memset(used_counts + count, 0, MAX_LANE_COUNT * sizeof *used_counts);

    const uint32_t padding_offset = get_padding_offset(table); /* a power of two */
    uint32_t slot_offsets[MAX_PROBE_KEYS + MAX_LANE_COUNT];
    WITH_LANES(kernel, {
        for (size_t i = 0; i < count; i += LANE_COUNT) {
            const Lanes32 used_count = *(const Lanes32 *)(used_counts + i);
            const Lanes32 is_full =
                LANES_ARE_ZERO((uint32_t)get_slots_per_bucket(slot_size) - used_count);
            const Lanes32 bucket_offset = *(const Lanes32 *)(table->bucket_offsets + i);
            *(Lanes32 *)(slot_offsets + i) = LANES_SELECT(
                is_full, padding_offset, bucket_offset + used_count * (uint32_t)slot_size);
            *(Lanes32 *)(table->bucket_offsets + i) =
                (bucket_offset + (is_full & INLINE_BUCKET_SIZE)) & (padding_offset - 1);
        }
    });
    /* A 32-byte key ends in four zero bytes, which overlay its slot's count. */
    for (size_t i = 0; i < count; i++)
        memcpy(buckets + slot_offsets[i], keys + i * slot_size, slot_size);
    table->pending_count = count;
}

static ALWAYS_INLINE void run_probe_rounds(SlotSize slot_size, Kernel kernel,
                                           InlineHashTable *table, size_t count,
                                           size_t max_pending_count) {
    do {
        uint16_t missed_indexes[MAX_PROBE_KEYS + BLOCK_SIZE];
        count = update_matching_slots(slot_size, kernel, table, count, missed_indexes);
        claim_slots(slot_size, kernel, table, missed_indexes, count);
    } while (count > max_pending_count);
}

/* `table->bucket_offsets` holds the offsets of the pending keys, then the hashes of `new_count` new
   keys. Converts the hashes to offsets, as hash_to_index() would, then probes until at most
   `max_pending_count` keys are pending. */
static ALWAYS_INLINE void probe_keys_with(Kernel kernel, InlineHashTable *table, size_t new_count,
                                          size_t max_pending_count) {
    uint32_t *const hashes = table->bucket_offsets + table->pending_count;
    const unsigned shift = 32 - (unsigned)__builtin_ctzll(table->bucket_count);
    WITH_LANES(kernel, {
        for (size_t i = 0; i < new_count; i += LANE_COUNT)
            *(Lanes32 *)(hashes + i) =
                (*(const Lanes32 *)(hashes + i) >> shift) * INLINE_BUCKET_SIZE;
    });
    if (table->slot_size == SLOT16)
        run_probe_rounds(SLOT16, kernel, table, table->pending_count + new_count,
                         max_pending_count);
    else
        run_probe_rounds(SLOT32, kernel, table, table->pending_count + new_count,
                         max_pending_count);
}

COMPILE_VOID_KERNELS(probe_keys,
                     (InlineHashTable * table, size_t new_count, size_t max_pending_count), table,
                     new_count, max_pending_count);

/* ---- Adding ---- */

/* A Span, read as a 64-bit integer, has `end` in its high half. These replace that with the length
   and back, so that comparing the integers compares the lengths. */
#define SPAN_END_TO_LENGTH(span) ((span) - ((span) << 32))
#define SPAN_LENGTH_TO_END(span) ((span) + ((span) << 32))

static ALWAYS_INLINE size_t partition_spans_with(Kernel kernel, const Span **spans, size_t count,
                                                 size_t max_length, SpanBuffer *buffer) {
    const Span *const input = *spans;
    const uint64_t pivot = (uint64_t)(max_length + 1) << 32;
    int64_t length_keys[BATCH_SIZE];
    size_t short_count = 0;
    size_t i = 0;
    WITH_LANES(kernel, {
        Lanes64 short_counts = {};
        UNROLL
        for (; i + LANE_COUNT / 2 <= count; i += LANE_COUNT / 2) {
            const Lanes64 keys = SPAN_END_TO_LENGTH(*(const Lanes64 *)(input + i));
            *(Lanes64 *)(length_keys + i) = keys;
            short_counts += (keys - pivot) >> 63;
        }
        for (size_t lane = 0; lane < LANE_COUNT / 2; lane++)
            short_count += short_counts[lane];
    });
    for (; i < count; i++) {
        length_keys[i] = (int64_t)SPAN_END_TO_LENGTH(load64(input + i));
        short_count += length_keys[i] < (int64_t)pivot;
    }
    if (short_count == 0 || short_count == count)
        return short_count;

    int64_partition(length_keys, buffer->integers, count, (int64_t)pivot);
    WITH_LANES(kernel, {
        for (i = 0; i < count; i += LANE_COUNT / 2)
            *(Lanes64 *)(buffer->integers + i) =
                SPAN_LENGTH_TO_END(*(const Lanes64 *)(buffer->integers + i));
    });
    *spans = buffer->spans;
    return short_count;
}

COMPILE_KERNELS(size_t, partition_spans,
                (const Span **spans, size_t count, size_t max_length, SpanBuffer *buffer), spans,
                count, max_length, buffer);

size_t partition_spans_by_length(SlotSize slot_size, const Span **spans, size_t count,
                                 SpanBuffer *buffer) {
    return partition_spans[active_kernel](spans, count, get_max_word_length(slot_size), buffer);
}

void inline_table_add_spans(InlineHashTable *table, const uint8_t *text, const Span *spans,
                            size_t count) {
    assert(count <= BATCH_SIZE && !inline_table_is_full(table) && !table->has_weights);
    void *const keys = table->keys + table->pending_count * table->slot_size;
    /* probe_keys() converts the hashes to bucket offsets in place. */
    uint32_t *const hashes = table->bucket_offsets + table->pending_count;
    if (table->slot_size == SLOT16)
        hash_short_spans(table->seed, text, spans, count, keys, hashes);
    else
        hash_long_spans(table->seed, text, spans, count, keys, hashes);
    table->total_count += count;
    probe_keys[active_kernel](table, count, MAX_PENDING_KEYS);
}

void inline_table_add_words(InlineHashTable *table, const Word *words, const uint16_t *indexes,
                            size_t count) {
    assert(count <= BATCH_SIZE && !inline_table_is_full(table) && table->slot_size == SLOT16);
    assert(table->has_weights || table->total_count == 0);
    table->has_weights = true;
    Key16 *const keys = (Key16 *)table->keys + table->pending_count;
    uint32_t *const weights = table->weights + table->pending_count;
    size_t total_weight = 0;
    for (size_t i = 0; i < count; i++) {
        const Word *word = &words[indexes[i]];
        keys[i] = key16_encode(word->bytes, word->length);
        total_weight += weights[i] = (uint32_t)word->count;
    }
    hash_keys(table->seed, keys, count, table->bucket_offsets + table->pending_count);
    table->total_count += total_weight;
    probe_keys[active_kernel](table, count, MAX_PENDING_KEYS);
}

/* ---- Draining ---- */

/* Copies the counts of all slots of `bucket`. May write up to four `counts`. */
static ALWAYS_INLINE void copy_counts(SlotSize slot_size, const uint8_t *bucket, uint32_t *counts) {
    if (slot_size == SLOT16) {
        memcpy(counts, bucket + get_counter_offset(slot_size, 0), VECTOR_SIZE);
        return;
    }
    for (uint32_t slot = 0; slot < get_slots_per_bucket(slot_size); slot++)
        memcpy(counts + slot, bucket + get_counter_offset(slot_size, slot), COUNTER_SIZE);
}

/* Branchless compaction: copies whole buckets to `table->keys` and `counts`, but advances only by
   their used slots. Then decodes the keys and recomputes their hashes, which are not stored. */
static ALWAYS_INLINE size_t drain_slots(SlotSize slot_size, InlineHashTable *table,
                                        size_t *bucket_index, Word *restrict words) {
    uint8_t *const buckets = table->buckets;
    uint8_t *const keys = table->keys;
    const size_t target_count = size_min(table->word_count, BATCH_SIZE - MAX_SLOTS_PER_BUCKET);
    uint32_t counts[BATCH_SIZE];
    size_t count = 0;
    size_t index = *bucket_index;
    for (; count < target_count; index++) {
        uint8_t *bucket = buckets + index * INLINE_BUCKET_SIZE;
        const uint32_t used_count = count_used_slots(slot_size, bucket);
        copy_counts(slot_size, bucket, counts + count);
        memcpy(keys + count * slot_size, bucket, get_slots_per_bucket(slot_size) * slot_size);
        count += used_count;
        memset(bucket, 0, INLINE_BUCKET_SIZE);
    }
    *bucket_index = index;
    table->word_count -= count;

    uint32_t hashes[BATCH_SIZE];
    if (slot_size == SLOT16)
        hash_keys(table->seed, (const Key16 *)keys, count, hashes);
    for (size_t i = 0; i < count; i++) {
        const Bytes text = key_decode(keys + i * slot_size, get_max_word_length(slot_size));
        words[i] =
            (Word){text.data, counts[i], (uint32_t)text.size, slot_size == SLOT16 ? hashes[i] : 0};
    }
    if (slot_size == SLOT32)
        hash_words(table->seed, words, count);
    return count;
}

/* The body is the same for all kernels, but each copy uses its own instruction set. */
static ALWAYS_INLINE size_t drain_buckets_with(Kernel, InlineHashTable *table, size_t *bucket_index,
                                               Word *words) {
    return table->slot_size == SLOT16 ? drain_slots(SLOT16, table, bucket_index, words)
                                      : drain_slots(SLOT32, table, bucket_index, words);
}

COMPILE_KERNELS(size_t, drain_buckets, (InlineHashTable * table, size_t *bucket_index, Word *words),
                table, bucket_index, words);

size_t inline_table_drain(InlineHashTable *table, size_t *bucket_index, Word *words) {
    if (table->pending_count > 0)
        probe_keys[active_kernel](table, 0, 0);
    table->total_count = 0;
    return drain_buckets[active_kernel](table, bucket_index, words);
}
