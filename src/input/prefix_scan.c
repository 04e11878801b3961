/* The queue of parts that wait for their predecessors in a PrefixScan. */
#include "prefix_scan.h"

/* A part that waits for its value. It lives on the stack of the waiting thread. */
typedef struct ScanWaiter {
    struct ScanWaiter *next;
    uint64_t position;
    size_t size;
    DepthTransform transform;
    pthread_cond_t resolved;
    bool is_resolved;
    int64_t value; /* the result */
} ScanWaiter;

static void insert_waiter(PrefixScan *scan, ScanWaiter *waiter) {
    ScanWaiter **link = &scan->waiters;
    while (*link && (*link)->position < waiter->position)
        link = &(*link)->next;
    waiter->next = *link;
    *link = waiter;
}

/* Advances `scan` over the waiters that are contiguous with it, and wakes them. */
static void resolve_waiters(PrefixScan *scan) {
    for (ScanWaiter *first; (first = scan->waiters) && first->position == scan->position;) {
        scan->waiters = first->next;
        first->value = scan->value;
        first->is_resolved = true;
        scan->position += first->size;
        scan->value = depth_transform_apply(first->transform, scan->value);
        pthread_cond_signal(&first->resolved);
    }
}

int64_t prefix_scan_submit(PrefixScan *scan, uint64_t position, size_t size,
                           DepthTransform transform) {
    ScanWaiter waiter = {.position = position, .size = size, .transform = transform};
    pthread_cond_init(&waiter.resolved, nullptr);
    pthread_mutex_lock(&scan->lock);
    insert_waiter(scan, &waiter);
    resolve_waiters(scan);
    while (!waiter.is_resolved)
        pthread_cond_wait(&waiter.resolved, &scan->lock);
    pthread_mutex_unlock(&scan->lock);
    pthread_cond_destroy(&waiter.resolved);
    return waiter.value;
}
