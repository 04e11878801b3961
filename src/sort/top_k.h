/* Top-k selection: keeps the first k words of a sort order that pass a filter. Candidates collect
   in a buffer, which is sorted and truncated to k whenever it exceeds 2k. The k-th word then serves
   as a threshold, which rejects most later words with one comparison. */
#ifndef WCMR_SORT_TOP_K_H
#define WCMR_SORT_TOP_K_H

#include "string_sort.h"

/* Borrows the text of the words that it holds. */
typedef struct {
    size_t k; /* 0 if selection is disabled */
    SortOrder order;
    const Filter *filter; /* or nullptr */
    WordArray candidates;
    Word threshold; /* the k-th candidate at the last truncation; zero before the first */
    StringSorter sorter;
} TopK;

/* Returns `row_limit` if it is small enough for selection to beat a full sort, and otherwise 0. */
static inline size_t top_k_choose_k(uint64_t row_limit, const SortBudget *budget) {
    return row_limit <= budget->range_word_count / 4 ? row_limit : 0;
}

[[nodiscard]] TopK top_k_new(size_t k, SortOrder order, const Filter *filter);
void top_k_free(TopK *top_k);

/* `k` must not be 0, and the counts of `words` must be final. May overwrite the array. */
void top_k_add(TopK *top_k, Word *words, size_t count);

/* Resets `top_k`. Returns its first k words, not necessarily sorted, and sets `*count` to their
   number. The array is valid until more words are added. */
Word *top_k_drain(TopK *top_k, size_t *count);

/* Adds the `*count` words of `words` and drains. If `k` is 0, only filters `words`, in place. */
Word *top_k_select(TopK *top_k, Word *words, size_t *count);

#endif
