/* A horizontal bar chart for a terminal. It buffers all rows to compute its layout. */
#ifndef WCMR_OUTPUT_CHART_H
#define WCMR_OUTPUT_CHART_H

#include "wcmr/system/ordered_writer.h"

typedef struct {
    uint64_t count;
    size_t start; /* the word is [`start`, `end`) of Chart.text */
    size_t end;
} ChartRow;

/* A width is a number of terminal columns. */
typedef struct {
    size_t width;
    uint64_t total_count;     /* the denominator of the percentages; set before chart_draw() */
    uint64_t valueless_count; /* of records without a value, which a footer shows unless it is 0 */
    ARRAY(ChartRow) rows;
    Buffer text;
    uint64_t max_count;
    size_t max_label_width;
} Chart;

[[nodiscard]] Chart chart_new(size_t width);
void chart_free(Chart *chart);

/* Copies `rows` and their text. */
void chart_add_rows(Chart *chart, const Word *rows, size_t row_count);
void chart_draw(const Chart *chart, Page *page);

#endif
