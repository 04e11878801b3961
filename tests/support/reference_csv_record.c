/* The reference parser for one CSV record: RFC 4180 quoting, backslash escapes, and recovery from
   unbalanced quotes. */
#include "reference_csv.h"

#include "reference.h"
#include "wcmr/unicode.h"

/* ---- Parsing ---- */

static bool has_escapes(CsvSource source) {
    return source.config->fields.has_backslash_escapes;
}

static bool is_escape(CsvSource source, size_t offset) {
    return has_escapes(source) && source.text.data[offset] == '\\' && offset + 1 < source.text.size;
}

/* Appends the byte or backslash escape at `offset` to `value`, and returns the offset after it. */
static size_t read_character(CsvSource source, size_t offset, Buffer *value) {
    if (!is_escape(source, offset)) {
        buffer_append(value, source.text.data + offset, 1);
        return offset + 1;
    }
    const char *const escapes[][2] = {{"t", "\t"}, {"n", "\n"}, {"r", "\r"}, {"\r\n", "\r\n"}};
    for (size_t i = 0; i < LENGTH_OF(escapes); i++) {
        if (has_string_at(source.text, offset + 1, escapes[i][0])) {
            buffer_append(value, escapes[i][1], strlen(escapes[i][1]));
            return offset + 1 + strlen(escapes[i][0]);
        }
    }
    buffer_append(value, source.text.data + offset + 1, 1);
    return offset + 2;
}

static bool is_end_of_field(CsvSource source, size_t offset) {
    const int byte = peek_byte(source.text, offset);
    return is_end_of_line(byte) || byte == source.separator;
}

/* Appends the field at `offset` to `value`, and returns the offset of its end. */
static size_t read_unquoted_field(CsvSource source, size_t offset, Buffer *value) {
    while (!is_end_of_field(source, offset))
        offset = read_character(source, offset, value);
    return offset;
}

/* Skips the spaces that may surround a quoted field, and first a BOM if `starts_line`. */
static size_t skip_padding(CsvSource source, size_t offset, bool starts_line) {
    offset += starts_line && has_string_at(source.text, offset, UTF8_BOM) ? strlen(UTF8_BOM) : 0;
    while (peek_byte(source.text, offset) == ' ' && source.separator != ' ')
        offset++;
    return offset;
}

/* Appends the field whose opening quote precedes `start` to `value`, and sets `record->end` to its
   end. Returns false if the quote counts as unclosed, which ends the record on its line. */
static bool read_quoted_field(CsvSource source, size_t start, CsvRecord *record, Buffer *value) {
    const Bytes text = source.text;
    bool has_tab = false;
    bool has_line_break = false;
    /* Where a quote would open a field if the last separator or line terminator were unquoted. */
    size_t opening_offset = NO_OFFSET;
    size_t offset = start;
    while (offset < text.size &&
           (text.data[offset] != '"' || has_string_at(text, offset, "\"\""))) {
        const uint8_t byte = text.data[offset];
        has_tab |= byte == '\t';
        has_line_break |= is_end_of_line(byte);
        if (is_end_of_field(source, offset))
            opening_offset = skip_padding(source, offset + 1, is_end_of_line(byte));
        opening_offset += byte == '"' && opening_offset == offset ? 2 : 0;
        offset = read_character(source, offset + (byte == '"'), value);
    }
    const bool is_tsv = source.separator == '\t';
    const bool is_closed = offset < text.size;
    if (is_closed && is_end_of_field(source, skip_padding(source, offset + 1, false)) &&
        !(is_tsv && has_tab && has_line_break)) {
        record->end = skip_padding(source, offset + 1, false);
        return true;
    }

    /* A malformed field that spans lines counts as unclosed if its last quote could open a field,
       or if it encloses TSV rows. */
    record->is_malformed = true;
    record->end = find_end_of_line(text, start);
    const bool encloses_rows = is_tsv && memchr(text.data + start, '\t', offset - start);
    if (!is_closed || (record->end < offset && (offset == opening_offset || encloses_rows)))
        return false;
    record->end = read_unquoted_field(source, offset + 1, value);
    return true;
}

CsvRecord reference_read_record(CsvSource source, size_t start) {
    const bool has_quotes = !source.config->fields.ignores_quotes;
    CsvRecord record = {.start = start};
    for (size_t offset = start;; offset = record.end + 1) {
        CsvField field = {};
        buffer_reserve(&field.value, 0);
        const size_t quote_offset = skip_padding(source, offset, offset == start);
        bool is_closed = true;
        if (has_quotes && peek_byte(source.text, quote_offset) == '"') {
            is_closed = read_quoted_field(source, quote_offset + 1, &record, &field.value);
        } else {
            record.end = read_unquoted_field(source, offset, &field.value);
            field.is_null_marker =
                record.end == offset + 2 && has_string_at(source.text, offset, "\\N");
            if (field.is_null_marker && has_escapes(source))
                field.value.size = 0;
        }
        array_append(&record.fields, field);
        if (!is_closed || is_end_of_line(peek_byte(source.text, record.end)))
            return record;
    }
}

void reference_free_record(CsvRecord *record) {
    for (size_t i = 0; i < record->fields.count; i++)
        buffer_free(&record->fields.items[i].value);
    array_free(&record->fields);
}

/* ---- Fields ---- */

Bytes reference_get_field(const CsvRecord *record, size_t index) {
    if (index >= record->fields.count)
        return bytes_from_string("");
    const Bytes value = buffer_as_bytes(&record->fields.items[index].value);
    return bytes_slice(value, has_string_at(value, 0, UTF8_BOM) ? strlen(UTF8_BOM) : 0, value.size);
}

bool reference_is_blank_field(const CsvRecord *record, size_t index) {
    return unicode_trim(reference_get_field(record, index), false).size == 0;
}

size_t reference_get_extent(const CsvRecord *record) {
    size_t extent = record->fields.count;
    while (extent > 0 && reference_is_blank_field(record, extent - 1))
        extent--;
    return extent;
}

static Buffer normalize_name(Bytes name) {
    const ReferenceConfig config = {.ignores_case = true, .trims_white_space = true};
    Buffer line = {};
    reference_append_value(name, ' ', &line);
    const Buffer normalized =
        reference_normalize_word(&config, unicode_trim(buffer_as_bytes(&line), false));
    buffer_free(&line);
    return normalized;
}

bool reference_names_match(Bytes a, Bytes b) {
    Buffer normalized_a = normalize_name(a);
    Buffer normalized_b = normalize_name(b);
    const bool is_match =
        is_exact_match(buffer_as_bytes(&normalized_a), buffer_as_bytes(&normalized_b));
    buffer_free(&normalized_a);
    buffer_free(&normalized_b);
    return is_match;
}
