/* Compares padded words, and sorts a cache-sized array of them by MSD string sort with cached keys.
 */
#ifndef WCMR_SORT_STRING_SORT_H
#define WCMR_SORT_STRING_SORT_H

#include "wcmr/simd.h"
#include "wcmr/sort.h"

/* Returns the first offset in [`offset`, `end`) at which the padded `a` and `b` differ, or `end`.
   Both must have at least `end` bytes. */
static inline size_t find_mismatch(const uint8_t *a, const uint8_t *b, size_t offset, size_t end) {
    for (;; offset += (size_t)2 * VECTOR_SIZE) {
        const uint64_t equal = vector_movemask_pair(
            vector_load(a + offset) == vector_load(b + offset),
            vector_load(a + offset + VECTOR_SIZE) == vector_load(b + offset + VECTOR_SIZE));
        const size_t match_length = size_min((size_t)__builtin_ctzll(~equal), end - offset);
        if (match_length < (size_t)2 * VECTOR_SIZE)
            return offset + match_length;
    }
}

/* Three-way comparison by descending count if `by_count`, and then by unsigned bytes, without
   SortOrder.reverse. */
static inline int compare_forward(const Word *a, const Word *b, bool by_count) {
    if (by_count && a->count != b->count)
        return a->count > b->count ? -1 : 1;
    const size_t offset = find_mismatch(a->bytes, b->bytes, 0, size_min(a->length, b->length));
    /* The end of a word sorts before every byte. */
    return (int)select_branchless(offset < a->length, a->bytes[offset] + 1U, 0) -
           (int)select_branchless(offset < b->length, b->bytes[offset] + 1U, 0);
}

/* Returns a negative, zero or positive value if `a` sorts before, with or after `b`. */
int compare_words(const Word *a, const Word *b, SortOrder order);

/* Working memory that is reused from one sort to the next. The zero value is empty. */
typedef struct {
    ARRAY(int64_t) entries;
    ARRAY(struct TieGroup) groups;
    ARRAY(struct TiedEntry) tied_entries;
    WordArray sorted;
} StringSorter;

/* After this, sorting up to `word_count` words allocates nothing. */
void string_sorter_reserve(StringSorter *sorter, size_t word_count);
void string_sorter_free(StringSorter *sorter);

/* Returns a sorted copy of the array `words`, which `sorter` owns and its next sort overwrites. The
   words' text is not copied. */
Word *sort_words(StringSorter *sorter, const Word *words, size_t count, SortOrder order);

/* Replaces each run of equal words in `sorted` by one word with the sum of their counts, in place.
   Returns the number of distinct words. */
size_t sum_duplicates(Word *sorted, size_t count);

#endif
