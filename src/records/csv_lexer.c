/* The SIMD lexer for CSV, which finds quoted bytes with a prefix XOR of the quotes, as simdcsv
   does, and the searches for record boundaries that are built on it. */
#include "csv_lexer.h"

static bool rejects_quoted_rows(CsvDialect dialect) {
    return dialect.separator == '\t' && !dialect.allows_quoted_rows;
}

static bool is_ignorable_space(uint8_t byte, uint8_t separator) {
    return byte == ' ' && separator != ' ';
}

/* Whether a backslash escapes the separator or line terminator at `offset`. */
static bool is_escaped_delimiter(Bytes text, size_t offset) {
    if (offset > 0 && text.data[offset] == '\n' && text.data[offset - 1] == '\r')
        offset--;
    return is_backslash_escaped(text, offset);
}

/* Whether a quote at `offset` opens a field, provided that it is not inside one. Only spaces may
   precede it in the field, and at the start of a line the BOM of a concatenated file. */
static NEVER_INLINE bool can_open_field(CsvDialect dialect, Bytes text, size_t offset) {
    const Bytes bom = bytes_from_string(UTF8_BOM);
    while (offset > 0 && is_ignorable_space(text.data[offset - 1], dialect.separator))
        offset--;
    if (offset == 0 || text.data[offset - 1] != dialect.separator) {
        if (offset >= bom.size &&
            bytes_start_with(bytes_slice(text, offset - bom.size, offset), bom))
            offset -= bom.size;
        if (offset > 0 && !is_line_terminator(text.data[offset - 1]))
            return false;
    }
    return offset == 0 || !dialect.has_escapes || !is_escaped_delimiter(text, offset - 1);
}

/* `candidates` marks bytes that follow a closing quote in the block at `offset`. Clears its low
   bits up to the first candidate that is not merely spaces before the end of the field. */
static NEVER_INLINE uint64_t find_trailing_text(Bytes text, size_t offset, uint64_t candidates,
                                                uint8_t separator) {
    for (; candidates; candidates &= candidates - 1) {
        size_t next = offset + mask_find_lowest(candidates);
        while (next < text.size && is_ignorable_space(text.data[next], separator))
            next++;
        if (next < text.size && text.data[next] != separator &&
            !is_line_terminator(text.data[next]))
            break;
    }
    return candidates;
}

static ALWAYS_INLINE void record_quote_error(CsvLexer *lexer, size_t offset, QuoteError error) {
    if (offset < lexer->error_offset) {
        lexer->error_offset = offset;
        lexer->error = error;
    }
}

/* Returns the bytes of `block` that a backslash escapes. An escaped CRLF includes its LF. */
static ALWAYS_INLINE uint64_t find_escaped_bytes(Kernel kernel, CsvLexer *lexer,
                                                 const uint8_t *block) {
    const uint64_t escapes = find_escape_starts(kernel, block, lexer->escapes);
    const uint64_t escaped = escapes << 1 | mask_carry_out(lexer->escapes);
    const uint64_t escaped_crs = escaped & block_match_byte(kernel, block, '\r');
    const uint64_t escaped_lfs =
        (escaped_crs << 1 | lexer->follows_escaped_cr) & block_match_byte(kernel, block, '\n');
    lexer->escapes = escapes;
    lexer->follows_escaped_cr = mask_carry_out(escaped_crs);
    return escaped | escaped_lfs;
}

/* Returns the quoted bytes of the block at `offset`, given its separators and line terminators in
   `delimiters`. The prefix XOR assumes that `quotes` open and close alternately. An opening quote
   in the middle of a field is literal, like the rest of that field's, and is then removed. */
static ALWAYS_INLINE uint64_t find_quoted_bytes(Kernel kernel, CsvLexer *lexer, size_t offset,
                                                uint64_t quotes, uint64_t delimiters) {
    const uint64_t first_spaces =
        delimiters << 1 & block_match_byte(kernel, lexer->text.data + offset, ' ');
    uint64_t can_open = (delimiters | first_spaces | quotes) << 1 | lexer->can_open;
    uint64_t inside = mask_prefix_xor(kernel, quotes) ^ lexer->inside;
    for (uint64_t unverified;
         __builtin_expect((unverified = quotes & inside & ~can_open) != 0, false);) {
        const uint64_t earlier = mask_below_lowest(unverified);
        if (can_open_field(lexer->dialect, lexer->text, offset + mask_find_lowest(unverified))) {
            can_open |= earlier + 1;
        } else {
            quotes &= earlier | ~mask_below_lowest(delimiters & ~earlier);
            inside = mask_prefix_xor(kernel, quotes) ^ lexer->inside;
        }
    }

    const uint64_t closing_quotes = quotes & ~inside;
    uint64_t errors = (closing_quotes << 1 | lexer->follows_closing_quote) & ~(delimiters | quotes);
    if (__builtin_expect(errors != 0, false))
        errors = find_trailing_text(lexer->text, offset, errors, lexer->dialect.separator);
    if (errors)
        record_quote_error(lexer, offset + mask_find_lowest(errors), QUOTE_TRAILING_TEXT);
    lexer->inside = -mask_carry_out(inside);
    lexer->can_open = mask_carry_out(delimiters | quotes);
    lexer->follows_closing_quote = mask_carry_out(closing_quotes);
    return inside;
}

/* Appends the delimiters of the block at `offset` to `window`, even after an error. */
static ALWAYS_INLINE void index_block(Kernel kernel, bool has_escapes, CsvLexer *lexer,
                                      IndexWindow *window, size_t offset) {
    constexpr size_t TYPICAL_FIELDS_PER_BLOCK = 8;
    const uint8_t *block = lexer->text.data + offset;
    const LineMasks lines = match_lines(kernel, lexer->text, offset);
    const uint64_t escaped =
        has_escapes ? find_escaped_bytes(kernel, lexer, block) & lines.in_text : 0;
    const uint64_t unescaped = lines.in_text & ~escaped;
    const uint64_t separators =
        block_match_byte(kernel, block, lexer->dialect.separator) & unescaped;
    const uint64_t terminators = lines.terminators & ~escaped;
    uint64_t inside = 0;
    if (lexer->dialect.has_quotes) {
        const uint64_t quotes = block_match_byte(kernel, block, '"') & unescaped;
        inside = find_quoted_bytes(kernel, lexer, offset, quotes, separators | terminators);
        if (__builtin_expect((inside & ~lines.in_text) != 0, false))
            record_quote_error(lexer, lexer->text.size, QUOTE_UNCLOSED);
        inside &= lines.in_text;
    }
    const uint64_t field_ends = (separators | terminators) & ~inside;
    if (rejects_quoted_rows(lexer->dialect)) {
        const uint64_t errors =
            mask_find_run_ends(~field_ends, separators & inside, &lexer->has_quoted_tab) &
            mask_find_run_ends(~field_ends, terminators & inside, &lexer->has_quoted_terminator);
        if (errors)
            record_quote_error(lexer, offset + mask_find_lowest(errors), QUOTE_SPANS_ROWS);
    }
    window_add_block(kernel, window, offset, field_ends, terminators & ~inside,
                     TYPICAL_FIELDS_PER_BLOCK);
}

static ALWAYS_INLINE IndexWindow index_blocks(Kernel kernel, bool has_escapes, CsvLexer *state,
                                              IndexWindow window, size_t end) {
    CsvLexer lexer = *state; /* a local copy can stay in registers */
    for (; lexer.offset < end; lexer.offset += BLOCK_SIZE)
        index_block(kernel, has_escapes, &lexer, &window, lexer.offset);
    *state = lexer;
    return window;
}

/* Specializes index_blocks() for dialects with and without escapes. */
static ALWAYS_INLINE IndexWindow index_text_with(Kernel kernel, CsvLexer *lexer, IndexWindow window,
                                                 size_t end) {
    return lexer->dialect.has_escapes ? index_blocks(kernel, true, lexer, window, end)
                                      : index_blocks(kernel, false, lexer, window, end);
}
COMPILE_KERNELS(IndexWindow, index_text, (CsvLexer * lexer, IndexWindow window, size_t end), lexer,
                window, end);

CsvLexer csv_lexer_new(CsvDialect dialect, Bytes text, StructuralIndex *index) {
    index->offsets.count = 0;
    array_append(&index->offsets, UINT32_MAX);
    return (CsvLexer){.text = text, .dialect = dialect, .error_offset = SIZE_MAX, .can_open = 1};
}

IndexWindow csv_lexer_next_window(CsvLexer *lexer, StructuralIndex *index) {
    /* Windows start small, for callers that need one record or restart after each error. */
    const size_t end =
        size_min(get_window_end(lexer->text, lexer->offset), 2 * lexer->offset + BLOCK_SIZE);
    IndexWindow window =
        index_text[active_kernel](lexer, structural_index_begin_window(index), end);
    while (window.rows_end > window.rows &&
           window.offsets[window.rows_end[-1] - 1] >= lexer->error_offset)
        window.rows_end--;
    return window;
}

/* ---- Single records, and quoting errors ---- */

CsvRecord scan_first_record(CsvDialect dialect, Bytes text, StructuralIndex *index) {
    CsvLexer lexer = csv_lexer_new(dialect, text, index);
    IndexWindow window;
    do { /* until a valid row or the malformed field has ended */
        window = csv_lexer_next_window(&lexer, index);
        structural_index_end_window(index, window, 0);
    } while (window.rows_end == window.rows &&
             (uint32_t)(window.offsets_end[-1] + 1) <= lexer.error_offset);

    CsvRow row = {.text = text, .dialect = dialect, .delimiters = window.offsets, .width = 1};
    if (window.rows_end > window.rows) {
        row.width = window.rows[0] - 1;
        return (CsvRecord){.row = row};
    }
    while (get_row_end(&row) < lexer.error_offset)
        row.width++;
    return (CsvRecord){row, lexer.error, lexer.error_offset};
}

/* Whether the quote that closes the malformed field of `record` belongs to a later row, given that
   the field spans lines: it could open a field itself, or the field encloses TSV rows. */
static bool is_closed_by_later_row(const CsvRecord *record) {
    const CsvRow *row = &record->row;
    const size_t start = get_field_start(row, row->width - 1);
    if (rejects_quoted_rows(row->dialect) &&
        memchr(row->text.data + start, '\t', record->error_offset - start))
        return true;
    size_t run_start = record->error_offset;
    while (row->text.data[run_start - 1] == '"')
        run_start--;
    return can_open_field(row->dialect, row->text, run_start);
}

MalformedRecord measure_malformed_record(CsvDialect dialect, Bytes text, StructuralIndex *index) {
    QuoteError first_error = QUOTE_VALID;
    /* Each iteration continues at the separator after a malformed field. */
    for (size_t start = 0;;) {
        const Bytes rest = bytes_slice(text, start, text.size);
        const CsvRecord record = scan_first_record(dialect, rest, index);
        const size_t end = get_row_end(&record.row);
        const bool is_final = end < rest.size;
        first_error = first_error ? first_error : record.error;
        if (record.error) {
            const size_t line_end =
                bytes_find_line_end(rest, get_field_start(&record.row, record.row.width - 1));
            if (record.error == QUOTE_UNCLOSED ||
                (line_end < record.error_offset && is_closed_by_later_row(&record)))
                return (MalformedRecord){start + line_end, is_final, first_error};
        }
        if (!is_final || is_line_terminator(rest.data[end]))
            return (MalformedRecord){start + end, is_final, first_error};
        start += end;
    }
}

bool has_undecoded_escape(CsvDialect dialect, Bytes record, uint8_t byte) {
    for (size_t i = 1; !dialect.has_escapes && i < record.size; i++)
        if (record.data[i] == byte && record.data[i - 1] == '\\')
            return true;
    return false;
}

#define WITH_EACH_ADVICE(cause)                                                                    \
    {cause "; if quotes are plain text here, give --no-quotes",                                    \
     cause "; if \\\" is an escaped quote here, give --backslash"}

const char *describe_quote_error(CsvDialect dialect, QuoteError error, Bytes record) {
    static const char *const messages[][2] = {
        [QUOTE_UNCLOSED] = WITH_EACH_ADVICE("a quoted field is not closed"),
        [QUOTE_TRAILING_TEXT] = WITH_EACH_ADVICE("text follows a quoted field's closing quote"),
        [QUOTE_SPANS_ROWS] = WITH_EACH_ADVICE("a quoted field holds both a tab and a line break"),
    };
    assert(error != QUOTE_VALID);
    return messages[error][has_undecoded_escape(dialect, record, '"')];
}

/* ---- Record boundaries ---- */

typedef struct {
    size_t size;      /* of the complete records before the first error */
    QuoteError error; /* of the record that follows them */
} ValidPrefix;

static ValidPrefix find_valid_prefix(CsvDialect dialect, Bytes text, StructuralIndex *index) {
    CsvLexer lexer = csv_lexer_new(dialect, text, index);
    size_t size = 0;
    while (!csv_lexer_is_done(&lexer)) {
        const IndexWindow window = csv_lexer_next_window(&lexer, index);
        const uint32_t *row = window.rows_end;
        if (row > window.rows && window.offsets[row[-1] - 1] == text.size)
            row--; /* the end of the text is not a line terminator */
        if (row > window.rows)
            size = window.offsets[row[-1] - 1] + 1;
        structural_index_end_window(index, window, (size_t)(window.offsets_end - window.offsets));
    }
    return (ValidPrefix){size, lexer.error};
}

size_t find_last_record_boundary(CsvDialect dialect, bool skips_invalid, Bytes text) {
    StructuralIndex index = {};
    size_t boundary = 0;
    for (;;) {
        const ValidPrefix prefix =
            find_valid_prefix(dialect, bytes_slice(text, boundary, text.size), &index);
        boundary += prefix.size;
        if (prefix.error == QUOTE_VALID || prefix.error == QUOTE_UNCLOSED)
            break;
        if (!skips_invalid) { /* the run ends at this error, which the chunk must include */
            boundary = text.size;
            break;
        }
        const MalformedRecord record =
            measure_malformed_record(dialect, bytes_slice(text, boundary, text.size), &index);
        if (!record.is_final)
            break;
        boundary += record.end + 1;
    }
    structural_index_free(&index);
    return boundary;
}

/* Returns the offset after the last quote before `end`, or 0 if there is none. */
static ALWAYS_INLINE size_t find_last_quote_end(Kernel kernel, Bytes text, size_t end) {
    while (end > 0) {
        const size_t start = end - size_min(end, BLOCK_SIZE);
        const uint64_t quotes =
            block_match_byte(kernel, text.data + start, '"') & mask_prefix(end - start);
        if (quotes)
            return start + mask_find_highest(quotes) + 1;
        end = start;
    }
    return 0;
}

/* An even run of quotes preserves the depth. An odd run that can open a field inverts it. Any other
   odd run closes a field or is literal, and leaves depth 0 in both cases. The scan goes backwards
   and ends at the first such run, which is usually near. */
static ALWAYS_INLINE DepthTransform scan_nesting_with(Kernel kernel, CsvDialect dialect,
                                                      Bytes lines) {
    DepthTransform suffix = {.factor = 1};
    for (size_t start = lines.size, end; (end = find_last_quote_end(kernel, lines, start)) > 0;) {
        for (start = end; start > 0 && lines.data[start - 1] == '"';)
            start--;
        if ((end - start) % 2 == 0)
            continue;
        if (!can_open_field(dialect, lines, start))
            return (DepthTransform){.offset = suffix.offset};
        suffix = (DepthTransform){-suffix.factor, suffix.factor + suffix.offset};
    }
    return suffix;
}
COMPILE_KERNELS(DepthTransform, scan_nesting, (CsvDialect dialect, Bytes lines), dialect, lines);

DepthTransform scan_quote_nesting(CsvDialect dialect, Bytes lines) {
    assert(!dialect.has_escapes);
    return scan_nesting[active_kernel](dialect, lines);
}
