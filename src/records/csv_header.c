/* Builds the CsvLayout of a file from its directives and its sniffed header, or else an error
   message with advice. */
#include "csv_sniffer.h"

#include "wcmr/unicode.h"

#include <ctype.h>
#include <inttypes.h>

/* ---- Directives: Excel's sep=X, and the #fields line of Zeek and W3C logs ---- */

typedef struct {
    Span line;  /* empty if there is no directive */
    Span names; /* the part of `line` after the token */
    uint8_t name_separator;
    uint8_t row_separator;
    size_t first_row; /* the offset of the first line that is neither blank nor a # line */
} FieldsDirective;

/* Whether `line` is sep=X, possibly quoted. If so, stores X in `separator`. */
static bool parse_sep_directive(Bytes line, uint8_t *separator) {
    if (line.size >= 2 && line.data[0] == '"' && line.data[line.size - 1] == '"')
        line = bytes_slice(line, 1, line.size - 1);
    const Bytes token = bytes_from_string("sep=");
    if (line.size != token.size + 1 || !bytes_start_with(line, token) ||
        line.data[token.size] >= 0x80)
        return false;
    *separator = line.data[token.size];
    return true;
}

/* Returns the offset in `line` of the separator after the token, or 0 if it is no #fields line. */
static size_t match_fields_token(Bytes line) {
    static const char *const tokens[] = {"#fields", "#Fields:"};
    for (size_t i = 0; i < LENGTH_OF(tokens); i++) {
        const Bytes token = bytes_from_string(tokens[i]);
        if (line.size <= token.size || !bytes_start_with(line, token))
            continue;
        const uint8_t next = line.data[token.size];
        if (next < 0x80 && next != ':' && !isalnum(next))
            return token.size;
    }
    return 0;
}

static bool contains_byte(Bytes text, uint8_t byte) {
    return memchr(text.data, byte, text.size) != nullptr;
}

/* Sets the names and separators of `directive`, whose line is known. */
static void parse_fields_directive(FieldsDirective *directive, Bytes text) {
    const Bytes line = bytes_slice(text, directive->line.start, directive->line.end);
    const size_t token_size = match_fields_token(line);
    Bytes names = bytes_slice(line, token_size + 1, line.size);
    uint8_t separator = line.data[token_size];
    if (separator == ' ') {
        /* Microsoft's servers write a space after the token whatever their separator. */
        names = trim_ascii_space(names);
        if (contains_byte(names, '\t'))
            separator = '\t';
        else if (contains_byte(names, ','))
            separator = ',';
    }
    const size_t names_start = (size_t)(names.data - text.data);
    directive->names = (Span){(uint32_t)names_start, (uint32_t)(names_start + names.size)};
    directive->name_separator = separator;

    const Bytes row =
        bytes_slice(text, directive->first_row, bytes_find_line_end(text, directive->first_row));
    directive->row_separator = contains_byte(row, '\t') ? '\t' : separator;
    const bool is_prose = row.size > 0 && contains_byte(names, separator) &&
                          !contains_byte(row, directive->row_separator);
    if (is_prose)
        directive->line = (Span){};
}

/* Finds the last #fields line among the # lines at offset `start` of the padded `text`. */
static FieldsDirective find_fields_directive(Bytes text, size_t start) {
    FieldsDirective directive = {};
    while (start < text.size && (text.data[start] == '#' || is_line_terminator(text.data[start]))) {
        const size_t end = bytes_find_line_end(text, start);
        if (match_fields_token(bytes_slice(text, start, end)) > 0)
            directive.line = (Span){(uint32_t)start, (uint32_t)end};
        start = end + 1;
    }
    directive.first_row = size_min(start, text.size);
    if (directive.line.end > 0)
        parse_fields_directive(&directive, text);
    return directive;
}

bool is_other_fields_directive(Bytes line, Bytes directive) {
    return match_fields_token(line) > 0 &&
           !are_equal_bytes(trim_ascii_space(line), trim_ascii_space(directive));
}

/* ---- The layout ---- */

static DepthTransform scan_csv_nesting(const Layout *base, Bytes lines) {
    return scan_quote_nesting(((const CsvLayout *)base)->dialect, lines);
}

static size_t find_last_csv_boundary(const Layout *base, Bytes lines) {
    const CsvLayout *layout = (const CsvLayout *)base;
    return find_last_record_boundary(layout->dialect, layout->skips_invalid, lines);
}

static void free_csv_layout(Layout *base) {
    CsvLayout *layout = (CsvLayout *)base;
    array_free(&layout->numbers);
    field_list_free(&layout->header.names);
    buffer_free(&layout->directive);
    free(layout->row_names_error);
    free(layout);
}

/* Creates a layout without a header, and stores it in `file`. */
static CsvLayout *create_csv_layout(const RecordOptions *options, CsvDialect dialect,
                                    FileHeader *file) {
    CsvLayout *layout = memory_alloc(1, sizeof *layout);
    file->layout = &layout->base;
    layout->base.release = free_csv_layout;
    if (dialect.has_escapes || (dialect.has_quotes && options->skips_invalid))
        layout->base.find_last_boundary = find_last_csv_boundary;
    else if (dialect.has_quotes)
        layout->base.scan_nesting = scan_csv_nesting;
    layout->base.advice =
        dialect.has_quotes ? "; if its quotes are plain text, give --no-quotes" : "";
    charset_add(&layout->base.closing_bytes, '"');
    layout->dialect = dialect;
    /* Spaces or a BOM may precede an opening quote, and a backslash starts the null marker. */
    memset(layout->needs_decoding, dialect.has_escapes, sizeof layout->needs_decoding);
    for (const char *byte = "\" \xEF\\"; *byte; byte++)
        layout->needs_decoding[(uint8_t)*byte] = true;
    layout->skips_invalid = options->skips_invalid;
    for (size_t i = 0; i < options->numbers.count; i++)
        array_append(&layout->numbers, options->numbers.items[i]);
    return layout;
}

/* ---- Messages. The caller frees each result. ---- */

/* Concatenates two allocated strings, and frees them. */
static char *concatenate(char *prefix, char *suffix) {
    char *result = format_string("%s%s", prefix, suffix);
    free(prefix);
    free(suffix);
    return result;
}

/* Returns `prefix` and the -F option for `separator`, quoted for a shell. */
static char *advise_separator(const char *prefix, uint8_t separator) {
    if (separator == ',')
        return format_string("%s -F ,", prefix);
    if (separator == '\t')
        return format_string("%s -F '\\t'", prefix);
    if (separator < ' ' || separator == '\'' || separator == '\\' || separator == 0x7F)
        return format_string("%s -F '\\x%02x'", prefix, separator);
    return format_string("%s -F '%c'", prefix, separator);
}

/* Returns advice to select the fields `layout->numbers`, each increased by `shift`, with -f. */
static char *advise_field_numbers(const CsvLayout *layout, int64_t shift) {
    constexpr size_t MAX_LISTED_COUNT = 64;
    char *advice = concatenate(advise_separator("; replace -c with:", layout->dialect.separator),
                               format_string(" --header"));
    for (size_t i = 0; i < size_min(layout->numbers.count, MAX_LISTED_COUNT); i++)
        advice =
            concatenate(advice, format_string(" -f %" PRId64, layout->numbers.items[i] + shift));
    return advice;
}

/* Returns advice for the case that the record at `offset` of `text` is the header. */
static char *advise_removing_lines(Bytes text, size_t offset) {
    const size_t line = count_text_lines(bytes_slice(text, 0, offset));
    return format_string(
        "; if line %zu is the header, remove the lines above it with: tail -n +%zu", line, line);
}

/* Says that `header` lacks `name`, and suggests a separator or a later line that has it. */
static char *describe_missing_name(Sniffer *sniffer, const CsvHeader *header, const char *name) {
    const Bytes text = sniffer->sampler.text;
    char columns[600];
    escape_text(bytes_slice(text, header->record.start, header->record.end), columns,
                sizeof columns);
    char *message =
        format_string("the header has no column '%.200s'; its columns are: %s", name, columns);
    for (const char *separator = "\t;|, :^~\x01\x1F"; *separator; separator++) {
        const CsvDialect dialect = replace_separator(sniffer->dialect, (uint8_t)*separator);
        read_sampled_record(&sniffer->sampler, dialect, header->record.start, header->record.end);
        if (!find_missing_name(sniffer))
            return concatenate(
                message, advise_separator("; for another separator, give", dialect.separator));
    }
    return header->alternative_start > 0
               ? concatenate(message, advise_removing_lines(text, header->alternative_start))
               : message;
}

/* ---- Applying a header ---- */

/* Appends the number of each name's column to `layout->numbers`. Returns nullptr, or a message if a
   name has several columns. */
static char *resolve_names(Sniffer *sniffer, CsvLayout *layout) {
    const char *ambiguous_name = nullptr;
    for (size_t i = 0; i < sniffer->options->names.count; i++) {
        const char *name = sniffer->options->names.items[i];
        if (find_columns(&sniffer->matcher, &sniffer->sampler.fields, name, &layout->numbers) > 1)
            ambiguous_name = name;
    }
    if (!ambiguous_name)
        return nullptr;
    return concatenate(format_string("two columns match '%.200s'", ambiguous_name),
                       advise_field_numbers(layout, 0));
}

/* Sets the members of `layout` by which rows are checked against `header`. */
static void configure_row_checks(Sniffer *sniffer, const CsvHeader *header, CsvLayout *layout) {
    layout->row_width = header->record.width;
    layout->named_width = header->record.trimmed_width;
    /* In a single column, a row that equals the header is as likely to be a value. */
    const size_t name_count = header->record.width > 1 ? header->record.trimmed_width : 0;
    header_pattern_init(&layout->header, &sniffer->matcher, layout->dialect,
                        &sniffer->sampler.fields, name_count);
    if (header->row_names == ROW_NAMES_ABSENT)
        return;
    if (sniffer->options->names.count > 0) {
        layout->row_names_error =
            concatenate(format_string("the row has text past the header's last column, which may "
                                      "be because the first field "
                                      "holds row names, as R writes them"),
                        advise_field_numbers(layout, 1));
    } else { /* field numbers count the row names, so no column can be mistaken */
        layout->named_width++;
        layout->row_width += header->row_names == ROW_NAMES_PROBABLE;
    }
}

/* Sets the results in `file` for `header`, whose fields must be in the sampler. Returns the layout,
   or nullptr after setting `file->error`. */
static CsvLayout *apply_header(Sniffer *sniffer, const CsvHeader *header, FileHeader *file) {
    const RecordSummary *record = &header->record;
    const char *missing_name = find_missing_name(sniffer);
    file->start = record->start;
    if (missing_name) {
        file->error = describe_missing_name(sniffer, header, missing_name);
    } else if (record->error) {
        const Bytes line = bytes_slice(sniffer->sampler.text, record->start, record->end);
        file->error =
            format_string("%s", describe_quote_error(header->dialect, record->error, line));
    } else if (header->alternative_start > 0) {
        file->start = header->alternative_start;
        char *advice = advise_removing_lines(sniffer->sampler.text, header->alternative_start);
        file->error = format_string("this line could be the header, and so could an earlier "
                                    "one%s; if both are, split the file here",
                                    advice);
        free(advice);
    }
    if (file->error)
        return nullptr;

    CsvLayout *layout = create_csv_layout(sniffer->options, header->dialect, file);
    file->error = resolve_names(sniffer, layout);
    if (file->error) {
        free_csv_layout(file->layout);
        file->layout = nullptr;
        return nullptr;
    }
    if (header->dialect.separator != NO_SEPARATOR)
        configure_row_checks(sniffer, header, layout);
    file->start = record->end;
    return layout;
}

/* As apply_header(), with the names of a #fields line as the header. */
static void apply_directive(Sniffer *sniffer, const FieldsDirective *directive, FileHeader *file) {
    Sampler *sampler = &sniffer->sampler;
    const CsvHeader header = {
        .dialect = sniffer->has_separator
                       ? sniffer->dialect
                       : replace_separator(sniffer->dialect, directive->row_separator),
        .record = read_sampled_record(
            sampler, replace_separator(sniffer->dialect, directive->name_separator),
            directive->names.start, directive->names.end)};
    CsvLayout *layout = apply_header(sniffer, &header, file);
    if (!layout)
        return;
    buffer_append(&layout->directive, sampler->text.data + directive->line.start,
                  directive->line.end - directive->line.start);
    header_pattern_accept_first_byte(&layout->header, '#');
    file->start = directive->first_row;
}

/* Sets the results in `file`, or returns false if more of its text is needed. */
static bool read_header(Sniffer *sniffer, FileHeader *file) {
    Sampler *sampler = &sniffer->sampler;
    const FieldsDirective directive = find_fields_directive(sampler->text, sampler->start);
    if (directive.first_row == sampler->text.size && !sampler->is_complete)
        return false;
    if (directive.line.end > 0) {
        apply_directive(sniffer, &directive, file);
        return true;
    }

    const CsvHeader header = sniff_header(sniffer);
    if (sampler->needs_more_text)
        return false;
    if (header.record.width > 0) {
        apply_header(sniffer, &header, file);
    } else if (sampler->is_truncated) {
        file->error =
            format_string("found no header: the first %zu MiB hold no text", SAMPLE_SIZE / MIB);
    } else {
        file->start = file->lines.size;
    }
    return true;
}

bool csv_detect_layout(const void *context, FileHeader *file) {
    const RecordOptions *options = context;
    CsvDialect dialect = {.has_quotes = !options->ignores_quotes,
                          .has_escapes = options->has_backslash_escapes,
                          .allows_quoted_rows = file->has_utf16_bom};
    const Bytes first_line = bytes_slice(file->lines, 0, bytes_find_line_end(file->lines, 0));
    uint8_t separator = 0;
    const bool has_sep_directive = parse_sep_directive(first_line, &separator);
    const size_t start = has_sep_directive ? first_line.size : 0;
    dialect = replace_separator(dialect, options->has_separator ? options->separator : separator);
    if (options->names.count == 0 && !options->has_header) {
        create_csv_layout(options, dialect, file);
        file->start = start;
        return true;
    }

    Sniffer sniffer = {.sampler = sampler_new(file, start),
                       .dialect = dialect,
                       .has_separator = options->has_separator || has_sep_directive,
                       .options = options};
    const bool is_decided = read_header(&sniffer, file);
    sampler_free(&sniffer.sampler);
    name_matcher_free(&sniffer.matcher);
    return is_decided;
}
