/* A hash table for words of any length, with 64-bit counts. Its buckets hold hashes and 32-bit
   references to variable-length records, which are bump-allocated. It uses bucketized open
   addressing with linear probing. It owns no memory and does not grow: its owner supplies the
   buckets and the space for records, and replaces them when they are exhausted. */
#ifndef WCMR_TABLE_INDIRECT_TABLE_H
#define WCMR_TABLE_INDIRECT_TABLE_H

#include "wcmr/table.h"

/* A compressed pointer to a WordRecord. */
typedef uint32_t WordRef;

typedef struct {
    uint64_t count;
    uint32_t length;
    uint8_t bytes[];
} WordRecord;

/* A WordRef is the offset of a record from its table's `base`, divided by RECORD_ALIGNMENT. 0 is
   the null reference. */
enum { RECORD_ALIGNMENT = 8 };
constexpr size_t INDIRECT_TABLE_MAX_SIZE = (size_t)RECORD_ALIGNMENT << 32;

/* One cache line of slots, whose hashes are compared in one vector operation. Storing the hashes
   avoids nearly all reads of a wrong record when probing, and all reads when rehashing. */
enum { BUCKET_SLOT_COUNT = 7, MAX_WORDS_PER_BUCKET = 5 /* on average: a load factor of 5/7 */ };
typedef struct {
    uint32_t hashes[BUCKET_SLOT_COUNT];
    uint32_t used_count;
    WordRef refs[BUCKET_SLOT_COUNT + 1]; /* the last is a sentinel, always 0 */
} Bucket;

typedef struct {
    uint8_t *base;
    Bucket *buckets;
    uint32_t bucket_count;
    size_t word_count;
    /* The free space for records. The owner sets it before adding words: aligned to
       RECORD_ALIGNMENT, above `base`, and followed by padding. */
    uint8_t *free_start;
    uint8_t *free_end;
} IndirectHashTable;

/* Returns a table with no buckets and no free space. `base` points to padded memory. */
static inline IndirectHashTable indirect_table_new(uint8_t *base) {
    return (IndirectHashTable){.base = base};
}

/* Zeroes `buckets` and moves all entries there. The caller may then release the old buckets. */
void indirect_table_rehash(IndirectHashTable *table, Bucket *buckets, size_t bucket_count);

/* Whether `count` new words would keep `table` within its maximum load factor. */
static inline bool indirect_table_has_free_slots(const IndirectHashTable *table, size_t count) {
    return table->word_count + count <= (size_t)table->bucket_count * MAX_WORDS_PER_BUCKET;
}

/* Adds the counts of 1 to BATCH_SIZE hashed `words`, and copies the text of new ones. New words for
   which there is no slot or no free space are rejected: moves them to the front of `words` and
   returns their number. */
[[nodiscard]] size_t indirect_table_add_words(IndirectHashTable *table, Word *words, size_t count);

/* The same for `spans` of `text`, which count once each. Writes rejected words to `rejected`. */
[[nodiscard]] size_t indirect_table_add_spans(IndirectHashTable *table, const uint8_t *text,
                                              const Span *spans, const uint32_t *hashes,
                                              size_t count, Word *rejected);

/* Returns the stored count of the hashed `word`, or 0 if it is absent. */
uint64_t indirect_table_lookup(const IndirectHashTable *table, const Word *word);

/* Moves up to BATCH_SIZE hashed words to `words`, from the buckets that start at `*bucket_index`,
   and advances that index. Returns their number, or 0 once the table is empty;
   until then, nothing may be added or looked up. */
size_t indirect_table_drain(IndirectHashTable *table, size_t *bucket_index, Word *words);

/* The size in bytes of the record for a word of `length` bytes. */
static inline size_t record_get_size(size_t length) {
    return (offsetof(WordRecord, bytes) + length + RECORD_ALIGNMENT - 1) / RECORD_ALIGNMENT *
           RECORD_ALIGNMENT;
}

static inline WordRecord *record_from_ref(uint8_t *base, WordRef ref) {
    return (void *)(base + (size_t)ref * RECORD_ALIGNMENT);
}

static inline WordRef record_to_ref(const uint8_t *base, const void *record) {
    return (WordRef)((size_t)((const uint8_t *)record - base) / RECORD_ALIGNMENT);
}

#endif
