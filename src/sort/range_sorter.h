/* The parallel phase of every sort. Each thread repeatedly loads a range from a RangeSource, sums
   its duplicates, filters and sorts it, and passes it to a RowSink. */
#ifndef WCMR_SORT_RANGE_SORTER_H
#define WCMR_SORT_RANGE_SORTER_H

#include "wcmr/sort.h"

/* The words in one interval of the sort order, as a RangeSource loads them. */
typedef struct {
    size_t index;
    WordArray words; /* in any order; has capacity for RangeSource.max_word_count */
    Buffer storage;  /* for the words' text; has capacity for RangeSource.max_storage_size */
} UnsortedRange;

/* Yields one or more consecutive ranges of `order`, such as those of a partitioned table. */
typedef struct {
    /* Overwrites `range` with the next one, or returns false if none remains. Thread-safe. */
    bool (*load_next)(void *context, UnsortedRange *range);
    void (*free)(void *context);
    void *context;
    SortOrder order;
    size_t max_thread_count; /* more would not repay their memory; 0 counts as 1 */
    size_t max_word_count;   /* in any range */
    size_t max_storage_size; /* in bytes, for any range */
    size_t max_word_length;

    /* If true, a word may occur several times in its range, with partial counts. Otherwise the
       words are filtered already, and the remaining members are set. */
    bool has_duplicates;
    uint64_t distinct_count; /* before filtering */
    uint64_t run_size;       /* in bytes, if the words are written as a run */
} RangeSource;

static inline void words_append(WordArray *array, const Word *words, size_t count) {
    array_reserve(array, count);
    memcpy(array->items + array->count, words, count * sizeof *words);
    array->count += count;
}

typedef struct RangeSorter RangeSorter;

/* Takes ownership of `source`, and allocates every thread's buffers. Ranges are sorted in
   `source.order`. If `options.order` differs, the sink must sort the rows again, so a range may be
   unsorted and reduced to its first `options.row_limit` rows in `options.order`. */
[[nodiscard]] RangeSorter *range_sorter_new(RangeSource source, SortOptions options,
                                            const SortBudget *budget);
void range_sorter_free(RangeSorter *sorter);

/* Passes the ranges to `sink` on the threads of `pool`, and returns the number of distinct words in
   them before filtering. A source with duplicates is read to its end even if `sink` needs no more
   rows, because that number is not otherwise known. */
uint64_t range_sorter_emit(RangeSorter *sorter, ThreadPool *pool, RowSink sink);

#endif
