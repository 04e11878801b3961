/* The TSV, CSV and JSON Lines formats. Every function that appends a word or a file name also
   reserves the rest of its row, so that literals and counts are stored without a bounds check. */
#include "format.h"

#include "wcmr/unicode.h"

#include <stdio.h>

/* Stores into space that is already reserved, as does store_decimal(). */
static inline void store_literal(Page *page, const char *literal) {
    memcpy(page->cursor, literal, strlen(literal));
    page->cursor += strlen(literal);
}

static inline void store_decimal(Page *page, uint64_t value) {
    if (value < 10) {
        *page->cursor++ = (uint8_t)('0' + value);
        return;
    }
    size_t digit_count = 2;
    for (uint64_t quotient = value; quotient >= 100; quotient /= 10)
        digit_count++;
    uint8_t *const digits = page->cursor;
    for (size_t i = digit_count; i-- > 0; value /= 10)
        digits[i] = (uint8_t)('0' + value % 10);
    page->cursor = digits + digit_count;
}

static inline void append_verbatim(Page *page, Bytes text) {
    page_append_padded(page, text, MAX_ROW_OVERHEAD);
}

/* Writes the replacement for the code point `code` to `escape` and returns its size, or returns 0
   if `code` needs none. */
typedef size_t EscapeFunction(uint32_t code, char escape[ESCAPE_SIZE]);

static ALWAYS_INLINE void append_escaped(Page *page, Bytes text, EscapeFunction *write_escape) {
    for (size_t offset = 0; offset < text.size;) {
        const DecodedChar c = utf8_decode(text, offset);
        page_reserve(page, ESCAPE_SIZE + MAX_ROW_OVERHEAD);
        memcpy(page->cursor, text.data + offset, UTF8_MAX_SIZE);
        const size_t escape_size = write_escape(c.code, (char *)page->cursor);
        page->cursor += escape_size ? escape_size : c.size;
        offset += c.size;
    }
}

void format_terminal_text(Page *page, Bytes text) {
    append_escaped(page, text, escape_char);
}

/* ---- TSV. ---- */

static ALWAYS_INLINE void append_tsv_field(Page *page, Bytes text, bool is_terminal) {
    if (is_terminal)
        format_terminal_text(page, text);
    else
        append_verbatim(page, text);
}

static void format_tsv_rows(Page *page, const Word *rows, size_t row_count, const RowStyle *style) {
    const bool is_terminal = style->is_terminal;
    for (const Word *row = rows; row < rows + row_count; row++) {
        append_tsv_field(page, word_get_text(row), is_terminal);
        store_literal(page, "\t");
        store_decimal(page, row->count);
        store_literal(page, "\n");
    }
}

/* ---- CSV, as in RFC 4180. ---- */

/* A spreadsheet may also split fields at a semicolon or tab, depending on its locale. */
static VectorMask match_csv_special(Vector bytes) {
    return (bytes == '"') | (bytes == ',') | (bytes == ';') | (bytes == '\t');
}

static VectorMask match_line_terminator(Vector bytes) {
    return (bytes == '\n') | (bytes == '\r');
}

static VectorMask match_quote(Vector bytes) {
    return bytes == '"';
}

static size_t escape_csv(uint32_t code, char escape[ESCAPE_SIZE]) {
    if (code != '"')
        return 0;
    escape[0] = escape[1] = '"';
    return 2;
}

static size_t escape_csv_for_terminal(uint32_t code, char escape[ESCAPE_SIZE]) {
    return code == '"' ? escape_csv(code, escape) : escape_char(code, escape);
}

/* Whether a spreadsheet might evaluate `text` as a formula, which is known as CSV injection. The
   full-width forms of the operators count too. */
static bool has_formula_prefix(Bytes text) {
    enum { FULL_WIDTH_LEAD_BYTE = 0xEF };
    const uint8_t lead = text.data[0];
    if (lead == '\t' || lead == '\r')
        return true;
    const uint32_t code =
        lead == FULL_WIDTH_LEAD_BYTE ? utf8_decode(text, 0).code - FULLWIDTH_OFFSET : lead;
    return code == '=' || code == '+' || code == '-' || code == '@';
}

static ALWAYS_INLINE void append_csv_field(Page *page, Bytes text, bool is_multiline,
                                           bool is_terminal) {
    const bool is_quoted = is_multiline || has_matching_byte(text, match_csv_special);
    page_reserve(page, MAX_ROW_OVERHEAD);
    *page->cursor = '"';
    page->cursor += is_quoted;
    if (has_formula_prefix(text))
        store_literal(page, "'");
    if (is_terminal)
        append_escaped(page, text, escape_csv_for_terminal);
    else if (has_matching_byte(text, match_quote))
        append_escaped(page, text, escape_csv);
    else
        append_verbatim(page, text);
    *page->cursor = '"';
    page->cursor += is_quoted;
}

static void format_csv_rows(Page *page, const Word *rows, size_t row_count, const RowStyle *style) {
    const bool is_terminal = style->is_terminal;
    for (const Word *row = rows; row < rows + row_count; row++) {
        append_csv_field(page, word_get_text(row), false, is_terminal);
        store_literal(page, ",");
        store_decimal(page, row->count);
        store_literal(page, "\r\n");
    }
}

/* ---- JSON Lines. ---- */

static VectorMask match_json_special(Vector bytes) {
    return (bytes < ' ') | (bytes == '"') | (bytes == '\\');
}

/* An invalid byte, which decodes to a surrogate, becomes U+FFFD. */
static inline size_t escape_json(uint32_t code, char escape[ESCAPE_SIZE]) {
    if (is_surrogate(code))
        return utf8_encode(0xFFFD, (uint8_t *)escape);
    if (code >= ' ' && code != '"' && code != '\\')
        return 0;
    static const char short_escapes[] = {['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f',
                                         ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\'};
    if (!short_escapes[code])
        return (size_t)snprintf(escape, ESCAPE_SIZE, "\\u%04x", code);
    escape[0] = '\\';
    escape[1] = short_escapes[code];
    return 2;
}

static size_t escape_json_for_terminal(uint32_t code, char escape[ESCAPE_SIZE]) {
    if (code >= ' ' && !is_surrogate(code) && needs_escape(code))
        return (size_t)snprintf(escape, ESCAPE_SIZE, "\\u%04x", code & 0xFFFF);
    return escape_json(code, escape);
}

static void append_hex(Page *page, Bytes text) {
    static const uint8_t digits[] = "0123456789abcdef";
    for (size_t i = 0; i < text.size; i++) {
        page_reserve(page, MAX_ROW_OVERHEAD);
        *page->cursor++ = digits[text.data[i] / 16];
        *page->cursor++ = digits[text.data[i] % 16];
    }
}

/* Appends `text` without quotes. Returns false if it is invalid UTF-8, whose escaping is lossy. */
static ALWAYS_INLINE bool append_json_string(Page *page, Bytes text, bool is_terminal) {
    const bool is_valid =
        unicode_is_ascii_without_nul(text) || unicode_find_malformed(text, true) == text.size;
    if (is_terminal)
        append_escaped(page, text, escape_json_for_terminal);
    else if (!is_valid || has_matching_byte(text, match_json_special))
        append_escaped(page, text, escape_json);
    else
        append_verbatim(page, text);
    return is_valid;
}

static void format_json_rows(Page *page, const Word *rows, size_t row_count,
                             const RowStyle *style) {
    const bool is_terminal = style->is_terminal;
    for (const Word *row = rows; row < rows + row_count; row++) {
        page_reserve(page, MAX_ROW_OVERHEAD);
        *page->cursor++ = style->has_file_column ? ',' : '{';
        store_literal(page, "\"word\":\"");
        const bool is_valid = append_json_string(page, word_get_text(row), is_terminal);
        store_literal(page, "\",\"count\":");
        store_decimal(page, row->count);
        if (!is_valid) {
            store_literal(page, ",\"hex\":\"");
            append_hex(page, word_get_text(row));
            store_literal(page, "\"");
        }
        store_literal(page, "}\n");
    }
}

/* ---- Dispatch on the format. ---- */

void format_header(Page *page, OutputFormat format, const char *column_names) {
    if (format != FORMAT_CSV)
        return;
    page_append(page, bytes_from_string(UTF8_BOM));
    page_append(page, bytes_from_string(column_names));
    page_append(page, bytes_from_string("\r\n"));
}

bool output_can_print_file_name(const OutputOptions *options, const char *file_name) {
    return options->format != FORMAT_TSV || !strpbrk(file_name, "\t\n\r");
}

void format_file_column(Page *page, Bytes file_name, const RowStyle *style) {
    if (style->format == FORMAT_JSON) {
        page_append(page, bytes_from_string("{\"file\":\""));
        if (!append_json_string(page, file_name, style->is_terminal)) {
            store_literal(page, "\",\"file_hex\":\"");
            append_hex(page, file_name);
        }
        store_literal(page, "\"");
    } else if (style->format == FORMAT_CSV) {
        append_csv_field(page, file_name, has_matching_byte(file_name, match_line_terminator),
                         style->is_terminal);
        store_literal(page, ",");
    } else {
        append_tsv_field(page, file_name, style->is_terminal);
        store_literal(page, "\t");
    }
}

void format_rows(Page *page, const Word *rows, size_t row_count, const RowStyle *style) {
    typedef void RowFormatter(Page *, const Word *, size_t, const RowStyle *);
    static RowFormatter *const formatters[] = {[FORMAT_TSV] = format_tsv_rows,
                                               [FORMAT_CSV] = format_csv_rows,
                                               [FORMAT_JSON] = format_json_rows};
    assert(style->format < LENGTH_OF(formatters));
    formatters[style->format](page, rows, row_count, style);
}

void format_total(Page *page, uint64_t total, OutputFormat format) {
    page_reserve(page, MAX_ROW_OVERHEAD);
    store_literal(page, format == FORMAT_JSON ? ",\"total\":" : "");
    store_decimal(page, total);
    store_literal(page, format == FORMAT_JSON ? "}\n" : format == FORMAT_CSV ? "\r\n" : "\n");
}
