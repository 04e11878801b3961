/* Runs wc-mr inside the test process, on in-memory texts and with an arbitrary Budget. */
#ifndef WCMR_TESTS_HARNESS_H
#define WCMR_TESTS_HARNESS_H

#include "wcmr/cli.h"
#include "wcmr/records.h"
#include "wcmr/unicode.h"

/* Parses the space-separated `flags`. Adds the operand "-", so that the result does not depend on
   whether standard input is a terminal. Its strings are valid until the next call. */
RunOptions harness_parse_options(const char *flags);

/* Sets `active_kernel` to `kernel` and returns true, unless this CPU does not support it. */
bool harness_activate_kernel(Kernel kernel);

/* Loops over the kernels that this CPU supports, and activates each. */
#define FOR_EACH_KERNEL(kernel)                                                                    \
    for (Kernel kernel = 0; (kernel) < KERNEL_COUNT; (kernel)++)                                   \
        if (harness_activate_kernel(kernel))

/* Returns a budget under which a few kilobytes of text exceed every buffer and spill to disk. */
Budget harness_get_tiny_budget(void);

typedef struct {
    Buffer output; /* the caller frees it */
    RecordTotals records;
} HarnessResult;

/* Runs the pipeline on `texts`, supplied as temporary files, or as pipes if `uses_pipes`. */
HarnessResult harness_run(const RunOptions *options, const Budget *budget, const Bytes *texts,
                          size_t text_count, bool uses_pipes);

/* Under --per-file, harness_run() names text `text_index` /dev/fd/N, where N is this result. It
   descends, so that name order differs from operand order. */
static inline int harness_get_input_fd(size_t text_index) {
    return 199 - (int)text_index;
}

/* Writes `content` to an unnamed temporary file, and sets `*fd` to its descriptor. Returns a path,
   which the caller frees, and which is valid until `*fd` is closed. */
char *harness_create_file(Bytes content, int *fd);

/* Returns the whole content of the regular file `fd`. */
Buffer harness_read_file(int fd);

static inline bool are_bytes_equal(Bytes a, Bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

#endif
