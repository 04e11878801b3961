/* The option table and its handlers. A new option needs an element here, a member in a module's
   options, an entry in the man page, and a build of the target `completions`. */
#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdckdint.h>
#include <strings.h>

static void *get_member(RunOptions *options, const OptionSpec *spec) {
    return (char *)options + spec->member_offset;
}

static const char *set_flag(RunOptions *options, const OptionSpec *spec, const char *) {
    *(bool *)get_member(options, spec) = true;
    return nullptr;
}

/* Parses the decimal number at `*text` into `*number`, and advances `*text` past it. */
static const char *parse_digits(const char **text, uint64_t *number) {
    if (!isdigit((unsigned char)**text))
        return "expected a whole number, without a sign";
    char *end = nullptr;
    errno = 0;
    *number = strtoumax(*text, &end, 10);
    *text = end;
    return errno ? "too large" : nullptr;
}

static const char *set_number(RunOptions *options, const OptionSpec *spec, const char *value) {
    const char *error = parse_digits(&value, get_member(options, spec));
    return error || !*value ? error : "expected a whole number";
}

static const char *set_positive(RunOptions *options, const OptionSpec *spec, const char *value) {
    const char *error = set_number(options, spec, value);
    return error || *(uint64_t *)get_member(options, spec) > 0 ? error : "must be 1 or more";
}

static const char *set_memory(RunOptions *options, const OptionSpec *spec, const char *value) {
    static const char units[] = "KMGT";
    uint64_t *size = get_member(options, spec);
    const char *error = parse_digits(&value, size);
    if (error)
        return error;
    const char *unit = *value ? strchr(units, toupper((unsigned char)*value)) : nullptr;
    const char *rest = unit ? value + 1 : value;
    if (*rest && strcasecmp(rest, "B") != 0 && (!unit || strcasecmp(rest, "iB") != 0))
        return "expected a size such as 64M or 2G";
    if (unit && ckd_mul(size, *size, KIB << 10 * (unit - units)))
        return "too large";
    return *size < MIN_MEMORY ? "must be 16M or more" : nullptr;
}

/* Rejects names and POSIX classes: "tab" would silently split at t, a and b. */
static const char *check_delimiter_names(const char *value) {
    static const char *const names[][2] = {{"tab", "write -d '\\t' for a tab"},
                                           {"space", "write -d ' ' for a space"},
                                           {"comma", "write -d , for a comma"}};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (strcasecmp(value, names[i][0]) == 0)
            return names[i][1];
    for (const char *match = value; (match = strstr(match, "[:")); match++) {
        const size_t length = strspn(match + 2, "abcdefghijklmnopqrstuvwxyz");
        if (length > 0 && strncmp(match + 2 + length, ":]", 2) == 0)
            return "classes are not understood: list the characters, as in -d ' \\t.,;', or use "
                   "-w to split at all punctuation";
    }
    return nullptr;
}

static const char *add_delimiters(RunOptions *options, const OptionSpec *spec, const char *value) {
    const char *error = check_delimiter_names(value);
    if (error)
        return error;
    options->tokenizer.trims |= *value != '\0';
    parse_charset(&options->tokenizer.ngram_terminators, bytes_from_string(value));
    return parse_charset(get_member(options, spec), bytes_from_string(value));
}

static const char *add_kept_chars(RunOptions *options, const OptionSpec *spec, const char *value) {
    CharSet *kept = get_member(options, spec);
    const char *error = parse_charset(kept, bytes_from_string(value));
    /* Letters suggest a name such as "hyphen", or an operand that was taken for the argument. */
    for (int letter = 'a'; !error && letter <= 'z'; letter++)
        if (kept->ascii[letter] || kept->ascii[toupper(letter)])
            return "letters are always kept: list other characters, as in --keep '#@' or --keep -";
    return error;
}

static const char *set_ngram_length(RunOptions *options, const OptionSpec *spec,
                                    const char *value) {
    const bool is_positive = !set_positive(options, spec, value);
    return is_positive && options->tokenizer.ngram_length <= MAX_NGRAM_LENGTH
               ? nullptr
               : "expected a number of words, from 1 to 16";
}

static const char *add_field_number(RunOptions *options, const OptionSpec *, const char *value) {
    const bool is_from_end = *value == '-';
    uint64_t magnitude = 0;
    value += is_from_end;
    if (parse_digits(&value, &magnitude) || *value || magnitude == 0 || magnitude > INT64_MAX)
        return "expected one number, from 1, or -1 for the last field; repeat the option for more";
    const int64_t number = is_from_end ? -(int64_t)magnitude : (int64_t)magnitude;
    array_append(&options->records.numbers, number);
    return nullptr;
}

static const char *set_separator(RunOptions *options, const OptionSpec *spec, const char *value) {
    RecordOptions *records = get_member(options, spec);
    const RecordOptions previous = *records;
    const char *error = parse_separator(bytes_from_string(value), &records->separator);
    records->has_separator = true;
    if (!error && previous.has_separator && previous.separator != records->separator)
        return "only one separator can be given";
    return error;
}

static const char *set_encoding(RunOptions *options, const OptionSpec *spec, const char *value) {
    *(const char **)get_member(options, spec) = value;
    return encoding_is_known(value) ? nullptr : "unknown encoding; see iconv -l";
}

static const char *set_name_list_path(RunOptions *options, const OptionSpec *spec,
                                      const char *value) {
    const char **list = get_member(options, spec);
    const bool is_first = !*list;
    *list = value;
    return is_first ? nullptr : "only one list can be given";
}

static const char *set_output_path(RunOptions *options, const OptionSpec *spec, const char *value) {
    const char **output = get_member(options, spec);
    const bool is_only = !*output || strcmp(*output, value) == 0;
    *output = value;
    return is_only ? nullptr : "only one output can be given";
}

static const char *add_string(RunOptions *options, const OptionSpec *spec, const char *value) {
    StringArray *strings = get_member(options, spec);
    array_append(strings, value);
    return nullptr;
}

static const char *add_field_name(RunOptions *options, const OptionSpec *spec, const char *value) {
    return *value ? add_string(options, spec, value) : "must not be empty";
}

static const char *set_sort_key(RunOptions *options, const OptionSpec *spec, const char *value) {
    bool *by_count = get_member(options, spec);
    *by_count = strcmp(value, "count") == 0;
    return *by_count || strcmp(value, "word") == 0 ? nullptr : "expected word or count";
}

static const char *set_format(RunOptions *options, const OptionSpec *spec, const char *value) {
    static const struct {
        const char *name;
        OutputFormat format;
    } formats[] = {{"tsv", FORMAT_TSV},
                   {"csv", FORMAT_CSV},
                   {"json", FORMAT_JSON},
                   {"jsonl", FORMAT_JSON},
                   {"chart", FORMAT_CHART}};
    for (size_t i = 0; i < LENGTH_OF(formats); i++) {
        if (strcmp(value, formats[i].name) == 0) {
            *(OutputFormat *)get_member(options, spec) = formats[i].format;
            return nullptr;
        }
    }
    return "expected tsv, csv, json or chart";
}

/* Designates an option's `handler`, and the RunOptions `member` that it sets. */
#define SETS(member, handler) .apply = (handler), .member_offset = offsetof(RunOptions, member)

/* clang-format off */
const OptionSpec option_specs[] = {
    {'d', "delimiters", "CHARS", "split on these, not on white space; may repeat",
     SETS(tokenizer.delimiters, add_delimiters), .heading = "What is a word?"},
    {'l', "lines", nullptr, "count whole lines, or whole fields", .conflicts = "delimiters words"},
    {'w', "words", nullptr, "count natural-language words, without punctuation",
     SETS(tokenizer.splits_at_word_breaks, set_flag), .conflicts = "raw"},
    {0, "keep", "CHARS", "with -w, take these as letters, as in '#@' or -", SETS(tokenizer.kept, add_kept_chars)},
    {'g', "ngram", "N", "count phrases of N words", SETS(tokenizer.ngram_length, set_ngram_length),
     .conflicts = "lines merge"},
    {'i', "ignore-case", nullptr, "fold case, and print the folded word", SETS(tokenizer.ignores_case, set_flag)},
    {0, "raw", nullptr, "take words byte for byte, without Unicode", SETS(tokenizer.raw, set_flag)},

    {'f', "field", "N", "count in the Nth field of each line; -1 is the last",
     SETS(records.numbers, add_field_number), .conflicts = "column key merge",
     .heading = "Which part of each record counts?"},
    {'F', "separator", "CHAR", "read CSV/TSV with this separator",
     SETS(records, set_separator), .conflicts = "key merge"},
    {'c', "column", "NAME", "count in this column of CSV/TSV with a header",
     SETS(records.names, add_field_name), .conflicts = "key merge"},
    {0, "header", nullptr, "with -F, skip the header and check row widths",
     SETS(records.has_header, set_flag), .conflicts = "key merge"},
    {0, "no-quotes", nullptr, "take \" as an ordinary character in CSV/TSV",
     SETS(records.ignores_quotes, set_flag), .conflicts = "key merge"},
    {0, "backslash", nullptr, "decode backslash escapes in CSV/TSV, as in \\n",
     SETS(records.has_backslash_escapes, set_flag), .conflicts = "key merge"},
    {'k', "key", "PATH", "count in this key of JSON records, as in user.name",
     SETS(records.names, add_field_name), .conflicts = "merge"},
    {0, "skip-invalid", nullptr, "skip malformed records, with one warning",
     SETS(records.skips_invalid, set_flag)},

    {0, "encoding", "NAME", "convert the inputs from this encoding",
     SETS(input.encoding, set_encoding), .heading = "How is the input read?"},
    {'m', "merge", nullptr, "sum word<TAB>count files", .conflicts = "delimiters lines words"},
    {0, "files0-from", "FILE", "read NUL-separated input names from FILE",
     SETS(input.files0_from, set_name_list_path)},

    {'x', "exclude", "FILE", "exclude the words in FILE, one per line",
     SETS(filter.exclude_paths, add_string), .heading = "Which words are kept?"},
    {0, "min-count", "N", "keep words seen N times or more", SETS(filter.min_count, set_number)},
    {0, "min-length", "N", "keep words of N characters or more", SETS(filter.min_length, set_number)},
    {0, "no-numbers", nullptr, "exclude words that hold no letter", SETS(filter.needs_letter, set_flag)},

    {0, "per-file", nullptr, "count each file separately", SETS(output.per_file, set_flag),
     .heading = "What is printed, and where?"},
    {'s', "sort", "KEY", "word (the default) or count, highest first",
     SETS(order.by_count, set_sort_key), .choices = "word count"},
    {'r', "reverse", nullptr, "print the rows in the opposite order", SETS(order.reverse, set_flag)},
    {'n', "top", "N", "print the first N rows; by count unless --sort",
     SETS(output.row_limit, set_number)},
    {'t', "total", nullptr, "print only the sum of the rows' counts", SETS(output.only_total, set_flag)},
    {0, "format", "NAME", "tsv (the default), csv, json or chart", SETS(output.format, set_format),
     .choices = "tsv csv json chart"},
    {'o', "output", "FILE", "replace FILE atomically; it may be an input",
     SETS(output_path, set_output_path)},

    {'j', "jobs", "N", "use at most N threads", SETS(threads, set_positive),
     .heading = "How does it run?"},
    {'S', "memory", "SIZE", "spill to $TMPDIR past SIZE, such as 64M or 2G",
     SETS(memory, set_memory)},
    {0, "stats", nullptr, "print sizes, time and memory on standard error", SETS(stats, set_flag)},
    {'q', "quiet", nullptr, "show no progress line and no warning", SETS(quiet, set_flag)},
    {'h', "help", nullptr, "print this help", .apply = print_help},
    {'V', "version", nullptr, "print the version, Unicode's, and the kernel in use",
     .apply = print_version},
    {},
};
/* clang-format on */

static_assert(LENGTH_OF(option_specs) <= MAX_OPTIONS, "an OptionSet has a bit for each option");

bool was_given(OptionSet given, const char *name) {
    size_t index = 0;
    while (strcmp(option_specs[index].name, name) != 0) {
        index++;
        assert(option_specs[index].name);
    }
    return given >> index & 1;
}
