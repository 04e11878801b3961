/* Chooses the source of the final rows: a merge of the spilled runs, a top-k selection from the
   table, or the partitioned table. */
#include "partition.h"
#include "spill.h"
#include "top_k.h"

#include <stdatomic.h>

/* ---- Parallel top-k selection from a table. Each thread selects from the hash partitions that it
   claims, and the union of the results is a RangeSource with a single range. ---- */

typedef struct {
    PartitionedTable *table;
    size_t k;
    SortOptions options;
    atomic_size_t next_partition;
    atomic_uint_least64_t distinct_count;
    atomic_bool is_loaded;
    pthread_mutex_t lock; /* guards `candidates` */
    WordArray candidates;
} TableTopK;

/* A pool task. */
static void select_from_partitions(void *context) {
    TableTopK *selection = context;
    const PartitionedTable *table = selection->table;
    TopK top_k = top_k_new(selection->k, selection->options.order, selection->options.filter);
    Combiner combiner = {};
    for (size_t index;
         (index = selection->next_partition++) < partitioned_table_get_partition_count(table);) {
        partitioned_table_combine(table, index, &combiner);
        selection->distinct_count += combiner.words.count;
        top_k_add(&top_k, combiner.words.items, combiner.words.count);
    }
    combiner_free(&combiner);
    size_t count = 0;
    const Word *words = top_k_drain(&top_k, &count);
    pthread_mutex_lock(&selection->lock);
    words_append(&selection->candidates, words, count);
    pthread_mutex_unlock(&selection->lock);
    top_k_free(&top_k);
}

static bool load_candidates(void *context, UnsortedRange *range) {
    TableTopK *selection = context;
    if (atomic_exchange(&selection->is_loaded, true))
        return false;
    words_append(&range->words, selection->candidates.items, selection->candidates.count);
    return true;
}

static void table_top_k_free(void *context) {
    TableTopK *selection = context;
    partitioned_table_free(selection->table);
    pthread_mutex_destroy(&selection->lock);
    array_free(&selection->candidates);
    free(selection);
}

/* Returns a superset of the first `k` rows of `table`, and takes ownership of it. */
static RangeSource select_from_table(PartitionedTable *table, size_t k, SortOptions options,
                                     ThreadPool *pool, const SortBudget *budget) {
    partitioned_table_seal(table);
    TableTopK *selection = memory_alloc(1, sizeof *selection);
    selection->table = table;
    selection->k = k;
    selection->options = options;
    pthread_mutex_init(&selection->lock, nullptr);
    thread_pool_run(pool, select_from_partitions, selection,
                    choose_combiner_count(table, 0, budget));
    return (RangeSource){.load_next = load_candidates,
                         .free = table_top_k_free,
                         .context = selection,
                         .order = options.order,
                         .max_word_count = selection->candidates.count,
                         .distinct_count = selection->distinct_count};
}

/* ---- The final rows. ---- */

struct SortedRows {
    SpillFile *spill_file;
    RangeSorter *sorter;
    bool needs_second_pass;
    uint64_t distinct_count;
};

SortedRows *sorted_rows_new(PartitionedTable *table, SpillFile *spill_file, SortOptions options) {
    const SortBudget *budget = &spill_file->budget;
    const size_t k = top_k_choose_k(options.row_limit, budget);
    RangeSource source;
    if (spill_file->runs.count > 0) {
        source = spill_file_merge(spill_file, table);
    } else if (k > 0) {
        source = select_from_table(table, k, options, spill_file->pool, budget);
    } else {
        source = partition_table(table, options.order, options.filter, spill_file->pool, budget);
    }
    SortedRows *rows = memory_alloc(1, sizeof *rows);
    *rows = (SortedRows){.spill_file = spill_file,
                         .sorter = range_sorter_new(source, options, budget),
                         .needs_second_pass = source.order.by_count != options.order.by_count};
    return rows;
}

void sorted_rows_free(SortedRows *rows) {
    range_sorter_free(rows->sorter);
    spill_file_free(rows->spill_file);
    free(rows);
}

bool sorted_rows_need_second_pass(const SortedRows *rows) {
    return rows->needs_second_pass;
}

void sorted_rows_emit(SortedRows *rows, RowSink sink) {
    rows->distinct_count = range_sorter_emit(rows->sorter, rows->spill_file->pool, sink);
}

uint64_t sorted_rows_get_distinct_count(const SortedRows *rows) {
    return rows->distinct_count;
}
