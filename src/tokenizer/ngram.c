/* The NgramGenerator. It scans a token stream and slides a window of N words over it. Each n-gram
   is the Span from the start of the window's first word to the end of its last, so none is copied.
   Two words are "adjacent" if only a WORD_TERMINATOR separates them. */
#include "ngram_boundary.h"
#include "token_stream.h"
#include "wcmr/simd/vector.h"

struct NgramGenerator {
    const TokenizerOptions *options;
    size_t max_stream_capacity; /* a larger `stream.text` is freed after use */
    CharSet terminators;        /* WORD_TERMINATOR and NGRAM_TERMINATOR */
    TokenStreamWriter *writer;
    ChunkPosition chunk;
    TokenStream stream;              /* of `chunk`, or of a chunk boundary */
    BoundaryTokens *boundary_tokens; /* of `stream`; nullptr if there is nothing to merge */
    Scanner scanner;                 /* over `stream` */
    size_t adjacent_count; /* length of the sequence of adjacent words that ends the last batch */
    Span words[MAX_NGRAM_LENGTH + BATCH_SIZE]; /* the words before the batch, then the batch */
};

NgramGenerator *ngram_generator_new(const TokenizerOptions *options, WordPredicate filter,
                                    NgramBudget budget) {
    NgramGenerator *generator = memory_alloc(1, sizeof *generator);
    generator->options = options;
    generator->max_stream_capacity = 4 * budget.chunk_size + budget.oversize_threshold;
    generator->terminators =
        charset_from_ascii((const char[]){WORD_TERMINATOR, NGRAM_TERMINATOR, '\0'});
    generator->writer = token_stream_writer_new(options, filter, budget);
    return generator;
}

void ngram_generator_free(NgramGenerator *generator) {
    token_stream_writer_free(generator->writer);
    buffer_free(&generator->stream.text);
    free(generator);
}

static const uint8_t *start_scan(NgramGenerator *generator) {
    generator->scanner = scanner_new(buffer_as_bytes(&generator->stream.text));
    generator->adjacent_count = 0;
    return generator->stream.text.data;
}

const uint8_t *ngram_generator_start(NgramGenerator *generator, ChunkPosition chunk, Bytes text) {
    /* If a CRLF spans two chunks, the first has already counted the line break. */
    if (chunk.follows_cr && text.size > 0 && text.data[0] == '\n')
        text = bytes_slice(text, 1, text.size);
    generator->chunk = chunk;
    write_token_stream(generator->writer, text, &generator->stream);
    if (chunk.boundaries)
        generator->boundary_tokens = boundary_tokens_new(
            &generator->stream, generator->options->ngram_length, chunk.index, chunk.index);
    return start_scan(generator);
}

const uint8_t *ngram_generator_next_boundary(NgramGenerator *generator) {
    if (generator->boundary_tokens)
        generator->boundary_tokens =
            pending_boundaries_merge(generator->chunk.boundaries, generator->boundary_tokens,
                                     generator->options->ngram_length, &generator->stream);
    if (generator->boundary_tokens)
        return start_scan(generator);
    if (generator->stream.text.capacity > generator->max_stream_capacity)
        buffer_free(&generator->stream.text);
    return nullptr;
}

/* Replaces each WORD_TERMINATOR from `start` to `end` with a space, as n-grams are printed. This
   must follow the scan of that range, because a word may itself contain spaces. */
static void replace_word_terminators(uint8_t *text, size_t start, size_t end) {
    for (size_t offset = start; offset < end; offset += VECTOR_SIZE) {
        const Vector bytes = vector_load(text + offset);
        vector_store(text + offset,
                     bytes ^ ((Vector)(bytes == WORD_TERMINATOR) & (WORD_TERMINATOR ^ ' ')));
    }
}

/* Fails if an n-gram that ends in one of `words` exceeds the size limit. The limit also applies to
   fewer than N adjacent words, because BoundaryTokens stores them. */
static void check_ngram_sizes(const NgramGenerator *generator, const Span *words, size_t count) {
    const size_t limit = generator->options->size_limit;
    size_t adjacent_count = generator->adjacent_count;
    for (const Span *word = words; word < words + count; word++) {
        adjacent_count = word->start == word[-1].end + 1 ? adjacent_count + 1 : 1;
        const Span *first = word + 1 - size_min(adjacent_count, generator->options->ngram_length);
        if (word->end - first->start > limit)
            fail(generator->chunk.file_name, "holds a phrase of over %zu MiB, which is the limit",
                 limit / MIB);
    }
}

/* Writes the `ngrams` that end in one of `count` `words`, and returns their number. The loop is
   branchless: it stores every window, and advances only past one of N adjacent words. */
static size_t collect_ngrams(NgramGenerator *generator, const Span *words, size_t count,
                             Span *ngrams) {
    const size_t ngram_length = generator->options->ngram_length;
    const Span *const previous_words = words - 1;
    const Span *const first_words = words + 1 - ngram_length;
    size_t adjacent_count = generator->adjacent_count;
    size_t ngram_count = 0;
    for (size_t i = 0; i < count; i++) {
        const bool is_adjacent = words[i].start == previous_words[i].end + 1;
        adjacent_count = (adjacent_count & broadcast_bit(is_adjacent)) + 1;
        ngrams[ngram_count] = (Span){first_words[i].start, words[i].end};
        ngram_count += adjacent_count >= ngram_length;
    }
    generator->adjacent_count = adjacent_count;
    return ngram_count;
}

size_t ngram_generator_next(NgramGenerator *generator, Span ngrams[BATCH_SIZE]) {
    Span *const words = generator->words + MAX_NGRAM_LENGTH;
    Scanner *scanner = &generator->scanner;
    size_t ngram_count = 0;
    while (ngram_count == 0) {
        const size_t start = scanner->position;
        const size_t word_count = scanner_next(&generator->terminators, scanner, words);
        if (word_count == 0)
            break;
        replace_word_terminators(generator->stream.text.data, start, scanner->position);
        if (scanner->text.size > generator->options->size_limit)
            check_ngram_sizes(generator, words, word_count);
        ngram_count = collect_ngrams(generator, words, word_count, ngrams);
        memmove(generator->words, generator->words + word_count, MAX_NGRAM_LENGTH * sizeof *words);
    }
    return ngram_count;
}
