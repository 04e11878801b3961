/* Finds the n-grams that span chunk boundaries, while threads tokenize the chunks in any order. */
#ifndef WCMR_TOKENIZER_NGRAM_BOUNDARY_H
#define WCMR_TOKENIZER_NGRAM_BOUNDARY_H

#include "token_stream.h"

/* The first and the last N-1 words of a range of consecutive chunks. Only these can be part of an
   n-gram that extends beyond the range. */
typedef struct BoundaryTokens BoundaryTokens;

/* Copies those words from `stream`, the token stream of the chunks with indexes `first_chunk` to
   `last_chunk`, inclusive. The result must be passed to pending_boundaries_merge(). */
[[nodiscard]] BoundaryTokens *boundary_tokens_new(const TokenStream *stream, size_t ngram_length,
                                                  uint64_t first_chunk, uint64_t last_chunk);

/* Takes ownership of `tokens`, and merges it with adjacent ranges from `pending`.

   As soon as a merge has words on both sides, replaces the content of `stream` with those words,
   whose n-grams are exactly the ones that span the boundary. Returns the merged range, which the
   caller must pass in again. If no adjacent range remains, adds the range to `pending` and returns
   nullptr. */
[[nodiscard]] BoundaryTokens *pending_boundaries_merge(PendingBoundaries *pending,
                                                       BoundaryTokens *tokens, size_t ngram_length,
                                                       TokenStream *stream);

#endif
