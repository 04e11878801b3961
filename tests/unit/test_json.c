/* The JSON parser, compared with the reference on exhaustive and on random input. */
#include "unit.h"

#include "differential_fields.h"
#include "random_records.h"
#include "wcmr/records.h"
#include "wcmr/simd.h"

static void assert_matches_reference(const char *flags, Bytes text) {
    FOR_EACH_KERNEL (kernel)
        assert_true(compare_extracted_fields(flags, kernel, text));
}

TEST(random_files_match_the_reference) {
    for (uint64_t seed = 0; seed < 100 * json_generator_count; seed++) {
        Random random = {seed};
        const RecordGenerator *generator = &json_generators[seed % json_generator_count];
        Buffer file = generate_records(&random, generator, 3000, random_next_below(&random, 2));
        assert_matches_reference(generator->flags, buffer_as_bytes(&file));
        buffer_free(&file);
    }
}

TEST(skipped_records_do_not_depend_on_chunk_boundaries) {
    for (uint64_t seed = 0; seed < 40 * json_generator_count; seed++) {
        Random random = {seed};
        const RecordGenerator *generator = &json_generators[seed % json_generator_count];
        if (!strstr(generator->flags, "--skip-invalid"))
            continue;
        Buffer file = generate_records(&random, generator, 2000, false);
        Budget budget = generate_budget(&random);
        budget.chunk_size = MIN_CHUNK_SIZE + random_next_below(&random, 200);
        assert_true(compare_record_run(generator->flags, kernel_get_best(), &budget,
                                       buffer_as_bytes(&file), random_next_below(&random, 2)));
        buffer_free(&file);
    }
}

/* Compares a file with one line for each sequence of up to `max_length` of `tokens`, between
   `prefix` and `suffix`. The lines' lengths vary the position of a sequence in its block. */
static void compare_token_sequences(const char *const *tokens, size_t token_count,
                                    size_t max_length, const char *prefix, const char *suffix) {
    Buffer file = {};
    append_string(&file, "[1]\n");
    for (size_t length = 0, count = 1; length <= max_length; length++, count *= token_count) {
        for (size_t sequence = 0; sequence < count; sequence++) {
            append_string(&file, prefix);
            for (size_t i = 0, rest = sequence; i < length; i++, rest /= token_count)
                append_string(&file, tokens[rest % token_count]);
            append_string(&file, suffix);
        }
    }
    assert_true(
        compare_extracted_fields("--skip-invalid -k a", kernel_get_best(), buffer_as_bytes(&file)));
    buffer_free(&file);
}

TEST(every_short_token_sequence_matches_the_reference) {
    static const char *const tokens[] = {"\"a\"", "1", ":", ",", "{", "}", "[", "]", " "};
    compare_token_sequences(tokens, LENGTH_OF(tokens), 6, "{", "}\n");
    compare_token_sequences(tokens, LENGTH_OF(tokens), 5, "[", "]\n");
    compare_token_sequences(tokens, LENGTH_OF(tokens), 5, "{\"b\":[],", ",\"a\":2}\n");
}

TEST(every_short_literal_matches_the_reference) {
    static const char *const tokens[] = {"0", "1", "-", "+", ".", "e", "false"};
    compare_token_sequences(tokens, LENGTH_OF(tokens), 6, "{\"a\":1,\"b\":", "}\n");
}

/* Each member is unselected, and lies between strings that fill the neighboring blocks. */
TEST(syntax_errors_are_found_at_every_block_offset) {
    static const struct {
        const char *member;
        bool is_malformed;
    } cases[] = {{"\"b\":0", false},
                 {"\"b\":100", false},
                 {"\"b\":-0.05e+07", false},
                 {"\"b\" : [ ]", false},
                 {"\"b\":{}", false},
                 {"\"b\":-Infinity", false},
                 {"\"\\u0061\":\t1", false},
                 {"\"b\":01", true},
                 {"\"b\":-01", true},
                 {"\"b\":-01.5", true},
                 {"\"b\":1.", true},
                 {"\"b\":-", true},
                 {"\"b\":-.5", true},
                 {"\"b\":-10.25", false},
                 {"\"b\":1 000", true},
                 {"\"b\":1.2.3", true},
                 {"\"b\":2024-01-01", true},
                 {"\"b\":None", true},
                 {"\"b\":true1", true},
                 {"\"b\":1\x1E", true},
                 {"\"b\":1 \"c\":2", true},
                 {"\"b\":\"c\":2", true},
                 {"\"b\"", true},
                 {"\"b\":", true},
                 {"b:1", true},
                 {"1:1", true},
                 {"", true},
                 {"\"b\":[1,]", true},
                 {"\"b\":[\"c\":1]", true},
                 {"\"b\":{\"c\"}", true},
                 {"\"b\":\"\n\"", true}};
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        for (int padding = 0; padding <= 2 * BLOCK_SIZE; padding++) {
            char *record = format_string("{\"a\":1,\"padding\":\"%*s\",%s,\"padding\":\"%*s\"}",
                                         padding, "", cases[i].member, 2 * BLOCK_SIZE, "");
            assert_int_equal(has_malformed_record("-k a", bytes_from_string(record)),
                             cases[i].is_malformed);
            assert_matches_reference("-k a", bytes_from_string(record));
            free(record);
        }
    }
}

TEST(keys_of_every_size_match_at_every_block_offset) {
    for (int key_size = 1; key_size <= BLOCK_SIZE + 2; key_size++) {
        char *flags = format_string("-k %0*d", key_size, 1);
        Buffer file = {};
        for (int padding = 0; padding < 2 * BLOCK_SIZE; padding++) {
            char *line = format_string("{%*s\"%0*d\":1,\"%0*d\":2,\"\\u0030%0*d\":3}\n", padding,
                                       "", key_size, 1, key_size + 1, 1, key_size - 1, 1);
            append_string(&file, line);
            free(line);
        }
        assert_matches_reference(flags, buffer_as_bytes(&file));
        buffer_free(&file);
        free(flags);
    }
}

/* An invalid escape makes the parser roll back one batch, and keep the earlier ones. */
TEST(an_invalid_escape_is_found_in_any_batch) {
    for (size_t invalid_line = BATCH_SIZE - 2; invalid_line < BATCH_SIZE + 3; invalid_line++) {
        Buffer file = {};
        for (size_t line = 0; line < 3 * BATCH_SIZE; line++) {
            const char *other = line % 400 == 7 ? "{]\n" : "{\"a\":\"\\u00e9\\r\\n\"}\n";
            append_string(&file, line == invalid_line ? "{\"a\":\"\\x\"}\n" : other);
        }
        assert_matches_reference("-l --skip-invalid -k a", buffer_as_bytes(&file));
        buffer_free(&file);
    }
}

TEST(skipping_resumes_after_the_line_that_nests_too_deep) {
    Buffer file = {};
    append_string(&file, "{\n\"a\":1}\n");
    for (size_t line = 0; line < 2500; line++)
        append_string(&file, line % 100 < 99 ? "[\n" : "{\"a\":2}\n,\n");
    append_string(&file, "{\"a\":3}\n");
    const Budget budget = harness_get_tiny_budget();
    assert_true(compare_record_run("--skip-invalid -k a", kernel_get_best(), &budget,
                                   buffer_as_bytes(&file), false));
    buffer_free(&file);
}

/* The first line opens an array that stays valid for more than the size limit. */
TEST(an_unclosed_record_over_the_size_limit_is_skipped) {
    static const char *const first_lines[] = {"[\n", "[\n[\n"};
    RunOptions config = harness_parse_options("-q --skip-invalid -k a");
    RecordFormat records = record_format_json;
    records.size_limit = MIB;
    config.records.format = &records;
    for (size_t i = 0; i < 4 * LENGTH_OF(first_lines); i++) {
        Buffer file = {};
        append_string(&file, "{\n\"a\":\"x\"}\n");
        append_string(&file, first_lines[i / 4]);
        for (size_t line = 0; line < 150'000; line++)
            append_string(&file, "{\"a\":\"y\"}\n,\n");
        Budget budget = harness_get_tiny_budget();
        budget.chunk_size = i & 1 ? 4 * MIB : KIB;
        const Bytes text = buffer_as_bytes(&file);
        HarnessResult outcome = harness_run(&config, &budget, &text, 1, i & 2);
        assert_bytes_equal(buffer_as_bytes(&outcome.output),
                           bytes_from_string("x\t1\ny\t150000\n"));
        assert_int_equal(outcome.records.warnings[RECORD_SKIPPED].count, 150'001 + i / 4);
        assert_int_equal(outcome.records.warnings[RECORD_SKIPPED].first_line, 3);
        buffer_free(&outcome.output);
        buffer_free(&file);
    }
    cli_free(&config);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_files_match_the_reference),
        cmocka_unit_test(skipped_records_do_not_depend_on_chunk_boundaries),
        cmocka_unit_test(every_short_token_sequence_matches_the_reference),
        cmocka_unit_test(every_short_literal_matches_the_reference),
        cmocka_unit_test(syntax_errors_are_found_at_every_block_offset),
        cmocka_unit_test(keys_of_every_size_match_at_every_block_offset),
        cmocka_unit_test(an_invalid_escape_is_found_in_any_batch),
        cmocka_unit_test(skipping_resumes_after_the_line_that_nests_too_deep),
        cmocka_unit_test(an_unclosed_record_over_the_size_limit_is_skipped),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
