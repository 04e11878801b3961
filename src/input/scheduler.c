/* Assigns sources to readers, and orders the errors that they find. */
#include "scheduler.h"

/* Descriptors are reserved for the three standard streams, the output and its compressor, spill
   files, directories, and the pipes of a child that is starting. A compressed source takes two. */
enum { RESERVED_DESCRIPTORS = 14, DESCRIPTORS_PER_SOURCE = 2 };

void scheduler_init(Scheduler *scheduler, const ChunkerContext *context, Walk walk) {
    /* Only half of the spare descriptors are used, in case the process has inherited others. */
    const size_t spare_count =
        size_max(limits_get_max_open_files(), RESERVED_DESCRIPTORS) - RESERVED_DESCRIPTORS;
    *scheduler = (Scheduler){.context = context,
                             .max_source_count = size_clamp(
                                 spare_count / 2 / DESCRIPTORS_PER_SOURCE, 1, MAX_CHILDREN - 1),
                             .shared_queue = walk};
    pthread_mutex_init(&scheduler->lock, nullptr);
    pthread_cond_init(&scheduler->source_closed, nullptr);
}

void scheduler_free(Scheduler *scheduler) {
    pthread_mutex_destroy(&scheduler->lock);
    pthread_cond_destroy(&scheduler->source_closed);
    walk_free(&scheduler->shared_queue);
    free(scheduler->first_binary_file);
}

/* ---- Error order. The caller holds `scheduler->lock`. ---- */

/* Whether an error in `file` would be reported in preference to any that is known. If not, the file
   need not be read. */
static bool precedes_failed_file(const Scheduler *scheduler, const InputFile *file) {
    const InputFile *failed = &scheduler->failed_file;
    return !scheduler->error ||
           compare_file_order(file->operand, file->path, failed->operand, failed->path) < 0;
}

/* A malformed record precedes a stream error, which ends the text. But after an error in one slice,
   the later slices may have been cut at false record boundaries. */
static char *describe_source_error(const Source *source) {
    const Stream *stream = &source->chunker.stream;
    if (stream->error && (!source->record_error || stream_is_seekable(stream)))
        return format_string("%s", stream->error);
    return describe_record_error(source->type, stream, source->record_error_line,
                                 source->record_error);
}

/* Makes `source` the failed file, and cancels the sources that do not precede it. */
static void set_failed_file(Scheduler *scheduler, const Source *source) {
    free(scheduler->failed_file.path);
    free(scheduler->error);
    scheduler->failed_file = input_file_copy(&source->file);
    scheduler->error = describe_source_error(source);
    for (Source *other = scheduler->sources; other; other = other->next) {
        if (!precedes_failed_file(scheduler, &other->file)) {
            other->is_canceled = true;
            other->is_joinable = false;
        }
    }
}

void scheduler_fail_on_error(const Scheduler *scheduler) {
    if (scheduler->error)
        fail(get_display_name(scheduler->failed_file.path), "%s", scheduler->error);
}

/* Ends the run if a file has failed and no earlier file remains to be read. The walk must be
   finished, since the symbolic links to earlier files are deferred until then. */
static void fail_if_error_is_final(const Scheduler *scheduler) {
    if (!scheduler->error || !walk_is_finished(&scheduler->shared_queue))
        return;
    for (const Source *source = scheduler->sources; source; source = source->next)
        if (precedes_failed_file(scheduler, &source->file))
            return;
    scheduler_fail_on_error(scheduler);
}

/* ---- Scheduling. The caller holds `scheduler->lock`. ---- */

static InputFile pop_file(Scheduler *scheduler, Walk *queue) {
    if (scheduler->is_per_file)
        scheduler->unscheduled_count--;
    return walk_pop(queue);
}

/* As walk_peek(), but discards what does not precede the failed file. */
static const InputFile *peek_file(Scheduler *scheduler, Walk *queue) {
    const InputFile *file = nullptr;
    while ((file = walk_peek(queue)) && !precedes_failed_file(scheduler, file)) {
        const InputFile discarded = pop_file(scheduler, queue);
        if (discarded.is_directory)
            walk_add_listing(queue, (Listing){});
        free(discarded.path);
    }
    return file;
}

/* Whether `file` may be opened in addition to the current sources. */
static bool can_start_file(const Scheduler *scheduler, const InputFile *file) {
    size_t max_count = file->is_repeated_stream ? 1 : scheduler->max_source_count;
    if (compressor_find(file->path))
        max_count = size_clamp(scheduler->context->budget->decompressors, 1, max_count);
    return scheduler->source_count < max_count;
}

/* Divides the threads and the memory among the decompressors that may come to run concurrently: at
   most one for each current source and each of `backlog` files that are yet to start. */
static ResourceLimits compute_decompressor_limits(const Scheduler *scheduler, size_t backlog) {
    const InputBudget *budget = scheduler->context->budget;
    const size_t concurrency = size_clamp(scheduler->source_count + backlog, 1,
                                          size_min(budget->decompressors, budget->threads));
    return (ResourceLimits){budget->threads / concurrency, budget->memory / concurrency};
}

/* Gives the unused `source` its `file` and its first reader, and adds it to the list. */
static void start_source(Scheduler *scheduler, Source *source, InputFile file) {
    source->file = file;
    source->is_joinable = !file.is_directory;
    source->reader_count = 1;
    source->next = scheduler->sources;
    source->link = &scheduler->sources;
    if (source->next)
        source->next->link = &source->next;
    scheduler->sources = source;
    scheduler->source_count++;
}

/* Adds a reader to the joinable source with the fewest, and returns it; or returns nullptr. */
static Source *join_least_loaded_source(const Scheduler *scheduler) {
    Source *best = nullptr;
    for (Source *source = scheduler->sources; source; source = source->next)
        if (source->is_joinable && (!best || source->reader_count < best->reader_count))
            best = source;
    if (best)
        best->reader_count++;
    return best;
}

/* Returns `unused` with the next file of `queue`, or a source that has other readers, or nullptr if
   the queue is finished and there is none to join. */
static Source *acquire_source(Scheduler *scheduler, Walk *queue, Source *unused) {
    const bool is_shared = queue == &scheduler->shared_queue;
    for (;;) {
        const InputFile *file = peek_file(scheduler, queue);
        if (file && can_start_file(scheduler, file)) {
            start_source(scheduler, unused, pop_file(scheduler, queue));
            /* A private queue does not show the files that other readers are about to start. */
            const size_t backlog =
                is_shared ? walk_get_backlog(queue) : scheduler->unscheduled_count;
            unused->decompressor_limits = compute_decompressor_limits(scheduler, backlog);
            return unused;
        }
        if (!scheduler->is_per_file)
            fail_if_error_is_final(scheduler);
        Source *joined = is_shared ? join_least_loaded_source(scheduler) : nullptr;
        if (joined || walk_is_finished(queue))
            return joined;
        pthread_cond_wait(&scheduler->source_closed, &scheduler->lock);
    }
}

static void count_binary_file(Scheduler *scheduler, const char *path) {
    if (scheduler->binary_file_count++ == 0 || strcmp(path, scheduler->first_binary_file) < 0) {
        free(scheduler->first_binary_file);
        scheduler->first_binary_file = format_string("%s", path);
    }
}

/* Removes a reader that found no more chunks in `source`. If that was the last reader, records the
   file's outcome, removes the source from the list and returns true. */
static bool release_source(Scheduler *scheduler, Source *source) {
    source->is_joinable = false;
    if (--source->reader_count > 0)
        return false;
    if (source->type.action == FILE_ACTION_SKIP_BINARY)
        count_binary_file(scheduler, source->file.path);
    const bool has_error = source->record_error || source->chunker.stream.error;
    if (has_error && precedes_failed_file(scheduler, &source->file))
        set_failed_file(scheduler, source);
    *source->link = source->next;
    if (source->next)
        source->next->link = source->link;
    return true;
}

/* ---- The caller does not hold `scheduler->lock`. ---- */

static Source *source_new(const ChunkerContext *context) {
    Source *source = memory_alloc(1, sizeof(Source));
    pthread_mutex_init(&source->lock, nullptr);
    chunker_init(&source->chunker, context);
    return source;
}

/* Calls the close hook if the open hook was called. */
static void source_free(Source *source, const FileHooks *hooks) {
    if (source->file_state) {
        const Chunker *chunker = &source->chunker;
        const ClosingFile file = {source->file.operand, source->file.path, chunker->layout,
                                  chunker};
        const bool is_complete = !source->is_canceled && !chunker->stream.error;
        hooks->close(hooks->context, source->file_state, is_complete ? &file : nullptr);
    }
    chunker_free(&source->chunker);
    pthread_mutex_destroy(&source->lock);
    free(source->record_error);
    free(source->file.path);
    free(source);
}

Source *scheduler_next_source(Scheduler *scheduler, Walk *queue, Source *previous) {
    Source *unused = source_new(scheduler->context); /* allocated outside the lock */
    pthread_mutex_lock(&scheduler->lock);
    if (previous && release_source(scheduler, previous)) {
        /* It counts against the limits until its descriptors are closed. */
        pthread_mutex_unlock(&scheduler->lock);
        source_free(previous, &scheduler->hooks);
        pthread_mutex_lock(&scheduler->lock);
        scheduler->source_count--;
        pthread_cond_broadcast(&scheduler->source_closed);
    }
    Source *source = acquire_source(scheduler, queue, unused);
    pthread_mutex_unlock(&scheduler->lock);
    if (source != unused)
        source_free(unused, &scheduler->hooks);
    return source;
}

/* Waiting readers wake when the directory's source is closed. */
void scheduler_add_listing(Scheduler *scheduler, Listing listing) {
    pthread_mutex_lock(&scheduler->lock);
    walk_add_listing(&scheduler->shared_queue, listing);
    pthread_mutex_unlock(&scheduler->lock);
}

void scheduler_report_record_error(Scheduler *scheduler, Source *source, uint64_t line,
                                   const char *message) {
    pthread_mutex_lock(&scheduler->lock);
    if (!source->record_error || line < source->record_error_line) {
        free(source->record_error);
        source->record_error = format_string("%s", message);
        source->record_error_line = line;
    }
    pthread_mutex_unlock(&scheduler->lock);
}

void scheduler_enter_per_file_mode(Scheduler *scheduler, size_t file_count) {
    pthread_mutex_lock(&scheduler->lock);
    walk_free(&scheduler->shared_queue);
    scheduler->shared_queue = (Walk){};
    scheduler->is_per_file = true;
    scheduler->unscheduled_count = file_count;
    pthread_mutex_unlock(&scheduler->lock);
}

void scheduler_share_file(Scheduler *scheduler, const NamedFile *file) {
    pthread_mutex_lock(&scheduler->lock);
    walk_push(&scheduler->shared_queue, file);
    pthread_mutex_unlock(&scheduler->lock);
}

InputTotals scheduler_get_totals(Scheduler *scheduler) {
    pthread_mutex_lock(&scheduler->lock);
    const InputTotals totals = {.binary_file_count = scheduler->binary_file_count,
                                .first_binary_file = scheduler->first_binary_file,
                                .is_complete = walk_is_finished(&scheduler->shared_queue) &&
                                               scheduler->unscheduled_count == 0 &&
                                               scheduler->source_count == 0};
    pthread_mutex_unlock(&scheduler->lock);
    return totals;
}
