/* A token stream is the input of n-gram generation: the normalized words of a text, in order. Each
   is followed by WORD_TERMINATOR, and NGRAM_TERMINATOR marks each position that no n-gram may span.
   Neither byte occurs in a word. An NGRAM_TERMINATOR results from a gap of TERMINATING_WEIGHT, a
   filtered word, or punctuation that the analyzer reports as an empty word. Under -wi, "To be, or"
   becomes "to\rbe\r\nor\r". */
#ifndef WCMR_TOKENIZER_TOKEN_STREAM_H
#define WCMR_TOKENIZER_TOKEN_STREAM_H

#include "wcmr/tokenizer.h"

enum { WORD_TERMINATOR = '\r', NGRAM_TERMINATOR = '\n' };

/* A gap, the delimiters between two raw tokens, terminates an n-gram if its weight is at least
   this. Each member of `TokenizerOptions.ngram_terminators` adds this weight. A line break adds 1,
   so a blank line terminates an n-gram too. The weights of a gap's parts can be summed across
   chunks. */
constexpr size_t TERMINATING_WEIGHT = 2;

typedef struct {
    Buffer text;
    /* The weights of the gaps before the first word and after the last. If `text` is empty, both
       are the weight of the whole input. */
    size_t leading_weight;
    size_t trailing_weight;
} TokenStream;

/* Not thread-safe. */
typedef struct TokenStreamWriter TokenStreamWriter;

/* Borrows `options`. A word that `filter` rejects is written as NGRAM_TERMINATOR. */
TokenStreamWriter *token_stream_writer_new(const TokenizerOptions *options, WordPredicate filter,
                                           NgramBudget budget);
void token_stream_writer_free(TokenStreamWriter *writer);

/* Replaces the content of `stream` with the words of the padded `text`. */
void write_token_stream(TokenStreamWriter *writer, Bytes text, TokenStream *stream);

#endif
