/* Reports on standard error: the progress line, and --stats. */
#include "context.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

constexpr double INITIAL_DELAY_SECONDS = 1.0;
constexpr double REFRESH_SECONDS = 0.2;

/* A dedicated thread refreshes the line, even while the workers are blocked on a slow pipe. */
struct Progress {
    Input *input;
    double start_seconds;
    size_t expected_bytes; /* from input_measure_size(): 0 or SIZE_MAX while unknown */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stop_signal;
    atomic_bool is_stopped;
};

typedef struct {
    char text[32];
} SizeText;

/* With an SI unit, as in "1.5 MB". */
static SizeText format_size(double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 1000 && unit + 1 < LENGTH_OF(units); unit++)
        bytes /= 1000;
    SizeText formatted;
    snprintf(formatted.text, sizeof formatted.text, "%.*f %s", unit > 0, bytes, units[unit]);
    return formatted;
}

static void draw_progress(const Progress *progress) {
    const InputTotals totals = input_get_totals(progress->input);
    const double received = (double)totals.received_bytes;
    const double expected = (double)progress->expected_bytes;
    const double rate = received / (clock_get_seconds() - progress->start_seconds);
    char line[128];
    if (totals.is_complete) {
        snprintf(line, sizeof line, "%s read, sorting", format_size(received).text);
    } else if (progress->expected_bytes < SIZE_MAX && received > 0 && received < expected) {
        const unsigned remaining_seconds = (unsigned)((expected - received) / rate) + 1;
        snprintf(line, sizeof line, "%u%%, %u:%02u left, %s/s, %s of %s",
                 (unsigned)(100 * received / expected), remaining_seconds / 60,
                 remaining_seconds % 60, format_size(rate).text, format_size(received).text,
                 format_size(expected).text);
    } else {
        snprintf(line, sizeof line, "%s read, %s/s", format_size(received).text,
                 format_size(rate).text);
    }
    /* A wrapped line cannot be erased, so drop comma-separated parts until it fits with a ^C. */
    while (*line && strlen(line) + strlen("^C") >= terminal_get_columns(STDERR_FILENO))
        *(strchr(line, ',') ? strrchr(line, ',') : line) = '\0';
    message_show_progress(line);
}

/* Sleeps for `seconds`, or returns false as soon as progress_stop() is called. Uses the wall clock,
   because macOS has no pthread_condattr_setclock(). */
static bool wait_unless_stopped(Progress *progress, double seconds) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const double end_seconds = (double)now.tv_sec + (double)now.tv_nsec / 1e9 + seconds;
    const struct timespec deadline = {(time_t)end_seconds,
                                      (long)((end_seconds - (double)(time_t)end_seconds) * 1e9)};
    pthread_mutex_lock(&progress->lock);
    while (!progress->is_stopped &&
           !pthread_cond_timedwait(&progress->stop_signal, &progress->lock, &deadline))
        continue;
    pthread_mutex_unlock(&progress->lock);
    return !progress->is_stopped;
}

static void *run_progress_thread(void *context) {
    Progress *progress = context;
    for (bool is_running = wait_unless_stopped(progress, INITIAL_DELAY_SECONDS); is_running;
         is_running = wait_unless_stopped(progress, REFRESH_SECONDS)) {
        progress->expected_bytes = input_measure_size(progress->input, REFRESH_SECONDS);
        process_catch_signals();
        draw_progress(progress);
    }
    message_show_progress(nullptr);
    return nullptr;
}

static void progress_free(Progress *progress) {
    pthread_cond_destroy(&progress->stop_signal);
    pthread_mutex_destroy(&progress->lock);
    free(progress);
}

Progress *progress_start(Input *input) {
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || input_is_terminal(input) ||
        (terminal && strcmp(terminal, "dumb") == 0) || limits_lack_spare_tasks())
        return nullptr;

    Progress *progress = memory_alloc(1, sizeof(Progress));
    progress->input = input;
    progress->start_seconds = clock_get_seconds();
    pthread_mutex_init(&progress->lock, nullptr);
    pthread_cond_init(&progress->stop_signal, nullptr);
    if (thread_start(&progress->thread, run_progress_thread, progress))
        return progress;
    progress_free(progress);
    return nullptr;
}

void progress_stop(Progress *progress) {
    if (!progress)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->is_stopped = true;
    pthread_cond_signal(&progress->stop_signal);
    pthread_mutex_unlock(&progress->lock);
    pthread_join(progress->thread, nullptr);
    progress_free(progress);
}

void print_stats(const RunStats *stats) {
    const uint64_t valueless_count = stats->records.valueless_count;
    char valueless_line[64] = "";
    if (valueless_count > 0)
        snprintf(valueless_line, sizeof valueless_line, "no value        %" PRIu64 " record%s\n",
                 valueless_count, valueless_count == 1 ? "" : "s");
    fprintf(stderr,
            "files           %" PRIu64 "\n"
            "bytes           %" PRIu64 "\n"
            "words           %" PRIu64 "\n"
            "distinct words  %" PRIu64 "\n"
            "%s"
            "time            %.3f s (%.3f counting, %.3f partitioning, %.3f sorting and printing)\n"
            "rate            %s/s\n"
            "peak memory     %s\n",
            stats->file_count, stats->byte_count, stats->word_count, stats->distinct_count,
            valueless_line, stats->total_seconds, stats->counting_seconds,
            stats->partitioning_seconds, stats->printing_seconds,
            format_size((double)stats->byte_count / stats->total_seconds).text,
            format_size((double)process_get_peak_memory()).text);
}
