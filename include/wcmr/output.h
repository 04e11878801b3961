/* Formats sorted rows, and writes them to the output file. */
#ifndef WCMR_OUTPUT_H
#define WCMR_OUTPUT_H

#include "wcmr/system.h"

typedef enum : uint8_t { FORMAT_TSV, FORMAT_CSV, FORMAT_JSON, FORMAT_CHART } OutputFormat;

typedef struct {
    OutputFormat format;
    bool is_format_given; /* false if `format` is the default */
    bool only_total;      /* prints the sum of the rows' counts; as TSV, unless `per_file` */
    bool per_file;        /* each row starts with its input file's name; not with FORMAT_CHART */
    uint64_t row_limit;   /* or ALL_ROWS */
} OutputOptions;

typedef struct {
    size_t thread_count; /* the maximum number of concurrent calls of output_write_range() */
    size_t page_size;    /* of each buffer of formatted text; there are about two for each thread */
} OutputBudget;

/* ---- An Output formats numbered ranges of rows in parallel, and writes them in order. ---- */

typedef struct Output Output;

/* Allocates every buffer now, so that a failed allocation cannot truncate the output. With
   `options->per_file`, nothing is written to `file`, but text is escaped if that is a terminal. */
[[nodiscard]] Output *output_new(File file, const OutputOptions *options, OutputBudget budget);
void output_free(Output *output);

/* For FORMAT_CHART, and otherwise ignored. Percentages are relative to `word_count`. A footer shows
   `valueless_count`, the number of records without a value, unless that is 0. */
void output_set_chart_totals(Output *output, uint64_t word_count, uint64_t valueless_count);

/* Writes `rows` after those of range `range_index - 1`. Thread-safe. Indexes start at 0 and must be
   assigned to threads in order, since a call may block until earlier ranges are written. Drops the
   rows past the row limit, and returns false once it is reached. */
bool output_write_range(Output *output, size_t range_index, const Word *rows, size_t row_count);

/* For `only_total`, in place of writing rows whose counts sum to `count`. */
void output_add_to_total(Output *output, uint64_t count);

/* Call after the last range. Writes the chart or the total, which depend on all rows. */
void output_finish(Output *output);

/* ---- With `per_file`, input files are counted in any order but printed in the order of their
   names. A Spool holds their formatted rows until all have been counted. ---- */

typedef struct Spool Spool;

/* Rows that do not fit in `memory_limit` bytes go to a temporary file. */
[[nodiscard]] Spool *spool_new(size_t memory_limit);
void spool_free(Spool *spool);

/* False if `file_name` contains a delimiter that `options->format` cannot escape. */
bool output_can_print_file_name(const OutputOptions *options, const char *file_name);

/* Resets the range index, total and row limit of `output`, and directs its rows to `spool` until
   output_finish(). `spool` borrows `file_name`. Outputs on several threads may share a spool. */
void output_begin_file(Output *output, Spool *spool, const char *file_name);

/* Writes all rows to `file`, each after its file name, on the threads of `pool`. Allocates nothing
   after the first write. */
void spool_print(Spool *spool, File file, const OutputOptions *options, ThreadPool *pool,
                 OutputBudget budget);

/* ---- The output file. A regular file is replaced atomically; a descriptor, device or FIFO is
   written directly. ---- */

typedef struct {
    File file;                 /* to write to; a pipe if the output is compressed */
    struct stat status;        /* of the existing file; zero if there is none */
    char *target_path;         /* the path to replace, or nullptr if written directly */
    char *display_name;        /* owns `file.name`; nullptr for standard output */
    const char *format_advice; /* nullptr unless the suffix suggests a format other than TSV */
    int compressed_fd;         /* the compressor's output, if there is a compressor */
} OutputFile;

/* Fails if `path` is not writable. nullptr and "-" mean standard output. If `path` or the target of
   its symbolic link has a compressor's suffix, the output is piped through that compressor. */
[[nodiscard]] OutputFile output_file_open(const char *path);

/* Warns if the default format contradicts the suffix of the path or of its link target. */
void output_file_warn_of_suffix(const OutputFile *output_file, const OutputOptions *options);

/* Closes and frees `output_file`. Until this call, `target_path` keeps its old content. */
void output_file_commit(OutputFile *output_file);

#endif
