/* The storage of a RowBatch, and the format-independent steps that run on each batch. */
#include "row.h"

#include "scan.h"

void row_batch_begin_chunk(RowBatch *batch, size_t chunk_size) {
    /* Decoding never lengthens a value, and each but the last has a delimiter for its LF. */
    batch->text.size = 0;
    buffer_reserve(&batch->text, chunk_size + 1);
    array_reserve(&batch->rows, 1);
    array_reserve(&batch->values, 1);
    row_batch_clear(batch);
}

void row_batch_clear(RowBatch *batch) {
    batch->rows.count = batch->values.count = 0;
    batch->rows.items[0].first_value = 0;
    batch->values.items[0].start = (uint32_t)batch->text.size;
    batch->may_have_line_breaks = false;
}

void row_batch_free(RowBatch *batch) {
    buffer_free(&batch->text);
    array_free(&batch->values);
    array_free(&batch->rows);
}

size_t replace_line_breaks(uint8_t *output, Bytes text, uint8_t replacement) {
    size_t size = 0;
    for (size_t start = 0; start < text.size;) {
        const size_t end = bytes_find_line_end(text, start);
        if (output + size != text.data + start)
            memmove(output + size, text.data + start, end - start);
        size += end - start;
        if (end == text.size)
            break;
        start = skip_line_break(text, end);
        output[size++] = replacement;
    }
    return size;
}

/* For a `batch` without CR, whose size cannot change: replaces every LF in one vector loop, and
   then restores those that terminate values. */
static void replace_line_feeds(RowBatch *batch, uint8_t replacement) {
    uint8_t *const text = batch->text.data;
    const size_t size = batch->text.size;
    UNROLL
    for (size_t offset = batch->values.items[0].start; offset < size; offset += VECTOR_SIZE) {
        const Vector bytes = vector_load(text + offset);
        vector_store(text + offset,
                     bytes ^ ((Vector)(bytes == '\n') & (uint8_t)('\n' ^ replacement)));
    }
    for (size_t i = 1; i <= batch->values.count; i++)
        if (batch->values.items[i].start > 0)
            text[batch->values.items[i].start - 1] = '\n';
}

/* Replaces each line break inside a value. A CRLF becomes one byte, so the values are compacted. */
static void join_line_breaks(RowBatch *batch, uint8_t replacement) {
    const Bytes text = row_batch_get_text(batch, 0);
    if (!memchr(text.data, '\r', text.size)) {
        replace_line_feeds(batch, replacement);
        return;
    }
    size_t text_size = batch->values.items[0].start;
    for (size_t i = 0; i < batch->values.count; i++) {
        const Bytes value = row_batch_get_value(batch, i);
        batch->values.items[i].start = (uint32_t)text_size;
        if (value.size == 0)
            continue;
        text_size += replace_line_breaks(batch->text.data + text_size, value, replacement);
        batch->text.data[text_size++] = '\n';
    }
    batch->values.items[batch->values.count].start = (uint32_t)text_size;
    batch->text.size = text_size;
}

/* Returns the number of rows without a non-empty value. */
static size_t count_valueless_rows(const RowBatch *batch) {
    size_t valueless_count = 0;
    size_t start = row_batch_get_row_start(batch, 0);
    UNROLL
    for (size_t i = 0; i < batch->rows.count; i++) {
        const size_t end = row_batch_get_row_start(batch, i + 1);
        valueless_count += end <= start;
        start = end;
    }
    return valueless_count;
}

/* Stops once all `column_count` columns have occurred, which is usually in the first row. */
static void update_presence(const RowBatch *batch, size_t column_count, FieldPresence *presence) {
    presence->has_records |= batch->rows.count > 0;
    size_t missing_count = 0;
    for (size_t column = 0; column < column_count; column++)
        missing_count += !presence->has_column[column];
    for (size_t i = 0; i < batch->values.count && missing_count > 0; i++) {
        bool *has_column = &presence->has_column[batch->values.items[i].column];
        missing_count -= !*has_column;
        *has_column = true;
    }
}

void row_batch_process(RowBatch *batch, const RecordOptions *options, ParseResult *result) {
    if (options->line_break && batch->may_have_line_breaks)
        join_line_breaks(batch, options->line_break);
    result->stats.valueless_count += count_valueless_rows(batch);
    update_presence(batch, count_requested_columns(options), &result->presence);
}
