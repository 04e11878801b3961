/* The internal interfaces of the reference CSV parser, from the bottom up. */
#ifndef WCMR_TESTS_REFERENCE_CSV_H
#define WCMR_TESTS_REFERENCE_CSV_H

#include "reference_fields.h"

/* ---- reference_csv_record.c: parsing one record ---- */

/* A separator that equals no result of peek_byte(), so that each record has one field. */
constexpr int SINGLE_COLUMN = -2;

/* A file's text, and the dialect to parse it in. */
typedef struct {
    const ReferenceConfig *config;
    Bytes text;
    int separator;
} CsvSource;

typedef struct {
    Buffer value;        /* unquoted and unescaped */
    bool is_null_marker; /* the field is an unquoted \N */
} CsvField;

typedef struct {
    ARRAY(CsvField) fields; /* their number is the record's "width" */
    size_t start;
    size_t end; /* the offset of the line terminator after which parsing resumes */
    bool is_malformed;
} CsvRecord;

/* Parses the record at offset `start`. The caller frees it. */
CsvRecord reference_read_record(CsvSource source, size_t start);
void reference_free_record(CsvRecord *record);

/* Returns the value of field `index` without a BOM, or "" if there is no such field. */
Bytes reference_get_field(const CsvRecord *record, size_t index);

/* Whether field `index` is missing or holds only white space. */
bool reference_is_blank_field(const CsvRecord *record, size_t index);

/* Returns the record's "extent": the number of fields up to the last that is not blank. */
size_t reference_get_extent(const CsvRecord *record);

/* Compares column names, ignoring case, normalization, line breaks and surrounding white space. */
bool reference_names_match(Bytes a, Bytes b);

static inline bool is_exact_match(Bytes a, Bytes b) {
    return a.size == b.size && bytes_start_with(a, b);
}

/* ---- reference_csv_shape.c: which of a file's first records can be its header ---- */

constexpr size_t NO_INDEX = SIZE_MAX;

typedef enum : uint8_t {
    ROLE_NONE,
    ROLE_CANDIDATE, /* can be the header */
    ROLE_FALLBACK,  /* a comment or malformed record that can be, if no candidate has the names */
} HeaderRole;

typedef struct {
    CsvRecord record;
    Bytes raw_text;
    size_t nonblank_count; /* of its fields */
    size_t extent;
    bool is_comment; /* starts with #, which is not its whole first field */
    bool has_data;   /* a field is a number, a date or a null marker, and so is unlike a name */
    HeaderRole role;
} SampledRecord;

/* Parses and summarizes the record at offset `start`. A malformed record is parsed as its first
   line without the quotes. The caller frees the `record` member. */
SampledRecord reference_sample_record(CsvSource source, size_t start);

/* The first non-blank records of a file, as parsed with one separator. */
typedef struct {
    CsvSource source;
    ARRAY(SampledRecord) sample;
    size_t default_header; /* the index in `sample` of the most probable header, or NO_INDEX */
    size_t score;          /* the bytes in that header and in the rows of the dominant width */
} CsvShape;

/* Samples from offset `start`. `source.text` must be under 1 MiB, where wc-mr's sample ends. */
CsvShape reference_read_shape(CsvSource source, size_t start);
void reference_free_shape(CsvShape *shape);

/* ---- reference_csv_header.c: detecting the separator and the header ---- */

typedef struct {
    int separator;
    CsvRecord record; /* owned; has no fields if the file is blank */
    size_t first_row_offset;
    size_t error_offset;           /* or NO_OFFSET */
    ReferenceFieldNumbers numbers; /* owned; of the columns that -c names */
    Bytes directive;               /* the #fields line, or empty */
    /* If every sampled row has one field more than the header, as when R writes row names: the
       number of those rows, and of those whose last field is not blank. Otherwise 0. */
    size_t wider_row_count;
    size_t full_wider_row_count;
} CsvHeader;

/* Searches from offset `start`. Detects the separator if `source.separator` is SINGLE_COLUMN. */
CsvHeader reference_find_header(CsvSource source, size_t start);

/* Returns the size of the "#fields" or "#Fields:" keyword that starts `line`, or 0 if `line` is not
   such a directive. */
size_t reference_match_directive(Bytes line);

#endif
