/* Connects the partitioned table, the external sort and the output. */
#include "aggregation.h"

static SortOptions get_sort_options(const Aggregation *aggregation) {
    const RunContext *context = aggregation->context;
    return (SortOptions){context->options->order, context->options->output.row_limit,
                         context->filter};
}

static SortBudget get_sort_budget(const Budget *budget) {
    return (SortBudget){.thread_count = budget->threads,
                        .memory_limit = budget->memory,
                        .max_fan_in = budget->fan_in,
                        .range_word_count = budget->range_words,
                        .range_text_size = budget->range_size,
                        .page_size = budget->page_size};
}

SortAggregator *aggregation_new_sort_aggregator(const Aggregation *aggregation, size_t max_size) {
    const SortBudget budget = get_sort_budget(&aggregation->budget);
    return sort_aggregator_new(max_size, get_sort_options(aggregation), &budget);
}

Output *aggregation_new_output(const Aggregation *aggregation, File file) {
    return output_new(file, &aggregation->context->options->output,
                      get_output_budget(&aggregation->budget));
}

/* ---- Adding words ---- */

/* If the table spills, its runs are sorted in `spill_order`. */
static void create_table(Aggregation *aggregation, SortOrder spill_order) {
    const SortBudget budget = get_sort_budget(&aggregation->budget);
    aggregation->table = partitioned_table_new(aggregation->budget.table_size, budget.thread_count,
                                               aggregation->budget.partition_count);
    aggregation->spill_file = spill_file_new(spill_order, aggregation->pool, &budget);
}

void aggregation_prepare_table(Aggregation *aggregation) {
    const RunOptions *options = aggregation->context->options;
    if (run_stores_words(options) && !aggregation->table)
        create_table(aggregation, get_aggregation_order(options->order));
}

static void add_to_table(Aggregation *aggregation, size_t thread_index, Word *words, size_t count) {
    if (partitioned_table_add(aggregation->table, thread_index, words, count))
        spill_table(aggregation->spill_file,
                    partitioned_table_detach(aggregation->table, thread_index));
}

static void switch_to_table(Aggregation *aggregation) {
    aggregation_prepare_table(aggregation);
    Word *words = nullptr;
    const size_t count = sort_aggregator_drain(aggregation->sort_aggregator, &words);
    for (size_t start = 0; start < count; start += BATCH_SIZE)
        add_to_table(aggregation, 0, words + start, size_min(count - start, BATCH_SIZE));
}

void aggregation_add(Aggregation *aggregation, size_t thread_index, Word *words, size_t count) {
    if (!aggregation->table && !sort_aggregator_add(aggregation->sort_aggregator, words, count))
        switch_to_table(aggregation);
    if (aggregation->table)
        add_to_table(aggregation, thread_index, words, count);
}

/* ---- The second pass. After a spill, only the merge of the runs yields final counts. To sort by
   count, its rows are loaded into a new table, which spills in that order. ---- */

static bool reload_range(void *aggregation, const RowRange *range) {
    for (size_t start = 0; start < range->row_count; start += BATCH_SIZE) {
        const size_t count = size_min(range->row_count - start, BATCH_SIZE);
        Word batch[BATCH_SIZE];
        memcpy(batch, range->rows + start, count * sizeof *batch);
        words_compute_hashes(batch, count);
        add_to_table(aggregation, range->thread_index, batch, count);
    }
    return true;
}

static void run_second_pass(Aggregation *aggregation) {
    create_table(aggregation, aggregation->context->options->order);
    sorted_rows_emit(aggregation->rows, (RowSink){reload_range, aggregation});
    aggregation->distinct_count = sorted_rows_get_distinct_count(aggregation->rows);
    sorted_rows_free(aggregation->rows);
    aggregation->rows =
        sorted_rows_new(aggregation->table, aggregation->spill_file, get_sort_options(aggregation));
}

/* ---- Sorting and printing ---- */

void aggregation_partition(Aggregation *aggregation) {
    if (!aggregation->table)
        return;
    aggregation->rows =
        sorted_rows_new(aggregation->table, aggregation->spill_file, get_sort_options(aggregation));
    if (sorted_rows_need_second_pass(aggregation->rows))
        run_second_pass(aggregation);
}

static bool print_range(void *output, const RowRange *range) {
    return output_write_range(output, range->index, range->rows, range->row_count);
}

void aggregation_print(Aggregation *aggregation, Output *output) {
    const RowSink sink = {print_range, output};
    if (aggregation->rows) {
        sorted_rows_emit(aggregation->rows, sink);
        /* A second pass has only the filtered words, and has left the larger count. */
        aggregation->distinct_count = size_max(aggregation->distinct_count,
                                               sorted_rows_get_distinct_count(aggregation->rows));
    } else if (aggregation->sort_aggregator) {
        aggregation->distinct_count = sort_aggregator_emit(aggregation->sort_aggregator, sink);
    } else {
        output_add_to_total(output, aggregation->word_count);
    }
    output_finish(output);
}

void aggregation_reset(Aggregation *aggregation) {
    if (aggregation->rows)
        sorted_rows_free(aggregation->rows);
    SortAggregator *sort_aggregator = aggregation->sort_aggregator;
    *aggregation = aggregation_make(aggregation->context, aggregation->budget, aggregation->pool);
    aggregation->sort_aggregator = sort_aggregator;
}
