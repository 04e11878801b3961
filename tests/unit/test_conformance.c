/* test_conformance DIRECTORY: checks against the Unicode Character Database in DIRECTORY, which
   must be of UNICODE_VERSION. Skipped if the argument is missing or empty. */
#include "unit.h"

#include "wcmr/unicode.h"

#include <stdio.h>

enum { LINE_SIZE = 4096, STATUS_SKIPPED = 77 };

static FILE *open_data_file(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file)
        fail_errno(path);
    return file;
}

/* Reads the next line that holds data, without its comment. */
static bool read_data_line(FILE *file, char line[LINE_SIZE]) {
    while (fgets(line, LINE_SIZE, file)) {
        line[strcspn(line, "#@\n")] = '\0';
        if (*line)
            return true;
    }
    return false;
}

/* Parses hexadecimal code points at `*cursor`, advances it, and appends them as UTF-8. */
static void append_codes(Buffer *text, char **cursor) {
    for (char *end = nullptr;; *cursor = end) {
        const uint32_t code = (uint32_t)strtoul(*cursor, &end, 16);
        if (end == *cursor)
            return;
        uint8_t *output = buffer_reserve(text, UTF8_MAX_SIZE);
        text->size += utf8_encode(code, output);
    }
}

static void assert_normalizes(const Buffer *text, const Buffer *expected) {
    static Buffer output;
    static Buffer scratch;
    assert_bytes_equal(normalize_nfc(buffer_as_bytes(text), &output, &scratch),
                       buffer_as_bytes(expected));
    /* The tokenizer skips normalization when this quick check passes. */
    if (!unicode_scan_properties(buffer_as_bytes(text), PROPERTY_NFC_UNSTABLE | PROPERTY_COMBINING))
        assert_bytes_equal(buffer_as_bytes(text), buffer_as_bytes(expected));
}

static void set_to_char(Buffer *text, uint32_t code) {
    text->size = 0;
    text->size = utf8_encode(code, buffer_reserve(text, UTF8_MAX_SIZE));
}

TEST(segmentation_passes_word_break_test) {
    FILE *file = open_data_file("auxiliary/WordBreakTest.txt");
    size_t case_count = 0;
    for (char line[LINE_SIZE]; read_data_line(file, line); case_count++) {
        Buffer text = {};
        size_t ends[64];
        size_t end_count = 0;
        for (char *cursor = line + strlen("÷"); strlen(cursor) > strlen("÷");
             cursor += strlen(" ÷")) {
            append_codes(&text, &cursor);
            if (strncmp(cursor, " ÷", strlen(" ÷")) == 0)
                ends[end_count++] = text.size;
        }
        Segment segments[64];
        Segmenter segmenter = segmenter_new(buffer_as_bytes(&text), RULES_STANDARD, nullptr, 0);
        assert_int_equal(segmenter_next(&segmenter, segments, LENGTH_OF(segments)), end_count);
        for (size_t i = 0; i < end_count; i++)
            assert_int_equal(segments[i].end, ends[i]);
        buffer_free(&text);
    }
    fclose(file);
    assert_int_equal(case_count, 1944);
}

TEST(nfc_passes_normalization_test) {
    static bool is_listed[CODE_POINT_LIMIT];
    static Buffer columns[5]; /* source, NFC, NFD, NFKC, NFKD */
    FILE *file = open_data_file("NormalizationTest.txt");
    size_t case_count = 0;
    for (char line[LINE_SIZE]; read_data_line(file, line); case_count++) {
        char *cursor = line;
        for (size_t i = 0; i < LENGTH_OF(columns); i++, cursor++) {
            columns[i].size = 0;
            append_codes(&columns[i], &cursor);
        }
        for (size_t i = 0; i < LENGTH_OF(columns); i++)
            assert_normalizes(&columns[i], &columns[i < 3 ? 1 : 3]);
        const DecodedChar first = utf8_decode(buffer_as_bytes(&columns[0]), 0);
        is_listed[first.code] |= first.size == columns[0].size;
    }
    fclose(file);
    assert_int_equal(case_count, 20171);

    for (uint32_t code = 0; code < CODE_POINT_LIMIT; code++) {
        set_to_char(&columns[0], code);
        if (!is_listed[code] && !is_surrogate(code))
            assert_normalizes(&columns[0], &columns[0]);
    }
}

static void assert_folds(uint32_t code, uint32_t expected) {
    assert_int_equal(case_fold_char(code), expected);
    /* The tokenizer relies on the properties to skip case folding, and NFC after it. */
    const UnicodeProperties properties = unicode_get_info(code)->properties;
    assert_true(code == expected || properties & PROPERTIES_CASE_FOLDING);
    assert_false(unicode_get_info(expected)->properties & ~properties &
                 (PROPERTY_NFC_UNSTABLE | PROPERTY_COMBINING));
}

TEST(case_folding_matches_the_database) {
    static uint32_t folded[CODE_POINT_LIMIT];
    FILE *file = open_data_file("CaseFolding.txt");
    size_t case_count = 0;
    for (char line[LINE_SIZE]; read_data_line(file, line);) {
        char *cursor = nullptr;
        const uint32_t code = (uint32_t)strtoul(line, &cursor, 16);
        if (cursor[2] != 'C' && cursor[2] != 'S') /* the others are full and Turkic foldings */
            continue;
        folded[code] = (uint32_t)strtoul(cursor + strlen("; C;"), nullptr, 16);
        case_count++;
    }
    fclose(file);
    assert_int_equal(case_count, 1533);

    folded[U'İ'] = 'i';
    for (uint32_t code = 0; code < CODE_POINT_LIMIT; code++)
        assert_folds(code, folded[code] ? folded[code] : code);
}

TEST(compatibility_forms_match_the_database) {
    static Buffer expected;
    /* Each line is a character and its form, without tatweel and with s for long s. */
    FILE *file = popen("grep -E '^FB0[0-6];|;<(wide|narrow|initial|medial|final|isolated)>' "
                       "UnicodeData.txt | cut -d ';' -f 1,6 | grep -v ' 0020' | "
                       "sed 's/;<.*>//; s/ 0640//; s/ 017F/ 0073/'",
                       "r");
    if (!file)
        fail_errno("popen");
    size_t case_count = 0;
    for (char line[LINE_SIZE]; read_data_line(file, line); case_count++) {
        char *cursor = nullptr;
        const uint32_t code = (uint32_t)strtoul(line, &cursor, 16);
        expected.size = 0;
        append_codes(&expected, &cursor);
        uint8_t form[COMPATIBILITY_FORM_MAX_SIZE];
        assert_true(unicode_get_info(code)->properties & PROPERTY_HAS_COMPATIBILITY_FORM);
        assert_bytes_equal((Bytes){form, unicode_get_compatibility_form(code, form)},
                           buffer_as_bytes(&expected));
    }
    assert_int_equal(pclose(file), 0);

    size_t form_count = 0;
    for (uint32_t code = 0; code < CODE_POINT_LIMIT; code++)
        form_count +=
            code != U'’' && unicode_get_info(code)->properties & PROPERTY_HAS_COMPATIBILITY_FORM;
    assert_int_equal(form_count, case_count);
    assert_int_equal(case_count, 947);
}

int main(int argc, char **argv) {
    if (argc < 2 || !*argv[1]) {
        puts("skipped what needs: UNICODE_DATA, a directory with the Unicode " UNICODE_VERSION
             " database");
        return STATUS_SKIPPED;
    }
    if (chdir(argv[1]) < 0)
        fail_errno(argv[1]);
    if (system("grep -qs CaseFolding-" UNICODE_VERSION " CaseFolding.txt") != 0)
        fail(argv[1], "does not hold the Unicode " UNICODE_VERSION " database");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(segmentation_passes_word_break_test),
        cmocka_unit_test(nfc_passes_normalization_test),
        cmocka_unit_test(case_folding_matches_the_database),
        cmocka_unit_test(compatibility_forms_match_the_database),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
