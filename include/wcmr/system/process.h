/* Initialization and statistics of this process. No temporary file or child process outlives it,
   unless SIGKILL terminates it. */
#ifndef WCMR_SYSTEM_PROCESS_H
#define WCMR_SYSTEM_PROCESS_H

#include "wcmr/base.h"

/* Callers must not run more child processes than this at once. */
enum { MAX_CHILDREN = 1024 };

/* Call first. Opens /dev/null on closed standard descriptors, and makes fail() clean up. */
void process_init(void);

/* Installs the handlers that clean up on a fatal signal. Call before creating a temporary file, a
   child or a progress line. Idempotent. */
void process_catch_signals(void);

/* Returns the peak resident set size in bytes. */
size_t process_get_peak_memory(void);

/* Reads the monotonic clock. */
double clock_get_seconds(void);

/* Returns a seed that differs between runs. */
uint64_t get_random_seed(void);

#endif
