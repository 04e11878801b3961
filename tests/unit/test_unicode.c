/* Tests of UTF-8 decoding and validation, normalization and case folding. */
#include "unit.h"

#include "random_text.h"
#include "wcmr/unicode.h"

TEST(utf8_round_trips_every_code_point) {
    for (uint32_t code = 0; code < CODE_POINT_LIMIT; code++) {
        uint8_t bytes[UTF8_MAX_SIZE];
        const size_t size = utf8_encode(code, bytes);
        const DecodedChar c = utf8_decode((Bytes){bytes, size}, 0);
        assert_int_equal(c.code, is_surrogate(code) ? INVALID_BYTE_BASE + 0xED : code);
        if (!is_surrogate(code))
            assert_int_equal(utf8_decode_before((Bytes){bytes, size}, size).code, code);
        if (size > 1)
            assert_int_equal(utf8_decode((Bytes){bytes, size - 1}, 0).code,
                             INVALID_BYTE_BASE + bytes[0]);
    }
}

TEST(invalid_bytes_decode_backwards_one_at_a_time) {
    assert_int_equal(utf8_decode_before(TEXT("é\x80"), 3).code, INVALID_BYTE_BASE + 0x80);
    assert_int_equal(utf8_decode_before(TEXT("\xE4\xB8"), 2).code, INVALID_BYTE_BASE + 0xB8);
    assert_int_equal(utf8_decode_before(TEXT("\xE4é"), 3).code, U'é');
}

TEST(overlong_truncated_and_out_of_range_sequences_are_invalid) {
    static const char *const invalid[] = {"\xC0\x80",
                                          "\xC1\xBF",
                                          "\xE0\x9F\xBF",
                                          "\xF0\x8F\xBF\xBF",
                                          "\xF4\x90\x80\x80",
                                          "\xF5\x80\x80\x80",
                                          "\xF8\x90\x80\x80",
                                          "\xFF\x80\x80\x80",
                                          "\x80",
                                          "\xC3(",
                                          "\xE4\xB8(",
                                          "\xF0\x90\x80("};
    for (size_t i = 0; i < LENGTH_OF(invalid); i++) {
        const DecodedChar c = utf8_decode(bytes_from_string(invalid[i]), 0);
        assert_int_equal(c.size, 1);
        assert_int_equal(c.code, INVALID_BYTE_BASE + (uint8_t)invalid[i][0]);
    }
}

TEST(scan_properties_decodes_across_a_vector_boundary) {
    const UnicodeProperties requested = PROPERTY_INVALID | PROPERTY_WHITE_SPACE |
                                        PROPERTY_NFC_UNSTABLE | PROPERTIES_INVISIBLE |
                                        PROPERTY_HAS_COMPATIBILITY_FORM;
    for (uint32_t code = 0x80; code < 0x11000; code++) {
        for (size_t prefix_size = 13; prefix_size <= 16; prefix_size++) {
            uint8_t bytes[32 + PADDING];
            memset(bytes, 0x80, sizeof bytes);
            memset(bytes, 'a', prefix_size);
            const Bytes text = {bytes, prefix_size + utf8_encode(code, bytes + prefix_size)};
            const UnicodeProperties properties = unicode_get_info(code)->properties;
            assert_int_equal(unicode_scan_properties(text, requested), properties & requested);
            assert_int_equal(unicode_scan_properties(text, PROPERTIES_CASE_FOLDING),
                             properties & PROPERTIES_CASE_FOLDING);
            assert_true(
                unicode_scan_properties(bytes_slice(text, 0, text.size - 1), PROPERTY_INVALID));
        }
    }
}

TEST(scan_properties_reports_combining_marks_only_if_unordered) {
    assert_false(unicode_scan_properties(TEXT("x\u032F\u0305"), PROPERTY_COMBINING));
    assert_true(unicode_scan_properties(TEXT("x\u0305\u032F"), PROPERTY_COMBINING));
}

TEST(marks_and_jamo_are_composed) {
    Buffer output = {};
    Buffer scratch = {};
    assert_bytes_equal(normalize_nfc(TEXT("A\u0301\u0323"), &output, &scratch),
                       TEXT("\u1EA0\u0301"));
    assert_bytes_equal(normalize_nfc(TEXT("\u1100\u1161\u11A8"), &output, &scratch), TEXT("각"));
    buffer_free(&output);
    buffer_free(&scratch);
}

TEST(case_folding_restores_final_sigma) {
    Buffer output = {};
    assert_bytes_equal(case_fold_text(TEXT("ΣΑΣΣ ς 1Σ αςα ΑΣ1"), &output),
                       TEXT("σασς σ 1σ ασα ας1"));
    assert_bytes_equal(case_fold_text(TEXT("Α\u0331Σ\u0331"), &output), TEXT("α\u0331ς\u0331"));
    assert_bytes_equal(case_fold_text(TEXT("ΑΣ\u0331Α ΑΣ\u0345"), &output), TEXT("ασ\u0331α ασι"));
    buffer_free(&output);
}

/* case_fold_text() sizes its output by this bound. */
TEST(no_character_grows_by_more_than_half_when_folded) {
    for (uint32_t code = 0; code < CODE_POINT_LIMIT; code++) {
        uint8_t bytes[UTF8_MAX_SIZE];
        const size_t size = utf8_encode(code, bytes);
        assert_true(utf8_encode(case_fold_char(code), bytes) <= size + size / 2);
    }
}

TEST(trim_and_count_operate_on_code_points) {
    assert_bytes_equal(unicode_trim(TEXT(" \u00A0a b\u3000\t"), false), TEXT("a b"));
    assert_bytes_equal(unicode_trim(TEXT(" \u00A0a\t"), true), TEXT("\u00A0a"));
    assert_bytes_equal(unicode_trim(TEXT(" \u00A0\xFF\t"), false), TEXT("\u00A0\xFF"));
    assert_int_equal(unicode_trim(TEXT("  "), false).size, 0);
    assert_int_equal(unicode_count_code_points(TEXT("a中😀\xE4\xB8")), 5);
}

static void assert_malformed_offset(Bytes text, bool allows_nul, size_t expected) {
    FOR_EACH_KERNEL (kernel)
        assert_int_equal(unicode_find_malformed(text, allows_nul), expected);
}

static void assert_validator_matches_decoder(Bytes text, bool allows_nul) {
    size_t offset = 0;
    for (DecodedChar c; offset < text.size; offset += c.size) {
        c = utf8_decode(text, offset);
        if (is_surrogate(c.code) || (c.code == 0 && !allows_nul))
            break;
    }
    assert_malformed_offset(text, allows_nul, offset);
}

/* Each pair of bytes, followed by 0 to 2 continuation bytes, reaches every lookup table entry. */
TEST(find_malformed_matches_the_decoder_on_every_byte_pair) {
    Random random = {1};
    uint8_t bytes[140];
    for (unsigned pair = 0; pair <= UINT16_MAX; pair++) {
        for (size_t continuation_count = 0; continuation_count <= 2; continuation_count++) {
            memset(bytes, 'a', sizeof bytes);
            uint8_t *sequence = bytes + random_next_below(&random, 72);
            sequence[0] = (uint8_t)(pair >> 8);
            sequence[1] = (uint8_t)pair;
            memset(sequence + 2, 0x80, continuation_count);
            assert_validator_matches_decoder((Bytes){bytes, sizeof bytes},
                                             random_next_below(&random, 2));
        }
    }
}

TEST(find_malformed_detects_a_truncated_character_before_long_ascii) {
    static const char *const truncated[] = {"\xC3", "\xE4\xB8", "\xF0\x90\x80"};
    uint8_t bytes[1024];
    for (size_t i = 0; i < LENGTH_OF(truncated); i++) {
        for (size_t offset = 0; offset + strlen(truncated[i]) <= sizeof bytes; offset++) {
            memset(bytes, 'a', sizeof bytes);
            memcpy(bytes + offset, truncated[i], bytes_from_string(truncated[i]).size);
            assert_malformed_offset((Bytes){bytes, sizeof bytes}, false, offset);
        }
    }
}

TEST(find_malformed_locates_an_error_at_any_offset) {
    static const char *const valid[] = {"a",      " ",          "é",         "\u0800",
                                        "\uD7FF", "\U00010000", "\U0010FFFF"};
    static const char *const malformed[] = {"\x80",
                                            "\xC1\xBF",
                                            "\xC3",
                                            "\xE0\x9F\xBF",
                                            "\xE4\xB8",
                                            "\xED\xA0\x80",
                                            "\xF0\x8F\xBF\xBF",
                                            "\xF0\x90\x80",
                                            "\xF4\x90\x80\x80",
                                            "\xF5\x80\x80\x80",
                                            ""};
    Random random = {2};
    Buffer text = {};
    for (size_t prefix_size = 0; prefix_size < 600; prefix_size++) {
        for (size_t i = 0; i < LENGTH_OF(malformed); i++) {
            const size_t alphabet_size = 1 + random_next_below(&random, LENGTH_OF(valid));
            for (text.size = 0; text.size < prefix_size;) {
                const char *next = valid[random_next_below(&random, alphabet_size)];
                buffer_append(&text, next, strlen(next));
            }
            buffer_append(&text, "\n", prefix_size > 0);
            assert_malformed_offset(buffer_as_bytes(&text), false, text.size);
            const size_t error_offset = text.size;

            const Bytes sequence = {(const uint8_t *)malformed[i],
                                    size_max(strlen(malformed[i]), 1)};
            buffer_append(&text, sequence.data, sequence.size);
            for (size_t suffix_size = random_next_below(&random, 400); suffix_size > 0;
                 suffix_size--)
                buffer_append(&text, "\n", 1);
            assert_malformed_offset(buffer_as_bytes(&text), false, error_offset);
            assert_malformed_offset(buffer_as_bytes(&text), true,
                                    *malformed[i] ? error_offset : text.size);
        }
    }
    buffer_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(utf8_round_trips_every_code_point),
        cmocka_unit_test(invalid_bytes_decode_backwards_one_at_a_time),
        cmocka_unit_test(overlong_truncated_and_out_of_range_sequences_are_invalid),
        cmocka_unit_test(scan_properties_decodes_across_a_vector_boundary),
        cmocka_unit_test(scan_properties_reports_combining_marks_only_if_unordered),
        cmocka_unit_test(marks_and_jamo_are_composed),
        cmocka_unit_test(case_folding_restores_final_sigma),
        cmocka_unit_test(no_character_grows_by_more_than_half_when_folded),
        cmocka_unit_test(trim_and_count_operate_on_code_points),
        cmocka_unit_test(find_malformed_matches_the_decoder_on_every_byte_pair),
        cmocka_unit_test(find_malformed_detects_a_truncated_character_before_long_ascii),
        cmocka_unit_test(find_malformed_locates_an_error_at_any_offset),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
