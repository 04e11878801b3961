/* The format of a spilled run, and a parallel k-way merge with no heap: each thread copies one key
   range from all runs, and a RangeSorter sorts it. */
#ifndef WCMR_SORT_MERGE_H
#define WCMR_SORT_MERGE_H

#include "range_sorter.h"
#include "wcmr/system/ordered_writer.h"

/* The bytes [`start`, `end`) of a file: one or more records, sorted, with no word repeated. */
typedef struct {
    uint64_t start;
    uint64_t end;
    size_t max_word_length;
} SortedRun;

/* A record is a count as a varint with this many bits in each byte, a word, and LF. */
enum { VARINT_PAYLOAD_BITS = 6 };

static inline size_t get_run_record_size(const Word *word) {
    return (size_t)(63 - __builtin_clzll(word->count)) / VARINT_PAYLOAD_BITS + 1 + word->length + 1;
}

/* Appends one record for each of `words` to `page`. */
void encode_run_records(Page *page, const Word *words, size_t count);

/* Returns how many of the first `run_count` `runs` one merge can read within `budget`. That is at
   least 2, unless there are fewer. */
size_t choose_fan_in(const SortedRun *runs, size_t run_count, const SortBudget *budget);

/* Returns the words of `runs` as consecutive ranges, each unsorted and with duplicates. Each run
   must be sorted in `order`. It fails on a malformed record. Freeing it releases the runs' disk
   space. */
[[nodiscard]] RangeSource merge_runs(File file, const SortedRun *runs, size_t run_count,
                                     SortOrder order, const SortBudget *budget);

#endif
