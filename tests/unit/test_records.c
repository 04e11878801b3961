/* The row interface, the record sink, and differential tests of every format with fields. */
#include "unit.h"

#include "differential_fields.h"
#include "random_records.h"
#include "records/parser.h"

/* ---- Rows ---- */

static Buffer formatted_rows;

/* Intercepts each batch, and appends "OFFSET: COLUMN=VALUE ...|" to `formatted_rows` per row. */
static void format_batch(RowBatch *batch, const RecordOptions *options, ParseResult *result) {
    row_batch_process(batch, options, result);
    for (const RowEntry *row = batch->rows.items; row < batch->rows.items + batch->rows.count;
         row++) {
        char *line = format_string("%u:", row->record_offset);
        append_string(&formatted_rows, line);
        free(line);
        for (size_t i = row[0].first_value; i < row[1].first_value; i++) {
            const Bytes value = row_batch_get_value(batch, i);
            char *item = format_string(" %u=%.*s", batch->values.items[i].column, (int)value.size,
                                       value.data);
            append_string(&formatted_rows, item);
            free(item);
        }
        append_string(&formatted_rows, "|");
    }
}

static void ignore_text(void *, Bytes) {
}

/* Asserts that the padded `text` parses to the rows `expected`, as format_batch() writes them. */
static void assert_rows(const char *flags, Bytes text, const char *expected) {
    RunOptions config = harness_parse_options(flags);
    const RecordOptions *options = &config.records;
    FileHeader header = {.lines = text, .is_last_attempt = true};
    if (options->format->detect_layout)
        assert_true(options->format->detect_layout(options, &header));
    assert_null(header.error);
    const Chunk chunk = {.text = bytes_slice(text, header.start, text.size),
                         .layout = header.layout};
    RecordParser *parser = record_parser_new(options, (RecordSink){.consume_text = ignore_text});
    parser->process_batch = format_batch;
    FOR_EACH_KERNEL (kernel) {
        assert_null(record_parser_run(parser, &chunk).error);
        assert_bytes_equal(buffer_as_bytes(&formatted_rows), bytes_from_string(expected));
        buffer_free(&formatted_rows);
    }
    record_parser_free(parser);
    if (header.layout)
        header.layout->release(header.layout);
    cli_free(&config);
}

TEST(whitespace_values_keep_their_row_and_column) {
    assert_rows("-f 3 -f 1", TEXT("a b c\n\n  d e\r\nf g h i"), "0: 0=c 1=a|9: 1=d|14: 0=h 1=f|");
    assert_rows("-f 2", TEXT("a\nb c\n"), "0:|2: 0=c|");
}

TEST(csv_values_keep_their_row_and_column) {
    assert_rows("-F , -f 3 -f 1", TEXT("a,b,\"c\"\"\n\"\n\n,e\nf,g,"),
                "0: 0=c\"\n 1=a|12: 1=|15: 0= 1=f|");
    assert_rows("-F ,", TEXT("a,,c\nd\n"), "0: 0=a 1= 2=c|5: 0=d|");
    /* The chunk starts at the header's terminator. A repeated header is no row. */
    assert_rows("-c b -c a", TEXT("a,b\n1,2\na,b\n3,4\n"), "1: 0=2 1=1|9: 0=4 1=3|");
}

TEST(json_values_keep_their_row_and_column) {
    assert_rows("-k a -k b.c", TEXT("{\"b\":[{\"c\":1},{\"c\":\"\\u00e9\"}],\"a\":true}\n{}\n7\n"),
                "0: 1=1 1=é 0=true|40:|43:|");
    assert_rows("-k a -k b", TEXT("{\"a\":[\"\\t\",null,2],\"b\":{}} {\"b\":\"\"}"),
                "0: 0=\t 0= 0=2 1=|27: 1=|");
}

TEST(a_field_that_two_columns_select_has_its_text_in_the_first) {
    assert_rows("-f 1 -f -1", TEXT("a\nb c\n"), "0: 0=a 1=|2: 0=b 1=c|");
    assert_rows("-F , -f 1 -f -1", TEXT("a\nb,c\n"), "0: 0=a 1=|2: 0=b 1=c|");
    assert_rows("-k a.b -k a", TEXT("{\"a\":{\"b\":1}}"), "0: 0= 1=1|");
}

TEST(a_skipped_record_adds_no_row) {
    assert_rows("--skip-invalid -F , -f 1", TEXT("a\n\"b\"c\nd\n"), "0: 0=a|7: 0=d|");
    assert_rows("--skip-invalid -k a", TEXT("{\"a\":1}\n{\"a\":2,}\n{\"a\":\"\\x\"}\n{\"a\":3}"),
                "0: 0=1|28: 0=3|");
}

TEST(joining_line_breaks_keeps_values_apart) {
    assert_rows("-l -F ,", TEXT(",\"a\nb\n\",,c\n"), "0: 0= 1=a b  2= 3=c|");
    assert_rows("-l -F ,", TEXT("\"a\r\nb\r\",,c\nd"), "0: 0=a b  1= 2=c|11: 0=d|");
    assert_rows("-l -k a", TEXT("{\"a\":[\"x\\r\",\"\\ny\\r\\nz\",\"\"]}"), "0: 0=x  0= y z 0=|");
}

TEST(rows_keep_their_identity_across_batches) {
    static const char *const formats[][2] = {{"-f 2", "x é%05zu\n"},
                                             {"-F , -f 2", "x,\"é%05zu\"\n"},
                                             {"-k a", "{\"a\":\"\\u00e9%05zu\"}\n"}};
    for (size_t i = 0; i < LENGTH_OF(formats); i++) {
        Buffer file = {};
        Buffer expected = {};
        for (size_t row = 0; row < 5 * BATCH_SIZE; row++) {
            char *formatted = format_string("%zu: 0=é%05zu|", file.size, row);
            char *line = format_string(formats[i][1], row);
            append_string(&expected, formatted);
            append_string(&file, line);
            free(formatted);
            free(line);
        }
        buffer_append(&expected, "", 1);
        assert_rows(formats[i][0], buffer_as_bytes(&file), (const char *)expected.data);
        buffer_free(&file);
        buffer_free(&expected);
    }
}

/* ---- Formats without fields ---- */

static void store_text(void *context, Bytes text) {
    *(Bytes *)context = text;
}

TEST(plain_text_reaches_the_sink_without_a_copy) {
    const RecordOptions options = {.format = &record_format_text};
    const Chunk chunk = {.text = TEXT("a b\n")};
    Bytes text = {};
    RecordParser *parser =
        record_parser_new(&options, (RecordSink){.consume_text = store_text, .context = &text});
    assert_null(record_parser_run(parser, &chunk).error);
    assert_ptr_equal(text.data, chunk.text.data);
    assert_int_equal(text.size, chunk.text.size);
    record_parser_free(parser);
}

static void sum_counts(void *context, const Word *words, size_t word_count) {
    *(uint64_t *)context += words_sum_counts(words, word_count);
}

TEST(a_count_file_reaches_the_sink_as_words) {
    RecordOptions options = {.format = &record_format_count_file};
    const Chunk chunk = {.text = TEXT("a\t2\r\n\nb\nc\td\t30\n")};
    uint64_t sum = 0;
    RecordParser *parser =
        record_parser_new(&options, (RecordSink){.consume_words = sum_counts, .context = &sum});
    ParseResult result = record_parser_run(parser, &chunk);
    assert_non_null(result.error);
    assert_int_equal(result.error_offset, 6);

    options.skips_invalid = true;
    result = record_parser_run(parser, &chunk);
    assert_null(result.error);
    assert_int_equal(result.stats.warnings[RECORD_SKIPPED].count, 1);
    assert_int_equal(sum, 32);
    record_parser_free(parser);
}

/* ---- Differential tests ---- */

enum { SEED_COUNT = 300 };

TEST(random_records_match_the_reference) {
    FOR_EACH_KERNEL (kernel)
        for (uint64_t seed = 0; seed < SEED_COUNT; seed++)
            assert_true(compare_random_records(kernel * SEED_COUNT + seed, kernel));
}

/* Otherwise the differential tests could pass by comparing nothing but errors, or no errors. */
TEST(random_records_are_malformed_only_if_corrupted) {
    Random random = {1};
    size_t malformed_count = 0;
    for (size_t i = 0; i < 10 * count_record_generators(); i++) {
        const RecordGenerator *generator = get_record_generator(i % count_record_generators());
        Buffer valid = generate_records(&random, generator, 500, false);
        Buffer corrupted = generate_records(&random, generator, 500, true);
        assert_false(has_malformed_record(generator->flags, buffer_as_bytes(&valid)));
        malformed_count += has_malformed_record(generator->flags, buffer_as_bytes(&corrupted));
        buffer_free(&valid);
        buffer_free(&corrupted);
    }
    assert_uint_in_range(malformed_count, count_record_generators(), 9 * count_record_generators());
}

/* Flags and text. The % expands to a varying number of letters, which shifts the rest. */
static const char *const samples[][2] = {
    {"-l -f -1 -f 2", "a b\r\n% \t c  d\r\n\r\ne f"},
    {"-l -F ,", "a\n%,\"b\"\"\"\"\r\n,\"\"\" ,5\" \"x\"\",  \"\n\",\"\"\r\n\uFEFF\"c,d\"\r\"e\""},
    {"-l -c b", "a\tb\n%\t\"x\ty\"\n\"\n\"\t\"\t\"\r\n\uFEFFa\t\"b\"\r\n1\t2\t\t\"\""},
    {"-l -c b", "a\tb\r\n1\t2\r\n3\t\"\t%\r\n\"\n"},
    {"-l -c b", "a,b\r\n%,\"\r\n\"\r\n1,\"x\"  y\n\""},
    {"-l -c b", "a,b\r\n%,2\r\n1,\"x\"\"\r\n"},
    {"-l -c b", "\"%\n\"a\r\nx\",B\r\n1,2,\r\n1,2,3"},
    {"-l -c b", "#fields\ta\tb\n%\t\\N\n#close\n\n1\n#fields\tb\ta\n"},
    {"-l -c b", "sep=;\r\na;b\r\n%;1\r\n\"A\";B\r\nb;a\r\n"},
    {"-l -F , --backslash", "%\\\\\\,\\\r\n\"a,\\N,\"\\\"\"\"\\r\\n\\\\\"\r\na\\\n \"b\\"},
    {"-l -F , --backslash", "\"%\\\"\n\\\"\n\"x\n\""},
    {"-l -F , --skip-invalid", "%,\"a\r\nb\r\n1, \"c\"\r\n\"d\ne\"f,\"g\nh\"\ni\n\"j\nk"},
    {"-l -F \\t --header --backslash --skip-invalid",
     "a\tb\n1\t2\n%\t\"x\n3\t5\"\n4\t\\\n\n5\t6\t7\n\"\\\"\n8\t9"},
    {"-l -k a", "1\n{\"a\":\"%\\\\\\\"\\ud83d\\ude00\\r\\n\\ud83d\\u00e9\\\\\",\"\\u0061\" "
                ":[-1.5e3]}\r\n{\"a\":true}"},
    {"-l -k a", "{\"b\":\"%\\\\\\\\\\\",\\\"a\\\":\\\\\",\"a\":1,\"\\\"a\":2}\r\n{\"a\":\"\\ud83d"},
    {"-l -k a.b",
     "{\r\n\"x\":\"%]\",\"a\"\r\n:\r\n[{\"b\":\r\n1}]}{\"a\":\r\n{\"b\":2}}\r\n[\r\n{]"},
};

static Buffer expand_sample(const char *sample, size_t letter_count) {
    const char *placeholder = strchr(sample, '%');
    Buffer text = {};
    buffer_append(&text, sample, (size_t)(placeholder - sample));
    memset(buffer_reserve(&text, letter_count), 'x', letter_count);
    text.size += letter_count;
    buffer_append(&text, placeholder + 1, strlen(placeholder + 1));
    return text;
}

TEST(samples_match_the_reference_at_every_block_offset) {
    for (size_t i = 0; i < LENGTH_OF(samples); i++) {
        for (size_t letter_count = 0; letter_count < 4200;
             letter_count += letter_count == 2 * BLOCK_SIZE ? 3850 : 1) {
            Buffer text = expand_sample(samples[i][1], letter_count);
            FOR_EACH_KERNEL (kernel)
                assert_true(
                    compare_extracted_fields(samples[i][0], kernel, buffer_as_bytes(&text)));
            buffer_free(&text);
        }
    }
}

TEST(samples_match_the_reference_at_every_chunk_offset) {
    Budget budget = harness_get_tiny_budget();
    budget.chunk_size = MIN_CHUNK_SIZE;
    for (size_t i = 0; i < LENGTH_OF(samples); i++) {
        for (size_t step = 0; step < 4 * MIN_CHUNK_SIZE; step++) {
            Buffer text = expand_sample(samples[i][1], step / 2);
            assert_true(compare_record_run(samples[i][0], kernel_get_best(), &budget,
                                           buffer_as_bytes(&text), step % 2));
            buffer_free(&text);
        }
    }
}

TEST(count_file_line_splits_at_the_last_tab) {
    Word word;
    assert_null(count_file_parse_line(bytes_from_string("a\t1 \t018446744073709551615"), &word));
    assert_bytes_equal(word_get_text(&word), TEXT("a\t1 "));
    assert_true(word.count == UINT64_MAX);
    assert_null(count_file_parse_line(bytes_from_string(" \t"), &word));
    assert_int_equal(word.count, 0);
    assert_null(count_file_parse_line(bytes_from_string("\t4"), &word));
    assert_int_equal(word.count, 0);

    static const char *const invalid_inputs[] = {
        "a", "7", "a 1", "a\t", "a\t-1", "a\t+1", "a\t1 ", "a\t1.0", "a\t18446744073709551616"};
    for (size_t i = 0; i < LENGTH_OF(invalid_inputs); i++)
        assert_non_null(count_file_parse_line(bytes_from_string(invalid_inputs[i]), &word));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whitespace_values_keep_their_row_and_column),
        cmocka_unit_test(csv_values_keep_their_row_and_column),
        cmocka_unit_test(json_values_keep_their_row_and_column),
        cmocka_unit_test(a_field_that_two_columns_select_has_its_text_in_the_first),
        cmocka_unit_test(a_skipped_record_adds_no_row),
        cmocka_unit_test(joining_line_breaks_keeps_values_apart),
        cmocka_unit_test(rows_keep_their_identity_across_batches),
        cmocka_unit_test(plain_text_reaches_the_sink_without_a_copy),
        cmocka_unit_test(a_count_file_reaches_the_sink_as_words),
        cmocka_unit_test(random_records_match_the_reference),
        cmocka_unit_test(random_records_are_malformed_only_if_corrupted),
        cmocka_unit_test(samples_match_the_reference_at_every_block_offset),
        cmocka_unit_test(samples_match_the_reference_at_every_chunk_offset),
        cmocka_unit_test(count_file_line_splits_at_the_last_tab),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
