/* Applies the row limit to ranges of rows, and routes them to a format, the chart or the total. */
#include "wcmr/output.h"

#include "chart.h"
#include "spool.h"

#include <stdatomic.h>
#include <unistd.h>

struct Output {
    OutputOptions options;
    RowStyle style;
    File file;
    SpoolStream spool_stream; /* replaces `file` if `options.per_file` */
    OrderedWriter *writer;    /* has one page for each range */
    atomic_size_t range_count;
    atomic_uint_least64_t total;

    /* Accessed only during a page's turn. */
    uint64_t remaining_row_count;
    Chart chart;
};

/* A WriteCallback whose context is an Output. */
static void write_output_bytes(void *context, Bytes bytes) {
    Output *output = context;
    if (output->options.per_file)
        spool_stream_write(&output->spool_stream, bytes);
    else
        file_write(output->file, bytes);
}

Output *output_new(File file, const OutputOptions *options, OutputBudget budget) {
    Output *output = memory_alloc(1, sizeof *output);
    output->options = *options;
    output->style = (RowStyle){.format = options->format,
                               .is_terminal = isatty(file.fd),
                               .has_file_column = options->per_file};
    output->file = file;
    output->writer =
        ordered_writer_new(write_output_bytes, output, budget.thread_count, budget.page_size);
    output->remaining_row_count = options->row_limit;
    if (options->format == FORMAT_CHART)
        output->chart = chart_new(terminal_get_columns(file.fd));
    return output;
}

void output_free(Output *output) {
    chart_free(&output->chart);
    ordered_writer_free(output->writer);
    free(output);
}

void output_set_chart_totals(Output *output, uint64_t word_count, uint64_t valueless_count) {
    output->chart.total_count = word_count;
    output->chart.valueless_count = valueless_count;
}

void output_begin_file(Output *output, Spool *spool, const char *file_name) {
    assert(output->options.per_file);
    output->spool_stream = (SpoolStream){.spool = spool, .file_name = file_name};
    ordered_writer_reset(output->writer);
    output->range_count = 0;
    output->total = 0;
    output->remaining_row_count = output->options.row_limit;
}

bool output_write_range(Output *output, size_t range_index, const Word *rows, size_t row_count) {
    const OutputOptions *options = &output->options;
    Page page = page_begin(output->writer, range_index);
    output->range_count++;
    bool needs_more_rows = true;
    /* Both depend on the earlier ranges, so they give up parallel formatting. */
    if (options->row_limit != ALL_ROWS || options->format == FORMAT_CHART) {
        page_wait_turn(&page);
        row_count = size_min(row_count, output->remaining_row_count);
        output->remaining_row_count -= row_count;
        needs_more_rows = output->remaining_row_count > 0;
    }

    if (options->only_total) {
        output_add_to_total(output, words_sum_counts(rows, row_count));
    } else if (options->format == FORMAT_CHART) {
        chart_add_rows(&output->chart, rows, row_count);
    } else if (options->per_file) {
        spool_format_rows(&output->spool_stream, &page, rows, row_count, &output->style);
    } else {
        if (range_index == 0)
            format_header(&page, options->format, "word,count");
        format_rows(&page, rows, row_count, &output->style);
    }
    page_finish(&page);
    return needs_more_rows;
}

void output_add_to_total(Output *output, uint64_t count) {
    output->total += count;
}

void output_finish(Output *output) {
    const OutputOptions *options = &output->options;
    if (options->format != FORMAT_CHART && !options->only_total)
        return;
    Page page = page_begin(output->writer, output->range_count);
    if (options->format == FORMAT_CHART)
        chart_draw(&output->chart, &page);
    else if (options->per_file)
        spool_format_total(&page, output->total, options->format);
    else
        format_total(&page, output->total, options->format);
    page_finish(&page);
}
