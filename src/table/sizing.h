/* Adaptive sizing of a pre-aggregator's hash tables. A table is filled and then drained, in cycles.
   Statistics of the words evicted in one cycle determine its size for the next, and whether words
   bypass it. */
#ifndef WCMR_TABLE_SIZING_H
#define WCMR_TABLE_SIZING_H

#include "wcmr/system.h"

/* A table up to this size is assumed to stay in the CPU cache. */
constexpr size_t CACHE_RESIDENT_SIZE = 2 * MIB;

/* The statistics of one cycle. The last four cover only the sample. */
typedef struct {
    size_t input_count;     /* word occurrences added */
    size_t distinct_count;  /* words evicted */
    size_t sample_count;    /* the first of those, a random sample since they are in hash order */
    size_t singleton_count; /* words with a count of 1 */
    size_t doubleton_count; /* words with a count of 2 */
    size_t ghost_lookup_count;
    size_t ghost_hit_count; /* words that an earlier cycle also evicted */
} CardinalityStats;

typedef struct {
    size_t size;         /* in bytes */
    size_t bypass_count; /* the number of spans that skip the table before it is used again */
} SizingDecision;

/* The sizing policy. `stats` and `size` describe the last cycle; `size` is 0 before the first.
   `bytes_per_word` is the table's size divided by the number of words that it can hold. */
SizingDecision choose_table_size(const CardinalityStats *stats, size_t size, size_t bytes_per_word,
                                 size_t max_size);

/* A ghost cache: a direct-mapped cache of the hashes of evicted words, which detects the words that
   a larger table would have retained. It samples only the hashes whose top 8 bits are 0. */
enum { HASH_PREFIX_SHIFT = 24 };
typedef struct {
    uint32_t hashes[4096];
} GhostCache;

/* The memory of one table, and the state of its cycle. The zero value is valid, with no memory. */
typedef struct {
    Mapping mapping;
    size_t size;         /* of the table, which is at the end of `mapping`, before the padding */
    size_t size_hint;    /* overrides the policy for the next cycle, unless it is 0 */
    bool is_filling;     /* if false, call storage_start_cycle() before adding words */
    bool is_draining;    /* the table's words are due for eviction */
    size_t drain_index;  /* of the next bucket to drain */
    size_t bypass_count; /* the number of spans that have yet to skip the table */
    CardinalityStats stats;
    GhostCache *ghost_cache; /* nullptr until `size` reaches CACHE_RESIDENT_SIZE */
} TableStorage;

void storage_free(TableStorage *storage);

/* Chooses `storage->size` for a new cycle, and returns that much padded memory: a new, zeroed
   mapping, or the end of the current one. `min_size` is a power of two, and takes precedence over
   `max_size`. */
void *storage_start_cycle(TableStorage *storage, size_t bytes_per_word, size_t min_size,
                          size_t max_size);

/* Ends the cycle of an empty table, and sizes the next for about `text_size` bytes of input. */
void storage_set_size_hint(TableStorage *storage, size_t text_size);

/* If `storage->bypass_count` is at least `count`, subtracts `count` from it and returns false: the
   batch bypasses the table. Otherwise adds `count` to the statistics and returns true. */
bool storage_admit_batch(TableStorage *storage, size_t count);

/* Adds `count` evicted `words` to the statistics; a `count` of 0 ends the drain. The words must
   arrive in hash order. */
void storage_record_evictions(TableStorage *storage, const Word *words, size_t count);

#endif
