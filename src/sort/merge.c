/* A k-way merge by ranges, with no heap. Under a lock, a thread chooses an upper bound and copies
   the records up to it from every run's window, which takes one binary search for each run. It
   decodes and sorts those records outside the lock, while the next thread copies its own. */
#include "merge.h"

#include "string_sort.h"

/* ---- A record is a count, a word and LF. The count is a little-endian varint whose bytes all have
   the high bit set, and no word contains LF. So LF occurs only at the end of a record, and the
   record that contains any offset can be found by scanning backward. ---- */

enum {
    VARINT_TAG = 0x80,          /* set in every byte */
    VARINT_CONTINUATION = 0x40, /* set in every byte but the last */

    VARINT_PAYLOAD_MASK = (1 << VARINT_PAYLOAD_BITS) - 1,
    MAX_VARINT_SIZE = 64 / VARINT_PAYLOAD_BITS + 1,
    MIN_RECORD_SIZE = 3,
    MAX_RECORD_OVERHEAD = MAX_VARINT_SIZE + 1,
};

void encode_run_records(Page *page, const Word *words, size_t count) {
    page_reserve(page, MAX_VARINT_SIZE);
    for (const Word *word = words; word < words + count; word++) {
        uint8_t *cursor = page->cursor;
        uint64_t value = word->count;
        for (; value > VARINT_PAYLOAD_MASK; value >>= VARINT_PAYLOAD_BITS)
            *cursor++ = VARINT_TAG | VARINT_CONTINUATION | (value & VARINT_PAYLOAD_MASK);
        *cursor++ = (uint8_t)(VARINT_TAG | value);
        page->cursor = cursor;
        /* Also reserves this record's LF and the next record's count. */
        page_append_padded(page, word_get_text(word), MAX_RECORD_OVERHEAD);
        *page->cursor++ = '\n';
    }
}

[[noreturn]] static void fail_malformed_run(const File *file) {
    fail(file->name, "no longer holds what was written to it");
}

/* Decodes the record at offset `start` of `records` into `word`, which borrows its text. Returns
   the offset of the next record. `file` is for the error message. */
static size_t decode_run_record(const File *file, Bytes records, size_t start, Word *word) {
    const uint8_t *cursor = records.data + start;
    const uint8_t *const end = memchr(cursor, '\n', records.size - start);
    if (!end)
        fail_malformed_run(file);
    uint64_t count = 0;
    uint8_t byte = VARINT_CONTINUATION;
    for (unsigned shift = 0; byte & VARINT_CONTINUATION; shift += VARINT_PAYLOAD_BITS) {
        byte = *cursor++;
        if (!(byte & VARINT_TAG) || shift >= 64)
            fail_malformed_run(file);
        count |= (uint64_t)(byte & VARINT_PAYLOAD_MASK) << shift;
    }
    if (count == 0 || cursor == end)
        fail_malformed_run(file);
    *word = word_make((Bytes){cursor, (size_t)(end - cursor)}, count);
    return (size_t)(end - records.data) + 1;
}

/* Returns the start of the record that contains `offset`, or `min_offset` if that is greater. */
static size_t find_record_start(const uint8_t *records, size_t min_offset, size_t offset) {
    for (; offset >= min_offset + VECTOR_SIZE; offset -= VECTOR_SIZE) {
        const unsigned terminators =
            vector_movemask(vector_load(records + offset - VECTOR_SIZE) == '\n');
        if (terminators)
            return offset - VECTOR_SIZE + mask_find_highest(terminators) + 1;
    }
    while (offset > min_offset && records[offset - 1] != '\n')
        offset--;
    return offset;
}

/* ---- The merge. ---- */

/* Larger reads would save few system calls, and leave the cache before they are consumed. */
constexpr size_t MAX_RUN_READ_SIZE = 64 * KIB;
/* The read-ahead of all runs together takes at most this fraction of the memory limit. */
constexpr size_t READ_AHEAD_DIVISOR = 32;

/* A buffered reader of one run. Its window is the next records, from which one step of the merge
   may take. The rest of the buffer is read-ahead, so that few steps need a read. */
typedef struct {
    SortedRun run;
    uint64_t file_offset; /* of the first byte that has not been read */
    Buffer buffer;        /* starts with a record, and may end in an incomplete one */
    size_t complete_size; /* of the complete records in `buffer` */
    Bytes window;         /* complete records in `buffer`; empty only at the end of the run */
    Word first;           /* the first and last of those, unless `window` is empty */
    Word last;
    bool is_last_window;  /* no record of the run follows `window` */
    size_t consumed_size; /* of the records that move_next_records() is about to remove */
} RunReader;

typedef struct {
    File file;
    SortOrder order;
    size_t window_size;    /* in bytes; only a window of one record is larger */
    size_t read_size;      /* the normal size of a reader's buffer; at least `window_size` */
    size_t min_range_size; /* in bytes of records; only the last range is smaller */
    size_t reader_count;
    pthread_mutex_t lock; /* guards the members below */
    size_t next_range;
    RunReader readers[];
} Merge;

static bool has_unread_bytes(const RunReader *reader) {
    return reader->file_offset < reader->run.end;
}

/* Removes the first `discarded_size` bytes of the buffer. Then fills it to `merge->read_size`
   bytes, and further until it has a complete record. */
static void refill_reader(const Merge *merge, RunReader *reader, size_t discarded_size) {
    Buffer *buffer = &reader->buffer;
    buffer->size -= discarded_size;
    reader->complete_size -= discarded_size;
    memmove(buffer->data, buffer->data + discarded_size, buffer->size);
    while (has_unread_bytes(reader) &&
           (buffer->size < merge->read_size || reader->complete_size == 0)) {
        const size_t old_size = buffer->size;
        const size_t max_size = merge->read_size - (old_size < merge->read_size ? old_size : 0);
        const size_t size = size_min(max_size, reader->run.end - reader->file_offset);
        file_read_at(merge->file, buffer_reserve(buffer, size), size, reader->file_offset);
        reader->file_offset += size;
        buffer->size += size;
        const size_t incomplete_start = find_record_start(buffer->data, old_size, buffer->size);
        if (incomplete_start > old_size)
            reader->complete_size = incomplete_start;
    }
    if (!has_unread_bytes(reader) && reader->complete_size < buffer->size)
        fail_malformed_run(&merge->file);
}

/* Makes the window start at the offset `start` of the buffer, which is refilled if necessary. */
static void move_window(const Merge *merge, RunReader *reader, size_t start) {
    if (reader->complete_size - start < merge->window_size && has_unread_bytes(reader)) {
        refill_reader(merge, reader, start);
        start = 0;
    }
    const Bytes records = {reader->buffer.data + start, reader->complete_size - start};
    size_t size = 0;
    if (records.size > 0) {
        const size_t first_end = decode_run_record(&merge->file, records, 0, &reader->first);
        const size_t max_size = size_clamp(merge->window_size, first_end, records.size);
        size = find_record_start(records.data, first_end, max_size);
        const size_t last_start = find_record_start(records.data, 0, size - 1);
        decode_run_record(&merge->file, records, last_start, &reader->last);
    }
    reader->window = bytes_slice(records, 0, size);
    reader->is_last_window = size == records.size && !has_unread_bytes(reader);
}

/* Returns the minimum `last` among the readers with records after their windows: every record up to
   that word is in a window. Returns nullptr if there is no such reader. */
static const Word *find_window_bound(const Merge *merge) {
    const Word *bound = nullptr;
    for (size_t i = 0; i < merge->reader_count; i++) {
        const RunReader *reader = &merge->readers[i];
        if (!reader->is_last_window &&
            (!bound || compare_words(&reader->last, bound, merge->order) < 0))
            bound = &reader->last;
    }
    return bound;
}

/* A binary search over byte offsets. Returns the offset in the window of the first record that
   sorts after `bound`, or the window's size if there is none or `bound` is nullptr. */
static size_t find_upper_bound(const Merge *merge, const RunReader *reader, const Word *bound) {
    const Bytes records = reader->window;
    if (!bound || records.size == 0)
        return records.size;
    if (compare_words(&reader->first, bound, merge->order) > 0)
        return 0;
    size_t low = 0;
    for (size_t high = records.size; low < high;) {
        const size_t start = find_record_start(records.data, low, (low + high) / 2);
        Word word;
        const size_t end = decode_run_record(&merge->file, records, start, &word);
        if (compare_words(&word, bound, merge->order) <= 0)
            low = end;
        else
            high = start;
    }
    return low;
}

/* Moves every record up to find_window_bound() from the readers to the end of `records`. Returns
   false if there was none, which means that the merge is complete. */
static bool move_next_records(Merge *merge, Buffer *records) {
    const size_t old_size = records->size;
    RunReader *const end = merge->readers + merge->reader_count;
    /* `bound` points into a buffer, so all searches must precede the first change to one. */
    const Word *bound = find_window_bound(merge);
    for (RunReader *reader = merge->readers; reader < end; reader++)
        reader->consumed_size = find_upper_bound(merge, reader, bound);
    for (RunReader *reader = merge->readers; reader < end; reader++) {
        if (reader->consumed_size == 0)
            continue;
        buffer_append(records, reader->window.data, reader->consumed_size);
        const size_t window_start = (size_t)(reader->window.data - reader->buffer.data);
        move_window(merge, reader, window_start + reader->consumed_size);
    }
    return records->size > old_size;
}

static bool merge_next_range(void *context, UnsortedRange *range) {
    Merge *merge = context;
    range->storage.size = 0;
    pthread_mutex_lock(&merge->lock);
    /* If one run has most of the next words, a single call yields too little work for a thread. */
    while (range->storage.size < merge->min_range_size && move_next_records(merge, &range->storage))
        continue;
    range->index = merge->next_range++;
    pthread_mutex_unlock(&merge->lock);

    const Bytes records = buffer_as_bytes(&range->storage);
    size_t count = 0;
    for (size_t offset = 0; offset < records.size; count++) {
        assert(count < range->words.capacity);
        offset = decode_run_record(&merge->file, records, offset, &range->words.items[count]);
    }
    range->words.count = count;
    return count > 0;
}

static void merge_free(void *context) {
    Merge *merge = context;
    for (size_t i = 0; i < merge->reader_count; i++) {
        RunReader *reader = &merge->readers[i];
        file_punch_hole(merge->file, reader->run.start, reader->run.end - reader->run.start);
        buffer_free(&reader->buffer);
    }
    pthread_mutex_destroy(&merge->lock);
    free(merge);
}

/* Every reader may buffer its longest word at once, and every thread may hold a copy of them all.
   This limit, in bytes, bounds both the fan-in and the thread count. */
static size_t get_long_word_memory_limit(const SortBudget *budget) {
    return budget->memory_limit / 16;
}

size_t choose_fan_in(const SortedRun *runs, size_t run_count, const SortBudget *budget) {
    size_t fan_in = 0;
    for (size_t total_length = 0; fan_in < size_min(run_count, budget->max_fan_in); fan_in++) {
        total_length += runs[fan_in].max_word_length;
        if (fan_in >= 2 && total_length > get_long_word_memory_limit(budget))
            break;
    }
    return fan_in;
}

RangeSource merge_runs(File file, const SortedRun *runs, size_t run_count, SortOrder order,
                       const SortBudget *budget) {
    Merge *merge = memory_alloc(1, sizeof *merge + run_count * sizeof(RunReader));
    merge->file = file;
    merge->order = order;
    merge->window_size = size_max(budget->range_text_size / size_max(run_count, 1), 1);
    const size_t read_ahead_size =
        budget->memory_limit / READ_AHEAD_DIVISOR / size_max(run_count, 1);
    merge->read_size = size_max(size_min(read_ahead_size, MAX_RUN_READ_SIZE), merge->window_size);
    merge->min_range_size = size_max(budget->range_text_size / 2, 1);
    merge->reader_count = run_count;
    pthread_mutex_init(&merge->lock, nullptr);

    /* A buffer holds at most one record and one read. A range holds less than `min_range_size`
       bytes before its last move_next_records(), which adds at most every window. */
    size_t max_storage_size = merge->min_range_size;
    size_t total_length = 0;
    size_t max_word_length = 0;
    for (size_t i = 0; i < run_count; i++) {
        RunReader *reader = &merge->readers[i];
        *reader = (RunReader){.run = runs[i], .file_offset = runs[i].start};
        const size_t max_record_size = runs[i].max_word_length + MAX_RECORD_OVERHEAD;
        buffer_reserve(&reader->buffer, max_record_size + merge->read_size);
        move_window(merge, reader, 0);
        max_storage_size += max_record_size + merge->window_size;
        total_length += runs[i].max_word_length;
        max_word_length = size_max(max_word_length, runs[i].max_word_length);
    }
    return (RangeSource){.load_next = merge_next_range,
                         .free = merge_free,
                         .context = merge,
                         .order = order,
                         .max_thread_count =
                             get_long_word_memory_limit(budget) / (total_length + 1),
                         .max_word_count = run_count * (merge->window_size / MIN_RECORD_SIZE + 2) +
                                           merge->min_range_size / MIN_RECORD_SIZE,
                         .max_storage_size = max_storage_size,
                         .max_word_length = max_word_length,
                         .has_duplicates = true};
}
