/* Process initialization and statistics, and the cleanup of temporary files and children after a
   failure or a fatal signal. */
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#ifdef SIGRTMAX
#define LAST_SIGNAL SIGRTMAX
#else
#define LAST_SIGNAL (NSIG - 1)
#endif

#ifdef __APPLE__
constexpr size_t MAXRSS_UNIT = 1;
#else
constexpr size_t MAXRSS_UNIT = KIB;
#endif

/* The registry of resources to clean up. A signal handler cannot lock a mutex, so a spinlock guards
   it. The holder blocks signals, so that a handler never waits for its own thread. It must not
   allocate, because a thread interrupted by a handler may hold the lock of malloc(). */
static atomic_flag registry_spinlock = ATOMIC_FLAG_INIT;
static const char *temp_file_path;
static pid_t children[MAX_CHILDREN];
static size_t child_count;

/* Returns the previous signal mask, for unlock_registry(). */
static sigset_t lock_registry(void) {
    sigset_t all;
    sigset_t saved_mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &saved_mask);
    while (atomic_flag_test_and_set(&registry_spinlock))
        sched_yield();
    return saved_mask;
}

static void unlock_registry(const sigset_t *saved_mask) {
    atomic_flag_clear(&registry_spinlock);
    pthread_sigmask(SIG_SETMASK, saved_mask, nullptr);
}

static void reap_child(pid_t pid, int *status) {
    while (waitpid(pid, status, 0) < 0 && errno == EINTR)
        continue;
}

/* Never releases the lock, so that no thread registers a new resource. */
static void clean_up(void) {
    lock_registry();
    if (temp_file_path)
        unlink(temp_file_path);
    for (size_t i = 0; i < child_count; i++) {
        kill(children[i], SIGKILL);
        reap_child(children[i], nullptr);
    }
    message_erase_progress_unlocked();
}

void process_terminate_by_signal(int signal_number) {
    clean_up();
    sigset_t signal_set;
    sigemptyset(&signal_set);
    sigaddset(&signal_set, signal_number);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
    pthread_sigmask(SIG_UNBLOCK, &signal_set, nullptr);
    _exit(128 + signal_number); /* PID 1 of a container ignores its own signals */
}

static void install_handlers(void) {
    static const int nonfatal[] = {SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
    sigset_t fatal;
    sigfillset(&fatal);
    for (size_t i = 0; i < LENGTH_OF(nonfatal); i++)
        sigdelset(&fatal, nonfatal[i]);
#ifdef SIGINFO /* sent by Ctrl-T on macOS and FreeBSD, where SIGIO is not fatal either */
    sigdelset(&fatal, SIGINFO);
    sigdelset(&fatal, SIGIO);
#endif
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        struct sigaction inherited; /* an ignored signal, as under nohup, stays ignored */
        if (sigismember(&fatal, number) == 1 && sigaction(number, nullptr, &inherited) == 0 &&
            inherited.sa_handler == SIG_DFL)
            sigaction(number, &(struct sigaction){.sa_handler = process_terminate_by_signal},
                      nullptr);
    }
}

/* Separate from process_init(), because most runs need no cleanup and can skip the system calls. */
void process_catch_signals(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
}

/* Opens /dev/null on each closed standard descriptor, so that no other file gets its number. The
   access mode is the opposite of the usual one, so that using it still fails. */
static void reserve_standard_descriptors(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            fail_errno("/dev/null");
}

static void tune_allocator(void) {
#ifdef __GLIBC__
    /* An arena for each thread would take 64 MiB of an address-space limit. */
    if (limits_get_address_space() < SIZE_MAX)
        mallopt(M_ARENA_MAX, 1);
    /* The dynamic threshold would rise, and large freed buffers would then stay resident. */
    mallopt(M_MMAP_THRESHOLD, 256 * KIB);
#endif
}

void process_init(void) {
    message_set_failure_handler(clean_up);
    reserve_standard_descriptors();
    signal(SIGXFSZ, SIG_IGN); /* the write fails instead, with a message */
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, a child's exit status is lost */
    tune_allocator();
}

/* mkstemp() takes no mode, and a directory's default ACL applies only to the mode passed to
   open(). */
static int create_unique_file(char *path, mode_t mode) {
    enum { RANDOM_LETTERS = sizeof "XXXXXX" - 1, ATTEMPTS = 100 };
    char *letters = path + strlen(path) - RANDOM_LETTERS;
    for (int attempt = 1;; attempt++) {
        uint64_t random = get_random_seed();
        for (size_t i = 0; i < RANDOM_LETTERS; i++, random /= 26)
            letters[i] = (char)('a' + random % 26);
        const int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (fd >= 0 || errno != EEXIST || attempt == ATTEMPTS)
            return fd;
    }
}

int process_create_temp_file(char *path, mode_t mode, bool keep_name) {
    process_catch_signals();
    const sigset_t saved_mask = lock_registry();
    const int fd = create_unique_file(path, mode);
    if (fd >= 0 && keep_name)
        temp_file_path = path;
    else if (fd >= 0)
        unlink(path);
    unlock_registry(&saved_mask);
    return fd;
}

int process_rename_temp_file(const char *target) {
    const sigset_t saved_mask = lock_registry();
    const int result = rename(temp_file_path, target);
    if (result == 0)
        temp_file_path = nullptr;
    unlock_registry(&saved_mask);
    return result;
}

static int spawn_and_register(char *const arguments[], char *const environment[],
                              const posix_spawn_file_actions_t *actions, pid_t *pid) {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    const sigset_t saved_mask = lock_registry();
    posix_spawnattr_setsigmask(&attributes, &saved_mask);
    const int error = posix_spawnp(pid, arguments[0], actions, &attributes, arguments, environment);
    if (!error)
        children[child_count++] = *pid;
    unlock_registry(&saved_mask);
    posix_spawnattr_destroy(&attributes);
    return error;
}

int process_spawn(char *const arguments[], char *const environment[], const int stdio_fds[3],
                  pid_t *pid) {
    process_catch_signals();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = 0;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && !error; fd++)
        error = posix_spawn_file_actions_adddup2(&actions, stdio_fds[fd], fd);
    if (!error)
        error = spawn_and_register(arguments, environment, &actions, pid);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

int process_wait(pid_t pid) {
    /* Wait without reaping, so that the PID cannot be reused while it is in the registry. */
    siginfo_t ignored;
    while (waitid(P_PID, (id_t)pid, &ignored, WEXITED | WNOWAIT) < 0 && errno == EINTR)
        continue;

    const sigset_t saved_mask = lock_registry();
    int status = -1;
    reap_child(pid, &status);
    for (size_t i = 0; i < child_count; i++)
        if (children[i] == pid)
            children[i] = children[--child_count];
    unlock_registry(&saved_mask);
    return status;
}

size_t process_get_peak_memory(void) {
    struct rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    /* On Linux, ru_maxrss includes the peak of the parent process before exec. */
    const size_t peak = proc_read_number("/proc/self/status", "VmHWM:") * KIB;
    return peak ? peak : (size_t)usage.ru_maxrss * MAXRSS_UNIT;
}

double clock_get_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

uint64_t get_random_seed(void) {
    /* If a sandbox denies getentropy(), fall back on the clock and a stack address. */
    uint64_t random = (uint64_t)(clock_get_seconds() * 1e9);
    return getentropy(&random, sizeof random) == 0 ? random : random ^ (uintptr_t)&random;
}
