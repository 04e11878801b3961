/* Byte strings, which need not be NUL-terminated or valid UTF-8. */
#ifndef WCMR_BASE_BYTES_H
#define WCMR_BASE_BYTES_H

#include "wcmr/base/common.h"

/* A borrowed view of a byte string. */
typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

/* An owned, growable byte string. The zero value is empty. */
typedef struct {
    uint8_t *data;
    size_t size;
    size_t capacity;
} Buffer;

/* Ensures a capacity of at least `min_capacity` bytes. May move the data. */
void buffer_grow(Buffer *buffer, size_t min_capacity);
void buffer_append(Buffer *buffer, const void *data, size_t size);
void buffer_free(Buffer *buffer);

/* Ensures capacity for `extra` more bytes, and returns the end of the contents, where the caller
   writes them before it increases `size`. May move the data. */
static inline void *buffer_reserve(Buffer *buffer, size_t extra) {
    if (!buffer->data || buffer->capacity - buffer->size < extra)
        buffer_grow(buffer, buffer->size + extra);
    return buffer->data + buffer->size;
}

static inline Bytes buffer_as_bytes(const Buffer *buffer) {
    return (Bytes){buffer->data, buffer->size};
}

static inline Bytes bytes_from_string(const char *string) {
    return (Bytes){(const uint8_t *)string, strlen(string)};
}

static inline Bytes bytes_slice(Bytes bytes, size_t start, size_t end) {
    return (Bytes){bytes.data + start, end - start};
}

static inline bool bytes_start_with(Bytes bytes, Bytes prefix) {
    return bytes.size >= prefix.size && memcmp(bytes.data, prefix.data, prefix.size) == 0;
}

static inline bool is_line_terminator(uint8_t byte) {
    return byte == '\n' || byte == '\r';
}

/* Returns the offset of the first LF or CR at or after `offset`, or `text.size` if there is none.
   `offset` may exceed `text.size`, and `text` needs no padding. */
size_t bytes_find_line_end(Bytes text, size_t offset);

#endif
