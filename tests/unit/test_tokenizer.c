/* Unit tests of the scanner, the quick check, the analyzer and the normalizer. */
#include "unit.h"

#include "tokenizer/normalize.h"
#include "tokenizer/quick_check.h"
#include "wcmr/simd.h"
#include "wcmr/tokenizer.h"

/* Compares the raw tokens that each kernel finds in `text` with those of a bytewise loop. */
static void assert_scan_matches_scalar(const CharSet *delimiters, Bytes text) {
    FOR_EACH_KERNEL (kernel) {
        Scanner scanner = scanner_new(text);
        Span tokens[BATCH_SIZE + 1];
        tokens[BATCH_SIZE].start = UINT32_MAX; /* detects a write past the batch */
        size_t offset = 0;
        for (size_t count; (count = scanner_next(delimiters, &scanner, tokens)) > 0;) {
            assert_int_equal(tokens[BATCH_SIZE].start, UINT32_MAX);
            for (size_t i = 0; i < count; i++) {
                while (offset < text.size && delimiters->ascii[text.data[offset]])
                    offset++;
                assert_int_equal(tokens[i].start, offset);
                while (offset < text.size && !delimiters->ascii[text.data[offset]])
                    offset++;
                assert_int_equal(tokens[i].end, offset);
                assert_true(tokens[i].start < tokens[i].end);
            }
        }
        for (; offset < text.size; offset++)
            assert_true(delimiters->ascii[text.data[offset]]);
    }
}

TEST(scanner_finds_tokens_of_every_length_and_alignment) {
    const CharSet delimiters = charset_from_ascii("\n\r");
    uint8_t text[200 + PADDING];
    for (size_t start = 0; start <= 66; start++) {
        for (size_t end = start; end <= start + 130; end++) {
            memset(text, 'a', sizeof text);
            memset(text, '\n', start);
            assert_scan_matches_scalar(&delimiters, (Bytes){text, end});
            text[end] = '\r';
            assert_scan_matches_scalar(&delimiters, (Bytes){text, end + 2});
        }
    }
}

TEST(scanner_accepts_every_ascii_delimiter) {
    uint8_t text[256 + PADDING] = {};
    for (size_t i = 0; i < 256; i++)
        text[i] = (uint8_t)i;
    for (uint32_t code = 0; code < 0x80; code++) {
        CharSet delimiters = charset_from_ascii("\n\r");
        charset_add(&delimiters, code);
        assert_scan_matches_scalar(&delimiters, (Bytes){text, 256});
    }
}

TEST(scanner_resumes_across_batches_and_windows) {
    enum { SIZE = 300000 };
    static const size_t periods[] = {2, 3, 257, 65535, 65536, 65537, 140000};
    static uint8_t text[SIZE + PADDING];
    const CharSet delimiters = charset_from_ascii("\n\r");
    for (size_t i = 0; i < 2 * LENGTH_OF(periods); i++) {
        for (size_t offset = 0; offset < SIZE; offset++)
            text[offset] = (offset % periods[i / 2] == 0) == i % 2 ? '\n' : 'a';
        assert_scan_matches_scalar(&delimiters, (Bytes){text, SIZE});
    }
}

/* The scanner selects its sparse variant from the previous window, so a dense one may follow. */
TEST(scanner_stays_within_the_batch_when_sparse_text_turns_dense) {
    enum { SPARSE_SIZE = 65536, SIZE = SPARSE_SIZE + 4096 };
    static uint8_t text[SIZE + PADDING];
    const CharSet delimiters = charset_from_ascii("\n\r");
    for (size_t dense_start = SPARSE_SIZE; dense_start <= SPARSE_SIZE + 64; dense_start++) {
        for (size_t offset = 0; offset < SIZE; offset++)
            text[offset] = offset >= dense_start && offset % 2 == 0 ? 'a' : '\n';
        assert_scan_matches_scalar(&delimiters, (Bytes){text, SIZE});
    }
}

/* A WordCallback that appends each word and "|" to the Buffer `context`. */
static void join_words(void *context, Word *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(words[i].count, 5);
        buffer_append(context, words[i].bytes, words[i].length);
        buffer_append(context, "|", 1);
    }
}

static void assert_batch_words(const char *flags, Word *tokens, size_t count, Bytes expected) {
    RunOptions options = harness_parse_options(flags);
    Buffer joined = {};
    TokenAnalyzer *analyzer = analyzer_new(&options.tokenizer, join_words, &joined);
    join_words(&joined, tokens, analyzer_process_batch(analyzer, tokens, count));
    analyzer_flush(analyzer);
    analyzer_free(analyzer);
    assert_bytes_equal(buffer_as_bytes(&joined), expected);
    buffer_free(&joined);
    cli_free(&options);
}

static void assert_token_words(const char *flags, Bytes token, Bytes expected) {
    Word word = word_make(token, 5);
    assert_batch_words(flags, &word, 1, expected);
}

TEST(analyzer_gives_each_word_the_count_of_its_raw_token) {
    assert_token_words("", TEXT("a\u00A0e\u0301\uFEFFb"), TEXT("a|éb|"));
    assert_token_words("-i", TEXT("Straße"), TEXT("straße|"));
    assert_token_words("-i", TEXT("A\xFF\u00A0B"), TEXT("A\xFF\u00A0B|"));
    assert_token_words("-i --raw", TEXT("AÉ\xFF"), TEXT("aÉ\xFF|"));
    assert_token_words("-w", TEXT("(it’s_)so\u00ADft:3.14,😀"), TEXT("it's|soft|3.14|"));
    assert_token_words("-w", TEXT("ไทยabc"), TEXT("ไทย|abc|"));
    assert_token_words("-w", TEXT("か\u3099中カナ。"), TEXT("が|カナ|中|"));
    assert_token_words("-m", TEXT("e\u0301\u00A0\uFEFF"), TEXT("e\u0301\u00A0\uFEFF|"));
}

TEST(analyzer_treats_nul_as_an_ordinary_character) {
    assert_token_words("", TEXT("a\0b"), TEXT("a\0b|"));
    assert_token_words("-i", TEXT("A\0É"), TEXT("a\0é|"));
    assert_token_words("-w", TEXT("a\0b"), TEXT("a|b|"));
}

TEST(analyzer_strips_ansi_escapes_from_tokens_larger_than_its_buffer) {
    static const size_t lengths[] = {1, 9000, 9000, 40000, 2};
    Buffer line = {};
    Buffer expected = {};
    Word tokens[LENGTH_OF(lengths)];
    buffer_reserve(&line, 100000);
    for (size_t i = 0; i < LENGTH_OF(lengths); i++) {
        const size_t start = line.size;
        buffer_append(&line, "\033[m", 3);
        for (size_t j = 0; j < lengths[i]; j++) {
            buffer_append(&line, &"abcde"[i], 1);
            buffer_append(&expected, &"abcde"[i], 1);
        }
        buffer_append(&expected, "|", 1);
        tokens[i] = word_make(bytes_slice(buffer_as_bytes(&line), start, line.size), 5);
    }
    assert_batch_words("-l", tokens, LENGTH_OF(tokens), buffer_as_bytes(&expected));
    buffer_free(&line);
    buffer_free(&expected);
}

/* Otherwise `wc-mr -i | wc-mr -mi` would change the rows. */
TEST(case_folding_is_idempotent) {
    static const uint32_t suffix_codes[] = {'a',   U'Σ',  0x301, 0x304, 0x307, 0x308,
                                            0x30C, 0x313, 0x323, 0x342, 0x345};
    const size_t count = LENGTH_OF(suffix_codes);
    TokenNormalizer text_normalizer = normalizer_new(&(TokenizerOptions){.ignores_case = true});
    TokenNormalizer count_file_normalizer =
        normalizer_new(&(TokenizerOptions){.ignores_case = true, .is_count_file = true});
    for (uint32_t code = 0; code < CODE_POINT_LIMIT; code++) {
        if (!(unicode_get_info(code)->properties & (PROPERTIES_CASE_FOLDING | PROPERTY_DECOMPOSES)))
            continue;
        for (size_t pair = 0; pair < count * count; pair++) {
            uint8_t text[3 * UTF8_MAX_SIZE + PADDING] = {};
            size_t size = utf8_encode(code, text);
            size += utf8_encode(suffix_codes[pair / count], text + size);
            size += utf8_encode(suffix_codes[pair % count], text + size);
            const Bytes folded = normalize_word(&text_normalizer, (Bytes){text, size},
                                                text_normalizer.relevant_properties);
            assert_bytes_equal(normalize_word(&count_file_normalizer, folded,
                                              count_file_normalizer.relevant_properties),
                               folded);
        }
    }
    normalizer_free(&text_normalizer);
    normalizer_free(&count_file_normalizer);
}

static bool fails_quick_check(const QuickCheck *check, Bytes text) {
    uint16_t failed_indexes[BATCH_SIZE + PADDING];
    const Word word = word_make(text, 1);
    return quick_check_find_failures(check, &word, 1, failed_indexes) == 1;
}

/* The byte patterns in quick_check.c must agree with the Unicode tables, at any block alignment.
   A truncated character and an extra continuation byte must fail. */
TEST(quick_check_passes_no_character_that_analysis_changes) {
    FOR_EACH_KERNEL (kernel) {
        for (int ignores_case = 0; ignores_case <= 1; ignores_case++) {
            const TokenizerOptions options = {.ignores_case = ignores_case, .trims = true};
            const QuickCheck check = quick_check_new(&options);
            const UnicodeProperties relevant_properties =
                normalizer_new(&options).relevant_properties;
            size_t pass_count = 0;
            for (uint32_t code = 0x80; code < 0x11000; code++) {
                uint8_t bytes[2 * BLOCK_SIZE + PADDING];
                const size_t prefix_size = (size_t[]){0, 59, 60, 61, 62, 63, 64}[code % 7];
                memset(bytes, 0x80, sizeof bytes);
                memset(bytes, 'a', prefix_size);
                const Bytes text = {bytes, prefix_size + utf8_encode(code, bytes + prefix_size)};
                pass_count += !fails_quick_check(&check, text);
                assert_true(fails_quick_check(&check, text) ||
                            !(unicode_get_info(code)->properties & relevant_properties));
                assert_true(fails_quick_check(&check, (Bytes){bytes, text.size - 1}));
                assert_true(fails_quick_check(&check, (Bytes){bytes, text.size + 1}));
            }
            assert_uint_in_range(pass_count, 33000, 34000);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scanner_finds_tokens_of_every_length_and_alignment),
        cmocka_unit_test(scanner_accepts_every_ascii_delimiter),
        cmocka_unit_test(scanner_resumes_across_batches_and_windows),
        cmocka_unit_test(scanner_stays_within_the_batch_when_sparse_text_turns_dense),
        cmocka_unit_test(analyzer_gives_each_word_the_count_of_its_raw_token),
        cmocka_unit_test(analyzer_treats_nul_as_an_ordinary_character),
        cmocka_unit_test(analyzer_strips_ansi_escapes_from_tokens_larger_than_its_buffer),
        cmocka_unit_test(case_folding_is_idempotent),
        cmocka_unit_test(quick_check_passes_no_character_that_analysis_changes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
