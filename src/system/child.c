/* Child processes that filter a stream through a pipe, and the reporting of their errors. */
#include "internal.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): not in POSIX headers */

enum : uint8_t { READ_END, WRITE_END };
constexpr size_t STDERR_EXCERPT_SIZE = 512;

/* Serializes spawning, so that no child inherits another's descriptors before FD_CLOEXEC is set. */
static pthread_mutex_t children_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t child_ended = PTHREAD_COND_INITIALIZER;
static size_t producer_count;

static bool is_compressor_variable(const char *variable) {
    static const char *const prefixes[] = {
        "GZIP=", "PIGZ=", "BZIP=", "BZIP2=", "LBZIP2=", "XZ_", "ZSTD_", "LC_ALL="};
    for (size_t i = 0; i < LENGTH_OF(prefixes); i++)
        if (bytes_start_with(bytes_from_string(variable), bytes_from_string(prefixes[i])))
            return true;
    return false;
}

/* Returns a copy of the environment without the variables that configure compressors, some of which
   make them stop early or hide errors. Limits xz to one thread: from version 5.6 its default is one
   per CPU. */
static char **build_environment(void) {
    static char locale[] = "LC_ALL=C";
    static char xz_defaults[] = "XZ_DEFAULTS=-T1";
    size_t count = 0;
    while (environ[count])
        count++;
    char **environment = memory_alloc(count + 3, sizeof *environment);
    char **end = environment;
    *end++ = locale;
    *end++ = xz_defaults;
    for (size_t i = 0; i < count; i++)
        if (!is_compressor_variable(environ[i]))
            *end++ = environ[i];
    return environment;
}

/* Returns 0 or an error number. */
static int open_pipe(int ends[2], int flags) {
    if (pipe(ends) < 0)
        return errno;
    for (int end = READ_END; end <= WRITE_END; end++) {
        fcntl(ends[end], F_SETFD, FD_CLOEXEC);
        if (flags)
            fcntl(ends[end], F_SETFL, flags);
    }
    return 0;
}

/* Returns 0 or an error number. */
static int try_spawn(ChildProcess *child, char *const arguments[], char *const environment[],
                     int fd) {
    const bool is_producer = child->is_producer;
    int data[2] = {-1, -1};
    int errors[2] = {-1, -1};
    int error = open_pipe(data, 0);
    /* Nothing reads this pipe before the child ends, so a child that fills it must not block. */
    if (!error)
        error = open_pipe(errors, O_NONBLOCK);
    const int stdio_fds[] = {is_producer ? fd : data[READ_END], is_producer ? data[WRITE_END] : fd,
                             errors[WRITE_END]};
    if (!error)
        error = process_spawn(arguments, environment, stdio_fds, &child->pid);

    child->pipe = data[is_producer ? READ_END : WRITE_END];
    child->stderr_fd = errors[READ_END];
    descriptor_close(&data[is_producer ? WRITE_END : READ_END]);
    descriptor_close(&errors[WRITE_END]);
    if (error) {
        child->pid = 0;
        descriptor_close(&child->pipe);
        descriptor_close(&child->stderr_fd);
    }
    return error;
}

static char *describe_start_error(const char *program, int error) {
    return format_string("cannot run %s: %s", program, strerror(error));
}

char *child_start(ChildProcess *child, const char *const arguments[], ChildRole role, int fd) {
    *child = (ChildProcess){.program = arguments[0], .is_producer = role == CHILD_PRODUCER};
    char **environment = build_environment();
    pthread_mutex_lock(&children_lock);
    int error = 0;
    while ((error = try_spawn(child, (char *const *)arguments, environment, fd)) &&
           (error == EAGAIN || error == ENOMEM) && producer_count > 0)
        pthread_cond_wait(&child_ended, &children_lock);
    producer_count += !error && child->is_producer;
    pthread_mutex_unlock(&children_lock);
    free(environment);
    return error ? describe_start_error(child->program, error) : nullptr;
}

/* Call after the child has been reaped. Wakes the threads that wait in child_start(). */
static void release_child(ChildProcess *child) {
    descriptor_close(&child->stderr_fd);
    child->pid = 0;
    pthread_mutex_lock(&children_lock);
    producer_count -= child->is_producer;
    pthread_cond_broadcast(&child_ended);
    pthread_mutex_unlock(&children_lock);
}

/* Returns the first nonblank line of `text`, trimmed in place. */
static const char *trim_to_first_line(char *text) {
    text += strspn(text, " \t\r\n");
    size_t length = strcspn(text, "\n");
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

/* Returns an error message, or nullptr if the child succeeded. `status` is from waitpid(). */
static char *describe_failure(const ChildProcess *child, int status) {
    char text[STDERR_EXCERPT_SIZE] = {};
    if (read(child->stderr_fd, text, sizeof text - 1) < 0 && errno != EAGAIN)
        return format_string("cannot read the standard error of %s: %s", child->program,
                             strerror(errno));
    /* bzip2 exits with 0 after it has skipped the rest of a corrupt file. */
    const char *line = trim_to_first_line(text);
    if (*line)
        return format_string("%s failed: \"%s\"", child->program, line);
    if (WIFSIGNALED(status))
        return format_string("%s failed: %s", child->program, strsignal(WTERMSIG(status)));
    if (status != 0)
        return format_string("%s failed with status %d", child->program, WEXITSTATUS(status));
    return nullptr;
}

char *child_wait(ChildProcess *child) {
    char *error = describe_failure(child, process_wait(child->pid));
    release_child(child);
    return error;
}

void child_finish(ChildProcess *child, const char *file_name) {
    const char *error = child_wait(child);
    if (error)
        fail(file_name, "%s", error);
}

void child_kill(ChildProcess *child) {
    if (!child->pid)
        return;
    kill(child->pid, SIGKILL);
    process_wait(child->pid);
    release_child(child);
}

char *child_probe_option(const char *program, const char *option, bool *is_accepted) {
    int null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (null_fd < 0)
        return describe_start_error(program, errno);
    ChildProcess child;
    char *error = child_start(&child, (const char *const[]){program, option, "--version", nullptr},
                              CHILD_PRODUCER, null_fd);
    descriptor_close(&null_fd);
    if (error)
        return error;
    *is_accepted = process_wait(child.pid) == 0;
    descriptor_close(&child.pipe);
    release_child(&child);
    return nullptr;
}

char *child_open_socket_pair(const char *program, int ends[2]) {
    pthread_mutex_lock(&children_lock);
    const int error = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0 ? errno : 0;
    for (size_t i = 0; !error && i < 2; i++)
        fcntl(ends[i], F_SETFD, FD_CLOEXEC);
    pthread_mutex_unlock(&children_lock);
    return error ? describe_start_error(program, error) : nullptr;
}
