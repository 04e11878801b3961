/* Parses a chunk of JSON records into rows. The SIMD scanner handles consecutive valid arrays and
   objects. Where it stops, the strict parser reads line by line, to accept a top-level scalar or to
   diagnose a malformed record. Escapes are decoded last, for a whole batch at once. */
#include "json.h"

#include "json_path.h"

typedef struct {
    RecordParser *parser;
    JsonCursor cursor;     /* at the first record of a line */
    size_t scanner_offset; /* where the scanner last stopped; it would stop there again */
} JsonParser;

/* Parses the top-level value at `cursor` into a row. Returns nullptr, or a static message. */
static const char *parse_json_record(RecordParser *parser, JsonCursor *cursor) {
    if (cursor_peek_byte(cursor) == ',')
        return "a comma follows a record outside any array";
    RowBatch *batch = &parser->batch;
    JsonCursor record = *cursor;
    const size_t column =
        path_trie_select(parser->paths, parser->paths->nodes.items, (PathAncestors){}, batch);
    const char *error = json_read_value(cursor, column == NO_COLUMN ? nullptr : batch, column);
    if (error)
        return error;
    if (column == NO_COLUMN && is_opening_bracket(cursor_peek_byte(&record))) {
        record.text.size = cursor->offset; /* only the scanner follows key paths */
        json_scan_records(parser, &record);
        assert(cursor_is_at_end(&record));
    } else {
        row_batch_reserve_rows(batch, 1);
        row_batch_end_row(batch, record.offset);
    }
    return nullptr;
}

/* Rejects the records from `start` on for the syntax `error` at `cursor`. Under --skip-invalid,
   moves `cursor` to the record at which parsing resumes. */
static void reject_syntax_error(RecordParser *parser, JsonCursor *cursor, size_t start,
                                const char *error) {
    if (parser->options->skips_invalid) {
        parser_reject_record(parser, start, error);
        cursor->offset = json_find_resume_offset(cursor, start, error);
        cursor_skip_to_record(cursor);
        return;
    }
    const size_t line = count_text_lines(bytes_slice(cursor->text, start, cursor->offset));
    char *message = line > 1 && !cursor_is_at_end(cursor)
                        ? format_string("%s (on line %zu of the record)", error, line)
                        : nullptr;
    parser_reject_record(parser, start, message ? message : error);
    free(message);
}

/* Parses the records that start on the line at `cursor`. They are accepted or rejected together, so
   that `[1] started` adds no row. */
static void parse_json_line(RecordParser *parser, JsonCursor *cursor, bool checks_escapes) {
    RowBatch *batch = &parser->batch;
    const size_t start = cursor->offset;
    const size_t first_row = batch->rows.count;
    for (const size_t line_end = bytes_find_line_end(cursor->text, start);
         cursor->offset < line_end; cursor_skip_to_record(cursor)) {
        const char *error = parse_json_record(parser, cursor);
        if (error) {
            row_batch_truncate(batch, first_row);
            reject_syntax_error(parser, cursor, start, error);
            return;
        }
    }
    if (checks_escapes && !json_unescape(row_batch_get_text(batch, first_row), &parser->scratch)) {
        row_batch_truncate(batch, first_row);
        parser_reject_record(parser, start,
                             "a string holds a backslash that starts no JSON escape");
    }
}

static bool has_more_records(const JsonParser *json) {
    return !cursor_is_at_end(&json->cursor) && !json->parser->result.error;
}

/* Fills the batch, and returns false if a value in it has an invalid escape. `checks_escapes` rules
   that out, by bypassing the scanner and checking each line. */
static bool parse_json_batch(JsonParser *json, bool checks_escapes) {
    RecordParser *parser = json->parser;
    JsonCursor *cursor = &json->cursor;
    const bool can_scan = !checks_escapes && !parser->paths->nodes.items->ends_path;
    while (has_more_records(json) && !row_batch_is_full(&parser->batch)) {
        if (can_scan && cursor->offset >= json->scanner_offset &&
            is_opening_bracket(cursor_peek_byte(cursor)))
            json->scanner_offset = json_scan_records(parser, cursor);
        if (!cursor_is_at_end(cursor) && !row_batch_is_full(&parser->batch))
            parse_json_line(parser, cursor, checks_escapes);
    }
    return json_unescape_batch(&parser->batch, &parser->scratch);
}

void json_parse(RecordParser *parser) {
    if (!parser->paths)
        parser->paths = path_trie_new(&parser->options->names);
    const bool spans_lines = ((const JsonLayout *)parser->layout)->spans_lines;
    JsonErrorCache error_cache = {};
    JsonParser json = {.parser = parser,
                       .cursor = {.text = parser->text, .spans_lines = spans_lines}};
    if (spans_lines && parser->options->skips_invalid)
        json.cursor.error_cache = &error_cache;
    cursor_skip_to_record(&json.cursor);
    while (has_more_records(&json)) {
        const JsonParser saved_state = json;
        const ParseResult saved_result = parser->result;
        if (!parse_json_batch(&json, false)) { /* roll back, to find the malformed record */
            json = saved_state;
            parser->result = saved_result;
            row_batch_truncate(&parser->batch, 0);
            parse_json_batch(&json, true);
        }
        parser_flush_batch(parser);
    }
}
