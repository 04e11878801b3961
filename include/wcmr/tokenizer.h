/* Splits text into words or n-grams, in two stages.

   1. The Scanner finds raw tokens, which are the maximal non-empty byte ranges without an ASCII
      delimiter. It is vectorized and reads all of the input.
   2. The TokenAnalyzer turns a raw token into zero or more words: it strips ANSI escape sequences,
      splits at non-ASCII delimiters and word breaks, and normalizes. It is much slower, so callers
      aggregate raw tokens first, and pass each distinct one with its count.

   Aggregation loses the order of words, so the NgramGenerator drives both stages itself. */
#ifndef WCMR_TOKENIZER_H
#define WCMR_TOKENIZER_H

#include "wcmr/base.h"

constexpr size_t MAX_NGRAM_LENGTH = 16;

typedef struct {
    CharSet delimiters;         /* always includes LF and CR */
    bool splits_at_white_space; /* non-ASCII White_Space characters are delimiters too */
    bool splits_at_word_breaks; /* -w: segment by UAX #29 */
    CharSet kept;               /* --keep: -w treats these as letters; a hyphen only between two */
    bool ignores_case;          /* -i */
    bool trims;                 /* remove leading and trailing white space from each word */
    bool raw;                   /* --raw: decode UTF-8 only to match non-ASCII `delimiters` */
    bool is_count_file;         /* the input is wc-mr's output, whose words are normalized */
    uint64_t ngram_length;      /* words per n-gram; 0 or 1 counts single words */
    CharSet ngram_terminators;  /* the delimiters that no n-gram spans */
    size_t size_limit;          /* of an n-gram, in bytes; a longer one is a fatal error */
} TokenizerOptions;

static inline bool tokenizer_has_ngrams(const TokenizerOptions *options) {
    return options->ngram_length > 1;
}

/* ---- Raw tokens ---- */

/* An iterator over the raw tokens of a text. */
typedef struct {
    Bytes text;
    size_t position;      /* offset of the next byte to scan; exceeds `text.size` at the end */
    uint8_t sparse_step;  /* the variant of the scan that suits the density of raw tokens */
    bool is_in_token;     /* a raw token that starts before `position` is not yet returned */
    uint32_t token_start; /* its offset */
} Scanner;

/* Borrows `text`, which must be padded and smaller than 4 GiB. */
static inline Scanner scanner_new(Bytes text) {
    return (Scanner){.text = text};
}

/* Writes the next batch of raw tokens to `tokens`. Returns their number, or 0 at the end of the
   text. Only the ASCII members of `delimiters` apply. */
size_t scanner_next(const CharSet *delimiters, Scanner *scanner, Span tokens[BATCH_SIZE]);

/* Trims ASCII white space from `count` raw `tokens` of `text`, removes those that become empty, and
   returns the number that remain. Under `TokenizerOptions.trims`, this must precede analysis. */
size_t trim_raw_tokens(Bytes text, Span *tokens, size_t count);

/* Returns true only if each raw token of the padded `text` is exactly one word, which analysis
   would at most case-fold. May return false for such a text. */
bool raw_tokens_are_words(const TokenizerOptions *options, Bytes text);

constexpr size_t EXCERPT_SIZE = 64;

/* Finds the first byte of the padded `text` that is invalid UTF-8, or a NUL that is not among
   `delimiters`. If there is one, writes the escaped part of its raw token around it to `excerpt`
   and returns true. */
[[nodiscard]] bool find_malformed_token(Bytes text, const CharSet *delimiters,
                                        char excerpt[EXCERPT_SIZE]);

/* ---- Words ---- */

/* Not thread-safe. */
typedef struct TokenAnalyzer TokenAnalyzer;

/* Receives a batch of `count` words, which are valid only during the call. It may overwrite the
   array. This is a callback because one raw token can contain millions of words. */
typedef void WordCallback(void *context, Word *words, size_t count);

/* Borrows `options`. `callback` may be nullptr if only analyzer_normalize() is used. */
TokenAnalyzer *analyzer_new(const TokenizerOptions *options, WordCallback *callback, void *context);
void analyzer_free(TokenAnalyzer *analyzer);

/* Analyzes up to BATCH_SIZE raw `tokens`, each with a nonzero `count`. Moves those that are words
   without any change to the front of the array, and returns their number. The words of each other
   raw token go to the callback, with the `count` of that raw token.

   With n-grams, the words of a raw token arrive consecutively, in text order and before this call
   returns, and an empty word marks each position that no n-gram may span. */
size_t analyzer_process_batch(TokenAnalyzer *analyzer, Word *tokens, size_t count);

/* Passes the words that analyzer_process_batch() has deferred to the callback. */
void analyzer_flush(TokenAnalyzer *analyzer);

/* Trims and normalizes the padded `text` as one word, without splitting it. The result may be
   empty, and is valid until the next call with `analyzer`. */
Bytes analyzer_normalize(TokenAnalyzer *analyzer, Bytes text);

/* Returns whether the padded, normalized `text` would be split if it occurred in the input. */
bool tokenizer_would_split(const TokenizerOptions *options, Bytes text);

/* ---- N-grams ----

   The generator writes the words of a chunk to a buffer, in order and separated by single spaces,
   so that an n-gram is a Span of that buffer. Threads process chunks in any order. Each chunk
   leaves its first and last N-1 words in the file's PendingBoundaries, and the second thread to
   reach a chunk boundary generates the n-grams that span it. For each chunk of a file, once:

       buffer = ngram_generator_start(generator, chunk, text);
       for (; buffer; buffer = ngram_generator_next_boundary(generator))
           while ((count = ngram_generator_next(generator, ngrams)) > 0)
               consume(buffer, ngrams, count); */

/* Not thread-safe. */
typedef struct NgramGenerator NgramGenerator;

/* N-grams that contain a word for which `keeps` returns false are omitted. */
typedef struct {
    bool (*keeps)(const void *context, const Word *word); /* nullptr accepts every word */
    const void *context;
} WordPredicate;

/* All in bytes. */
typedef struct {
    size_t cache_size;         /* limit for the cache of analyzed raw tokens */
    size_t chunk_size;         /* of a typical chunk */
    size_t oversize_threshold; /* a buffer that has grown past this is freed after use */
} NgramBudget;

/* Borrows `options`. */
NgramGenerator *ngram_generator_new(const TokenizerOptions *options, WordPredicate filter,
                                    NgramBudget budget);
void ngram_generator_free(NgramGenerator *generator);

/* The chunk boundaries of one file whose other side has not been tokenized yet. Thread-safe. */
typedef struct PendingBoundaries PendingBoundaries;
[[nodiscard]] PendingBoundaries *pending_boundaries_new(void);
void pending_boundaries_free(PendingBoundaries *pending);

/* A chunk's position in its file. */
typedef struct {
    const char *file_name;
    uint64_t index;                /* from 0 */
    bool follows_cr;               /* the previous chunk ended in CR */
    PendingBoundaries *boundaries; /* nullptr if no n-gram spans two chunks, as with fields */
} ChunkPosition;

/* Tokenizes the padded `text`, which is the content of `chunk` or the fields extracted from it.
   Returns the padded buffer of its words, valid until ngram_generator_next_boundary(). */
const uint8_t *ngram_generator_start(NgramGenerator *generator, ChunkPosition chunk, Bytes text);

/* Writes the next batch of n-grams in the current buffer to `ngrams`. Returns their number, or 0 at
   the end of the buffer. */
size_t ngram_generator_next(NgramGenerator *generator, Span ngrams[BATCH_SIZE]);

/* Replaces the current buffer with the words around a chunk boundary that is now complete, and
   returns it. Returns nullptr if no such boundary remains for this thread. */
const uint8_t *ngram_generator_next_boundary(NgramGenerator *generator);

#endif
