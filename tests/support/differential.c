/* Generates test cases, runs them through wc-mr and the reference counter, and compares the
   results. */
#include "differential.h"

#include "reference.h"
#include "reference_fields.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* ---- Generating test cases ---- */

enum { MAX_TEXTS = 4, MAX_WORD_LISTS = 2, MAX_FLAGS_SIZE = 192 };

/* In these arrays, repeating an entry raises its probability. */
static const char *const splitting_flag_sets[] = {
    "",
    "",
    "--raw",
    "--raw -i",
    "-i",
    "-l",
    "-li",
    "-w",
    "-w",
    "-wi",
    "-wi -d '中",
    "-d ,",
    "-d \\0\\x20.",
    "-i -d ，。\\t",
    "--raw -d ，\\x20",
    "-w --keep -",
    "-wi --keep _#-",
    "-w --keep .:'\\u00AD\\u200D中。1",
    "-w --keep -, -d -\\u3000",
    "-w -d \\n\\t",
    "-w -d \\r",
    "-w --keep \\u2010’",
    "--delimiters=",
};

static const char *const ngram_flag_sets[] = {"-g 1", "-g 2", "-g 2", "-g 3",
                                              "-g 3", "-g 5", "-g 16"};

static const char *const output_flag_sets[] = {
    "",
    "",
    "",
    "-r",
    "-s count",
    "-rs count",
    "-n 7",
    "-rn 300",
    "-s word -n 500",
    "-t",
    "-t",
    "-tn 9",
    "--min-count 2",
    "-s count --min-length 4",
    "-t --min-count 3",
    "--no-numbers",
    "-t --no-numbers",
};

Budget generate_budget(Random *random) {
    static const size_t thread_counts[] = {1, 2, 3, 8};
    static const size_t chunk_sizes[] = {MIN_CHUNK_SIZE, 17, 63, 64, 65, 1000, 70000};
    Budget budget = harness_get_tiny_budget();
    budget.threads = RANDOM_CHOOSE(random, thread_counts);
    budget.chunk_size = RANDOM_CHOOSE(random, chunk_sizes);
    budget.table_size <<= random_next_below(random, 6);
    budget.pre_aggregator_size <<= random_next_below(random, 3);
    budget.fan_in = 2 + random_next_below(random, 6);
    budget.range_words >>= random_next_below(random, 5);
    return budget;
}

/* Threads start only when there is work for them, so this makes chunks and sort ranges small. */
static Budget generate_many_thread_budget(Random *random) {
    static const size_t thread_counts[] = {64, 65, 100};
    Budget budget = generate_budget(random);
    budget.threads = RANDOM_CHOOSE(random, thread_counts);
    budget.chunk_size = size_min(budget.chunk_size, 100);
    budget.range_words = 2;
    budget.memory = 2 * GIB; /* never allocated, but it limits the sort and merge threads */
    return budget;
}

/* Appends lines with the characters that CSV and JSON output must escape, and with similar ones
   that it must not. */
static void append_escaping_cases(Random *random, Buffer *text) {
    static const char *const fragments[] = {
        "=",  "+",  "-",  "@",    "＝",       "＋", "－",
        "＠", "＊", "\t", ",",    ";",        "\"", "'",
        "\\", "/",  "\b", "\x1F", "\xEF\xBC", "a",  "longer-than-a-vector"};
    for (size_t line_count = random_next_below(random, 30); line_count > 0; line_count--) {
        append_string(text, "\n");
        for (size_t length = 1 + random_next_below(random, 3); length > 0; length--)
            append_string(text, RANDOM_CHOOSE(random, fragments));
    }
}

typedef struct {
    Random random;
    Buffer buffers[MAX_TEXTS];
    Bytes texts[MAX_TEXTS]; /* views of `buffers` */
    size_t text_count;
    Budget budget;
    char *tokenizer_flags; /* owned */
} TestCase;

static TestCase generate_test_case(uint64_t seed) {
    static const size_t sizes[] = {2, 200, 200, 5000, 20000, 100000};
    TestCase test_case = {.random = {seed}};
    Random *random = &test_case.random;
    test_case.text_count = 1 + random_next_below(random, MAX_TEXTS);
    const bool has_many_threads = random_is_one_in(random, 12);
    for (size_t i = 0; i < test_case.text_count; i++) {
        const size_t size = has_many_threads
                                ? 20000 / test_case.text_count
                                : random_next_below(random, RANDOM_CHOOSE(random, sizes));
        test_case.buffers[i] = generate_text(random, size);
        if (random_is_one_in(random, 3))
            append_escaping_cases(random, &test_case.buffers[i]);
        test_case.texts[i] = buffer_as_bytes(&test_case.buffers[i]);
    }
    test_case.budget =
        has_many_threads ? generate_many_thread_budget(random) : generate_budget(random);
    const char *splitting_flags = RANDOM_CHOOSE(random, splitting_flag_sets);
    const bool has_ngrams =
        strncmp(splitting_flags, "-l", 2) != 0 && random_next_below(random, 5) < 2;
    test_case.tokenizer_flags = format_string(
        "%s %s", splitting_flags, has_ngrams ? RANDOM_CHOOSE(random, ngram_flag_sets) : "");
    return test_case;
}

static void free_test_case(TestCase *test_case) {
    for (size_t i = 0; i < test_case->text_count; i++)
        buffer_free(&test_case->buffers[i]);
    free(test_case->tokenizer_flags);
}

/* ---- Generating word lists for -x ---- */

/* Appends `word` with some characters replaced by variants in case, normalization or invisible
   characters. Whether the result still matches `word` depends on the flags. */
static void append_variant_spelling(Random *random, Buffer *list, Bytes word) {
    static const struct {
        uint32_t code;
        const char *variant;
    } variants[] = {
        {'a', "A"},        {'b', "b\uFEFF"},  {'c', "c\u00AD"},        {'z', "Z"},   {'\'', "’"},
        {0xE9, "e\u0301"}, {0xC9, "E\u0301"}, {0xE5, "\u212B"},        {0xDF, "SS"}, {0x3C3, "Σ"},
        {0x3C2, "Σ"},      {0x43C, "М"},      {0xAC00, "\u1100\u1161"}};
    for (size_t offset = 0; offset < word.size; offset += utf8_decode(word, offset).size) {
        const DecodedChar c = utf8_decode(word, offset);
        size_t i = 0;
        while (i < LENGTH_OF(variants) && variants[i].code != c.code)
            i++;
        if (i < LENGTH_OF(variants) && !random_is_one_in(random, 2))
            append_string(list, variants[i].variant);
        else
            buffer_append(list, word.data + offset, c.size);
    }
}

static void append_list_entry(Random *random, Buffer *list, Bytes word) {
    static const char *const prefixes[] = {"", "", "", "", " ", "\t", "\u3000", "_"};
    /* The suffix without a line terminator joins two words, which may form an n-gram. */
    static const char *const suffixes[] = {"\n",     "\n",   "\n",       "\r\n",   "\r",
                                           "\n\n",   " \n",  "\u00A0\n", "\t12\n", " \t7\r\n",
                                           "\t1x\n", "\t\n", " "};
    append_string(list, RANDOM_CHOOSE(random, prefixes));
    if (!random_is_one_in(random, 2))
        append_variant_spelling(random, list, word);
    else
        buffer_append(list, word.data, word.size);
    append_string(list, RANDOM_CHOOSE(random, suffixes));
}

/* Returns a list of about half the words in an excerpt of one text. */
static Buffer generate_word_list(TestCase *test_case) {
    Random *random = &test_case->random;
    const Bytes text = test_case->texts[random_next_below(random, test_case->text_count)];
    const size_t size = size_min(text.size, 600);
    const size_t start = random_next_below(random, text.size - size + 1);
    ReferenceOptions options = reference_parse_options(test_case->tokenizer_flags);
    ReferenceWords words = {};
    reference_tokenize(&options.config, bytes_slice(text, start, start + size), &words);
    reference_free_options(&options);

    Buffer list = {};
    buffer_reserve(&list, 0);
    if (random_is_one_in(random, 4))
        append_string(&list, UTF8_BOM);
    for (size_t i = 0; i < words.count; i++)
        if (!random_is_one_in(random, 2))
            append_list_entry(random, &list, buffer_as_bytes(&words.items[i].text));
    reference_free_words(&words);
    return list;
}

static void append_flag(char flags[MAX_FLAGS_SIZE], const char *flag) {
    const size_t length = strlen(flags);
    snprintf(flags + length, MAX_FLAGS_SIZE - length, " %s", flag);
}

/* Appends -x and the path of a new word list. Returns its descriptor, which the caller closes after
   the run. */
static int append_exclude_flag(char flags[MAX_FLAGS_SIZE], TestCase *test_case) {
    Buffer list = generate_word_list(test_case);
    int fd;
    char *path = harness_create_file(buffer_as_bytes(&list), &fd);
    append_flag(flags, "-x");
    append_flag(flags, path);
    free(path);
    buffer_free(&list);
    return fd;
}

/* ---- Comparing ---- */

/* Reports the first difference with its context. Frees `actual` and `expected`. */
static bool compare_outputs(const char *flags, Buffer actual, Buffer expected) {
    size_t offset = 0;
    while (offset < size_min(actual.size, expected.size) &&
           actual.data[offset] == expected.data[offset])
        offset++;
    const bool is_equal = offset == actual.size && offset == expected.size;
    const size_t excerpt_start = offset - size_min(offset, 20);
    if (!is_equal)
        fprintf(stderr, "wc-mr %s differs at byte %zu\n--- actual\n%.*s\n--- expected\n%.*s\n",
                flags, offset, (int)size_min(actual.size - excerpt_start, 60),
                actual.data + excerpt_start, (int)size_min(expected.size - excerpt_start, 60),
                expected.data + excerpt_start);
    buffer_free(&actual);
    buffer_free(&expected);
    return is_equal;
}

static bool compare_number(const char *flags, const char *name, const char *quantity,
                           uint64_t actual, uint64_t expected) {
    if (actual != expected)
        fprintf(stderr, "wc-mr %s: %s: %s is %" PRIu64 ", expected %" PRIu64 "\n", flags, name,
                quantity, actual, expected);
    return actual == expected;
}

bool compare_record_totals(const char *flags, RecordTotals actual, RecordTotals expected) {
    static const char *const names[] = {[RECORD_SKIPPED] = "skipped records",
                                        [RECORD_WIDTH_DIFFERS] = "rows of a different width",
                                        [RECORD_HAS_NULL_MARKER] = "rows with \\N"};
    static_assert(LENGTH_OF(names) == RECORD_WARNING_COUNT);
    bool is_equal = compare_number(flags, "records without a value", "count",
                                   actual.valueless_count, expected.valueless_count);
    for (size_t i = 0; i < RECORD_WARNING_COUNT; i++) {
        is_equal &= compare_number(flags, names[i], "count", actual.warnings[i].count,
                                   expected.warnings[i].count);
        is_equal &= compare_number(flags, names[i], "first line", actual.warnings[i].first_line,
                                   expected.warnings[i].first_line);
    }
    return is_equal;
}

static HarnessResult run_product(const char *flags, Kernel kernel, const Budget *budget,
                                 const Bytes *texts, size_t text_count, bool uses_pipes) {
    RunOptions options = harness_parse_options(flags);
    active_kernel = kernel;
    options.quiet = true;
    const HarnessResult result = harness_run(&options, budget, texts, text_count, uses_pipes);
    cli_free(&options);
    return result;
}

static HarnessResult run_reference(const char *flags, const Bytes *texts, size_t text_count) {
    ReferenceOptions options = reference_parse_options(flags);
    const ReferenceConfig *config = &options.config;
    const bool has_fields = config->fields.format != REFERENCE_INPUT_TEXT;
    Buffer *fields = memory_alloc(text_count, sizeof *fields);
    Bytes *inputs = memory_alloc(text_count, sizeof *inputs);
    HarnessResult result = {};
    for (size_t i = 0; i < text_count; i++) {
        if (has_fields)
            reference_extract_fields(config, texts[i], &fields[i], &result.records);
        inputs[i] = has_fields ? buffer_as_bytes(&fields[i]) : texts[i];
    }
    result.output = reference_count(config, inputs, text_count);
    for (size_t i = 0; i < text_count; i++)
        buffer_free(&fields[i]);
    free(fields);
    free(inputs);
    reference_free_options(&options);
    return result;
}

bool compare_with_reference(const char *flags, Kernel kernel, const Budget *budget,
                            const Bytes *texts, size_t text_count, bool uses_pipes) {
    const HarnessResult actual = run_product(flags, kernel, budget, texts, text_count, uses_pipes);
    const HarnessResult expected = run_reference(flags, texts, text_count);
    return compare_outputs(flags, actual.output, expected.output) &&
           compare_record_totals(flags, actual.records, expected.records);
}

bool run_differential_test(uint64_t seed, Kernel kernel) {
    static const char *const formats[] = {"", "", "--format csv", "--format json"};
    static const size_t list_counts[] = {0, 0, 0, 1, MAX_WORD_LISTS};
    TestCase test_case = generate_test_case(seed);
    const char *output_flags = RANDOM_CHOOSE(&test_case.random, output_flag_sets);
    const bool is_total = strncmp(output_flags, "-t", 2) == 0;
    const bool is_per_file = random_is_one_in(&test_case.random, 4);
    char flags[MAX_FLAGS_SIZE];
    snprintf(flags, sizeof flags, "%s %s %s", test_case.tokenizer_flags, output_flags,
             is_total && !is_per_file ? "" : RANDOM_CHOOSE(&test_case.random, formats));
    if (is_per_file)
        append_flag(flags, "--per-file");
    int list_fds[MAX_WORD_LISTS];
    const size_t list_count = RANDOM_CHOOSE(&test_case.random, list_counts);
    for (size_t i = 0; i < list_count; i++)
        list_fds[i] = append_exclude_flag(flags, &test_case);

    const bool uses_pipes = random_is_one_in(&test_case.random, 3);
    const bool is_equal = compare_with_reference(flags, kernel, &test_case.budget, test_case.texts,
                                                 test_case.text_count, uses_pipes);
    if (!is_equal)
        fprintf(stderr, "seed %" PRIu64 ", kernel %s\n", seed, kernel_get_name(kernel));
    for (size_t i = 0; i < list_count; i++)
        close(list_fds[i]);
    free_test_case(&test_case);
    return is_equal;
}

bool run_merge_differential_test(uint64_t seed) {
    static const char *const output_flag_choices[] = {
        "", "-r", "-s count", "-n 50", "--min-count 2", "-t"};
    TestCase test_case = generate_test_case(seed);
    const Kernel kernel = kernel_get_best();
    const Budget *budget = &test_case.budget;
    Buffer count_files[MAX_TEXTS];
    Bytes count_texts[MAX_TEXTS];
    for (size_t i = 0; i < test_case.text_count; i++) {
        const HarnessResult result =
            run_product(test_case.tokenizer_flags, kernel, budget, &test_case.texts[i], 1, false);
        count_files[i] = result.output;
        count_texts[i] = buffer_as_bytes(&count_files[i]);
    }
    const char *output_flags = RANDOM_CHOOSE(&test_case.random, output_flag_choices);
    char merge_flags[MAX_FLAGS_SIZE];
    char count_flags[MAX_FLAGS_SIZE];
    snprintf(merge_flags, sizeof merge_flags, "--merge --raw %s", output_flags);
    snprintf(count_flags, sizeof count_flags, "%s %s", test_case.tokenizer_flags, output_flags);

    const HarnessResult actual =
        run_product(merge_flags, kernel, budget, count_texts, test_case.text_count, false);
    const HarnessResult expected =
        run_reference(count_flags, test_case.texts, test_case.text_count);
    const bool is_equal = compare_outputs(count_flags, actual.output, expected.output);
    if (!is_equal)
        fprintf(stderr, "seed %" PRIu64 ", with --merge\n", seed);
    for (size_t i = 0; i < test_case.text_count; i++)
        buffer_free(&count_files[i]);
    free_test_case(&test_case);
    return is_equal;
}
