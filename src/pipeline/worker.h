/* The per-thread loop: reads a chunk, parses its records, and counts their words. */
#ifndef WCMR_PIPELINE_WORKER_H
#define WCMR_PIPELINE_WORKER_H

#include "aggregation.h"

/* Counts every chunk that the input yields into `aggregation`, on its pool. Starts with one worker,
   and adds others only if there is enough text. A second call adds to the counts. */
void count_in_parallel(Aggregation *aggregation);

/* ---- For --per-file: a single worker that is reused for many files. ---- */

typedef struct Worker Worker;

/* Borrows `aggregation`, which the caller prints and resets after each file. */
[[nodiscard]] Worker *worker_new(Aggregation *aggregation);

/* Counts all of `file` on the calling thread. */
void worker_count_file(Worker *worker, const NamedFile *file);

/* Merges the worker's first malformed token into RunContext.encoding_warning, and frees `worker`.
 */
void worker_free(Worker *worker);

#endif
