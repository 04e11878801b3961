/* File I/O. Reads and writes retry after a short count, EINTR or EAGAIN. Unless stated otherwise,
   an error is fatal, with a message that names the file. */
#ifndef WCMR_SYSTEM_FILE_H
#define WCMR_SYSTEM_FILE_H

#include "wcmr/base.h"

#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

typedef struct {
    int fd;
    const char *name;            /* for error messages; borrowed */
    struct ChildProcess *reader; /* the compressor that reads this pipe, or nullptr */
} File;

/* `name` is the name of the file in error messages. */
File file_open(const char *path, int flags, const char *name);

/* Creates an unlinked file in `directory`, which the system deletes when it is closed. */
File file_open_unnamed(const char *directory, const char *name);

/* Returns less than `size` only at the end of the file. */
[[nodiscard]] size_t file_read(File file, void *output, size_t size);

/* Reads exactly `size` bytes at `offset`, without moving the file offset. End of file is fatal. */
void file_read_at(File file, void *output, size_t size, uint64_t offset);

constexpr char FILE_SHRANK_MESSAGE[] = "the file shrank while it was read";

/* Closes `*fd` unless it is -1, and sets it to -1. */
static inline void descriptor_close(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* Flushes the file's data to permanent storage. */
void file_sync(File file);

/* Writes all `bytes`. On a closed pipe, terminates the process by SIGPIPE, or reports the failure
   of `file.reader`. */
void file_write(File file, Bytes bytes);

/* Writes all `bytes` at `offset` of a regular file, as pwrite() does. */
void file_write_at(File file, Bytes bytes, uint64_t offset);

/* Deallocates the disk blocks of `size` bytes at `offset`. Ignores errors. */
void file_punch_hole(File file, uint64_t offset, uint64_t size);

/* Increases the buffer size of a pipe, to reduce context switches. Ignores errors. */
void file_grow_pipe(File file);

/* Returns the width of the terminal `fd`, else $COLUMNS, else 80. */
size_t terminal_get_columns(int fd);

/* ---- These three return -1 and set errno on an error. ---- */

[[nodiscard]] int file_try_open(const char *path, int flags);

/* Blocks until it has read at least one byte. Returns the count, or 0 at end of file. */
[[nodiscard]] ssize_t file_try_read(int fd, void *output, size_t capacity);

/* As pread(), but returns less than `size` only at the end of the file. */
[[nodiscard]] ssize_t file_try_read_at(int fd, void *output, size_t size, uint64_t offset);

/* ---- Paths. ---- */

/* As access(), but with the effective user and group IDs, as open() uses. */
bool path_is_accessible(const char *path, int access);

/* Returns the descriptor that a path such as /dev/fd/3 names, or -1. Opening such a path reopens
   the file on Linux, but on macOS and FreeBSD duplicates the descriptor, sharing its offset. */
int path_to_descriptor(const char *path);

/* Returns the length of `path` up to and including its last slash, or 0 if it has none. */
static inline int path_get_directory_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* ---- Atomic replacement of a file: write a temporary file, then rename it. ---- */

/* Creates a hidden temporary file in the directory of `target`, with the permissions that shell
   redirection would leave on `target`, or stricter ones. On Linux, fails now if rename() could not
   replace `target`. `old` is the status of `target`, or nullptr if that does not exist. Only one
   atomic file may be open at a time. */
File atomic_file_open(const char *target, const struct stat *old, const char *name);

/* Renames the temporary file to `target`. */
void atomic_file_commit(const char *target, const char *name);

/* ---- A lazily created, unlinked file in $TMPDIR, or else in /var/tmp or /tmp. ---- */

/* The zero value has no file yet. */
typedef struct {
    File file;
    char *name; /* for error messages; nullptr until the file is created */
} TempFile;

File temp_file_get(TempFile *temp_file);
void temp_file_free(TempFile *temp_file);

#endif
