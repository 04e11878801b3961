/* The strict JSON parser: an iterative parser of one value, with an explicit stack of brackets. It
   reads selected values, diagnoses malformed records, and finds where to resume after them. */
#include "json_lexer.h"

static const char unclosed_string[] = "a string is not closed on its line";
static const char unclosed_bracket[] = "a bracket is not closed";
static const char unclosed_bracket_on_line[] =
    "a bracket is not closed on its line, and records may span lines only if the first does; "
    "jq -c . writes each on one line";
static const char mismatched_bracket[] = "a closing bracket matches no opening one";
static const char too_deep[] = "brackets nest over 1,000 deep";
static const char expected_value[] =
    "expected a JSON value: an object, array, string, number, true, false or null";
static const char unexpected_comment[] = "JSON allows no comments, and / or # only in strings";
static const char expected_comma[] = "expected a comma or a closing bracket after a value";
static const char expected_key[] = "expected a key in double quotes and a colon";

/* ---- Literals: numbers, true, false and null ---- */

static inline bool is_literal_delimiter(uint8_t byte) {
    static const bool is_delimiter[256] = {
        [' '] = true, ['\t'] = true, ['\n'] = true, ['\r'] = true, [','] = true, [':'] = true,
        ['"'] = true, ['{'] = true,  ['}'] = true,  ['['] = true,  [']'] = true};
    return is_delimiter[byte];
}

static ALWAYS_INLINE bool skip_byte(JsonCursor *cursor, uint8_t byte) {
    const bool is_match = cursor_peek_byte(cursor) == byte;
    cursor->offset += is_match;
    return is_match;
}

static ALWAYS_INLINE bool skip_keyword(JsonCursor *cursor, const char *keyword) {
    const Bytes rest = bytes_slice(cursor->text, cursor->offset, cursor->text.size);
    const bool is_match = bytes_start_with(rest, bytes_from_string(keyword));
    cursor->offset += is_match ? strlen(keyword) : 0;
    return is_match;
}

/* Returns whether there was a digit. */
static ALWAYS_INLINE bool skip_digits(JsonCursor *cursor) {
    const size_t start = cursor->offset;
    for (size_t count = VECTOR_SIZE; count == VECTOR_SIZE && !cursor_is_at_end(cursor);) {
        count = vector_count_leading_matches(vector_load(cursor->text.data + cursor->offset) - '0' <
                                             10);
        cursor->offset = size_min(cursor->offset + count, cursor->text.size);
    }
    return cursor->offset > start;
}

static ALWAYS_INLINE bool skip_number(JsonCursor *cursor) {
    skip_byte(cursor, '-');
    if (!skip_byte(cursor, '0') && !skip_digits(cursor))
        return skip_keyword(cursor, "Infinity");
    if (skip_byte(cursor, '.') && !skip_digits(cursor))
        return false;
    if (!skip_byte(cursor, 'e') && !skip_byte(cursor, 'E'))
        return true;
    if (!skip_byte(cursor, '+'))
        skip_byte(cursor, '-');
    return skip_digits(cursor);
}

/* Skips true, false or null without a branch on which it is, since that is unpredictable. */
static ALWAYS_INLINE bool skip_standard_keyword(JsonCursor *cursor) {
    const uint8_t *bytes = cursor->text.data + cursor->offset;
    const size_t is_false = *bytes == 'f';
    const size_t end = cursor->offset + strlen("true") + is_false;
    static const char suffixes[][5] = {"null", "true", "alse"};
    const char *suffix = suffixes[(*bytes == 't') + 2 * is_false];
    if (memcmp(bytes + is_false, suffix, strlen("true")) != 0 || end > cursor->text.size)
        return false;
    cursor->offset = end;
    return true;
}

/* Moves `cursor` to the next literal delimiter, and returns whether it skipped a valid literal. */
static ALWAYS_INLINE bool skip_literal(JsonCursor *cursor) {
    const uint8_t first = cursor_peek_byte(cursor);
    bool is_valid = first >= 'a'   ? skip_standard_keyword(cursor)
                    : first == 'N' ? skip_keyword(cursor, "NaN")
                                   : skip_number(cursor);
    for (; !is_literal_delimiter(cursor_peek_byte(cursor)); cursor->offset++)
        is_valid = false;
    return is_valid;
}

size_t json_check_literals(Bytes text, size_t block_offset, uint64_t unverified) {
    while (unverified) {
        const size_t offset = block_offset + mask_find_lowest(unverified);
        JsonCursor cursor = {.text = text, .offset = offset};
        while (!is_literal_delimiter(text.data[cursor.offset - 1]))
            cursor.offset--;
        if (!skip_literal(&cursor))
            return offset;
        unverified &= ~mask_prefix(cursor.offset - block_offset);
    }
    return JSON_NO_ERROR;
}

/* ---- Values ---- */

static bool starts_comment(uint8_t byte) {
    return byte == '/' || byte == '#';
}

/* Returns `error`, unless `cursor` is at a comment or at the end of the record's text. */
static ALWAYS_INLINE const char *describe_unexpected_byte(const JsonCursor *cursor,
                                                          const char *error) {
    const uint8_t byte = cursor_peek_byte(cursor);
    if (starts_comment(byte))
        return unexpected_comment;
    if (!is_line_terminator(byte))
        return error;
    return cursor->spans_lines ? unclosed_bracket : unclosed_bracket_on_line;
}

/* Implements json_read_value() for a string or a literal. */
static ALWAYS_INLINE const char *read_scalar(Kernel kernel, JsonCursor *cursor, RowBatch *batch,
                                             size_t column) {
    const size_t start = cursor->offset;
    const uint8_t first = cursor_peek_byte(cursor);
    if (first == '"')
        return json_read_string(kernel, cursor, batch, column) ? nullptr : unclosed_string;
    if (is_literal_delimiter(first))
        return describe_unexpected_byte(cursor, expected_value);
    if (!skip_literal(cursor))
        return starts_comment(first) ? unexpected_comment : expected_value;
    if (batch) {
        const size_t end = first == 'n' ? start : cursor->offset; /* null is empty */
        row_batch_reserve_values(batch, 1);
        row_batch_add_value(
            batch, column,
            copy_blocks(row_batch_get_output(batch), bytes_slice(cursor->text, start, end)));
    }
    return nullptr;
}

/* Skips a key and its colon. */
static ALWAYS_INLINE const char *skip_key(Kernel kernel, JsonCursor *cursor) {
    if (cursor_skip_space(cursor) != '"')
        return describe_unexpected_byte(cursor, expected_key);
    if (!json_read_string(kernel, cursor, nullptr, 0))
        return unclosed_string;
    cursor_skip_space(cursor);
    return skip_byte(cursor, ':') ? nullptr : describe_unexpected_byte(cursor, expected_key);
}

/* Moves `cursor` from the end of a value, or from after an opening bracket, to the next value. Pops
   the stack `open_offsets`, of size `*depth`, for each closing bracket in between. */
static ALWAYS_INLINE const char *find_next_value(Kernel kernel, JsonCursor *cursor,
                                                 const size_t *open_offsets, size_t *depth,
                                                 bool follows_value) {
    for (; *depth > 0 && is_closing_bracket(cursor_skip_space(cursor)); --*depth) {
        if (!skip_byte(cursor, get_closing_bracket(cursor->text.data[open_offsets[*depth - 1]])))
            return mismatched_bracket;
        follows_value = true;
    }
    if (*depth == 0)
        return nullptr;
    if (follows_value && !skip_byte(cursor, ','))
        return describe_unexpected_byte(cursor, expected_comma);
    return cursor->text.data[open_offsets[*depth - 1]] == '{' ? skip_key(kernel, cursor) : nullptr;
}

/* Whether the value at `offset` is known to end in the cached error. A binary search. */
static bool is_in_error_cache(const JsonErrorCache *cache, size_t offset) {
    size_t low = 0;
    for (size_t high = cache->open_count; low < high && offset < cache->error_offset;) {
        const size_t middle = (low + high) / 2;
        if (cache->open_offsets[middle] == offset)
            return true;
        if (cache->open_offsets[middle] < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

static ALWAYS_INLINE const char *read_value_with(Kernel kernel, JsonCursor *shared, RowBatch *batch,
                                                 size_t column) {
    JsonErrorCache *cache = shared->error_cache;
    if (cache && is_in_error_cache(cache, shared->offset)) {
        shared->offset = cache->error_offset;
        return cache->error;
    }
    JsonCursor local = *shared; /* a local copy, which stores to the batch cannot alias */
    JsonCursor *cursor = &local;
    size_t open_offsets[JSON_MAX_DEPTH];
    size_t depth = 0;
    const char *error = nullptr;
    do {
        const uint8_t first = cursor_skip_space(cursor);
        if (!is_opening_bracket(first)) {
            error = read_scalar(kernel, cursor, batch, column);
        } else if (depth < JSON_MAX_DEPTH) {
            open_offsets[depth++] = cursor->offset++;
        } else {
            error = too_deep;
        }
        if (!error)
            error =
                find_next_value(kernel, cursor, open_offsets, &depth, !is_opening_bracket(first));
    } while (!error && depth > 0);
    if (cache && depth > 0 && error != too_deep) {
        cache->error = error;
        cache->error_offset = local.offset;
        cache->open_count = depth;
        memcpy(cache->open_offsets, open_offsets, depth * sizeof *open_offsets);
    }
    shared->offset = local.offset;
    return error;
}
COMPILE_KERNELS(const char *, read_value, (JsonCursor * cursor, RowBatch *batch, size_t column),
                cursor, batch, column);

const char *json_read_value(JsonCursor *cursor, RowBatch *batch, size_t column) {
    const size_t value_count = batch ? batch->values.count : 0;
    const char *error = read_value[active_kernel](cursor, batch, column);
    if (batch && batch->values.count == value_count) {
        row_batch_reserve_values(batch, 1);
        row_batch_add_value(batch, column, 0);
    }
    return error;
}

/* ---- Error recovery ---- */

static size_t measure_indentation(Bytes text, size_t line_start) {
    size_t end = line_start;
    while (end < text.size && (text.data[end] == ' ' || text.data[end] == '\t'))
        end++;
    return end - line_start;
}

size_t json_find_resume_offset(const JsonCursor *cursor, size_t start, const char *error) {
    const Bytes text = cursor->text;
    size_t next_line = bytes_find_line_end(text, error == too_deep ? cursor->offset : start) + 1;
    if (cursor->spans_lines) {
        while (start > 0 && !is_line_terminator(text.data[start - 1]))
            start--;
        const size_t record_indentation = measure_indentation(text, start);
        for (; next_line < text.size; next_line = bytes_find_line_end(text, next_line) + 1) {
            const size_t indentation = measure_indentation(text, next_line);
            const uint8_t first =
                cursor_peek_byte(&(JsonCursor){.text = text, .offset = next_line + indentation});
            if (indentation <= record_indentation && !is_line_terminator(first) &&
                !is_closing_bracket(first))
                break;
        }
    }
    return size_min(next_line, text.size);
}
