/* Reads a file through two optional stages: decompression, and conversion to UTF-8. */
#include "stream.h"

#include "file_list.h"
#include "inflate.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

constexpr size_t PREFIX_SIZE = 8 * KIB; /* for detecting the encoding and the file type */
constexpr size_t BUFFERED_READ_SIZE = 64 * KIB;
/* Decompressing a file of this size takes less time than starting threads. */
constexpr size_t SMALL_COMPRESSED_SIZE = 64 * KIB;

void stream_set_error(Stream *stream, char *message) {
    if (!atomic_compare_exchange_strong(&stream->error, &(char *){nullptr}, message))
        free(message);
}

static void set_error_from_errno(Stream *stream) {
    stream_set_error(stream, format_string("%s", strerror(errno)));
}

void stream_open(Stream *stream, const char *path, atomic_uint_least64_t *received_bytes) {
    const bool is_stdin = is_standard_input(path);
    const int fd = is_stdin ? STDIN_FILENO : file_try_open(path, O_RDONLY);
    *stream = (Stream){.file = {.fd = fd, .name = get_display_name(path)},
                       .owns_fd = !is_stdin && fd >= 0,
                       .compressor = compressor_find(path),
                       .received_bytes = received_bytes};
    if (fd < 0 || fstat(fd, &stream->status) < 0) {
        set_error_from_errno(stream);
        return;
    }
    /* An earlier process may have read part of an inherited descriptor. */
    const off_t offset = get_inherited_descriptor(path) < 0 ? 0 : lseek(fd, 0, SEEK_CUR);
    stream->start_offset = stream->read_offset = offset < 0 ? 0 : (uint64_t)offset;
}

void stream_close(Stream *stream) {
    if (stream->decompressor)
        decompressor_free(stream->decompressor);
    free(stream->error);
    if (stream->encoding.name)
        iconv_close(stream->converter);
    if (stream->owns_fd)
        close(stream->file.fd);
    buffer_free(&stream->buffer);
    buffer_free(&stream->converted);
}

/* ---- Reading and decompressing ---- */

static bool is_small_regular_file(const Stream *stream, size_t max_size) {
    return S_ISREG(stream->status.st_mode) && (size_t)stream->status.st_size <= max_size;
}

/* Decompresses a small gzip file into `buffer`. Returns false if a child process must do it. */
static bool decompress_in_memory(Stream *stream) {
    if (strcmp(stream->compressor->program, "gzip") != 0 ||
        !is_small_regular_file(stream, GZIP_MAX_OUTPUT_SIZE / 2))
        return false;
    const size_t size = (size_t)stream->status.st_size;
    Buffer compressed = {};
    /* One more byte is requested, to detect a file that has grown. */
    compressed.size = stream_read_at(stream, buffer_reserve(&compressed, size + 1), size + 1, 0);
    const bool is_decompressed =
        compressed.size == size && gzip_decompress(buffer_as_bytes(&compressed), &stream->buffer);
    buffer_free(&compressed);
    if (is_decompressed) {
        stream->is_at_eof = true;
        stream->unread = buffer_as_bytes(&stream->buffer);
        stream->read_offset = stream->unread.size;
        *stream->received_bytes += stream->unread.size;
    }
    return is_decompressed;
}

static void start_decompressor(Stream *stream, ResourceLimits limits) {
    if (is_small_regular_file(stream, SMALL_COMPRESSED_SIZE))
        limits.threads = 1;
    stream->owns_fd = false;
    char *error =
        decompressor_start(&stream->decompressor, stream->compressor, stream->file.fd, limits);
    if (error) {
        stream_set_error(stream, error);
        stream->is_at_eof = true;
    }
}

/* At the end of the file, sets the error if the decompressor failed or the file was truncated. */
static void check_eof(Stream *stream) {
    if (stream->decompressor) {
        char *error = decompressor_finish(stream->decompressor);
        if (error)
            stream_set_error(stream, error);
    } else if (S_ISREG(stream->status.st_mode) &&
               stream->read_offset < (uint64_t)stream->status.st_size) {
        /* Files in /sys always hold less than their size, so the size must have changed too. */
        struct stat current;
        if (fstat(stream->file.fd, &current) < 0 || current.st_size != stream->status.st_size)
            stream_set_error(stream, format_string("%s", FILE_SHRANK_MESSAGE));
    }
}

/* Returns less than `capacity` only at the end of the file or at an error. */
static size_t read_unbuffered(Stream *stream, uint8_t *destination, size_t capacity) {
    size_t size = 0;
    while (size < capacity && !stream->is_at_eof) {
        const ssize_t result =
            stream->decompressor
                ? decompressor_read(stream->decompressor, destination + size, capacity - size)
                : file_try_read(stream->file.fd, destination + size, capacity - size);
        stream->is_at_eof = result <= 0;
        if (result < 0) {
            set_error_from_errno(stream);
        } else if (result == 0) {
            check_eof(stream);
        } else {
            size += (size_t)result;
            stream->read_offset += (size_t)result;
            *stream->received_bytes += (size_t)result;
        }
    }
    return size;
}

/* Moves `unread` to the start of `buffer`, and extends it by up to `size` bytes. */
static void refill_buffer(Stream *stream, size_t size) {
    Buffer *buffer = &stream->buffer;
    if (stream->is_at_eof)
        return;
    if (stream->unread.size > 0)
        memmove(buffer->data, stream->unread.data, stream->unread.size);
    buffer->size = stream->unread.size;
    buffer->size += read_unbuffered(stream, buffer_reserve(buffer, size), size);
    stream->unread = buffer_as_bytes(buffer);
}

static void consume_unread(Stream *stream, size_t size) {
    stream->unread = bytes_slice(stream->unread, size, stream->unread.size);
}

static bool is_file_consumed(const Stream *stream) {
    return stream->is_at_eof && stream->unread.size == 0;
}

/* ---- Converting ---- */

/* Replaces `converted` with the conversion of up to `max_size` bytes of `unread`. The limit matters
   for a file that was decompressed in memory, which is in `unread` as a whole. */
static void convert_unread(Stream *stream, size_t max_size) {
    Bytes text = bytes_slice(stream->unread, 0, size_min(max_size, stream->unread.size));
    const bool is_last = stream->is_at_eof && text.size == stream->unread.size;
    stream->converted.size = stream->converted_offset = 0;
    stream->conversion_error =
        convert_to_utf8(stream->converter, &text, is_last, &stream->converted);
    consume_unread(stream, (size_t)(text.data - stream->unread.data));
}

/* If conversion has failed, sets the error and discards the bytes from there on. */
static void check_conversion(Stream *stream) {
    const Encoding *encoding = &stream->encoding;
    const char *origin = stream->is_encoding_from_bom ? "its BOM" : "--encoding";
    const uint64_t offset = stream_tell(stream) - stream->start_offset;
    char *error = nullptr;
    if (encoding->needs_bom && !stream->has_bom && stream->read_offset > stream->start_offset) {
        error = format_string("has no byte-order mark (BOM), so give --encoding %s or %s",
                              encoding->unit_size == 2 ? "UTF-16LE" : "UTF-32LE",
                              encoding->unit_size == 2 ? "UTF-16BE" : "UTF-32BE");
        stream->converted.size = 0;
    } else if (stream->conversion_error == EINVAL) {
        error = format_string("ends inside a %s character, at byte offset %" PRIu64 " (by %s)",
                              encoding->name, offset, origin);
    } else if (stream->conversion_error) {
        error = format_string("invalid %s at byte offset %" PRIu64 " (by %s)", encoding->name,
                              offset, origin);
    }
    if (!error)
        return;
    stream_set_error(stream, error);
    stream->is_at_eof = true;
    stream->unread.size = 0;
}

static size_t read_converted(Stream *stream, uint8_t *destination, size_t capacity) {
    const Buffer *converted = &stream->converted;
    check_conversion(stream);
    while (stream->converted_offset == converted->size && !is_file_consumed(stream)) {
        refill_buffer(stream, BUFFERED_READ_SIZE);
        convert_unread(stream, 2 * BUFFERED_READ_SIZE);
        check_conversion(stream);
    }
    const size_t size = size_min(converted->size - stream->converted_offset, capacity);
    memcpy(destination, converted->data + stream->converted_offset, size);
    stream->converted_offset += size;
    stream->is_exhausted = is_file_consumed(stream) && stream->converted_offset == converted->size;
    return size;
}

/* ---- Sequential access ---- */

/* Afterwards `unread` holds at least PREFIX_SIZE bytes, or the rest of the file. */
static void drop_leading_nuls(Stream *stream) {
    for (size_t size;
         (size = encoding_measure_leading_nuls(stream->encoding, stream->unread)) > 0;) {
        consume_unread(stream, size);
        refill_buffer(stream, stream->unread.size == 0 ? BUFFERED_READ_SIZE : PREFIX_SIZE);
    }
}

Bytes stream_start(Stream *stream, StreamOptions options) {
    if (stream->compressor && !decompress_in_memory(stream))
        start_decompressor(stream, options.decompressor_limits);
    refill_buffer(stream, PREFIX_SIZE);
    if (stream->error)
        return (Bytes){};
    if (!stream->is_at_eof && stream->decompressor)
        decompressor_grow_pipe(stream->decompressor);
    else if (!stream->is_at_eof && S_ISFIFO(stream->status.st_mode))
        file_grow_pipe(stream->file);

    Encoding bom_encoding = {};
    const size_t bom_size = encoding_detect_bom(stream->unread, &bom_encoding);
    stream->has_bom = bom_size > 0;
    stream->is_encoding_from_bom = options.obeys_bom && stream->has_bom;
    stream->encoding = stream->is_encoding_from_bom ? bom_encoding : options.encoding;
    if (stream->is_encoding_from_bom) {
        consume_unread(stream, bom_size);
        refill_buffer(stream, bom_size);
    }
    /* The run of NULs in /dev/zero never ends. */
    if (options.drops_leading_nuls && !S_ISCHR(stream->status.st_mode))
        drop_leading_nuls(stream);

    const Bytes prefix = bytes_slice(stream->unread, 0, size_min(stream->unread.size, PREFIX_SIZE));
    if (stream->encoding.name) {
        stream->converter = converter_open(stream->encoding.name, stream->file.name);
        convert_unread(stream, prefix.size);
    }
    return prefix;
}

size_t stream_read(Stream *stream, uint8_t *destination, size_t capacity) {
    if (stream->encoding.name)
        return read_converted(stream, destination, capacity);
    size_t size = size_min(stream->unread.size, capacity);
    memcpy(destination, stream->unread.data, size);
    consume_unread(stream, size);
    size += read_unbuffered(stream, destination + size, capacity - size);
    stream->is_exhausted = is_file_consumed(stream);
    return size;
}

uint64_t stream_tell(const Stream *stream) {
    return stream->read_offset - stream->unread.size;
}

/* ---- Random access ---- */

uint64_t stream_get_seekable_size(const Stream *stream) {
    const bool is_seekable =
        S_ISREG(stream->status.st_mode) && !stream->compressor && !stream->encoding.name;
    return is_seekable ? (uint64_t)stream->status.st_size : 0;
}

size_t stream_read_at(Stream *stream, uint8_t *destination, size_t capacity, uint64_t offset) {
    const ssize_t result = file_try_read_at(stream->file.fd, destination, capacity, offset);
    if (result < 0) {
        set_error_from_errno(stream);
        return 0;
    }
    const size_t size = (size_t)result;
    if (size < capacity && offset + size < stream_get_seekable_size(stream))
        stream_set_error(stream, format_string("%s", FILE_SHRANK_MESSAGE));
    return size;
}

void stream_seek(Stream *stream, uint64_t offset) {
    if (lseek(stream->file.fd, (off_t)offset, SEEK_SET) < 0)
        set_error_from_errno(stream);
    stream->read_offset = offset;
    stream->unread.size = 0;
}
