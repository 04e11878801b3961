/* Parses a command line with getopt_long(), and derives a ReferenceConfig from it by the rules that
   the manual states. */
#include "reference_options.h"

#include <getopt.h>

/* The keys of options that have no short form. */
enum : int {
    KEY_KEEP = 256,
    KEY_RAW,
    KEY_HEADER,
    KEY_NO_QUOTES,
    KEY_BACKSLASH,
    KEY_SKIP_INVALID,
    KEY_MIN_COUNT,
    KEY_MIN_LENGTH,
    KEY_NO_NUMBERS,
    KEY_PER_FILE,
    KEY_FORMAT,
};

static const char short_options[] = "d:lwg:if:F:c:k:x:s:rn:t";
static const struct option long_options[] = {
    {"delimiters", required_argument, nullptr, 'd'},
    {"lines", no_argument, nullptr, 'l'},
    {"words", no_argument, nullptr, 'w'},
    {"keep", required_argument, nullptr, KEY_KEEP},
    {"ngram", required_argument, nullptr, 'g'},
    {"ignore-case", no_argument, nullptr, 'i'},
    {"raw", no_argument, nullptr, KEY_RAW},
    {"field", required_argument, nullptr, 'f'},
    {"separator", required_argument, nullptr, 'F'},
    {"column", required_argument, nullptr, 'c'},
    {"header", no_argument, nullptr, KEY_HEADER},
    {"no-quotes", no_argument, nullptr, KEY_NO_QUOTES},
    {"backslash", no_argument, nullptr, KEY_BACKSLASH},
    {"key", required_argument, nullptr, 'k'},
    {"skip-invalid", no_argument, nullptr, KEY_SKIP_INVALID},
    {"exclude", required_argument, nullptr, 'x'},
    {"min-count", required_argument, nullptr, KEY_MIN_COUNT},
    {"min-length", required_argument, nullptr, KEY_MIN_LENGTH},
    {"no-numbers", no_argument, nullptr, KEY_NO_NUMBERS},
    {"per-file", no_argument, nullptr, KEY_PER_FILE},
    {"sort", required_argument, nullptr, 's'},
    {"reverse", no_argument, nullptr, 'r'},
    {"top", required_argument, nullptr, 'n'},
    {"total", no_argument, nullptr, 't'},
    {"format", required_argument, nullptr, KEY_FORMAT},
    {},
};

typedef struct {
    int key;
    const char *value; /* "" for an option that takes none */
} Argument;

typedef ARRAY(Argument) Arguments;

/* Splits `text` in place at spaces. The values in the result point into it. */
static Arguments parse_arguments(char *text) {
    enum { MAX_ARGUMENTS = 64 };
    char *argv[MAX_ARGUMENTS] = {};
    int argc = 0;
    for (char *word = strtok(text, " "); word; word = strtok(nullptr, " "))
        argv[argc++] = word;
    Arguments arguments = {};
    optind = 0;
    for (int key; (key = getopt_long(argc, argv, short_options, long_options, nullptr)) != -1;) {
        if (key == '?')
            abort();
        array_append(&arguments, (Argument){key, optarg ? optarg : ""});
    }
    return arguments;
}

/* Returns the value of the last occurrence of option `key`, or nullptr. */
static const char *get_value(const Arguments *arguments, int key) {
    const char *value = nullptr;
    for (size_t i = 0; i < arguments->count; i++)
        if (arguments->items[i].key == key)
            value = arguments->items[i].value;
    return value;
}

static bool has_option(const Arguments *arguments, int key) {
    return get_value(arguments, key) != nullptr;
}

static uint64_t get_number(const Arguments *arguments, int key, uint64_t default_value) {
    const char *value = get_value(arguments, key);
    return value ? strtoull(value, nullptr, 10) : default_value;
}

/* Decodes the character or backslash escape at `offset` in a value of -d, -F or --keep. */
static DecodedChar decode_character(Bytes text, size_t offset) {
    if (text.data[offset] != '\\' || offset + 1 >= text.size)
        return utf8_decode(text, offset);
    const uint8_t name = text.data[offset + 1];
    if (name == 'x' || name == 'u') {
        const uint32_t digit_count = name == 'x' ? 2 : 4;
        char digits[5] = {};
        memcpy(digits, text.data + offset + 2, digit_count);
        return (DecodedChar){(uint32_t)strtoul(digits, nullptr, 16), 2 + digit_count};
    }
    static const uint8_t escapes[256] = {['t'] = '\t', ['n'] = '\n', ['r'] = '\r', ['f'] = '\f',
                                         ['v'] = '\v', ['0'] = '\0', ['\\'] = '\\'};
    return (DecodedChar){escapes[name], 2};
}

static void add_characters(CharSet *set, const char *characters) {
    const Bytes text = bytes_from_string(characters);
    for (size_t offset = 0; offset < text.size; offset += decode_character(text, offset).size)
        charset_add(set, decode_character(text, offset).code);
}

/* Returns the union of the values of option `key`. */
static CharSet collect_characters(const Arguments *arguments, int key) {
    CharSet set = {};
    for (size_t i = 0; i < arguments->count; i++)
        if (arguments->items[i].key == key)
            add_characters(&set, arguments->items[i].value);
    return set;
}

static void collect_strings(const Arguments *arguments, int key, StringArray *strings) {
    for (size_t i = 0; i < arguments->count; i++)
        if (arguments->items[i].key == key)
            array_append(strings, arguments->items[i].value);
}

/* If `set` holds any of the zero-terminated `codes`, adds them all. */
static void add_equivalents(CharSet *set, const uint32_t *codes) {
    bool has_any = false;
    for (size_t i = 0; codes[i]; i++)
        has_any |= charset_has(set, codes[i]);
    for (size_t i = 0; has_any && codes[i]; i++)
        charset_add(set, codes[i]);
}

/* ---- The rules, by section of the manual ---- */

static void apply_field_rules(const Arguments *arguments, ReferenceConfig *config) {
    ReferenceFieldConfig *fields = &config->fields;
    for (size_t i = 0; i < arguments->count; i++)
        if (arguments->items[i].key == 'f')
            array_append(&fields->numbers, strtoll(arguments->items[i].value, nullptr, 10));
    collect_strings(arguments, 'c', &fields->names);
    collect_strings(arguments, 'k', &fields->names);
    const char *separator = get_value(arguments, 'F');
    fields->has_separator = separator != nullptr;
    fields->separator =
        separator ? (uint8_t)decode_character(bytes_from_string(separator), 0).code : 0;
    fields->ignores_quotes = has_option(arguments, KEY_NO_QUOTES) || fields->separator == '"';
    fields->has_header = has_option(arguments, KEY_HEADER);
    fields->has_backslash_escapes = has_option(arguments, KEY_BACKSLASH);
    fields->skips_invalid = has_option(arguments, KEY_SKIP_INVALID);

    fields->format = REFERENCE_INPUT_TEXT;
    if (has_option(arguments, 'f'))
        fields->format = REFERENCE_INPUT_WHITESPACE;
    if (has_option(arguments, 'F') || has_option(arguments, 'c'))
        fields->format = REFERENCE_INPUT_CSV;
    if (has_option(arguments, 'k'))
        fields->format = REFERENCE_INPUT_JSON;

    /* Under -l a field is one word: each line break in it is a space, and it is trimmed. */
    if (fields->format != REFERENCE_INPUT_TEXT && has_option(arguments, 'l')) {
        fields->line_break = ' ';
        config->trims_white_space = !config->is_raw;
    }
}

static void apply_splitting_rules(const Arguments *arguments, ReferenceConfig *config) {
    config->delimiters = collect_characters(arguments, 'd');
    /* -d trims white space from each word, unless its value is empty. */
    if (!charset_is_empty(&config->delimiters))
        config->trims_white_space = !config->is_raw;
    add_characters(&config->delimiters, "\n\r");
    if (config->splits_at_word_breaks ||
        (!has_option(arguments, 'd') && !has_option(arguments, 'l'))) {
        add_characters(&config->delimiters, "\t\v\f ");
        config->splits_at_unicode_space = !config->is_raw;
    }
    if (config->splits_at_word_breaks && charset_has(&config->delimiters, '\''))
        add_characters(&config->delimiters, "’");

    /* -d '\n' ends n-grams at every line terminator: LF, CRLF or CR. */
    config->ngram_terminators = collect_characters(arguments, 'd');
    add_equivalents(&config->ngram_terminators, U"\n\r");
}

static void apply_keep_rules(const Arguments *arguments, ReferenceConfig *config) {
    static const uint32_t hyphens[] = U"-\u2010\u2011";
    CharSet *kept = &config->kept_characters;
    *kept = collect_characters(arguments, KEY_KEEP);
    add_equivalents(kept, U"'’");
    add_equivalents(kept, hyphens);
    if (charset_has(kept, '-') && charset_has(&config->delimiters, '-'))
        add_equivalents(&config->delimiters, hyphens);
    for (uint32_t full_width = U'！'; full_width <= U'～'; full_width++) {
        const uint32_t ascii = full_width - U'！' + '!';
        if (ascii != '-' && charset_has(kept, ascii) && !charset_has(&config->delimiters, ascii))
            charset_add(kept, full_width);
    }
}

static ReferenceOutputFormat parse_format(const char *name) {
    if (!name || strcmp(name, "tsv") == 0)
        return REFERENCE_OUTPUT_TSV;
    if (strcmp(name, "csv") == 0)
        return REFERENCE_OUTPUT_CSV;
    if (strcmp(name, "json") != 0 && strcmp(name, "jsonl") != 0)
        abort();
    return REFERENCE_OUTPUT_JSON;
}

static void apply_output_rules(const Arguments *arguments, ReferenceConfig *config) {
    collect_strings(arguments, 'x', &config->exclude_paths);
    config->min_count = get_number(arguments, KEY_MIN_COUNT, 0);
    config->min_length = get_number(arguments, KEY_MIN_LENGTH, 0);
    config->requires_letter = has_option(arguments, KEY_NO_NUMBERS);
    config->is_per_file = has_option(arguments, KEY_PER_FILE);
    config->row_limit = get_number(arguments, 'n', UINT64_MAX);
    config->is_total_only = has_option(arguments, 't');
    config->output_format = parse_format(get_value(arguments, KEY_FORMAT));
    /* -n sorts by count unless --sort is given. */
    const char *sort_key = get_value(arguments, 's');
    config->sorts_by_count = sort_key ? strcmp(sort_key, "count") == 0 : has_option(arguments, 'n');
    config->is_reversed = has_option(arguments, 'r');
}

ReferenceOptions reference_parse_options(const char *flags) {
    char *text = format_string("reference %s", flags);
    Arguments arguments = parse_arguments(text);
    ReferenceConfig config = {.is_raw = has_option(&arguments, KEY_RAW),
                              .ignores_case = has_option(&arguments, 'i'),
                              .splits_at_word_breaks = has_option(&arguments, 'w'),
                              .ngram_length = get_number(&arguments, 'g', 0)};
    apply_field_rules(&arguments, &config);
    apply_splitting_rules(&arguments, &config);
    apply_keep_rules(&arguments, &config);
    apply_output_rules(&arguments, &config);
    array_free(&arguments);
    return (ReferenceOptions){config, text};
}

void reference_free_options(ReferenceOptions *options) {
    ReferenceConfig *config = &options->config;
    charset_free(&config->delimiters);
    charset_free(&config->ngram_terminators);
    charset_free(&config->kept_characters);
    array_free(&config->fields.numbers);
    array_free(&config->fields.names);
    array_free(&config->exclude_paths);
    free(options->argument_text);
}

Bytes reference_skip_file_prefix(const ReferenceConfig *config, Bytes text) {
    const Bytes bom = bytes_from_string(UTF8_BOM);
    size_t start = bytes_start_with(text, bom) ? bom.size : 0;
    const bool is_nul_separator = config->fields.has_separator && config->fields.separator == '\0';
    while (!config->is_raw && !is_nul_separator && start < text.size && text.data[start] == '\0')
        start++;
    return bytes_slice(text, start, text.size);
}
