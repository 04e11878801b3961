/* An IndirectHashTable that owns its memory and grows. */
#include "word_table.h"

#include "hash.h"
#include "indirect_table.h"

constexpr size_t INITIAL_BUCKET_COUNT = 64;

struct WordTable {
    IndirectHashTable table;
    Mapping buckets;
    Mapping records; /* references are relative to its start, so it may move */
};

/* Words arrive in hash order, so they would fill one end of the buckets before the table knew to
   grow. It therefore stores each hash with its halves swapped. A second call undoes the first. */
static void swap_hash_halves(Word *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        words[i].hash = words[i].hash << 16 | words[i].hash >> 16;
}

static void resize_buckets(WordTable *self, size_t bucket_count) {
    Mapping old_buckets = self->buckets;
    self->buckets = mapping_new_prefaulted(bucket_count * sizeof(Bucket));
    indirect_table_rehash(&self->table, self->buckets.data, bucket_count);
    mapping_free(&old_buckets);
}

/* Huge pages start after the first 256 KiB, and only where one is a small part of the mapping. */
static Mapping map_records(size_t min_size, size_t max_size) {
    return mapping_new(min_size, max_size, max_size < 4 * HUGE_PAGE_SIZE ? max_size : 256 * KIB);
}

static size_t get_records_size(const WordTable *self) {
    return (size_t)(self->table.free_start - self->table.base);
}

/* Moves the records to a mapping with at least `min_free_size` free bytes. */
static void grow_records(WordTable *self, size_t min_free_size) {
    const size_t used_size = get_records_size(self);
    const size_t min_size = used_size + min_free_size;
    Mapping old_records = self->records;
    self->records = map_records(min_size, size_max(min_size, 2 * old_records.size));
    mapping_move(&old_records, self->records.data, used_size);
    self->table.base = self->records.data;
    self->table.free_start = self->table.base + used_size;
    self->table.free_end = self->table.base + self->records.size;
}

WordTable *word_table_new(size_t reserved_size) {
    WordTable *self = memory_alloc(1, sizeof *self);
    self->records = map_records(KIB, size_max(reserved_size, KIB));
    self->table = indirect_table_new(self->records.data);
    self->table.free_start = self->table.base + RECORD_ALIGNMENT; /* 0 is the null reference */
    self->table.free_end = self->table.base + self->records.size;
    resize_buckets(self, INITIAL_BUCKET_COUNT);
    return self;
}

void word_table_free(WordTable *table) {
    mapping_free(&table->buckets);
    mapping_free(&table->records);
    free(table);
}

void word_table_add(WordTable *table, Word *words, size_t count) {
    swap_hash_halves(words, count);
    IndirectHashTable *inner = &table->table;
    while ((count = indirect_table_add_words(inner, words, count)) > 0) {
        const size_t record_size = record_get_size(words[0].length);
        if (!indirect_table_has_free_slots(inner, 1))
            resize_buckets(table, 2 * (size_t)inner->bucket_count);
        else if (record_size > (size_t)(inner->free_end - inner->free_start))
            grow_records(table, record_size);
    }
}

bool word_table_contains(const WordTable *table, Bytes text) {
    Word word = word_make(text, 0);
    words_compute_hashes(&word, 1);
    swap_hash_halves(&word, 1);
    return indirect_table_lookup(&table->table, &word) > 0;
}

size_t word_table_get_size(const WordTable *table) {
    return table->buckets.size + get_records_size(table);
}

size_t word_table_drain(WordTable *table, size_t *bucket_index, Word *words) {
    const size_t count = indirect_table_drain(&table->table, bucket_index, words);
    swap_hash_halves(words, count);
    return count;
}
