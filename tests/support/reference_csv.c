/* The top level of the reference CSV parser: it classifies each row below the header, and selects
   its fields. */
#include "reference_csv.h"

#include "wcmr/unicode.h"

/* ---- Repeated headers ---- */

/* Counts the matches for `name` among the first `field_count` fields of `record`. */
static size_t count_matching_fields(const CsvRecord *record, size_t field_count, Bytes name) {
    size_t count = 0;
    for (size_t i = 0; i < field_count; i++)
        count += reference_names_match(reference_get_field(record, i), name);
    return count;
}

/* Whether the fields of `record` are a permutation of the column names in `header`. */
static bool has_same_names(const CsvRecord *record, const CsvRecord *header) {
    const size_t extent = reference_get_extent(header);
    if (header->fields.count < 2 || extent == 0 || record->fields.count < extent ||
        reference_get_extent(record) > extent)
        return false;
    for (size_t i = 0; i < extent; i++) {
        const Bytes name = reference_get_field(header, i);
        if (count_matching_fields(record, extent, name) !=
            count_matching_fields(header, extent, name))
            return false;
    }
    return true;
}

static bool has_same_order(const CsvRecord *record, const CsvRecord *header) {
    for (size_t i = 0; i < reference_get_extent(header); i++)
        if (!reference_names_match(reference_get_field(record, i), reference_get_field(header, i)))
            return false;
    return true;
}

/* ---- Rows ---- */

typedef enum : uint8_t {
    ROW_DATA,
    ROW_OTHER_WIDTH, /* data, with a warning that its width is not the header's */
    ROW_IGNORED,     /* an empty line, a comment or a repeated header */
    ROW_MALFORMED,
    ROW_FATAL, /* a header with other columns, which is an error even under --skip-invalid */
} RowKind;

static RowKind classify_row(CsvSource source, const CsvRecord *record, const CsvHeader *header) {
    const Bytes raw_text = bytes_slice(source.text, record->start, record->end);
    if (record->is_malformed || raw_text.size == 0)
        return record->is_malformed ? ROW_MALFORMED : ROW_IGNORED;
    if (header->record.fields.count == 0 || source.separator == SINGLE_COLUMN)
        return ROW_DATA;
    if (header->directive.size > 0 && raw_text.data[0] == '#') {
        const bool is_repeated =
            is_exact_match(trim_ascii_space(raw_text), trim_ascii_space(header->directive));
        return reference_match_directive(raw_text) > 0 && !is_repeated ? ROW_FATAL : ROW_IGNORED;
    }
    if (has_same_names(record, &header->record))
        return has_same_order(record, &header->record) ? ROW_IGNORED : ROW_FATAL;

    /* With row names -f stays unambiguous, but -c could select a shifted column. */
    const bool has_row_names =
        header->wider_row_count > 0 && source.config->fields.names.count == 0;
    const size_t expected_width =
        header->record.fields.count +
        (has_row_names && 2 * header->full_wider_row_count > header->wider_row_count);
    const size_t extent = reference_get_extent(record);
    if (record->fields.count > expected_width &&
        extent > reference_get_extent(&header->record) + has_row_names)
        return ROW_MALFORMED;
    return record->fields.count == expected_width || (record->fields.count == 1 && extent == 0)
               ? ROW_DATA
               : ROW_OTHER_WIDTH;
}

/* Appends the fields of `record` that `numbers` selects, or all of them if `numbers` is empty. */
static void select_fields(CsvSource source, const CsvRecord *record,
                          const ReferenceFieldNumbers *numbers, Buffer *fields,
                          RecordStats *stats) {
    bool has_value = false;
    bool has_null_marker = false;
    for (size_t i = 0; i < record->fields.count; i++) {
        if (numbers->count > 0 && !reference_selects_field(numbers, i, record->fields.count))
            continue;
        const CsvField *field = &record->fields.items[i];
        reference_append_field(source.config, buffer_as_bytes(&field->value), fields);
        has_value |= field->value.size > 0;
        has_null_marker |= field->is_null_marker;
    }
    stats->valueless_count += !has_value;
    if (has_null_marker && !source.config->fields.has_backslash_escapes)
        reference_add_warning(stats, RECORD_HAS_NULL_MARKER, record->start);
}

/* Returns the offset of the first row that is an error, or NO_OFFSET. */
static size_t parse_rows(CsvSource source, const CsvHeader *header, Buffer *fields,
                         RecordStats *stats) {
    const ReferenceFieldConfig *field_config = &source.config->fields;
    const ReferenceFieldNumbers *numbers =
        field_config->names.count > 0 ? &header->numbers : &field_config->numbers;
    size_t error_offset = NO_OFFSET;
    for (size_t offset = header->first_row_offset;
         offset < source.text.size && error_offset == NO_OFFSET;) {
        CsvRecord record = reference_read_record(source, offset);
        const RowKind kind = classify_row(source, &record, header);
        if (kind == ROW_OTHER_WIDTH)
            reference_add_warning(stats, RECORD_WIDTH_DIFFERS, offset);
        if (kind == ROW_DATA || kind == ROW_OTHER_WIDTH)
            select_fields(source, &record, numbers, fields, stats);
        else if (kind == ROW_MALFORMED && field_config->skips_invalid)
            reference_add_warning(stats, RECORD_SKIPPED, offset);
        else if (kind != ROW_IGNORED)
            error_offset = offset;
        offset = record.end + 1;
        reference_free_record(&record);
    }
    return error_offset;
}

size_t reference_parse_csv(const ReferenceConfig *config, Bytes text, Buffer *fields,
                           RecordStats *stats) {
    CsvSource source = {config, text, SINGLE_COLUMN};
    const size_t line_end = find_end_of_line(text, 0);
    size_t start = 0;
    /* A first line sep=X, which may be quoted, sets the separator. */
    const bool is_quoted = line_end == 7 && has_string_at(text, 0, "\"sep=") && text.data[6] == '"';
    if ((is_quoted || (line_end == 5 && has_string_at(text, 0, "sep="))) &&
        text.data[4 + is_quoted] < 0x80) {
        source.separator = text.data[4 + is_quoted];
        start = line_end;
    }
    if (config->fields.has_separator)
        source.separator = config->fields.separator;
    /* A quote or backslash that is the separator loses its other function. */
    ReferenceConfig effective = *config;
    effective.fields.ignores_quotes |= source.separator == '"';
    effective.fields.has_backslash_escapes &= source.separator != '\\';
    source.config = &effective;

    CsvHeader header = {
        .separator = source.separator, .first_row_offset = start, .error_offset = NO_OFFSET};
    if (config->fields.names.count > 0 || config->fields.has_header)
        header = reference_find_header(source, start);
    source.separator = header.separator;
    const size_t error_offset = header.error_offset != NO_OFFSET
                                    ? header.error_offset
                                    : parse_rows(source, &header, fields, stats);
    reference_free_record(&header.record);
    array_free(&header.numbers);
    return error_offset;
}
