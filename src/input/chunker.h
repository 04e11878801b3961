/* Cuts one stream into chunks of whole records. A chunk extends from its target size to the end of
   the record that it is then in.

   The first chunk, and every chunk of a stream that is not seekable, is read sequentially, by one
   thread at a time. The rest of a seekable file is divided into slices: byte ranges of the target
   size, which threads read in parallel. As with Hadoop's input splits, a record belongs to the
   slice in which it starts. */
#ifndef WCMR_INPUT_CHUNKER_H
#define WCMR_INPUT_CHUNKER_H

#include "window.h"

typedef struct Chunker {
    const ChunkerContext *context;
    Stream stream;
    Layout *layout;       /* owned; or nullptr */
    uint64_t text_offset; /* in the file, of the first byte after any BOM and leading NULs */
    uint64_t chunk_count; /* claimed so far */
    bool is_after_cr;     /* the last sequential chunk, or the file's last slice, ended in a CR */

    /* While reading sequentially: */
    Buffer carry;         /* what was read past the end of the last chunk */
    size_t unclosed_size; /* bytes of `carry` inside a record that was skipped as too long */

    /* Of the line terminators, by chunk index. Used only if the stream cannot be re-read. */
    PrefixScan line_scan;

    /* While handing out slices: */
    bool is_slicing;
    uint64_t next_slice_offset;
    atomic_uint_least64_t last_record_end; /* a file offset; 0 until that record has been read */
    bool is_last_record_at_eof;            /* published by the store to `last_record_end` */
    PrefixScan depth_scan;                 /* of the nesting depth, by file offset */
} Chunker;

/* The chunk that one reader holds, with the state that Chunk does not expose. */
typedef struct {
    Chunk chunk;
    Window window;            /* owns `chunk.text` */
    uint64_t file_offset;     /* of `chunk.text`, or of the slice until it is loaded */
    size_t slice_size;        /* 0 for a sequential chunk */
    LineCounter line_counter; /* up to `chunk.text`; used only if the stream cannot be re-read */
    size_t untrimmed_size;    /* of a sequential `chunk.text` before chunker_apply_stream_error() */
    char *error;              /* about the record after `chunk.text`; the caller frees it */
} ChunkClaim;

/* The caller then opens and starts `chunker->stream`. */
void chunker_init(Chunker *chunker, const ChunkerContext *context);
void chunker_free(Chunker *chunker);

/* Claims the next chunk. Reads it if it is sequential; otherwise sets `claim->slice_size`, and the
   caller must call chunker_load_slice(). Returns false if no chunk remains, though the thread that
   loads the last slice must call again, since the file may have grown. Not thread-safe. */
bool chunker_claim(Chunker *chunker, ChunkClaim *claim);

/* Reads a claimed slice. Thread-safe, also concurrently with chunker_claim(). */
void chunker_load_slice(Chunker *chunker, ChunkClaim *claim);

/* Sets `claim->line_counter` if the stream needs it. Call it for every sequential chunk, and take
   no lock between chunker_claim() and this call: it blocks until all earlier chunks have been
   counted. Thread-safe, also concurrently with chunker_claim(). */
void chunker_count_lines(Chunker *chunker, ChunkClaim *claim);

/* Removes from the chunk just read what a stream error has made unreliable. Complete records before
   the error remain, so that the first error in the text is reported whatever the chunk size.
   Returns false if no more of the file may be read. For a sequential chunk, call it before the next
   chunker_claim(). */
bool chunker_apply_stream_error(const Chunker *chunker, ChunkClaim *claim);

#endif
