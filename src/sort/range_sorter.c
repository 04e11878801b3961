/* Sorts the ranges of a RangeSource in parallel, and passes them to a RowSink. */
#include "range_sorter.h"

#include "top_k.h"

#include <stdatomic.h>

/* One thread's buffers. */
typedef struct {
    UnsortedRange range;
    StringSorter string_sorter;
    TopK top_k;
    char cache_line_padding[CACHE_LINE_SIZE]; /* against false sharing with the next worker */
} SortWorker;

struct RangeSorter {
    RangeSource source;
    RowSink sink;
    atomic_bool is_sink_full;
    atomic_uint_least64_t distinct_count;
    atomic_size_t next_worker;
    size_t worker_count;
    SortWorker workers[];
};

RangeSorter *range_sorter_new(RangeSource source, SortOptions options, const SortBudget *budget) {
    const size_t worker_count = size_clamp(source.max_thread_count, 1, budget->thread_count);
    const bool is_final_order = source.order.by_count == options.order.by_count;
    const size_t k = is_final_order ? 0 : top_k_choose_k(options.row_limit, budget);
    RangeSorter *sorter = memory_alloc(1, sizeof *sorter + worker_count * sizeof(SortWorker));
    sorter->source = source;
    sorter->distinct_count = source.distinct_count;
    sorter->worker_count = worker_count;
    for (SortWorker *worker = sorter->workers; worker < sorter->workers + worker_count; worker++) {
        array_reserve(&worker->range.words, source.max_word_count);
        buffer_reserve(&worker->range.storage, source.max_storage_size);
        string_sorter_reserve(&worker->string_sorter, source.max_word_count);
        worker->top_k = top_k_new(k, options.order, options.filter);
    }
    return sorter;
}

void range_sorter_free(RangeSorter *sorter) {
    for (size_t i = 0; i < sorter->worker_count; i++) {
        SortWorker *worker = &sorter->workers[i];
        array_free(&worker->range.words);
        buffer_free(&worker->range.storage);
        string_sorter_free(&worker->string_sorter);
        top_k_free(&worker->top_k);
    }
    sorter->source.free(sorter->source.context);
    free(sorter);
}

/* Returns the rows of `worker->range`, and sets `*row_count`. */
static const Word *sort_range(RangeSorter *sorter, SortWorker *worker, size_t *row_count) {
    const RangeSource *source = &sorter->source;
    Word *words = worker->range.words.items;
    size_t count = worker->range.words.count;
    words = sort_words(&worker->string_sorter, words, count, source->order);
    if (source->has_duplicates) {
        count = sum_duplicates(words, count);
        sorter->distinct_count += count;
        words = top_k_select(&worker->top_k, words, &count);
    }
    *row_count = count;
    return words;
}

/* A pool task: claims a worker, and then ranges until none is needed. */
static void emit_ranges(void *context) {
    RangeSorter *sorter = context;
    const RangeSource *source = &sorter->source;
    const size_t thread_index = sorter->next_worker++;
    assert(thread_index < sorter->worker_count);
    SortWorker *worker = &sorter->workers[thread_index];
    while ((source->has_duplicates || !sorter->is_sink_full) &&
           source->load_next(source->context, &worker->range)) {
        RowRange range = {.index = worker->range.index, .thread_index = thread_index};
        range.rows = sort_range(sorter, worker, &range.row_count);
        if (!sorter->sink.consume(sorter->sink.context, &range))
            sorter->is_sink_full = true;
    }
}

uint64_t range_sorter_emit(RangeSorter *sorter, ThreadPool *pool, RowSink sink) {
    sorter->sink = sink;
    thread_pool_run(pool, emit_ranges, sorter, sorter->worker_count);
    return sorter->distinct_count;
}
