/* A reader's buffer for one chunk, and the search for record boundaries in it. The window starts at
   a fixed offset in the file, and grows on demand until it holds the end of the last record. */
#ifndef WCMR_INPUT_WINDOW_H
#define WCMR_INPUT_WINDOW_H

#include "prefix_scan.h"
#include "stream.h"
#include "wcmr/input.h"

/* What the windows and chunkers of all files share. */
typedef struct {
    const InputOptions *options;
    const InputBudget *budget;
    CharSet terminators; /* the bytes that can end a record: CR and LF, or the word delimiters */
    /* Held by the one window that may be oversized, which bounds the memory for long records. */
    pthread_mutex_t oversize_lock;
} ChunkerContext;

/* Whether only parsing finds record boundaries, so that the file cannot be read in slices. */
static inline bool layout_parses_boundaries(const Layout *layout) {
    return layout && layout->find_last_boundary;
}

/* Whether the nesting depth determines which line terminators end a record. */
static inline bool layout_tracks_depth(const Layout *layout) {
    return layout && layout->scan_nesting && !layout_parses_boundaries(layout);
}

typedef struct {
    ChunkerContext *context;
    Buffer storage; /* reused from chunk to chunk; `text` is its suffix */
    bool holds_oversize_lock;

    /* The current chunk: */
    Stream *stream;
    const Layout *layout;     /* or nullptr */
    uint64_t file_offset;     /* of `text` */
    Bytes text;               /* all that has been read; any call that reads may move it */
    size_t target_size;       /* the last record starts at this offset in `text` at the latest */
    bool is_slice;            /* read with stream_read_at() rather than stream_read() */
    bool is_at_eof;           /* `text` reaches the end of the stream */
    PrefixScan *pending_scan; /* in which later slices wait for this one, or nullptr */
} Window;

/* Offsets in `Window.text`. */
typedef struct {
    size_t start;
    size_t end;
} WindowRange;

void window_init(Window *window, ChunkerContext *context);
void window_free(Window *window);

/* Starts a chunk at the current position of `stream`, after a copy of `carry`, which are the last
   bytes that were read from it. */
void window_open(Window *window, Stream *stream, const Layout *layout, Bytes carry);

/* Starts a chunk at `file_offset`, and reads the records that start at the offsets 1 to `size`
   from there. Returns their range, which may be empty. If `layout` tracks the depth, blocks until
   all earlier slices have contributed to `scan`. */
WindowRange window_read_slice(Window *window, Stream *stream, const Layout *layout,
                              uint64_t file_offset, size_t size, PrefixScan *scan);

/* If the window is oversized, frees its storage and releases the oversize lock. Call it in the
   thread that read the chunk, once the text is no longer needed. */
void window_release(Window *window);

/* The next two calls read as much as they need, and return an offset of at most `bound`. They
   return `text.size` if the stream ends, or once the last record must exceed the size limit. */

/* Returns the offset after the first terminator at or after `start`. */
size_t window_skip_past_terminator(Window *window, size_t start, size_t bound);

/* Returns the first record boundary at or after `lines.end`. `lines` are complete lines that have
   been read, and start at a record boundary. */
size_t window_find_record_end(Window *window, WindowRange lines, size_t bound);

/* Returns the offset after the last terminator that has been read in [`start`, `bound`), or `start`
   if there is none. */
size_t window_find_last_line_end(const Window *window, size_t start, size_t bound);

/* Returns the offset of the first of `records` that exceeds the size limit, or `records.end`. */
size_t window_find_overlong_record(Window *window, WindowRange records);

#endif
