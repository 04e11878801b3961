/* Divides the memory limit and the CPUs among the stages of a run. */
#include "wcmr/pipeline.h"

/* Bounds on a thread's own memory: two pre-aggregators, a chunk, a sort range and output pages. */
constexpr size_t MIN_THREAD_MEMORY = 2 * MIB;
constexpr size_t MAX_THREAD_MEMORY = 16 * MIB;
constexpr size_t THREAD_OVERHEAD = 512 * KIB; /* its stack and batches, in addition */

/* The number of bytes that can be counted in the time that starting and joining a thread takes. */
constexpr size_t THREAD_START_COST = 256 * KIB;

/* A pre-aggregator may always grow to the first size, which fits in the cache. */
constexpr size_t CACHED_PRE_AGGREGATOR_SIZE = 6 * MIB;
constexpr size_t MAX_PRE_AGGREGATOR_SIZE = 256 * MIB;

constexpr size_t DECOMPRESSOR_MEMORY = 128 * MIB; /* enough for xz -9 and zstd --long */
constexpr size_t MERGE_FAN_IN = 64;

/* A task is a thread or process, as RLIMIT_NPROC counts them. */
constexpr size_t TASKS_PER_THREAD = 4; /* itself, and a zstd process with two I/O threads */
constexpr size_t RESERVED_TASKS = 4; /* the progress thread, and the output compressor's threads */

/* A larger pre-aggregator evicts less to the partitioned table. But each thread's holds its own
   copy of the vocabulary, so it pays only up to a size in proportion to that thread's input. */
static size_t get_useful_pre_aggregator_size(const RunOptions *options, size_t input_size,
                                             size_t thread_count) {
    const size_t max_size = run_stores_words(options) ? MAX_PRE_AGGREGATOR_SIZE : 0;
    return size_max(2 * size_min(input_size / thread_count, max_size / 2),
                    CACHED_PRE_AGGREGATOR_SIZE);
}

/* Threads start one after another, so n threads take time input_size / n + n * THREAD_START_COST.
   Returns the n that minimizes it, the square root of their ratio, but at least 2. */
static size_t count_useful_threads(size_t input_size) {
    size_t thread_count = 2;
    while (thread_count < MAX_THREADS &&
           thread_count * thread_count * THREAD_START_COST < input_size)
        thread_count++;
    return thread_count;
}

static size_t choose_thread_count(const RunOptions *options, size_t input_size,
                                  size_t max_threads) {
    if (input_size <= SMALL_INPUT_SIZE)
        return 1;
    size_t thread_count = size_clamp(options->threads ? options->threads : limits_get_cpu_count(),
                                     1, size_min(max_threads, count_useful_threads(input_size)));
    /* If a compression program may run, the threads must leave enough tasks for it. */
    if (thread_count > 1 && (input_size == SIZE_MAX || options->output_path)) {
        const size_t spare_tasks =
            size_max(limits_count_spare_tasks(), RESERVED_TASKS) - RESERVED_TASKS;
        thread_count = size_clamp(spare_tasks / TASKS_PER_THREAD, 1, thread_count);
    }
    return thread_count;
}

static size_t choose_memory_limit(const RunOptions *options, size_t input_size) {
    size_t memory = options->memory;
    /* Reading the cgroup's limit would add a tenth to a small run, which fits in any limit. */
    if (memory == 0)
        memory = input_size <= SMALL_INPUT_SIZE ? MIN_MEMORY : limits_get_memory() / 2;
    return size_max(size_min(memory, limits_get_address_space() / 2), MIN_MEMORY / 2);
}

/* A hash partition should fit in the cache, but each costs every thread a block. */
static size_t choose_partition_count(size_t input_size) {
    return input_size == SIZE_MAX ? 512 : size_clamp(input_size / (192 * KIB), 1, 1024);
}

Budget budget_new(const RunOptions *options, size_t input_size) {
    const size_t memory = choose_memory_limit(options, input_size);
    const size_t local_memory = memory / 4; /* the most for all threads' own use */
    const size_t thread_count =
        choose_thread_count(options, input_size, local_memory / MIN_THREAD_MEMORY);
    const size_t thread_memory = size_min(local_memory / thread_count, MAX_THREAD_MEMORY);
    const size_t pre_aggregator_size =
        size_min(local_memory / thread_count / 2,
                 get_useful_pre_aggregator_size(options, input_size, thread_count));
    const size_t table_and_sort_memory =
        memory -
        thread_count * (size_max(thread_memory, 2 * pre_aggregator_size) + THREAD_OVERHEAD);
    return (Budget){
        .threads = thread_count,
        .memory = memory,
        .table_size = table_and_sort_memory / 6 * 5, /* the last sixth is for range partitioning */
        .partition_count = choose_partition_count(input_size),
        .fan_in = MERGE_FAN_IN,
        .decompressors = size_max(memory / DECOMPRESSOR_MEMORY, 1),
        .chunk_size = size_min(thread_memory / 16, 256 * KIB),
        .oversize_threshold = thread_memory / 8, /* normalization needs several copies of a token */
        .pre_aggregator_size = pre_aggregator_size,
        .range_words = size_min(thread_memory / KIB, 8192),
        .range_size = size_min(thread_memory / 32, 256 * KIB),
        .page_size = thread_memory / 16,
    };
}
