/* The TokenAnalyzer. A raw token that fails the quick check loses its ANSI escape sequences, and is
   split at non-ASCII delimiters and then, under -w, at word breaks. Each resulting word is
   normalized and "emitted": added to an output batch for the callback. A parameter `count` is the
   number of occurrences of the raw token. */
#include "normalize.h"
#include "quick_check.h"
#include "wcmr/simd/vector.h"

constexpr size_t BATCH_TEXT_CAPACITY = 16 * KIB;
constexpr size_t SEGMENT_BATCH_SIZE = 128;

/* A character with PROPERTY_SINGLE_CHAR_WORD has this UTF-8 size, so its code point is below this
   limit. */
constexpr size_t SINGLE_CHAR_SIZE = 3;
constexpr uint32_t SINGLE_CHAR_LIMIT = 0x10000;

struct TokenAnalyzer {
    const TokenizerOptions *options;
    WordCallback *callback;
    void *context;
    TokenNormalizer normalizer;
    QuickCheck quick_check;

    /* The output batch. Its words point into the input or into these two buffers, which therefore
       must not be reallocated or reused before flush_batch(). */
    Word batch[BATCH_SIZE];
    size_t batch_length;
    Buffer normalized_words;
    Buffer stripped_tokens;

    uint64_t *single_char_counts; /* by code point; allocated on first use */
    bool has_single_chars;        /* some of those counts may be nonzero */

    /* For -w with n-grams. A gap is a part of the raw token that lies outside all words. */
    bool checks_gaps;
    const uint8_t *gap_start; /* the end of the previous word, or the start of the raw token */
    bool gap_follows_word;
};

TokenAnalyzer *analyzer_new(const TokenizerOptions *options, WordCallback *callback,
                            void *context) {
    TokenAnalyzer *analyzer = memory_alloc(1, sizeof *analyzer);
    analyzer->options = options;
    analyzer->callback = callback;
    analyzer->context = context;
    analyzer->normalizer = normalizer_new(options);
    analyzer->quick_check = quick_check_new(options);
    analyzer->checks_gaps = options->splits_at_word_breaks && tokenizer_has_ngrams(options);
    return analyzer;
}

void analyzer_free(TokenAnalyzer *analyzer) {
    free(analyzer->single_char_counts);
    buffer_free(&analyzer->normalized_words);
    buffer_free(&analyzer->stripped_tokens);
    normalizer_free(&analyzer->normalizer);
    free(analyzer);
}

Bytes analyzer_normalize(TokenAnalyzer *analyzer, Bytes text) {
    const bool ascii_only = analyzer->options->raw;
    text = normalize_word(&analyzer->normalizer, unicode_trim(text, ascii_only),
                          analyzer->normalizer.relevant_properties);
    return unicode_trim(text, ascii_only);
}

/* ---- The output batch ---- */

static void flush_batch(TokenAnalyzer *analyzer) {
    analyzer->callback(analyzer->context, analyzer->batch, analyzer->batch_length);
    analyzer->batch_length = 0;
    analyzer->normalized_words.size = 0;
}

/* Borrows `word` until the batch is flushed. */
static void append_to_batch(TokenAnalyzer *analyzer, Bytes word, uint64_t count) {
    analyzer->batch[analyzer->batch_length++] = word_make(word, count);
    if (analyzer->batch_length == BATCH_SIZE)
        flush_batch(analyzer);
}

/* Emits the normalized form of `text`, unless that is empty. Does not borrow `text`. */
static NEVER_INLINE void emit_normalized(TokenAnalyzer *analyzer, Bytes text,
                                         UnicodeProperties properties, uint64_t count) {
    /* ANSI escape sequences are already stripped. A sequence that is formed by removing another is
       ordinary text. */
    properties &= ~(UnicodeProperties)PROPERTY_ESCAPE;
    const Bytes word = normalize_word(&analyzer->normalizer, text, properties);
    Buffer *storage = &analyzer->normalized_words;
    if (word.size > BATCH_TEXT_CAPACITY) {
        /* Avoid both the copy and retaining the normalizer's large buffers. */
        append_to_batch(analyzer, word, count);
        flush_batch(analyzer);
        normalizer_free(&analyzer->normalizer);
    } else if (word.size > 0) {
        if (storage->size + word.size > BATCH_TEXT_CAPACITY)
            flush_batch(analyzer);
        uint8_t *copy = buffer_reserve(storage, BATCH_TEXT_CAPACITY - storage->size);
        vector_copy(copy, word.data, word.size);
        storage->size += word.size;
        append_to_batch(analyzer, (Bytes){copy, word.size}, count);
    }
}

static void emit_word(TokenAnalyzer *analyzer, Bytes text, UnicodeProperties properties,
                      uint64_t count) {
    if (properties & analyzer->normalizer.relevant_properties)
        emit_normalized(analyzer, text, properties, count);
    else
        append_to_batch(analyzer, text, count);
}

/* ---- Word breaks (-w) ---- */

/* An n-gram may span white space, or one hyphen that touches a word on both sides. Invisible
   characters and joiners are ignored. Any other character, and any delimiter, terminates it.
   If Clang inlines this, it no longer inlines check_gap(), whose gap is usually empty. */
static NEVER_INLINE bool gap_terminates_ngram(const TokenizerOptions *options, Bytes gap,
                                              bool is_between_words) {
    size_t hyphen_count = 0;
    size_t space_count = 0;
    for (size_t offset = 0; offset < gap.size;) {
        const DecodedChar c = utf8_decode(gap, offset);
        const UnicodeProperties properties =
            unicode_get_tailored_info(&options->kept, c.code).properties;
        if (charset_has_non_ascii(&options->delimiters, c.code))
            return true;
        if (is_hyphen(c.code))
            hyphen_count++;
        else if (properties & PROPERTY_WHITE_SPACE)
            space_count++;
        else if (!(properties & (PROPERTIES_INVISIBLE | PROPERTY_JOINER)))
            return true;
        offset += c.size;
    }
    return hyphen_count > 0 && (hyphen_count > 1 || space_count > 0 || !is_between_words);
}

/* Emits an empty word if the gap from `analyzer->gap_start` to `gap_end` terminates an n-gram. */
static void check_gap(TokenAnalyzer *analyzer, const uint8_t *gap_end, bool precedes_word,
                      uint64_t count) {
    const Bytes gap = {analyzer->gap_start, (size_t)(gap_end - analyzer->gap_start)};
    if (gap.size > 0 &&
        gap_terminates_ngram(analyzer->options, gap, analyzer->gap_follows_word && precedes_word))
        append_to_batch(analyzer, (Bytes){}, count);
}

/* Returns an iterator over the segments of `text` that contain a letter or a number. */
static Segmenter make_word_segmenter(Bytes text, const CharSet *kept) {
    return segmenter_new(text, RULES_TAILORED, kept, PROPERTY_LETTER_OR_NUMBER);
}

/* Emits each UAX #29 segment of `text` that has a letter or a number. */
static void emit_segments(TokenAnalyzer *analyzer, Bytes text, uint64_t count) {
    Segmenter segmenter = make_word_segmenter(text, analyzer->normalizer.kept);
    Segment segments[SEGMENT_BATCH_SIZE];
    while (segmenter.position < text.size) {
        const size_t segment_count = segmenter_next(&segmenter, segments, SEGMENT_BATCH_SIZE);
        for (const Segment *word = segments; word < segments + segment_count; word++) {
            if (analyzer->checks_gaps) {
                check_gap(analyzer, text.data + word->start, true, count);
                analyzer->gap_start = text.data + word->end;
                analyzer->gap_follows_word = true;
            }
            emit_word(analyzer, bytes_slice(text, word->start, word->end), word->properties, count);
        }
    }
}

/* A fast path for Chinese and Japanese, whose raw tokens are whole clauses and rarely repeat. Adds
   `count` to a direct-indexed histogram for each character that is a segment by itself, and emits
   the text between such characters. analyzer_flush() then normalizes each distinct character once.
   Returns the offset of the suffix of `text` that remains to be segmented. */
static ALWAYS_INLINE size_t count_single_chars(TokenAnalyzer *analyzer, const CharSet *kept,
                                               Bytes text, uint64_t count) {
    analyzer->has_single_chars = true;
    if (!analyzer->single_char_counts)
        analyzer->single_char_counts = memory_alloc(SINGLE_CHAR_LIMIT, sizeof(uint64_t));
    uint64_t *const counts = analyzer->single_char_counts;
    size_t start = 0;
    for (size_t offset = 0; offset < text.size;) {
        const DecodedChar c = utf8_decode(text, offset);
        const CharInfo info = unicode_get_tailored_info(kept, c.code);
        if (info.properties & PROPERTY_SINGLE_CHAR_WORD) {
            if (start < offset)
                emit_segments(analyzer, bytes_slice(text, start, offset), count);
            counts[c.code] += count;
            start = offset + SINGLE_CHAR_SIZE;
        } else if (start == offset && offset > 0 && unicode_is_extender(&info)) {
            /* `c` extends the segment of the previous character, so undo that one's count. */
            start -= SINGLE_CHAR_SIZE;
            counts[utf8_decode(text, start).code] -= count;
        }
        offset += c.size;
    }
    return start;
}

static void emit_single_char(TokenAnalyzer *analyzer, uint32_t code) {
    uint8_t text[UTF8_MAX_SIZE + PADDING] = {};
    const UnicodeProperties properties = unicode_get_info(code)->properties;
    if (properties & PROPERTY_LETTER_OR_NUMBER)
        emit_normalized(analyzer, (Bytes){text, utf8_encode(code, text)}, properties,
                        analyzer->single_char_counts[code]);
    analyzer->single_char_counts[code] = 0;
}

void analyzer_flush(TokenAnalyzer *analyzer) {
    const uint64_t *const counts =
        analyzer->has_single_chars ? analyzer->single_char_counts : nullptr;
    for (uint32_t code = 0; counts && code < SINGLE_CHAR_LIMIT; code++)
        if (counts[code] > 0)
            emit_single_char(analyzer, code);
    analyzer->has_single_chars = false;
    if (analyzer->batch_length > 0)
        flush_batch(analyzer);
}

static VectorMask match_kana_or_han_lead(Vector bytes) {
    return bytes - 0xE3 <= 0xE9 - 0xE3;
}

static void split_at_word_breaks(TokenAnalyzer *analyzer, Bytes text, uint64_t count) {
    const CharSet *const kept = analyzer->normalizer.kept;
    size_t start = 0;
    /* The histogram loses the order that n-grams need. The second call is a copy of the loop
       without the lookup in `kept`. */
    if (!analyzer->checks_gaps && has_matching_byte(text, match_kana_or_han_lead))
        start = kept ? count_single_chars(analyzer, kept, text, count)
                     : count_single_chars(analyzer, nullptr, text, count);
    emit_segments(analyzer, bytes_slice(text, start, text.size), count);
}

/* ---- Non-ASCII delimiters ---- */

/* Emits the words of `text`, a part of a raw token that contains no delimiter. */
static void emit_subtoken(TokenAnalyzer *analyzer, Bytes text, UnicodeProperties properties,
                          uint64_t count) {
    if (analyzer->options->splits_at_word_breaks)
        split_at_word_breaks(analyzer, text, count);
    else if (text.size > 0)
        emit_word(analyzer, text, properties, count);
}

/* If `token` has a non-ASCII delimiter or such white space, emits its words and returns true. */
static bool split_at_non_ascii(TokenAnalyzer *analyzer, const Word *token) {
    const CharSet *delimiters = &analyzer->options->delimiters;
    const UnicodeProperties delimiter_properties =
        analyzer->options->splits_at_white_space ? PROPERTY_WHITE_SPACE : 0;
    const bool splits_at_apostrophes =
        analyzer->options->splits_at_word_breaks && delimiters->ascii['\''];
    const Bytes text = word_get_text(token);
    size_t start = 0;
    UnicodeProperties properties = 0; /* of the text from `start` to `offset` */
    for (size_t offset = 0; offset < text.size;) {
        const DecodedChar c = utf8_decode(text, offset);
        const UnicodeProperties char_properties = unicode_get_info(c.code)->properties;
        if (c.size > 1 &&
            (char_properties & delimiter_properties || charset_has_non_ascii(delimiters, c.code) ||
             (splits_at_apostrophes && is_inner_apostrophe(text, offset)))) {
            emit_subtoken(analyzer, bytes_slice(text, start, offset), properties, token->count);
            start = offset + c.size;
            properties = 0;
        } else {
            properties |= char_properties;
        }
        offset += c.size;
    }
    if (start > 0)
        emit_subtoken(analyzer, bytes_slice(text, start, text.size), properties, token->count);
    return start > 0;
}

/* Calls split_at_non_ascii() if `TokenizerOptions.delimiters` could match in `token`. */
static ALWAYS_INLINE bool split_at_delimiters(TokenAnalyzer *analyzer, const Word *token) {
    return analyzer->options->delimiters.non_ascii &&
           !unicode_is_ascii_without_nul(word_get_text(token)) &&
           split_at_non_ascii(analyzer, token);
}

/* ---- Raw tokens ---- */

static VectorMask match_non_alphanumeric(Vector bytes) {
    return ((bytes | ('a' - 'A')) - 'a' >= 26) & (bytes - '0' >= 10);
}

static VectorMask match_escape(Vector bytes) {
    return bytes == ASCII_ESCAPE;
}

/* Emits the words of `token` and returns true, or returns false if it is a word as it is. */
static ALWAYS_INLINE bool split_and_normalize(TokenAnalyzer *analyzer, const Word *token) {
    const TokenizerOptions *options = analyzer->options;
    const Bytes text = word_get_text(token);
    if (analyzer->checks_gaps) {
        analyzer->gap_start = text.data;
        analyzer->gap_follows_word = false;
        if (!split_at_delimiters(analyzer, token))
            emit_segments(analyzer, text, token->count);
        check_gap(analyzer, text.data + text.size, false, token->count);
        return true;
    }
    if (split_at_delimiters(analyzer, token))
        return true;
    if (options->splits_at_word_breaks && has_matching_byte(text, match_non_alphanumeric)) {
        split_at_word_breaks(analyzer, text, token->count);
        return true;
    }

    const UnicodeProperties properties = unicode_scan_properties(
        text, analyzer->normalizer.relevant_properties | PROPERTY_WHITE_SPACE);
    /* Text in another encoding can resemble a non-ASCII space, so invalid UTF-8 is not split. */
    if (properties & PROPERTY_WHITE_SPACE && !(properties & PROPERTY_INVALID) &&
        options->splits_at_white_space)
        return split_at_non_ascii(analyzer, token);
    if (!(properties & analyzer->normalizer.relevant_properties))
        return false;
    emit_normalized(analyzer, text, properties, token->count);
    return true;
}

/* Emits the words of a copy of `token` without ANSI escape sequences. This is rare. */
static NEVER_INLINE void emit_stripped(TokenAnalyzer *analyzer, const Word *token) {
    Buffer *storage = &analyzer->stripped_tokens;
    if (storage->size + token->length > BATCH_TEXT_CAPACITY) {
        flush_batch(analyzer);
        storage->size = 0;
    }
    buffer_reserve(storage, BATCH_TEXT_CAPACITY - storage->size);
    const Bytes text = strip_ansi_escapes(word_get_text(token), storage);
    const Word stripped =
        word_make(analyzer->options->trims ? trim_ascii_space(text) : text, token->count);
    if (stripped.length > 0 && !split_and_normalize(analyzer, &stripped))
        append_to_batch(analyzer, word_get_text(&stripped), stripped.count);
    if (token->length > BATCH_TEXT_CAPACITY) {
        flush_batch(analyzer);
        buffer_free(storage);
    }
}

/* As split_and_normalize(), for a `token` that may contain ANSI escape sequences. */
static bool analyze_token(TokenAnalyzer *analyzer, const Word *token) {
    if (!(analyzer->normalizer.relevant_properties & PROPERTY_ESCAPE) ||
        !has_matching_byte_long(word_get_text(token), match_escape))
        return split_and_normalize(analyzer, token);
    emit_stripped(analyzer, token);
    return true;
}

size_t analyzer_process_batch(TokenAnalyzer *analyzer, Word *tokens, size_t token_count) {
    uint16_t failed_indexes[BATCH_SIZE + PADDING];
    const size_t failure_count =
        quick_check_find_failures(&analyzer->quick_check, tokens, token_count, failed_indexes);
    bool has_emitted = false;
    for (size_t i = 0; i < failure_count; i++) {
        if (analyze_token(analyzer, &tokens[failed_indexes[i]])) {
            tokens[failed_indexes[i]].count = 0; /* marks it for the compaction below */
            has_emitted = true;
        }
    }
    if (!has_emitted)
        return token_count;
    flush_batch(analyzer);
    size_t unchanged_count = 0;
    for (size_t i = 0; i < token_count; i++) {
        const bool is_unchanged = tokens[i].count > 0;
        tokens[unchanged_count] = tokens[i];
        unchanged_count += is_unchanged;
    }
    return unchanged_count;
}

bool tokenizer_would_split(const TokenizerOptions *options, Bytes text) {
    if (options->splits_at_white_space &&
        unicode_scan_properties(text, PROPERTY_INVALID | PROPERTY_WHITE_SPACE) ==
            PROPERTY_WHITE_SPACE)
        return true;
    for (size_t offset = 0; offset < text.size;) {
        const DecodedChar c = utf8_decode(text, offset);
        if (charset_has(&options->delimiters, c.code))
            return true;
        offset += c.size;
    }
    Segmenter segmenter = make_word_segmenter(text, &options->kept);
    Segment first;
    return options->splits_at_word_breaks && segmenter_next(&segmenter, &first, 1) > 0 &&
           first.end - first.start < text.size;
}
