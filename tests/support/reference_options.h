/* The reference counter's options and its command-line parser, written from the manual. They share
   no option type and no parsing code with wc-mr. */
#ifndef WCMR_TESTS_REFERENCE_OPTIONS_H
#define WCMR_TESTS_REFERENCE_OPTIONS_H

#include "wcmr/base.h"

typedef enum : uint8_t {
    REFERENCE_INPUT_TEXT,       /* no fields */
    REFERENCE_INPUT_WHITESPACE, /* -f alone */
    REFERENCE_INPUT_CSV,        /* -F or -c */
    REFERENCE_INPUT_JSON,       /* -k */
} ReferenceInputFormat;

typedef enum : uint8_t {
    REFERENCE_OUTPUT_TSV,
    REFERENCE_OUTPUT_CSV,
    REFERENCE_OUTPUT_JSON,
} ReferenceOutputFormat;

/* Field numbers count from 1, or from -1 for the last field. */
typedef ARRAY(int64_t) ReferenceFieldNumbers;

/* How records are parsed, and which of their fields are selected. */
typedef struct {
    ReferenceInputFormat format;
    ReferenceFieldNumbers numbers; /* -f */
    StringArray names;             /* the column names of -c, or the key paths of -k */
    bool has_separator;            /* -F */
    uint8_t separator;
    bool ignores_quotes;        /* --no-quotes */
    bool has_header;            /* --header; -c implies a header without setting this */
    bool has_backslash_escapes; /* --backslash */
    bool skips_invalid;         /* --skip-invalid */
    uint8_t line_break;         /* replaces each line terminator in a field, unless it is 0 */
} ReferenceFieldConfig;

typedef struct {
    ReferenceFieldConfig fields;

    /* Tokenizing */
    CharSet delimiters;           /* always includes LF and CR */
    bool splits_at_unicode_space; /* every White_Space character is a delimiter too */
    bool splits_at_word_breaks;   /* -w */
    bool trims_white_space;       /* from both ends of each word */
    bool ignores_case;            /* -i */
    bool is_raw;                  /* --raw */
    CharSet kept_characters;      /* --keep, and their equivalents */
    uint64_t ngram_length;        /* -g, or 0 */
    CharSet ngram_terminators;    /* under -w, the delimiters that no n-gram spans */

    /* Filtering */
    StringArray exclude_paths; /* -x */
    uint64_t min_count;        /* --min-count */
    uint64_t min_length;       /* --min-length */
    bool requires_letter;      /* --no-numbers */

    /* Output */
    ReferenceOutputFormat output_format;
    uint64_t row_limit; /* -n, or UINT64_MAX */
    bool sorts_by_count;
    bool is_reversed;   /* -r */
    bool is_per_file;   /* --per-file */
    bool is_total_only; /* -t */
} ReferenceConfig;

/* A parsed command line. */
typedef struct {
    ReferenceConfig config;
    char *argument_text; /* owns the strings that `config` points to */
} ReferenceOptions;

/* Parses `flags`, a valid command line with spaces between its arguments. Aborts on an option that
   the reference does not implement. */
[[nodiscard]] ReferenceOptions reference_parse_options(const char *flags);
void reference_free_options(ReferenceOptions *options);

/* Returns `text` without the byte-order mark (BOM) and the run of NULs that are dropped from the
   start of a file. */
Bytes reference_skip_file_prefix(const ReferenceConfig *config, Bytes text);

#endif
