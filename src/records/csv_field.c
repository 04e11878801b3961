/* Decodes CSV fields a block at a time, by compressing away the quotes and backslashes that a bit
   mask marks. */
#include "csv_field.h"

#include "wcmr/unicode.h"

/* Returns `field` from its opening quote on, or unchanged if it is not quoted. */
static Bytes skip_to_opening_quote(Bytes field, bool starts_line) {
    Bytes rest = starts_line ? strip_utf8_bom(field) : field;
    while (rest.size > 0 && rest.data[0] == ' ')
        rest = bytes_slice(rest, 1, rest.size);
    return rest.size > 0 && rest.data[0] == '"' ? rest : field;
}

/* Replaces t, n and r with their control characters in `output`, which holds a block without its
   `dropped` bytes. `escaped` marks the escaped bytes of that block before compression. */
static ALWAYS_INLINE void decode_escaped_letters(uint8_t *output, uint64_t escaped,
                                                 uint64_t dropped) {
    static const uint8_t controls[256] = {['t'] = '\t', ['n'] = '\n', ['r'] = '\r'};
    for (; escaped; escaped &= escaped - 1) {
        uint8_t *byte = output + mask_popcount(mask_below_lowest(escaped) & ~dropped);
        *byte = controls[*byte] ? controls[*byte] : *byte;
    }
}

/* Decodes `content`, a field without its enclosing quotes. Drops the first of each pair of quotes
   if `is_quoted`, and decodes backslash escapes if `has_escapes`. */
static ALWAYS_INLINE DecodedField decode_content(Kernel kernel, bool has_escapes, Bytes content,
                                                 bool is_quoted, bool detects_line_breaks,
                                                 uint8_t *output) {
    size_t size = 0;
    uint64_t in_pair = 0; /* all bits if the previous block ended between two quotes of a pair */
    uint64_t previous_escapes = 0;
    uint64_t possible_line_breaks = 0;
    for (size_t offset = 0; offset < content.size; offset += BLOCK_SIZE) {
        const uint8_t *block = content.data + offset;
        const uint64_t in_content = mask_prefix(content.size - offset);
        uint64_t escapes = 0;
        if (has_escapes) /* a backslash that ends the file is literal */
            escapes = find_escape_starts(kernel, block, previous_escapes) &
                      mask_prefix(content.size - offset - 1);
        const uint64_t escaped = escapes << 1 | mask_carry_out(previous_escapes);
        previous_escapes = escapes;

        const uint64_t quotes =
            is_quoted ? block_match_byte(kernel, block, '"') & in_content & ~escaped : 0;
        const uint64_t pair_starts = mask_prefix_xor(kernel, quotes) ^ in_pair;
        in_pair = -mask_carry_out(pair_starts);
        const uint64_t dropped = (quotes & pair_starts) | escapes;
        block_compress_bytes(kernel, output + size, block, dropped);
        decode_escaped_letters(output + size, escaped, dropped);
        size += mask_popcount_with(kernel, in_content & ~dropped);
        if (detects_line_breaks)
            possible_line_breaks |=
                (match_lines(kernel, content, offset).terminators & in_content) | escaped;
    }
    return (DecodedField){size, possible_line_breaks != 0};
}

/* Implements decode_field(); see csv_field.h. */
static ALWAYS_INLINE DecodedField decode_raw_field_with(Kernel kernel, Bytes field,
                                                        CsvDialect dialect, bool starts_line,
                                                        bool detects_line_breaks, uint8_t *output) {
    if (field.size == 0)
        return (DecodedField){};
    if (dialect.has_quotes && field.data[0] != '"')
        field = skip_to_opening_quote(field, starts_line);
    const bool is_quoted = dialect.has_quotes && field.data[0] == '"';
    if (is_quoted) {
        while (field.data[field.size - 1] == ' ')
            field.size--;
        field = bytes_slice(field, 1, field.size - 1);
    }
    if (!dialect.has_escapes)
        return is_quoted ? decode_content(kernel, false, field, true, detects_line_breaks, output)
                         : (DecodedField){.size = copy_blocks(output, field)};
    if (!is_quoted && is_null_marker(field))
        return (DecodedField){};
    return decode_content(kernel, true, field, is_quoted, detects_line_breaks, output);
}
COMPILE_KERNELS(DecodedField, decode_raw_field,
                (Bytes field, CsvDialect dialect, bool starts_line, bool detects_line_breaks,
                 uint8_t *output),
                field, dialect, starts_line, detects_line_breaks, output);

DecodedField decode_field(Bytes field, CsvDialect dialect, bool starts_line,
                          bool detects_line_breaks, uint8_t *output) {
    return decode_raw_field[active_kernel](field, dialect, starts_line, detects_line_breaks,
                                           output);
}

Bytes read_field(const CsvRow *row, size_t index, Buffer *buffer) {
    const Bytes field = get_raw_field(row, index);
    buffer->size = 0;
    uint8_t *output = buffer_reserve(buffer, field.size);
    buffer->size = decode_field(field, row->dialect, index == 0, false, output).size;
    return strip_utf8_bom(buffer_as_bytes(buffer));
}

bool has_visible_text(Bytes value) {
    value = trim_ascii_space(value);
    return value.size > 0 && (value.data[0] < 0x80 || unicode_trim(value, false).size > 0);
}

bool has_text_from(const CsvRow *row, size_t first, Buffer *scratch) {
    for (size_t i = first; i < row->width; i++)
        if (get_raw_field(row, i).size > 0 && has_visible_text(read_field(row, i, scratch)))
            return true;
    return false;
}

void field_list_append(FieldList *list, Bytes value) {
    if (!list->text.data) { /* enough for a typical header, without reallocation */
        buffer_reserve(&list->text, 256);
        array_reserve(&list->spans, 32);
    }
    const uint32_t start = (uint32_t)list->text.size;
    buffer_append(&list->text, value.data, value.size);
    array_append(&list->spans, (Span){start, (uint32_t)list->text.size});
}

void field_list_free(FieldList *list) {
    buffer_free(&list->text);
    array_free(&list->spans);
}
