/* The output formats, the chart and the spool. */
#include "unit.h"

#include "wcmr/output.h"

static File create_test_file(void) {
    File file = {.name = "test output"};
    free(harness_create_file(TEXT(""), &file.fd));
    return file;
}

/* Also closes `file`. */
static void assert_file_content(File file, Bytes expected) {
    Buffer content = harness_read_file(file.fd);
    assert_bytes_equal(buffer_as_bytes(&content), expected);
    buffer_free(&content);
    close(file.fd);
}

/* Writes each row as its own range: in reverse order, unless a row limit would make that block. */
static void assert_options_print(const OutputOptions *options, const Word rows[2], Bytes expected) {
    const File file = create_test_file();
    Output *output = output_new(file, options, (OutputBudget){.thread_count = 2});
    output_set_chart_totals(output, 100, 0);
    for (size_t i = 0; i < 2; i++) {
        const size_t index = options->row_limit == ALL_ROWS ? 1 - i : i;
        output_write_range(output, index, &rows[index], 1);
    }
    output_finish(output);
    output_free(output);
    assert_file_content(file, expected);
}

static void assert_prints(OutputFormat format, uint64_t row_limit, const Word rows[2],
                          Bytes expected) {
    assert_options_print(&(OutputOptions){.format = format, .row_limit = row_limit}, rows,
                         expected);
}

TEST(each_format_escapes_its_special_characters) {
    const Word rows[] = {word_make(TEXT("=\"a\",\033"), 9),
                         word_make(TEXT("\\\xFFé"), UINT64_MAX - 9)};
    assert_prints(FORMAT_TSV, ALL_ROWS, rows,
                  TEXT("=\"a\",\033\t9\n\\\xFFé\t18446744073709551606\n"));
    assert_prints(FORMAT_TSV, 1, rows, TEXT("=\"a\",\033\t9\n"));
    assert_prints(FORMAT_CSV, 1, rows, TEXT("\uFEFFword,count\r\n\"'=\"\"a\"\",\033\",9\r\n"));
    assert_prints(
        FORMAT_JSON, ALL_ROWS, rows,
        TEXT("{\"word\":\"=\\\"a\\\",\\u001b\",\"count\":9}\n"
             "{\"word\":\"\\\\\uFFFDé\",\"count\":18446744073709551606,\"hex\":\"5cffc3a9\"}\n"));
    assert_options_print(&(OutputOptions){.only_total = true, .row_limit = ALL_ROWS}, rows,
                         TEXT("18446744073709551615\n"));
}

TEST(a_chart_fits_the_terminal_width) {
    const Word rows[] = {word_make(TEXT("中文中文中文中文"), 30), word_make(TEXT("b"), 5)};
    setenv("COLUMNS", "25", 1);
    assert_prints(FORMAT_CHART, 20, rows, TEXT("30  30.0% ███ 中文...中文\n 5   5.0% ▌   b\n"));
}

static void append_repeated(Buffer *buffer, const char *text, size_t count) {
    for (size_t i = 0; i < count; i++)
        buffer_append(buffer, text, strlen(text));
}

/* Spools two files in reverse order. Each has a row of `length` invalid bytes, which JSON expands
   fivefold, between two short rows. */
static void assert_spool_prints_word(size_t length, size_t page_size, size_t memory_limit) {
    const OutputOptions options = {.format = FORMAT_JSON, .per_file = true, .row_limit = ALL_ROWS};
    const OutputBudget budget = {.thread_count = 1, .page_size = page_size};
    static const char *const names[] = {"a", "b"};
    uint8_t *text = memset(memory_alloc(length + PADDING, 1), 0xFF, length);
    const Word rows[] = {word_make(TEXT("x"), 1), word_make((Bytes){text, length}, UINT64_MAX),
                         word_make(TEXT("y"), 3)};

    const File file = create_test_file();
    Spool *spool = spool_new(memory_limit);
    Output *output = output_new(file, &options, budget);
    for (size_t i = LENGTH_OF(names); i-- > 0;) {
        output_begin_file(output, spool, names[i]);
        output_write_range(output, 0, rows, LENGTH_OF(rows));
        output_finish(output);
    }
    output_free(output);
    ThreadPool *pool = thread_pool_new(1);
    spool_print(spool, file, &options, pool, budget);
    thread_pool_free(pool);
    spool_free(spool);

    Buffer expected = {};
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        char *column = format_string("{\"file\":\"%s\",", names[i]);
        append_repeated(&expected, column, 1);
        append_repeated(&expected, "\"word\":\"x\",\"count\":1}\n", 1);
        append_repeated(&expected, column, 1);
        append_repeated(&expected, "\"word\":\"", 1);
        append_repeated(&expected, "\uFFFD", length);
        append_repeated(&expected, "\",\"count\":18446744073709551615,\"hex\":\"", 1);
        append_repeated(&expected, "ff", length);
        append_repeated(&expected, "\"}\n", 1);
        append_repeated(&expected, column, 1);
        append_repeated(&expected, "\"word\":\"y\",\"count\":3}\n", 1);
        free(column);
    }
    assert_file_content(file, buffer_as_bytes(&expected));
    buffer_free(&expected);
    free(text);
}

/* The lengths cross the limits of both a page's buffer and a 16-bit length prefix. */
TEST(the_spool_prefixes_rows_of_any_length_with_the_file_name) {
    for (size_t length = 1; length < 100000; length += 1 + length / 3) {
        assert_spool_prints_word(length, KIB, 4 * KIB);
        assert_spool_prints_word(length, MIB, MIB);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_escapes_its_special_characters),
        cmocka_unit_test(a_chart_fits_the_terminal_width),
        cmocka_unit_test(the_spool_prefixes_rows_of_any_length_with_the_file_name),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
