/* A reorder buffer: a ring of finished pages, which the thread whose turn it is drains. */
#include "wcmr/system/ordered_writer.h"

#include "wcmr/system.h"

/* Serves the page indexes that are congruent to its own index, modulo `slot_count`. */
typedef struct {
    Bytes finished_page;         /* `data` is nullptr if no page is queued here */
    pthread_cond_t turn_reached; /* broadcast when `turn` maps to this slot */
} ReorderSlot;

struct OrderedWriter {
    WriteCallback *callback; /* called without `lock` */
    void *context;
    size_t page_size;
    Mapping buffers; /* of all pages */
    size_t slot_count;

    pthread_mutex_t lock; /* guards the members below */
    size_t turn;          /* the index of the first page that is not completely written */
    ReorderSlot *slots;
    size_t free_buffer_count;
    uint8_t *free_buffers[];
};

OrderedWriter *ordered_writer_new(WriteCallback *callback, void *context, size_t thread_count,
                                  size_t page_size) {
    const size_t slot_count = thread_count + 1;
    const size_t buffer_count = thread_count + slot_count;
    OrderedWriter *writer =
        memory_alloc(1, sizeof *writer + buffer_count * sizeof *writer->free_buffers);
    writer->callback = callback;
    writer->context = context;
    writer->page_size = size_max(page_size, MIN_PAGE_SIZE);

    const size_t stride = writer->page_size + PADDING + REDZONE_SIZE;
    writer->buffers = mapping_new(buffer_count * stride, buffer_count * stride, SIZE_MAX / 2);
    for (size_t i = 0; i < buffer_count; i++) {
        uint8_t *buffer = (uint8_t *)writer->buffers.data + i * stride;
        memory_poison(buffer + stride - REDZONE_SIZE, REDZONE_SIZE);
        writer->free_buffers[writer->free_buffer_count++] = buffer;
    }

    pthread_mutex_init(&writer->lock, nullptr);
    writer->slot_count = slot_count;
    writer->slots = memory_alloc(slot_count, sizeof *writer->slots);
    for (size_t i = 0; i < slot_count; i++)
        pthread_cond_init(&writer->slots[i].turn_reached, nullptr);
    return writer;
}

void ordered_writer_free(OrderedWriter *writer) {
    memory_unpoison(writer->buffers.data, writer->buffers.size);
    mapping_free(&writer->buffers);
    pthread_mutex_destroy(&writer->lock);
    for (size_t i = 0; i < writer->slot_count; i++)
        pthread_cond_destroy(&writer->slots[i].turn_reached);
    free(writer->slots);
    free(writer);
}

void ordered_writer_reset(OrderedWriter *writer) {
    writer->turn = 0;
}

static ReorderSlot *get_reorder_slot(const OrderedWriter *writer, size_t page_index) {
    return &writer->slots[page_index % writer->slot_count];
}

/* The caller holds `writer->lock`. Returns once `writer->turn` is at least `page_index`. */
static void wait_for_turn(OrderedWriter *writer, size_t page_index) {
    while (writer->turn < page_index)
        pthread_cond_wait(&get_reorder_slot(writer, page_index)->turn_reached, &writer->lock);
}

static Bytes page_get_bytes(const Page *page) {
    return (Bytes){page->start, (size_t)(page->cursor - page->start)};
}

Page page_begin(OrderedWriter *writer, size_t index) {
    pthread_mutex_lock(&writer->lock);
    assert(writer->free_buffer_count > 0 && index >= writer->turn);
    uint8_t *buffer = writer->free_buffers[--writer->free_buffer_count];
    pthread_mutex_unlock(&writer->lock);
    return (Page){writer, index, buffer, buffer, buffer + writer->page_size};
}

void page_finish(Page *page) {
    OrderedWriter *writer = page->writer;
    pthread_mutex_lock(&writer->lock);
    /* The slot is free once the page `slot_count` indexes earlier has been written. */
    if (page->index >= writer->slot_count)
        wait_for_turn(writer, page->index - writer->slot_count + 1);
    ReorderSlot *slot = get_reorder_slot(writer, page->index);
    slot->finished_page = page_get_bytes(page);

    /* The thread whose turn it is also writes the consecutive pages that others have queued. */
    const bool has_turn = page->index == writer->turn;
    while (has_turn && slot->finished_page.data) {
        pthread_mutex_unlock(&writer->lock);
        writer->callback(writer->context, slot->finished_page);
        pthread_mutex_lock(&writer->lock);
        writer->free_buffers[writer->free_buffer_count++] = (uint8_t *)slot->finished_page.data;
        slot->finished_page.data = nullptr;
        slot = get_reorder_slot(writer, ++writer->turn);
        pthread_cond_broadcast(&slot->turn_reached);
    }
    pthread_mutex_unlock(&writer->lock);
}

void page_wait_turn(const Page *page) {
    OrderedWriter *writer = page->writer;
    pthread_mutex_lock(&writer->lock);
    wait_for_turn(writer, page->index);
    pthread_mutex_unlock(&writer->lock);
}

void page_flush(Page *page) {
    page_wait_turn(page);
    page->writer->callback(page->writer->context, page_get_bytes(page));
    page->cursor = page->start;
}

void page_append(Page *page, Bytes bytes) {
    if (bytes.size > (size_t)(page->end - page->cursor))
        page_flush(page);
    if (bytes.size > (size_t)(page->end - page->start)) {
        page->writer->callback(page->writer->context, bytes);
    } else {
        memcpy(page->cursor, bytes.data, bytes.size);
        page->cursor += bytes.size;
    }
}
