/* Decodes raw CSV fields: removes the enclosing quotes, and resolves doubled quotes and backslash
   escapes. */
#ifndef WCMR_RECORDS_CSV_FIELD_H
#define WCMR_RECORDS_CSV_FIELD_H

#include "csv_lexer.h"

/* Whether the raw `field` is \N, the NULL of database dumps. */
static ALWAYS_INLINE bool is_null_marker(Bytes field) {
    return field.size == 2 && memcmp(field.data, "\\N", 2) == 0;
}

typedef struct {
    size_t size;
    bool may_have_line_break; /* false unless `detects_line_breaks` was given */
} DecodedField;

/* Writes the value of the raw `field` of a valid row to the padded `output`. `starts_line` says
   that it is the row's first, so that a BOM may precede its opening quote. */
DecodedField decode_field(Bytes field, CsvDialect dialect, bool starts_line,
                          bool detects_line_breaks, uint8_t *output);

/* ---- For headers, and for rows that need inspection ---- */

/* Replaces the content of `buffer` with the value of field `index`. Returns it without a BOM. */
Bytes read_field(const CsvRow *row, size_t index, Buffer *buffer);

/* Whether `value` contains anything but white space. */
bool has_visible_text(Bytes value);

/* Whether any field from index `first` on has visible text. */
bool has_text_from(const CsvRow *row, size_t first, Buffer *scratch);

/* A list of decoded fields, each of them padded. The zero value is empty. */
typedef struct {
    Buffer text;
    ARRAY(Span) spans;
} FieldList;

static inline size_t field_list_count(const FieldList *list) {
    return list->spans.count;
}

static inline Bytes field_list_get(const FieldList *list, size_t index) {
    const Span span = list->spans.items[index];
    return bytes_slice(buffer_as_bytes(&list->text), span.start, span.end);
}

static inline void field_list_clear(FieldList *list) {
    list->text.size = list->spans.count = 0;
}

void field_list_append(FieldList *list, Bytes value);
void field_list_free(FieldList *list);

static inline bool are_equal_bytes(Bytes left, Bytes right) {
    return left.size == right.size && bytes_start_with(left, right);
}

#endif
