/* Reads text on demand into a Window, and finds the record boundaries in it. */
#include "window.h"

#include "wcmr/simd.h"

/* The first read extends this far past the target size, so that most chunks need no second one. */
enum { READ_AHEAD_SIZE = 1024 };
enum { MIN_GROWTH_SIZE = 16 * 1024 };

/* ---- Reading ---- */

void window_init(Window *window, ChunkerContext *context) {
    *window = (Window){.context = context};
}

void window_free(Window *window) {
    assert(!window->holds_oversize_lock);
    buffer_free(&window->storage);
}

/* Takes the oversize lock if the window is about to hold `size` bytes and that requires it. */
static void lock_if_oversized(Window *window, size_t size) {
    const InputBudget *budget = window->context->budget;
    if (size <= 2 * budget->chunk_size + budget->oversize_threshold || window->holds_oversize_lock)
        return;
    /* It would deadlock to hold the lock while waiting for an earlier slice that needs it. So wait
       for those slices first, by submitting an empty slice with the identity transform. */
    if (window->pending_scan)
        prefix_scan_submit(window->pending_scan, window->file_offset, 0,
                           (DepthTransform){.factor = 1});
    pthread_mutex_lock(&window->context->oversize_lock);
    window->holds_oversize_lock = true;
}

void window_release(Window *window) {
    if (window->holds_oversize_lock) {
        buffer_free(&window->storage);
        window->holds_oversize_lock = false;
        pthread_mutex_unlock(&window->context->oversize_lock);
    }
}

/* Starts a chunk whose text is a copy of `carry`, at an address that is congruent to `file_offset`
   modulo BLOCK_SIZE. Otherwise read() copies several times slower on some CPUs. */
static void start_chunk(Window *window, Stream *stream, const Layout *layout, uint64_t file_offset,
                        size_t target_size, Bytes carry) {
    window->stream = stream;
    window->layout = layout;
    window->file_offset = file_offset;
    window->target_size = target_size;
    lock_if_oversized(window, carry.size);
    Buffer *storage = &window->storage;
    storage->size = 0;
    const uintptr_t address = (uintptr_t)buffer_reserve(
        storage, BLOCK_SIZE + size_max(carry.size, target_size + READ_AHEAD_SIZE));
    const size_t text_start = (file_offset - address) % BLOCK_SIZE;
    storage->size = text_start;
    buffer_append(storage, carry.data, carry.size);
    window->text = (Bytes){storage->data + text_start, carry.size};
}

void window_open(Window *window, Stream *stream, const Layout *layout, Bytes carry) {
    start_chunk(window, stream, layout, stream_tell(stream) - carry.size,
                window->context->budget->chunk_size, carry);
    window->is_slice = false;
    window->is_at_eof = stream->is_exhausted;
}

/* Appends to `text`: first up to the target size, and then in geometrically growing steps. Returns
   false at the end of the stream, or once the last record must exceed the size limit. */
static bool extend_text(Window *window) {
    const size_t chunk_size = window->context->budget->chunk_size;
    const size_t target_size = window->target_size;
    const size_t size = window->text.size;
    if (window->is_at_eof || size > target_size + window->context->options->size_limit + 1)
        return false;
    const size_t step =
        size <= target_size
            ? target_size - size + size_min(READ_AHEAD_SIZE, chunk_size / 4)
            : size_min(size_max((size - target_size) / 4, MIN_GROWTH_SIZE), chunk_size);
    lock_if_oversized(window, size + step);

    Stream *stream = window->stream;
    uint8_t *destination = buffer_reserve(&window->storage, step);
    const size_t read_size =
        window->is_slice ? stream_read_at(stream, destination, step, window->file_offset + size)
                         : stream_read(stream, destination, step);
    window->is_at_eof = window->is_slice ? read_size < step : stream->is_exhausted;
    window->storage.size += read_size;
    window->text = (Bytes){destination - size, size + read_size};
    return true;
}

/* ---- Finding record boundaries ---- */

/* As strpbrk(): returns the offset of the first byte of `text` from `offset` on that is in `set`,
   or else an offset of at least `text.size`. */
static ALWAYS_INLINE size_t find_first_of_with(Kernel kernel, const CharSet *set, Bytes text,
                                               size_t offset) {
    for (; offset < text.size; offset += BLOCK_SIZE) {
        const uint64_t matches =
            block_match_set(kernel, text.data + offset, set->ascii, set->by_low_nibble);
        if (matches)
            return offset + mask_find_lowest(matches);
    }
    return offset;
}
COMPILE_KERNELS(size_t, find_first_of, (const CharSet *set, Bytes text, size_t offset), set, text,
                offset);

/* As window_skip_past_terminator(), for the bytes in `set`. */
static size_t skip_past_first_of(Window *window, const CharSet *set, size_t start, size_t bound) {
    for (;;) {
        const Bytes text = bytes_slice(window->text, 0, size_min(window->text.size, bound));
        const size_t match = find_first_of[active_kernel](set, text, start);
        if (match < text.size)
            return match + 1;
        start = size_max(start, text.size);
        if (text.size == bound || !extend_text(window))
            return text.size;
    }
}

size_t window_skip_past_terminator(Window *window, size_t start, size_t bound) {
    return skip_past_first_of(window, &window->context->terminators, start, bound);
}

static bool is_terminator_at(const Window *window, size_t offset) {
    return window->context->terminators.ascii[window->text.data[offset]];
}

size_t window_find_last_line_end(const Window *window, size_t start, size_t bound) {
    size_t end = size_min(window->text.size, bound);
    while (end > start && !is_terminator_at(window, end - 1))
        end--;
    return end;
}

/* The transform of the complete lines in [`start`, `end`). */
static DepthTransform scan_lines(const Window *window, size_t start, size_t end) {
    return window->layout->scan_nesting(window->layout, bytes_slice(window->text, start, end));
}

/* Returns the first record boundary at or after `offset`, which starts a line at `depth`. Only a
   line with a closing byte can end the record, so each step advances to the end of the next one. */
static size_t skip_to_depth_zero(Window *window, size_t offset, int64_t depth, size_t bound) {
    while (depth > 0) {
        const size_t after_closing_byte =
            skip_past_first_of(window, &window->layout->closing_bytes, offset, bound);
        const size_t line_end = window_skip_past_terminator(window, after_closing_byte, bound);
        if (line_end == offset)
            break;
        depth = depth_transform_apply(scan_lines(window, offset, line_end), depth);
        offset = line_end;
    }
    return offset;
}

size_t window_find_record_end(Window *window, WindowRange lines, size_t bound) {
    if (!layout_tracks_depth(window->layout))
        return lines.end;
    const int64_t depth = depth_transform_apply(scan_lines(window, lines.start, lines.end), 0);
    return skip_to_depth_zero(window, lines.end, depth, bound);
}

size_t window_find_overlong_record(Window *window, WindowRange records) {
    const size_t size_limit = window->context->options->size_limit;
    for (size_t start = records.start; records.end - start > size_limit;) {
        const WindowRange line = {start, window_skip_past_terminator(window, start, records.end)};
        const size_t end = window_find_record_end(window, line, records.end);
        if (end - start - is_terminator_at(window, end - 1) > size_limit)
            return start;
        start = end;
    }
    return records.end;
}

WindowRange window_read_slice(Window *window, Stream *stream, const Layout *layout,
                              uint64_t file_offset, size_t size, PrefixScan *scan) {
    start_chunk(window, stream, layout, file_offset, size, (Bytes){});
    window->is_slice = true;
    window->is_at_eof = false;
    window->pending_scan = layout_tracks_depth(layout) ? scan : nullptr;

    /* [`start`, `end`) holds the lines that start in the slice. */
    size_t start = window_skip_past_terminator(window, 0, size + 1);
    size_t end = start > size ? start : window_skip_past_terminator(window, size, SIZE_MAX);
    if (!window->pending_scan)
        return (WindowRange){start, end};

    /* Either offset may lie inside a record, and then moves to that record's end. */
    const DepthTransform transform = scan_lines(window, start, end);
    const int64_t depth = prefix_scan_submit(scan, file_offset, size, transform);
    window->pending_scan = nullptr;
    start = skip_to_depth_zero(window, start, depth, end);
    if (start < end)
        end = skip_to_depth_zero(window, end, depth_transform_apply(transform, depth), SIZE_MAX);
    return (WindowRange){start, end};
}
