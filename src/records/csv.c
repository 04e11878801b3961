/* Parses a chunk of CSV into rows. The lexer indexes one window at a time. Each row of the window
   is then checked against the header, and its selected fields are decoded into the batch. */
#include "csv_header.h"

typedef struct {
    RecordParser *parser;
    const CsvLayout *layout;
    bool joins_lines; /* so the batch must note line breaks in its values */
    NameMatcher matcher;
    size_t base; /* the offset in the chunk of the text that is being indexed */
} CsvParser;

static ALWAYS_INLINE size_t get_chunk_offset(const CsvParser *csv, const CsvRow *row) {
    return csv->base + get_field_start(row, 0);
}

/* ---- The slow path, for rows that may not be data ---- */

/* Fails the chunk even under --skip-invalid, which would misread the rows after `row`. */
static void report_column_change(CsvParser *csv, const CsvRow *row, const char *message) {
    parser_set_error(csv->parser, get_chunk_offset(csv, row), format_string("%s", message));
}

#define EXCESS_TEXT "the row has text past the header's last column"

static const char *describe_excess_text(const CsvLayout *layout, Bytes raw_row) {
    if (has_undecoded_escape(layout->dialect, raw_row, layout->dialect.separator) ||
        has_undecoded_escape(layout->dialect, raw_row, '"'))
        return EXCESS_TEXT "; if a backslash is an escape here, give --backslash";
    return layout->row_names_error ? layout->row_names_error
                                   : EXCESS_TEXT ", so its columns may have shifted";
}

/* Rejects `row`, whose width is not the header's, or warns about it. Returns whether it is data. */
static bool check_row_width(CsvParser *csv, const CsvRow *row) {
    const CsvLayout *layout = csv->layout;
    RecordParser *parser = csv->parser;
    const size_t offset = get_chunk_offset(csv, row);
    if (row->width > layout->row_width &&
        has_text_from(row, layout->named_width, &parser->scratch)) {
        parser_reject_record(parser, offset, describe_excess_text(layout, get_raw_row(row)));
        return false;
    }
    const bool is_blank = row->width == 1 && !has_text_from(row, 0, &parser->scratch);
    if (!is_blank)
        parser_add_warning(parser, RECORD_WIDTH_DIFFERS, offset);
    return true;
}

/* Returns whether `row` is data, and not a comment, a repeated header or malformed. May fail the
   chunk. */
static NEVER_INLINE bool inspect_row(CsvParser *csv, CsvRow row) {
    const CsvLayout *layout = csv->layout;
    const Bytes raw_row = get_raw_row(&row);
    if (layout->directive.size > 0 && raw_row.data[0] == '#') {
        if (is_other_fields_directive(raw_row, buffer_as_bytes(&layout->directive)))
            report_column_change(csv, &row,
                                 "this line names other columns than the file's first #fields "
                                 "line; split the file here");
        return false;
    }
    if (may_repeat_header(&layout->header, raw_row.data)) {
        const HeaderMatch match = match_header(&layout->header, &csv->matcher, &row);
        if (match == HEADER_REORDERED)
            report_column_change(csv, &row,
                                 "the header repeats with its columns in another order; split the "
                                 "file here, or give the original files as operands");
        if (match != HEADER_DIFFERS)
            return false;
    }
    return row.width == layout->row_width || check_row_width(csv, &row);
}

/* ---- The fast path ---- */

/* Writes the value of field `index` of `row` to the output of `batch`, and returns its size. Warns
   about a null marker unless `*has_null_marker` shows that the row has had that warning. */
static ALWAYS_INLINE size_t write_csv_value(const CsvParser *csv, const CsvLayout *layout,
                                            RowBatch *batch, const CsvRow *row, size_t index,
                                            bool *has_null_marker) {
    const Bytes field = get_raw_field(row, index);
    if (!layout->needs_decoding[field.data[0]])
        return copy_blocks(row_batch_get_output(batch), field);
    if (is_null_marker(field) && !layout->dialect.has_escapes && !*has_null_marker) {
        *has_null_marker = true;
        parser_add_warning(csv->parser, RECORD_HAS_NULL_MARKER, get_chunk_offset(csv, row));
    }
    const DecodedField decoded = decode_field(field, layout->dialect, index == 0, csv->joins_lines,
                                              row_batch_get_output(batch));
    batch->may_have_line_breaks |= decoded.may_have_line_break;
    return decoded.size;
}

/* Adds the fields of `row` that `numbers` selects, or all if it is empty, as a row of `batch`. */
static ALWAYS_INLINE void add_csv_row(const CsvParser *csv, const CsvLayout *layout,
                                      RowBatch *batch, const CsvRow *row, FieldNumbers numbers) {
    const bool selects_all = numbers.count == 0;
    bool has_null_marker = false;
    uint64_t seen = 0;
    for (size_t column = 0; column < (selects_all ? row->width : numbers.count); column++) {
        const size_t index =
            selects_all ? column : get_field_index(numbers.items[column], row->width);
        if (index >= row->width)
            continue;
        size_t size = 0;
        if (selects_all || !is_duplicate_column(numbers, column, row->width, &seen))
            size = write_csv_value(csv, layout, batch, row, index, &has_null_marker);
        row_batch_add_value(batch, column, size);
    }
    row_batch_end_row(batch, get_chunk_offset(csv, row));
}

/* Adds the data rows of `window` to the batch, up to the first error. `row` supplies the text and
   the dialect. */
static ALWAYS_INLINE void add_csv_rows(CsvParser *csv, CsvRow row, IndexWindow window,
                                       FieldNumbers numbers) {
    RecordParser *parser = csv->parser;
    const CsvLayout *layout = csv->layout;
    const size_t row_width = layout->row_width;
    RowBatch batch = parser->batch; /* a local copy, which stores to the text cannot alias */
    size_t first = 0;
    for (const uint32_t *next = window.rows; next < window.rows_end; first = *next++ - 1) {
        row.delimiters = window.offsets + first;
        row.width = *next - 1 - first;
        const Bytes raw_row = get_raw_row(&row);
        if (raw_row.size == 0)
            continue; /* a blank line, or the gap between CR and LF */
        const bool is_regular =
            row_width == 0 ||
            (row.width == row_width && !may_repeat_header(&layout->header, raw_row.data));
        if (__builtin_expect(is_regular, true) || inspect_row(csv, row))
            add_csv_row(csv, layout, &batch, &row, numbers);
        else if (parser->result.error)
            break;
    }
    parser->batch = batch;
}

/* Specializes add_csv_rows() for the common case of one column. The kernel only widens the vector
   copies. */
static ALWAYS_INLINE void add_window_with(Kernel, CsvParser *csv, CsvRow row, IndexWindow window) {
    const FieldNumbers numbers = {csv->layout->numbers.items, csv->layout->numbers.count};
    const size_t row_count = window_count_rows(window);
    const size_t field_count = (size_t)(window.offsets_end - window.offsets);
    row_batch_reserve_rows(&csv->parser->batch, row_count);
    row_batch_reserve_values(&csv->parser->batch,
                             numbers.count > 0 ? row_count * numbers.count : field_count);
    if (numbers.count == 1)
        add_csv_rows(csv, row, window, (FieldNumbers){&(int64_t){numbers.items[0]}, 1});
    else
        add_csv_rows(csv, row, window, numbers);
}
COMPILE_VOID_KERNELS(add_window, (CsvParser * csv, CsvRow row, IndexWindow window), csv, row,
                     window);

/* Parses rows from `csv->base` on, and advances that to the first record with a quoting error, or
   to the end of the chunk. Stops early if the chunk fails. */
static void parse_until_quote_error(CsvParser *csv) {
    RecordParser *parser = csv->parser;
    const CsvRow row = {.text = bytes_slice(parser->text, csv->base, parser->text.size),
                        .dialect = csv->layout->dialect};
    size_t parsed_size = 0;
    for (CsvLexer lexer = csv_lexer_new(row.dialect, row.text, &parser->index);
         !csv_lexer_is_done(&lexer) && !parser->result.error;) {
        const IndexWindow window = csv_lexer_next_window(&lexer, &parser->index);
        size_t last_terminator = 0; /* stays in the index, as the next row's first delimiter */
        if (window_count_rows(window) > 0) {
            add_window[active_kernel](csv, row, window);
            last_terminator = window.rows_end[-1] - 1;
            parsed_size = window.offsets[last_terminator] + 1;
        }
        structural_index_end_window(&parser->index, window, last_terminator);
        if (row_batch_is_full(&parser->batch))
            parser_flush_batch(parser);
    }
    csv->base += size_min(parsed_size, row.text.size);
}

/* Rejects the record at `csv->base`, which has a quoting error, and advances that past it. */
static void reject_quote_error(CsvParser *csv) {
    RecordParser *parser = csv->parser;
    const CsvDialect dialect = csv->layout->dialect;
    const Bytes rest = bytes_slice(parser->text, csv->base, parser->text.size);
    const MalformedRecord record = measure_malformed_record(dialect, rest, &parser->index);
    parser_reject_record(
        parser, csv->base,
        describe_quote_error(dialect, record.error, bytes_slice(rest, 0, record.end)));
    csv->base += record.end;
}

void csv_parse(RecordParser *parser) {
    CsvParser csv = {.parser = parser,
                     .layout = (const CsvLayout *)parser->layout,
                     .joins_lines = parser->options->line_break != 0};
    while (csv.base < parser->text.size && !parser->result.error) {
        parse_until_quote_error(&csv);
        if (csv.base < parser->text.size && !parser->result.error)
            reject_quote_error(&csv);
    }
    name_matcher_free(&csv.matcher);
}
