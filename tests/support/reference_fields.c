/* Dispatches to the reference's parser for the input format, and parses whitespace-separated
   fields. */
#include "reference_fields.h"

static void parse_whitespace_line(const ReferenceConfig *config, Bytes line, Buffer *fields,
                                  RecordStats *stats) {
    ARRAY(Bytes) values = {};
    for (size_t start = 0, end = 0; end <= line.size; end++) {
        if (end < line.size && line.data[end] != ' ' && line.data[end] != '\t')
            continue;
        if (start < end)
            array_append(&values, bytes_slice(line, start, end));
        start = end + 1;
    }
    const size_t old_size = fields->size;
    for (size_t i = 0; i < values.count; i++)
        if (reference_selects_field(&config->fields.numbers, i, values.count))
            reference_append_field(config, values.items[i], fields);
    if (values.count > 0 && fields->size == old_size)
        stats->valueless_count++;
    array_free(&values);
}

void reference_add_stats(RecordTotals *totals, const RecordStats *stats, Bytes text) {
    for (size_t i = 0; i < RECORD_WARNING_COUNT; i++) {
        if (totals->warnings[i].count == 0 && stats->warnings[i].count > 0)
            totals->warnings[i].first_line =
                find_line_number(text, stats->warnings[i].first_offset);
        totals->warnings[i].count += stats->warnings[i].count;
    }
    totals->valueless_count += stats->valueless_count;
}

uint64_t reference_extract_fields(const ReferenceConfig *config, Bytes text, Buffer *fields,
                                  RecordTotals *totals) {
    text = reference_skip_file_prefix(config, text);
    buffer_reserve(fields, 0);
    RecordStats stats = {};
    size_t error_offset = NO_OFFSET;
    if (config->fields.format == REFERENCE_INPUT_JSON)
        error_offset = reference_parse_json(config, text, fields, &stats);
    else if (config->fields.format == REFERENCE_INPUT_CSV)
        error_offset = reference_parse_csv(config, text, fields, &stats);
    else
        for (size_t start = 0; start < text.size; start = find_end_of_line(text, start) + 1)
            parse_whitespace_line(config, bytes_slice(text, start, find_end_of_line(text, start)),
                                  fields, &stats);
    reference_add_stats(totals, &stats, text);
    return error_offset == NO_OFFSET ? 0 : find_line_number(text, error_offset);
}
