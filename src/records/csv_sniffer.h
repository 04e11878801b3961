/* The CSV sniffer detects a file's separator and header, in three steps:
   1. csv_sample.c summarizes a bounded sample of records, once for each candidate separator.
   2. csv_shape.c finds the records that can be the header, from their widths and value types alone.
   3. csv_sniffer.c chooses among those by the names that were given to -c. */
#ifndef WCMR_RECORDS_CSV_SNIFFER_H
#define WCMR_RECORDS_CSV_SNIFFER_H

#include "csv_header.h"

/* ---- Sampling ---- */

/* Only the lines that start within this many bytes are sampled. */
constexpr size_t SAMPLE_SIZE = MIB;
/* Lines that start with # do not count towards this limit. */
constexpr size_t SAMPLE_RECORD_COUNT = 200;

typedef struct {
    Bytes text;           /* padded, from the start of the file */
    size_t start;         /* of the first record in `text` */
    bool is_complete;     /* the file has no more text within SAMPLE_SIZE */
    bool is_truncated;    /* the file is larger than SAMPLE_SIZE */
    bool needs_more_text; /* a result so far depends on text that is still to be read */
    FieldList fields;     /* of the record that was read last */
    StructuralIndex index;
    Buffer field_buffer;
    Buffer unquoted_line;
} Sampler;

/* Samples `file->lines` from offset `start` on. */
Sampler sampler_new(const FileHeader *file, size_t start);
void sampler_free(Sampler *sampler);

typedef struct {
    uint32_t start; /* offsets in the sampler's text */
    uint32_t end;
    uint32_t width;           /* the number of fields */
    uint32_t trimmed_width;   /* the same without trailing blank fields */
    uint32_t non_empty_count; /* of fields with visible text */
    QuoteError error;
    bool is_comment; /* starts with #, which is not its whole first field */
    bool has_data;   /* a field is a number, a date or a null marker, and so probably no name */
} RecordSummary;

/* Reads the record at offset `start` into `sampler->fields`, up to offset `end` at most. A
   malformed record is read as its first line without the quotes. */
RecordSummary read_sampled_record(Sampler *sampler, CsvDialect dialect, size_t start, size_t end);

/* Whether the first line contains the separator, and the first records are all valid and have the
   same width. Decodes no field. */
bool has_uniform_start(Sampler *sampler, CsvDialect dialect);

/* The non-blank records, as parsed in one dialect. */
typedef struct {
    CsvDialect dialect;
    RecordSummary *records; /* owned */
    size_t count;
} CsvSample;

CsvSample read_sample(Sampler *sampler, CsvDialect dialect);

/* ---- Shape analysis. Every `header` and `index` is an index in the sample. ---- */

constexpr size_t NO_HEADER = SIZE_MAX;

/* The structure of a file under one separator. */
typedef struct {
    CsvSample sample;
    /* The records that can be the header, ascending. There are several only if the shape is
       ambiguous, as between a title above a header and a narrow header above a row of text. */
    ARRAY(size_t) candidates;
    ARRAY(size_t) fallback_candidates; /* the same among comments and malformed lines */
    size_t default_header;             /* the most probable of all those, or NO_HEADER */
    size_t score; /* the bytes in that header and in the rows of the most common width */
} CsvShape;

/* Takes ownership of `sample`, whose offsets are in `text`. */
CsvShape analyze_shape(CsvSample sample, Bytes text);
void shape_free(CsvShape *shape);

/* Whether the records from `header` on have several columns, and are not a list of single values in
   which the separator happens to occur. */
bool is_tabular(const CsvShape *shape, size_t header);

/* A stricter is_tabular(), for overriding a first line that could be the header of one column. It
   needs data values below `header`, three or more regular columns, or `has_other_evidence`. */
bool is_clearly_tabular(const CsvShape *shape, size_t header, bool has_other_evidence);

/* Whether only comments precede record `index`. */
bool is_first_record(const CsvShape *shape, size_t index);

/* Whether the text offset `offset` lies in a row of two or more fields below the default header. */
bool is_inside_data_row(const CsvShape *shape, size_t offset);

/* R writes a name before each row, and leaves that column out of the header. */
typedef enum : uint8_t {
    ROW_NAMES_ABSENT,
    ROW_NAMES_POSSIBLE, /* every row has one field more than the header */
    ROW_NAMES_PROBABLE, /* and in most rows the last field has text */
} RowNames;

RowNames detect_row_names(const CsvShape *shape, size_t header);

/* ---- Choosing the header ---- */

typedef struct {
    const RecordOptions *options; /* whose `names` are empty under --header with -f */
    Sampler sampler;
    NameMatcher matcher;
    CsvDialect dialect;
    bool has_separator; /* that of `dialect` is given, and no other is tried */
} Sniffer;

typedef struct {
    CsvDialect dialect;
    RecordSummary record; /* its width is 0 if the sample has no text */
    RowNames row_names;
    size_t
        alternative_start; /* of a later record that has every name and may be the header, or 0 */
} CsvHeader;

/* Returns the header, which may be malformed or lack a name, and leaves its fields in the sampler.
   The result is not valid if `sniffer->sampler.needs_more_text` is then set. */
CsvHeader sniff_header(Sniffer *sniffer);

/* Returns the first name that `sniffer->sampler.fields` lacks, or nullptr. */
const char *find_missing_name(Sniffer *sniffer);

/* Returns `dialect` with `separator`, which is then neither a quote nor an escape. */
CsvDialect replace_separator(CsvDialect dialect, uint8_t separator);

#endif
