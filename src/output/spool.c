/* Stores the rows of --per-file in memory and then in a temporary file, and prints them in the
   order of their file names. */
#include "spool.h"

#include <stdatomic.h>
#include <unistd.h>

constexpr size_t SPOOL_HUGE_PAGE_THRESHOLD = 256 * KIB;
constexpr size_t SPOOL_WRITE_BUFFER_SIZE = 256 * KIB;

/* A page takes extents up to this fraction of its buffer, which leaves the rest for file names. */
constexpr size_t SPOOL_PAGE_FILL_DIVISOR = 8;

/* The length prefix of a row. A long row is one that might not fit in a RowSize or in a page's
   buffer. It is stored as a row of size 0, followed by continuation extents with its text. */
typedef uint16_t RowSize;

/* The bytes of one spool_stream_write(): complete rows with their prefixes, or a continuation. */
typedef struct {
    const char *file_name;
    uint64_t offset; /* in `memory`, or `memory.size` plus the offset in `temp_file` */
    uint32_t size;   /* at most that of a page's buffer or of a word */
    bool is_continuation;
} Extent;

struct Spool {
    Mapping memory;
    pthread_mutex_t lock; /* guards the members below */
    uint64_t end_offset;
    ARRAY(Extent) extents;
    TempFile temp_file;
    Buffer write_buffer; /* batches small extents, to save system calls */
};

Spool *spool_new(size_t memory_limit) {
    Spool *spool = memory_alloc(1, sizeof *spool);
    spool->memory = mapping_new(size_min(memory_limit, SPOOL_HUGE_PAGE_THRESHOLD), memory_limit,
                                SPOOL_HUGE_PAGE_THRESHOLD);
    pthread_mutex_init(&spool->lock, nullptr);
    array_reserve(&spool->extents, 0); /* qsort() does not accept nullptr */
    return spool;
}

void spool_free(Spool *spool) {
    mapping_free(&spool->memory);
    pthread_mutex_destroy(&spool->lock);
    array_free(&spool->extents);
    temp_file_free(&spool->temp_file);
    buffer_free(&spool->write_buffer);
    free(spool);
}

/* ---- Storing extents. ---- */

static bool is_in_memory(const Spool *spool, const Extent *extent) {
    return extent->offset < spool->memory.size;
}

static void flush_write_buffer(Spool *spool) {
    if (spool->write_buffer.size > 0)
        file_write(temp_file_get(&spool->temp_file), buffer_as_bytes(&spool->write_buffer));
    spool->write_buffer.size = 0;
}

static void append_to_temp_file(Spool *spool, Bytes bytes) {
    if (spool->write_buffer.size + bytes.size > SPOOL_WRITE_BUFFER_SIZE)
        flush_write_buffer(spool);
    if (bytes.size > SPOOL_WRITE_BUFFER_SIZE)
        file_write(temp_file_get(&spool->temp_file), bytes);
    else
        buffer_append(&spool->write_buffer, bytes.data, bytes.size);
}

void spool_stream_write(SpoolStream *stream, Bytes bytes) {
    if (bytes.size == 0)
        return;
    Spool *spool = stream->spool;
    pthread_mutex_lock(&spool->lock);
    /* The first extent that does not fit in `memory` starts the file. */
    if (spool->end_offset + bytes.size > spool->memory.size)
        spool->end_offset = size_max(spool->end_offset, spool->memory.size);
    const Extent extent = {stream->file_name, spool->end_offset, (uint32_t)bytes.size,
                           stream->is_in_long_row};
    array_append(&spool->extents, extent);
    spool->end_offset += bytes.size;
    if (!is_in_memory(spool, &extent))
        append_to_temp_file(spool, bytes);
    pthread_mutex_unlock(&spool->lock);
    if (is_in_memory(spool, &extent))
        memcpy((uint8_t *)spool->memory.data + extent.offset, bytes.data, bytes.size);
}

/* ---- Adding length prefixes. ---- */

/* Reserves a prefix and `max_size` bytes, so that no flush splits the row. Returns the prefix. */
static inline uint8_t *begin_row(Page *page, size_t max_size) {
    page_reserve(page, sizeof(RowSize) + max_size);
    uint8_t *prefix = page->cursor;
    page->cursor += sizeof(RowSize);
    return prefix;
}

/* Backpatches `prefix` with the number of bytes that follow it. */
static inline void end_row(const Page *page, uint8_t *prefix) {
    const RowSize size = (RowSize)((size_t)(page->cursor - prefix) - sizeof size);
    memcpy(prefix, &size, sizeof size);
}

/* The first flush acquires the page's turn, so `stream` then receives only this row. */
static void format_long_row(SpoolStream *stream, Page *page, const Word *row,
                            const RowStyle *style) {
    end_row(page, begin_row(page, 0));
    page_flush(page);
    stream->is_in_long_row = true;
    format_rows(page, row, 1, style);
    page_flush(page);
    stream->is_in_long_row = false;
}

void spool_format_rows(SpoolStream *stream, Page *page, const Word *rows, size_t row_count,
                       const RowStyle *style) {
    const size_t size_limit =
        size_min((size_t)(page->end - page->start) - sizeof(RowSize), (RowSize)-1);
    for (const Word *row = rows; row < rows + row_count; row++) {
        const size_t max_size = get_max_formatted_size(row->length);
        if (max_size > size_limit) {
            format_long_row(stream, page, row, style);
        } else {
            uint8_t *prefix = begin_row(page, max_size);
            format_rows(page, row, 1, style);
            end_row(page, prefix);
        }
    }
}

void spool_format_total(Page *page, uint64_t total, OutputFormat format) {
    uint8_t *prefix = begin_row(page, get_max_formatted_size(0));
    format_total(page, total, format);
    end_row(page, prefix);
}

/* ---- Printing. ---- */

typedef struct {
    const Spool *spool;
    const RowStyle *style;
    Buffer read_buffer; /* for an extent from the temporary file */
    Buffer padded_name;
    Buffer file_column;
} SpoolReader;

/* `max_read_size` is that of the largest extent in the temporary file. */
static SpoolReader spool_reader_new(const Spool *spool, const RowStyle *style, size_t max_read_size,
                                    size_t max_name_length) {
    SpoolReader reader = {.spool = spool, .style = style};
    buffer_reserve(&reader.read_buffer, max_read_size);
    buffer_reserve(&reader.padded_name, max_name_length);
    buffer_reserve(&reader.file_column, get_max_formatted_size(max_name_length));
    return reader;
}

static void spool_reader_free(SpoolReader *reader) {
    buffer_free(&reader->read_buffer);
    buffer_free(&reader->padded_name);
    buffer_free(&reader->file_column);
}

/* The result is padded, and valid until the next call. So is that of get_file_column(). */
static Bytes read_extent(SpoolReader *reader, const Extent *extent) {
    const Spool *spool = reader->spool;
    if (is_in_memory(spool, extent))
        return (Bytes){(const uint8_t *)spool->memory.data + extent->offset, extent->size};
    file_read_at(spool->temp_file.file, reader->read_buffer.data, extent->size,
                 extent->offset - spool->memory.size);
    return (Bytes){reader->read_buffer.data, extent->size};
}

static Bytes get_file_column(SpoolReader *reader, const char *file_name) {
    reader->padded_name.size = 0;
    buffer_append(&reader->padded_name, file_name, strlen(file_name));
    uint8_t *const start = reader->file_column.data;
    Page page = {.start = start, .cursor = start, .end = start + reader->file_column.capacity};
    format_file_column(&page, buffer_as_bytes(&reader->padded_name), reader->style);
    return (Bytes){start, (size_t)(page.cursor - start)};
}

/* Copies the rows of `extent` to `page`, with `file_column` in place of each length prefix.
   Returns false if a prefix exceeds the extent. */
static bool copy_rows(Page *page, Bytes file_column, Bytes extent) {
    for (size_t offset = 0; offset < extent.size;) {
        RowSize size;
        memcpy(&size, extent.data + offset, sizeof size);
        const Bytes row = {extent.data + offset + sizeof size, size};
        offset += sizeof size + size;
        if (offset > extent.size)
            return false;
        uint8_t *const cursor = page->cursor;
        if (file_column.size + row.size <= (size_t)(page->end - cursor)) {
            page->cursor = cursor + file_column.size + row.size;
            vector_copy(cursor, file_column.data, file_column.size);
            vector_copy(cursor + file_column.size, row.data, row.size);
        } else {
            page_append(page, file_column);
            page_append(page, row);
        }
    }
    return true;
}

/* Orders by file name, and then in the order of writing. */
static int compare_extents(const void *left, const void *right) {
    const Extent *a = left;
    const Extent *b = right;
    const int sign = strcmp(a->file_name, b->file_name);
    return sign ? sign : (a->offset > b->offset) - (a->offset < b->offset);
}

/* A WriteCallback whose context is a File. */
static void write_to_file(void *context, Bytes bytes) {
    file_write(*(const File *)context, bytes);
}

/* The state that the threads of spool_print() share. */
typedef struct {
    const Spool *spool;
    const OutputOptions *options;
    OrderedWriter *writer;
    ARRAY(size_t) page_starts; /* each page's first extent index, and then the extent count */
    atomic_size_t next_page;
    ARRAY(SpoolReader) readers; /* one for each thread */
    atomic_size_t next_reader;
} SpoolPrinter;

/* Divides the sorted extents among one or more pages of `page_size` bytes. */
static void assign_pages(SpoolPrinter *printer, size_t page_size) {
    const Extent *extents = printer->spool->extents.items;
    const size_t extent_count = printer->spool->extents.count;
    array_append(&printer->page_starts, 0);
    for (size_t i = 0, filled_size = 0; i < extent_count; filled_size += extents[i++].size) {
        if (i > 0 && filled_size + extents[i].size > page_size / SPOOL_PAGE_FILL_DIVISOR) {
            array_append(&printer->page_starts, i);
            filled_size = 0;
        }
    }
    array_append(&printer->page_starts, extent_count);
}

/* Creates one reader for each thread that will print. A continuation may be much larger than a
   page, and then there are fewer, so that the read buffers take about one page for each thread. */
static void create_readers(SpoolPrinter *printer, const RowStyle *style, OutputBudget budget) {
    const Spool *spool = printer->spool;
    size_t max_read_size = 0;
    size_t max_name_length = 0;
    for (size_t i = 0; i < spool->extents.count; i++) {
        const Extent *extent = &spool->extents.items[i];
        max_name_length = size_max(max_name_length, strlen(extent->file_name));
        if (!is_in_memory(spool, extent))
            max_read_size = size_max(max_read_size, extent->size);
    }
    const size_t reader_count =
        size_clamp(budget.thread_count * budget.page_size / size_max(max_read_size, 1), 1,
                   size_min(budget.thread_count, printer->page_starts.count - 1));
    for (size_t i = 0; i < reader_count; i++)
        array_append(&printer->readers,
                     spool_reader_new(spool, style, max_read_size, max_name_length));
}

static void print_extent(SpoolReader *reader, Page *page, const Extent *extent) {
    const Bytes bytes = read_extent(reader, extent);
    if (extent->is_continuation)
        page_append(page, bytes);
    else if (!copy_rows(page, get_file_column(reader, extent->file_name), bytes))
        fail(reader->spool->temp_file.file.name, "no longer holds what was written to it");
}

/* A pool task whose context is a SpoolPrinter: claims a reader, and then pages in index order. */
static void print_pages(void *context) {
    SpoolPrinter *printer = context;
    const OutputOptions *options = printer->options;
    SpoolReader *reader = &printer->readers.items[printer->next_reader++];
    const size_t *starts = printer->page_starts.items;
    for (size_t index; (index = printer->next_page++) < printer->page_starts.count - 1;) {
        Page page = page_begin(printer->writer, index);
        if (index == 0)
            format_header(&page, options->format,
                          options->only_total ? "file,total" : "file,word,count");
        for (size_t i = starts[index]; i < starts[index + 1]; i++)
            print_extent(reader, &page, &printer->spool->extents.items[i]);
        page_finish(&page);
    }
}

void spool_print(Spool *spool, File file, const OutputOptions *options, ThreadPool *pool,
                 OutputBudget budget) {
    flush_write_buffer(spool);
    qsort(spool->extents.items, spool->extents.count, sizeof(Extent), compare_extents);
    const RowStyle style = {.format = options->format, .is_terminal = isatty(file.fd)};
    SpoolPrinter printer = {.spool = spool, .options = options};
    assign_pages(&printer, budget.page_size);
    create_readers(&printer, &style, budget);
    const size_t thread_count = printer.readers.count;
    printer.writer = ordered_writer_new(write_to_file, &file, thread_count, budget.page_size);

    thread_pool_run(pool, print_pages, &printer, thread_count);

    ordered_writer_free(printer.writer);
    for (size_t i = 0; i < thread_count; i++)
        spool_reader_free(&printer.readers.items[i]);
    array_free(&printer.readers);
    array_free(&printer.page_starts);
}
