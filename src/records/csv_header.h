/* The CsvLayout that csv_header.c derives from a file's header, and the matching of column names in
   csv_names.c: against the names given to -c, and against later rows that repeat the header. */
#ifndef WCMR_RECORDS_CSV_HEADER_H
#define WCMR_RECORDS_CSV_HEADER_H

#include "csv_field.h"
#include "parser.h"
#include "wcmr/tokenizer.h"

/* One thread's scratch memory for comparing names. The zero value is ready for use. */
typedef struct {
    TokenAnalyzer *analyzer; /* created for the first name that is not ASCII */
    Buffer field_buffer;
    Buffer input;
    Buffer output;
    FieldList folded;
} NameMatcher;

void name_matcher_free(NameMatcher *matcher);

typedef ARRAY(int64_t) FieldNumberArray;

/* Finds the columns of `header` that match `name` best: exactly, or else apart from surrounding
   spaces, or else after case folding. Returns their count, and appends their numbers, from 1, to
   `numbers` unless that is nullptr. */
size_t find_columns(NameMatcher *matcher, const FieldList *header, const char *name,
                    FieldNumberArray *numbers);

enum { PREFIX_FILTER_SIZE = 3 };

/* Recognizes rows that consist of a header's names. Two prefilters, without false negatives, reject
   nearly every other row before any case folding. */
typedef struct {
    FieldList names; /* case-folded, up to the last that is not empty */
    /* As in the Teddy algorithm, each bit is a bucket of names. A row passes if one bucket accepts
       each of its first bytes. */
    uint16_t buckets_by_byte[PREFIX_FILTER_SIZE][256];
    bool has_prefix_hash[256]; /* by the hash of a name's first two case-folded characters */
} HeaderPattern;

/* Fills a zeroed `pattern` from the first `name_count` fields of `header`. */
void header_pattern_init(HeaderPattern *pattern, NameMatcher *matcher, CsvDialect dialect,
                         const FieldList *header, size_t name_count);

/* Makes every row that starts with `byte` pass may_repeat_header(). */
void header_pattern_accept_first_byte(HeaderPattern *pattern, uint8_t byte);

/* The first prefilter. `row` is the start of a padded raw row. */
static ALWAYS_INLINE bool may_repeat_header(const HeaderPattern *pattern, const uint8_t *row) {
    row += row[0] == '"';
    return pattern->buckets_by_byte[0][row[0]] & pattern->buckets_by_byte[1][row[1]] &
           pattern->buckets_by_byte[2][row[2]];
}

typedef enum : uint8_t { HEADER_DIFFERS, HEADER_REPEATED, HEADER_REORDERED } HeaderMatch;

/* Compares the case-folded fields of `row` with the header's. Trailing empty fields are ignored. */
HeaderMatch match_header(const HeaderPattern *pattern, NameMatcher *matcher, const CsvRow *row);

/* How to parse one file. Immutable once csv_detect_layout() has returned. */
typedef struct {
    Layout base;
    CsvDialect dialect;
    bool skips_invalid;
    bool needs_decoding[256]; /* by the first byte of a raw field; if false, it is its own value */
    FieldNumberArray numbers; /* as in RecordOptions, with names resolved; empty for all fields */

    /* The checks of rows against the header, which apply only if `row_width` is not 0. */
    size_t row_width;      /* the expected number of fields */
    size_t named_width;    /* a wider row than expected must have no text after this many fields */
    char *row_names_error; /* replaces the message about such text; or nullptr */
    HeaderPattern header;
    Buffer directive; /* the #fields line, if it names the columns */
} CsvLayout;

/* Whether `line` is a #fields line that differs from `directive`. */
bool is_other_fields_directive(Bytes line, Bytes directive);

#endif
