/* A structural index, as in simdjson: stage 1 lists the offsets of field boundaries without a
   data-dependent branch for a typical block, and stage 2 then reaches any field of a row in
   constant time. The stages alternate over windows of the text, so that the index stays in the L1
   cache. */
#ifndef WCMR_RECORDS_STRUCTURAL_INDEX_H
#define WCMR_RECORDS_STRUCTURAL_INDEX_H

#include "scan.h"

constexpr size_t INDEX_WINDOW_SIZE = 4 * KIB;

/* The index's storage. Between windows, `offsets` holds the boundaries of the unfinished row. The
   zero value is empty. */
typedef struct {
    ARRAY(uint32_t) offsets;
    ARRAY(uint32_t) rows;
} StructuralIndex;

/* The index of one window, as pointers into a StructuralIndex, which can stay in registers. */
typedef struct {
    uint32_t *offsets; /* of the field boundaries in the text, ascending */
    uint32_t *offsets_end;
    uint32_t *rows; /* for each row that ends in the window, the number of `offsets` up to there */
    uint32_t *rows_end;
} IndexWindow;

/* Returns the end of the window that starts at `offset`. The last window includes the virtual line
   terminator of match_lines() at `text.size`. */
static inline size_t get_window_end(Bytes text, size_t offset) {
    return size_min(offset + INDEX_WINDOW_SIZE, text.size + 1);
}

static inline IndexWindow structural_index_begin_window(StructuralIndex *index) {
    array_reserve(&index->offsets, INDEX_WINDOW_SIZE + BLOCK_SIZE);
    array_reserve(&index->rows, INDEX_WINDOW_SIZE + BLOCK_SIZE);
    return (IndexWindow){index->offsets.items, index->offsets.items + index->offsets.count,
                         index->rows.items, index->rows.items};
}

/* Appends the masks `boundaries` and `row_ends` of the block at `block_offset`. A boundary that is
   also a row end belongs to that row. Up to `typical_count` boundaries need no branch. */
static ALWAYS_INLINE void window_add_block(Kernel kernel, IndexWindow *window, size_t block_offset,
                                           uint64_t boundaries, uint64_t row_ends,
                                           size_t typical_count) {
    const size_t previous_count = (size_t)(window->offsets_end - window->offsets);
    window->offsets_end =
        mask_to_indexes32(kernel, window->offsets_end, boundaries, block_offset, typical_count);
    uint32_t *row = window->rows_end;
    window->rows_end += mask_popcount_with(kernel, row_ends);
    do { /* writes two entries even if there are fewer rows, which avoids a misprediction */
        UNROLL
        for (size_t i = 0; i < 2; i++, row_ends &= row_ends - 1) {
            const uint64_t through_row_end = row_ends ^ (row_ends - 1);
            *row++ = (uint32_t)(previous_count + mask_popcount(boundaries & through_row_end));
        }
    } while (row_ends);
}

static inline size_t window_count_rows(IndexWindow window) {
    return (size_t)(window.rows_end - window.rows);
}

/* Discards the first `consumed_count` offsets of `window`, and keeps the rest for the next. */
static inline void structural_index_end_window(StructuralIndex *index, IndexWindow window,
                                               size_t consumed_count) {
    index->offsets.count = (size_t)(window.offsets_end - window.offsets) - consumed_count;
    if (consumed_count > 0)
        memmove(window.offsets, window.offsets + consumed_count,
                index->offsets.count * sizeof(uint32_t));
}

static inline void structural_index_free(StructuralIndex *index) {
    array_free(&index->offsets);
    array_free(&index->rows);
}

#endif
