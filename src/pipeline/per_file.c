/* Schedules --per-file. Files are counted in batches, with one thread for each file, because that
   needs no synchronization between threads. A file that would be a straggler in its batch gets all
   threads instead. Files start in about operand order, so that an error is found as early as in a
   plain run. */
#include "worker.h"

/* The spool takes 1/8 of the table memory, and a thread's sort aggregator 1/3 of its share. */
constexpr size_t SPOOL_DIVISOR = 8;
constexpr size_t SORT_AGGREGATOR_DIVISOR = 3;

/* Further threads on one compressed file would only wait for its decompressor. */
constexpr size_t THREADS_PER_COMPRESSED_FILE = 2;

/* A file of a batch. Jobs start in ascending order of `start_offset`. */
typedef struct {
    const NamedFile *file;
    size_t start_offset; /* the number of the batch's bytes that should be started before it */
} Job;

/* The counts of a pipe that is named again by a later operand. */
typedef struct {
    const char *name;
    Aggregation *aggregation;
} SuspendedFile;

typedef struct {
    RunContext *context;
    Budget budget; /* `table_size` is for all threads together, and for each suspended file */
    ThreadPool *pool;
    File output_file;
    Spool *spool;
    ARRAY(SuspendedFile) suspended_files;

    pthread_mutex_t lock; /* guards the rest */
    RunStats *stats;
    const char *unprintable_name; /* the first by strcmp() among the files read, or nullptr */
} FileScheduler;

typedef struct {
    FileScheduler *scheduler;
    size_t thread_count;
    const Job *jobs;
    size_t job_count;
    atomic_size_t next_job;
} Batch;

/* Prints the rows of `file` to the spool, and resets `aggregation`. */
static void finish_file(FileScheduler *scheduler, const NamedFile *file, Aggregation *aggregation,
                        Output *output) {
    aggregation_partition(aggregation);
    if (aggregation->has_input) { /* or else the file was skipped */
        output_begin_file(output, scheduler->spool, file->name);
        aggregation_print(aggregation, output);
    }
    const bool is_unprintable =
        aggregation->has_input &&
        !output_can_print_file_name(&scheduler->context->options->output, file->name);

    pthread_mutex_lock(&scheduler->lock);
    RunStats *stats = scheduler->stats;
    stats->word_count += size_min(aggregation->word_count, UINT64_MAX - stats->word_count);
    stats->distinct_count += aggregation->distinct_count;
    if (is_unprintable &&
        (!scheduler->unprintable_name || strcmp(file->name, scheduler->unprintable_name) < 0))
        scheduler->unprintable_name = file->name;
    pthread_mutex_unlock(&scheduler->lock);
    aggregation_reset(aggregation);
}

/* ---- One file on all threads ---- */

/* Returns the suspended aggregation of `name`, or else a new one. The caller frees it. */
static Aggregation *resume_aggregation(FileScheduler *scheduler, const char *name) {
    SuspendedFile *suspended = scheduler->suspended_files.items;
    for (size_t i = 0; i < scheduler->suspended_files.count; i++) {
        if (strcmp(suspended[i].name, name) == 0) {
            Aggregation *aggregation = suspended[i].aggregation;
            suspended[i] = suspended[--scheduler->suspended_files.count];
            return aggregation;
        }
    }
    Aggregation *aggregation = memory_alloc(1, sizeof *aggregation);
    *aggregation = aggregation_make(scheduler->context, scheduler->budget, scheduler->pool);
    return aggregation;
}

static void count_file_in_parallel(FileScheduler *scheduler, const NamedFile *file) {
    Input *input = scheduler->context->input;
    Aggregation *aggregation = resume_aggregation(scheduler, file->name);
    input_share_file(input, file);
    count_in_parallel(aggregation);
    input_fail_on_error(input);
    if (file->has_later_entry) {
        array_append(&scheduler->suspended_files, (SuspendedFile){file->name, aggregation});
        return;
    }
    Output *output = aggregation_new_output(aggregation, scheduler->output_file);
    finish_file(scheduler, file, aggregation, output);
    output_free(output);
    free(aggregation);
}

/* ---- A batch, with one thread for each file ---- */

/* A pool task. Counts files of the Batch `context` with a private, single-threaded pipeline. */
static void run_jobs(void *context) {
    Batch *batch = context;
    FileScheduler *scheduler = batch->scheduler;
    Budget budget = scheduler->budget;
    budget.threads = 1;
    budget.memory /= batch->thread_count;
    budget.table_size /= batch->thread_count;
    const size_t sort_aggregator_size = budget.table_size / SORT_AGGREGATOR_DIVISOR;
    budget.table_size -= sort_aggregator_size;

    Aggregation aggregation = aggregation_make(scheduler->context, budget, thread_pool_new(1));
    if (run_stores_words(scheduler->context->options))
        aggregation.sort_aggregator =
            aggregation_new_sort_aggregator(&aggregation, sort_aggregator_size);
    Worker *worker = worker_new(&aggregation);
    Output *output = aggregation_new_output(&aggregation, scheduler->output_file);

    for (size_t index; (index = batch->next_job++) < batch->job_count;) {
        worker_count_file(worker, batch->jobs[index].file);
        finish_file(scheduler, batch->jobs[index].file, &aggregation, output);
    }

    output_free(output);
    worker_free(worker);
    if (aggregation.sort_aggregator)
        sort_aggregator_free(aggregation.sort_aggregator);
    thread_pool_free(aggregation.pool);
}

static int compare_jobs(const void *left, const void *right) {
    const Job *a = left;
    const Job *b = right;
    if (a->start_offset != b->start_offset)
        return a->start_offset < b->start_offset ? -1 : 1;
    return (a->file > b->file) - (a->file < b->file);
}

static size_t count_batch_threads(const FileScheduler *scheduler, size_t file_count) {
    return size_clamp(
        file_count, 1,
        size_min(scheduler->budget.threads, input_get_max_open_files(scheduler->context->input)));
}

/* List scheduling in the order of `files`, except that a large file is moved up to the latest point
   at which it still ends with the others. `total_size` is the sum of the files' sizes. */
static void run_batch(FileScheduler *scheduler, const NamedFile *files, size_t file_count,
                      size_t total_size) {
    const size_t thread_count = count_batch_threads(scheduler, file_count);
    Job *jobs = memory_alloc(file_count, sizeof *jobs);
    for (size_t i = 0, offset = 0; i < file_count; offset += files[i++].size) {
        const size_t latest_start = total_size - size_min(thread_count * files[i].size, total_size);
        jobs[i] = (Job){&files[i], size_min(offset, latest_start)};
    }
    qsort(jobs, file_count, sizeof *jobs, compare_jobs);
    Batch batch = {.scheduler = scheduler,
                   .thread_count = thread_count,
                   .jobs = jobs,
                   .job_count = file_count};
    thread_pool_run(scheduler->pool, run_jobs, &batch, thread_count);
    free(jobs);
    input_fail_on_error(scheduler->context->input);
}

/* ---- Dividing the files into batches ---- */

/* Whether `file` is too large for one thread in a batch of `file_count` files and `total_size`
   bytes. A pipe always is, so pipes are read one at a time, and only after all earlier files. */
static bool needs_all_threads(const FileScheduler *scheduler, const NamedFile *file,
                              size_t file_count, size_t total_size) {
    const Budget *budget = &scheduler->budget;
    if (file->is_compressed)
        return file->size > total_size / THREADS_PER_COMPRESSED_FILE;
    /* One thread should get neither more than its share of the text nor so much that it spills. */
    const size_t max_size =
        size_min(total_size / budget->threads,
                 budget->table_size / count_batch_threads(scheduler, file_count));
    return file->size > size_max(max_size, 2 * budget->chunk_size);
}

/* Counts `files` in order, splitting the list at each file that needs all threads until every part
   is a balanced batch. */
/* NOLINTNEXTLINE(misc-no-recursion): the total size shrinks geometrically with the depth */
static void schedule_files(FileScheduler *scheduler, const NamedFile *files, size_t file_count) {
    size_t total_size = 0;
    for (size_t i = 0; i < file_count; i++)
        total_size += files[i].size == SIZE_MAX ? 0 : files[i].size;
    size_t start = 0;
    for (size_t i = 0; i < file_count; i++) {
        if (needs_all_threads(scheduler, &files[i], file_count, total_size)) {
            schedule_files(scheduler, files + start, i - start);
            count_file_in_parallel(scheduler, &files[i]);
            start = i + 1;
        }
    }
    if (start > 0)
        schedule_files(scheduler, files + start, file_count - start);
    else if (file_count > 0)
        run_batch(scheduler, files, file_count, total_size);
}

/* An upper bound on the number of files that are suspended while another is counted. */
static size_t count_suspensions(const NamedFile *files, size_t file_count) {
    size_t suspension_count = 0;
    for (size_t i = 0; i + 1 < file_count; i++)
        suspension_count +=
            files[i].has_later_entry && strcmp(files[i].name, files[i + 1].name) != 0;
    return suspension_count;
}

Spool *count_per_file(RunContext *context, const Budget *budget, ThreadPool *pool, File output_file,
                      RunStats *stats) {
    size_t file_count = 0;
    const NamedFile *files = input_list_files(context->input, pool, &file_count);
    const size_t spool_size = budget->table_size / SPOOL_DIVISOR;
    FileScheduler scheduler = {.context = context,
                               .budget = *budget,
                               .pool = pool,
                               .output_file = output_file,
                               .spool = spool_new(spool_size),
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .stats = stats};
    scheduler.budget.table_size =
        (budget->table_size - spool_size) / (1 + count_suspensions(files, file_count));
    schedule_files(&scheduler, files, file_count);
    array_free(&scheduler.suspended_files);
    if (scheduler.unprintable_name)
        fail(scheduler.unprintable_name,
             "a tab or line terminator in a name would break the rows of --per-file; "
             "rename the file, or use --format csv or json");
    return scheduler.spool;
}
