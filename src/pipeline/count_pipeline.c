/* Raw tokens are pre-aggregated first and analyzed on eviction, so that Unicode work is done once
   for each distinct token and not for each occurrence. Words that analysis changed are
   pre-aggregated again, since many tokens normalize to the same word:

       text -> scanner -> pre-aggregator -> analyzer -> unchanged words --------------> table
                                                    \-> changed words -> pre-aggregator -/

   Pre-aggregation loses the order of words, so n-grams are analyzed before it:

       text -> n-gram generator -> pre-aggregator -> table */
#include "count_pipeline.h"

struct CountPipeline {
    Aggregation *aggregation;
    size_t thread_index;
    const TokenizerOptions *options;
    bool stores_words;   /* if false, only `word_count` is computed */
    uint64_t word_count; /* of occurrences since the last flush */

    PreAggregator *tokens;           /* raw tokens, or n-grams */
    NgramGenerator *ngram_generator; /* if set, the next two are nullptr */
    TokenAnalyzer *analyzer;
    PreAggregator *changed_words;
};

static void emit_words(CountPipeline *pipeline, Word *words, size_t count) {
    pipeline->word_count += words_sum_counts(words, count);
    if (pipeline->stores_words)
        aggregation_add(pipeline->aggregation, pipeline->thread_index, words, count);
}

static void drain_changed_words(CountPipeline *pipeline) {
    Word *words = nullptr;
    for (size_t count; (count = pre_aggregator_drain(pipeline->changed_words, &words)) > 0;)
        emit_words(pipeline, words, count);
}

/* The analyzer's WordCallback. */
static void add_changed_words(void *context, Word *words, size_t count) {
    CountPipeline *pipeline = context;
    if (pipeline->stores_words) {
        pre_aggregator_add_words(pipeline->changed_words, words, count);
        drain_changed_words(pipeline);
    } else {
        emit_words(pipeline, words, count);
    }
}

static void drain_tokens(CountPipeline *pipeline) {
    Word *tokens = nullptr;
    for (size_t count; (count = pre_aggregator_drain(pipeline->tokens, &tokens)) > 0;) {
        if (pipeline->analyzer)
            count = analyzer_process_batch(pipeline->analyzer, tokens, count);
        emit_words(pipeline, tokens, count);
    }
}

/* `only_counts` means that each span is exactly one word, and that words are not stored. */
static void add_spans(CountPipeline *pipeline, const uint8_t *text, const Span *spans, size_t count,
                      bool only_counts) {
    if (only_counts) {
        pipeline->word_count += count;
    } else {
        pre_aggregator_add_spans(pipeline->tokens, text, spans, count);
        drain_tokens(pipeline);
    }
}

/* Call before the text of add_spans() changes, since the pre-aggregator may still point into it. */
static void release_text(CountPipeline *pipeline) {
    pre_aggregator_release_text(pipeline->tokens);
    drain_tokens(pipeline);
}

/* Counts the n-grams inside `text`, then those that cross each boundary of `chunk` whose other
   side is already known. */
static void count_ngrams(CountPipeline *pipeline, const Chunk *chunk, Bytes text) {
    NgramGenerator *generator = pipeline->ngram_generator;
    const FileState *file = chunk->file_state;
    const ChunkPosition position = {chunk->name, chunk->index, chunk->follows_cr, file->boundaries};
    for (const uint8_t *normalized = ngram_generator_start(generator, position, text); normalized;
         normalized = ngram_generator_next_boundary(generator)) {
        Span ngrams[BATCH_SIZE];
        for (size_t count; (count = ngram_generator_next(generator, ngrams)) > 0;)
            add_spans(pipeline, normalized, ngrams, count, !pipeline->stores_words);
        release_text(pipeline);
    }
}

static void count_words(CountPipeline *pipeline, Bytes text) {
    const TokenizerOptions *options = pipeline->options;
    const bool only_counts = !pipeline->stores_words && raw_tokens_are_words(options, text);
    Scanner scanner = scanner_new(text);
    Span spans[BATCH_SIZE];
    for (size_t count; (count = scanner_next(&options->delimiters, &scanner, spans)) > 0;) {
        if (options->trims)
            count = trim_raw_tokens(text, spans, count);
        add_spans(pipeline, text.data, spans, count, only_counts);
    }
    release_text(pipeline);
}

void count_pipeline_add_text(CountPipeline *pipeline, const Chunk *chunk, Bytes text) {
    if (pipeline->ngram_generator)
        count_ngrams(pipeline, chunk, text);
    else
        count_words(pipeline, text);
}

void count_pipeline_add_counted(CountPipeline *pipeline, const Word *tokens, size_t count) {
    pre_aggregator_add_words(pipeline->tokens, tokens, count);
    drain_tokens(pipeline);
}

void count_pipeline_flush(CountPipeline *pipeline) {
    pre_aggregator_flush(pipeline->tokens);
    drain_tokens(pipeline);
    if (pipeline->analyzer) {
        analyzer_flush(pipeline->analyzer);
        pre_aggregator_flush(pipeline->changed_words);
        drain_changed_words(pipeline);
    }
    pipeline->aggregation->word_count += pipeline->word_count;
    pipeline->word_count = 0;
}

void count_pipeline_resize(CountPipeline *pipeline, size_t text_size) {
    pre_aggregator_resize(pipeline->tokens, text_size);
    if (pipeline->changed_words)
        pre_aggregator_resize(pipeline->changed_words, text_size);
}

static bool apply_word_filter(const void *filter, const Word *word) {
    return filter_keeps(filter, word);
}

CountPipeline *count_pipeline_new(Aggregation *aggregation, size_t thread_index) {
    const RunOptions *options = aggregation->context->options;
    const Budget *budget = &aggregation->budget;
    CountPipeline *pipeline = memory_alloc(1, sizeof *pipeline);
    pipeline->aggregation = aggregation;
    pipeline->thread_index = thread_index;
    pipeline->options = &options->tokenizer;
    pipeline->stores_words = run_stores_words(options);
    pipeline->tokens = pre_aggregator_new(budget->pre_aggregator_size);
    if (tokenizer_has_ngrams(&options->tokenizer)) {
        const WordPredicate filter = {filter_tests_text(&options->filter) ? apply_word_filter
                                                                          : nullptr,
                                      aggregation->context->filter};
        pipeline->ngram_generator =
            ngram_generator_new(&options->tokenizer, filter,
                                (NgramBudget){budget->pre_aggregator_size, budget->chunk_size,
                                              budget->oversize_threshold});
    } else {
        pipeline->analyzer = analyzer_new(&options->tokenizer, add_changed_words, pipeline);
        pipeline->changed_words = pre_aggregator_new(budget->pre_aggregator_size);
    }
    return pipeline;
}

void count_pipeline_free(CountPipeline *pipeline) {
    pre_aggregator_free(pipeline->tokens);
    if (pipeline->ngram_generator) {
        ngram_generator_free(pipeline->ngram_generator);
    } else {
        pre_aggregator_free(pipeline->changed_words);
        analyzer_free(pipeline->analyzer);
    }
    free(pipeline);
}
