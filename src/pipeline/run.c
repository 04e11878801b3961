/* The phases of a run. Start reading at run_pipeline(), at the end. */
#include "worker.h"

#include <inttypes.h>

InputOptions run_derive_input_options(const RunOptions *options) {
    InputOptions input = options->input;
    input.delimiters = options->tokenizer.delimiters;
    records_configure_input(&options->records, &input);
    return input;
}

static void *open_file_state(void *run_context) {
    const RunContext *context = run_context;
    FileState *state = memory_alloc(1, sizeof *state);
    state->diagnostics = record_diagnostics_open_file(context->record_diagnostics);
    /* An n-gram never spans two fields, and a chunk holds whole records. */
    if (tokenizer_has_ngrams(&context->options->tokenizer) &&
        !context->options->records.format->has_fields)
        state->boundaries = pending_boundaries_new();
    return state;
}

static void close_file_state(void *run_context, void *file_state, const ClosingFile *file) {
    const RunContext *context = run_context;
    FileState *state = file_state;
    record_diagnostics_close_file(context->record_diagnostics, state->diagnostics, file);
    if (state->boundaries)
        pending_boundaries_free(state->boundaries);
    free(state);
}

static Filter *load_filter(const RunContext *context) {
    const RunOptions *options = context->options;
    WordList excluded = word_list_load(
        &options->filter.exclude_paths, context->input,
        (WordListOptions){&options->tokenizer, &context->input_budget, options->quiet});
    Filter *filter = filter_new(&options->filter, excluded.words.items, excluded.words.count);
    word_list_free(&excluded);
    return filter;
}

/* Checks the operands, but reads no text. */
static void context_init(RunContext *context, const RunOptions *options) {
    *context = (RunContext){.options = options,
                            .input_options = run_derive_input_options(options),
                            .record_diagnostics = record_diagnostics_new(&options->records)};
    pthread_mutex_init(&context->lock, nullptr);
    context->input = input_new(&context->input_options);
}

/* Loads the word lists, and prepares the input for reading. */
static void context_start(RunContext *context, const Budget *budget,
                          const OutputFile *output_file) {
    context->input_budget = (InputBudget){budget->threads, budget->memory, budget->decompressors,
                                          budget->chunk_size, budget->oversize_threshold};
    context->filter = load_filter(context);
    input_set_file_hooks(context->input, (FileHooks){open_file_state, close_file_state, context});
    input_start(context->input, &context->input_budget, &output_file->status,
                output_file->target_path != nullptr);
}

static void context_free(RunContext *context) {
    input_free(context->input);
    filter_free(context->filter);
    record_diagnostics_free(context->record_diagnostics);
    pthread_mutex_destroy(&context->lock);
    free(context->encoding_warning.file_name);
}

static void print_warnings(const RunContext *context, const OutputFile *output_file) {
    const InputTotals totals = input_get_totals(context->input);
    if (totals.binary_file_count == 1)
        print_warning(totals.first_binary_file, "binary file skipped");
    if (totals.binary_file_count > 1)
        print_warning(totals.first_binary_file, "binary file skipped, and %" PRIu64 " more",
                      totals.binary_file_count - 1);
    const EncodingWarning *encoding = &context->encoding_warning;
    if (encoding->file_name)
        print_warning(
            encoding->file_name,
            "'%s' is not UTF-8 text: the file is binary or in another encoding (see --encoding)",
            encoding->excerpt);
    record_diagnostics_warn(context->record_diagnostics);
    output_file_warn_of_suffix(output_file, &context->options->output);
}

/* Prints the rows of a run without --per-file, and adds its words to `stats`. */
static void print_aggregation(Aggregation *aggregation, File file, RunStats *stats) {
    Output *output = aggregation_new_output(aggregation, file);
    output_set_chart_totals(output, aggregation->word_count, stats->records.valueless_count);
    aggregation_print(aggregation, output);
    output_free(output);
    stats->word_count = aggregation->word_count;
    stats->distinct_count = aggregation->distinct_count;
}

/* Returns the seconds since `*lap_start`, and sets that to the current time. */
static double measure_lap(double *lap_start) {
    const double previous = *lap_start;
    *lap_start = clock_get_seconds();
    return *lap_start - previous;
}

RunStats run_pipeline(const RunOptions *options, const Budget *budget) {
    /* Setup, which reports a missing operand or an unwritable output before any counting. */
    const double start = clock_get_seconds();
    RunContext context;
    context_init(&context, options);
    OutputFile output_file = output_file_open(options->output_path);
    const Budget run_budget = budget ? *budget : budget_new(options, input_get_size(context.input));
    context_start(&context, &run_budget, &output_file);
    ThreadPool *pool = thread_pool_new(run_budget.threads);
    Progress *progress = options->quiet ? nullptr : progress_start(context.input);

    /* Counting fills either `spool` or `aggregation`. */
    RunStats stats = {};
    double lap_start = clock_get_seconds();
    Aggregation aggregation = aggregation_make(&context, run_budget, pool);
    Spool *spool = nullptr;
    if (options->output.per_file)
        spool = count_per_file(&context, &run_budget, pool, output_file.file, &stats);
    else
        count_in_parallel(&aggregation);
    const InputTotals totals = input_get_totals(context.input);
    stats.file_count = totals.file_count;
    stats.byte_count = totals.text_bytes;
    stats.records = record_diagnostics_get_totals(context.record_diagnostics);
    stats.counting_seconds = measure_lap(&lap_start);

    aggregation_partition(&aggregation);
    stats.partitioning_seconds = measure_lap(&lap_start);
    progress_stop(progress);

    if (!options->quiet)
        print_warnings(&context, &output_file);
    if (spool)
        spool_print(spool, output_file.file, &options->output, pool,
                    get_output_budget(&run_budget));
    else
        print_aggregation(&aggregation, output_file.file, &stats);
    output_file_commit(&output_file);
    stats.printing_seconds = measure_lap(&lap_start);
    stats.total_seconds = lap_start - start;

    if (spool)
        spool_free(spool);
    aggregation_reset(&aggregation);
    thread_pool_free(pool);
    context_free(&context);
    return stats;
}
