/* Differential tests of wc-mr against the reference counter. Each comparison returns true if the
   two agree, and otherwise writes the difference to stderr. */
#ifndef WCMR_TESTS_DIFFERENTIAL_H
#define WCMR_TESTS_DIFFERENTIAL_H

#include "harness.h"
#include "random_text.h"

/* Returns the tiny budget with a random thread count, chunk size, table sizes and merge fan-in. */
Budget generate_budget(Random *random);

/* Compares each count and first line number. `flags` only labels the messages. */
bool compare_record_totals(const char *flags, RecordTotals actual, RecordTotals expected);

/* Counts `texts` under `flags` with both implementations, and compares their output and their
   RecordTotals. See harness_run() for the other parameters. */
bool compare_with_reference(const char *flags, Kernel kernel, const Budget *budget,
                            const Bytes *texts, size_t text_count, bool uses_pipes);

/* Calls compare_with_reference() with texts, flags, -x word lists and a budget generated from
   `seed`. */
bool run_differential_test(uint64_t seed, Kernel kernel);

/* Counts each text generated from `seed` separately, combines the outputs with --merge, and
   compares the result with the reference's count of all the texts. */
bool run_merge_differential_test(uint64_t seed);

#endif
