/* Fuzzes the count file parser. --merge must preserve the sum of the valid lines, and be
   idempotent. */
#include "fuzz.h"
#include "records/parser.h"

#include "wcmr/records.h"

/* Appends the lines of `text` that parse to `valid_lines`, and returns the sum of their counts.
   Skips a line whose count would overflow the sum. */
static uint64_t copy_valid_lines(Bytes text, Buffer *valid_lines) {
    uint64_t sum = 0;
    for (size_t start = 0, end = 0; start < text.size; start = ++end) {
        while (end < text.size && text.data[end] != '\n' && text.data[end] != '\r')
            end++;
        Word word;
        if (count_file_parse_line(bytes_slice(text, start, end), &word) ||
            word.count > UINT64_MAX - sum)
            continue;
        sum += word.count;
        buffer_append(valid_lines, text.data + start, size_min(end + 1, text.size) - start);
    }
    return sum;
}

static Buffer run_merge(const Buffer *count_file, const Budget *budget) {
    RunOptions options = harness_parse_options("--merge --raw");
    const Bytes text = buffer_as_bytes(count_file);
    const Buffer output = harness_run(&options, budget, &text, 1, false).output;
    cli_free(&options);
    return output;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Budget budget = fuzz_make_budget(size % 100);
    Buffer valid_lines = {};
    const uint64_t sum = copy_valid_lines((Bytes){data, size}, &valid_lines);
    Buffer merged = run_merge(&valid_lines, &budget);
    Buffer merged_twice = run_merge(&merged, &budget);
    require(are_bytes_equal(buffer_as_bytes(&merged), buffer_as_bytes(&merged_twice)));

    valid_lines.size = 0;
    require(copy_valid_lines(buffer_as_bytes(&merged), &valid_lines) == sum);
    require(valid_lines.size == merged.size);

    buffer_free(&valid_lines);
    buffer_free(&merged);
    buffer_free(&merged_twice);
    return 0;
}
