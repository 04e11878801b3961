/* Row filters: -x/--exclude, --min-count, --min-length and --no-numbers. */
#ifndef WCMR_FILTER_H
#define WCMR_FILTER_H

#include "wcmr/input.h"
#include "wcmr/tokenizer.h"

typedef struct {
    StringArray exclude_paths;
    uint64_t min_count;
    uint64_t min_length; /* in code points, or in bytes if `raw` */
    bool needs_letter;
    bool raw;
} FilterOptions;

/* Whether filter_keeps() can return false. Lists every option that it tests. */
static inline bool filter_tests_text(const FilterOptions *options) {
    return options->exclude_paths.count > 0 || options->min_length > 1 || options->needs_letter;
}

/* Whether filter_apply() can remove a row. */
static inline bool filter_is_active(const FilterOptions *options) {
    return filter_tests_text(options) || options->min_count > 1;
}

typedef struct Filter Filter;

/* Borrows `options`. Copies the `excluded_count` words of `excluded`, which may repeat. */
[[nodiscard]] Filter *filter_new(const FilterOptions *options, const Word *excluded,
                                 size_t excluded_count);
void filter_free(Filter *filter);

/* Applies every test but that of `word->count`. */
bool filter_keeps(const Filter *filter, const Word *word);

/* Compacts `words` to those that pass every test, in order, and returns their number. The counts
   must be final. */
size_t filter_apply(const Filter *filter, Word *words, size_t count);

/* ---- Word lists: files with one word, n-gram or `word<TAB>count` row on each line. ---- */

typedef struct {
    const TokenizerOptions *tokenizer; /* entries are normalized as the input's words are */
    const InputBudget *budget;
    bool quiet;
} WordListOptions;

typedef struct {
    WordArray words;
    Buffer text; /* holds the bytes of `words` */
} WordList;

/* Reads the files in `paths`. Fails if one cannot be read, or is a stream that `input` needs. */
[[nodiscard]] WordList word_list_load(const StringArray *paths, const Input *input,
                                      WordListOptions options);
void word_list_free(WordList *list);

#endif
