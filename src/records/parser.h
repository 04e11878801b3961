/* The state of a RecordParser, and the interface between it and the parser of each format. */
#ifndef WCMR_RECORDS_PARSER_H
#define WCMR_RECORDS_PARSER_H

#include "row.h"
#include "structural_index.h"

struct RecordParser {
    const RecordOptions *options;
    RecordSink sink;
    /* The consumer of each finished batch: row_batch_process(), unless a test intercepts it. */
    void (*process_batch)(RowBatch *batch, const RecordOptions *options, ParseResult *result);

    /* The current chunk. */
    Bytes text; /* padded */
    const Layout *layout;
    ParseResult result;
    RowBatch batch;

    /* Storage that is reused from chunk to chunk. */
    char *error_message; /* which `result.error` points to */
    StructuralIndex index;
    Buffer scratch;
    struct PathTrie *paths; /* created for the first JSON chunk */
};

/* The members of the RecordFormat objects. */
void count_file_parse(RecordParser *parser);
void whitespace_parse(RecordParser *parser);
void csv_parse(RecordParser *parser);
void json_parse(RecordParser *parser);
bool csv_detect_layout(const void *context, FileHeader *file);
bool json_detect_layout(const void *context, FileHeader *file);

/* Passes the rows of `parser->batch` on, and starts the next batch. */
static inline void parser_flush_batch(RecordParser *parser) {
    parser->process_batch(&parser->batch, parser->options, &parser->result);
    row_batch_clear(&parser->batch);
}

/* Counts the record at `offset` in the chunk under `warning`. Offsets must be ascending. */
static inline void parser_add_warning(RecordParser *parser, RecordWarning warning, size_t offset) {
    RecordOccurrences *occurrences = &parser->result.stats.warnings[warning];
    if (occurrences->count++ == 0)
        occurrences->first_offset = offset;
}

/* Fails the chunk at the record at `offset`. Takes ownership of `message`. */
static inline void parser_set_error(RecordParser *parser, size_t offset, char *message) {
    free(parser->error_message);
    parser->result.error = parser->error_message = message;
    parser->result.error_offset = offset;
}

/* Reports the malformed record at `offset`, which must add no row. That is an error with `message`,
   or under --skip-invalid a warning, after which the caller resumes at the next record. */
static inline void parser_reject_record(RecordParser *parser, size_t offset, const char *message) {
    if (parser->options->skips_invalid)
        parser_add_warning(parser, RECORD_SKIPPED, offset);
    else
        parser_set_error(parser, offset,
                         format_string("%s; --skip-invalid skips such records", message));
}

/* ---- Selecting fields by number, in the whitespace and CSV formats ---- */

/* The field number of each column, as in RecordOptions.numbers. Borrowed. */
typedef struct {
    const int64_t *items;
    size_t count;
} FieldNumbers;

/* Returns the index of field `number` in a row of `width` fields, or at least `width` if the row
   has no such field. */
static inline size_t get_field_index(int64_t number, size_t width) {
    return (size_t)number + (number > 0 ? SIZE_MAX : width);
}

/* Whether a column before `column` selects the same field in a row of `width` fields. `seen` is a
   64-bit Bloom filter of the row's selected indexes, which starts at 0 for each row. */
static ALWAYS_INLINE bool is_duplicate_column(FieldNumbers numbers, size_t column, size_t width,
                                              uint64_t *seen) {
    const size_t index = get_field_index(numbers.items[column], width);
    const uint64_t bit = (uint64_t)1 << index % 64;
    for (size_t earlier = 0; *seen & bit && earlier < column; earlier++)
        if (get_field_index(numbers.items[earlier], width) == index)
            return true;
    *seen |= bit;
    return false;
}

/* Parses a count file's `line`, without its terminator, into `word`, which points into it. Returns
   nullptr, or a static error message. The count is 0 for a blank line, and for the empty word,
   which Hadoop counts. */
[[nodiscard]] const char *count_file_parse_line(Bytes line, Word *word);

#endif
