/* Tests rows against the filter options. The excluded words are kept in a hash table. */
#include "wcmr/filter.h"

#include "wcmr/table.h"
#include "wcmr/unicode.h"

struct Filter {
    const FilterOptions *options;
    WordTable *excluded; /* nullptr if no word is excluded */
};

static WordTable *build_word_set(const Word *words, size_t word_count) {
    WordTable *table = word_table_new(0);
    for (size_t start = 0; start < word_count; start += BATCH_SIZE) {
        const size_t count = size_min(word_count - start, BATCH_SIZE);
        Word batch[BATCH_SIZE];
        memcpy(batch, words + start, count * sizeof *batch);
        words_compute_hashes(batch, count);
        word_table_add(table, batch, count);
    }
    return table;
}

Filter *filter_new(const FilterOptions *options, const Word *excluded, size_t excluded_count) {
    Filter *filter = memory_alloc(1, sizeof *filter);
    filter->options = options;
    if (excluded_count > 0)
        filter->excluded = build_word_set(excluded, excluded_count);
    return filter;
}

void filter_free(Filter *filter) {
    if (filter->excluded)
        word_table_free(filter->excluded);
    free(filter);
}

/* Counts code points only if the length in bytes does not decide. */
static bool has_min_length(const FilterOptions *options, const Word *word) {
    if (word->length < options->min_length)
        return false;
    return options->raw || word->length / UTF8_MAX_SIZE >= options->min_length ||
           unicode_is_ascii_without_nul(word_get_text(word)) ||
           unicode_count_code_points(word_get_text(word)) >= options->min_length;
}

bool filter_keeps(const Filter *filter, const Word *word) {
    const FilterOptions *options = filter->options;
    return has_min_length(options, word) &&
           (!options->needs_letter || unicode_has_letter(word_get_text(word), options->raw)) &&
           !(filter->excluded && word_table_contains(filter->excluded, word_get_text(word)));
}

size_t filter_apply(const Filter *filter, Word *words, size_t count) {
    if (!filter_is_active(filter->options))
        return count;
    size_t kept_count = 0;
    for (const Word *word = words; word < words + count; word++)
        if (word->count >= filter->options->min_count && filter_keeps(filter, word))
            words[kept_count++] = *word;
    return kept_count;
}
