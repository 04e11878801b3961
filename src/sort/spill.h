/* The parts of a SpillFile that are private to the sort module. */
#ifndef WCMR_SORT_SPILL_H
#define WCMR_SORT_SPILL_H

#include "merge.h"

struct SpillFile {
    SortOrder order;
    ThreadPool *pool;
    SortBudget budget;

    pthread_mutex_t lock;   /* guards the members below while threads spill */
    TempFile temp_file;     /* holds all runs, so that any number of them take one descriptor */
    uint64_t reserved_size; /* of `temp_file`, in bytes */
    ARRAY(SortedRun) runs;
};

void spill_file_free(SpillFile *spill_file);

/* Writes `table` as the last run and frees it. Then merges runs into longer ones until a single
   merge can read the rest, and returns that merge. */
[[nodiscard]] RangeSource spill_file_merge(SpillFile *spill_file, PartitionedTable *table);

#endif
