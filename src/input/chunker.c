/* Chooses where each chunk ends, and switches between sequential reading and slices. */
#include "chunker.h"

void chunker_init(Chunker *chunker, const ChunkerContext *context) {
    *chunker = (Chunker){.context = context};
    pthread_mutex_init(&chunker->line_scan.lock, nullptr);
    pthread_mutex_init(&chunker->depth_scan.lock, nullptr);
}

void chunker_free(Chunker *chunker) {
    stream_close(&chunker->stream);
    if (chunker->layout)
        chunker->layout->release(chunker->layout);
    buffer_free(&chunker->carry);
    pthread_mutex_destroy(&chunker->line_scan.lock);
    pthread_mutex_destroy(&chunker->depth_scan.lock);
}

/* Whether the byte before `offset` in the window is a CR. In a slice, `offset` is 0 only after a
   read error, and reading `chunker->is_after_cr` would be a data race. */
static bool is_preceded_by_cr(const Chunker *chunker, const Window *window, size_t offset) {
    if (offset > 0)
        return window->text.data[offset - 1] == '\r';
    return !window->is_slice && chunker->is_after_cr;
}

/* Makes `records` the text of the chunk, up to the first that exceeds the size limit. That one sets
   `claim->error`, or the stream's error if the format has no line numbers. */
static void set_chunk_text(Chunker *chunker, ChunkClaim *claim, WindowRange records) {
    const InputOptions *options = chunker->context->options;
    const Layout *layout = chunker->layout;
    Window *window = &claim->window;
    const size_t valid_end = window_find_overlong_record(window, records);
    if (valid_end < records.end && !options->has_line_records)
        stream_set_error(
            &chunker->stream,
            format_string("holds over %zu MiB without an ASCII delimiter, which is the limit",
                          options->size_limit / MIB));
    else if (valid_end < records.end)
        claim->error = format_string("the record is over %zu MiB, which is the limit%s",
                                     options->size_limit / MIB,
                                     layout_tracks_depth(layout) ? layout->advice : "");
    claim->chunk.text = bytes_slice(window->text, records.start, valid_end);
    claim->chunk.layout = layout;
    claim->chunk.follows_cr = is_preceded_by_cr(chunker, window, records.start);
    claim->file_offset = window->file_offset + records.start;
}

/* ---- Slices. A slice is read from one byte early, to see whether a record starts at its first
   byte. Its file offset is that of the extra byte. ---- */

static void start_slicing(Chunker *chunker, uint64_t record_offset) {
    chunker->is_slicing = true;
    chunker->next_slice_offset = chunker->depth_scan.position = record_offset - 1;
    buffer_free(&chunker->carry);
}

static bool claim_slice(Chunker *chunker, ChunkClaim *claim) {
    const uint64_t last_byte_offset = stream_get_seekable_size(&chunker->stream) - 1;
    claim->file_offset = chunker->next_slice_offset;
    claim->slice_size =
        size_min(last_byte_offset - claim->file_offset, chunker->context->budget->chunk_size);
    chunker->next_slice_offset += claim->slice_size;
    return claim->slice_size > 0;
}

void chunker_load_slice(Chunker *chunker, ChunkClaim *claim) {
    Window *window = &claim->window;
    const WindowRange records =
        window_read_slice(window, &chunker->stream, chunker->layout, claim->file_offset,
                          claim->slice_size, &chunker->depth_scan);
    set_chunk_text(chunker, claim, records);
    const uint64_t end_offset = window->file_offset + records.end;
    if (records.start < records.end && !claim->error &&
        end_offset >= stream_get_seekable_size(&chunker->stream)) {
        chunker->is_last_record_at_eof = window->is_at_eof && records.end == window->text.size;
        chunker->is_after_cr = is_preceded_by_cr(chunker, window, records.end);
        chunker->last_record_end = end_offset;
    }
}

/* Returns to sequential reading after the last slice. The file may have grown, and the next process
   that reads standard input should find its offset at the end. */
static void stop_slicing(Chunker *chunker) {
    chunker->is_slicing = false;
    stream_seek(&chunker->stream, chunker->last_record_end);
    chunker->stream.is_exhausted = chunker->is_last_record_at_eof;
}

/* ---- Sequential chunks ---- */

/* Returns the offset after the first terminator from the target size on, or the size of the text if
   the window reaches the end of the stream. */
static size_t read_to_target(Window *window) {
    const size_t end = window_skip_past_terminator(window, window->target_size, SIZE_MAX);
    return window->is_at_eof ? window->text.size : end;
}

/* Calls the format's detector with twice as much text each time, until it decides. */
static FileHeader detect_file_header(Window *window) {
    const InputOptions *options = window->context->options;
    const Stream *stream = window->stream;
    for (;;) {
        const size_t end = read_to_target(window);
        const size_t valid_end = window_find_overlong_record(window, (WindowRange){0, end});
        FileHeader header = {.lines = bytes_slice(window->text, 0, valid_end),
                             .is_last_attempt = window->is_at_eof || end > options->size_limit,
                             .has_utf16_bom =
                                 stream->is_encoding_from_bom && stream->encoding.unit_size == 2};
        if (options->detect_layout(options->detector_context, &header))
            return header;
        assert(!header.is_last_attempt);
        window->target_size = size_min(2 * end, options->size_limit);
    }
}

/* Returns the end of a chunk that starts at `start`, where the record exceeds the size limit.
   `lines_end` is the end of the whole lines within that limit. The chunk is the record's first line
   alone, which the parser skips as unclosed. If the record starts within the previous such record,
   the chunk extends to `lines_end`, or else each line could cost a scan up to the limit. */
static size_t cut_unclosed_record(Chunker *chunker, Window *window, size_t start,
                                  size_t lines_end) {
    if (lines_end > start && chunker->unclosed_size > start)
        return lines_end;
    chunker->unclosed_size = lines_end;
    return window_skip_past_terminator(window, start, SIZE_MAX);
}

/* Returns the end of the chunk that starts at `start`, for a layout with find_last_boundary(). The
   window doubles until it holds a boundary, so the total time is linear. The hook never sees more
   than the size limit, so whether a record exceeds it does not depend on the chunk size. */
static size_t find_parsed_boundary(Chunker *chunker, Window *window, size_t start) {
    const Layout *layout = chunker->layout;
    const size_t size_limit = chunker->context->options->size_limit;
    for (;;) {
        window->target_size =
            size_min(size_max(window->target_size, 2 * window->text.size), start + size_limit);
        read_to_target(window);
        const bool exceeds_limit = window->text.size - start > size_limit;
        if (window->is_at_eof && !exceeds_limit)
            return window->text.size;
        const size_t lines_end = window_find_last_line_end(window, start, start + size_limit + 1);
        const Bytes lines = bytes_slice(window->text, start, lines_end);
        const size_t boundary = lines.size > 0 ? layout->find_last_boundary(layout, lines) : 0;
        if (boundary > 0)
            return start + boundary;
        if (exceeds_limit)
            return cut_unclosed_record(chunker, window, start, lines_end);
    }
}

/* Returns the end of the chunk that starts at `start`. */
static size_t find_chunk_end(Chunker *chunker, Window *window, size_t start) {
    if (layout_parses_boundaries(chunker->layout))
        return find_parsed_boundary(chunker, window, start);
    size_t end = read_to_target(window);
    if (!window->is_at_eof)
        end = window_find_record_end(window, (WindowRange){start, end}, SIZE_MAX);
    return window->is_at_eof ? window->text.size : end;
}

/* Decides how the text from the offset `end` in `claim->window` on will be read. */
static void prepare_next_chunk(Chunker *chunker, const ChunkClaim *claim, size_t end) {
    const Window *window = &claim->window;
    const uint64_t end_offset = window->file_offset + end;
    const bool has_several_more_chunks = end_offset + chunker->context->budget->chunk_size <
                                         stream_get_seekable_size(&chunker->stream);
    chunker->unclosed_size -= size_min(chunker->unclosed_size, end);
    chunker->is_after_cr = is_preceded_by_cr(chunker, window, end);
    chunker->carry.size = 0;
    if (window->holds_oversize_lock)
        buffer_free(&chunker->carry);
    if (claim->error || (window->is_at_eof && end == window->text.size))
        chunker->stream.is_exhausted = true;
    else if (has_several_more_chunks && !layout_parses_boundaries(chunker->layout))
        start_slicing(chunker, end_offset);
    else
        buffer_append(&chunker->carry, window->text.data + end, window->text.size - end);
}

static void read_sequential_chunk(Chunker *chunker, ChunkClaim *claim) {
    const InputOptions *options = chunker->context->options;
    Window *window = &claim->window;
    claim->slice_size = 0;
    window_open(window, &chunker->stream, chunker->layout, buffer_as_bytes(&chunker->carry));
    FileHeader header = {};
    if (chunker->chunk_count == 0) {
        if (options->detect_layout)
            header = detect_file_header(window);
        chunker->text_offset = window->file_offset;
        window->layout = chunker->layout = header.layout;
        claim->error = header.error;
    }
    const size_t end = header.error ? header.start : find_chunk_end(chunker, window, header.start);
    set_chunk_text(chunker, claim, (WindowRange){header.start, end});
    claim->untrimmed_size = claim->chunk.text.size;
    prepare_next_chunk(chunker, claim, end);
}

bool chunker_claim(Chunker *chunker, ChunkClaim *claim) {
    if (chunker->is_slicing && chunker->last_record_end > 0)
        stop_slicing(chunker);
    if (chunker->is_slicing) {
        if (!claim_slice(chunker, claim))
            return false;
    } else {
        if (chunker->stream.is_exhausted && chunker->carry.size == 0)
            return false;
        read_sequential_chunk(chunker, claim);
    }
    claim->chunk.index = chunker->chunk_count++;
    return true;
}

void chunker_count_lines(Chunker *chunker, ChunkClaim *claim) {
    if (!chunker->context->options->has_line_records || stream_is_seekable(&chunker->stream))
        return;
    /* In the first chunk's window, the file's header precedes the text. */
    const Chunk *chunk = &claim->chunk;
    const uint8_t *const window_start = claim->window.text.data;
    LineCounter header = {};
    line_counter_add(&header, (Bytes){window_start, (size_t)(chunk->text.data - window_start)});
    LineCounter total = {header.terminator_count, chunk->follows_cr};
    line_counter_add(&total, (Bytes){chunk->text.data, claim->untrimmed_size});

    const DepthTransform addition = {.factor = 1, .offset = (int64_t)total.terminator_count};
    const int64_t earlier_count =
        prefix_scan_submit(&chunker->line_scan, chunk->index, 1, addition);
    claim->line_counter =
        (LineCounter){(uint64_t)earlier_count + header.terminator_count, chunk->follows_cr};
}

/* ---- A stream error truncates the text at any byte. The record that it cuts must not be reported
   as malformed. ---- */

/* The offset after the last complete record of `text`, or 0 if there is none. */
static size_t find_last_record_end(const Layout *layout, Bytes text) {
    size_t end = 0;
    int64_t depth = 0;
    for (size_t start = 0, next; (next = bytes_find_line_end(text, start) + 1) <= text.size;
         start = next) {
        if (layout_tracks_depth(layout))
            depth = depth_transform_apply(
                layout->scan_nesting(layout, bytes_slice(text, start, next)), depth);
        if (depth <= 0) {
            end = next;
            depth = 0;
        }
    }
    return layout_parses_boundaries(layout) && end > 0
               ? layout->find_last_boundary(layout, bytes_slice(text, 0, end))
               : end;
}

static void drop_claim_error(ChunkClaim *claim) {
    free(claim->error);
    claim->error = nullptr;
}

/* Removes the incomplete last record from the text, or an error about an incomplete line. */
static void drop_incomplete_record(ChunkClaim *claim) {
    Bytes *text = &claim->chunk.text;
    if (!claim->error) {
        text->size = find_last_record_end(claim->chunk.layout, *text);
        return;
    }
    /* The record with the error follows the text in the window. */
    const size_t record_start = (size_t)(text->data - claim->window.text.data) + text->size;
    if (bytes_find_line_end(claim->window.text, record_start) == claim->window.text.size)
        drop_claim_error(claim);
}

bool chunker_apply_stream_error(const Chunker *chunker, ChunkClaim *claim) {
    const Stream *stream = &chunker->stream;
    if (!stream->error)
        return true;
    if (stream_is_seekable(stream) || !chunker->context->options->has_line_records) {
        claim->chunk.text.size = 0;
        drop_claim_error(claim);
        return false;
    }
    if (stream->is_exhausted)
        drop_incomplete_record(claim);
    return true;
}
