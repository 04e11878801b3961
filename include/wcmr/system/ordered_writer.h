/* A reorder buffer for output. Threads fill numbered pages concurrently, and the pages' bytes reach
   a callback in index order. It is a page's "turn" when all earlier pages have been written. */
#ifndef WCMR_SYSTEM_ORDERED_WRITER_H
#define WCMR_SYSTEM_ORDERED_WRITER_H

#include "wcmr/simd/vector.h"

typedef struct OrderedWriter OrderedWriter;

/* Called from any thread, but never concurrently. `bytes` may be empty. */
typedef void WriteCallback(void *context, Bytes bytes);

enum { MIN_PAGE_SIZE = 1024 };

/* Allocates a buffer for each of `thread_count` threads, and about as many for finished pages that
   await their turn. Each has `page_size` bytes, or MIN_PAGE_SIZE if that is more. */
[[nodiscard]] OrderedWriter *ordered_writer_new(WriteCallback *callback, void *context,
                                                size_t thread_count, size_t page_size);
void ordered_writer_free(OrderedWriter *writer);

/* Makes 0 the next page index. Every page must have been finished. */
void ordered_writer_reset(OrderedWriter *writer);

/* A page can take any number of bytes, since it is flushed whenever its buffer is full. */
typedef struct {
    OrderedWriter *writer; /* nullptr for a caller's buffer that is large enough never to flush */
    size_t index;
    uint8_t *start; /* of the buffer, which is padded */
    uint8_t *cursor;
    uint8_t *end;
} Page;

/* Indexes start at 0, and must be assigned to threads in order. Every page must be finished. */
[[nodiscard]] Page page_begin(OrderedWriter *writer, size_t index);

/* Writes `page` if it is its turn, and otherwise queues it. Blocks only if the queue is full. */
void page_finish(Page *page);

/* Blocks until the turn of `page`, which lasts until page_finish(). */
void page_wait_turn(const Page *page);

/* Blocks until the turn of `page`, and then writes and empties its buffer. */
void page_flush(Page *page);

/* Ensures `size` free bytes at `page->cursor`. `size` must not exceed the buffer's. */
static inline void page_reserve(Page *page, size_t size) {
    if ((size_t)(page->end - page->cursor) < size)
        page_flush(page);
}

void page_append(Page *page, Bytes bytes);

/* Appends the padded `bytes`, faster than page_append() if they are few, and then ensures
   `extra_size` free bytes, which must be below MIN_PAGE_SIZE. */
static inline void page_append_padded(Page *page, Bytes bytes, size_t extra_size) {
    if (bytes.size <= MIN_PAGE_SIZE - extra_size) {
        page_reserve(page, bytes.size + extra_size);
        vector_copy(page->cursor, bytes.data, bytes.size);
        page->cursor += bytes.size;
    } else {
        page_append(page, bytes);
        page_reserve(page, extra_size);
    }
}

#endif
