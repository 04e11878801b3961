#include "unit.h"

#include "wcmr/filter.h"

TEST(filters_judge_count_length_and_list) {
    Word excluded[] = {word_make(TEXT("the"), 1), word_make(TEXT("the"), 1)};
    const FilterOptions options = {.min_count = 2, .min_length = 2};
    Filter *filter = filter_new(&options, excluded, LENGTH_OF(excluded));
    Word words[] = {word_make(TEXT("once"), 1), word_make(TEXT("中"), 5), word_make(TEXT("the"), 9),
                    word_make(TEXT("中文"), 2)};
    assert_int_equal(filter_apply(filter, words, LENGTH_OF(words)), 1);
    assert_bytes_equal(word_get_text(&words[0]), TEXT("中文"));
    filter_free(filter);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(filters_judge_count_length_and_list)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
