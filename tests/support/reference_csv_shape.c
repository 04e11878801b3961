/* The reference's analysis of a CSV file's first records under one separator: the heuristics that
   distinguish a header from the titles and comments above it, and from the rows below it. */
#include "reference_csv.h"

#include "wcmr/unicode.h"

enum { MAX_SAMPLED_ROWS = 200, MAX_SAMPLED_COMMENTS = 10'000 };

/* ---- Sampled records ---- */

/* Whether `field` is a null marker, or has digits and no letters, as numbers and dates do. */
static bool is_data_value(Bytes field) {
    size_t digit_count = 0;
    size_t letter_count = 0;
    for (size_t i = 0; i < field.size; i++) {
        const uint8_t byte = field.data[i];
        digit_count += byte >= '0' && byte <= '9';
        letter_count +=
            byte >= 0x80 || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
    }
    /* A year can be a column name. */
    if (field.size == 4 && digit_count == 4)
        return !has_string_at(field, 0, "19") && !has_string_at(field, 0, "20");
    return (digit_count > 0 && letter_count == 0) ||
           is_exact_match(field, bytes_from_string("NA")) ||
           is_exact_match(field, bytes_from_string("NaN")) ||
           is_exact_match(field, bytes_from_string("NULL")) ||
           is_exact_match(field, bytes_from_string("\\N"));
}

SampledRecord reference_sample_record(CsvSource source, size_t start) {
    CsvRecord record = reference_read_record(source, start);
    const size_t end = record.is_malformed ? find_end_of_line(source.text, start) : record.end;
    const Bytes raw_text = bytes_slice(source.text, start, end);
    Buffer line = {};
    buffer_reserve(&line, 0);
    for (size_t i = 0; i < raw_text.size; i++)
        if (raw_text.data[i] != '"' || !record.is_malformed)
            buffer_append(&line, raw_text.data + i, 1);
    if (record.is_malformed) {
        reference_free_record(&record);
        record = reference_read_record(
            (CsvSource){source.config, buffer_as_bytes(&line), source.separator}, 0);
        record.start = start;
        record.end = end;
        record.is_malformed = true;
    }
    SampledRecord sampled = {
        .record = record, .raw_text = raw_text, .extent = reference_get_extent(&record)};
    sampled.is_comment = has_string_at(raw_text, 0, "#") && line.size > 1 &&
                         line.data[1] != source.separator && source.separator != '#';
    for (size_t i = 0; i < record.fields.count; i++) {
        sampled.nonblank_count += !reference_is_blank_field(&record, i);
        sampled.has_data |= is_data_value(trim_ascii_space(reference_get_field(&record, i)));
    }
    buffer_free(&line);
    return sampled;
}

/* ---- Header candidates ---- */

/* The well-formed records of a sample, in order, as pointers into it. */
typedef ARRAY(SampledRecord *) RowList;

/* Returns the maximum `nonblank_count` of the `rows` that precede `end` in the sample. */
static size_t get_max_nonblank_count(RowList rows, const SampledRecord *end) {
    size_t max_count = 0;
    for (size_t i = 0; i < rows.count && rows.items[i] < end; i++)
        max_count = size_max(max_count, rows.items[i]->nonblank_count);
    return max_count;
}

/* Whether `record` has several fields, and more non-blank ones than any row above it. Every header
   candidate does. */
static bool has_new_max_nonblank_count(RowList rows, const SampledRecord *record) {
    return record->record.fields.count > 1 &&
           record->nonblank_count > get_max_nonblank_count(rows, record);
}

static RowList list_rows(const CsvShape *shape, bool includes_comments) {
    RowList rows = {};
    array_reserve(&rows, shape->sample.count);
    for (size_t i = 0; i < shape->sample.count; i++) {
        SampledRecord *sampled = &shape->sample.items[i];
        if (!sampled->record.is_malformed && (includes_comments || !sampled->is_comment))
            array_append(&rows, sampled);
    }
    return rows;
}

/* Whether most of the rows below row `index` have a greater extent than `extent`. */
static bool do_most_rows_exceed(RowList rows, size_t index, size_t extent) {
    size_t longer_count = 0;
    for (size_t i = index + 1; i < rows.count; i++)
        longer_count += rows.items[i]->extent > extent;
    return 2 * longer_count > rows.count - (index + 1);
}

/* Whether most of the rows below row `index` have at least twice its extent, or exceed its width by
   more than the one field that row names explain. */
static bool is_much_shorter_than_rows(RowList rows, size_t index) {
    return do_most_rows_exceed(rows, index, 2 * rows.items[index]->extent - 1) ||
           do_most_rows_exceed(rows, index, rows.items[index]->record.fields.count + 1);
}

/* Whether row `index` has no data value, and the next row has one. */
static bool is_above_data(RowList rows, size_t index) {
    return index + 1 < rows.count && !rows.items[index]->has_data &&
           rows.items[index + 1]->has_data;
}

/* Whether row `index` is a title line: it is too short for the rows, and a later row can be the
   header. A later row that only appends columns to it, as in concatenated exports, is ignored. */
static bool is_title(RowList rows, size_t index) {
    const SampledRecord *row = rows.items[index];
    const bool is_padded =
        row->extent < row->record.fields.count && do_most_rows_exceed(rows, index, row->extent);
    for (size_t i = index + 1; i < rows.count; i++)
        if (has_new_max_nonblank_count(rows, rows.items[i]) && !rows.items[i]->has_data &&
            !bytes_start_with(rows.items[i]->raw_text, row->raw_text) &&
            (is_much_shorter_than_rows(rows, index) || (is_padded && is_above_data(rows, i))))
            return true;
    return false;
}

/* Whether row `index` is a data row of the candidate at `header_index`, and not an alternative
   header. */
static bool is_data_row(RowList rows, size_t index, size_t header_index) {
    const SampledRecord *header = rows.items[header_index];
    const SampledRecord *row = rows.items[index];
    if (row->has_data || is_above_data(rows, index))
        return row->has_data && !is_much_shorter_than_rows(rows, header_index);
    /* pandas and R leave the index column unnamed. */
    if (row->extent <= header->extent && row->nonblank_count == header->nonblank_count + 1)
        return true;
    if (do_most_rows_exceed(rows, header_index, header->extent) || header->has_data ||
        header->extent == 1 || index == header_index + 1)
        return false;
    return index + 1 == rows.count ||
           (rows.items[index + 1]->extent <= header->extent &&
            rows.items[index + 1]->record.fields.count <= header->record.fields.count);
}

/* Assigns ROLE_CANDIDATE, and sets `shape->default_header`. Returns the index in `rows` of the last
   candidate, or NO_INDEX. */
static size_t mark_candidates(CsvShape *shape, RowList rows) {
    size_t last_index = NO_INDEX;
    for (size_t i = 0; i < rows.count; i++) {
        if (!has_new_max_nonblank_count(rows, rows.items[i]) || is_title(rows, i) ||
            (last_index != NO_INDEX && is_data_row(rows, i, last_index)))
            continue;
        rows.items[i]->role = ROLE_CANDIDATE;
        if (last_index == NO_INDEX ||
            (!is_above_data(rows, last_index) &&
             (is_above_data(rows, i) || is_much_shorter_than_rows(rows, last_index))))
            shape->default_header = (size_t)(rows.items[i] - shape->sample.items);
        last_index = i;
    }
    return last_index;
}

/* Assigns ROLE_FALLBACK to the comments and malformed records above `last_candidate`, which may be
   nullptr, that are about as wide. One with as many non-blank fields can become the default header,
   and disqualifies a `last_candidate` that has data values. */
static void mark_fallbacks(CsvShape *shape, RowList rows, SampledRecord *last_candidate) {
    for (size_t i = 0; i < shape->sample.count && &shape->sample.items[i] != last_candidate; i++) {
        SampledRecord *sampled = &shape->sample.items[i];
        if (sampled->record.fields.count < 2 ||
            sampled->nonblank_count <= get_max_nonblank_count(rows, sampled + 1) ||
            (sampled->has_data && i > 0) ||
            (last_candidate && sampled->record.fields.count + 1 < last_candidate->extent))
            continue;
        sampled->role = ROLE_FALLBACK;
        if (last_candidate && sampled->nonblank_count < last_candidate->nonblank_count)
            continue;
        if (last_candidate && last_candidate->has_data)
            last_candidate->role = ROLE_NONE;
        /* "# " starts prose, whereas "#id" is more often a column name. */
        if (!last_candidate || last_candidate->has_data ||
            (sampled->record.fields.count == last_candidate->record.fields.count &&
             !(sampled->is_comment && has_string_at(sampled->raw_text, 0, "# "))))
            shape->default_header = i;
    }
}

/* ---- Shapes ---- */

/* Returns the size of the default header plus that of the largest group of well-formed rows with
   equal width, which must be 2 or more. */
static size_t compute_score(const CsvShape *shape) {
    const SampledRecord *header = &shape->sample.items[shape->default_header];
    const size_t row_count =
        size_min(shape->sample.count - shape->default_header, MAX_SAMPLED_ROWS);
    size_t max_size = 0;
    for (size_t i = 1; i < row_count; i++) {
        size_t size = 0;
        for (size_t j = 1; j < row_count; j++)
            if (header[j].record.fields.count > 1 &&
                header[j].record.fields.count == header[i].record.fields.count &&
                !header[j].record.is_malformed)
                size += header[j].raw_text.size;
        max_size = size_max(max_size, size);
    }
    return header->raw_text.size + max_size;
}

CsvShape reference_read_shape(CsvSource source, size_t start) {
    assert(source.text.size < MIB);
    CsvShape shape = {.source = source, .default_header = NO_INDEX};
    array_reserve(&shape.sample, MAX_SAMPLED_ROWS);
    size_t comment_count = 0;
    while (start < source.text.size && comment_count < MAX_SAMPLED_COMMENTS &&
           shape.sample.count - comment_count < MAX_SAMPLED_ROWS) {
        SampledRecord sampled = reference_sample_record(source, start);
        start = sampled.record.end + 1;
        if (sampled.extent == 0) {
            reference_free_record(&sampled.record);
            continue;
        }
        array_append(&shape.sample, sampled);
        comment_count += sampled.is_comment;
    }

    RowList rows = list_rows(&shape, false);
    size_t last_index = mark_candidates(&shape, rows);
    if (last_index == NO_INDEX) { /* every row may start with #, as hashtags do */
        array_free(&rows);
        rows = list_rows(&shape, true);
        last_index = mark_candidates(&shape, rows);
    }
    if (last_index == NO_INDEX || !is_above_data(rows, last_index))
        mark_fallbacks(&shape, rows, last_index == NO_INDEX ? nullptr : rows.items[last_index]);
    array_free(&rows);
    if (shape.default_header != NO_INDEX)
        shape.score = compute_score(&shape);
    return shape;
}

void reference_free_shape(CsvShape *shape) {
    for (size_t i = 0; i < shape->sample.count; i++)
        reference_free_record(&shape->sample.items[i].record);
    array_free(&shape->sample);
}
