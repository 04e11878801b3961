/* The fault injector. The linker's --wrap option routes wc-mr's calls to the wrappers below, which
   these environment variables control:

   FAULT_CALLS   the calls to count: alloc, open, read, write, rename, spawn, thread or any
   FAULT_AT      N: the Nth such call fails, and creates the file "fault-hit"
   FAULT_SIGNAL  the Nth call raises this signal number instead of failing
   FAULT_RUN     the Nth call first runs this shell command instead of failing
   FAULT_SHORT   reads and writes are short, and every third fails with EINTR
   FAULT_TINY    use harness_get_tiny_budget(), which spills to disk early
   FAULT_NAMED   simulate a file system without O_TMPFILE
   FAULT_DUP     opening /dev/fd/N duplicates N, as on macOS and FreeBSD */
#include "harness.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,misc-use-internal-linkage):
   --wrap dictates the names */

/* Counts a call of `category`. Returns true, with errno set to `error`, if it must fail. */
static bool inject_fault(const char *category, int error) {
    static atomic_long call_count;
    const char *fault_category = getenv("FAULT_CALLS");
    const char *call_number = getenv("FAULT_AT");
    if (!fault_category || !call_number ||
        (strcmp(fault_category, category) != 0 && strcmp(fault_category, "any") != 0) ||
        ++call_count != strtol(call_number, nullptr, 10))
        return false;

    close(creat("fault-hit", 0666));
    const char *signal_number = getenv("FAULT_SIGNAL");
    const char *command = getenv("FAULT_RUN");
    if (signal_number)
        kill(getpid(), (int)strtol(signal_number, nullptr, 10));
    /* NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the test supplies the command */
    else if (command && system(command) != 0)
        abort();
    errno = error;
    return !signal_number && !command;
}

/* Under FAULT_SHORT, reduces `*size`, and returns true if the call must fail with EINTR. */
static bool inject_short_io(size_t *size) {
    static atomic_size_t call_count;
    if (!getenv("FAULT_SHORT"))
        return false;
    const size_t call_index = call_count++;
    *size = size_min(*size, 1 + call_index * call_index % 997);
    errno = EINTR;
    return call_index % 3 == 0;
}

/* Defines the wrapper of `name`, which returns `failure_value` if `is_injected`, and otherwise
   forwards. */
#define WRAP(type, name, parameters, arguments, is_injected, failure_value)                        \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return (is_injected) ? failure_value : __real_##name arguments;                            \
    }

/* clang-format off */
WRAP(void *, calloc, (size_t count, size_t size), (count, size),
     inject_fault("alloc", ENOMEM), nullptr)
WRAP(void *, realloc, (void *pointer, size_t size), (pointer, size),
     inject_fault("alloc", ENOMEM), nullptr)
WRAP(void *, mmap, (void *address, size_t size, int protection, int flags, int fd, off_t offset),
     (address, size, protection, flags, fd, offset), inject_fault("alloc", ENOMEM), MAP_FAILED)
WRAP(DIR *, opendir, (const char *path), (path), inject_fault("open", EMFILE), nullptr)
WRAP(int, pipe, (int fds[2]), (fds), inject_fault("open", EMFILE), -1)
WRAP(ssize_t, read, (int fd, void *buffer, size_t size), (fd, buffer, size),
     inject_fault("read", EIO) || inject_short_io(&size), -1)
WRAP(ssize_t, pread, (int fd, void *buffer, size_t size, off_t offset), (fd, buffer, size, offset),
     inject_fault("read", EIO) || inject_short_io(&size), -1)
WRAP(ssize_t, write, (int fd, const void *buffer, size_t size), (fd, buffer, size),
     inject_fault("write", ENOSPC) || inject_short_io(&size), -1)
WRAP(ssize_t, pwrite, (int fd, const void *buffer, size_t size, off_t offset),
     (fd, buffer, size, offset), inject_fault("write", ENOSPC) || inject_short_io(&size), -1)
WRAP(int, fsync, (int fd), (fd), inject_fault("write", EIO), -1)
WRAP(int, rename, (const char *old_path, const char *new_path), (old_path, new_path),
     inject_fault("rename", EIO), -1)
WRAP(int, posix_spawnp,
     (pid_t *child, const char *program, const posix_spawn_file_actions_t *actions,
      const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]),
     (child, program, actions, attributes, arguments, environment),
     inject_fault("spawn", 0), EAGAIN)
WRAP(int, pthread_create,
     (pthread_t *thread, const pthread_attr_t *attributes, void *(*start_routine)(void *),
      void *context),
     (thread, attributes, start_routine, context), inject_fault("thread", 0), EAGAIN)
/* clang-format on */

int __real_open(const char *path, int flags, ...);
int __wrap_open(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    const int mode = flags & O_CREAT ? va_arg(arguments, int) : 0600;
    va_end(arguments);
    /* O_TMPFILE includes O_DIRECTORY, and is the only way to open a directory for writing. */
    if (getenv("FAULT_NAMED") && flags & O_DIRECTORY && flags & O_RDWR)
        return -1;
    if (getenv("FAULT_DUP") && path_to_descriptor(path) >= 0)
        return dup(path_to_descriptor(path));
    return inject_fault("open", EMFILE) ? -1 : __real_open(path, flags, mode);
}

/* --wrap intercepts only calls between translation units, and each module is one. So this wraps the
   call from main(), and not budget_new(). */
RunStats __real_run_pipeline(const RunOptions *options, const Budget *budget);
RunStats __wrap_run_pipeline(const RunOptions *options, const Budget *budget) {
    const Budget tiny_budget = harness_get_tiny_budget();
    return __real_run_pipeline(options, getenv("FAULT_TINY") ? &tiny_budget : budget);
}

/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,misc-use-internal-linkage) */
