/* Formats rows as TSV, CSV or JSON Lines, and appends them to a page. */
#ifndef WCMR_OUTPUT_FORMAT_H
#define WCMR_OUTPUT_FORMAT_H

#include "wcmr/output.h"
#include "wcmr/system/ordered_writer.h"

/* Passed by pointer: GCC would assemble the value on the stack, and stall on reloading it. */
typedef struct {
    OutputFormat format;
    bool is_terminal;     /* control characters and invalid bytes must be escaped */
    bool has_file_column; /* each row continues the text of format_file_column() */
} RowStyle;

/* Enough for the punctuation of a row, and a count of 20 digits. */
enum { MAX_ROW_OVERHEAD = 64 };

/* With this many free bytes, a page takes one row, total or file column without a flush. Each of
   the `text_size` bytes of the word or name may be escaped, and repeated in hexadecimal. */
static inline size_t get_max_formatted_size(size_t text_size) {
    return text_size * (ESCAPE_SIZE + 2) + (size_t)2 * MAX_ROW_OVERHEAD;
}

/* Appends what precedes all rows: for CSV a BOM and `column_names`, and otherwise nothing. */
void format_header(Page *page, OutputFormat format, const char *column_names);

/* Appends the start of a row: the padded `file_name`, and any separator that rows do not supply. */
void format_file_column(Page *page, Bytes file_name, const RowStyle *style);

/* `style->format` must not be FORMAT_CHART. */
void format_rows(Page *page, const Word *rows, size_t row_count, const RowStyle *style);

/* In any format but TSV, this must follow a file column. */
void format_total(Page *page, uint64_t total, OutputFormat format);

/* Appends the padded `text`, with control characters and invalid bytes escaped. */
void format_terminal_text(Page *page, Bytes text);

#endif
