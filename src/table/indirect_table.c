/* Batched probing of the IndirectHashTable, with software prefetching. A lookup takes two dependent
   cache misses, for the bucket and for the record, so each is prefetched for many words before it
   is read. The outcome of a probe is unpredictable, so the words of a batch are first partitioned
   by outcome into selection vectors, and each outcome has its own loop. */
#include "indirect_table.h"

#include "hash.h"

enum { NO_SLOT = BUCKET_SLOT_COUNT, NO_MATCH = 1U << NO_SLOT };
enum { BUCKET_PREFETCH_DISTANCE = 96 };       /* in words */
enum { FREE_SPACE_PREFETCH_DISTANCE = 1024 }; /* in bytes */

/* ---- Buckets and records. ---- */

/* The first bucket of the probe sequence for `hash`. */
static inline Bucket *get_home_bucket(const IndirectHashTable *table, uint32_t hash) {
    return table->buckets + hash_to_index(hash, table->bucket_count);
}

static inline Bucket *get_next_bucket(const IndirectHashTable *table, Bucket *bucket) {
    return bucket + 1 == table->buckets + table->bucket_count ? table->buckets : bucket + 1;
}

/* Returns a bit for each slot of `bucket` that holds `hash`, plus the sentinel bit NO_MATCH. A free
   slot may match, but its reference is 0. */
static ALWAYS_INLINE unsigned match_slots(Kernel kernel, const Bucket *bucket, uint32_t hash) {
    return match_uint32x8(kernel, bucket, hash) | NO_MATCH;
}

static inline void append_slot(Bucket *bucket, uint32_t hash, WordRef ref) {
    const size_t slot = bucket->used_count++;
    bucket->hashes[slot] = hash;
    bucket->refs[slot] = ref;
}

static ALWAYS_INLINE bool record_equals(Kernel kernel, const WordRecord *record, Word word) {
    return record->length == word.length &&
           prefixes_are_equal(kernel, record->bytes, word.bytes, word.length);
}

/* Prefetches the record of a word of `length` bytes. The prefetch is for writing, since its count
   will be updated. */
static inline void prefetch_record(const WordRecord *record, size_t length) {
    __builtin_prefetch(record, true);
    __builtin_prefetch(record->bytes + length / 2, true);
    __builtin_prefetch(record->bytes + ((length - 1) | (VECTOR_SIZE - 1)), true);
}

/* Prefetches the first record in `bucket` with this `hash`, and returns its reference, or 0. */
static ALWAYS_INLINE WordRef prefetch_candidate(Kernel kernel, const IndirectHashTable *table,
                                                const Bucket *bucket, uint32_t hash,
                                                size_t length) {
    const WordRef ref = bucket->refs[(unsigned)__builtin_ctz(match_slots(kernel, bucket, hash))];
    prefetch_record(record_from_ref(table->base, ref), length);
    return ref;
}

/* Copies `word` to `*record`. May overwrite up to BLOCK_SIZE bytes past the record's end. */
static ALWAYS_INLINE void write_record(WordRecord *record, Word word) {
    __builtin_prefetch((uint8_t *)record + FREE_SPACE_PREFETCH_DISTANCE, true);
    record->count = word.count;
    record->length = word.length;
    copy_blocks(record->bytes, word_get_text(&word));
}

static inline bool record_fits(Word word, const uint8_t *free_start, const uint8_t *free_end) {
    return record_get_size(word.length) <= (size_t)(free_end - free_start);
}

/* Writes a record for `word` at `free_start`, and references it from `bucket`, which has a free
   slot. Returns the end of the record. */
static ALWAYS_INLINE uint8_t *insert_record(uint8_t *base, Bucket *bucket, uint32_t hash, Word word,
                                            uint8_t *free_start) {
    write_record((WordRecord *)free_start, word);
    append_slot(bucket, hash, record_to_ref(base, free_start));
    return free_start + record_get_size(word.length);
}

/* ---- Probing for one word ---- */

/* Returns the record of `word`, or nullptr with `*bucket` set to where it would be inserted. */
static NEVER_INLINE WordRecord *find_record(const IndirectHashTable *table, const Word *word,
                                            uint32_t hash, Bucket **bucket) {
    for (*bucket = get_home_bucket(table, hash);; *bucket = get_next_bucket(table, *bucket)) {
        for (unsigned matches = match_slots(KERNEL_PORTABLE, *bucket, hash); matches != NO_MATCH;
             matches &= matches - 1) {
            const WordRef ref = (*bucket)->refs[__builtin_ctz(matches)];
            if (ref && record_equals(KERNEL_PORTABLE, record_from_ref(table->base, ref), *word))
                return record_from_ref(table->base, ref);
        }
        if ((*bucket)->used_count < BUCKET_SLOT_COUNT)
            return nullptr;
    }
}

uint64_t indirect_table_lookup(const IndirectHashTable *table, const Word *word) {
    if (table->word_count == 0) /* it may have no buckets */
        return 0;
    Bucket *bucket;
    const WordRecord *record = find_record(table, word, word->hash, &bucket);
    return record ? record->count : 0;
}

/* The slow path, which handles full buckets and hash collisions: updates or inserts `word`, probing
   from its home `bucket`. Returns false if the word is new and does not fit. */
static ALWAYS_INLINE bool upsert_word(Kernel kernel, IndirectHashTable *table, Word word,
                                      uint32_t hash, Bucket *bucket) {
    unsigned matches;
    while ((matches = match_slots(kernel, bucket, hash)) == NO_MATCH &&
           bucket->used_count == BUCKET_SLOT_COUNT)
        bucket = get_next_bucket(table, bucket);
    if (__builtin_expect(matches != NO_MATCH, false)) {
        /* Only these copies have their address taken, so `word` and `bucket` stay in registers. */
        const Word word_copy = word;
        Bucket *free_bucket;
        WordRecord *record = find_record(table, &word_copy, hash, &free_bucket);
        if (record) {
            record->count += word.count;
            return true;
        }
        bucket = free_bucket;
    }
    if (!indirect_table_has_free_slots(table, 1) ||
        !record_fits(word, table->free_start, table->free_end))
        return false;
    table->free_start = insert_record(table->base, bucket, hash, word, table->free_start);
    table->word_count++;
    return true;
}

/* ---- Probing for a batch ---- */

/* The input, in either form. `has_spans` is a compile-time constant after inlining. */
typedef struct {
    bool has_spans;
    const Word *words; /* if false */
    const uint8_t *text;
    const Span *spans;
    const uint32_t *hashes;
} WordBatch;

/* Returns word `i` of `batch`. Its `hash` member is not valid. */
static ALWAYS_INLINE Word batch_get_word(WordBatch batch, size_t i) {
    if (!batch.has_spans)
        return batch.words[i];
    const Span span = batch.spans[i];
    return word_make((Bytes){batch.text + span.start, span.end - span.start}, 1);
}

static ALWAYS_INLINE uint32_t batch_get_hash(WordBatch batch, size_t i) {
    return batch.has_spans ? batch.hashes[i] : batch.words[i].hash;
}

/* The result of probing each word's home bucket. The first three arrays are indexed by word. */
typedef struct {
    uint32_t hashes[BATCH_SIZE];
    uint32_t home_indexes[BATCH_SIZE + BUCKET_PREFETCH_DISTANCE];
    WordRef candidates[BATCH_SIZE]; /* a record with the same hash, or 0 */

    /* Three consecutive selection vectors of word indexes: the words with a candidate, up to
       `matched_end`; the others whose home bucket has a free slot, up to `new_end`; and those that
       overflow a full home bucket. */
    uint16_t selection[BATCH_SIZE + BLOCK_SIZE];
    size_t matched_end;
    size_t new_end;
} BatchProbe;

/* Fills `probe` for the `count` words of `batch`, and prefetches what the later passes read. */
static ALWAYS_INLINE void probe_home_buckets(Kernel kernel, const IndirectHashTable *table,
                                             WordBatch batch, size_t count,
                                             BatchProbe *restrict probe) {
    for (size_t i = 0; i < count; i++) {
        probe->hashes[i] = batch_get_hash(batch, i);
        probe->home_indexes[i] = (uint32_t)hash_to_index(probe->hashes[i], table->bucket_count);
    }
    memset(probe->home_indexes + count, 0, BUCKET_PREFETCH_DISTANCE * sizeof *probe->home_indexes);
    for (size_t i = 0; i < size_min(count, BUCKET_PREFETCH_DISTANCE); i++)
        __builtin_prefetch(table->buckets + probe->home_indexes[i], true);

    enum { OUTCOME_MATCHED = 0, OUTCOME_NEW = 1, OUTCOME_OVERFLOW = 2 };
    uint8_t outcomes[BATCH_SIZE + BLOCK_SIZE];
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(table->buckets + probe->home_indexes[i + BUCKET_PREFETCH_DISTANCE],
                           true);
        const Bucket *home = table->buckets + probe->home_indexes[i];
        const WordRef candidate = probe->candidates[i] = prefetch_candidate(
            kernel, table, home, probe->hashes[i], batch_get_word(batch, i).length);
        outcomes[i] = (uint8_t)((candidate == 0) << (home->used_count == BUCKET_SLOT_COUNT));
    }

    size_t end = find_byte_indexes(kernel, outcomes, count, OUTCOME_MATCHED, probe->selection);
    probe->matched_end = end;
    end += find_byte_indexes(kernel, outcomes, count, OUTCOME_NEW, probe->selection + end);
    probe->new_end = end;
    find_byte_indexes(kernel, outcomes, count, OUTCOME_OVERFLOW, probe->selection + end);
    for (size_t i = end; i < count; i++) {
        __builtin_prefetch(table->buckets + probe->home_indexes[probe->selection[i]] + 1, true);
        __builtin_prefetch(table->buckets + probe->home_indexes[probe->selection[i]] + 2, true);
    }
}

/* Adds the count of each matched word to its candidate record. If the record holds another word (a
   hash collision), defers the word to the slow path by moving its index to the front of
   `probe->selection`. Returns the number of deferred words. */
static ALWAYS_INLINE size_t update_matched_words(Kernel kernel, uint8_t *base, WordBatch batch,
                                                 BatchProbe *probe) {
    size_t deferred_count = 0;
    for (size_t position = 0, end = probe->matched_end; position < end; position++) {
        const uint16_t i = probe->selection[position];
        const Word word = batch_get_word(batch, i);
        WordRecord *record = record_from_ref(base, probe->candidates[i]);
        if (__builtin_expect(record_equals(kernel, record, word), true))
            record->count += word.count;
        else
            probe->selection[deferred_count++] = i;
    }
    return deferred_count;
}

/* Inserts the new words into their home buckets. This loop makes no call, so its state stays in
   registers. A word is deferred if it does not fit, or if an earlier insertion has filled its
   bucket or added its hash: it is appended to the `deferred_count` indexes at the front of
   `probe->selection`. Returns their new number. */
static ALWAYS_INLINE size_t insert_new_words(Kernel kernel, IndirectHashTable *table,
                                             WordBatch batch, BatchProbe *probe,
                                             size_t deferred_count) {
    const size_t count = probe->new_end - probe->matched_end;
    const bool has_free_slots = indirect_table_has_free_slots(table, count);
    uint8_t *const base = table->base;
    Bucket *const buckets = table->buckets;
    uint8_t *free_start = table->free_start;
    /* If the words could exceed the maximum load factor, no record fits and all are deferred. */
    const uint8_t *const free_end = has_free_slots ? table->free_end : free_start;
    uint16_t *deferred_end = probe->selection + deferred_count;
    for (const uint16_t *next = probe->selection + probe->matched_end, *end = next + count;
         next < end; next++) {
        const size_t i = *next;
        const Word word = batch_get_word(batch, i);
        const uint32_t hash = probe->hashes[i];
        Bucket *const bucket = buckets + probe->home_indexes[i];
        if (__builtin_expect(match_slots(kernel, bucket, hash) != NO_MATCH ||
                                 bucket->used_count == BUCKET_SLOT_COUNT ||
                                 !record_fits(word, free_start, free_end),
                             false)) {
            *deferred_end++ = (uint16_t)i;
            continue;
        }
        free_start = insert_record(base, bucket, hash, word, free_start);
    }
    const size_t new_deferred_count = (size_t)(deferred_end - probe->selection);
    table->free_start = free_start;
    table->word_count += count - (new_deferred_count - deferred_count);
    return new_deferred_count;
}

/* Adds the `count` words of `batch`. Writes those that do not fit to `rejected`, and returns their
   number. */
static ALWAYS_INLINE size_t upsert_batch(Kernel kernel, IndirectHashTable *table, WordBatch batch,
                                         size_t count, Word *rejected) {
    BatchProbe probe;
    probe_home_buckets(kernel, table, batch, count, &probe);
    size_t deferred_count = update_matched_words(kernel, table->base, batch, &probe);
    deferred_count = insert_new_words(kernel, table, batch, &probe, deferred_count);

    /* The overflow words' second buckets are cached by now, so their records can be prefetched. */
    for (size_t position = probe.new_end; position < count; position++) {
        const size_t i = probe.selection[position];
        const Bucket *next = get_next_bucket(table, table->buckets + probe.home_indexes[i]);
        prefetch_candidate(kernel, table, next, probe.hashes[i], batch_get_word(batch, i).length);
    }

    /* The deferred words and the overflow words take the slow path, in one loop. */
    const size_t slow_start = probe.new_end - deferred_count;
    memmove(probe.selection + slow_start, probe.selection,
            deferred_count * sizeof *probe.selection);
    size_t rejected_count = 0;
    for (size_t position = slow_start; position < count; position++) {
        const size_t i = probe.selection[position];
        const Word word = batch_get_word(batch, i);
        if (!upsert_word(kernel, table, word, probe.hashes[i],
                         table->buckets + probe.home_indexes[i]))
            rejected[rejected_count++] =
                (Word){word.bytes, word.count, word.length, batch_get_hash(batch, i)};
    }
    return rejected_count;
}

/* Implements indirect_table_add_words(): moves the new words that do not fit to the front of
   `words`, and returns their number. */
static ALWAYS_INLINE size_t upsert_words_with(Kernel kernel, IndirectHashTable *table, Word *words,
                                              size_t count) {
    Word rejected[BATCH_SIZE];
    const size_t rejected_count =
        upsert_batch(kernel, table, (WordBatch){.words = words}, count, rejected);
    memcpy(words, rejected, rejected_count * sizeof *rejected);
    return rejected_count;
}

COMPILE_KERNELS(size_t, upsert_words, (IndirectHashTable * table, Word *words, size_t count), table,
                words, count);

size_t indirect_table_add_words(IndirectHashTable *table, Word *words, size_t count) {
    assert(count > 0 && count <= BATCH_SIZE);
    return upsert_words[active_kernel](table, words, count);
}

/* Implements indirect_table_add_spans(): writes the words that do not fit to `rejected`, and
   returns their number. */
static ALWAYS_INLINE size_t upsert_spans_with(Kernel kernel, IndirectHashTable *table,
                                              const uint8_t *text, const Span *spans,
                                              const uint32_t *hashes, size_t count,
                                              Word *rejected) {
    const WordBatch batch = {.has_spans = true, .text = text, .spans = spans, .hashes = hashes};
    return upsert_batch(kernel, table, batch, count, rejected);
}

COMPILE_KERNELS(size_t, upsert_spans,
                (IndirectHashTable * table, const uint8_t *text, const Span *spans,
                 const uint32_t *hashes, size_t count, Word *rejected),
                table, text, spans, hashes, count, rejected);

size_t indirect_table_add_spans(IndirectHashTable *table, const uint8_t *text, const Span *spans,
                                const uint32_t *hashes, size_t count, Word *rejected) {
    assert(count > 0 && count <= BATCH_SIZE);
    return upsert_spans[active_kernel](table, text, spans, hashes, count, rejected);
}

/* ---- Draining and rehashing ---- */

/* The used slots of several buckets, as dense arrays. */
typedef struct {
    uint32_t hashes[BATCH_SIZE + 1];
    WordRef refs[BATCH_SIZE + 1];
} SlotBatch;

/* Moves the used slots of whole buckets to `slots`, as indirect_table_drain() does with words. The
   compaction is branchless: a loop over each bucket's slots would end in a misprediction. */
static size_t extract_slots(IndirectHashTable *table, size_t *bucket_index, SlotBatch *slots) {
    const IndirectHashTable copy = *table; /* no store can alias it, so it stays in registers */
    if (copy.word_count == 0)
        return 0;
    Bucket *bucket = copy.buckets + *bucket_index;
    size_t count = 0;
    for (; count < copy.word_count && count + BUCKET_SLOT_COUNT <= BATCH_SIZE;
         bucket = get_next_bucket(&copy, bucket)) {
        memcpy(slots->hashes + count, bucket, sizeof bucket->refs);
        memcpy(slots->refs + count, bucket->refs, sizeof bucket->refs);
        count += bucket->used_count;
        *bucket = (Bucket){};
    }
    *bucket_index = (size_t)(bucket - copy.buckets);
    table->word_count -= count;
    return count;
}

size_t indirect_table_drain(IndirectHashTable *table, size_t *bucket_index, Word *words) {
    SlotBatch slots;
    const size_t count = extract_slots(table, bucket_index, &slots);
    for (size_t i = 0; i < count; i++)
        prefetch_record(record_from_ref(table->base, slots.refs[i]), BLOCK_SIZE);
    for (size_t i = 0; i < count; i++) {
        const WordRecord *record = record_from_ref(table->base, slots.refs[i]);
        words[i] = (Word){record->bytes, record->count, record->length, slots.hashes[i]};
    }
    return count;
}

/* Both bucket arrays are in hash order, so this reads and writes memory sequentially. */
void indirect_table_rehash(IndirectHashTable *table, Bucket *buckets, size_t bucket_count) {
    IndirectHashTable source = *table;
    memset(buckets, 0, bucket_count * sizeof *buckets);
    table->buckets = buckets;
    table->bucket_count = (uint32_t)bucket_count;

    const IndirectHashTable target = *table;
    SlotBatch slots;
    for (size_t index = 0, count; (count = extract_slots(&source, &index, &slots)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            Bucket *bucket = get_home_bucket(&target, slots.hashes[i]);
            while (__builtin_expect(bucket->used_count == BUCKET_SLOT_COUNT, false))
                bucket = get_next_bucket(&target, bucket);
            append_slot(bucket, slots.hashes[i], slots.refs[i]);
        }
    }
}
