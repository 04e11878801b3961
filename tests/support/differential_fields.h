/* Differential tests of field extraction against the reference implementation. Each comparison
   returns whether the results match, and otherwise prints the difference to stderr. `flags` holds
   wc-mr's options, and `text` is a whole file. */
#ifndef WCMR_TESTS_DIFFERENTIAL_FIELDS_H
#define WCMR_TESTS_DIFFERENTIAL_FIELDS_H

#include "differential.h"

/* Compares the selected values, the statistics and the line of the first error. Parses `text` as
   one chunk and counts nothing, so that a malformed record does not end the process. */
bool compare_extracted_fields(const char *flags, Kernel kernel, Bytes text);

/* Compares the output of a whole run or, in a child process, the line that its error names. */
bool compare_record_run(const char *flags, Kernel kernel, const Budget *budget, Bytes text,
                        bool as_pipe);

/* Whether the reference rejects `text`. */
bool has_malformed_record(const char *flags, Bytes text);

/* Runs both comparisons, with records, flags, thread count and sizes derived from `seed`. */
bool compare_random_records(uint64_t seed, Kernel kernel);

#endif
