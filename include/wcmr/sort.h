/* The external sort. Words leave a table, or its spilled runs, as consecutive ranges of the sort
   order. A range fits in a thread's cache, and goes to a RowSink while it is still there. */
#ifndef WCMR_SORT_H
#define WCMR_SORT_H

#include "wcmr/filter.h"
#include "wcmr/table.h"

/* The zero value is ascending order of unsigned bytes. */
typedef struct {
    bool by_count; /* highest count first, with ties in byte order */
    bool reverse;  /* inverts the whole order, ties included */
} SortOrder;

typedef struct {
    SortOrder order;
    uint64_t row_limit;   /* or ALL_ROWS. Rows past it may be omitted; the sink must enforce it. */
    const Filter *filter; /* borrowed; nullptr keeps every row */
} SortOptions;

typedef struct {
    size_t thread_count;
    size_t memory_limit;     /* in bytes, for the whole pipeline; the sort uses a fraction of it */
    size_t max_fan_in;       /* the number of runs in one merge; at least 2 */
    size_t range_word_count; /* the target number of words in a range */
    size_t range_text_size;  /* the target number of bytes of their text */
    size_t page_size;        /* of each buffer through which a run is written */
} SortBudget;

/* Returns the order for words whose counts are still partial. It is never by count, so that the
   duplicates of a word are adjacent and can be summed. */
static inline SortOrder get_aggregation_order(SortOrder final_order) {
    return final_order.by_count ? (SortOrder){} : final_order;
}

/* ---- The consumer of sorted rows. A row is a distinct word with its final count. ---- */

typedef struct {
    size_t index;        /* from 0; every row of range i sorts before every row of range i + 1 */
    size_t thread_index; /* below SortBudget.thread_count, and unique among concurrent calls */
    const Word *rows;    /* valid only during the call */
    size_t row_count;    /* may be 0 */
} RowRange;

/* `consume` receives at least one range, and is called concurrently from tasks of the thread pool.
   Ranges are assigned to threads in index order, so a call may wait for those with lower indexes.
   It returns false if it needs no more rows, but must still accept any that follow. */
typedef struct {
    bool (*consume)(void *context, const RowRange *range);
    void *context;
} RowSink;

/* ---- A temporary file of sorted runs, for the words that do not fit in a table. ---- */

typedef struct SpillFile SpillFile;

/* Runs are sorted in `order`. Creates no file until the first spill. Borrows `pool`. The result
   must be passed to sorted_rows_new(), which frees it. */
[[nodiscard]] SpillFile *spill_file_new(SortOrder order, ThreadPool *pool,
                                        const SortBudget *budget);

/* Writes `table` as a run on the calling thread, and frees it. Threads may do so concurrently. */
void spill_table(SpillFile *spill_file, PartitionedTable *table);

/* ---- The filtered, sorted rows of a table and its runs. ---- */

typedef struct SortedRows SortedRows;

/* Takes ownership of `table` and `spill_file`. Partitions the table or, if it has spilled, performs
   every merge pass but the last. Also allocates the sort buffers, so that a failed allocation
   cannot truncate the output. */
[[nodiscard]] SortedRows *sorted_rows_new(PartitionedTable *table, SpillFile *spill_file,
                                          SortOptions options);
void sorted_rows_free(SortedRows *rows);

/* True if `options.order` is by count but the spilled runs are not. The rows then have their final
   counts but no specified order, and the caller must sort them again. */
bool sorted_rows_need_second_pass(const SortedRows *rows);

/* Sorts each range and passes it to `sink`, on the pool's threads. Call at most once. */
void sorted_rows_emit(SortedRows *rows, RowSink sink);

/* The number of distinct words before filtering. Call after sorted_rows_emit(). */
uint64_t sorted_rows_get_distinct_count(const SortedRows *rows);

/* ---- Sort-based aggregation on one thread: words are appended, then sorted, and duplicates are
   summed. It replaces a table and SortedRows for a small input, and is cheap to reuse. ---- */

typedef struct SortAggregator SortAggregator;

/* Uses up to about `max_size` bytes. */
[[nodiscard]] SortAggregator *sort_aggregator_new(size_t max_size, SortOptions options,
                                                  const SortBudget *budget);
void sort_aggregator_free(SortAggregator *aggregator);

/* Copies all `count` words and their text or, if they do not fit, none and returns false. */
[[nodiscard]] bool sort_aggregator_add(SortAggregator *aggregator, const Word *words, size_t count);

/* Empties `aggregator`. Sets `*words` to the words as they were added, with their hashes, and
   returns their number. They are valid until more are added, and the array may be overwritten. */
size_t sort_aggregator_drain(SortAggregator *aggregator, Word **words);

/* Empties `aggregator`, and passes its rows to `sink` as a single range. Returns the number of
   distinct words before filtering. */
size_t sort_aggregator_emit(SortAggregator *aggregator, RowSink sink);

#endif
