/* A fork-join thread pool that creates threads on demand. All threads run the same Task, which
   takes items from a shared work queue and returns when that is empty, so it is correct with any
   number of threads. */
#ifndef WCMR_SYSTEM_THREAD_POOL_H
#define WCMR_SYSTEM_THREAD_POOL_H

#include "wcmr/base.h"

#include <pthread.h>

typedef struct ThreadPool ThreadPool;
typedef void Task(void *context);

/* `max_threads` includes the calling thread. If a thread cannot be created, tasks run on fewer. */
ThreadPool *thread_pool_new(size_t max_threads);
void thread_pool_free(ThreadPool *pool);

/* Runs `task` on this thread and on up to `thread_count` - 1 others, and waits for all to
   return. */
void thread_pool_run(ThreadPool *pool, Task *task, void *context, size_t thread_count);

/* From inside a task: requests one more thread for it. Returns false if `max_threads` have been
   requested already. */
bool thread_pool_add_thread(ThreadPool *pool);

/* Starts a thread outside any pool, with the small stack of a pool thread. Returns false on
   failure. */
[[nodiscard]] bool thread_start(pthread_t *thread, void *(*run)(void *), void *context);

#endif
