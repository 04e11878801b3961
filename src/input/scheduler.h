/* Decides which reader reads which file, and which of several errors ends the run.

   A reader starts the next file of its queue if the limits on descriptors and decompressors allow
   it. The queue is `Scheduler.shared_queue` or, under --per-file, one of the reader's own. If a
   reader of the shared queue can start no file, it joins the open file with the fewest readers.

   The lock order is `Source.lock`, a slice's turn in `Chunker.depth_scan`,
   `ChunkerContext.oversize_lock`, a chunk's turn in `Chunker.line_scan`, and then
   `Scheduler.lock`. */
#ifndef WCMR_INPUT_SCHEDULER_H
#define WCMR_INPUT_SCHEDULER_H

#include "chunker.h"
#include "file_type.h"

/* A file that is being read, or a directory that is being listed. Its last reader frees it. */
typedef struct Source {
    InputFile file;
    ResourceLimits decompressor_limits;
    atomic_bool is_canceled; /* it is skipped, has failed, or comes after a file that failed */

    pthread_mutex_t lock; /* serializes opening the file and claiming its chunks */
    bool is_open;
    FileType type;
    void *file_state; /* from `FileHooks.open`, or nullptr */
    Chunker chunker;

    /* Guarded by `Scheduler.lock`: */
    struct Source *next;
    struct Source **link; /* the pointer to this source in the list, for removal in O(1) */
    size_t reader_count;
    bool is_joinable;
    char *record_error; /* about the first malformed record reported so far, or nullptr */
    uint64_t record_error_line;
} Source;

typedef struct {
    const ChunkerContext *context;
    size_t max_source_count; /* from the descriptor limit */
    FileHooks hooks;

    /* Guards the rest. It is held during no file I/O, except once for the walk's deferred symbolic
       links. */
    pthread_mutex_t lock;
    pthread_cond_t source_closed;
    Walk shared_queue;
    bool is_per_file;         /* scheduler_enter_per_file_mode() has been called */
    size_t unscheduled_count; /* in that mode: the files not yet popped from any queue */
    Source *sources;          /* the linked list of those that have readers */
    size_t source_count;      /* also counts those that are being closed */
    InputFile failed_file;    /* the first that is known to have an error, if `error` is set */
    char *error;
    uint64_t binary_file_count;
    char *first_binary_file; /* by path, so that it does not depend on thread timing */
} Scheduler;

/* Takes ownership of `walk`, which becomes the shared queue. */
void scheduler_init(Scheduler *scheduler, const ChunkerContext *context, Walk walk);
void scheduler_free(Scheduler *scheduler);

/* Releases `previous` unless it is nullptr, and returns the next source for a reader of `queue`.
   Blocks until one is available. Returns nullptr if there will be none. Ends the run if a file has
   failed and no earlier one still can, except in per-file mode. */
Source *scheduler_next_source(Scheduler *scheduler, Walk *queue, Source *previous);

/* Passes the `listing` of a directory source to the shared queue, which takes ownership. */
void scheduler_add_listing(Scheduler *scheduler, Listing listing);

/* Records a copy of `message` for `source`, unless it has an error on the same or an earlier
   `line`. */
void scheduler_report_record_error(Scheduler *scheduler, Source *source, uint64_t line,
                                   const char *message);

/* Empties the shared queue, and defers errors to scheduler_fail_on_error(). The caller will queue
   `file_count` files itself. */
void scheduler_enter_per_file_mode(Scheduler *scheduler, size_t file_count);

/* Adds the occurrences of `file` to the shared queue. */
void scheduler_share_file(Scheduler *scheduler, const NamedFile *file);

/* Ends the run if a file has failed. The caller holds the lock, or no reader is active. */
void scheduler_fail_on_error(const Scheduler *scheduler);

/* Sets only the members about binary files, and `is_complete`. */
InputTotals scheduler_get_totals(Scheduler *scheduler);

#endif
