/* Parses the command line with getopt_long(), and validates the options and operands. */
#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { NAME_SIZE = 64, VALUE_EXCERPT_SIZE = 128, FIRST_LONG_KEY = 256 };

/* The value that getopt_long() returns for `spec`. */
static int get_getopt_key(const OptionSpec *spec) {
    return spec->letter ? spec->letter : FIRST_LONG_KEY + (int)(spec - option_specs);
}

/* The inverse of get_getopt_key(). Returns nullptr if no option has `key`. */
static const OptionSpec *find_spec(int key) {
    for (const OptionSpec *spec = option_specs; spec->name; spec++)
        if (get_getopt_key(spec) == key)
            return spec;
    return nullptr;
}

/* Writes both spellings, as in "-n/--top", to `name`, and returns it. */
static const char *format_option_name(const OptionSpec *spec, char name[NAME_SIZE]) {
    const char letter[] = {'-', spec->letter, '/', '\0'};
    snprintf(name, NAME_SIZE, "%s--%s", spec->letter ? letter : "", spec->name);
    return name;
}

[[noreturn]] static void reject_option(const char *argument) {
    const OptionSpec *spec = find_spec(optopt);
    if (spec)
        fail_usage(format_option_name(spec, (char[NAME_SIZE]){}),
                   spec->argument ? "needs a value" : "takes no value");
    const char letter[] = {'-', (char)optopt, '\0'};
    fail_usage(optopt ? letter : argument, "unknown%s option; see --help",
               optopt ? "" : " or ambiguous");
}

static void apply_option(RunOptions *options, const OptionSpec *spec, const char *value) {
    const char *error = spec->apply ? spec->apply(options, spec, value) : nullptr;
    if (!error)
        return;
    char excerpt[VALUE_EXCERPT_SIZE]; /* truncated, so that `error` fits in the message */
    escape_text(bytes_from_string(value), excerpt, sizeof excerpt);
    fail_usage(format_option_name(spec, (char[NAME_SIZE]){}), "'%s': %s", excerpt, error);
}

static OptionSet apply_options(RunOptions *options, int argc, char **argv) {
    struct option names[MAX_OPTIONS] = {};
    char letters[2 * MAX_OPTIONS] = ":"; /* the colon silences getopt_long() */
    char *letter = letters + 1;
    for (const OptionSpec *spec = option_specs; spec->name; spec++) {
        names[spec - option_specs] =
            (struct option){spec->name, spec->argument ? required_argument : no_argument, nullptr,
                            get_getopt_key(spec)};
        if (spec->letter)
            *letter++ = spec->letter;
        if (spec->letter && spec->argument)
            *letter++ = ':';
    }
    OptionSet given = 0;
    optind = 0;
    for (int key; (key = getopt_long(argc, argv, letters, names, nullptr)) != -1;) {
        const OptionSpec *spec = find_spec(key);
        if (!spec)
            reject_option(argv[optind - 1]);
        given |= (OptionSet)1 << (spec - option_specs);
        apply_option(options, spec, optarg);
    }
    return given;
}

static bool conflicts_with(const OptionSpec *spec, const OptionSpec *other) {
    for (const char *name = spec->conflicts; name && *name; name += strspn(name, " ")) {
        const size_t length = strcspn(name, " ");
        if (length == strlen(other->name) && strncmp(name, other->name, length) == 0)
            return true;
        name += length;
    }
    return false;
}

static void check_conflicts(OptionSet given) {
    for (const OptionSpec *a = option_specs; a->name; a++)
        for (const OptionSpec *b = option_specs; given >> (a - option_specs) & 1 && b->name; b++)
            if (given >> (b - option_specs) & 1 && conflicts_with(a, b))
                fail_usage(format_option_name(a, (char[NAME_SIZE]){}), "cannot be used with %s",
                           format_option_name(b, (char[NAME_SIZE]){}));
}

static void check_operands(const RunOptions *options) {
    if (options->input.files0_from && options->input.operand_count > 0)
        fail_usage("--files0-from", "cannot be used with an operand such as '%s'",
                   options->input.operands[0]);
    if (options->input.files0_from || options->input.operand_count > 0 || !isatty(STDIN_FILENO))
        return;
    /* The operand was probably forgotten, and `wc-mr -o book` would then overwrite the book. */
    if (options->output_path)
        fail_usage("-o/--output", "'%s' would be replaced, but no input is named; add - to type it",
                   options->output_path);
    if (!options->quiet)
        print_warning("standard input", "reading the terminal; end with Ctrl-D, or see --help");
}

/* Returns the hint for a CSV/TSV or JSON suffix of `name`, or nullptr if it has neither. */
static const char *find_format_hint(const char *name) {
    static const char csv[] = "is counted as plain text; -c NAME counts one column";
    static const char json[] = "is counted as plain text; -k PATH counts one key";
    static const char *const hints[][2] = {
        {".csv", csv}, {".tsv", csv}, {".json", json}, {".jsonl", json}};
    for (size_t i = 0; i < LENGTH_OF(hints); i++)
        if (path_has_content_suffix(name, hints[i][0]))
            return hints[i][1];
    return nullptr;
}

/* On a terminal, suggests -c or -k for the first structured file that is counted as plain text. */
static void print_format_hint(const RunOptions *options, OptionSet given) {
    if (options->quiet || options->records.format != &record_format_text ||
        options->tokenizer.raw || was_given(given, "delimiters") || was_given(given, "lines"))
        return;
    for (size_t i = 0; i < options->input.operand_count; i++) {
        const char *hint = find_format_hint(options->input.operands[i]);
        if (hint && path_is_accessible(options->input.operands[i], R_OK)) {
            if (isatty(STDERR_FILENO))
                print_warning(options->input.operands[i], "%s", hint);
            return;
        }
    }
}

/* Applies $WCMR_KERNEL, if it is set. */
static void override_kernel(void) {
    const char *name = getenv("WCMR_KERNEL");
    if (!name || !*name)
        return;
    for (active_kernel = 0; active_kernel < KERNEL_COUNT; active_kernel++)
        if (kernel_is_supported(active_kernel) && strcmp(name, kernel_get_name(active_kernel)) == 0)
            return;
    fail_usage("WCMR_KERNEL", "'%s': no such kernel on this CPU", name);
}

RunOptions cli_parse(int argc, char **argv) {
    override_kernel();
    RunOptions options = {.tokenizer.delimiters = charset_from_ascii("\n\r"),
                          .output.row_limit = ALL_ROWS};
    const OptionSet given = apply_options(&options, argc, argv);
    check_conflicts(given);
    resolve_options(&options, given);
    options.input.operands = (const char *const *)argv + optind;
    options.input.operand_count = (size_t)(argc - optind);
    check_operands(&options);
    print_format_hint(&options, given);
    return options;
}

void cli_free(RunOptions *options) {
    charset_free(&options->tokenizer.delimiters);
    charset_free(&options->tokenizer.kept);
    charset_free(&options->tokenizer.ngram_terminators);
    array_free(&options->records.numbers);
    array_free(&options->records.names);
    array_free(&options->filter.exclude_paths);
}
