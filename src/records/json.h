/* What the files of the JSON parser share: a cursor, the byte classes of the grammar, and the entry
   points of the strict parser, the SIMD scanner and the unescaper. */
#ifndef WCMR_RECORDS_JSON_H
#define WCMR_RECORDS_JSON_H

#include "parser.h"

constexpr size_t JSON_MAX_DEPTH = 1000;
constexpr size_t JSON_NO_ERROR = SIZE_MAX;

typedef struct {
    Layout base;
    bool spans_lines; /* the file's first record does; otherwise it is JSON Lines */
} JsonLayout;

/* Memoizes the last syntax error. --skip-invalid resumes inside the containers that were open at
   it, and parsing each up to that same error again would take quadratic time. */
typedef struct {
    const char *error;
    size_t error_offset;
    size_t open_count;
    size_t open_offsets[JSON_MAX_DEPTH]; /* of their opening brackets, ascending */
} JsonErrorCache;

typedef struct {
    Bytes text; /* padded */
    size_t offset;
    bool spans_lines;            /* a line terminator inside a record is white space */
    JsonErrorCache *error_cache; /* or nullptr */
} JsonCursor;

static inline bool cursor_is_at_end(const JsonCursor *cursor) {
    return cursor->offset >= cursor->text.size;
}

/* Returns LF at the end of the text. */
static inline uint8_t cursor_peek_byte(const JsonCursor *cursor) {
    return cursor_is_at_end(cursor) ? '\n' : cursor->text.data[cursor->offset];
}

static inline bool is_json_space(uint8_t byte) {
    return byte == ' ' || byte == '\t' || is_line_terminator(byte);
}

static inline bool is_opening_bracket(uint8_t byte) {
    return byte == '{' || byte == '[';
}

static inline bool is_closing_bracket(uint8_t byte) {
    return byte == '}' || byte == ']';
}

static inline uint8_t get_closing_bracket(uint8_t opening_bracket) {
    return opening_bracket + ('}' - '{');
}

/* Skips white space inside a record, and returns the next byte. */
static ALWAYS_INLINE uint8_t cursor_skip_space(JsonCursor *cursor) {
    for (;; cursor->offset++) {
        const uint8_t byte = cursor_peek_byte(cursor);
        if (byte > ' ' || !is_json_space(byte) ||
            (is_line_terminator(byte) && (!cursor->spans_lines || cursor_is_at_end(cursor))))
            return byte;
    }
}

/* Skips what may separate records: white space, the U+001E of RFC 7464, and the BOMs of
   concatenated files. Returns the offset after the last line terminator that it skipped, or 0. */
static inline size_t cursor_skip_to_record(JsonCursor *cursor) {
    constexpr uint8_t RECORD_SEPARATOR = 0x1E;
    const Bytes bom = bytes_from_string(UTF8_BOM);
    size_t line_start = 0;
    while (!cursor_is_at_end(cursor)) {
        const Bytes rest = bytes_slice(cursor->text, cursor->offset, cursor->text.size);
        if (is_json_space(*rest.data) || *rest.data == RECORD_SEPARATOR)
            cursor->offset++;
        else if (*rest.data == *bom.data && bytes_start_with(rest, bom))
            cursor->offset += bom.size;
        else
            break;
        if (is_line_terminator(*rest.data))
            line_start = cursor->offset;
    }
    return line_start;
}

/* ---- json_value.c: the strict parser ---- */

/* Moves `cursor` past a value and returns nullptr, or stops at the syntax error and returns a
   static message. Unless `batch` is nullptr, adds each scalar in the value to `column`, or one
   empty value if there is none. Escapes in strings are neither checked nor decoded. */
[[nodiscard]] const char *json_read_value(JsonCursor *cursor, RowBatch *batch, size_t column);

[[nodiscard]] static inline const char *json_skip_value(JsonCursor *cursor) {
    return json_read_value(cursor, nullptr, 0);
}

/* Checks the literals that contain the bytes in the mask `unverified` of the block at
   `block_offset`. A delimiter must precede each. Returns the offset of the first such byte in a
   literal that is not a number, NaN, Infinity, true, false or null; or else JSON_NO_ERROR. */
size_t json_check_literals(Bytes text, size_t block_offset, uint64_t unverified);

/* Returns the offset at which --skip-invalid resumes after the record at `start`, whose parsing
   stopped at `cursor` with `error`. That is the record's second line or, if it nests too deep, the
   line after the error. If records span lines, the rest of a pretty-printed record is skipped too:
   the lines that are blank, are indented further than its first, or start with a closing
   bracket. */
size_t json_find_resume_offset(const JsonCursor *cursor, size_t start, const char *error);

/* ---- json_scanner.c: the fast path ---- */

/* Validates records from `cursor`, which must be at an opening bracket, and adds their rows to
   `parser->batch`, still escaped. No path may end at the root. Stops at a syntax error, at a
   top-level scalar, when the batch is full, or at the end of the cursor's text, and returns that
   offset. Only whole lines of valid records are added, and `cursor` moves past just those. */
size_t json_scan_records(RecordParser *parser, JsonCursor *cursor);

/* ---- json_unescape.c. These return false if there is an invalid escape. ---- */

/* Replaces the content of `output` with the decoded `text`, which is padded and holds the contents
   of strings, each followed by an LF or a quote. */
[[nodiscard]] bool json_unescape(Bytes text, Buffer *output);

/* Decodes every value of `batch`. After a failure, the batch must be truncated to no rows. */
[[nodiscard]] bool json_unescape_batch(RowBatch *batch, Buffer *scratch);

#endif
