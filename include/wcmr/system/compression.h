/* Compression and decompression by external programs, run as child processes. Any output on their
   stderr is an error. A child gets a descriptor and never a file name, which it could parse as an
   option. */
#ifndef WCMR_SYSTEM_COMPRESSION_H
#define WCMR_SYSTEM_COMPRESSION_H

#include "wcmr/system/file.h"

constexpr size_t COMPRESSOR_COUNT = 4;

/* A compression program and its command-line options. Members after `program` are nullptr where
   they do not apply. */
typedef struct {
    const char *suffix;
    const char *program;
    const char *decompress_option;        /* in addition to -dc */
    const char *thread_memory_option;     /* prefix of the memory limit for decompressing with -T */
    const char *no_io_threads_option;     /* older versions reject it, and have no such threads */
    const char *no_worker_threads_option; /* for compressing */
    const Bytes *sentinel_stream;         /* see sentinel.c */
} Compressor;

/* Returns the compressor for the case-insensitive suffix of `path`, or nullptr. */
const Compressor *compressor_find(const char *path);

/* Whether `path` ends in `suffix`, ignoring case and a compressor's suffix: a.CSV.gz has .csv. */
bool path_has_content_suffix(const char *path, const char *suffix);

typedef struct ChildProcess {
    const char *program;
    bool is_producer; /* a decompressor; a compressor is a consumer */
    pid_t pid;        /* 0 after it has been reaped */
    int pipe;         /* a producer's output or a consumer's input; the caller closes it */
    int stderr_fd;
} ChildProcess;

/* Starts a child that compresses what is written to its `pipe` into `destination`. An error is
   fatal. */
[[nodiscard]] ChildProcess compressor_start(const Compressor *compressor, File destination);

/* Waits for `child` to exit. Its failure is fatal, with a message about `file_name`. */
void child_finish(ChildProcess *child, const char *file_name);

/* The thread count, and the memory in bytes, that a multithreaded decompressor may use. */
typedef struct {
    size_t threads;
    size_t memory;
} ResourceLimits;

typedef struct Decompressor Decompressor;

/* Starts decompressing `fd`, and takes ownership of it. Returns nullptr and sets `*result`, or
   returns an error message, which the caller frees. If no process can be created, waits for a
   running decompressor to exit, and retries. */
[[nodiscard]] char *decompressor_start(Decompressor **result, const Compressor *compressor, int fd,
                                       ResourceLimits limits);

/* As file_try_read(). */
[[nodiscard]] ssize_t decompressor_read(Decompressor *decompressor, void *output, size_t capacity);
void decompressor_grow_pipe(const Decompressor *decompressor);

/* Call once decompressor_read() has returned 0. Returns nullptr if the whole file was valid, and
   otherwise an error message, which the caller frees. */
[[nodiscard]] char *decompressor_finish(Decompressor *decompressor);

/* Kills the child if it is still running. */
void decompressor_free(Decompressor *decompressor);

#endif
