/* Parses lines whose fields are separated by spaces and tabs, as in awk. The structural index holds
   only the start of each field. The end of a selected field is found while it is copied. */
#include "parser.h"

/* Returns the bytes of `block` that belong to a field. */
static ALWAYS_INLINE uint64_t match_field_bytes(Kernel kernel, const uint8_t *block,
                                                LineMasks lines) {
    const uint64_t blanks =
        block_match_byte(kernel, block, ' ') | block_match_byte(kernel, block, '\t');
    return lines.in_text & ~(blanks | lines.terminators);
}

/* Copies the field at offset `start` of `text` to the padded `output`, and returns its size. */
static ALWAYS_INLINE size_t copy_unquoted_field(Kernel kernel, Bytes text, size_t start,
                                                uint8_t *output) {
    for (size_t size = 0;; size += BLOCK_SIZE) {
        const uint8_t *block = text.data + start + size;
        const uint64_t delimiters =
            ~match_field_bytes(kernel, block, match_lines(kernel, text, start + size));
        memcpy(output + size, block, BLOCK_SIZE);
        if (delimiters)
            return size + mask_find_lowest(delimiters);
    }
}

/* Adds a row for a line of `width` fields, which start at the offsets `starts` in `text`. */
static ALWAYS_INLINE void add_line_row(Kernel kernel, RowBatch *batch, Bytes text,
                                       const uint32_t *starts, size_t width, FieldNumbers numbers) {
    uint64_t seen = 0;
    for (size_t column = 0; column < numbers.count; column++) {
        const size_t index = get_field_index(numbers.items[column], width);
        if (index >= width)
            continue;
        size_t size = 0;
        if (!is_duplicate_column(numbers, column, width, &seen))
            size = copy_unquoted_field(kernel, text, starts[index], row_batch_get_output(batch));
        row_batch_add_value(batch, column, size);
    }
    row_batch_end_row(batch, starts[0]);
}

/* Adds a row for each non-blank line of `window`. Returns the number of offsets that it used. */
static ALWAYS_INLINE size_t add_line_rows(Kernel kernel, RecordParser *parser, IndexWindow window,
                                          FieldNumbers numbers) {
    row_batch_reserve_rows(&parser->batch, window_count_rows(window));
    row_batch_reserve_values(&parser->batch, window_count_rows(window) * numbers.count);
    const Bytes text = parser->text;
    RowBatch batch = parser->batch; /* a local copy, which stores to the text cannot alias */
    size_t first = 0;
    for (const uint32_t *row = window.rows; row < window.rows_end; first = *row++)
        if (*row > first)
            add_line_row(kernel, &batch, text, window.offsets + first, *row - first, numbers);
    parser->batch = batch;
    return first;
}

static ALWAYS_INLINE void parse_lines_with(Kernel kernel, RecordParser *parser) {
    constexpr size_t TYPICAL_FIELDS_PER_BLOCK = 10;
    const Bytes text = parser->text;
    const FieldNumbers numbers = {parser->options->numbers.items, parser->options->numbers.count};
    uint64_t ends_in_field = 0; /* the carry from the previous block */
    for (size_t offset = 0; offset <= text.size;) {
        IndexWindow window = structural_index_begin_window(&parser->index);
        for (const size_t end = get_window_end(text, offset); offset < end; offset += BLOCK_SIZE) {
            const LineMasks lines = match_lines(kernel, text, offset);
            const uint64_t in_field = match_field_bytes(kernel, text.data + offset, lines);
            const uint64_t starts = in_field & ~(in_field << 1 | ends_in_field);
            window_add_block(kernel, &window, offset, starts, lines.terminators,
                             TYPICAL_FIELDS_PER_BLOCK);
            ends_in_field = mask_carry_out(in_field);
        }
        const size_t used_count = /* specialized for the common case of one column */
            numbers.count == 1 ? add_line_rows(kernel, parser, window,
                                               (FieldNumbers){&(int64_t){numbers.items[0]}, 1})
                               : add_line_rows(kernel, parser, window, numbers);
        structural_index_end_window(&parser->index, window, used_count);
        if (row_batch_is_full(&parser->batch))
            parser_flush_batch(parser);
    }
}
COMPILE_VOID_KERNELS(parse_lines, (RecordParser * parser), parser);

void whitespace_parse(RecordParser *parser) {
    parse_lines[active_kernel](parser);
}
