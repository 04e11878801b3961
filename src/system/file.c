/* File I/O with retries, and queries on paths and terminals. */
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_COLUMNS = 80, MAX_COLUMNS = 1000 };

int file_try_open(const char *path, int flags) {
    for (;;) {
        const int fd = open(path, flags | O_CLOEXEC | O_NOCTTY);
        if (fd >= 0 || errno != EINTR)
            return fd;
    }
}

File file_open(const char *path, int flags, const char *name) {
    const int fd = file_try_open(path, flags);
    if (fd < 0)
        fail_errno(name);
    return (File){.fd = fd, .name = name};
}

bool path_is_accessible(const char *path, int access) {
    return faccessat(AT_FDCWD, path, access, AT_EACCESS) == 0;
}

int path_to_descriptor(const char *path) {
    static const char *const directories[] = {"/dev/fd/", "/proc/self/fd/"};
    if (strcmp(path, "/dev/stdin") == 0)
        return STDIN_FILENO;
    for (size_t i = 0; i < LENGTH_OF(directories); i++) {
        if (!bytes_start_with(bytes_from_string(path), bytes_from_string(directories[i])))
            continue;
        char *end = nullptr;
        const unsigned long fd = strtoul(path + strlen(directories[i]), &end, 10);
        return *end || end[-1] == '/' || fd > INT_MAX ? -1 : (int)fd;
    }
    return -1;
}

/* macOS rejects a read or write of over INT_MAX bytes, where other systems transfer a part. */
static size_t get_transfer_size(size_t size, size_t transferred) {
    return size_min(size - transferred, GIB);
}

/* Returns whether to retry a call on `fd` that failed with errno. After EAGAIN, first polls for
   `event`. */
static bool prepare_retry(int fd, short event) {
    if (errno != EAGAIN)
        return errno == EINTR;
    poll(&(struct pollfd){.fd = fd, .events = event}, 1, -1);
    return true;
}

ssize_t file_try_read(int fd, void *output, size_t capacity) {
    for (;;) {
        const ssize_t result = read(fd, output, get_transfer_size(capacity, 0));
        if (result >= 0 || !prepare_retry(fd, POLLIN))
            return result;
    }
}

size_t file_read(File file, void *output, size_t size) {
    size_t transferred = 0;
    while (transferred < size) {
        const ssize_t result =
            file_try_read(file.fd, (uint8_t *)output + transferred, size - transferred);
        if (result < 0)
            fail_errno(file.name);
        if (result == 0)
            break;
        transferred += (size_t)result;
    }
    return transferred;
}

ssize_t file_try_read_at(int fd, void *output, size_t size, uint64_t offset) {
    size_t transferred = 0;
    while (transferred < size) {
        const ssize_t result =
            pread(fd, (uint8_t *)output + transferred, get_transfer_size(size, transferred),
                  (off_t)(offset + transferred));
        if (result == 0)
            break;
        if (result > 0)
            transferred += (size_t)result;
        else if (!prepare_retry(fd, POLLIN))
            return -1;
    }
    return (ssize_t)transferred;
}

void file_read_at(File file, void *output, size_t size, uint64_t offset) {
    const ssize_t result = file_try_read_at(file.fd, output, size, offset);
    if (result < 0)
        fail_errno(file.name);
    if ((size_t)result < size)
        fail(file.name, "%s", FILE_SHRANK_MESSAGE);
}

[[noreturn]] static void fail_broken_pipe(File file) {
    if (!file.reader)
        process_terminate_by_signal(SIGPIPE);
    child_finish(file.reader, file.name);
    fail(file.name, "%s ended too soon", file.reader->program);
}

void file_write(File file, Bytes bytes) {
    for (size_t transferred = 0; transferred < bytes.size;) {
        const ssize_t result =
            write(file.fd, bytes.data + transferred, get_transfer_size(bytes.size, transferred));
        if (result >= 0)
            transferred += (size_t)result;
        else if (errno == EPIPE)
            fail_broken_pipe(file);
        else if (!prepare_retry(file.fd, POLLOUT))
            fail_errno(file.name);
    }
}

void file_write_at(File file, Bytes bytes, uint64_t offset) {
    for (size_t transferred = 0; transferred < bytes.size;) {
        const ssize_t result =
            pwrite(file.fd, bytes.data + transferred, get_transfer_size(bytes.size, transferred),
                   (off_t)(offset + transferred));
        if (result >= 0)
            transferred += (size_t)result;
        else if (errno != EINTR)
            fail_errno(file.name);
    }
}

void file_sync(File file) {
#ifdef F_FULLFSYNC
    /* On macOS, fsync() leaves the data in the drive's cache. Some file systems support only
       that. */
    if (fcntl(file.fd, F_FULLFSYNC) == 0)
        return;
    if (errno != ENOTSUP && errno != ENOTTY && errno != EINVAL)
        fail_errno(file.name);
#endif
    if (fsync(file.fd) < 0)
        fail_errno(file.name);
}

void file_punch_hole([[maybe_unused]] File file, [[maybe_unused]] uint64_t offset,
                     [[maybe_unused]] uint64_t size) {
#ifdef FALLOC_FL_PUNCH_HOLE
    fallocate(file.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
#endif
}

void file_grow_pipe([[maybe_unused]] File file) {
#ifdef F_SETPIPE_SZ
    fcntl(file.fd, F_SETPIPE_SZ, (int)MIB);
#endif
}

size_t terminal_get_columns(int fd) {
    struct winsize window = {};
    const char *variable = getenv("COLUMNS");
    size_t columns = ioctl(fd, TIOCGWINSZ, &window) == 0 ? window.ws_col : 0;
    if (columns == 0 && variable)
        columns = strtoul(variable, nullptr, 10);
    return columns ? size_min(columns, MAX_COLUMNS) : DEFAULT_COLUMNS;
}
