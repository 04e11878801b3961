/* The reference's detection of a CSV file's separator and header. It tries a #fields directive,
   then a complete header on the first line, and then compares the file's shapes under each
   separator. */
#include "reference_csv.h"

#include "wcmr/unicode.h"

/* ---- Column names ---- */

typedef enum : uint8_t { MATCH_NONE, MATCH_NORMALIZED, MATCH_TRIMMED, MATCH_EXACT } MatchRank;

static MatchRank rank_match(Bytes field, Bytes name) {
    if (is_exact_match(trim_ascii_space(field), trim_ascii_space(name)))
        return is_exact_match(field, name) ? MATCH_EXACT : MATCH_TRIMMED;
    return reference_names_match(field, name) ? MATCH_NORMALIZED : MATCH_NONE;
}

/* For each -c name, appends the numbers of its best-ranked matches in `record` to `numbers`.
   Returns false if a name has no match. */
static bool find_named_columns(const ReferenceConfig *config, const CsvRecord *record,
                               ReferenceFieldNumbers *numbers) {
    for (size_t name_index = 0; name_index < config->fields.names.count; name_index++) {
        const Bytes name = bytes_from_string(config->fields.names.items[name_index]);
        const size_t old_count = numbers->count;
        for (MatchRank rank = MATCH_EXACT; rank > MATCH_NONE && numbers->count == old_count; rank--)
            for (size_t i = 0; i < record->fields.count; i++)
                if (rank_match(reference_get_field(record, i), name) == rank)
                    array_append(numbers, (int64_t)i + 1);
        if (numbers->count == old_count)
            return false;
    }
    return true;
}

static bool has_every_name(const ReferenceConfig *config, const SampledRecord *sampled) {
    ReferenceFieldNumbers numbers = {};
    const bool has_all_names = find_named_columns(config, &sampled->record, &numbers);
    array_free(&numbers);
    return has_all_names;
}

/* Parses the record at `start` as the header. `conflict_offset` is the start of a second record
   that matches the names, which is an error, or else NO_OFFSET. */
static CsvHeader read_header(CsvSource source, size_t start, size_t conflict_offset) {
    CsvHeader header = {.separator = source.separator,
                        .record = reference_sample_record(source, start).record,
                        .error_offset = conflict_offset};
    header.first_row_offset = header.record.end;
    const bool has_all_names = find_named_columns(source.config, &header.record, &header.numbers);
    const bool is_ambiguous = header.numbers.count > source.config->fields.names.count;
    if (!has_all_names || header.record.is_malformed ||
        (is_ambiguous && conflict_offset == NO_OFFSET))
        header.error_offset = start;
    return header;
}

/* ---- The #fields directive of Zeek and W3C logs ---- */

size_t reference_match_directive(Bytes line) {
    size_t size = has_string_at(line, 0, "#fields") ? strlen("#fields") : 0;
    size += has_string_at(line, 0, "#Fields:") ? strlen("#Fields:") : 0;
    /* The next byte is the separator, which is ASCII but no letter, digit or colon. */
    const int next = peek_byte(line, size);
    const bool is_letter = (next | 0x20) >= 'a' && (next | 0x20) <= 'z';
    const bool is_digit_or_colon = next >= '0' && next <= ':';
    return next == END_OF_TEXT || next >= 0x80 || is_letter || is_digit_or_colon ? 0 : size;
}

static bool has_byte(Bytes text, int byte) {
    return memchr(text.data, byte, text.size) != nullptr;
}

/* Sets `header` from the last directive among the # lines that start at `offset`. Returns false if
   there is none, or if the first row lacks its separator. */
static bool find_directive_header(CsvSource source, size_t offset, CsvHeader *header) {
    const Bytes text = source.text;
    Bytes directive = {};
    for (; offset < text.size && (text.data[offset] == '#' || is_end_of_line(text.data[offset]));
         offset = size_min(find_end_of_line(text, offset) + 1, text.size))
        if (reference_match_directive(bytes_slice(text, offset, find_end_of_line(text, offset))) >
            0)
            directive = bytes_slice(text, offset, find_end_of_line(text, offset));
    if (directive.size == 0)
        return false;

    int separator = directive.data[reference_match_directive(directive)];
    Bytes names = bytes_slice(directive, reference_match_directive(directive) + 1, directive.size);
    if (separator == ' ') {
        names = trim_ascii_space(names);
        separator = has_byte(names, ',') ? ',' : separator;
        separator = has_byte(names, '\t') ? '\t' : separator;
    }
    const Bytes row = bytes_slice(text, offset, find_end_of_line(text, offset));
    const int row_separator = has_byte(row, '\t') ? '\t' : separator;
    if (row.size > 0 && has_byte(names, separator) && !has_byte(row, row_separator))
        return false;

    const size_t start = (size_t)(names.data - text.data);
    *header =
        read_header((CsvSource){source.config, bytes_slice(text, 0, start + names.size), separator},
                    start, NO_OFFSET);
    header->separator = source.separator == SINGLE_COLUMN ? row_separator : source.separator;
    header->directive = directive;
    header->first_row_offset = offset;
    return true;
}

/* ---- A header on the first line ---- */

enum { MAX_CHECKED_RECORDS = 16, MAX_CHECKED_SIZE = 512 };

static size_t skip_empty_lines(Bytes text, size_t offset) {
    while (offset < text.size && is_end_of_line(text.data[offset]))
        offset++;
    return offset;
}

/* Whether the record at `start` has every -c name and at most one unnamed column, which is not the
   last, and the first records below it have its width. */
static bool starts_with_header(CsvSource source, size_t start) {
    const Bytes first_line = bytes_slice(source.text, start, find_end_of_line(source.text, start));
    size_t offset = start;
    SampledRecord first = reference_sample_record(source, offset);
    const size_t width = first.record.fields.count;
    bool is_header = width > 1 && has_byte(first_line, source.separator) && !first.is_comment &&
                     first.extent == width && first.nonblank_count >= width - 1 &&
                     has_every_name(source.config, &first);
    for (size_t i = 0;
         i < MAX_CHECKED_RECORDS && is_header && (i < 2 || offset - start < MAX_CHECKED_SIZE);
         i++) {
        offset = skip_empty_lines(source.text, offset);
        if (offset == source.text.size)
            break;
        CsvRecord record = reference_read_record(source, offset);
        is_header = !record.is_malformed && record.fields.count == width;
        offset = record.end;
        reference_free_record(&record);
    }
    reference_free_record(&first.record);
    return is_header;
}

/* ---- Choosing among shapes ---- */

/* In order of preference among equal scores. */
static const char common_separators[] = "\t;|,";

/* A file's shapes under each separator. */
typedef struct {
    CsvShape single_column;
    CsvShape ranked[sizeof common_separators - 1]; /* those with a header, by descending score */
    size_t ranked_count;
} ShapeSet;

/* Counts the records from index `start` on whose width is from 2 to `max_width`. */
static size_t count_multi_field_rows(const CsvShape *shape, size_t start, size_t max_width) {
    size_t count = 0;
    for (size_t i = start; i < shape->sample.count; i++)
        count += shape->sample.items[i].record.fields.count > 1 &&
                 shape->sample.items[i].record.fields.count <= max_width;
    return count;
}

/* Counts the sampled records, except for the comments above `header_index`. */
static size_t count_relevant_records(const CsvShape *shape, size_t header_index) {
    size_t count = 0;
    for (size_t i = 0; i < shape->sample.count; i++)
        count += i >= header_index || !shape->sample.items[i].is_comment;
    return count;
}

/* Whether the records from `header_index` on have columns, as opposed to single values that happen
   to hold the separator: most records have several fields, or the leading run of those outnumbers
   the records with one field. */
static bool is_tabular(const CsvShape *shape, size_t header_index) {
    const size_t multi_field_count = count_multi_field_rows(shape, header_index, SIZE_MAX);
    size_t run_end = header_index;
    while (run_end < shape->sample.count && shape->sample.items[run_end].record.fields.count > 1)
        run_end++;
    return multi_field_count > count_relevant_records(shape, header_index) / 2 ||
           run_end + multi_field_count > shape->sample.count;
}

/* Whether a field of `sampled` equals the first -c name byte for byte. */
static bool has_exact_name(const ReferenceConfig *config, const SampledRecord *sampled) {
    const Bytes name = bytes_from_string(config->fields.names.items[0]);
    bool is_found = false;
    for (size_t i = 0; i < sampled->record.fields.count; i++)
        is_found |= is_exact_match(reference_get_field(&sampled->record, i), name);
    return is_found;
}

/* Whether record `header_index` is the header, although `single_header` matches the name as a whole
   line. Over two thirds of the records from there on must fit it, and it needs data values below
   it, three or more regular columns, or the only exact match. */
static bool overrules_single_column(const CsvShape *shape, size_t header_index,
                                    const SampledRecord *single_header) {
    const SampledRecord *record = &shape->sample.items[header_index];
    const size_t width = record->record.fields.count;
    const size_t two_thirds = (shape->sample.count - header_index) * 2 / 3;
    const size_t fitting_count = count_multi_field_rows(shape, header_index, width);
    const bool has_evidence =
        (width > 2 &&
         fitting_count - count_multi_field_rows(shape, header_index, width - 1) > two_thirds) ||
        (has_exact_name(shape->source.config, record) &&
         !has_exact_name(shape->source.config, single_header));
    return fitting_count > 1 && fitting_count > two_thirds &&
           ((has_evidence &&
             fitting_count > (count_relevant_records(shape, header_index) - 1) / 2) ||
            (!record->has_data && record[1].has_data));
}

/* Whether record `header_index` of `shape` can be the header, given the other `shapes`. It must not
   lie in a data row of a tabular shape with a higher score. Unless it starts tabular data, it must
   be the first record, in a file with no other tabular shape. */
static bool is_plausible_header(const ShapeSet *shapes, const CsvShape *shape,
                                size_t header_index) {
    const size_t offset = shape->sample.items[header_index].record.start;
    bool has_other_tabular_shape = false;
    for (const CsvShape *other = shapes->ranked; other < shapes->ranked + shapes->ranked_count;
         other++) {
        if (other == shape || !is_tabular(other, other->default_header))
            continue;
        has_other_tabular_shape = true;
        for (size_t i = other->default_header + 1; i < other->sample.count; i++) {
            const CsvRecord *row = &other->sample.items[i].record;
            if (other->score > shape->score && row->start <= offset && offset < row->end &&
                row->fields.count > 1 && !row->is_malformed)
                return false;
        }
    }
    return is_tabular(shape, header_index) ||
           (count_relevant_records(shape, header_index) == shape->sample.count - header_index &&
            !has_other_tabular_shape);
}

/* Counts the well-formed rows below `header_index` with an extent of at least `min_extent`. Returns
   0 unless each has one field more than the header, and the header's last field is not blank. */
static size_t count_wider_rows(const CsvShape *shape, size_t header_index, size_t min_extent) {
    const size_t width = shape->sample.items[header_index].record.fields.count;
    size_t count = 0;
    for (size_t i = header_index + 1; i < shape->sample.count; i++) {
        const SampledRecord *row = &shape->sample.items[i];
        if (!row->record.is_malformed && row->record.fields.count != width + 1)
            return 0;
        count += !row->record.is_malformed && row->extent >= min_extent;
    }
    return shape->sample.items[header_index].extent == width ? count : 0;
}

static CsvHeader read_sampled_header(const CsvShape *shape, size_t index, size_t conflict_offset) {
    CsvHeader header =
        read_header(shape->source, shape->sample.items[index].record.start, conflict_offset);
    header.wider_row_count = count_wider_rows(shape, index, 0);
    header.full_wider_row_count = count_wider_rows(shape, index, header.record.fields.count + 1);
    return header;
}

/* Whether `shape` is one name above rows of two fields, as R writes a single column. */
static bool is_column_with_row_names(const CsvShape *shape) {
    return shape->sample.items[0].record.fields.count == 1 && count_wider_rows(shape, 0, 0) > 0;
}

/* Returns the index of the first candidate from `start` on with every -c name, or NO_INDEX. */
static size_t find_candidate(const CsvShape *shape, size_t start) {
    for (size_t i = start; i < shape->sample.count; i++)
        if (shape->sample.items[i].role == ROLE_CANDIDATE &&
            has_every_name(shape->source.config, &shape->sample.items[i]))
            return i;
    return NO_INDEX;
}

/* Returns the index of the last fallback with every -c name, or NO_INDEX. */
static size_t find_fallback(const CsvShape *shape) {
    for (size_t i = shape->sample.count; i-- > 0;)
        if (shape->sample.items[i].role == ROLE_FALLBACK &&
            has_every_name(shape->source.config, &shape->sample.items[i]))
            return i;
    return NO_INDEX;
}

/* Returns the first record of `shape` after any comments. A comment is returned if it matches the
   -c names or, without -c, if no space follows its #. */
static const SampledRecord *find_single_column_header(const CsvShape *shape) {
    const ReferenceConfig *config = shape->source.config;
    const SampledRecord *sampled = shape->sample.items;
    while (sampled + 1 < shape->sample.items + shape->sample.count && sampled->is_comment &&
           (config->fields.names.count > 0 ? !has_every_name(config, sampled)
                                           : has_string_at(sampled->raw_text, 0, "# ")))
        sampled++;
    return sampled;
}

/* For -c. If no record matches the names, returns the most probable header with its error set. */
static CsvHeader choose_named_header(const ShapeSet *shapes) {
    const ReferenceConfig *config = shapes->single_column.source.config;
    const SampledRecord *single_header = find_single_column_header(&shapes->single_column);
    /* Names are compared after trimming, but a tab beside a name marks an empty field. */
    const bool matches_single_column =
        has_every_name(config, single_header) && !has_byte(single_header->raw_text, '\t');

    for (size_t i = 0; i < shapes->ranked_count; i++) {
        const CsvShape *shape = &shapes->ranked[i];
        const size_t candidate = find_candidate(shape, 0);
        const size_t second_candidate =
            candidate == NO_INDEX ? NO_INDEX : find_candidate(shape, candidate + 1);
        const size_t index = candidate == NO_INDEX ? find_fallback(shape) : candidate;
        if (index != NO_INDEX && is_plausible_header(shapes, shape, index) &&
            (!matches_single_column || overrules_single_column(shape, index, single_header)))
            return read_sampled_header(shape, index,
                                       second_candidate == NO_INDEX
                                           ? NO_OFFSET
                                           : shape->sample.items[second_candidate].record.start);
    }
    for (size_t i = 0; i < shapes->ranked_count; i++) {
        const CsvShape *shape = &shapes->ranked[i];
        if (is_column_with_row_names(shape) &&
            (matches_single_column || shape->sample.items[1].has_data) &&
            !config->fields.ignores_quotes &&
            has_string_at(shape->sample.items[1].raw_text, 0, "\""))
            return read_sampled_header(shape, 0, NO_OFFSET);
        if (!matches_single_column && is_plausible_header(shapes, shape, shape->default_header))
            return read_sampled_header(shape, shape->default_header, NO_OFFSET);
    }
    return read_header(shapes->single_column.source, single_header->record.start, NO_OFFSET);
}

/* For --header, where the separator is given. */
static CsvHeader choose_unnamed_header(CsvSource source, const ShapeSet *shapes) {
    const CsvShape *shape = &shapes->ranked[0];
    if (shapes->ranked_count > 0) {
        const size_t index = shape->default_header;
        if (is_column_with_row_names(shape) && shape->sample.items[1].has_data)
            return read_sampled_header(shape, 0, NO_OFFSET);
        if (is_plausible_header(shapes, shape, index) &&
            (index < 2 || index < shape->sample.count - 1))
            return read_sampled_header(shape, index, NO_OFFSET);
    }
    const SampledRecord *single_header = find_single_column_header(&shapes->single_column);
    return read_header(source, single_header->record.start, NO_OFFSET);
}

/* Takes ownership of `shape`, and inserts it into `shapes->ranked` if it has a header. */
static void insert_shape(ShapeSet *shapes, CsvShape shape) {
    if (shape.default_header == NO_INDEX) {
        reference_free_shape(&shape);
        return;
    }
    size_t rank = 0;
    while (rank < shapes->ranked_count && shapes->ranked[rank].score >= shape.score)
        rank++;
    memmove(shapes->ranked + rank + 1, shapes->ranked + rank,
            (shapes->ranked_count++ - rank) * sizeof shape);
    shapes->ranked[rank] = shape;
}

CsvHeader reference_find_header(CsvSource source, size_t start) {
    CsvHeader header = {.first_row_offset = source.text.size, .error_offset = NO_OFFSET};
    start = skip_empty_lines(source.text, start);
    if (find_directive_header(source, start, &header))
        return header;

    const bool has_names = source.config->fields.names.count > 0;
    const uint8_t given_separator = (uint8_t)source.separator;
    const Bytes separators = source.separator == SINGLE_COLUMN
                                 ? bytes_from_string(common_separators)
                                 : (Bytes){&given_separator, 1};
    for (size_t i = 0; i < separators.size && has_names; i++) {
        const CsvSource candidate_source = {source.config, source.text, separators.data[i]};
        if (starts_with_header(candidate_source, start))
            return read_header(candidate_source, start, NO_OFFSET);
    }

    ShapeSet shapes = {.single_column = reference_read_shape(
                           (CsvSource){source.config, source.text, SINGLE_COLUMN}, start)};
    for (size_t i = 0; i < separators.size; i++)
        insert_shape(&shapes,
                     reference_read_shape(
                         (CsvSource){source.config, source.text, separators.data[i]}, start));
    if (shapes.single_column.sample.count > 0)
        header = has_names ? choose_named_header(&shapes) : choose_unnamed_header(source, &shapes);
    reference_free_shape(&shapes.single_column);
    for (size_t i = 0; i < shapes.ranked_count; i++)
        reference_free_shape(&shapes.ranked[i]);
    return header;
}
