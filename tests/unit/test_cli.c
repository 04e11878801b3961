#include "unit.h"

#include "cli/options.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>

TEST(gnu_option_syntax_is_accepted) {
    RunOptions options =
        harness_parse_options("a -rin5 --memory=1g --jobs 3 b --min-count=2 -- -w");
    assert_true(options.order.reverse && options.tokenizer.ignores_case);
    assert_false(options.tokenizer.splits_at_word_breaks);
    assert_int_equal(options.output.row_limit, 5);
    assert_int_equal(options.filter.min_count, 2);
    assert_int_equal(options.memory, GIB);
    assert_int_equal(options.threads, 3);
    assert_int_equal(options.input.operand_count, 4);
    assert_string_equal(options.input.operands[2], "b");
    assert_string_equal(options.input.operands[3], "-w");
    cli_free(&options);
}

TEST(top_and_chart_sort_by_count_by_default) {
    static const struct {
        const char *flags;
        bool by_count;
        uint64_t row_limit;
    } cases[] = {{"", false, ALL_ROWS},
                 {"-n 3", true, 3},
                 {"-s word -n 3", false, 3},
                 {"--format chart", true, 20},
                 {"--format chart -n 0 -s word", false, 0}};
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        RunOptions options = harness_parse_options(cases[i].flags);
        assert_int_equal(options.order.by_count, cases[i].by_count);
        assert_int_equal(options.output.row_limit, cases[i].row_limit);
        cli_free(&options);
    }
}

/* The section must have an entry for each option, in the table's order, and no other. */
TEST(the_man_page_follows_the_option_table) {
    const int fd = file_open(MAN_PAGE, O_RDONLY, MAN_PAGE).fd;
    Buffer page = harness_read_file(fd);
    close(fd);
    buffer_append(&page, "", 1);
    char *cursor = strstr((char *)page.data, "\n.SH OPTIONS\n");
    assert_non_null(cursor);
    *strstr(cursor + 1, "\n.SH ") = '\0';

    for (const OptionSpec *spec = option_specs; spec->name; spec++) {
        char expected[128];
        char *end = stpcpy(expected, "\n.TP\n\\fB");
        if (spec->letter)
            end += sprintf(end, "\\-%c\\fR, \\fB", spec->letter);
        end = stpcpy(end, "\\-\\-");
        for (const char *letter = spec->name; *letter; letter++)
            end += sprintf(end, *letter == '-' ? "\\%c" : "%c", *letter);
        sprintf(end, spec->argument ? "\\fR \\fI%s\\fR\n" : "\\fR\n", spec->argument);

        cursor = strstr(cursor + 1, "\n.TP\n");
        assert_non_null(cursor);
        assert_bytes_equal((Bytes){(uint8_t *)cursor, strnlen(cursor, strlen(expected))},
                           bytes_from_string(expected));
    }
    assert_null(strstr(cursor + 1, "\n.TP\n"));
    buffer_free(&page);
}

TEST(the_help_lists_every_option_within_60_lines) {
    int fd = -1;
    free(harness_create_file(TEXT(""), &fd));
    const pid_t child = fork();
    if (child == 0) {
        dup2(fd, STDOUT_FILENO);
        harness_parse_options("--help");
        abort();
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    Buffer help = harness_read_file(fd);
    buffer_append(&help, "", 1);

    for (const OptionSpec *spec = option_specs; spec->name; spec++) {
        char name[64];
        snprintf(name, sizeof name, " --%s %s", spec->name, spec->argument ? spec->argument : "");
        assert_non_null(strstr((char *)help.data, name));
    }
    size_t line_count = 0;
    for (char *rest = (char *)help.data; rest; line_count++)
        assert_uint_in_range(strlen(strsep(&rest, "\n")), 0, 80);
    assert_uint_in_range(line_count, 1, 60);
    buffer_free(&help);
}

TEST(every_choice_is_accepted) {
    for (const OptionSpec *spec = option_specs; spec->name; spec++) {
        char choices[128];
        snprintf(choices, sizeof choices, "%s", spec->choices ? spec->choices : "");
        for (const char *choice = strtok(choices, " "); choice; choice = strtok(nullptr, " "))
            assert_null(spec->apply(&(RunOptions){}, spec, choice));
    }
}

/* nullptr if no option has this long name. */
static const OptionSpec *find_option(const char *name) {
    const OptionSpec *spec = option_specs;
    while (spec->name && strcmp(spec->name, name) != 0)
        spec++;
    return spec->name ? spec : nullptr;
}

TEST(was_given_tests_only_the_bit_of_its_option) {
    for (const OptionSpec *spec = option_specs; spec->name; spec++) {
        const OptionSet bit = (OptionSet)1 << (spec - option_specs);
        assert_true(was_given(bit, spec->name));
        assert_false(was_given(~bit, spec->name));
    }
}

TEST(every_conflict_names_another_option) {
    for (const OptionSpec *spec = option_specs; spec->name; spec++) {
        char names[128];
        snprintf(names, sizeof names, "%s", spec->conflicts ? spec->conflicts : "");
        for (const char *name = strtok(names, " "); name; name = strtok(nullptr, " ")) {
            assert_non_null(find_option(name));
            assert_ptr_not_equal(find_option(name), spec);
        }
    }
}

TEST(parse_charset_accepts_characters_and_escapes) {
    CharSet delimiters = charset_from_ascii("\n\r");
    assert_null(parse_charset(&delimiters, TEXT(",\\t\\0\\\\\\x41\\u00e9\\u003B，😀")));
    for (uint32_t byte = 0; byte < 256; byte++)
        assert_int_equal(delimiters.ascii[byte], memchr("\n\r,\t\\A;", (int)byte, 8) != nullptr);
    assert_true(charset_has_non_ascii(&delimiters, 0xE9));
    assert_true(charset_has_non_ascii(&delimiters, 0xFF0C));
    assert_true(charset_has_non_ascii(&delimiters, 0x1F600));
    assert_false(charset_has_non_ascii(&delimiters, 0x3002));

    static const char *const invalid_inputs[] = {"\\",    "\\q",     "\\x4", "\\x80",   "\\xg0",
                                                 "\\u12", "\\ud800", "\xFF", "\xE4\xB8"};
    for (size_t i = 0; i < LENGTH_OF(invalid_inputs); i++)
        assert_non_null(parse_charset(&delimiters, bytes_from_string(invalid_inputs[i])));
    charset_free(&delimiters);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gnu_option_syntax_is_accepted),
        cmocka_unit_test(top_and_chart_sort_by_count_by_default),
        cmocka_unit_test(the_man_page_follows_the_option_table),
        cmocka_unit_test(the_help_lists_every_option_within_60_lines),
        cmocka_unit_test(every_choice_is_accepted),
        cmocka_unit_test(was_given_tests_only_the_bit_of_its_option),
        cmocka_unit_test(every_conflict_names_another_option),
        cmocka_unit_test(parse_charset_accepts_characters_and_escapes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
