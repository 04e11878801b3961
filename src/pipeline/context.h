/* The state that all threads of a run share, and the parts of the pipeline that run.c drives. */
#ifndef WCMR_PIPELINE_CONTEXT_H
#define WCMR_PIPELINE_CONTEXT_H

#include "wcmr/pipeline.h"

/* Lock order. A thread that holds a lock takes only locks that come later in this list:

       an input file, a slice's turn in the depth scan, the oversized chunk, the input scheduler;
       pending n-gram boundaries, the --per-file scheduler, the thread pool, diagnostics;
       a merge, the spill file, an ordered writer or the spool;
       the child processes, standard error

   A thread therefore releases an oversized chunk before it reads the next. */

/* The first raw token with invalid UTF-8 or a NUL, in order of file name and then of chunk index.
   That order does not depend on thread scheduling. */
typedef struct {
    char *file_name; /* nullptr if none was found */
    uint64_t chunk_index;
    char excerpt[EXCERPT_SIZE];
} EncodingWarning;

typedef struct {
    const RunOptions *options;
    InputOptions input_options;
    InputBudget input_budget;
    Input *input;
    Filter *filter;

    /* Warnings are collected while counting, and printed once before the output. */
    RecordDiagnostics *record_diagnostics;
    pthread_mutex_t lock; /* guards `encoding_warning` */
    EncodingWarning encoding_warning;
} RunContext;

/* What `Chunk.file_state` points to. All chunks of a file share it. */
typedef struct {
    FileDiagnostics *diagnostics;
    PendingBoundaries *boundaries; /* nullptr unless n-grams can span chunks */
} FileState;

static inline OutputBudget get_output_budget(const Budget *budget) {
    return (OutputBudget){budget->threads, budget->page_size};
}

/* ---- per_file.c ---- */

/* Counts each input file separately, and adds its words to `stats`. Returns the formatted rows,
   which the caller prints to `output_file` and frees. */
[[nodiscard]] Spool *count_per_file(RunContext *context, const Budget *budget, ThreadPool *pool,
                                    File output_file, RunStats *stats);

/* ---- progress.c ---- */

typedef struct Progress Progress;

/* Starts a thread that shows a progress line for `input` after one second. Returns nullptr, and
   shows nothing, if standard error is not a terminal, the input is being typed on one, or no thread
   can be spared. */
[[nodiscard]] Progress *progress_start(Input *input);

/* Erases the line, and frees `progress`, which may be nullptr. */
void progress_stop(Progress *progress);

#endif
