/* Detects whether a JSON file's records span lines. If they do, provides the callbacks by which the
   input module finds record boundaries. Also lists the first record's keys, for a warning. */
#include "json_lexer.h"

/* The layout depends only on this many bytes from the first value on. */
constexpr size_t LAYOUT_SAMPLE_SIZE = 64 * KIB;
constexpr size_t MAX_LISTED_KEYS = 20;
constexpr size_t MAX_LISTED_KEY_SIZE = 48;

/* ---- Record boundaries ---- */

/* Returns the opening minus the closing brackets outside strings. No string continues past its
   line, so the result does not depend on the text before `lines`. */
static ALWAYS_INLINE int64_t measure_depth_change_with(Kernel kernel, Bytes lines) {
    StringMasks strings = {};
    int64_t change = 0;
    for (size_t offset = 0; offset < lines.size; offset += BLOCK_SIZE) {
        const uint8_t *block = lines.data + offset;
        strings = find_strings(kernel, block, strings);
        const uint64_t outside = mask_prefix(lines.size - offset) & ~strings.inside;
        change +=
            (int64_t)mask_popcount_with(kernel, match_opening_brackets(kernel, block) & outside) -
            (int64_t)mask_popcount_with(kernel, match_closing_brackets(kernel, block) & outside);
    }
    return change;
}
COMPILE_KERNELS(int64_t, measure_depth_change, (Bytes lines), lines);

static DepthTransform scan_bracket_nesting(const Layout *, Bytes lines) {
    return (DepthTransform){1, measure_depth_change[active_kernel](lines)};
}

/* Implements Layout.find_last_boundary, by parsing as --skip-invalid does. */
static size_t find_last_json_boundary(const Layout *, Bytes lines) {
    JsonCursor cursor = {.text = lines, .spans_lines = true, .error_cache = &(JsonErrorCache){}};
    size_t boundary = 0;
    for (;;) {
        boundary = size_max(boundary, cursor_skip_to_record(&cursor));
        if (cursor_is_at_end(&cursor))
            return boundary;
        const size_t start = cursor.offset;
        const char *error = json_skip_value(&cursor);
        if (!error)
            continue;
        /* The next line could complete the record, or belong to its malformed remainder. */
        if (!cursor_is_at_end(&cursor))
            cursor.offset = json_find_resume_offset(&cursor, start, error);
        if (cursor_is_at_end(&cursor))
            return boundary;
        boundary = cursor.offset;
    }
}

/* ---- The layout ---- */

typedef struct {
    JsonCursor cursor; /* its text is the sample */
    Bytes lines;       /* the sample, continued at least to a line terminator */
    bool ends_file;    /* the sample is the whole file */
    bool skips_invalid;

    /* The results of parse_sample(). */
    bool spans_lines;
    bool has_error;      /* without --skip-invalid, so the run fails in its first chunk */
    size_t first_record; /* the offset of the first non-empty array or object, or SIZE_MAX */
} LayoutSample;

static bool is_non_empty_container(JsonCursor cursor) {
    if (!is_opening_bracket(cursor_peek_byte(&cursor)))
        return false;
    cursor.offset++;
    return !is_closing_bracket(cursor_skip_space(&cursor));
}

/* Reads values up to the first valid one that spans lines, or to the end of the first valid line
   with a non-empty array or object. Scalars and empty containers decide nothing, since a pretty
   printer writes them on one line too. Returns false if more text could change the result. */
static bool parse_sample(LayoutSample *sample) {
    JsonCursor *cursor = &sample->cursor;
    for (size_t line_end = 0;;) {
        const bool starts_line = cursor_skip_to_record(cursor) > 0;
        if (sample->first_record != SIZE_MAX && (starts_line || cursor_is_at_end(cursor))) {
            sample->spans_lines = false;
            return true;
        }
        if (cursor_is_at_end(cursor))
            return false;
        const size_t start = cursor->offset;
        if (start >= line_end)
            line_end = bytes_find_line_end(sample->lines, start);
        if (sample->first_record == SIZE_MAX && is_non_empty_container(*cursor))
            sample->first_record = start;
        const char *error = json_skip_value(cursor);
        if (error && cursor_is_at_end(cursor) && !sample->ends_file) {
            const Bytes line = bytes_slice(sample->lines, start, line_end);
            sample->spans_lines = measure_depth_change[active_kernel](line) > 0;
            return false;
        }
        sample->spans_lines |= cursor->offset > line_end;
        if (error && sample->skips_invalid) {
            sample->first_record = SIZE_MAX;
            cursor->offset = json_find_resume_offset(cursor, start, error);
        } else if (error || cursor->offset > line_end) {
            sample->spans_lines = true;
            sample->has_error = error && !cursor_is_at_end(cursor);
            return true;
        }
    }
}

/* Appends the key whose content is `escaped` to `list`, in quotes and truncated. */
static void append_key(Bytes escaped, Buffer *list) {
    Buffer name = {};
    const bool is_valid = json_unescape(escaped, &name);
    char printable[MAX_LISTED_KEY_SIZE];
    escape_text(is_valid ? buffer_as_bytes(&name) : escaped, printable, sizeof printable);
    char *item = format_string("%s'%s'", list->size > 0 ? ", " : "", printable);
    buffer_append(list, item, strlen(item));
    free(item);
    buffer_free(&name);
}

/* Returns the keys of the object at `cursor`, or of the object that starts the array there, as an
   allocated string; or nullptr if there are none. The text may end inside the object. */
static char *format_keys(JsonCursor cursor) {
    while (cursor_skip_space(&cursor) == '[')
        cursor.offset++;
    Buffer list = {};
    bool has_more = cursor_peek_byte(&cursor) == '{';
    for (size_t count = 0; has_more && count < MAX_LISTED_KEYS; count++) {
        cursor.offset++;
        const bool is_string = cursor_skip_space(&cursor) == '"';
        const size_t start = cursor.offset + 1;
        if (!is_string || json_skip_value(&cursor))
            break;
        append_key(bytes_slice(cursor.text, start, cursor.offset - 1), &list);
        if (cursor_skip_space(&cursor) != ':')
            break;
        cursor.offset++;
        has_more = !json_skip_value(&cursor) && cursor_skip_space(&cursor) == ',';
    }
    const bool is_complete = cursor_peek_byte(&cursor) == '}';
    char *keys = list.size > 0 ? format_string("%.*s%s", (int)list.size, list.data,
                                               is_complete ? "" : ", ...")
                               : nullptr;
    buffer_free(&list);
    return keys;
}

static void free_json_layout(Layout *layout) {
    free((char *)layout->field_names);
    free(layout);
}

static Layout *create_json_layout(const LayoutSample *sample) {
    JsonLayout *json = memory_alloc(1, sizeof(JsonLayout));
    Layout *layout = &json->base;
    json->spans_lines = sample->spans_lines;
    layout->release = free_json_layout;
    if (sample->first_record != SIZE_MAX) {
        JsonCursor record = sample->cursor;
        record.offset = sample->first_record;
        layout->field_names = format_keys(record);
    }
    if (sample->spans_lines && sample->skips_invalid) {
        layout->find_last_boundary = find_last_json_boundary;
    } else if (sample->spans_lines && !sample->has_error) {
        layout->scan_nesting = scan_bracket_nesting;
        layout->advice = "; jq -c '.[]' makes a line of each item of an array";
        charset_add(&layout->closing_bytes, '}');
        charset_add(&layout->closing_bytes, ']');
    }
    return layout;
}

bool json_detect_layout(const void *context, FileHeader *file) {
    const RecordOptions *options = context;
    LayoutSample sample = {.cursor = {.text = file->lines, .spans_lines = true},
                           .lines = file->lines,
                           .skips_invalid = options->skips_invalid,
                           .first_record = SIZE_MAX};
    JsonErrorCache error_cache = {};
    sample.cursor.error_cache = &error_cache;
    cursor_skip_to_record(&sample.cursor);
    const size_t sample_end = sample.cursor.offset + LAYOUT_SAMPLE_SIZE;
    const bool is_full = file->lines.size >= sample_end;
    sample.cursor.text.size = size_min(file->lines.size, sample_end);
    sample.ends_file = file->is_last_attempt && !is_full;
    if (!parse_sample(&sample) && !is_full && !file->is_last_attempt)
        return false;
    file->layout = create_json_layout(&sample);
    return true;
}
