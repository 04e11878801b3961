/* Sort-based aggregation of a small input, on one thread. */
#include "top_k.h"

/* The memory for one word, in bytes: its Word and its share of the sorter, and its average text. */
enum { OVERHEAD_PER_WORD = 96, TEXT_SIZE_PER_WORD = 32 };

/* A larger sort does not fit in the cache, and partitioning a table is faster. */
constexpr size_t SORT_AGGREGATOR_MAX_SIZE = 8 * MIB;

struct SortAggregator {
    SortOrder order;
    WordArray words; /* of fixed capacity */
    Buffer text;     /* of `words`, which point into it, so its capacity is fixed too */
    StringSorter sorter;
    TopK top_k;
};

SortAggregator *sort_aggregator_new(size_t max_size, SortOptions options,
                                    const SortBudget *budget) {
    const size_t max_word_count =
        size_min(max_size, SORT_AGGREGATOR_MAX_SIZE) / (OVERHEAD_PER_WORD + TEXT_SIZE_PER_WORD);
    SortAggregator *aggregator = memory_alloc(1, sizeof *aggregator);
    aggregator->order = options.order;
    array_reserve(&aggregator->words, max_word_count);
    buffer_reserve(&aggregator->text, max_word_count * TEXT_SIZE_PER_WORD);
    aggregator->top_k =
        top_k_new(top_k_choose_k(options.row_limit, budget), options.order, options.filter);
    return aggregator;
}

void sort_aggregator_free(SortAggregator *aggregator) {
    array_free(&aggregator->words);
    buffer_free(&aggregator->text);
    string_sorter_free(&aggregator->sorter);
    top_k_free(&aggregator->top_k);
    free(aggregator);
}

bool sort_aggregator_add(SortAggregator *aggregator, const Word *words, size_t count) {
    size_t text_size = 0;
    for (size_t i = 0; i < count; i++)
        text_size += words[i].length;
    if (aggregator->text.size + text_size > aggregator->text.capacity ||
        aggregator->words.count + count > aggregator->words.capacity)
        return false;
    Word *copies = aggregator->words.items + aggregator->words.count;
    uint8_t *text = aggregator->text.data + aggregator->text.size;
    for (size_t i = 0; i < count; i++) {
        const Word word = words[i];
        vector_copy(text, word.bytes, word.length);
        copies[i] = (Word){text, word.count, word.length, word.hash};
        text += word.length;
    }
    aggregator->words.count += count;
    aggregator->text.size += text_size;
    return true;
}

size_t sort_aggregator_drain(SortAggregator *aggregator, Word **words) {
    const size_t count = aggregator->words.count;
    aggregator->words.count = 0;
    aggregator->text.size = 0;
    *words = aggregator->words.items;
    return count;
}

size_t sort_aggregator_emit(SortAggregator *aggregator, RowSink sink) {
    const SortOrder order = aggregator->order;
    Word *unsorted = nullptr;
    const size_t count = sort_aggregator_drain(aggregator, &unsorted);
    Word *rows = sort_words(&aggregator->sorter, unsorted, count, get_aggregation_order(order));
    const size_t distinct_count = sum_duplicates(rows, count);

    size_t row_count = distinct_count;
    rows = top_k_select(&aggregator->top_k, rows, &row_count);
    if (row_count > 1 && (order.by_count || aggregator->top_k.k > 0)) {
        /* `rows` may be the sorter's own array, which cannot also be its input. */
        memcpy(unsorted, rows, row_count * sizeof *rows);
        rows = sort_words(&aggregator->sorter, unsorted, row_count, order);
    }
    sink.consume(sink.context, &(RowRange){.rows = rows, .row_count = row_count});
    return distinct_count;
}
