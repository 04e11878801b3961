/* The reference counter's main path: it tokenizes all input into one array, counts by sorting that
   array, and then filters and formats the rows. */
#include "reference.h"

#include "harness.h"
#include "wcmr/unicode.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

/* ---- Counting ---- */

static int compare_by_text(const void *first, const void *second) {
    const Buffer *a = &((const ReferenceWord *)first)->text;
    const Buffer *b = &((const ReferenceWord *)second)->text;
    const int order = memcmp(a->data, b->data, size_min(a->size, b->size));
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

/* Descending by count, then ascending by text. */
static int compare_by_count(const void *first, const void *second) {
    const ReferenceWord *a = first;
    const ReferenceWord *b = second;
    return a->count == b->count ? compare_by_text(a, b) : a->count > b->count ? -1 : 1;
}

static void sort_words(ReferenceWords *words, int (*compare)(const void *, const void *)) {
    if (words->count > 0)
        qsort(words->items, words->count, sizeof *words->items, compare);
}

/* Sorts `words` by text, and replaces each run of equal words with one that has their count. */
static void merge_duplicates(ReferenceWords *words) {
    sort_words(words, compare_by_text);
    ReferenceWord *items = words->items;
    size_t distinct_count = 0;
    for (size_t i = 0; i < words->count; i++) {
        if (distinct_count > 0 && compare_by_text(&items[distinct_count - 1], &items[i]) == 0) {
            items[distinct_count - 1].count++;
            buffer_free(&items[i].text);
        } else {
            items[distinct_count++] = items[i];
        }
    }
    words->count = distinct_count;
}

/* ---- Filters ---- */

/* Trims only ASCII white space under --raw, or if `text` is not valid UTF-8. */
static Bytes trim_white_space(const ReferenceConfig *config, Bytes text) {
    bool is_ascii_only = config->is_raw;
    for (size_t offset = 0; offset < text.size; offset += utf8_decode(text, offset).size)
        is_ascii_only |= is_surrogate(utf8_decode(text, offset).code);
    size_t start = text.size;
    size_t end = 0;
    for (size_t offset = 0; offset < text.size; offset += utf8_decode(text, offset).size) {
        const DecodedChar c = utf8_decode(text, offset);
        if (!(unicode_get_info(c.code)->properties & PROPERTY_WHITE_SPACE) ||
            (is_ascii_only && c.code > 0x7F)) {
            start = size_min(start, offset);
            end = offset + c.size;
        }
    }
    return bytes_slice(text, size_min(start, end), end);
}

static void exclude_exact(Bytes text, ReferenceWords *excluded) {
    ReferenceWord word = {};
    buffer_append(&word.text, text.data, text.size);
    array_append(excluded, word);
}

/* Trims `entry` again after normalizing it, since dropping characters can expose white space. */
static void exclude_normalized(const ReferenceConfig *config, Bytes entry,
                               ReferenceWords *excluded) {
    Buffer word = reference_normalize_word(config, trim_white_space(config, entry));
    exclude_exact(trim_white_space(config, buffer_as_bytes(&word)), excluded);
    buffer_free(&word);
}

/* If `line` has the form `word<TAB>count`, also excludes that word, both normalized and exact. */
static void exclude_line(const ReferenceConfig *config, Bytes line, ReferenceWords *excluded) {
    exclude_normalized(config, line, excluded);
    size_t digits_start = line.size;
    while (digits_start > 0 && isdigit(line.data[digits_start - 1]))
        digits_start--;
    if (digits_start < 2 || digits_start == line.size || line.data[digits_start - 1] != '\t')
        return;
    const Bytes word = bytes_slice(line, 0, digits_start - 1);
    exclude_normalized(config, word, excluded);
    exclude_exact(word, excluded);
}

static Buffer read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        abort();
    Buffer content = {};
    buffer_reserve(&content, 0);
    for (int byte; (byte = getc(file)) != EOF;)
        buffer_append(&content, &(uint8_t){(uint8_t)byte}, 1);
    fclose(file);
    return content;
}

static void load_word_list(const ReferenceConfig *config, const char *path,
                           ReferenceWords *excluded) {
    Buffer content = read_file(path);
    const Bytes text = reference_skip_file_prefix(config, buffer_as_bytes(&content));
    for (size_t start = 0, end = 0; end <= text.size; end++) {
        if (end == text.size || text.data[end] == '\n' || text.data[end] == '\r') {
            exclude_line(config, bytes_slice(text, start, end), excluded);
            start = end + 1;
        }
    }
    buffer_free(&content);
}

/* Under --raw, every non-ASCII byte counts as a letter. */
static bool has_letter(const ReferenceConfig *config, Bytes word) {
    for (size_t offset = 0; offset < word.size; offset += utf8_decode(word, offset).size)
        if ((config->is_raw && word.data[offset] > 0x7F) ||
            unicode_get_info(utf8_decode(word, offset).code)->properties & PROPERTY_LETTER)
            return true;
    return false;
}

/* Applies -x, --min-length and --no-numbers. */
static bool is_excluded(const ReferenceConfig *config, const ReferenceWords *excluded,
                        const ReferenceWord *word) {
    for (size_t i = 0; i < excluded->count; i++)
        if (compare_by_text(word, &excluded->items[i]) == 0)
            return true;
    const Bytes text = buffer_as_bytes(&word->text);
    const size_t length = config->is_raw ? text.size : unicode_count_code_points(text);
    return length < config->min_length || (config->requires_letter && !has_letter(config, text));
}

/* ---- N-grams ---- */

/* Replaces `words` with its n-grams, omitting those that hold an excluded word. */
static void replace_with_ngrams(const ReferenceConfig *config, const ReferenceWords *excluded,
                                ReferenceWords *words) {
    ReferenceWords ngrams = {};
    size_t sequence_length = 0; /* the consecutive usable words that end at index `last` */
    for (size_t last = 0; last < words->count; last++) {
        if (is_excluded(config, excluded, &words->items[last]))
            sequence_length = 0;
        else
            sequence_length = words->items[last].starts_sequence ? 1 : sequence_length + 1;
        if (sequence_length < config->ngram_length)
            continue;
        ReferenceWord ngram = {.count = 1};
        for (size_t i = last + 1 - config->ngram_length; i <= last; i++) {
            if (ngram.text.size > 0)
                buffer_append(&ngram.text, " ", 1);
            buffer_append(&ngram.text, words->items[i].text.data, words->items[i].text.size);
        }
        array_append(&ngrams, ngram);
    }
    reference_free_words(words);
    *words = ngrams;
}

/* ---- Output ---- */

static void append_text(Buffer *output, const char *text) {
    buffer_append(output, text, strlen(text));
}

/* `format` is a printf() format with one conversion of a uint64_t. */
static void append_number(Buffer *output, const char *format, uint64_t number) {
    char text[32];
    snprintf(text, sizeof text, format, number);
    append_text(output, text);
}

static void append_tsv_row(Buffer *output, Bytes word, uint64_t count) {
    buffer_append(output, word.data, word.size);
    append_number(output, "\t%" PRIu64 "\n", count);
}

/* Prefixes an apostrophe to a word that a spreadsheet would evaluate as a formula. */
static void append_csv_row(Buffer *output, Bytes word, uint64_t count) {
    static const char *const formula_starts[] = {"=", "+", "-", "@", "\t", "＝", "＋", "－", "＠"};
    const char *quote = "";
    for (const char *special = "\",;\t"; *special; special++)
        if (memchr(word.data, *special, word.size))
            quote = "\"";

    append_text(output, quote);
    for (size_t i = 0; i < LENGTH_OF(formula_starts); i++)
        if (bytes_start_with(word, bytes_from_string(formula_starts[i])))
            append_text(output, "'");
    for (size_t i = 0; i < word.size; i++) {
        if (word.data[i] == '"')
            append_text(output, "\"");
        buffer_append(output, word.data + i, 1);
    }
    append_text(output, quote);
    append_number(output, ",%" PRIu64 "\r\n", count);
}

/* Writes each invalid UTF-8 byte as U+FFFD, and then adds the exact bytes in a "hex" member. */
static void append_json_row(Buffer *output, Bytes word, uint64_t count) {
    static const char *const short_escapes[] = {
        ['"'] = "\\\"", ['\\'] = "\\\\", ['\b'] = "\\b", ['\f'] = "\\f", ['\t'] = "\\t"};
    bool is_valid_utf8 = true;
    append_text(output, "{\"word\":\"");
    for (size_t offset = 0; offset < word.size; offset += utf8_decode(word, offset).size) {
        const DecodedChar c = utf8_decode(word, offset);
        if (is_surrogate(c.code)) {
            is_valid_utf8 = false;
            append_text(output, "\uFFFD");
        } else if (c.code < LENGTH_OF(short_escapes) && short_escapes[c.code]) {
            append_text(output, short_escapes[c.code]);
        } else if (c.code < ' ') {
            append_number(output, "\\u%04" PRIx64, c.code);
        } else {
            buffer_append(output, word.data + offset, c.size);
        }
    }
    append_number(output, "\",\"count\":%" PRIu64, count);
    if (!is_valid_utf8) {
        append_text(output, ",\"hex\":\"");
        for (size_t i = 0; i < word.size; i++)
            append_number(output, "%02" PRIx64, word.data[i]);
        append_text(output, "\"");
    }
    append_text(output, "}\n");
}

/* Filters the sorted `rows`, and returns the text of those that remain, or of their total. */
static Buffer format_rows(const ReferenceConfig *config, const ReferenceWords *excluded,
                          const ReferenceWords *rows) {
    static const char *const total_formats[] = {
        [REFERENCE_OUTPUT_TSV] = "%" PRIu64 "\n",
        [REFERENCE_OUTPUT_CSV] = "%" PRIu64 "\r\n",
        [REFERENCE_OUTPUT_JSON] = "{\"total\":%" PRIu64 "}\n",
    };
    Buffer output = {};
    uint64_t row_count = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < rows->count && row_count < config->row_limit; i++) {
        const ReferenceWord *row = &rows->items[config->is_reversed ? rows->count - 1 - i : i];
        if (row->count < config->min_count || is_excluded(config, excluded, row))
            continue;
        row_count++;
        total += row->count;
        if (config->is_total_only)
            continue;
        if (config->output_format == REFERENCE_OUTPUT_TSV)
            append_tsv_row(&output, buffer_as_bytes(&row->text), row->count);
        if (config->output_format == REFERENCE_OUTPUT_CSV)
            append_csv_row(&output, buffer_as_bytes(&row->text), row->count);
        if (config->output_format == REFERENCE_OUTPUT_JSON)
            append_json_row(&output, buffer_as_bytes(&row->text), row->count);
    }
    if (config->is_total_only)
        append_number(&output, total_formats[config->output_format], total);
    return output;
}

/* Returns the formatted rows for all of `texts` together, without a CSV header. */
static Buffer count_texts(const ReferenceConfig *config, const Bytes *texts, size_t text_count) {
    ReferenceWords excluded = {};
    for (size_t i = 0; i < config->exclude_paths.count; i++)
        load_word_list(config, config->exclude_paths.items[i], &excluded);

    ReferenceWords words = {};
    for (size_t i = 0; i < text_count; i++)
        reference_tokenize(config, texts[i], &words);
    if (config->ngram_length > 0)
        replace_with_ngrams(config, &excluded, &words);
    merge_duplicates(&words);
    if (config->sorts_by_count)
        sort_words(&words, compare_by_count);

    const Buffer rows = format_rows(config, &excluded, &words);
    reference_free_words(&words);
    reference_free_words(&excluded);
    return rows;
}

/* Appends the formatted `rows`, each with /dev/fd/`fd` as a new first column. */
static void append_with_file_column(Buffer *output, ReferenceOutputFormat format, int fd,
                                    Bytes rows) {
    static const char *const column_formats[] = {
        [REFERENCE_OUTPUT_TSV] = "/dev/fd/%" PRIu64 "\t",
        [REFERENCE_OUTPUT_CSV] = "/dev/fd/%" PRIu64 ",",
        [REFERENCE_OUTPUT_JSON] = "{\"file\":\"/dev/fd/%" PRIu64 "\",",
    };
    for (size_t i = 0; i < rows.size; i++) {
        if (i == 0 || rows.data[i - 1] == '\n') {
            append_number(output, column_formats[format], (uint64_t)fd);
            i += format == REFERENCE_OUTPUT_JSON; /* skips the row's own opening brace */
        }
        buffer_append(output, rows.data + i, 1);
    }
}

Buffer reference_count(const ReferenceConfig *config, const Bytes *texts, size_t text_count) {
    Buffer output = {};
    buffer_reserve(&output, 0);
    if (config->output_format == REFERENCE_OUTPUT_CSV) {
        append_text(&output, config->is_per_file ? UTF8_BOM "file," : UTF8_BOM);
        append_text(&output, config->is_total_only ? "total\r\n" : "word,count\r\n");
    }
    if (!config->is_per_file) {
        Buffer rows = count_texts(config, texts, text_count);
        buffer_append(&output, rows.data, rows.size);
        buffer_free(&rows);
        return output;
    }
    /* Files are printed in name order, which the harness makes the reverse of operand order. */
    for (size_t i = text_count; i-- > 0;) {
        Buffer rows = count_texts(config, &texts[i], 1);
        append_with_file_column(&output, config->output_format, harness_get_input_fd(i),
                                buffer_as_bytes(&rows));
        buffer_free(&rows);
    }
    return output;
}
