/* Aggregates the statistics of chunks per file, and per run when that file is closed, and prints
   the warnings. The "first" record is the first by operand, path and chunk index, none of which
   depends on thread timing. */
#include "row.h"

#include <inttypes.h>

/* The minimum, by compare_file_order(), of a set of files. */
typedef struct {
    size_t operand;
    char *path; /* owned; nullptr if the set is empty */
} FirstFile;

struct FileDiagnostics {
    uint64_t counts[RECORD_WARNING_COUNT];
    FilePosition first_positions[RECORD_WARNING_COUNT]; /* valid where the count is not 0 */
    bool has_records;
    bool has_column[]; /* as in FieldPresence */
};

typedef struct {
    bool is_present;        /* in any file */
    FirstFile missing_from; /* of the files that have records, but never this column */
} ColumnDiagnostics;

struct RecordDiagnostics {
    const RecordOptions *options;
    size_t column_count;

    pthread_mutex_t lock; /* guards the members below, and every FileDiagnostics */
    RecordTotals totals;
    FirstFile warning_files[RECORD_WARNING_COUNT];
    FirstFile field_names_file;
    char *field_names; /* the Layout.field_names of that file */
    ColumnDiagnostics columns[];
};

static bool precedes_first_file(const FirstFile *first, size_t operand, const char *path) {
    return !first->path || compare_file_order(operand, path, first->operand, first->path) < 0;
}

/* Replaces `first` with `file` if that precedes it, and returns whether it did. */
static bool update_first_file(FirstFile *first, const ClosingFile *file) {
    if (!precedes_first_file(first, file->operand, file->path))
        return false;
    free(first->path);
    *first = (FirstFile){file->operand, format_string("%s", file->path)};
    return true;
}

RecordDiagnostics *record_diagnostics_new(const RecordOptions *options) {
    const size_t column_count = count_requested_columns(options);
    RecordDiagnostics *diagnostics =
        memory_alloc(1, sizeof *diagnostics + column_count * sizeof(ColumnDiagnostics));
    diagnostics->options = options;
    diagnostics->column_count = column_count;
    pthread_mutex_init(&diagnostics->lock, nullptr);
    return diagnostics;
}

void record_diagnostics_free(RecordDiagnostics *diagnostics) {
    for (size_t i = 0; i < RECORD_WARNING_COUNT; i++)
        free(diagnostics->warning_files[i].path);
    for (size_t i = 0; i < diagnostics->column_count; i++)
        free(diagnostics->columns[i].missing_from.path);
    free(diagnostics->field_names_file.path);
    free(diagnostics->field_names);
    pthread_mutex_destroy(&diagnostics->lock);
    free(diagnostics);
}

/* ---- Aggregation ---- */

FileDiagnostics *record_diagnostics_open_file(const RecordDiagnostics *diagnostics) {
    return memory_alloc(1, sizeof(FileDiagnostics) + diagnostics->column_count);
}

void record_diagnostics_add(RecordDiagnostics *diagnostics, FileDiagnostics *accumulator,
                            const Chunk *chunk, const ParseResult *result) {
    if (!diagnostics->options->format->parse)
        return; /* plain text has no statistics, so it need not contend for the lock */
    pthread_mutex_lock(&diagnostics->lock);
    for (size_t i = 0; i < RECORD_WARNING_COUNT; i++) {
        const RecordOccurrences *occurrences = &result->stats.warnings[i];
        FilePosition *first = &accumulator->first_positions[i];
        if (occurrences->count > 0 &&
            (accumulator->counts[i] == 0 || chunk->index < first->chunk_index))
            *first = chunk_get_position(chunk, occurrences->first_offset);
        accumulator->counts[i] += occurrences->count;
    }
    diagnostics->totals.valueless_count += result->stats.valueless_count;
    accumulator->has_records |= result->presence.has_records;
    for (size_t i = 0; i < diagnostics->column_count; i++)
        accumulator->has_column[i] |= result->presence.has_column[i];
    pthread_mutex_unlock(&diagnostics->lock);
}

static void merge_warning(RecordDiagnostics *diagnostics, const FileDiagnostics *accumulator,
                          const ClosingFile *file, RecordWarning warning) {
    FirstFile *first = &diagnostics->warning_files[warning];
    pthread_mutex_lock(&diagnostics->lock);
    diagnostics->totals.warnings[warning].count += accumulator->counts[warning];
    const bool is_first = precedes_first_file(first, file->operand, file->path);
    pthread_mutex_unlock(&diagnostics->lock);
    if (!is_first)
        return;

    /* This may read the file again, so it runs outside the lock. */
    const uint64_t line = closing_file_find_line(file, accumulator->first_positions[warning]);
    pthread_mutex_lock(&diagnostics->lock);
    if (update_first_file(first, file))
        diagnostics->totals.warnings[warning].first_line = line;
    pthread_mutex_unlock(&diagnostics->lock);
}

static void merge_presence(RecordDiagnostics *diagnostics, const FileDiagnostics *accumulator,
                           const ClosingFile *file) {
    pthread_mutex_lock(&diagnostics->lock);
    for (size_t i = 0; i < diagnostics->column_count; i++) {
        if (accumulator->has_column[i])
            diagnostics->columns[i].is_present = true;
        else
            update_first_file(&diagnostics->columns[i].missing_from, file);
    }
    const char *names = file->layout ? file->layout->field_names : nullptr;
    if (names && update_first_file(&diagnostics->field_names_file, file)) {
        free(diagnostics->field_names);
        diagnostics->field_names = format_string("%s", names);
    }
    pthread_mutex_unlock(&diagnostics->lock);
}

void record_diagnostics_close_file(RecordDiagnostics *diagnostics, FileDiagnostics *accumulator,
                                   const ClosingFile *file) {
    for (RecordWarning warning = 0; file && warning < RECORD_WARNING_COUNT; warning++)
        if (accumulator->counts[warning] > 0)
            merge_warning(diagnostics, accumulator, file, warning);
    if (file && accumulator->has_records)
        merge_presence(diagnostics, accumulator, file);
    free(accumulator);
}

/* ---- Reporting ---- */

RecordTotals record_diagnostics_get_totals(const RecordDiagnostics *diagnostics) {
    return diagnostics->totals;
}

static void print_record_warning(const RecordDiagnostics *diagnostics, RecordWarning warning) {
    static const struct {
        const char *condition;
        const char *unit;
        const char *advice;
    } messages[] = {
        [RECORD_SKIPPED] = {"malformed record skipped", "record", ""},
        [RECORD_WIDTH_DIFFERS] = {"the row's field count differs from the header's", "row", ""},
        [RECORD_HAS_NULL_MARKER] = {"a selected field is \\N, which is counted as text", "row",
                                    "; --backslash reads it as empty"},
    };
    static_assert(LENGTH_OF(messages) == RECORD_WARNING_COUNT);
    const RecordWarningTotal total = diagnostics->totals.warnings[warning];
    if (total.count > 0)
        print_warning(get_display_name(diagnostics->warning_files[warning].path),
                      "line %" PRIu64 ": %s (%" PRIu64 " %s%s in total)%s", total.first_line,
                      messages[warning].condition, total.count, messages[warning].unit,
                      total.count == 1 ? "" : "s", messages[warning].advice);
}

/* Returns an allocated message that no record has `column`. */
static char *describe_missing_column(const RecordOptions *options, size_t column) {
    if (options->names.count > 0)
        return format_string("%s '%s'", options->format->missing_name_prefix,
                             options->names.items[column]);
    return format_string("no line has field %" PRId64, options->numbers.items[column]);
}

/* Warns about the first column that no file has, provided that there are records. */
static void warn_if_missing_from_all_files(const RecordDiagnostics *diagnostics) {
    const ColumnDiagnostics *columns = diagnostics->columns;
    size_t column = 0;
    while (column < diagnostics->column_count &&
           (columns[column].is_present || !columns[column].missing_from.path))
        column++;
    if (column == diagnostics->column_count)
        return;
    const RecordOptions *options = diagnostics->options;
    const char *option = options->names.count > 0 ? options->format->name_option : "-f/--field";
    const char *advice = options->format->missing_number_advice;
    char *description = describe_missing_column(options, column);
    if (diagnostics->field_names)
        print_warning(option, "%s; the first record's keys are %s", description,
                      diagnostics->field_names);
    else
        print_warning(option, "%s%s", description, advice ? advice : "");
    free(description);
}

/* Warns about the first file that lacks a column which another file has. */
static void warn_if_missing_from_one_file(const RecordDiagnostics *diagnostics) {
    FirstFile first = {};
    size_t column = 0;
    for (size_t i = 0; i < diagnostics->column_count; i++) {
        const FirstFile *file = &diagnostics->columns[i].missing_from;
        if (diagnostics->columns[i].is_present && file->path &&
            precedes_first_file(&first, file->operand, file->path)) {
            first = *file;
            column = i;
        }
    }
    if (!first.path)
        return;
    char *description = describe_missing_column(diagnostics->options, column);
    print_warning(get_display_name(first.path), "%s in this file, unlike in others", description);
    free(description);
}

void record_diagnostics_warn(const RecordDiagnostics *diagnostics) {
    for (RecordWarning warning = 0; warning < RECORD_WARNING_COUNT; warning++)
        print_record_warning(diagnostics, warning);
    warn_if_missing_from_all_files(diagnostics);
    warn_if_missing_from_one_file(diagnostics);
}
