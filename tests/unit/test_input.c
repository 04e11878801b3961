/* Tests of chunking, encoding conversion, line counting and gzip decompression. */
#include "unit.h"

#include "input/encoding.h"
#include "input/inflate.h"
#include "random_text.h"
#include "wcmr/input.h"

#include <fcntl.h>
#include <stdatomic.h>

/* Writes `content` to a file, and returns the concatenation of its chunks. Asserts that each chunk
   ends at a line terminator. */
static Buffer read_in_chunks(Bytes content, size_t chunk_size, const char *encoding_name) {
    int fd = -1;
    char *path = harness_create_file(content, &fd);
    RunOptions run_options = harness_parse_options("-l");
    run_options.input.operands = (const char *const *)&path;
    run_options.input.encoding = encoding_name;
    const InputOptions options = run_derive_input_options(&run_options);
    Input *input = input_new(&options);
    const InputBudget budget = {.chunk_size = chunk_size, .oversize_threshold = 100};
    input_start(input, &budget, &(struct stat){}, false);

    Buffer text = {};
    InputReader *reader = input_reader_new(input);
    for (const Chunk *chunk; (chunk = input_reader_next(reader));) {
        if (text.size > 0 && chunk->text.size > 0)
            assert_true(run_options.tokenizer.delimiters.ascii[text.data[text.size - 1]]);
        buffer_append(&text, chunk->text.data, chunk->text.size);
    }
    input_reader_free(reader);
    assert_true(input_get_totals(input).is_complete);
    assert_int_equal(input_get_totals(input).text_bytes, text.size);
    assert_int_equal(input_get_totals(input).file_count, 1);
    input_free(input);
    cli_free(&run_options);
    close(fd);
    free(path);
    return text;
}

TEST(chunks_end_at_delimiters_and_concatenate_to_the_file) {
    Random random = {1};
    for (size_t chunk_size = MIN_CHUNK_SIZE; chunk_size < 20000; chunk_size += chunk_size / 4) {
        Buffer content = generate_text(&random, 30000);
        content.data[0] = 'a';
        Buffer text = read_in_chunks(buffer_as_bytes(&content), chunk_size, nullptr);
        assert_true(are_bytes_equal(buffer_as_bytes(&text), buffer_as_bytes(&content)));
        buffer_free(&text);
        buffer_free(&content);
    }
}

/* Asserts that `bom` and many copies of `line` convert to as many of `expected_line`. With an odd
   number of bytes or code units in `line`, characters straddle the boundaries between reads. */
static void assert_converts(Bytes bom, Bytes line, const char *encoding, Bytes expected_line) {
    Buffer content = {};
    Buffer expected = {};
    buffer_append(&content, bom.data, bom.size);
    while (content.size < 300000) {
        buffer_append(&content, line.data, line.size);
        buffer_append(&expected, expected_line.data, expected_line.size);
    }
    for (size_t chunk_size = MIN_CHUNK_SIZE + 1; chunk_size < MIB; chunk_size *= 101) {
        Buffer text = read_in_chunks(buffer_as_bytes(&content), chunk_size, encoding);
        assert_true(are_bytes_equal(buffer_as_bytes(&text), buffer_as_bytes(&expected)));
        buffer_free(&text);
    }
    buffer_free(&content);
    buffer_free(&expected);
}

TEST(conversion_handles_characters_that_straddle_reads) {
    assert_converts(TEXT("\xFF\xFE"), TEXT("\x3D\xD8\x00\xDE\n\0"), nullptr, TEXT("😀\n"));
    assert_converts(TEXT("\xFE\xFF"), TEXT("\xD8\x3D\xDE\x00\0\n"), "gbk", TEXT("😀\n"));
    assert_converts(TEXT("\xFF\xFE\0\0"), TEXT("\0\xF6\1\0\n\0\0\0"), nullptr, TEXT("😀\n"));
    assert_converts(TEXT("\0\0\xFE\xFF"), TEXT("\0\1\xF6\0\0\0\0\n"), nullptr, TEXT("😀\n"));
    assert_converts(TEXT(""), TEXT("\xD6\xD0\n"), "gbk", TEXT("中\n"));
    assert_converts(TEXT("\xEF\xBB\xBF"), TEXT("中\n"), "gbk", TEXT("中\n"));
}

/* In these encodings one input character yields several code points, and the repeated lines put
   such a character at every offset. */
TEST(conversion_handles_expanding_characters_at_buffer_ends) {
    Encoding encoding;
    if (!encoding_find("TSCII", &encoding))
        skip();
    assert_converts(TEXT(""), TEXT("\x82\x82\n"), "TSCII", TEXT("ஸ்ரீஸ்ரீ\n"));
    assert_converts(TEXT(""), TEXT("\x82\xF5\x82\xF5  \n"), "SHIFT_JISX0213", TEXT("か゚か゚  \n"));
}

TEST(nul_detection_uses_whole_code_units) {
    Encoding encoding;
    assert_true(encoding_find("utf-16le", &encoding));
    assert_false(encoding_has_nul(encoding, TEXT("a\0\0\x4E")));
    assert_true(encoding_has_nul(encoding, TEXT("a\0\0\0")));
    assert_true(encoding_find("gbk", &encoding));
    assert_true(encoding_has_nul(encoding, TEXT("a\0")));
    assert_false(encoding_find("no such thing", &encoding));
    assert_false(encoding_find("", &encoding));
}

TEST(line_terminators_count_once_at_any_split_offset) {
    const Bytes text =
        TEXT("\na\r\nb\rc\n\nsomething that is long enough to end a block with a CR\r\nd\r");
    FOR_EACH_KERNEL (kernel) {
        for (size_t offset = 0; offset <= text.size; offset++) {
            LineCounter counter = {.terminator_count = 10, .is_after_cr = true};
            line_counter_add(&counter, bytes_slice(text, 0, offset));
            line_counter_add(&counter, bytes_slice(text, offset, text.size));
            assert_int_equal(counter.terminator_count, 16);
        }
    }
}

enum { NUMBERED_LINE_COUNT = 3000, LINE_READER_COUNT = 4 };

typedef struct {
    Input *input;
    atomic_size_t matching_line_count;
} LineNumberCheck;

/* A Task whose context is a LineNumberCheck. Counts the lines that hold their own number. */
static void check_line_numbers(void *context) {
    LineNumberCheck *check = context;
    InputReader *reader = input_reader_new(check->input);
    for (const Chunk *chunk; (chunk = input_reader_next(reader));) {
        uint64_t number = 0;
        for (size_t i = 0; i < chunk->text.size; i++) {
            if (chunk->text.data[i] >= '0') {
                number = 10 * number + (uint64_t)(chunk->text.data[i] - '0');
            } else {
                check->matching_line_count += number == chunk_find_line(chunk, i);
                number = 0;
            }
        }
    }
    input_reader_free(reader);
}

/* Conversion makes the file a stream that cannot be re-read. Some chunks are oversized. */
TEST(concurrent_readers_of_a_stream_get_exact_line_numbers) {
    static const char *const terminators[] = {"\n", "\r\n", "\r"};
    Buffer content = {};
    for (int number = 1; number <= NUMBERED_LINE_COUNT; number++) {
        char *line =
            format_string("%0*d%s", number % 50 ? 1 : 400, number, terminators[number % 3]);
        buffer_append(&content, line, strlen(line));
        free(line);
    }
    int fd = -1;
    char *path = harness_create_file(buffer_as_bytes(&content), &fd);
    const InputOptions options = {.operands = (const char *const *)&path,
                                  .operand_count = 1,
                                  .encoding = "latin1",
                                  .size_limit = MIB,
                                  .has_line_records = true};
    ThreadPool *pool = thread_pool_new(LINE_READER_COUNT);
    for (size_t chunk_size = MIN_CHUNK_SIZE; chunk_size < 2000; chunk_size += chunk_size / 4) {
        lseek(fd, 0, SEEK_SET);
        LineNumberCheck check = {.input = input_new(&options)};
        const InputBudget budget = {.chunk_size = chunk_size, .oversize_threshold = 100};
        input_start(check.input, &budget, &(struct stat){}, false);
        thread_pool_run(pool, check_line_numbers, &check, LINE_READER_COUNT);
        assert_int_equal(check.matching_line_count, NUMBERED_LINE_COUNT);
        input_free(check.input);
    }
    thread_pool_free(pool);
    close(fd);
    free(path);
    buffer_free(&content);
}

static Buffer compress_with_gzip(Bytes text, int level) {
    int fds[2];
    char *input_path = harness_create_file(text, &fds[0]);
    char *output_path = harness_create_file(TEXT(""), &fds[1]);
    char *command = format_string("gzip -%d <&%d >&%d", level, fds[0], fds[1]);
    lseek(fds[0], 0, SEEK_SET);
    for (size_t i = 0; i < 2; i++)
        fcntl(fds[i], F_SETFD, 0);
    assert_int_equal(system(command), 0);
    const Buffer compressed = harness_read_file(fds[1]);
    for (size_t i = 0; i < 2; i++)
        close(fds[i]);
    free(command);
    free(input_path);
    free(output_path);
    return compressed;
}

/* Short texts yield fixed Huffman blocks, random bytes stored blocks, and periodic text matches
   that overlap their output. */
TEST(gzip_decompress_round_trips_and_rejects_corrupt_data) {
    Random random = {3};
    for (size_t size = 0; size < 400000; size += size / 2 + 1) {
        Buffer text = generate_text(&random, size);
        const size_t kind =
            random_next_below(&random, 4); /* 0 is periodic, 1 random, the rest text */
        for (size_t i = 0; i < text.size / 2 && kind < 2; i++)
            text.data[i] = (uint8_t)(kind ? random_next_below(&random, 256) : i % (size % 20 + 1));
        Buffer compressed =
            compress_with_gzip(buffer_as_bytes(&text), 1 + (int)random_next_below(&random, 9));
        Buffer decompressed = {};
        assert_true(gzip_decompress(buffer_as_bytes(&compressed), &decompressed));
        assert_true(are_bytes_equal(buffer_as_bytes(&decompressed), buffer_as_bytes(&text)));
        assert_false(gzip_decompress((Bytes){compressed.data, compressed.size - 1}, &decompressed));
        for (size_t i = 0; i < 20; i++) {
            compressed.data[random_next_below(&random, compressed.size)] ^=
                1 << random_next_below(&random, 8);
            if (gzip_decompress(buffer_as_bytes(&compressed), &decompressed))
                assert_true(
                    are_bytes_equal(buffer_as_bytes(&decompressed), buffer_as_bytes(&text)));
        }
        buffer_free(&decompressed);
        buffer_free(&compressed);
        buffer_free(&text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_end_at_delimiters_and_concatenate_to_the_file),
        cmocka_unit_test(conversion_handles_characters_that_straddle_reads),
        cmocka_unit_test(conversion_handles_expanding_characters_at_buffer_ends),
        cmocka_unit_test(nul_detection_uses_whole_code_units),
        cmocka_unit_test(line_terminators_count_once_at_any_split_offset),
        cmocka_unit_test(concurrent_readers_of_a_stream_get_exact_line_numbers),
        cmocka_unit_test(gzip_decompress_round_trips_and_rejects_corrupt_data),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
