/* Range partitioning, the first phase of a sample sort. Splitters from a random sample divide the
   sort order into ranges with about equal numbers of words, which can be sorted independently. */
#ifndef WCMR_SORT_PARTITION_H
#define WCMR_SORT_PARTITION_H

#include "range_sorter.h"

/* Returns how many threads should combine the partitions of the sealed `table`, if each needs
   `extra_size` bytes besides its Combiner. */
size_t choose_combiner_count(const PartitionedTable *table, size_t extra_size,
                             const SortBudget *budget);

/* Sums the duplicates in `table`, and assigns each word that passes `filter` to a range, on the
   threads of `pool`. `filter` may be nullptr. The source takes ownership of `table`. */
[[nodiscard]] RangeSource partition_table(PartitionedTable *table, SortOrder order,
                                          const Filter *filter, ThreadPool *pool,
                                          const SortBudget *budget);

/* ---- A static search tree of splitters, which maps a word to the index of its range. ---- */

typedef struct SplitterTree SplitterTree;

/* The oversampling factor, which keeps the sizes of the ranges close. */
enum { SAMPLES_PER_RANGE = 12 };

/* Borrows the text of `sample`, which must have at least `range_count - 1` words. */
[[nodiscard]] SplitterTree *splitter_tree_new(const Word *sample, size_t sample_count,
                                              size_t range_count, SortOrder order);
void splitter_tree_free(SplitterTree *tree);

enum { CLASSIFY_BATCH_SIZE = 256 };

/* Sets `range_indexes[i]` to the range of `words[i]`. `count` is at most CLASSIFY_BATCH_SIZE. */
void splitter_tree_classify(const SplitterTree *tree, const Word *words, size_t count,
                            uint32_t range_indexes[CLASSIFY_BATCH_SIZE]);

#endif
