/* --help and --version. */
#include "options.h"

#include "wcmr/unicode.h"

#include <stdio.h>
#include <unistd.h>

static const char usage[] =
    "Usage: wc-mr [OPTION]... [FILE | DIR | -]...\n"
    "Count how often each word occurs, and print word<TAB>count in byte order.\n"
    "Reads standard input by default, directories, and .gz, .bz2, .xz and .zst.\n";

static const char examples[] =
    "\n"
    "Examples:\n"
    "  wc-mr book.txt > counts.tsv      # every word with its count\n"
    "  wc-mr -wi -g 2 -n 10 book.txt    # the ten most frequent pairs of words\n"
    "  wc-mr -wi --format chart notes/  # a bar chart for a directory\n"
    "  wc-mr -l -c city reviews.csv     # the values of a column\n"
    "\n"
    "CHARS may hold \\t \\n \\r \\f \\v \\0 \\\\ \\xHH and \\uHHHH. CR and LF always split.\n"
    "Exit status: 0 on success, 1 on a failure, 2 on a usage error. See wc-mr(1).\n";

static void append_string(Buffer *text, const char *string) {
    buffer_append(text, string, strlen(string));
}

static void append_option(Buffer *text, const OptionSpec *spec) {
    char line[128];
    if (spec->heading) {
        snprintf(line, sizeof line, "\n%s\n", spec->heading);
        append_string(text, line);
    }
    const char letter[] = {'-', spec->letter, ',', '\0'};
    char name[32];
    snprintf(name, sizeof name, "--%s %s", spec->name, spec->argument ? spec->argument : "");
    snprintf(line, sizeof line, "  %3s %-20s %s\n", spec->letter ? letter : "", name, spec->help);
    append_string(text, line);
}

[[noreturn]] static void print_and_exit(const Buffer *text) {
    file_write((File){.fd = STDOUT_FILENO, .name = "standard output"}, buffer_as_bytes(text));
    _exit(0);
}

const char *print_help(RunOptions *, const OptionSpec *, const char *) {
    Buffer text = {};
    append_string(&text, usage);
    for (const OptionSpec *spec = option_specs; spec->name; spec++)
        append_option(&text, spec);
    append_string(&text, examples);
    print_and_exit(&text);
}

const char *print_version(RunOptions *, const OptionSpec *, const char *) {
    Buffer text = {};
    append_string(&text, "wc-mr " WCMR_VERSION " (Unicode " UNICODE_VERSION ", kernel ");
    append_string(&text, kernel_get_name(active_kernel));
    append_string(&text, ")\n");
    print_and_exit(&text);
}
