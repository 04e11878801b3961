/* Declarations shared by the files of the system module. */
#ifndef WCMR_SYSTEM_INTERNAL_H
#define WCMR_SYSTEM_INTERNAL_H

#include "wcmr/system.h"

/* ---- process.c ---- */

/* Removes the temporary file, kills the children, and raises `signal_number` with its default
   action. */
[[noreturn]] void process_terminate_by_signal(int signal_number);

/* Creates a file as mkstemp() does, replacing the XXXXXX at the end of `path`. Returns its
   descriptor, or -1. The file is unlinked at once unless `keep_name`. Only one file at a time may
   keep its name, and `path` must then stay valid until it is renamed. */
int process_create_temp_file(char *path, mode_t mode, bool keep_name);
int process_rename_temp_file(const char *target);

/* Starts the program `arguments[0]`, searched in PATH, with `stdio_fds` as its descriptors 0 to 2.
   Returns 0 or an error number. */
int process_spawn(char *const arguments[], char *const environment[], const int stdio_fds[3],
                  pid_t *pid);

/* Reaps the child, and returns its waitpid() status. */
int process_wait(pid_t pid);

/* ---- child.c ---- */

typedef enum : uint8_t { CHILD_PRODUCER, CHILD_CONSUMER } ChildRole;

/* Runs the nullptr-terminated `arguments`. A producer reads `fd` and writes to `child->pipe`; a
   consumer reads `child->pipe` and writes to `fd`. If no process can be created, waits for a
   running producer to exit, and retries. Returns nullptr or an error message, which the caller
   frees. */
[[nodiscard]] char *child_start(ChildProcess *child, const char *const arguments[], ChildRole role,
                                int fd);

/* Waits for the child. Returns nullptr if it succeeded and wrote nothing to standard error, and
   otherwise an error message, which the caller frees. */
[[nodiscard]] char *child_wait(ChildProcess *child);

/* Kills the child if it is still running. */
void child_kill(ChildProcess *child);

/* Sets `*is_accepted` to whether `program` accepts `option`. Returns as child_start() does. */
[[nodiscard]] char *child_probe_option(const char *program, const char *option, bool *is_accepted);

/* Opens close-on-exec sockets for feeding `program`. Returns as child_start() does. */
[[nodiscard]] char *child_open_socket_pair(const char *program, int ends[2]);

/* ---- sentinel.c ---- */

extern const Bytes gzip_sentinel, bzip2_sentinel, xz_sentinel;

/* Writes a program's input and reads its output on one thread, multiplexed by poll(). */
typedef struct SentinelFilter SentinelFilter;

/* The filter sends `source_fd`, unless that is -1, and then `suffix` to the socket `feed_fd`. It
   takes ownership of both descriptors, and borrows `suffix` and the program's `output_fd`. */
[[nodiscard]] SentinelFilter *sentinel_filter_new(int source_fd, Bytes suffix, int feed_fd,
                                                  int output_fd);
void sentinel_filter_free(SentinelFilter *filter);

/* As file_try_read(). Withholds the last bytes of the output, which should be the sentinel's. */
[[nodiscard]] ssize_t sentinel_filter_read(SentinelFilter *filter, void *output, size_t capacity);

/* After sentinel_filter_read() has returned 0: whether the withheld bytes are the sentinel's. */
bool sentinel_filter_is_complete(const SentinelFilter *filter);

/* ---- limits.c ---- */

/* Returns the number after `label` at the start of a line of the /proc file `path`, or 0 if the
   label or the file is missing. */
size_t proc_read_number(const char *path, const char *label);

/* ---- cgroup.c ---- */

/* Each returns the minimum limit on the path from the cgroup of this process to the root, or
   SIZE_MAX if there is none. `root` is prefixed to /proc and /sys, and is "" except in tests. */
size_t cgroup_get_cpu_limit(const char *root);
size_t cgroup_get_memory_limit(const char *root);
size_t cgroup_count_spare_tasks(const char *root); /* pids.max minus pids.current */

#endif
