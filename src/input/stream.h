/* One input file as a sequence of UTF-8 bytes: decompressed, converted, and without its BOM and
   leading NULs. An error does not end the run: it sets `error`, and the text ends there. */
#ifndef WCMR_INPUT_STREAM_H
#define WCMR_INPUT_STREAM_H

#include "encoding.h"
#include "wcmr/system.h"

#include <stdatomic.h>

typedef struct {
    File file;
    struct stat status; /* when it was opened */
    bool owns_fd;
    const Compressor *compressor; /* selected by the path's suffix, or nullptr */
    Decompressor *decompressor;   /* owns the descriptor; nullptr if decompressed in memory */
    _Atomic(char *) error;        /* the first; may be set while earlier text is still buffered */
    bool is_exhausted;            /* stream_read() has returned all text */

    /* The bytes before conversion. In a compressed file, offsets refer to the decompressed data. */
    atomic_uint_least64_t *received_bytes; /* the run's total, increased by sequential reads */
    uint64_t start_offset;                 /* where reading began */
    uint64_t read_offset;                  /* of the next read from the descriptor */
    bool is_at_eof;                        /* the descriptor has no more bytes */
    Buffer buffer;
    Bytes unread; /* the suffix of `buffer` that has been neither returned nor converted */

    Encoding encoding;
    bool has_bom;
    bool is_encoding_from_bom;
    /* Used only if `encoding.name` is set: */
    iconv_t converter;
    int conversion_error; /* of convert_to_utf8(), about the start of `unread` */
    Buffer converted;
    size_t converted_offset; /* of the first byte in `converted` that has not been returned */
} Stream;

/* Initializes `stream` and opens `path`, but reads nothing. Borrows `path` and `received_bytes`. */
void stream_open(Stream *stream, const char *path, atomic_uint_least64_t *received_bytes);

/* Also accepts a zeroed stream that was never opened. */
void stream_close(Stream *stream);

/* Takes ownership of `message`, and keeps it unless an error is set already. Thread-safe. */
void stream_set_error(Stream *stream, char *message);

typedef struct {
    Encoding encoding;
    bool obeys_bom; /* a BOM is removed and overrides `encoding` */
    bool drops_leading_nuls;
    ResourceLimits decompressor_limits;
} StreamOptions;

/* Starts decompression and conversion. Returns up to 8 KiB from the start of the text, before
   conversion, for detecting the file type. They are valid until the first stream_read(). */
Bytes stream_start(Stream *stream, StreamOptions options);

/* Reads up to `capacity` bytes and returns their number. Sets `is_exhausted` with the last byte,
   and returns 0 only if that is set. */
size_t stream_read(Stream *stream, uint8_t *destination, size_t capacity);

/* The offset of the first byte that has been neither returned nor converted. */
uint64_t stream_tell(const Stream *stream);

/* The file's size if the stream is seekable, which means a regular file that needs neither
   decompression nor conversion. Otherwise 0. */
uint64_t stream_get_seekable_size(const Stream *stream);

static inline bool stream_is_seekable(const Stream *stream) {
    return stream_get_seekable_size(stream) > 0;
}

/* As pread() on the underlying file. Returns less than `capacity` only at its end or after an
   error. Thread-safe. */
size_t stream_read_at(Stream *stream, uint8_t *destination, size_t capacity, uint64_t offset);

/* Makes stream_read() continue at `offset`. The stream must be seekable. */
void stream_seek(Stream *stream, uint64_t offset);

#endif
