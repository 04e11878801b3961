/* Tests of byte strings and escaping. */
#include "unit.h"

TEST(buffer_preserves_contents_when_it_grows) {
    Buffer buffer = {};
    for (uint32_t i = 0; i < 100000; i++)
        buffer_append(&buffer, &i, sizeof i);
    for (uint32_t i = 0; i < 100000; i++)
        assert_int_equal(((uint32_t *)buffer.data)[i], i);
    buffer_free(&buffer);
}

TEST(find_line_end_returns_first_terminator_from_any_offset) {
    uint8_t bytes[50];
    for (size_t terminator = 0; terminator < sizeof bytes - 1; terminator++) {
        memset(bytes, 'a', sizeof bytes);
        bytes[terminator] = terminator % 3 ? '\n' : '\r';
        bytes[sizeof bytes - 1] = '\n';
        for (size_t size = 0; size < sizeof bytes; size++)
            for (size_t offset = 0; offset <= sizeof bytes; offset++)
                assert_int_equal(bytes_find_line_end((Bytes){bytes, size}, offset),
                                 offset <= terminator ? size_min(terminator, size) : size);
    }
}

TEST(escape_text_escapes_and_truncates) {
    char text[64];
    escape_text(TEXT("a\t\033\0\x7F\xC2\x9B\xFF\u200Fé"), text, sizeof text);
    assert_string_equal(text, "a\\t\\x1b\\x00\\x7f\\u009b\\xff\\u200fé");
    escape_text(TEXT("abcdefgh"), text, 8);
    assert_string_equal(text, "abcd...");
}

TEST(needs_escape_matches_unicode_properties) {
    for (uint32_t code = 0; code < CODE_POINT_LIMIT; code++)
        assert_int_equal(needs_escape(code),
                         !!(unicode_get_info(code)->properties &
                            (PROPERTY_CONTROL | PROPERTY_BIDI_CONTROL | PROPERTY_INVALID)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffer_preserves_contents_when_it_grows),
        cmocka_unit_test(find_line_end_returns_first_terminator_from_any_offset),
        cmocka_unit_test(escape_text_escapes_and_truncates),
        cmocka_unit_test(needs_escape_matches_unicode_properties),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
