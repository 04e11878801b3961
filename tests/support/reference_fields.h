/* The reference counter's field extraction. Its parsers read a whole file one byte at a time. They
   share with wc-mr only the types in which warnings are counted. */
#ifndef WCMR_TESTS_REFERENCE_FIELDS_H
#define WCMR_TESTS_REFERENCE_FIELDS_H

#include "reference_options.h"
#include "wcmr/records.h"

/* Appends the selected fields of a file's `text` to `fields`, each after a blank line, and adds the
   file's warnings to `totals`. Returns the line number of the first malformed record, or 0. */
uint64_t reference_extract_fields(const ReferenceConfig *config, Bytes text, Buffer *fields,
                                  RecordTotals *totals);

/* Adds `stats`, whose offsets are in `text`, to `totals`. Files must arrive in operand order. */
void reference_add_stats(RecordTotals *totals, const RecordStats *stats, Bytes text);

/* ---- The parsers behind reference_extract_fields(). Each appends to `fields` and adds to `stats`,
   and returns the offset in `text` of the first malformed record, or NO_OFFSET. ---- */

constexpr size_t NO_OFFSET = SIZE_MAX;

size_t reference_parse_csv(const ReferenceConfig *config, Bytes text, Buffer *fields,
                           RecordStats *stats);
size_t reference_parse_json(const ReferenceConfig *config, Bytes text, Buffer *fields,
                            RecordStats *stats);

/* ---- Scanning helpers ---- */

constexpr int END_OF_TEXT = -1;

/* Returns END_OF_TEXT if `offset` is out of range. */
static inline int peek_byte(Bytes text, size_t offset) {
    return offset < text.size ? text.data[offset] : END_OF_TEXT;
}

static inline bool has_string_at(Bytes text, size_t offset, const char *string) {
    return offset < text.size &&
           bytes_start_with(bytes_slice(text, offset, text.size), bytes_from_string(string));
}

/* `byte` is a result of peek_byte(). */
static inline bool is_end_of_line(int byte) {
    return byte == '\n' || byte == '\r' || byte == END_OF_TEXT;
}

/* Returns the offset of the first CR or LF at or after `offset`, or else of the end of `text`. */
static inline size_t find_end_of_line(Bytes text, size_t offset) {
    while (!is_end_of_line(peek_byte(text, offset)))
        offset++;
    return offset;
}

/* Returns the offset after the LF, CR or CRLF at `offset`. */
static inline size_t skip_end_of_line(Bytes text, size_t offset) {
    return offset + (has_string_at(text, offset, "\r\n") ? 2 : 1);
}

/* Returns the number, from 1, of the line that holds `offset`. */
static inline uint64_t find_line_number(Bytes text, size_t offset) {
    uint64_t line_number = 0;
    for (size_t start = 0; start <= offset;
         start = skip_end_of_line(text, find_end_of_line(text, start)))
        line_number++;
    return line_number;
}

/* ---- Selection helpers ---- */

/* Whether `numbers` selects the field at `index`, from 0, in a record of `field_count` fields. */
static inline bool reference_selects_field(const ReferenceFieldNumbers *numbers, size_t index,
                                           size_t field_count) {
    for (size_t i = 0; i < numbers->count; i++)
        if (numbers->items[i] == (int64_t)index + 1 ||
            numbers->items[i] == (int64_t)index - (int64_t)field_count)
            return true;
    return false;
}

/* Appends `value`, with `line_break` in place of each line terminator unless `line_break` is 0. */
static inline void reference_append_value(Bytes value, uint8_t line_break, Buffer *output) {
    buffer_reserve(output, 0);
    for (size_t offset = 0; offset < value.size;) {
        const bool is_replaced = line_break && is_end_of_line(value.data[offset]);
        buffer_append(output, is_replaced ? &line_break : value.data + offset, 1);
        offset = is_replaced ? skip_end_of_line(value, offset) : offset + 1;
    }
}

static inline void reference_append_field(const ReferenceConfig *config, Bytes value,
                                          Buffer *fields) {
    buffer_append(fields, "\n\n", 2); /* no n-gram spans a blank line */
    reference_append_value(value, config->fields.line_break, fields);
}

static inline void reference_add_warning(RecordStats *stats, RecordWarning kind, size_t offset) {
    if (stats->warnings[kind].count == 0)
        stats->warnings[kind].first_offset = offset;
    stats->warnings[kind].count++;
}

#endif
