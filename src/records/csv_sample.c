/* Reads a bounded sample of records at the start of a CSV file, and summarizes each one. */
#include "csv_sniffer.h"

#include "wcmr/unicode.h"

#include <ctype.h>

constexpr size_t MAX_COMMENT_COUNT = 10'000;

/* has_uniform_start() reads two records, and then stops at whichever limit comes first. */
constexpr size_t UNIFORM_RECORD_COUNT = 16;
constexpr size_t UNIFORM_SIZE = 512;

Sampler sampler_new(const FileHeader *file, size_t start) {
    while (start < file->lines.size && start < SAMPLE_SIZE &&
           is_line_terminator(file->lines.data[start]))
        start++;
    const bool is_truncated = file->lines.size > SAMPLE_SIZE;
    return (Sampler){.text =
                         bytes_slice(file->lines, 0, bytes_find_line_end(file->lines, SAMPLE_SIZE)),
                     .start = start,
                     .is_complete = file->is_last_attempt || is_truncated,
                     .is_truncated = is_truncated};
}

void sampler_free(Sampler *sampler) {
    field_list_free(&sampler->fields);
    structural_index_free(&sampler->index);
    buffer_free(&sampler->field_buffer);
    buffer_free(&sampler->unquoted_line);
}

/* Notes that a result depends on the text up to `offset`, which more input may still extend. */
static void note_dependency(Sampler *sampler, size_t offset) {
    sampler->needs_more_text |= offset == sampler->text.size && !sampler->is_complete;
}

/* Advances `*offset` past line terminators. Returns false at the end of the text. */
static bool find_next_record(Sampler *sampler, size_t *offset) {
    while (*offset < sampler->text.size && is_line_terminator(sampler->text.data[*offset]))
        ++*offset;
    note_dependency(sampler, *offset);
    return *offset < sampler->text.size;
}

/* Indexes a copy of the line at offset `start` from which the quotes are removed. */
static CsvRow scan_unquoted_line(Sampler *sampler, CsvDialect dialect, size_t start, size_t end) {
    Buffer *line = &sampler->unquoted_line;
    line->size = 0;
    buffer_reserve(line, end - start);
    for (size_t i = start; i < end; i++)
        if (sampler->text.data[i] != '"')
            line->data[line->size++] = sampler->text.data[i];
    return scan_first_record(dialect, buffer_as_bytes(line), &sampler->index).row;
}

/* Implements RecordSummary.has_data for one field. Years do not count, since they often name
   columns. */
static bool is_data_value(Bytes value) {
    static const char *const null_markers[] = {"NA", "NaN", "NULL", "\\N"};
    for (size_t i = 0; i < LENGTH_OF(null_markers); i++)
        if (are_equal_bytes(value, bytes_from_string(null_markers[i])))
            return true;
    size_t digit_count = 0;
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] >= 0x80 || isalpha(value.data[i]))
            return false;
        digit_count += isdigit(value.data[i]) != 0;
    }
    const bool is_year = value.size == 4 && digit_count == 4 &&
                         (bytes_start_with(value, bytes_from_string("19")) ||
                          bytes_start_with(value, bytes_from_string("20")));
    return digit_count > 0 && !is_year;
}

RecordSummary read_sampled_record(Sampler *sampler, CsvDialect dialect, size_t start, size_t end) {
    const CsvRecord record =
        scan_first_record(dialect, bytes_slice(sampler->text, start, end), &sampler->index);
    note_dependency(sampler, start + get_row_end(&record.row));
    end =
        record.error ? bytes_find_line_end(sampler->text, start) : start + get_row_end(&record.row);
    const CsvRow row = record.error ? scan_unquoted_line(sampler, dialect, start, end) : record.row;
    RecordSummary summary = {.start = (uint32_t)start,
                             .end = (uint32_t)end,
                             .width = (uint32_t)row.width,
                             .error = record.error};
    summary.is_comment = get_raw_field(&row, 0).size > 1 && sampler->text.data[start] == '#';
    field_list_clear(&sampler->fields);
    for (uint32_t i = 0; i < row.width; i++) {
        const Bytes value = read_field(&row, i, &sampler->field_buffer);
        field_list_append(&sampler->fields, value);
        if (has_visible_text(value)) {
            summary.non_empty_count++;
            summary.trimmed_width = i + 1;
            summary.has_data = summary.has_data || is_data_value(trim_ascii_space(value));
        }
    }
    return summary;
}

bool has_uniform_start(Sampler *sampler, CsvDialect dialect) {
    const Bytes text = bytes_slice(sampler->text, sampler->start, sampler->text.size);
    if (!memchr(text.data, dialect.separator, bytes_find_line_end(text, 0)))
        return false;
    CsvLexer lexer = csv_lexer_new(dialect, text, &sampler->index);
    size_t width = 0;
    size_t record_count = 0;
    while (!csv_lexer_is_done(&lexer)) {
        const IndexWindow window = csv_lexer_next_window(&lexer, &sampler->index);
        size_t first = 0;
        for (const uint32_t *next = window.rows; next < window.rows_end; first = *next++ - 1) {
            const CsvRow row = {
                .text = text, .delimiters = window.offsets + first, .width = *next - 1 - first};
            note_dependency(sampler, sampler->start + get_row_end(&row));
            if (get_raw_row(&row).size == 0)
                continue;
            if (record_count++ > 0 && row.width != width)
                return false;
            width = row.width;
            if (record_count == UNIFORM_RECORD_COUNT ||
                (record_count > 1 && get_row_end(&row) >= UNIFORM_SIZE))
                return true;
        }
        structural_index_end_window(&sampler->index, window, first);
    }
    if (lexer.error)
        note_dependency(sampler, sampler->start + lexer.error_offset);
    return !lexer.error;
}

CsvSample read_sample(Sampler *sampler, CsvDialect dialect) {
    ARRAY(RecordSummary) records = {};
    size_t record_count = 0;
    size_t comment_count = 0;
    bool has_seen_row = false;
    for (size_t offset = sampler->start; record_count < SAMPLE_RECORD_COUNT &&
                                         comment_count < MAX_COMMENT_COUNT &&
                                         find_next_record(sampler, &offset);) {
        RecordSummary record = read_sampled_record(sampler, dialect, offset, sampler->text.size);
        if (record.error == QUOTE_UNCLOSED && sampler->is_truncated && has_seen_row) {
            /* The field probably closes after the sample, so its lines are not records. */
            record.end = (uint32_t)sampler->text.size;
            record.error = QUOTE_VALID;
        }
        offset = record.end;
        if (record.non_empty_count == 0)
            continue;
        array_append(&records, record);
        comment_count += record.is_comment;
        record_count += !record.is_comment;
        has_seen_row |= record.width > 1 && !record.is_comment && !record.error;
    }
    return (CsvSample){dialect, records.items, records.count};
}
