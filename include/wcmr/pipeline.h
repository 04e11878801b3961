/* A whole run: reads the input, counts its words on a thread pool, then sorts and prints them. */
#ifndef WCMR_PIPELINE_H
#define WCMR_PIPELINE_H

#include "wcmr/output.h"
#include "wcmr/records.h"
#include "wcmr/sort.h"

/* The options of each module, and those of the run itself. Strings are borrowed. */
typedef struct {
    InputOptions input; /* incomplete: see run_derive_input_options() */
    RecordOptions records;
    TokenizerOptions tokenizer;
    FilterOptions filter;
    SortOrder order;
    OutputOptions output;
    const char *output_path; /* nullptr for standard output */
    uint64_t threads;        /* the maximum; 0 for the number of CPUs */
    uint64_t memory;         /* the limit in bytes; 0 for half of the machine's */
    bool stats;              /* RunStats will be printed, so distinct words must be counted */
    bool quiet;              /* no warnings and no progress line */
} RunOptions;

/* False if the output is only the number of words, which needs no hash table. */
static inline bool run_stores_words(const RunOptions *options) {
    return !options->output.only_total || options->stats || options->output.row_limit != ALL_ROWS ||
           filter_is_active(&options->filter);
}

/* Returns `options->input`, completed with the delimiters and the record format. The result borrows
   from `options`. */
InputOptions run_derive_input_options(const RunOptions *options);

/* ---- The division of threads and memory among the stages. It never affects the output. ---- */

constexpr size_t MIN_MEMORY = 16 * MIB;
constexpr size_t MAX_THREADS = 1024;

/* Counting this many bytes takes less time than starting a thread. */
constexpr size_t SMALL_INPUT_SIZE = 64 * KIB;

/* Sizes are in bytes. See InputBudget and SortBudget for the members that go to those modules. */
typedef struct {
    size_t threads;
    size_t memory;          /* for the whole run */
    size_t table_size;      /* of the partitioned table */
    size_t partition_count; /* the maximum for that table */
    size_t fan_in;
    size_t decompressors;

    /* For each thread: */
    size_t chunk_size;
    size_t oversize_threshold;
    size_t pre_aggregator_size; /* of each of its two */
    size_t range_words;
    size_t range_size;
    size_t page_size; /* of each output buffer */
} Budget;

/* `input_size` is the expected number of bytes of text, or SIZE_MAX if that is unknown. */
Budget budget_new(const RunOptions *options, size_t input_size);

/* ---- Running ---- */

typedef struct {
    uint64_t file_count;
    uint64_t byte_count; /* after decompression and conversion to UTF-8 */
    uint64_t word_count;
    uint64_t distinct_count; /* before filtering; under --per-file, summed over the files */
    RecordTotals records;
    double counting_seconds;
    double partitioning_seconds;
    double printing_seconds; /* includes sorting */
    double total_seconds;
} RunStats;

/* Counts the input and writes the output. Exits on any error. If `budget` is nullptr, uses
   budget_new(); tests pass tiny budgets to force chunk boundaries and spills. */
RunStats run_pipeline(const RunOptions *options, const Budget *budget);

/* Prints the report of --stats on standard error. */
void print_stats(const RunStats *stats);

#endif
