/* Writes tables as sorted runs, and schedules the passes of the external merge sort. */
#include "spill.h"

#include "partition.h"

SpillFile *spill_file_new(SortOrder order, ThreadPool *pool, const SortBudget *budget) {
    SpillFile *spill_file = memory_alloc(1, sizeof *spill_file);
    *spill_file = (SpillFile){.order = order, .pool = pool, .budget = *budget};
    pthread_mutex_init(&spill_file->lock, nullptr);
    return spill_file;
}

void spill_file_free(SpillFile *spill_file) {
    pthread_mutex_destroy(&spill_file->lock);
    temp_file_free(&spill_file->temp_file);
    array_free(&spill_file->runs);
    free(spill_file);
}

/* A run that is being written, in a reserved part of the file. */
typedef struct {
    File file;
    uint64_t offset; /* of its next byte */
} RunCursor;

/* A WriteCallback whose context is a RunCursor. */
static void append_to_run(void *context, Bytes bytes) {
    RunCursor *cursor = context;
    file_write_at(cursor->file, bytes, cursor->offset);
    cursor->offset += bytes.size;
}

/* The `consume` function of a RowSink whose context is an OrderedWriter. */
static bool write_run_range(void *context, const RowRange *range) {
    Page page = page_begin(context, range->index);
    encode_run_records(&page, range->rows, range->row_count);
    page_finish(&page);
    return true;
}

/* Sorts all words of `source` into a new run on the threads of `pool`, and frees `source`. The run
   takes at most `max_size` bytes, which are reserved first so that threads can write their runs
   concurrently. A merge may leave some unused, as a hole in the file. */
static void write_run(SpillFile *spill_file, RangeSource source, uint64_t max_size,
                      ThreadPool *pool, const SortBudget *budget) {
    pthread_mutex_lock(&spill_file->lock);
    const uint64_t start = spill_file->reserved_size;
    spill_file->reserved_size += max_size;
    RunCursor cursor = {temp_file_get(&spill_file->temp_file), start};
    pthread_mutex_unlock(&spill_file->lock);

    OrderedWriter *writer =
        ordered_writer_new(append_to_run, &cursor, budget->thread_count, budget->page_size);
    const SortOptions all_rows = {.order = source.order, .row_limit = ALL_ROWS};
    RangeSorter *sorter = range_sorter_new(source, all_rows, budget);
    range_sorter_emit(sorter, pool, (RowSink){write_run_range, writer});
    range_sorter_free(sorter);
    ordered_writer_free(writer);

    assert(cursor.offset - start <= max_size);
    pthread_mutex_lock(&spill_file->lock);
    if (cursor.offset > start)
        array_append(&spill_file->runs, (SortedRun){start, cursor.offset, source.max_word_length});
    pthread_mutex_unlock(&spill_file->lock);
}

/* Writes the words of `table` as a run, and frees `table`. */
static void write_table_run(SpillFile *spill_file, PartitionedTable *table, ThreadPool *pool,
                            const SortBudget *budget) {
    const RangeSource source = partition_table(table, spill_file->order, nullptr, pool, budget);
    write_run(spill_file, source, source.run_size, pool, budget);
}

void spill_table(SpillFile *spill_file, PartitionedTable *table) {
    SortBudget budget = spill_file->budget;
    budget.memory_limit /= budget.thread_count;
    budget.thread_count = 1;
    ThreadPool *pool = thread_pool_new(1);
    write_table_run(spill_file, table, pool, &budget);
    thread_pool_free(pool);
}

/* The runs form a FIFO queue, so that each merge reads runs of similar size. */
RangeSource spill_file_merge(SpillFile *spill_file, PartitionedTable *table) {
    const SortBudget *budget = &spill_file->budget;
    write_table_run(spill_file, table, spill_file->pool, budget);
    const File file = temp_file_get(&spill_file->temp_file);
    for (size_t merged_count = 0;;) {
        const SortedRun *queue = spill_file->runs.items + merged_count;
        const size_t queue_length = spill_file->runs.count - merged_count;
        size_t fan_in = choose_fan_in(queue, queue_length, budget);
        if (fan_in == queue_length)
            return merge_runs(file, queue, fan_in, spill_file->order, budget);
        /* Rewrites no more runs than necessary for the next merge to be the last. */
        fan_in = size_min(fan_in, queue_length - fan_in + 1);
        uint64_t total_size = 0;
        for (size_t i = 0; i < fan_in; i++)
            total_size += queue[i].end - queue[i].start;
        write_run(spill_file, merge_runs(file, queue, fan_in, spill_file->order, budget),
                  total_size, spill_file->pool, budget);
        merged_count += fan_in;
    }
}
