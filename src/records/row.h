/* A batch of parsed rows: the output of the whitespace, CSV and JSON parsers.

   A row is a valid record. A column is an item of RecordOptions.numbers or RecordOptions.names, or
   each CSV field if there is no such item. A row has no value in a column that the record lacks,
   and in JSON it may have several, in document order. Values are unquoted and unescaped; null and
   empty containers are empty values. A field that several columns select is counted once, so the
   first such column gets its text and the others get an empty value.

   The layout is compressed sparse row: `rows` indexes `values`, which indexes `text`. An entry
   stores only its start, and a sentinel after the last entry of each array holds the end. */
#ifndef WCMR_RECORDS_ROW_H
#define WCMR_RECORDS_ROW_H

#include "wcmr/records.h"

typedef struct {
    uint32_t start; /* offset in RowBatch.text */
    uint32_t column;
} ValueEntry;

typedef struct {
    uint32_t first_value;   /* index in RowBatch.values */
    uint32_t record_offset; /* in the chunk */
} RowEntry;

typedef struct {
    /* Each non-empty value, followed by LF. The batches of a chunk append to the same buffer, which
       is thus the tokenizer's input without a further copy. */
    Buffer text;
    ARRAY(ValueEntry) values; /* the counts exclude the sentinels */
    ARRAY(RowEntry) rows;
    bool may_have_line_breaks; /* inside a value; valid only if RecordOptions.line_break is set */
} RowBatch;

/* Empties `batch`, and reserves text capacity for all values of a chunk of `chunk_size` bytes. */
void row_batch_begin_chunk(RowBatch *batch, size_t chunk_size);

/* Starts the next batch of the chunk: removes the rows and values, but keeps their text. */
void row_batch_clear(RowBatch *batch);

/* Frees the storage. row_batch_begin_chunk() makes `batch` usable again. */
void row_batch_free(RowBatch *batch);

/* ---- Appending. Reserve first; a hot loop does so once for many rows. ---- */

static ALWAYS_INLINE void row_batch_reserve_rows(RowBatch *batch, size_t row_count) {
    if (__builtin_expect(batch->rows.count + row_count >= batch->rows.capacity, false))
        array_reserve(&batch->rows, row_count + 1);
}

static ALWAYS_INLINE void row_batch_reserve_values(RowBatch *batch, size_t value_count) {
    if (__builtin_expect(batch->values.count + value_count >= batch->values.capacity, false))
        array_reserve(&batch->values, value_count + 1);
}

/* Returns the padded address at which to write the next value. */
static ALWAYS_INLINE uint8_t *row_batch_get_output(const RowBatch *batch) {
    return batch->text.data + batch->text.size;
}

/* Adds the `size` bytes at row_batch_get_output() to the current row, as a value of `column`. */
static ALWAYS_INLINE void row_batch_add_value(RowBatch *batch, size_t column, size_t size) {
    uint8_t *const terminator = row_batch_get_output(batch) + size;
    ValueEntry *const value = &batch->values.items[batch->values.count++];
    batch->text.size += size + (size > 0);
    value[0].column = (uint32_t)column;
    value[1].start = (uint32_t)batch->text.size;
    *terminator = '\n';
}

/* Ends the current row, whose record starts at `record_offset` in the chunk. */
static ALWAYS_INLINE void row_batch_end_row(RowBatch *batch, size_t record_offset) {
    RowEntry *const row = &batch->rows.items[batch->rows.count++];
    row[0].record_offset = (uint32_t)record_offset;
    row[1].first_value = (uint32_t)batch->values.count;
}

/* Rolls `batch` back to the end of its first `row_count` rows. */
static inline void row_batch_truncate(RowBatch *batch, size_t row_count) {
    batch->rows.count = row_count;
    batch->values.count = batch->rows.items[row_count].first_value;
    batch->text.size = batch->values.items[batch->values.count].start;
}

/* Whether the parser should flush `batch`, so that it stays in the L1 cache. */
static inline bool row_batch_is_full(const RowBatch *batch) {
    return batch->rows.count >= BATCH_SIZE;
}

/* ---- Reading ---- */

/* Returns the value at `index` in `batch->values`, without its LF. It is padded. */
static inline Bytes row_batch_get_value(const RowBatch *batch, size_t index) {
    const ValueEntry *value = &batch->values.items[index];
    const size_t size = value[1].start - value[0].start;
    return (Bytes){batch->text.data + value->start, size - (size > 0)};
}

/* Returns the offset in `batch->text` at which row `index` starts, or the last row ends. */
static inline size_t row_batch_get_row_start(const RowBatch *batch, size_t index) {
    return batch->values.items[batch->rows.items[index].first_value].start;
}

/* Returns the text of the rows from `index` on. */
static inline Bytes row_batch_get_text(const RowBatch *batch, size_t index) {
    return bytes_slice(buffer_as_bytes(&batch->text), row_batch_get_row_start(batch, index),
                       batch->text.size);
}

/* ---- The steps that follow parsing, in every format ---- */

static inline size_t count_requested_columns(const RecordOptions *options) {
    return options->names.count + options->numbers.count;
}

/* Joins the line breaks in the values of `batch`, and adds its rows to `result->presence` and
   `result->stats`. */
void row_batch_process(RowBatch *batch, const RecordOptions *options, ParseResult *result);

/* Copies the padded `text` to `output`, with `replacement` for each LF, CR or CRLF, and returns the
   size of the copy. `output` may overlap `text` if it starts no later. */
size_t replace_line_breaks(uint8_t *output, Bytes text, uint8_t replacement);

#endif
