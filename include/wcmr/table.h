/* Two-phase parallel hash aggregation of words: each thread sums counts in its own PreAggregator,
   and appends the words that it evicts to a PartitionedTable. */
#ifndef WCMR_TABLE_H
#define WCMR_TABLE_H

#include "wcmr/system.h"

/* ---- Thread-local pre-aggregation. A PreAggregator counts words in bounded hash tables, without
   locks. A full table evicts all its words and restarts, at a size chosen from their estimated
   cardinality. While almost no word repeats, words skip the tables (adaptive bypass). Either way
   they are output with `Word.hash` set. A word may be output
   many times, each with a partial count. ---- */

typedef struct PreAggregator PreAggregator;

constexpr size_t PRE_AGGREGATOR_MIN_SIZE = 64 * KIB;

/* `max_size` is the budget for the tables, in bytes. They are allocated on first use, and start
   small. */
PreAggregator *pre_aggregator_new(size_t max_size);
void pre_aggregator_free(PreAggregator *aggregator);

/* Sizes the tables of an empty `aggregator` for about `text_size` bytes of input. Call it before
   reuse, because draining a table takes time in proportion to its size. */
void pre_aggregator_resize(PreAggregator *aggregator, size_t text_size);

/* Each adds a batch of up to BATCH_SIZE words: `spans` of the padded `text`, which count once each,
   or `words` with their own counts. An aggregator accepts only one of the two kinds. After each
   call, call pre_aggregator_drain() until it returns 0. */
void pre_aggregator_add_spans(PreAggregator *aggregator, const uint8_t *text, const Span *spans,
                              size_t count);
void pre_aggregator_add_words(PreAggregator *aggregator, const Word *words, size_t count);

/* pre_aggregator_add_spans() may keep pointers into its `text`. Call this, and then drain, before
   that text is overwritten or another is passed. */
void pre_aggregator_release_text(PreAggregator *aggregator);

/* Evicts all words, so that draining leaves `aggregator` empty. Release the text first. */
void pre_aggregator_flush(PreAggregator *aggregator);

/* Points `*words` to the next batch of evicted or bypassed words and returns their number, or 0 if
   there are no more. They are valid until the next call. The caller may overwrite the array. */
size_t pre_aggregator_drain(PreAggregator *aggregator, Word **words);

/* Sets `hash` in each of `count` words, at most BATCH_SIZE, as pre_aggregator_drain() does. */
void words_compute_hashes(Word *words, size_t count);

/* ---- WordLists are one thread's append-only lists of words, the buffers of a scatter. Words are
   packed into blocks of about one page, which can be recycled once they have been read. ---- */

typedef struct WordLists WordLists;

/* Not a power of two: lists grow at about the same rate, so their ends would share cache sets. */
constexpr size_t LIST_BLOCK_SIZE = 4 * KIB + 64;

/* A list copies the text of words up to this length, and borrows that of longer ones. */
constexpr size_t MAX_COPIED_LENGTH = 512;

/* Memory is allocated on demand and without limit, but huge pages never extend it past
   `target_size` bytes. */
[[nodiscard]] WordLists *word_lists_new(size_t list_count, size_t target_size);

/* Also frees the blocks of `lists` that were recycled to other WordLists. */
void word_lists_free(WordLists *lists);

/* Appends each of up to BATCH_SIZE `words`, with its count and hash, to list `list_indexes[i]`. */
void word_lists_append(WordLists *lists, const Word *words, const uint32_t *list_indexes,
                       size_t count);

/* An upper bound on the number of words in a list. */
size_t word_lists_get_max_word_count(const WordLists *lists, size_t list_index);

/* Appends the words of a list to `words`, in no specified order. They point into its blocks. */
void word_lists_read(const WordLists *lists, size_t list_index, WordArray *words);

/* ---- A PartitionedTable holds the partial counts of all threads, by radix partitioning. Each
   thread appends words to its own list for each hash partition, without a lock or a lookup. A
   partition is aggregated only when it is read, and then usually fits in the cache. To bound the
   memory, a thread also aggregates a list of its own once that holds many duplicates. ---- */

typedef struct PartitionedTable PartitionedTable;

/* Each of the `thread_count` threads gets an equal share of `max_size` bytes, allocated on demand.
   There are fewer than `max_partition_count` partitions if that share is small. */
[[nodiscard]] PartitionedTable *partitioned_table_new(size_t max_size, size_t thread_count,
                                                      size_t max_partition_count);
void partitioned_table_free(PartitionedTable *table);

/* Copies a batch of hashed `words`. Concurrent calls must differ in `thread_index`. Returns true if
   that thread's share of the memory is now exceeded. May overwrite `words`. */
[[nodiscard]] bool partitioned_table_add(PartitionedTable *table, size_t thread_index, Word *words,
                                         size_t count);

/* Moves the words of `thread_index` to a new table, while other threads may go on adding. */
[[nodiscard]] PartitionedTable *partitioned_table_detach(PartitionedTable *table,
                                                         size_t thread_index);

/* Ends the adding. The functions below require it. */
void partitioned_table_seal(PartitionedTable *table);

size_t partitioned_table_get_partition_count(const PartitionedTable *table);

/* The number of bytes that the words occupy, as a measure of the work of combining them. */
size_t partitioned_table_get_size(const PartitionedTable *table);

/* About how many bytes a Combiner needs for a partition of `table`. At least 1. */
size_t partitioned_table_get_combiner_size(const PartitionedTable *table);

/* One thread's buffers for aggregating partitions. The zero value is valid. */
typedef struct {
    WordArray words;
    ARRAY(uint32_t) indexes;
} Combiner;

void combiner_free(Combiner *combiner);

/* Sets `combiner->words` to the distinct words of a partition, with their total counts. They point
   into `table`. Since the hash is random, they are a fair sample of all distinct words. Threads can
   combine different partitions concurrently. */
void partitioned_table_combine(const PartitionedTable *table, size_t partition_index,
                               Combiner *combiner);

/* Empties a partition and gives its blocks to `recipient`, which must not outlive `table`. */
void partitioned_table_recycle(PartitionedTable *table, size_t partition_index,
                               WordLists *recipient);

/* ---- A WordTable is a growable hash table from words to counts, for one thread. ---- */

typedef struct WordTable WordTable;

/* Reserves address space for `reserved_size` bytes of words. Growing past that copies them. */
[[nodiscard]] WordTable *word_table_new(size_t reserved_size);
void word_table_free(WordTable *table);

/* Adds the counts of 1 to BATCH_SIZE hashed `words`, and copies the text of new ones. May overwrite
   `words`. */
void word_table_add(WordTable *table, Word *words, size_t count);

/* Whether `table` holds the padded `text`. Thread-safe while no words are added. */
bool word_table_contains(const WordTable *table, Bytes text);

#endif
