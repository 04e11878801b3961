/* Writing to a Spool. Rows are formatted in parallel, but without their file names, which can be
   several times as large as the rest. Each row has a length prefix, so that spool_print() can
   insert the name without parsing the text. */
#ifndef WCMR_OUTPUT_SPOOL_H
#define WCMR_OUTPUT_SPOOL_H

#include "format.h"

/* The destination of one input file's pages. */
typedef struct {
    Spool *spool;
    const char *file_name; /* borrowed by `spool` */
    bool is_in_long_row;   /* false initially; accessed only during a page's turn */
} SpoolStream;

/* Adds `bytes`, which an OrderedWriter flushed from a page, to the spool. Different streams may
   write concurrently. */
void spool_stream_write(SpoolStream *stream, Bytes bytes);

/* As format_rows() and format_total(), with length prefixes. The writer of `page` must pass its
   bytes to spool_stream_write(), with the same `stream`. */
void spool_format_rows(SpoolStream *stream, Page *page, const Word *rows, size_t row_count,
                       const RowStyle *style);
void spool_format_total(Page *page, uint64_t total, OutputFormat format);

#endif
