/* An exclusive prefix scan over the parts of a file. Threads compute each part's DepthTransform in
   parallel, and the scan yields the value at the start of each part: a nesting depth or a line
   count. The thread that supplies the next missing transform also computes the values of all parts
   queued behind it, as in flat combining, so the scan never waits for a thread to wake. */
#ifndef WCMR_INPUT_PREFIX_SCAN_H
#define WCMR_INPUT_PREFIX_SCAN_H

#include "wcmr/input.h"

typedef struct {
    pthread_mutex_t lock;
    uint64_t position;          /* of the first part whose transform has not been applied */
    int64_t value;              /* at that part */
    struct ScanWaiter *waiters; /* sorted by position */
} PrefixScan;

/* Contributes the `transform` of the part [`position`, `position` + `size`). Blocks until all
   earlier parts have contributed theirs, and returns the value at the start of this one. */
int64_t prefix_scan_submit(PrefixScan *scan, uint64_t position, size_t size,
                           DepthTransform transform);

#endif
