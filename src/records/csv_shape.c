/* Heuristics that find the header candidates of a CSV sample, from the widths and value types of
   its records. They never see the requested names, which a data row could contain by chance. */
#include "csv_sniffer.h"

/* The records of a sample that are valid, and by default not comments. */
typedef struct {
    const CsvSample *sample;
    Bytes text;
    bool includes_comments;
} SampleView;

static const RecordSummary *get_view_record(const SampleView *view, size_t index) {
    return &view->sample->records[index];
}

static bool is_in_view(const SampleView *view, size_t index) {
    const RecordSummary *record = get_view_record(view, index);
    return !record->error && (view->includes_comments || !record->is_comment);
}

/* Returns the index of the next record of `view` after `index`, or the sample's count. */
static size_t find_next_in_view(const SampleView *view, size_t index) {
    do
        index++;
    while (index < view->sample->count && !is_in_view(view, index));
    return index;
}

/* Whether most records after `index` have text in field number `min_width` or later. */
static bool does_majority_reach(const SampleView *view, size_t index, size_t min_width) {
    size_t row_count = 0;
    size_t reaching_count = 0;
    for (size_t i = find_next_in_view(view, index); i < view->sample->count;
         i = find_next_in_view(view, i)) {
        row_count++;
        reaching_count += get_view_record(view, i)->trimmed_width >= min_width;
    }
    return 2 * reaching_count > row_count;
}

/* A record that may be the header: it has two or more fields, and more of them have text than in
   any record above it. */
typedef struct {
    size_t index;
    const RecordSummary *record;
    const RecordSummary *next; /* or nullptr */
    bool is_narrower;          /* most later rows have text past its last name */
    bool is_much_narrower;     /* they are twice as wide, or wider than row names explain */
    bool precedes_data;        /* it has no data value, and the next record has one */
} HeaderCandidate;

typedef ARRAY(HeaderCandidate) CandidateArray;

static HeaderCandidate make_candidate(const SampleView *view, size_t index) {
    const RecordSummary *record = get_view_record(view, index);
    const size_t next_index = find_next_in_view(view, index);
    const RecordSummary *next =
        next_index < view->sample->count ? get_view_record(view, next_index) : nullptr;
    const size_t much_wider_width = size_min(2 * (size_t)record->trimmed_width, record->width + 2);
    return (HeaderCandidate){.index = index,
                             .record = record,
                             .next = next,
                             .is_narrower =
                                 does_majority_reach(view, index, record->trimmed_width + 1),
                             .is_much_narrower = does_majority_reach(view, index, much_wider_width),
                             .precedes_data = !record->has_data && next && next->has_data};
}

static void list_candidates(const SampleView *view, CandidateArray *candidates) {
    size_t max_non_empty_count = 0;
    for (size_t i = 0; i < view->sample->count; i++) {
        const RecordSummary *record = get_view_record(view, i);
        if (!is_in_view(view, i) || record->non_empty_count <= max_non_empty_count)
            continue;
        max_non_empty_count = record->non_empty_count;
        if (record->width > 1)
            array_append(candidates, make_candidate(view, i));
    }
}

/* Whether `upper` is a title line above the header `lower`. It is not if `lower` only appends
   columns to it, as in concatenated exports. */
static bool is_title_above(const SampleView *view, const HeaderCandidate *upper,
                           const HeaderCandidate *lower) {
    const bool is_padded = upper->record->trimmed_width < upper->record->width;
    return !lower->record->has_data &&
           (upper->is_much_narrower || (is_padded && upper->is_narrower && lower->precedes_data)) &&
           !bytes_start_with(bytes_slice(view->text, lower->record->start, lower->record->end),
                             bytes_slice(view->text, upper->record->start, upper->record->end));
}

/* Whether `lower` can be the header although `upper` can too, and is not merely one of its rows. */
static bool is_alternative(const HeaderCandidate *upper, const HeaderCandidate *lower) {
    if (lower->record->has_data)
        return upper->is_much_narrower;
    if (lower->precedes_data)
        return true;
    /* pandas and R leave the index column unnamed. */
    const bool lacks_one_name =
        upper->record->trimmed_width >= lower->record->trimmed_width &&
        upper->record->non_empty_count + 1 == lower->record->non_empty_count;
    if (lacks_one_name)
        return false;
    const RecordSummary *first_row = lower->next;
    const bool has_longer_rows =
        first_row && (first_row->trimmed_width > upper->record->trimmed_width ||
                      first_row->width > upper->record->width);
    const bool resembles_title =
        upper->is_narrower || upper->record->has_data || upper->record->trimmed_width == 1;
    return has_longer_rows || resembles_title || upper->next == lower->record;
}

/* Adds the comments and malformed lines above `last`, the last candidate, that are about as wide.
   One that names every field of a `last` with data values replaces it. */
static void add_fallback_candidates(CsvShape *shape, const SampleView *view,
                                    const HeaderCandidate *last) {
    if (last && last->precedes_data)
        return;
    size_t max_non_empty_count = 0;
    bool replaces_last = false;
    for (size_t i = 0; i < (last ? last->index : shape->sample.count); i++) {
        const RecordSummary *record = get_view_record(view, i);
        if (is_in_view(view, i))
            max_non_empty_count = size_max(max_non_empty_count, record->non_empty_count);
        if (record->width < 2 || record->non_empty_count <= max_non_empty_count ||
            (record->has_data && i > 0) ||
            (last && record->width + 1 < last->record->trimmed_width))
            continue;
        array_append(&shape->fallback_candidates, i);
        const bool covers_last = last && record->non_empty_count >= last->record->non_empty_count;
        replaces_last |= covers_last && last->record->has_data;
        /* "# " starts prose, whereas "#id" is more often a name. */
        const bool is_prose = record->is_comment && view->text.data[record->start + 1] == ' ';
        if (!last || (covers_last && (last->record->has_data ||
                                      (!is_prose && record->width == last->record->width))))
            shape->default_header = i;
    }
    shape->candidates.count -= replaces_last;
}

/* Fills the candidate lists and the default header of `shape`. Drops each of `candidates` that is a
   title line, or merely a row under the previous one. */
static void choose_candidates(CsvShape *shape, const SampleView *view,
                              const HeaderCandidate *candidates, size_t count) {
    const HeaderCandidate *last = nullptr;
    for (size_t i = 0; i < count; i++) {
        const HeaderCandidate *candidate = &candidates[i];
        bool is_title = false;
        for (size_t lower = i + 1; lower < count && !is_title; lower++)
            is_title = is_title_above(view, candidate, &candidates[lower]);
        if (is_title || (last && !is_alternative(last, candidate)))
            continue;
        array_append(&shape->candidates, candidate->index);
        if (!last || (!last->precedes_data && (candidate->precedes_data || last->is_much_narrower)))
            shape->default_header = candidate->index;
        last = candidate;
    }
    add_fallback_candidates(shape, view, last);
}

/* Returns CsvShape.score for `header`. */
static size_t compute_shape_score(const CsvSample *sample, size_t header) {
    const RecordSummary *records = sample->records;
    const size_t end = size_min(sample->count, header + SAMPLE_RECORD_COUNT);
    size_t max_size = 0;
    for (size_t i = header + 1; i < end; i++) {
        size_t size = 0;
        for (size_t j = i; j < end && records[i].width > 1; j++)
            if (records[j].width == records[i].width && !records[j].error)
                size += records[j].end - records[j].start;
        max_size = size_max(max_size, size);
    }
    return records[header].end - records[header].start + max_size;
}

CsvShape analyze_shape(CsvSample sample, Bytes text) {
    CsvShape shape = {.sample = sample, .default_header = NO_HEADER};
    SampleView view = {.sample = &sample, .text = text};
    CandidateArray candidates = {};
    list_candidates(&view, &candidates);
    if (candidates.count == 0) { /* every row may start with #, as colors and hashtags do */
        view.includes_comments = true;
        list_candidates(&view, &candidates);
    }
    choose_candidates(&shape, &view, candidates.items, candidates.count);
    array_free(&candidates);
    if (shape.default_header != NO_HEADER)
        shape.score = compute_shape_score(&sample, shape.default_header);
    return shape;
}

void shape_free(CsvShape *shape) {
    free(shape->sample.records);
    array_free(&shape->candidates);
    array_free(&shape->fallback_candidates);
}

typedef struct {
    size_t above;       /* records above the header, except comments */
    size_t total;       /* the header and the records below it, of which the rest are subsets */
    size_t multi_field; /* those of two or more fields */
    size_t fitting;     /* the `multi_field` ones that are no wider than the header */
    size_t same_width;  /* those of the header's width */
    size_t leading;     /* the `multi_field` ones before the first of one field */
} RowCounts;

static RowCounts count_row_widths(const CsvSample *sample, size_t header) {
    RowCounts counts = {};
    for (size_t i = 0; i < header; i++)
        counts.above += !sample->records[i].is_comment;
    for (size_t i = header; i < sample->count; i++) {
        const size_t width = sample->records[i].width;
        counts.total++;
        counts.multi_field += width > 1;
        counts.fitting += width > 1 && width <= sample->records[header].width;
        counts.same_width += width == sample->records[header].width;
        counts.leading += counts.multi_field == counts.total;
    }
    return counts;
}

bool is_tabular(const CsvShape *shape, size_t header) {
    const RowCounts counts = count_row_widths(&shape->sample, header);
    return 2 * counts.multi_field > counts.above + counts.total ||
           counts.leading > counts.total - counts.multi_field;
}

bool is_first_record(const CsvShape *shape, size_t index) {
    return count_row_widths(&shape->sample, index).above == 0;
}

bool is_clearly_tabular(const CsvShape *shape, size_t header, bool has_other_evidence) {
    const RowCounts counts = count_row_widths(&shape->sample, header);
    const RecordSummary *record = &shape->sample.records[header];
    if (counts.fitting < 2 || 3 * counts.fitting <= 2 * counts.total)
        return false;
    if (!record[0].has_data && record[1].has_data)
        return true;
    /* Values often hold one separator each, but seldom the same larger number of them. */
    const bool is_regular = record->width > 2 && 3 * counts.same_width > 2 * counts.total;
    /* The first line is the disputed one, and does not count as evidence against. */
    return (is_regular || has_other_evidence) && 2 * counts.fitting >= counts.above + counts.total;
}

bool is_inside_data_row(const CsvShape *shape, size_t offset) {
    for (size_t i = shape->default_header + 1; i < shape->sample.count; i++) {
        const RecordSummary *record = &shape->sample.records[i];
        if (record->start <= offset && offset < record->end)
            return record->width > 1 && !record->error;
    }
    return false;
}

RowNames detect_row_names(const CsvShape *shape, size_t header) {
    const RecordSummary *records = shape->sample.records;
    const size_t width = records[header].width;
    size_t row_count = 0;
    size_t full_count = 0;
    for (size_t i = header + 1; i < shape->sample.count; i++) {
        if (records[i].error)
            continue;
        if (records[i].width != width + 1)
            return ROW_NAMES_ABSENT;
        row_count++;
        full_count += records[i].trimmed_width == width + 1;
    }
    if (row_count == 0 || records[header].trimmed_width < width)
        return ROW_NAMES_ABSENT;
    return 2 * full_count > row_count ? ROW_NAMES_PROBABLE : ROW_NAMES_POSSIBLE;
}
