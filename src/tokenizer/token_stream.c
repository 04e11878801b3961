/* Writes a token stream in batches of raw tokens, with one pass over the batch for each step: weigh
   the gaps, run the quick check, look up its failures in the TokenCache, analyze the cache misses,
   and concatenate the fragments. */
#include "token_stream.h"

#include "quick_check.h"
#include "token_cache.h"
#include "wcmr/simd.h"

constexpr size_t MAX_CACHE_SIZE = 1 * MIB;

struct TokenStreamWriter {
    const TokenizerOptions *options;
    WordPredicate filter;
    size_t oversize_threshold;
    QuickCheck quick_check;
    TokenCache cache;
    TokenAnalyzer *analyzer;

    /* The cache misses of the current batch. */
    Bytes miss_tokens[BATCH_SIZE];
    Span miss_spans[BATCH_SIZE]; /* of their encoded fragments, in `miss_text` */
    Buffer miss_text;
};

/* ---- Gaps ---- */

/* Returns the weight of `gap`, capped at TERMINATING_WEIGHT. CRLF is one line break. */
static ALWAYS_INLINE size_t weigh_gap(Kernel kernel, const CharSet *terminators, Bytes gap) {
    size_t weight = 0;
    uint64_t follows_cr = 0;
    size_t offset = 0;
    do {
        const uint8_t *block = gap.data + offset;
        const uint64_t in_gap = mask_prefix(gap.size - offset);
        const uint64_t cr_mask = block_match_byte(kernel, block, '\r');
        const uint64_t lf_mask =
            block_match_byte(kernel, block, '\n') & ~(cr_mask << 1 | follows_cr);
        const uint64_t terminator_mask =
            block_match_set(kernel, block, terminators->ascii, terminators->by_low_nibble);
        weight += mask_popcount_with(kernel, (cr_mask | lf_mask) & in_gap);
        weight += TERMINATING_WEIGHT * mask_popcount_with(kernel, terminator_mask & in_gap);
        follows_cr = mask_carry_out(cr_mask);
    } while (__builtin_expect((offset += BLOCK_SIZE) < gap.size, false));
    return size_min(weight, TERMINATING_WEIGHT);
}

/* Sets `weights[i]` to the weight of the gap before `tokens[i]`. The first gap starts at
   `tokens[-1].end`. `weights` must be padded. */
static ALWAYS_INLINE void weigh_gaps_with(Kernel kernel, const CharSet *terminators,
                                          const uint8_t *text, const Span *tokens, size_t count,
                                          uint8_t *weights) {
    /* Most gaps are a single space, of weight 0. A branchless pass flags the others with 1. */
    const Span *previous = tokens - 1;
    const uint32_t zero_weight_byte = terminators->ascii[' '] ? UINT32_MAX /* none */ : ' ';
    for (size_t i = 0; i < count; i++)
        weights[i] =
            (tokens[i].start - previous[i].end != 1) | (text[previous[i].end] != zero_weight_byte);
    uint16_t indexes[BATCH_SIZE + PADDING];
    const size_t flagged_count = find_byte_indexes(kernel, weights, count, 1, indexes);
    for (const uint16_t *i = indexes; i < indexes + flagged_count; i++) {
        const Bytes gap = {text + previous[*i].end, tokens[*i].start - previous[*i].end};
        weights[*i] = (uint8_t)weigh_gap(kernel, terminators, gap);
    }
}

COMPILE_VOID_KERNELS(weigh_gaps,
                     (const CharSet *terminators, const uint8_t *text, const Span *tokens,
                      size_t count, uint8_t *weights),
                     terminators, text, tokens, count, weights);

/* ---- Analysis ---- */

/* The analyzer copies a raw token's `count` to each of its words. The writer has no use for counts,
   so it passes a tag there, by which it traces each word to its cache miss. A count cannot be 0. */
static uint64_t miss_index_to_tag(size_t index) {
    return index + 1;
}

static size_t tag_to_miss_index(uint64_t tag) {
    return tag - 1;
}

/* A WordCallback. Appends each of `words`, whose `count` is a miss tag, to the encoded fragment of
   its cache miss. */
static void encode_words(void *context, Word *words, size_t count) {
    TokenStreamWriter *writer = context;
    Buffer *output = &writer->miss_text;
    for (const Word *word = words; word < words + count; word++) {
        Span *span = &writer->miss_spans[tag_to_miss_index(word->count)];
        if (span->end == 0)
            span->start = (uint32_t)output->size;
        uint8_t *out = buffer_reserve(output, word->length + 1);
        if (word->length > 0 &&
            (!writer->filter.keeps || writer->filter.keeps(writer->filter.context, word))) {
            vector_copy(out, word->bytes, word->length);
            out[word->length] = WORD_TERMINATOR;
            output->size += word->length;
        } else {
            *out = NGRAM_TERMINATOR;
        }
        span->end = (uint32_t)++output->size;
    }
}

static Bytes get_encoded_miss(const TokenStreamWriter *writer, size_t index) {
    const Span span = writer->miss_spans[index];
    return bytes_slice(buffer_as_bytes(&writer->miss_text), span.start, span.end);
}

/* Replaces the raw tokens in `fragments` at the `count` given `indexes` with encoded fragments,
   which are valid until the next call. */
static void analyze_misses(TokenStreamWriter *writer, Fragment *fragments, const uint16_t *indexes,
                           size_t count) {
    Word tagged[BATCH_SIZE];
    for (size_t i = 0; i < count; i++) {
        const Bytes raw_token = word_get_text(&fragments[indexes[i]]);
        writer->miss_tokens[i] = raw_token;
        writer->miss_spans[i] = (Span){};
        tagged[i] = word_make(raw_token, miss_index_to_tag(i));
    }
    writer->miss_text.size = 0;
    buffer_reserve(&writer->miss_text, 0); /* so that an empty fragment is padded too */
    const size_t unchanged_count = analyzer_process_batch(writer->analyzer, tagged, count);
    encode_words(writer, tagged, unchanged_count);
    for (size_t i = 0; i < count; i++)
        fragments[indexes[i]] = fragment_make(get_encoded_miss(writer, i), FRAGMENT_ENCODED);
}

/* Writes the `indexes` of the raw `tokens` that need analysis or filtering, and returns their
   number. `text` contains all of `tokens`. */
static size_t select_tokens_to_encode(const TokenStreamWriter *writer, Bytes text,
                                      const Fragment *tokens, size_t count, uint16_t *indexes) {
    if (writer->filter.keeps) {
        for (size_t i = 0; i < count; i++)
            indexes[i] = (uint16_t)i;
        return count;
    }
    if (!writer->options->ignores_case && raw_tokens_are_words(writer->options, text))
        return 0;
    return quick_check_find_failures(&writer->quick_check, tokens, count, indexes);
}

/* ---- Output ---- */

/* Appends `count` `fragments`, of at most `max_size` bytes in total, to `stream`. `weights[i]` is
   that of the gap before `fragments[i]`. The gaps around an empty fragment count as one gap. */
static void append_fragments(TokenStream *stream, const Fragment *fragments, const uint8_t *weights,
                             size_t count, size_t max_size) {
    for (size_t i = 0; stream->text.size == 0 && i < count; i++) {
        stream->leading_weight += weights[i];
        if (fragments[i].length > 0)
            break;
    }
    /* To avoid branches, both terminators are always stored, and `out` advances conditionally. */
    uint8_t *out = buffer_reserve(&stream->text, max_size + 2 * count);
    size_t weight = stream->trailing_weight;
    for (size_t i = 0; i < count; i++) {
        const Fragment fragment = fragments[i];
        weight += weights[i];
        *out = NGRAM_TERMINATOR;
        out += weight >= TERMINATING_WEIGHT;
        vector_copy(out, fragment.bytes, fragment.length);
        out[fragment.length] = WORD_TERMINATOR;
        out += fragment.length + fragment_is_raw_token(fragment);
        weight &= broadcast_bit(fragment.length == 0);
    }
    stream->text.size = (size_t)(out - stream->text.data);
    stream->trailing_weight = weight;
}

/* Appends the words of `count` raw `tokens` of `text` to `stream`. `count` must not be 0, and
   `tokens[-1]` is the previous raw token. */
static void write_batch(TokenStreamWriter *writer, Bytes text, const Span *tokens, size_t count,
                        TokenStream *stream) {
    uint8_t weights[BATCH_SIZE + PADDING];
    weigh_gaps[active_kernel](&writer->options->ngram_terminators, text.data, tokens, count,
                              weights);

    Fragment fragments[BATCH_SIZE];
    for (size_t i = 0; i < count; i++)
        fragments[i] =
            fragment_make(bytes_slice(text, tokens[i].start, tokens[i].end), FRAGMENT_RAW_TOKEN);
    uint16_t indexes[BATCH_SIZE + PADDING];
    const Bytes batch_text = bytes_slice(text, tokens[0].start, tokens[count - 1].end);
    const size_t lookup_count =
        select_tokens_to_encode(writer, batch_text, fragments, count, indexes);
    const size_t miss_count = token_cache_lookup(&writer->cache, fragments, indexes, lookup_count);
    analyze_misses(writer, fragments, indexes, miss_count);

    const size_t max_size = batch_text.size + writer->miss_text.size +
                            (lookup_count - miss_count) * MAX_CACHED_FRAGMENT_SIZE;
    append_fragments(stream, fragments, weights, count, max_size);
    /* Last, because an insertion may overwrite an entry that `fragments` points into. */
    for (size_t i = 0; i < miss_count; i++)
        token_cache_insert(&writer->cache, writer->miss_tokens[i], get_encoded_miss(writer, i));
}

void write_token_stream(TokenStreamWriter *writer, Bytes text, TokenStream *stream) {
    const TokenizerOptions *options = writer->options;
    stream->text.size = stream->leading_weight = stream->trailing_weight = 0;
    buffer_reserve(&stream->text, 0); /* so that an empty stream is padded too */
    Scanner scanner = scanner_new(text);
    Span previous_and_batch[1 + BATCH_SIZE];
    Span *const tokens = previous_and_batch + 1;
    tokens[-1].end = 0;
    for (size_t count; (count = scanner_next(&options->delimiters, &scanner, tokens)) > 0;) {
        count = options->trims ? trim_raw_tokens(text, tokens, count) : count;
        if (count == 0)
            continue;
        write_batch(writer, text, tokens, count, stream);
        tokens[-1] = tokens[count - 1];
    }

    /* The final gap precedes a sentinel token at the end of the text. */
    uint8_t weights[1 + PADDING];
    tokens[0].start = (uint32_t)text.size;
    weigh_gaps[active_kernel](&options->ngram_terminators, text.data, tokens, 1, weights);
    stream->trailing_weight += weights[0];
    if (stream->text.size == 0)
        stream->leading_weight = stream->trailing_weight;
    if (writer->miss_text.capacity > writer->oversize_threshold)
        buffer_free(&writer->miss_text);
}

TokenStreamWriter *token_stream_writer_new(const TokenizerOptions *options, WordPredicate filter,
                                           NgramBudget budget) {
    TokenStreamWriter *writer = memory_alloc(1, sizeof *writer);
    writer->options = options;
    writer->filter = filter;
    writer->oversize_threshold = budget.oversize_threshold;
    writer->quick_check = quick_check_new(options);
    writer->cache = token_cache_new(size_min(budget.cache_size, MAX_CACHE_SIZE));
    writer->analyzer = analyzer_new(options, encode_words, writer);
    return writer;
}

void token_stream_writer_free(TokenStreamWriter *writer) {
    analyzer_free(writer->analyzer);
    token_cache_free(&writer->cache);
    buffer_free(&writer->miss_text);
    free(writer);
}
