/* Record formats: plain text, count files, whitespace-separated fields, CSV and JSON. A
   RecordParser turns a chunk of whole records into text for the tokenizer, or into counted words.
   RecordDiagnostics collects the warnings about records over a whole run. */
#ifndef WCMR_RECORDS_H
#define WCMR_RECORDS_H

#include "wcmr/input.h"

typedef struct RecordParser RecordParser;

/* Everything in which the formats differ. */
typedef struct {
    size_t size_limit;        /* of a record, or in plain text of a raw token; whole MiB */
    bool has_line_records;    /* chunks end only at line terminators, and errors name their line */
    bool has_fields;          /* only selected fields are counted, and no n-gram spans two */
    bool is_count_file;       /* records are words with their counts */
    bool accepts_csv_options; /* --header, --no-quotes and --backslash */

    /* As in InputOptions, with the RecordOptions as `context`. May be nullptr. */
    bool (*detect_layout)(const void *context, FileHeader *header);
    /* Parses the parser's current chunk, which is not empty. nullptr for plain text. */
    void (*parse)(RecordParser *parser);

    /* Parts of the warning about a selected field that no record has. */
    const char *name_option;           /* the option that selects a field by name */
    const char *missing_name_prefix;   /* precedes that name */
    const char *missing_number_advice; /* follows a field number; may be nullptr */
} RecordFormat;

extern const RecordFormat record_format_text;
/* Each line is a word, a tab and a decimal count. The word may contain tabs. */
extern const RecordFormat record_format_count_file;
/* Each line has fields that are separated by spaces and tabs, as in awk. */
extern const RecordFormat record_format_whitespace;
/* RFC 4180 with any one-byte separator, and with a header if columns are selected by name. */
extern const RecordFormat record_format_csv;
/* JSON Lines, or concatenated JSON values that span lines. */
extern const RecordFormat record_format_json;

/* At most one of `numbers` and `names` has items. Each item requests one column of the parser's
   rows. If neither has any, every CSV field is selected. */
typedef struct {
    const RecordFormat *format;
    ARRAY(int64_t) numbers; /* -f: 1 is the first field, and -1 the last */
    StringArray names;      /* -c or -k: CSV column names, or JSON key paths */
    bool raw;               /* --raw: keep a BOM at the start of a count file's line */
    bool has_separator;     /* -F */
    uint8_t separator;
    bool ignores_quotes;        /* --no-quotes */
    bool has_header;            /* --header; implied if CSV columns are selected by name */
    bool has_backslash_escapes; /* --backslash */
    bool skips_invalid;         /* --skip-invalid */
    uint8_t line_break;         /* replaces each LF, CR or CRLF inside a value, unless it is 0 */
} RecordOptions;

/* Sets the members of `input` that depend on the record format. `input` borrows `options`. */
void records_configure_input(const RecordOptions *options, InputOptions *input);

/* ---- Parsing ---- */

/* Conditions of a record that are reported once, at the end of the run. */
typedef enum : uint8_t {
    RECORD_SKIPPED,         /* malformed, under --skip-invalid */
    RECORD_WIDTH_DIFFERS,   /* its field count is not the header's */
    RECORD_HAS_NULL_MARKER, /* a selected field is \N, without --backslash */
    RECORD_WARNING_COUNT
} RecordWarning;

typedef struct {
    uint64_t count;
    size_t first_offset; /* of the first such record in the chunk, if `count` is not 0 */
} RecordOccurrences;

/* The statistics of one chunk. */
typedef struct {
    RecordOccurrences warnings[RECORD_WARNING_COUNT];
    uint64_t valueless_count; /* valid records in which every selected field is missing or empty */
} RecordStats;

/* Which of the requested columns occur in a chunk, even if only with an empty value. */
typedef struct {
    bool has_records; /* always false for a format without fields */
    bool *has_column; /* indexed like RecordOptions.names or RecordOptions.numbers */
} FieldPresence;

/* The pointers are valid until the next call on the parser. */
typedef struct {
    /* Why the first malformed record is rejected, or nullptr. If it is set, only `error_offset`
       is meaningful. */
    const char *error;
    size_t error_offset; /* of that record in the chunk */
    /* The padded bytes that were counted, for checking their encoding: the selected values, each
       followed by LF, or the whole chunk if the format has no fields. */
    Bytes text;
    RecordStats stats;
    FieldPresence presence;
} ParseResult;

/* Receives what a chunk contributes to the counts. The arguments point into the chunk or into the
   parser, and are valid for as long as the ParseResult, except for the array `words` itself. */
typedef struct {
    /* Takes ParseResult.text for tokenizing. Runs exactly once for each chunk without an error,
       even if `text` is empty, but never for a count file. */
    void (*consume_text)(void *context, Bytes text);
    /* Takes up to BATCH_SIZE words of a count file. None has the count 0. */
    void (*consume_words)(void *context, const Word *words, size_t word_count);
    void *context;
} RecordSink;

/* Creates a parser for one thread. Borrows `options`. */
[[nodiscard]] RecordParser *record_parser_new(const RecordOptions *options, RecordSink sink);
void record_parser_free(RecordParser *parser);

/* Parses `chunk` in any format, and passes its content to the sink. */
[[nodiscard]] ParseResult record_parser_run(RecordParser *parser, const Chunk *chunk);

/* Frees the parser's buffers, which grow in proportion to the largest chunk. */
void record_parser_shrink(RecordParser *parser);

/* ---- Lines of a count file, without their terminators ---- */

/* Returns the offset of the tab that precedes the trailing digits of `line`, or `line.size` if
   `line` does not end in a tab and digits. */
size_t count_file_find_tab(Bytes line);

/* ---- Diagnostics: RecordStats and FieldPresence, aggregated per file and then per run ---- */

typedef struct RecordDiagnostics RecordDiagnostics;
typedef struct FileDiagnostics FileDiagnostics;

typedef struct {
    uint64_t count;
    uint64_t first_line; /* in the first file by operand and path; 0 if `count` is 0 */
} RecordWarningTotal;

typedef struct {
    RecordWarningTotal warnings[RECORD_WARNING_COUNT];
    uint64_t valueless_count;
} RecordTotals;

/* Borrows `options`. */
[[nodiscard]] RecordDiagnostics *record_diagnostics_new(const RecordOptions *options);
void record_diagnostics_free(RecordDiagnostics *diagnostics);

/* Creates the accumulator of one input file. */
[[nodiscard]] FileDiagnostics *record_diagnostics_open_file(const RecordDiagnostics *diagnostics);

/* Adds the `result` of `chunk`, which has no error, to the accumulator of the chunk's file.
   Thread-safe. Chunks may arrive in any order. */
void record_diagnostics_add(RecordDiagnostics *diagnostics, FileDiagnostics *accumulator,
                            const Chunk *chunk, const ParseResult *result);

/* Merges `accumulator` into the run's totals, unless `file` is nullptr, and frees it.
   Thread-safe. */
void record_diagnostics_close_file(RecordDiagnostics *diagnostics, FileDiagnostics *accumulator,
                                   const ClosingFile *file);

/* Call these two after all input has been read. */
RecordTotals record_diagnostics_get_totals(const RecordDiagnostics *diagnostics);
void record_diagnostics_warn(const RecordDiagnostics *diagnostics);

#endif
