/* The table of compression programs, and the child processes that run them. */
#include "internal.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <strings.h>

static const Compressor compressors[] = {
    {".gz", "gzip", .sentinel_stream = &gzip_sentinel},
    {".bz2", "bzip2", .sentinel_stream = &bzip2_sentinel},
    {".xz", "xz",
     .thread_memory_option = "--memlimit-mt-decompress=", .sentinel_stream = &xz_sentinel},
    {".zst", "zstd", .decompress_option = "--long=31", .no_io_threads_option = "--no-asyncio",
     .no_worker_threads_option = "--single-thread"},
};
static_assert(LENGTH_OF(compressors) == COMPRESSOR_COUNT);

const Compressor *compressor_find(const char *path) {
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < LENGTH_OF(compressors); i++)
        if (strcasecmp(suffix, compressors[i].suffix) == 0)
            return &compressors[i];
    return nullptr;
}

bool path_has_content_suffix(const char *path, const char *suffix) {
    const Compressor *compressor = compressor_find(path);
    const size_t end = strlen(path) - (compressor ? strlen(compressor->suffix) : 0);
    const size_t length = strlen(suffix);
    return end >= length && strncasecmp(path + end - length, suffix, length) == 0;
}

ChildProcess compressor_start(const Compressor *compressor, File destination) {
    signal(SIGPIPE, SIG_IGN); /* so that a failed write can report the child's error */
    const char *arguments[5] = {compressor->program, "-c"};
    const char *error = nullptr;
    if (compressor->no_io_threads_option && limits_lack_spare_tasks()) {
        bool is_accepted = false;
        error =
            child_probe_option(compressor->program, compressor->no_io_threads_option, &is_accepted);
        arguments[2] = compressor->no_worker_threads_option;
        arguments[3] = is_accepted ? compressor->no_io_threads_option : nullptr;
    }
    ChildProcess child;
    if (!error)
        error = child_start(&child, arguments, CHILD_CONSUMER, destination.fd);
    if (error)
        fail(destination.name, "%s", error);
    return child;
}

/* ---- Decompression. ---- */

struct Decompressor {
    ChildProcess child;
    SentinelFilter *filter; /* nullptr if the child reads the file directly */
};

/* The behavior of the installed version of a program, which is probed once per run. */
typedef struct {
    const Compressor *compressor;
    bool ignores_trailing_garbage;
    bool is_thread_option_probed;
    bool accepts_thread_option; /* thread_memory_option or no_io_threads_option */
} Capabilities;

static pthread_mutex_t probes_lock = PTHREAD_MUTEX_INITIALIZER;
static Capabilities capability_cache[COMPRESSOR_COUNT];

/* Starts a child that reads `source_fd`, unless that is -1, and then `suffix`. Takes ownership of
   `source_fd`. */
static char *start_filtered(Decompressor *decompressor, const char *const arguments[],
                            int source_fd, Bytes suffix) {
    int ends[2] = {-1, -1};
    char *error = child_open_socket_pair(arguments[0], ends);
    if (!error)
        error = child_start(&decompressor->child, arguments, CHILD_PRODUCER, ends[0]);
    descriptor_close(&ends[0]);
    if (!error) {
        decompressor->filter =
            sentinel_filter_new(source_fd, suffix, ends[1], decompressor->child.pipe);
        return nullptr;
    }
    descriptor_close(&ends[1]);
    descriptor_close(&source_fd);
    return error;
}

static void stop_child(Decompressor *decompressor) {
    child_kill(&decompressor->child);
    descriptor_close(&decompressor->child.pipe);
    if (decompressor->filter)
        sentinel_filter_free(decompressor->filter);
}

/* Sets `*is_ignored` to whether the program silently accepts a stream followed by plain text. */
static char *probe_trailing_garbage(const Compressor *compressor, bool *is_ignored) {
    static const char garbage[] = "plain text, longer than any stream header";
    Buffer input = {};
    buffer_append(&input, compressor->sentinel_stream->data, compressor->sentinel_stream->size);
    buffer_append(&input, garbage, sizeof garbage);
    Decompressor probe = {};
    char *error = start_filtered(&probe, (const char *const[]){compressor->program, "-dc", nullptr},
                                 -1, buffer_as_bytes(&input));
    if (!error) {
        bool has_other_output = false;
        ssize_t size = 0;
        for (uint8_t output[KIB]; (size = decompressor_read(&probe, output, sizeof output)) > 0;)
            has_other_output = true;
        if (size < 0)
            error = format_string("cannot read from %s: %s", compressor->program, strerror(errno));
        char *rejection = size == 0 ? decompressor_finish(&probe) : nullptr;
        *is_ignored = size == 0 && !rejection && !has_other_output;
        free(rejection);
        stop_child(&probe);
    }
    buffer_free(&input);
    return error;
}

/* Returns an error message or nullptr, and sets `*result`. Runs only the probes whose results are
   not cached. `thread_option` is nullptr if none is needed. */
static char *get_capabilities(const Compressor *compressor, const char *thread_option,
                              Capabilities *result) {
    pthread_mutex_lock(&probes_lock);
    Capabilities *cached = capability_cache;
    while (cached->compressor && cached->compressor != compressor)
        cached++;
    char *error = nullptr;
    if (!cached->compressor && compressor->sentinel_stream)
        error = probe_trailing_garbage(compressor, &cached->ignores_trailing_garbage);
    if (!error)
        cached->compressor = compressor;
    if (!error && thread_option && !cached->is_thread_option_probed) {
        error =
            child_probe_option(compressor->program, thread_option, &cached->accepts_thread_option);
        cached->is_thread_option_probed = !error;
    }
    *result = *cached;
    pthread_mutex_unlock(&probes_lock);
    return error;
}

static char *start_child(Decompressor *decompressor, const Compressor *compressor, int fd,
                         ResourceLimits limits) {
    constexpr size_t OPTION_SIZE = 64;
    char thread_count[OPTION_SIZE];
    char thread_memory[OPTION_SIZE];
    const char *thread_option = nullptr;
    if (compressor->thread_memory_option && limits.threads > 1) {
        snprintf(thread_count, sizeof thread_count, "-T%zu", limits.threads);
        snprintf(thread_memory, sizeof thread_memory, "%s%zu", compressor->thread_memory_option,
                 limits.memory);
        thread_option = thread_memory;
    } else if (compressor->no_io_threads_option && limits_lack_spare_tasks()) {
        thread_option = compressor->no_io_threads_option;
    }
    Capabilities capabilities;
    char *error = get_capabilities(compressor, thread_option, &capabilities);

    const char *arguments[6] = {compressor->program, "-dc"};
    size_t count = 2;
    if (compressor->decompress_option)
        arguments[count++] = compressor->decompress_option;
    if (capabilities.accepts_thread_option && thread_option == thread_memory)
        arguments[count++] = thread_count;
    if (capabilities.accepts_thread_option)
        arguments[count] = thread_option;

    if (!error && capabilities.ignores_trailing_garbage)
        return start_filtered(decompressor, arguments, fd, *compressor->sentinel_stream);
    if (!error)
        error = child_start(&decompressor->child, arguments, CHILD_PRODUCER, fd);
    descriptor_close(&fd);
    return error;
}

char *decompressor_start(Decompressor **result, const Compressor *compressor, int fd,
                         ResourceLimits limits) {
    Decompressor *decompressor = memory_alloc(1, sizeof *decompressor);
    char *error = start_child(decompressor, compressor, fd, limits);
    *result = error ? nullptr : decompressor;
    if (error)
        free(decompressor);
    return error;
}

ssize_t decompressor_read(Decompressor *decompressor, void *output, size_t capacity) {
    return decompressor->filter ? sentinel_filter_read(decompressor->filter, output, capacity)
                                : file_try_read(decompressor->child.pipe, output, capacity);
}

void decompressor_grow_pipe(const Decompressor *decompressor) {
    file_grow_pipe((File){.fd = decompressor->child.pipe});
}

char *decompressor_finish(Decompressor *decompressor) {
    char *error = child_wait(&decompressor->child);
    if (error || !decompressor->filter || sentinel_filter_is_complete(decompressor->filter))
        return error;
    const char *program = decompressor->child.program;
    return format_string("%s stopped before the end of the file, at bytes that are not %s data",
                         program, program);
}

void decompressor_free(Decompressor *decompressor) {
    stop_child(decompressor);
    free(decompressor);
}
