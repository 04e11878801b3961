/* A fork-join thread pool, with one mutex and one condition variable. */
#include "wcmr/system.h"

/* The default of 8 MiB per thread would use up much of an address space limit. */
constexpr size_t STACK_SIZE = 512 * KIB;

/* A task and the counts of its threads. */
typedef struct {
    Task *task;
    void *context;
    size_t requested_count; /* threads requested so far, including the caller */
    size_t pending_count;   /* requested threads that have not joined yet */
    size_t running_count;   /* threads now running the task */
} Job;

struct ThreadPool {
    pthread_mutex_t lock;
    pthread_cond_t state_changed;
    size_t max_threads;
    Job job;
    bool is_shutting_down;
    size_t thread_count; /* in `threads` */
    size_t idle_count;
    pthread_t threads[];
};

bool thread_start(pthread_t *thread, void *(*run)(void *), void *context) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    const int error = pthread_create(thread, &attributes, run, context);
    pthread_attr_destroy(&attributes);
    return !error;
}

/* Runs the current task on this thread. The caller holds the lock, which is released meanwhile. */
static void run_job(ThreadPool *pool) {
    Job *job = &pool->job;
    job->pending_count--;
    job->running_count++;
    pthread_mutex_unlock(&pool->lock);
    job->task(job->context);
    pthread_mutex_lock(&pool->lock);
    job->pending_count = 0; /* a task returns only when its work queue is empty */
    if (--job->running_count == 0)
        pthread_cond_broadcast(&pool->state_changed);
}

static void *run_worker(void *argument) {
    ThreadPool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_shutting_down) {
        if (pool->job.pending_count > 0) {
            pool->idle_count--;
            run_job(pool);
            pool->idle_count++;
        } else {
            pthread_cond_wait(&pool->state_changed, &pool->lock);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return nullptr;
}

/* Requests `count` more threads for the current job, and creates threads if too few are idle. The
   caller holds the lock. */
static void request_threads(ThreadPool *pool, size_t count) {
    Job *job = &pool->job;
    job->requested_count += count;
    job->pending_count += count;
    while (pool->idle_count < job->pending_count && pool->thread_count + 1 < pool->max_threads &&
           thread_start(&pool->threads[pool->thread_count], run_worker, pool)) {
        pool->thread_count++;
        pool->idle_count++;
    }
    pthread_cond_broadcast(&pool->state_changed);
}

ThreadPool *thread_pool_new(size_t max_threads) {
    ThreadPool *pool = memory_alloc(1, sizeof(ThreadPool) + max_threads * sizeof(pthread_t));
    pthread_mutex_init(&pool->lock, nullptr);
    pthread_cond_init(&pool->state_changed, nullptr);
    pool->max_threads = max_threads;
    return pool;
}

void thread_pool_free(ThreadPool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->is_shutting_down = true;
    pthread_cond_broadcast(&pool->state_changed);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], nullptr);
    pthread_cond_destroy(&pool->state_changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void thread_pool_run(ThreadPool *pool, Task *task, void *context, size_t thread_count) {
    pthread_mutex_lock(&pool->lock);
    Job *job = &pool->job;
    *job = (Job){.task = task, .context = context, .requested_count = 1};
    request_threads(pool, size_clamp(thread_count, 1, pool->max_threads) - 1);
    job->pending_count++; /* for the calling thread */
    run_job(pool);
    while (job->running_count > 0)
        pthread_cond_wait(&pool->state_changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

bool thread_pool_add_thread(ThreadPool *pool) {
    pthread_mutex_lock(&pool->lock);
    const bool is_below_max = pool->job.requested_count < pool->max_threads;
    if (is_below_max)
        request_threads(pool, 1);
    pthread_mutex_unlock(&pool->lock);
    return is_below_max;
}
