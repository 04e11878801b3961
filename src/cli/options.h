/* The option table, from which the parser, --help and the shell completions are derived. */
#ifndef WCMR_CLI_OPTIONS_H
#define WCMR_CLI_OPTIONS_H

#include "wcmr/cli.h"

typedef struct OptionSpec OptionSpec;

/* Stores one occurrence of the option `spec` in `options`. `value` is its argument, or nullptr.
   Returns nullptr, or a static message that says why `value` is invalid. */
typedef const char *OptionHandler(RunOptions *options, const OptionSpec *spec, const char *value);

struct OptionSpec {
    char letter;          /* the short option, or 0 */
    const char *name;     /* the long option, without dashes */
    const char *argument; /* the argument's name in --help; nullptr if the option takes none */
    const char *help;
    OptionHandler *apply;  /* nullptr if resolve_options() only tests that the option was given */
    size_t member_offset;  /* of the RunOptions member that `apply` sets */
    const char *conflicts; /* space-separated names of mutually exclusive options */
    const char *choices;   /* space-separated values for shell completion */
    const char *heading;   /* in --help, if the option is the first of its group */
};

/* Terminated by a zeroed element. */
extern const OptionSpec option_specs[];

/* A bit set, in which bit i stands for `option_specs[i]`. */
typedef uint64_t OptionSet;
constexpr size_t MAX_OPTIONS = 64;

/* Whether `given` holds the option with the long name `name`, which must exist. */
bool was_given(OptionSet given, const char *name);

/* Derives the members of `options` that depend on several options, once every handler has run.
   Exits with a usage error on an invalid combination. */
void resolve_options(RunOptions *options, OptionSet given);

/* These print to standard output and exit. */
OptionHandler print_help, print_version;

/* ---- Arguments that list characters, with backslash escapes. Each function returns nullptr, or a
   static message that says why `argument` is invalid. ---- */

/* Adds each character of `argument` to `set`. */
const char *parse_charset(CharSet *set, Bytes argument);

/* Stores the single ASCII character of `argument` in `*separator`. */
[[nodiscard]] const char *parse_separator(Bytes argument, uint8_t *separator);

#endif
