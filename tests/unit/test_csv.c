/* CSV header detection, and the recognition of repeated headers. */
#include "unit.h"

#include "differential_fields.h"
#include "random_records.h"
#include "records/csv_sniffer.h"
#include "reference_fields.h"
#include "wcmr/simd.h"

/* The result of csv_detect_layout(), in comparable form. */
typedef struct {
    bool is_decided;
    size_t start;
    size_t row_width;
    uint8_t separator;
    char error[200];
} DetectionResult;

static DetectionResult detect_layout(const RunOptions *config, Bytes lines, bool is_last_attempt) {
    FileHeader file_header = {.lines = lines, .is_last_attempt = is_last_attempt};
    DetectionResult result = {.is_decided = csv_detect_layout(&config->records, &file_header)};
    result.start = file_header.start;
    if (file_header.error)
        escape_text(bytes_from_string(file_header.error), result.error, sizeof result.error);
    if (file_header.layout) {
        result.row_width = ((CsvLayout *)file_header.layout)->row_width;
        result.separator = ((CsvLayout *)file_header.layout)->dialect.separator;
        file_header.layout->release(file_header.layout);
    }
    free(file_header.error);
    return result;
}

/* Detects the layout of prefixes of `text` that grow by about `step` bytes. Each decided result
   must equal that of the whole text. Returns the size of the shortest prefix with such a result. */
static size_t assert_stable_result(const char *flags, Bytes text, size_t step) {
    RunOptions config = harness_parse_options(flags);
    const DetectionResult expected = detect_layout(&config, text, true);
    assert_true(expected.is_decided);
    size_t first_size = text.size;
    for (size_t size = find_end_of_line(text, 0) + 1; size < text.size;
         size = find_end_of_line(text, size + step) + 1) {
        const DetectionResult actual = detect_layout(&config, bytes_slice(text, 0, size), false);
        if (!actual.is_decided)
            continue;
        first_size = size_min(first_size, size);
        assert_int_equal(actual.start, expected.start);
        assert_int_equal(actual.row_width, expected.row_width);
        assert_int_equal(actual.separator, expected.separator);
        assert_string_equal(actual.error, expected.error);
    }
    cli_free(&config);
    return first_size;
}

TEST(the_header_does_not_depend_on_how_much_has_been_read) {
    Random random = {1};
    size_t early_count = 0;
    for (size_t i = 0; i < 8 * csv_generator_count; i++) {
        const RecordGenerator *generator = &csv_generators[i % csv_generator_count];
        Buffer file = generate_records(&random, generator, 8000, i % 2);
        const size_t size = assert_stable_result(generator->flags, buffer_as_bytes(&file), 150);
        early_count += generator->names && size < file.size;
        buffer_free(&file);
    }
    assert_true(early_count > csv_generator_count);
}

TEST(the_sniffer_reads_a_bounded_sample) {
    static const char *const files[][2] = {{"", "\n"},
                                           {"", " \r\n"},
                                           {"", "# comment\n"},
                                           {"\"title\n", "a,b\n"},
                                           {"a,b\n1,\"", "x,y,z\n"},
                                           {"a\n", "\\\n"}};
    for (size_t i = 0; i < LENGTH_OF(files); i++) {
        Buffer file = {};
        for (append_string(&file, files[i][0]); file.size < 2 * SAMPLE_SIZE;)
            append_string(&file, files[i][1]);
        const size_t step = SAMPLE_SIZE / 2;
        assert_true(assert_stable_result("-c a --backslash", buffer_as_bytes(&file), step) <
                    SAMPLE_SIZE + step);
        buffer_free(&file);
    }
}

/* Files of a few short lines, where the header is most ambiguous. */
TEST(short_files_have_the_header_that_the_reference_finds) {
    static const char *const flags[] = {"-l -c a", "-l -c a -c b --skip-invalid",
                                        "-l -c a --backslash", "-l -F , --header",
                                        "-l -F ; -c b --no-quotes"};
    static const char *const fields[] = {"a",     "b",  "A",       "x",  "y",   "",
                                         "",      "1",  "2020",    "NA", "# a", "#b",
                                         "\"a\"", "\"", "\"x\" y", "\\", " "};
    static const char *const separators[] = {",", ",", ",", ",", ",", ";", "\t"};
    Random random = {1};
    Buffer file = {};
    for (size_t i = 0; i < 20'000; i++) {
        file.size = 0;
        for (size_t line_count = 1 + random_next_below(&random, 6); line_count > 0; line_count--) {
            for (size_t width = 1 + random_next_below(&random, 4); width > 0; width--) {
                append_string(&file, RANDOM_CHOOSE(&random, fields));
                append_string(&file, width > 1 ? RANDOM_CHOOSE(&random, separators) : "\n");
            }
        }
        const bool is_match = compare_extracted_fields(flags[i % LENGTH_OF(flags)],
                                                       kernel_get_best(), buffer_as_bytes(&file));
        if (!is_match)
            print_error("in the file:\n%.*s", (int)file.size, file.data);
        assert_true(is_match);
    }
    buffer_free(&file);
}

static void append_name_row(Buffer *file, const char *prefix, Bytes character) {
    append_string(file, prefix);
    buffer_append(file, character.data, character.size);
    append_string(file, "xyz,n\n");
}

/* The prefilters see raw bytes, and the reference only folded names. */
TEST(the_prefilters_pass_every_spelling_of_a_repeated_header) {
    static const char *const prefixes[] = {"", "a", "ae", "aeo"};
    Buffer file = {};
    Buffer normalized = {};
    Buffer scratch = {};
    for (uint32_t code = ' '; code < 0x10000; code++) {
        constexpr UnicodeProperties CHANGING =
            PROPERTIES_CASE_FOLDING | PROPERTY_NFC_UNSTABLE | PROPERTY_WHITE_SPACE | PROPERTY_BOM;
        if (is_surrogate(code) || !(unicode_get_info(code)->properties & CHANGING))
            continue;
        uint8_t encoded[2][UTF8_MAX_SIZE + PADDING] = {};
        const Bytes folded = {encoded[1], utf8_encode(case_fold_char(code), encoded[1])};
        const Bytes spellings[] = {{encoded[0], utf8_encode(code, encoded[0])},
                                   normalize_nfc(folded, &normalized, &scratch)};
        for (size_t i = 0; i < 2 * LENGTH_OF(prefixes); i++) {
            file.size = 0;
            append_name_row(&file, prefixes[i / 2], spellings[i % 2]);
            append_name_row(&file, prefixes[i / 2], spellings[1 - i % 2]);
            assert_true(
                compare_extracted_fields("-l -c n", kernel_get_best(), buffer_as_bytes(&file)));
        }
    }
    buffer_free(&file);
    buffer_free(&normalized);
    buffer_free(&scratch);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_header_does_not_depend_on_how_much_has_been_read),
        cmocka_unit_test(the_sniffer_reads_a_bounded_sample),
        cmocka_unit_test(short_files_have_the_header_that_the_reference_finds),
        cmocka_unit_test(the_prefilters_pass_every_spelling_of_a_repeated_header),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
