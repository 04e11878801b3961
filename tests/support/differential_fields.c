/* Runs the product and the reference on the same records, and compares their results. */
#include "differential_fields.h"

#include "random_records.h"
#include "reference_fields.h"
#include "reference_options.h"
#include "wcmr/records.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void append_text(void *buffer, Bytes text) {
    buffer_append(buffer, text.data, text.size);
}

/* The product's counterpart of reference_extract_fields(), with the same results. */
static uint64_t parse_as_one_chunk(const RecordOptions *options, Bytes text, Buffer *fields,
                                   RecordTotals *totals) {
    FileHeader header = {.lines = text, .is_last_attempt = true};
    if (options->format->detect_layout && !options->format->detect_layout(options, &header))
        abort();
    RecordParser *parser =
        record_parser_new(options, (RecordSink){.consume_text = append_text, .context = fields});
    const Chunk chunk = {
        .text = bytes_slice(text, header.start, header.error ? header.start : text.size),
        .layout = header.layout};
    ParseResult result = record_parser_run(parser, &chunk);
    const bool is_malformed = header.error || result.error;
    for (size_t i = 0; i < RECORD_WARNING_COUNT; i++)
        result.stats.warnings[i].first_offset += header.start;
    reference_add_stats(totals, &result.stats, text);
    record_parser_free(parser);
    if (header.layout)
        header.layout->release(header.layout);
    free(header.error);
    return is_malformed ? find_line_number(text, header.start + result.error_offset) : 0;
}

/* Normalizes extracted fields in place: empty ones are never counted, and the reference writes each
   LF before its field and not after it. */
static Bytes remove_empty_lines(Buffer *text) {
    size_t size = 0;
    for (size_t offset = 0; offset < text->size; offset++)
        if (text->data[offset] != '\n' || (size > 0 && text->data[size - 1] != '\n'))
            text->data[size++] = text->data[offset];
    return (Bytes){text->data, size - (size > 0 && text->data[size - 1] == '\n')};
}

static int compare_byte_values(const void *left, const void *right) {
    return *(const uint8_t *)left - *(const uint8_t *)right;
}

bool compare_extracted_fields(const char *flags, Kernel kernel, Bytes text) {
    RunOptions config = harness_parse_options(flags);
    active_kernel = kernel;
    config.quiet = true;
    ReferenceOptions reference = reference_parse_options(flags);
    /* The byte that replaces a line break is internal. Whole runs check its effect. */
    reference.config.fields.line_break = config.records.line_break;
    const Bytes records = reference_skip_file_prefix(&reference.config, text);
    Buffer padded = {};
    Buffer actual = {};
    Buffer expected = {};
    buffer_append(&padded, records.data, records.size);
    for (size_t i = 0; i < PADDING; i++) /* syntax bytes, which expose a read past the end */
        padded.data[padded.size + i] = (uint8_t)"\"\\u0\n,]\t "[(i + text.size) % 9];
    RecordTotals totals = {};
    RecordTotals expected_totals = {};
    const uint64_t line =
        parse_as_one_chunk(&config.records, buffer_as_bytes(&padded), &actual, &totals);
    const uint64_t expected_line =
        reference_extract_fields(&reference.config, text, &expected, &expected_totals);
    const Bytes fields[] = {remove_empty_lines(&actual), remove_empty_lines(&expected)};
    /* The order of a row's fields is unspecified, so compare the bytes as multisets. */
    for (size_t i = 0; i < 2 && config.records.numbers.count + config.records.names.count > 1; i++)
        if (fields[i].size > 0)
            qsort((void *)fields[i].data, fields[i].size, 1, compare_byte_values);
    const bool is_match =
        line == expected_line && (line > 0 || are_bytes_equal(fields[0], fields[1]));
    if (!is_match)
        fprintf(stderr, "%s: the fields differ; error line %" PRIu64 ", expected %" PRIu64 "\n",
                flags, line, expected_line);
    buffer_free(&padded);
    buffer_free(&actual);
    buffer_free(&expected);
    reference_free_options(&reference);
    cli_free(&config);
    return is_match && (line > 0 || compare_record_totals(flags, totals, expected_totals));
}

static uint64_t find_expected_error_line(const char *flags, Bytes text) {
    ReferenceOptions options = reference_parse_options(flags);
    Buffer fields = {};
    const uint64_t line =
        reference_extract_fields(&options.config, text, &fields, &(RecordTotals){});
    buffer_free(&fields);
    reference_free_options(&options);
    return line;
}

bool has_malformed_record(const char *flags, Bytes text) {
    return find_expected_error_line(flags, text) > 0;
}

bool compare_record_run(const char *flags, Kernel kernel, const Budget *budget, Bytes text,
                        bool as_pipe) {
    const uint64_t line = find_expected_error_line(flags, text);
    if (line == 0)
        return compare_with_reference(flags, kernel, budget, &text, 1, as_pipe);

    int stderr_fd = -1;
    free(harness_create_file(bytes_from_string(""), &stderr_fd));
    const pid_t child = fork();
    if (child == 0) {
        dup2(stderr_fd, STDERR_FILENO);
        compare_with_reference(flags, kernel, budget, &text, 1, as_pipe);
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    Buffer message = harness_read_file(stderr_fd);
    buffer_append(&message, "", 1);
    char *expected = format_string(": line %" PRIu64 ": ", line);
    const bool passed = WIFEXITED(status) && WEXITSTATUS(status) == STATUS_FAILURE &&
                        strstr((char *)message.data, expected);
    if (!passed)
        fprintf(stderr, "wc-mr %s should name line %" PRIu64 ", but printed: %s\n", flags, line,
                message.data);
    free(expected);
    buffer_free(&message);
    close(stderr_fd);
    return passed;
}

bool compare_random_records(uint64_t seed, Kernel kernel) {
    static const char *const tokenizer_flags[] = {"-l",   "-l",    "-l --raw",     "-li",
                                                  "",     "-wi",   "-d a,",        "-lt",
                                                  "-g 2", "-wg 2", "-wg 2 -d \\n", "-l --per-file"};
    static const size_t sizes[] = {1, 200, 2000, 2000, 20000};
    Random random = {seed};
    const RecordGenerator *generator =
        get_record_generator(random_next_below(&random, count_record_generators()));
    const size_t size = RANDOM_CHOOSE(&random, sizes);
    Buffer file = generate_records(&random, generator, size, random_next_below(&random, 3) == 0);
    char *flags = format_string("%s %s", generator->flags, RANDOM_CHOOSE(&random, tokenizer_flags));
    Budget budget = generate_budget(&random);
    budget.oversize_threshold >>= random_next_below(&random, 10);
    const bool passed = compare_extracted_fields(flags, kernel, buffer_as_bytes(&file)) &&
                        compare_record_run(flags, kernel, &budget, buffer_as_bytes(&file),
                                           random_next_below(&random, 3) == 0);
    if (!passed)
        fprintf(stderr, "seed %" PRIu64 " of fields, kernel %s\n", seed, kernel_get_name(kernel));
    free(flags);
    buffer_free(&file);
    return passed;
}
