/* Resource limits from the hardware, rlimits and cgroups. */
#include "internal.h"

#include <ctype.h>
#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* With fewer spare tasks than this, neither this process nor a child starts optional threads. */
constexpr size_t MIN_SPARE_TASKS = 16;
/* An upper bound on the tasks that any run starts. */
constexpr size_t MAX_NEEDED_TASKS = 8192;

#ifdef __GLIBC__
typedef enum __rlimit_resource RlimitResource;
#else
typedef int RlimitResource;
#endif

static size_t get_rlimit(RlimitResource resource) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    return (size_t)limit.rlim_cur;
}

size_t proc_read_number(const char *path, const char *label) {
    size_t number = 0;
    FILE *file = fopen(path, "re");
    for (char line[128]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            number = strtoul(line + strlen(label), nullptr, 10);
    if (file)
        fclose(file);
    return number;
}

static size_t count_allowed_cpus(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
#endif
    return (size_t)sysconf(_SC_NPROCESSORS_ONLN);
}

size_t limits_get_cpu_count(void) {
    return size_min(count_allowed_cpus(), cgroup_get_cpu_limit(""));
}

size_t limits_get_memory(void) {
    const size_t ram = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return size_min(ram, cgroup_get_memory_limit(""));
}

size_t limits_get_address_space(void) {
    size_t limit = size_min(get_rlimit(RLIMIT_AS), get_rlimit(RLIMIT_RSS));
#ifndef __FreeBSD__ /* where it is always set, and does not apply to mmap() */
    limit = size_min(limit, get_rlimit(RLIMIT_DATA));
#endif
    return limit;
}

size_t limits_get_max_open_files(void) {
    return get_rlimit(RLIMIT_NOFILE);
}

/* Returns the number of tasks of all users, or 0 if unknown. The fourth field of /proc/loadavg is
   RUNNABLE/EXISTING. */
static size_t count_system_tasks(void) {
    char line[128];
    FILE *file = fopen("/proc/loadavg", "re");
    const char *slash = file && fgets(line, sizeof line, file) ? strchr(line, '/') : nullptr;
    if (file)
        fclose(file);
    return slash ? strtoul(slash + 1, nullptr, 10) : 0;
}

/* Returns the number of tasks of the real user ID that are visible in /proc, and at least 1. */
static size_t count_user_tasks(void) {
    size_t count = 0;
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        if (!isdigit((unsigned char)entry->d_name[0]))
            continue;
        char *path = format_string("/proc/%s/status", entry->d_name);
        if (proc_read_number(path, "Uid:") == getuid())
            count += proc_read_number(path, "Threads:");
        free(path);
    }
    if (processes)
        closedir(processes);
    return size_max(count, 1);
}

static size_t count_spare_user_tasks(void) {
    const size_t limit = get_rlimit(RLIMIT_NPROC);
    if (limit == SIZE_MAX)
        return SIZE_MAX;
    /* RLIMIT_NPROC applies to all tasks of the user. Counting them takes milliseconds, so skip that
       if the system-wide count, an upper bound, leaves enough. */
    size_t used = count_system_tasks();
    if (limit < used + MAX_NEEDED_TASKS)
        used = count_user_tasks();
    return limit - size_min(used, limit);
}

size_t limits_count_spare_tasks(void) {
    return size_min(count_spare_user_tasks(), cgroup_count_spare_tasks(""));
}

static bool lacks_spare_tasks;

static void check_spare_tasks(void) {
    lacks_spare_tasks = limits_count_spare_tasks() < MIN_SPARE_TASKS;
}

bool limits_lack_spare_tasks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, check_spare_tasks);
    return lacks_spare_tasks;
}
