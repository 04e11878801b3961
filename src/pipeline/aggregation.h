/* The counts behind one list of rows: those of the whole input or, under --per-file, of one file.
   The life cycle is count_in_parallel() or worker_count_file() once or more, and then
   aggregation_partition(), aggregation_print() and aggregation_reset(). */
#ifndef WCMR_PIPELINE_AGGREGATION_H
#define WCMR_PIPELINE_AGGREGATION_H

#include "context.h"

#include <stdatomic.h>

typedef struct {
    RunContext *context;
    Budget budget;
    ThreadPool *pool; /* borrowed; has `budget.threads` threads */

    /* Words go to `sort_aggregator`, if there is one, until it overflows into `table`. Neither
       exists unless run_stores_words(). */
    SortAggregator *sort_aggregator; /* borrowed */
    PartitionedTable *table;
    SpillFile *spill_file;
    SortedRows *rows; /* once partitioned; owns `table` and `spill_file` */

    atomic_size_t worker_count;           /* assigns thread indexes */
    atomic_bool has_input;                /* a file was read, even if it was empty */
    atomic_uint_least64_t count_file_sum; /* of the counts read by --merge, to detect overflow */
    atomic_uint_least64_t word_count;     /* of occurrences */
    uint64_t distinct_count;              /* before filtering; final after aggregation_print() */
} Aggregation;

/* Returns an empty aggregation. It allocates nothing until words are added. */
static inline Aggregation aggregation_make(RunContext *context, Budget budget, ThreadPool *pool) {
    return (Aggregation){.context = context, .budget = budget, .pool = pool};
}

/* Returns a sort aggregator of up to `max_size` bytes for `aggregation`. The caller frees it. */
[[nodiscard]] SortAggregator *aggregation_new_sort_aggregator(const Aggregation *aggregation,
                                                              size_t max_size);

/* Returns an output for `aggregation`. The caller frees it. */
[[nodiscard]] Output *aggregation_new_output(const Aggregation *aggregation, File file);

/* Creates the table, if words are stored and it does not exist yet. Call before several
   threads add words. */
void aggregation_prepare_table(Aggregation *aggregation);

/* Adds a hashed batch from a pre-aggregator, and may overwrite it. If the thread's share of the
   table is then full, spills it. `thread_index` is below `budget.threads`, and unique to the
   thread. */
void aggregation_add(Aggregation *aggregation, size_t thread_index, Word *words, size_t count);

/* Partitions the words into sort ranges. Each is sorted later, just before it is printed. */
void aggregation_partition(Aggregation *aggregation);

/* Writes the rows to `output`, and finishes it. */
void aggregation_print(Aggregation *aggregation, Output *output);

/* Frees the words and zeroes the counts. */
void aggregation_reset(Aggregation *aggregation);

#endif
