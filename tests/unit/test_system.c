/* Tests of the thread pool and of cgroup limits. */
#include "unit.h"

#include "system/internal.h"

#include <stdatomic.h>
#include <stdio.h>

typedef struct {
    ThreadPool *pool;
    atomic_size_t next_item;
    atomic_size_t completed_count;
    atomic_size_t task_count;
} WorkQueue;

static void process_items(void *context) {
    WorkQueue *queue = context;
    queue->task_count++;
    for (; queue->next_item++ < 10000; queue->completed_count++)
        thread_pool_add_thread(queue->pool);
}

TEST(thread_pool_completes_all_items_in_at_most_max_threads_tasks) {
    for (size_t max_threads = 1; max_threads <= 8; max_threads *= 2) {
        WorkQueue queue = {.pool = thread_pool_new(max_threads)};
        thread_pool_run(queue.pool, process_items, &queue, 1);
        thread_pool_free(queue.pool);
        assert_int_equal(queue.completed_count, 10000);
        assert_uint_in_range(queue.task_count, 1, max_threads);
    }
}

/* Runs the shell `script` in a mock cgroup file system, and checks the limits read from it. */
static void assert_limits(const char *script, size_t cpus, size_t memory, size_t spare_tasks) {
    char root[] = "/tmp/wc-mr-test-XXXXXX";
    assert_non_null(mkdtemp(root));
    char command[1024];
    snprintf(command, sizeof command,
             "cd %s && mkdir -p proc/self sys/fs/cgroup && cd sys/fs/cgroup &&"
             " ln -s ../../../proc/self/cgroup self && %s",
             root, script);
    assert_int_equal(system(command), 0);
    assert_int_equal(cgroup_get_cpu_limit(root), cpus);
    assert_int_equal(cgroup_get_memory_limit(root), memory);
    assert_int_equal(cgroup_count_spare_tasks(root), spare_tasks);
    snprintf(command, sizeof command, "rm -r %s", root);
    assert_int_equal(system(command), 0);
}

TEST(cgroup_limit_is_the_minimum_over_ancestors) {
    assert_limits("echo 0::/a/b >self; mkdir -p a/b; echo max >a/b/memory.max;"
                  "echo 5000 >a/memory.max; echo 9000 >memory.max;"
                  "echo 250000 100000 >a/b/cpu.max; echo max 100000 >a/cpu.max",
                  3, 5000, SIZE_MAX);
    assert_limits("printf '5:cpuset:/x\\n4:memory:/gone\\n3:cpu,cpuacct:/\\n0::/\\n' >self;"
                  "mkdir memory cpu; echo 7000 >memory/memory.limit_in_bytes;"
                  "echo 50000 >cpu/cpu.cfs_quota_us; echo 100000 >cpu/cpu.cfs_period_us",
                  1, 7000, SIZE_MAX);
    assert_limits("echo 0::/ >self; echo 9000 >memory.max; echo 8000 >memory.high", SIZE_MAX, 8000,
                  SIZE_MAX);
    assert_limits("echo 1:cpu:/ >self; mkdir cpu; echo -1 >cpu/cpu.cfs_quota_us", SIZE_MAX,
                  SIZE_MAX, SIZE_MAX);
    assert_limits("true", SIZE_MAX, SIZE_MAX, SIZE_MAX);
    assert_limits("echo 0::/a >self; mkdir a; echo 20 >a/pids.max; echo 3 >a/pids.current;"
                  "echo 100 >pids.max; echo 95 >pids.current",
                  SIZE_MAX, SIZE_MAX, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thread_pool_completes_all_items_in_at_most_max_threads_tasks),
        cmocka_unit_test(cgroup_limit_is_the_minimum_over_ancestors),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
