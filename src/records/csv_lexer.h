/* Builds the structural index of CSV text: the offsets of its delimiters, which are the separators
   and line terminators that are neither quoted nor escaped. Also finds record boundaries, and
   recovers from quoting errors. Every `text` is padded and starts at a record boundary. */
#ifndef WCMR_RECORDS_CSV_LEXER_H
#define WCMR_RECORDS_CSV_LEXER_H

#include "structural_index.h"
#include "wcmr/input.h"

/* The separator of a file with one column. */
constexpr uint8_t NO_SEPARATOR = '\n';

typedef struct {
    uint8_t separator;
    bool has_quotes;
    bool has_escapes; /* backslash escapes */
    /* Whether a quoted TSV field may contain both a tab and a line terminator. By default it may
       not: databases write TSV without quoting, so a literal quote can seem to enclose rows. */
    bool allows_quoted_rows;
} CsvDialect;

typedef enum : uint8_t {
    QUOTE_VALID,
    QUOTE_UNCLOSED,      /* reported at the end of the text */
    QUOTE_TRAILING_TEXT, /* reported at the byte after the closing quote */
    QUOTE_SPANS_ROWS,    /* reported at the end of the field; see `allows_quoted_rows` */
} QuoteError;

typedef struct {
    Bytes text;
    CsvDialect dialect;
    size_t offset;       /* of the next block */
    size_t error_offset; /* of the first error, or SIZE_MAX */
    QuoteError error;

    /* Carries from the previous block. */
    uint64_t inside;   /* all bits if it ended inside quotes, else 0 */
    uint64_t escapes;  /* its backslashes that start an escape */
    uint64_t can_open; /* this and the next two are 0 or 1, and describe the next byte */
    uint64_t follows_closing_quote;
    uint64_t follows_escaped_cr;
    bool has_quoted_tab; /* so far, in the field that continues into the next block */
    bool has_quoted_terminator;
} CsvLexer;

/* Resets `index` to hold only the virtual delimiter before `text`, whose offset is UINT32_MAX. */
CsvLexer csv_lexer_new(CsvDialect dialect, Bytes text, StructuralIndex *index);

static inline bool csv_lexer_is_done(const CsvLexer *lexer) {
    return lexer->offset > lexer->text.size || lexer->error;
}

/* Indexes the next window of the text. Its rows end before the first error. The end of the text
   always ends a row. */
IndexWindow csv_lexer_next_window(CsvLexer *lexer, StructuralIndex *index);

/* A row of a structural index, which it borrows. Its fields are raw: still quoted and escaped. */
typedef struct {
    Bytes text;
    CsvDialect dialect;
    const uint32_t *delimiters; /* field i lies between delimiters i and i + 1 */
    size_t width;               /* the number of fields */
} CsvRow;

static ALWAYS_INLINE size_t get_field_start(const CsvRow *row, size_t index) {
    return (uint32_t)(row->delimiters[index] + 1);
}

static ALWAYS_INLINE size_t get_row_end(const CsvRow *row) {
    return row->delimiters[row->width];
}

static ALWAYS_INLINE Bytes get_raw_field(const CsvRow *row, size_t index) {
    return bytes_slice(row->text, get_field_start(row, index), row->delimiters[index + 1]);
}

static ALWAYS_INLINE Bytes get_raw_row(const CsvRow *row) {
    return bytes_slice(row->text, get_field_start(row, 0), get_row_end(row));
}

/* ---- Single records, and quoting errors ---- */

typedef struct {
    CsvRow row; /* after an error, its last field is the malformed one */
    QuoteError error;
    size_t error_offset;
} CsvRecord;

/* Indexes the first record of `text`, up to its first malformed field. */
CsvRecord scan_first_record(CsvDialect dialect, Bytes text, StructuralIndex *index);

typedef struct {
    size_t end;    /* the offset of the line terminator at which parsing resumes */
    bool is_final; /* appending to the text cannot change `end` */
    QuoteError error;
} MalformedRecord;

/* Finds the end of the first record of `text`, which has a quoting error. A record with an unclosed
   quote ends with the line on which that quote opens. */
MalformedRecord measure_malformed_record(CsvDialect dialect, Bytes text, StructuralIndex *index);

/* Returns a static message for `error` in the raw text `record`, with the option that avoids it. */
const char *describe_quote_error(CsvDialect dialect, QuoteError error, Bytes record);

/* Whether `dialect` has no escapes although `record` has a backslash before `byte`. */
bool has_undecoded_escape(CsvDialect dialect, Bytes record, uint8_t byte);

/* ---- Record boundaries, for splitting a file into chunks ---- */

/* Implements Layout.scan_nesting for a `dialect` without escapes. The depth is 1 inside a quoted
   field, and 0 outside. */
DepthTransform scan_quote_nesting(CsvDialect dialect, Bytes lines);

/* Implements Layout.find_last_boundary. */
size_t find_last_record_boundary(CsvDialect dialect, bool skips_invalid, Bytes text);

#endif
