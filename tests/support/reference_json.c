/* The reference JSON parser, by recursive descent. Unlike wc-mr, it may read the whole file to
   detect whether records span lines. */
#include "reference_fields.h"

#include <ctype.h>
#include <regex.h>

constexpr size_t MAX_DEPTH = 1000;

typedef struct {
    const ReferenceConfig *config;
    Bytes text;
    size_t offset;

    /* The results for the values parsed so far. */
    Buffer fields;
    uint64_t valueless_count;
    bool has_value; /* the current top-level value has a non-empty selected field */
    bool has_invalid_escape;
    bool is_too_deep; /* parsing stopped at MAX_DEPTH */
} JsonParser;

/* The keys from a value up to its record, as a linked list. nullptr represents the record. */
typedef struct KeyChain {
    const struct KeyChain *parent;
    Bytes name;
    bool is_valid; /* the name has no invalid escape */
} KeyChain;

static bool is_one_of(int byte, const char *bytes) {
    return byte > 0 && strchr(bytes, byte);
}

/* Skips white space, and returns the next byte or END_OF_TEXT. */
static int peek_token(JsonParser *parser) {
    while (is_one_of(peek_byte(parser->text, parser->offset), " \t\r\n"))
        parser->offset++;
    return peek_byte(parser->text, parser->offset);
}

static bool accept_token(JsonParser *parser, int byte) {
    const bool is_match = peek_token(parser) == byte;
    parser->offset += is_match;
    return is_match;
}

/* ---- Scalars ---- */

/* Sets `string` to the next token, with its quotes. Returns false unless that token is a string
   that is closed on its line. */
static bool read_string(JsonParser *parser, Bytes *string) {
    if (!accept_token(parser, '"'))
        return false;
    const size_t start = parser->offset - 1;
    for (; peek_byte(parser->text, parser->offset) != '"'; parser->offset++) {
        parser->offset += peek_byte(parser->text, parser->offset) == '\\';
        if (is_end_of_line(peek_byte(parser->text, parser->offset)))
            return false;
    }
    *string = bytes_slice(parser->text, start, ++parser->offset);
    return true;
}

/* Returns the UTF-16 code unit of the \uHHHH escape at `offset`, or -1 if there is none. */
static long parse_code_unit(Bytes text, size_t offset) {
    char digits[5] = {};
    for (size_t i = 0; i < 4; i++) {
        if (!has_string_at(text, offset, "\\u") || !isxdigit(peek_byte(text, offset + 2 + i)))
            return -1;
        digits[i] = (char)text.data[offset + 2 + i];
    }
    return strtol(digits, nullptr, 16);
}

/* Appends the content of the quoted `string` to `value`, with U+FFFD for a lone surrogate. Returns
   false at an invalid escape. */
static bool unescape_string(Bytes string, Buffer *value) {
    static const char escape_letters[] = "\"\\/bfnrt";
    buffer_reserve(value, 0);
    for (size_t offset = 1; offset + 1 < string.size;) {
        long code = parse_code_unit(string, offset);
        const char *escape_letter =
            memchr(escape_letters, string.data[offset + 1], sizeof escape_letters - 1);
        if (string.data[offset] != '\\') {
            buffer_append(value, string.data + offset++, 1);
        } else if (escape_letter) {
            buffer_append(value, &"\"\\/\b\f\n\r\t"[escape_letter - escape_letters], 1);
            offset += 2;
        } else if (code < 0) {
            return false;
        } else {
            const long low_surrogate = parse_code_unit(string, offset += 6);
            if (code >= 0xD800 && code < 0xDC00 && low_surrogate >= 0xDC00 &&
                low_surrogate < 0xE000) {
                code = 0x10000 + (code - 0xD800) * 1024 + (low_surrogate - 0xDC00);
                offset += 6;
            }
            value->size += utf8_encode(is_surrogate((uint32_t)code) ? 0xFFFD : (uint32_t)code,
                                       buffer_reserve(value, UTF8_MAX_SIZE));
        }
    }
    return true;
}

/* Whether `token` is a number, true, false or null. */
static bool is_literal(Bytes token) {
    static regex_t literal;
    static bool is_compiled;
    if (!is_compiled)
        is_compiled = regcomp(&literal,
                              "^(true|false|null|NaN|-?Infinity|"
                              "-?(0|[1-9][0-9]*)(\\.[0-9]+)?([eE][-+]?[0-9]+)?)$",
                              REG_EXTENDED | REG_NOSUB) == 0;
    char *string = format_string("%.*s", (int)token.size, token.data);
    const bool is_match =
        strlen(string) == token.size && regexec(&literal, string, 0, nullptr, 0) == 0;
    free(string);
    return is_match;
}

static void append_selected_value(JsonParser *parser, Bytes value) {
    reference_append_field(parser->config, value, &parser->fields);
    parser->has_value |= value.size > 0;
}

/* Returns false at a syntax error, as do the other read_ functions below. */
static bool read_scalar(JsonParser *parser, bool is_selected) {
    Bytes token = {};
    if (peek_token(parser) == '"') {
        const bool is_closed = read_string(parser, &token);
        if (is_closed && is_selected) {
            Buffer value = {};
            parser->has_invalid_escape |= !unescape_string(token, &value);
            append_selected_value(parser, buffer_as_bytes(&value));
            buffer_free(&value);
        }
        return is_closed;
    }
    const size_t start = parser->offset;
    while (parser->offset < parser->text.size &&
           !is_one_of(parser->text.data[parser->offset], " \t\r\n,:[]{}\""))
        parser->offset++;
    token = bytes_slice(parser->text, start, parser->offset);
    if (is_selected && !has_string_at(token, 0, "null"))
        append_selected_value(parser, token);
    return is_literal(token);
}

/* ---- Paths ---- */

/* Returns the suffix of `path` after the prefix that matches `keys`, or nullptr if none does. A dot
   inside a key matches `.` or `\.`, and the boundary between two keys only `.`. */
/* NOLINTNEXTLINE(misc-no-recursion): the chain is a linked list */
static const char *match_keys(const char *path, const KeyChain *keys) {
    if (keys->parent) {
        path = match_keys(path, keys->parent);
        if (!path || *path != '.')
            return nullptr;
        path++;
    }
    for (size_t i = 0; i < keys->name.size; i++, path++) {
        path += strncmp(path, "\\.", 2) == 0;
        if (!*path || (uint8_t)*path != keys->name.data[i])
            return nullptr;
    }
    return keys->is_valid ? path : nullptr;
}

static bool is_selected_by_path(const ReferenceConfig *config, const KeyChain *keys) {
    for (size_t i = 0; i < config->fields.names.count; i++) {
        const char *path = config->fields.names.items[i];
        const bool is_root = strcmp(path, ".") == 0;
        const char *suffix = keys && !is_root ? match_keys(path + (*path == '.'), keys) : nullptr;
        if (is_root || (suffix && !*suffix))
            return true;
    }
    return false;
}

/* ---- Values ---- */

static bool read_value(JsonParser *parser, const KeyChain *keys, bool is_selected, size_t depth);

/* NOLINTNEXTLINE(misc-no-recursion): the grammar is recursive */
static bool read_member(JsonParser *parser, const KeyChain *parent, bool is_selected,
                        size_t depth) {
    Bytes key = {};
    if (!read_string(parser, &key) || !accept_token(parser, ':'))
        return false;
    Buffer name = {};
    KeyChain keys = {.parent = parent, .is_valid = unescape_string(key, &name)};
    keys.name = buffer_as_bytes(&name);
    const bool is_valid =
        read_value(parser, &keys, is_selected || is_selected_by_path(parser->config, &keys), depth);
    buffer_free(&name);
    return is_valid;
}

/* NOLINTNEXTLINE(misc-no-recursion): the grammar is recursive */
static bool read_value(JsonParser *parser, const KeyChain *keys, bool is_selected, size_t depth) {
    const int opening_bracket = peek_token(parser);
    if (!is_one_of(opening_bracket, "{["))
        return read_scalar(parser, is_selected);
    parser->is_too_deep = depth == MAX_DEPTH;
    if (parser->is_too_deep)
        return false;
    parser->offset++;
    const int closing_bracket = opening_bracket == '{' ? '}' : ']';
    if (accept_token(parser, closing_bracket))
        return true;
    do {
        if (!(opening_bracket == '{' ? read_member : read_value)(parser, keys, is_selected,
                                                                 depth + 1))
            return false;
    } while (accept_token(parser, ','));
    return accept_token(parser, closing_bracket);
}

/* ---- Records ---- */

/* Skips the white space, BOMs and U+001E (RFC 7464) that may precede a record. */
static size_t skip_record_separators(Bytes text, size_t offset) {
    for (;; offset++) {
        if (has_string_at(text, offset, UTF8_BOM))
            offset += strlen(UTF8_BOM) - 1;
        else if (!is_one_of(peek_byte(text, offset), " \t\r\n\x1E"))
            return offset;
    }
}

/* Parses the top-level values that start on the current line. */
static bool read_line(JsonParser *parser) {
    const size_t line_end = find_end_of_line(parser->text, parser->offset);
    for (; parser->offset < line_end;
         parser->offset = skip_record_separators(parser->text, parser->offset)) {
        parser->has_value = false;
        if (!read_value(parser, nullptr, is_selected_by_path(parser->config, nullptr), 0))
            return false;
        parser->valueless_count += !parser->has_value;
    }
    return true;
}

static size_t count_leading_blanks(Bytes text, size_t line_start) {
    size_t count = 0;
    while (is_one_of(peek_byte(text, line_start + count), " \t"))
        count++;
    return count;
}

/* Returns the offset of the first line after the malformed record at `start`. That record includes
   the lines below it that are blank, are indented further, or start with a closing bracket. */
static size_t skip_multiline_record(JsonParser *parser, size_t start) {
    const Bytes text = parser->text;
    while (start > 0 && !is_end_of_line(text.data[start - 1]))
        start--;
    const size_t indentation = count_leading_blanks(text, start);
    if (parser->is_too_deep)
        start = parser->offset;
    parser->is_too_deep = false;
    for (;;) {
        start = find_end_of_line(text, start) + 1;
        if (start >= text.size)
            return text.size;
        const size_t blank_count = count_leading_blanks(text, start);
        const int first_byte = peek_byte(text, start + blank_count);
        if (blank_count <= indentation && !is_end_of_line(first_byte) &&
            !is_one_of(first_byte, "]}"))
            return start;
    }
}

/* Whether records may span lines: they may if the first non-empty array or object does. Under
   --skip-invalid, a malformed record decides only if no valid one does. */
static bool detect_multiline_records(const ReferenceConfig *config, Bytes text) {
    JsonParser parser = {.config = config, .text = text, .offset = skip_record_separators(text, 0)};
    bool spans_lines = false;
    bool is_decided = false;
    for (bool has_container = false; !is_decided && parser.offset < text.size;) {
        const size_t start = parser.offset;
        const size_t line_end = find_end_of_line(text, start);
        JsonParser lookahead = {.text = text, .offset = start + 1};
        has_container |=
            is_one_of(text.data[start], "{[") && !is_one_of(peek_token(&lookahead), "]}");
        const bool is_valid = read_value(&parser, nullptr, false, 0);
        const bool is_multiline = parser.offset > line_end;
        parser.offset = skip_record_separators(
            text, is_valid ? parser.offset : skip_multiline_record(&parser, start));
        has_container &= is_valid;
        is_decided = is_valid ? is_multiline || (has_container && parser.offset >= line_end)
                              : !config->fields.skips_invalid;
        spans_lines = is_multiline || (spans_lines && !is_decided);
    }
    buffer_free(&parser.fields);
    return spans_lines;
}

size_t reference_parse_json(const ReferenceConfig *config, Bytes text, Buffer *fields,
                            RecordStats *stats) {
    const bool spans_lines = detect_multiline_records(config, text);
    for (size_t start = 0; (start = skip_record_separators(text, start)) < text.size;) {
        const size_t line_end = find_end_of_line(text, start);
        JsonParser parser = {.config = config,
                             .text = spans_lines ? text : bytes_slice(text, 0, line_end),
                             .offset = start};
        buffer_reserve(&parser.fields, 0);
        const bool is_well_formed = read_line(&parser);
        const bool is_valid = is_well_formed && !parser.has_invalid_escape;
        if (is_valid) {
            buffer_append(fields, parser.fields.data, parser.fields.size);
            stats->valueless_count += parser.valueless_count;
        }
        buffer_free(&parser.fields);
        if (!is_valid && !config->fields.skips_invalid)
            return start;
        if (!is_valid)
            reference_add_warning(stats, RECORD_SKIPPED, start);
        if (is_well_formed)
            start = parser.offset;
        else
            start = spans_lines ? skip_multiline_record(&parser, start) : line_end;
    }
    return NO_OFFSET;
}
