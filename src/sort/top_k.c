/* Top-k selection with a candidate buffer and a threshold. */
#include "top_k.h"

/* The number of words between two chances to tighten the threshold. */
enum { TOP_K_BATCH_SIZE = 128 };

TopK top_k_new(size_t k, SortOrder order, const Filter *filter) {
    TopK top_k = {.k = k, .order = order, .filter = filter};
    if (k > 0)
        array_reserve(&top_k.candidates, 2 * k + TOP_K_BATCH_SIZE);
    return top_k;
}

void top_k_free(TopK *top_k) {
    string_sorter_free(&top_k->sorter);
    array_free(&top_k->candidates);
}

static void truncate_candidates(TopK *top_k) {
    WordArray *candidates = &top_k->candidates;
    if (candidates->count <= top_k->k)
        return;
    const Word *sorted =
        sort_words(&top_k->sorter, candidates->items, candidates->count, top_k->order);
    memcpy(candidates->items, sorted, top_k->k * sizeof *sorted);
    candidates->count = top_k->k;
    top_k->threshold = sorted[top_k->k - 1];
}

/* Compacts `words` to those that do not sort after the threshold, and returns their number. */
static size_t apply_threshold(const TopK *top_k, Word *words, size_t count) {
    const SortOrder order = top_k->order;
    const Word threshold = top_k->threshold;
    if (!threshold.bytes)
        return count;
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++)
        if ((compare_forward(&words[i], &threshold, order.by_count) < 0) != order.reverse)
            words[kept_count++] = words[i];
    return kept_count;
}

static size_t apply_filter(const TopK *top_k, Word *words, size_t count) {
    return top_k->filter ? filter_apply(top_k->filter, words, count) : count;
}

void top_k_add(TopK *top_k, Word *words, size_t count) {
    assert(top_k->k > 0);
    WordArray *candidates = &top_k->candidates;
    for (size_t start = 0; start < count; start += TOP_K_BATCH_SIZE) {
        Word *batch = words + start;
        size_t batch_count = size_min(count - start, TOP_K_BATCH_SIZE);
        batch_count = apply_threshold(top_k, batch, batch_count);
        batch_count = apply_filter(top_k, batch, batch_count);
        memcpy(candidates->items + candidates->count, batch, batch_count * sizeof *batch);
        candidates->count += batch_count;
        if (candidates->count > 2 * top_k->k)
            truncate_candidates(top_k);
    }
}

Word *top_k_drain(TopK *top_k, size_t *count) {
    truncate_candidates(top_k);
    *count = top_k->candidates.count;
    top_k->candidates.count = 0;
    top_k->threshold = (Word){};
    return top_k->candidates.items;
}

Word *top_k_select(TopK *top_k, Word *words, size_t *count) {
    if (top_k->k == 0) {
        *count = apply_filter(top_k, words, *count);
        return words;
    }
    top_k_add(top_k, words, *count);
    return top_k_drain(top_k, count);
}
