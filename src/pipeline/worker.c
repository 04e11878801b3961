/* Input reader -> record parser -> count pipeline, on one thread. See count_chunks(). */
#include "worker.h"

#include "count_pipeline.h"

#include <stdckdint.h>

struct Worker {
    Aggregation *aggregation;
    RunContext *context;
    InputReader *reader;
    const Chunk *chunk; /* the one that is being counted */
    RecordParser *parser;
    CountPipeline *pipeline;
    EncodingWarning encoding_warning; /* of this worker's chunks */
};

/* ---- The encoding warning ---- */

/* Whether chunk `chunk_index` of `file_name` precedes the chunk of `warning`, if that has one. */
static bool precedes_warning(const EncodingWarning *warning, const char *file_name,
                             uint64_t chunk_index) {
    const int order = warning->file_name ? strcmp(file_name, warning->file_name) : -1;
    return order < 0 || (order == 0 && chunk_index < warning->chunk_index);
}

/* Validates `text`, which comes from the current chunk, unless an earlier one was malformed. */
static void check_encoding(Worker *worker, Bytes text) {
    const RunOptions *options = worker->context->options;
    const Chunk *chunk = worker->chunk;
    EncodingWarning *warning = &worker->encoding_warning;
    if (options->quiet || options->tokenizer.raw ||
        !precedes_warning(warning, chunk->name, chunk->index) ||
        !find_malformed_token(text, &options->tokenizer.delimiters, warning->excerpt))
        return;
    free(warning->file_name);
    warning->file_name = format_string("%s", chunk->name);
    warning->chunk_index = chunk->index;
}

/* Keeps the earlier of `warning` and the run's, and frees the other. */
static void merge_encoding_warning(RunContext *context, EncodingWarning warning) {
    pthread_mutex_lock(&context->lock);
    if (warning.file_name &&
        precedes_warning(&context->encoding_warning, warning.file_name, warning.chunk_index)) {
        free(context->encoding_warning.file_name);
        context->encoding_warning = warning;
    } else {
        free(warning.file_name);
    }
    pthread_mutex_unlock(&context->lock);
}

/* ---- The parser's RecordSink ---- */

static void consume_text(void *context, Bytes text) {
    Worker *worker = context;
    count_pipeline_add_text(worker->pipeline, worker->chunk, text);
}

/* Fails if the sum of all counts overflows. If it does not, neither does any word's count, so the
   hash tables need no check. */
static void consume_counted_words(void *context, const Word *words, size_t count) {
    Worker *worker = context;
    uint64_t sum = 0;
    bool overflows = false;
    for (size_t i = 0; i < count; i++)
        overflows |= ckd_add(&sum, sum, words[i].count);
    if (overflows || atomic_fetch_add(&worker->aggregation->count_file_sum, sum) > UINT64_MAX - sum)
        fail(worker->chunk->name, "the counts sum to more than 2^64-1");
    count_pipeline_add_counted(worker->pipeline, words, count);
}

/* ---- The loop ---- */

static void count_chunk(Worker *worker) {
    RunContext *context = worker->context;
    const Chunk *chunk = worker->chunk;
    const ParseResult result = record_parser_run(worker->parser, chunk);
    if (result.error) {
        input_reject_record(context->input, chunk, result.error_offset, result.error);
    } else {
        const FileState *file = chunk->file_state;
        record_diagnostics_add(context->record_diagnostics, file->diagnostics, chunk, &result);
        check_encoding(worker, result.text);
    }
    if (chunk_is_oversized(chunk))
        record_parser_shrink(worker->parser);
}

/* Counts chunks until the reader has none left. Each chunk that shows the input not to be small
   asks the pool for one more thread. */
static void count_chunks(Worker *worker) {
    Aggregation *aggregation = worker->aggregation;
    bool can_add_thread = aggregation->budget.threads > 1;
    size_t chunk_count = 0;
    for (; (worker->chunk = input_reader_next(worker->reader)); chunk_count++) {
        if (can_add_thread && (chunk_count > 0 || worker->chunk->text.size > SMALL_INPUT_SIZE))
            can_add_thread = thread_pool_add_thread(aggregation->pool);
        count_chunk(worker);
    }
    if (chunk_count > 0)
        aggregation->has_input = true;
    count_pipeline_flush(worker->pipeline);
}

Worker *worker_new(Aggregation *aggregation) {
    RunContext *context = aggregation->context;
    Worker *worker = memory_alloc(1, sizeof *worker);
    worker->aggregation = aggregation;
    worker->context = context;
    worker->reader = input_reader_new(context->input);
    worker->parser = record_parser_new(&context->options->records,
                                       (RecordSink){consume_text, consume_counted_words, worker});
    worker->pipeline = count_pipeline_new(aggregation, aggregation->worker_count++);
    return worker;
}

void worker_free(Worker *worker) {
    merge_encoding_warning(worker->context, worker->encoding_warning);
    count_pipeline_free(worker->pipeline);
    record_parser_free(worker->parser);
    input_reader_free(worker->reader);
    free(worker);
}

void worker_count_file(Worker *worker, const NamedFile *file) {
    input_reader_assign_file(worker->reader, file);
    count_pipeline_resize(worker->pipeline, file->size);
    count_chunks(worker);
}

/* A pool task. */
static void run_worker(void *aggregation) {
    Worker *worker = worker_new(aggregation);
    count_chunks(worker);
    worker_free(worker);
}

void count_in_parallel(Aggregation *aggregation) {
    aggregation_prepare_table(aggregation);
    aggregation->worker_count = 0;
    thread_pool_run(aggregation->pool, run_worker, aggregation, 1);
}
