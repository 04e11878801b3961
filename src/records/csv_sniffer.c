/* Chooses the separator and header of a CSV file, among the candidates of csv_shape.c. */
#include "csv_sniffer.h"

/* In order of preference among equal scores. */
static const uint8_t common_separators[] = {'\t', ';', '|', ','};

CsvDialect replace_separator(CsvDialect dialect, uint8_t separator) {
    dialect.separator = separator;
    dialect.has_quotes &= separator != '"';
    dialect.has_escapes &= separator != '\\';
    return dialect;
}

const char *find_missing_name(Sniffer *sniffer) {
    for (size_t i = 0; i < sniffer->options->names.count; i++) {
        const char *name = sniffer->options->names.items[i];
        if (find_columns(&sniffer->matcher, &sniffer->sampler.fields, name, nullptr) == 0)
            return name;
    }
    return nullptr;
}

/* Reads the record at offset `start` into `sniffer->sampler.fields`. */
static RecordSummary load_record(Sniffer *sniffer, CsvDialect dialect, size_t start) {
    return read_sampled_record(&sniffer->sampler, dialect, start, sniffer->sampler.text.size);
}

static bool has_every_name(Sniffer *sniffer, CsvDialect dialect, const RecordSummary *record) {
    load_record(sniffer, dialect, record->start);
    return !find_missing_name(sniffer);
}

/* Whether a field of `record` equals the first name byte for byte. */
static bool has_exact_name(Sniffer *sniffer, CsvDialect dialect, const RecordSummary *record) {
    load_record(sniffer, dialect, record->start);
    const FieldList *fields = &sniffer->sampler.fields;
    for (size_t i = 0; i < field_list_count(fields); i++)
        if (are_equal_bytes(field_list_get(fields, i),
                            bytes_from_string(sniffer->options->names.items[0])))
            return true;
    return false;
}

/* Whether record `index` of `shape` is the header although `single`, the header of the file
   as one column, matches the name. */
static bool overrides_single_column(Sniffer *sniffer, const CsvShape *shape, size_t index,
                                    const CsvHeader *single) {
    const bool is_closer_match =
        has_exact_name(sniffer, shape->sample.dialect, &shape->sample.records[index]) &&
        !has_exact_name(sniffer, single->dialect, &single->record);
    return is_clearly_tabular(shape, index, is_closer_match);
}

static CsvHeader make_header(const CsvShape *shape, size_t index) {
    return (CsvHeader){.dialect = shape->sample.dialect,
                       .record = shape->sample.records[index],
                       .row_names = detect_row_names(shape, index)};
}

/* Returns whether the file starts with a complete header above rows of its width, as most do. That
   needs no full sample, which matters for directories of small files. */
static bool find_leading_header(Sniffer *sniffer, CsvDialect dialect, CsvHeader *header) {
    if (!has_uniform_start(&sniffer->sampler, dialect))
        return false;
    const RecordSummary record = load_record(sniffer, dialect, sniffer->sampler.start);
    *header = (CsvHeader){.dialect = dialect, .record = record};
    return !record.is_comment && record.width > 1 && record.trimmed_width == record.width &&
           record.non_empty_count + 1 >= record.width && !find_missing_name(sniffer);
}

/* Returns the index of the candidate of `shape` that has every name, or NO_HEADER. Stores the
   start of a second such candidate in `alternative_start`. */
static size_t match_candidates(Sniffer *sniffer, const CsvShape *shape, size_t *alternative_start) {
    const CsvSample *sample = &shape->sample;
    size_t match = NO_HEADER;
    const size_t *candidates = shape->candidates.items;
    for (size_t i = 0; i < shape->candidates.count && *alternative_start == 0; i++) {
        if (!has_every_name(sniffer, sample->dialect, &sample->records[candidates[i]]))
            continue;
        if (match == NO_HEADER)
            match = candidates[i];
        else
            *alternative_start = sample->records[candidates[i]].start;
    }
    const size_t *fallbacks = shape->fallback_candidates.items;
    for (size_t i = shape->fallback_candidates.count; match == NO_HEADER && i-- > 0;)
        if (has_every_name(sniffer, sample->dialect, &sample->records[fallbacks[i]]))
            match = fallbacks[i];
    return match;
}

/* The shapes that have a header, by descending score. */
typedef struct {
    CsvShape items[LENGTH_OF(common_separators)];
    size_t count;
} ShapeList;

/* Samples the file in `dialect`, and inserts its shape into `shapes` if it has a header. */
static void add_shape(ShapeList *shapes, Sampler *sampler, CsvDialect dialect) {
    CsvShape shape = analyze_shape(read_sample(sampler, dialect), sampler->text);
    if (shape.default_header == NO_HEADER) {
        shape_free(&shape);
        return;
    }
    size_t index = shapes->count++;
    for (; index > 0 && shapes->items[index - 1].score < shape.score; index--)
        shapes->items[index] = shapes->items[index - 1];
    shapes->items[index] = shape;
}

/* Whether record `header` of `shape` is a header that the other `shapes` do not contradict. Above
   rows of one field, it must be the first record, and no other shape may be tabular. */
static bool is_plausible_header(const ShapeList *shapes, const CsvShape *shape, size_t header) {
    const bool is_shape_tabular = is_tabular(shape, header);
    for (const CsvShape *other = shapes->items; other < shapes->items + shapes->count; other++) {
        if (other == shape || !is_tabular(other, other->default_header))
            continue;
        if (!is_shape_tabular || (other->score > shape->score &&
                                  is_inside_data_row(other, shape->sample.records[header].start)))
            return false;
    }
    return is_shape_tabular || is_first_record(shape, header);
}

/* Returns the header of the file as one column: its first line, or the first after comments. */
static CsvHeader find_single_column_header(Sniffer *sniffer) {
    const CsvDialect dialect = replace_separator(sniffer->dialect, NO_SEPARATOR);
    const CsvSample sample = read_sample(&sniffer->sampler, dialect);
    size_t index = 0;
    while (index + 1 < sample.count && sample.records[index].is_comment &&
           (sniffer->options->names.count > 0
                ? !has_every_name(sniffer, dialect, &sample.records[index])
                : sniffer->sampler.text.data[sample.records[index].start + 1] == ' '))
        index++;
    const CsvHeader header = {
        .dialect = dialect, .record = sample.count > 0 ? sample.records[index] : (RecordSummary){}};
    free(sample.records);
    return header;
}

/* Whether `shape` is that of one column from R, whose row names are quoted or numbers. */
static bool is_column_with_row_names(const Sniffer *sniffer, const CsvShape *shape) {
    const RecordSummary *records = shape->sample.records;
    return records[0].width == 1 && detect_row_names(shape, 0) != ROW_NAMES_ABSENT &&
           (sniffer->options->names.count > 0
                ? shape->sample.dialect.has_quotes &&
                      sniffer->sampler.text.data[records[1].start] == '"'
                : records[1].has_data);
}

/* Returns the start of the first record below `header` that has no data value and has every name,
   or 0. Unless `header` is a single column, only its own separator is considered. */
static size_t find_alternative_below(Sniffer *sniffer, const ShapeList *shapes,
                                     const CsvHeader *header) {
    for (const CsvShape *shape = shapes->items; shape < shapes->items + shapes->count; shape++) {
        const CsvSample *sample = &shape->sample;
        if (header->record.width > 1 && sample->dialect.separator != header->dialect.separator)
            continue;
        for (const RecordSummary *record = sample->records;
             record < sample->records + sample->count; record++)
            if (record->start > header->record.start && record->width > 1 && !record->has_data &&
                has_every_name(sniffer, sample->dialect, record))
                return record->start;
    }
    return 0;
}

/* For -c. Prefers the best shape with a plausible candidate that has every name. Failing that,
   returns the single column or the most probable header, for an error that lists its columns. */
static CsvHeader choose_named_header(Sniffer *sniffer, const ShapeList *shapes) {
    const CsvHeader single = find_single_column_header(sniffer);
    /* Names are compared after trimming, but a tab beside a name marks an empty field. */
    const bool matches_single = single.record.width > 0 &&
                                has_every_name(sniffer, single.dialect, &single.record) &&
                                !memchr(sniffer->sampler.text.data + single.record.start, '\t',
                                        single.record.end - single.record.start);
    const CsvShape *const end = shapes->items + shapes->count;
    for (const CsvShape *shape = shapes->items; shape < end; shape++) {
        size_t alternative_start = 0;
        const size_t index = match_candidates(sniffer, shape, &alternative_start);
        if (index != NO_HEADER && is_plausible_header(shapes, shape, index) &&
            (!matches_single || overrides_single_column(sniffer, shape, index, &single))) {
            CsvHeader header = make_header(shape, index);
            header.alternative_start = alternative_start;
            return header;
        }
    }
    CsvHeader header = single;
    for (const CsvShape *shape = shapes->items;
         shape < end && header.dialect.separator == NO_SEPARATOR; shape++) {
        if (is_column_with_row_names(sniffer, shape) &&
            (matches_single || shape->sample.records[1].has_data))
            header = make_header(shape, 0);
        else if (!matches_single && is_plausible_header(shapes, shape, shape->default_header))
            header = make_header(shape, shape->default_header);
    }
    if (header.record.width > 0 && !has_every_name(sniffer, header.dialect, &header.record))
        header.alternative_start = find_alternative_below(sniffer, shapes, &header);
    return header;
}

/* For --header, which has a separator. */
static CsvHeader choose_unnamed_header(Sniffer *sniffer, const ShapeList *shapes) {
    if (shapes->count > 0) {
        const CsvShape *shape = &shapes->items[0];
        const size_t index = shape->default_header;
        if (is_column_with_row_names(sniffer, shape))
            return make_header(shape, 0);
        if (is_plausible_header(shapes, shape, index) &&
            (index + 1 < shape->sample.count || index <= 1))
            return make_header(shape, index);
    }
    CsvHeader header = find_single_column_header(sniffer);
    header.dialect = sniffer->dialect;
    if (header.record.width > 0)
        header.record = load_record(sniffer, header.dialect, header.record.start);
    return header;
}

CsvHeader sniff_header(Sniffer *sniffer) {
    const Bytes separators = sniffer->has_separator
                                 ? (Bytes){&sniffer->dialect.separator, 1}
                                 : (Bytes){common_separators, sizeof common_separators};
    CsvHeader header = {};
    for (size_t i = 0; i < separators.size && sniffer->options->names.count > 0; i++)
        if (find_leading_header(sniffer, replace_separator(sniffer->dialect, separators.data[i]),
                                &header))
            return header;

    ShapeList shapes = {};
    for (size_t i = 0; i < separators.size && !sniffer->sampler.needs_more_text; i++)
        add_shape(&shapes, &sniffer->sampler,
                  replace_separator(sniffer->dialect, separators.data[i]));
    if (!sniffer->sampler.needs_more_text)
        header = sniffer->options->names.count > 0 ? choose_named_header(sniffer, &shapes)
                                                   : choose_unnamed_header(sniffer, &shapes);
    for (size_t i = 0; i < shapes.count; i++)
        shape_free(&shapes.items[i]);
    if (header.record.width > 0)
        load_record(sniffer, header.dialect, header.record.start);
    return header;
}
