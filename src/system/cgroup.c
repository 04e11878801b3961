/* Container limits from cgroups, version 1 or 2. */
#include "internal.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

typedef size_t ReadLimit(const char *directory);

/* Reads a file into the string `text`. An unreadable file sets no limit, so it reads as empty. */
static void read_text(const char *path, char *text, size_t capacity) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = fd < 0 ? 0 : read(fd, text, capacity - 1);
    text[size < 0 ? 0 : size] = '\0';
    if (fd >= 0)
        close(fd);
}

/* Parses up to two positive numbers from the file `name`, and returns their count. "max" and -1,
   which mean unlimited, are not counted. */
static size_t read_numbers(const char *directory, const char *name, size_t numbers[2]) {
    char path[PATH_MAX + NAME_MAX];
    char text[64];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    read_text(path, text, sizeof text);

    size_t count = 0;
    for (char *cursor = text; count < 2 && *cursor >= '1' && *cursor <= '9';
         cursor += *cursor == ' ')
        numbers[count++] = strtoull(cursor, &cursor, 10);
    return count;
}

static size_t read_limit_file(const char *directory, const char *name) {
    size_t limit[2];
    return read_numbers(directory, name, limit) ? limit[0] : SIZE_MAX;
}

/* Above memory.high a process is not killed, but throttled severely. */
static size_t read_memory_limit(const char *directory) {
    return size_min(read_limit_file(directory, "memory.limit_in_bytes"),
                    size_min(read_limit_file(directory, "memory.max"),
                             read_limit_file(directory, "memory.high")));
}

static size_t read_spare_tasks(const char *directory) {
    const size_t limit = read_limit_file(directory, "pids.max");
    size_t current[2];
    if (limit == SIZE_MAX || !read_numbers(directory, "pids.current", current))
        return limit;
    return limit - size_min(current[0], limit);
}

static size_t read_cpu_limit(const char *directory) {
    size_t quota[3]; /* the quota, then the period */
    if (read_numbers(directory, "cpu.max", quota) == 2 ||
        (read_numbers(directory, "cpu.cfs_quota_us", quota) &&
         read_numbers(directory, "cpu.cfs_period_us", quota + 1)))
        return (quota[0] + quota[1] - 1) / quota[1];
    return SIZE_MAX;
}

static bool list_contains(char *list, const char *name) {
    char *rest = nullptr;
    for (char *item = strtok_r(list, ",", &rest); item; item = strtok_r(nullptr, ",", &rest))
        if (strcmp(item, name) == 0)
            return true;
    return false;
}

/* Returns the minimum of `read_limit` over `group` and its ancestors. A container may have its own
   group mounted as the root, so missing directories are skipped. */
static size_t find_hierarchy_limit(const char *mount, const char *hierarchy, const char *group,
                                   ReadLimit *read_limit) {
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s/%s%s", mount, hierarchy, group[1] ? group : "");
    const size_t root_length = strlen(mount) + 1 + strlen(hierarchy);
    size_t min_limit = read_limit(directory);
    while (strlen(directory) > root_length) {
        *strrchr(directory, '/') = '\0';
        min_limit = size_min(min_limit, read_limit(directory));
    }
    return min_limit;
}

/* Each line of /proc/self/cgroup is ID:CONTROLLERS:GROUP. The version 2 line lists no controllers,
   and applies to those that no version 1 line lists. */
static size_t find_limit(const char *root, const char *controller, ReadLimit *read_limit) {
    char text[PATH_MAX];
    char mount[NAME_MAX];
    char membership_path[NAME_MAX];
    snprintf(membership_path, sizeof membership_path, "%s/proc/self/cgroup", root);
    snprintf(mount, sizeof mount, "%s/sys/fs/cgroup", root);
    read_text(membership_path, text, sizeof text);
    const char *unified_group = nullptr;
    char *rest = nullptr;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(nullptr, "\n", &rest)) {
        char *controllers = strchr(line, ':');
        char *group = controllers ? strstr(++controllers, ":/") : nullptr;
        if (!group)
            continue;
        *group++ = '\0';
        if (!*controllers)
            unified_group = group;
        else if (list_contains(controllers, controller))
            return find_hierarchy_limit(mount, controller, group, read_limit);
    }
    return unified_group ? find_hierarchy_limit(mount, "", unified_group, read_limit) : SIZE_MAX;
}

size_t cgroup_get_cpu_limit(const char *root) {
    return find_limit(root, "cpu", read_cpu_limit);
}

size_t cgroup_get_memory_limit(const char *root) {
    return find_limit(root, "memory", read_memory_limit);
}

size_t cgroup_count_spare_tasks(const char *root) {
    return find_limit(root, "pids", read_spare_tasks);
}
