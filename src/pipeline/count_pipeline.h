/* One thread's stages from text to an Aggregation: pre-aggregates raw tokens, normalizes each token
   that is evicted, and pre-aggregates the changed words again. */
#ifndef WCMR_PIPELINE_COUNT_PIPELINE_H
#define WCMR_PIPELINE_COUNT_PIPELINE_H

#include "aggregation.h"

typedef struct CountPipeline CountPipeline;

/* Borrows `aggregation`. `thread_index` is as for aggregation_add(). */
[[nodiscard]] CountPipeline *count_pipeline_new(Aggregation *aggregation, size_t thread_index);
void count_pipeline_free(CountPipeline *pipeline);

/* Sizes the empty pre-aggregators for about `text_size` bytes of text before the next flush. */
void count_pipeline_resize(CountPipeline *pipeline, size_t text_size);

/* Counts the words or n-grams of the padded `text`, which is `chunk->text` or its extracted fields.
 */
void count_pipeline_add_text(CountPipeline *pipeline, const Chunk *chunk, Bytes text);

/* Adds a batch of raw tokens with their counts, as read from a count file. */
void count_pipeline_add_counted(CountPipeline *pipeline, const Word *tokens, size_t count);

/* Moves every buffered word to the aggregation, and adds to its `word_count`. */
void count_pipeline_flush(CountPipeline *pipeline);

#endif
