/* Buffer growth and the search for line terminators. */
#include "wcmr/base.h"

void buffer_grow(Buffer *buffer, size_t min_capacity) {
    buffer->data = array_grow(buffer->data, &buffer->capacity, min_capacity, 1);
}

void buffer_append(Buffer *buffer, const void *data, size_t size) {
    void *end = buffer_reserve(buffer, size);
    if (size > 0)
        memcpy(end, data, size);
    buffer->size += size;
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){};
}

/* The simd module depends on this one, so this uses the compiler's vector types directly. */
size_t bytes_find_line_end(Bytes text, size_t offset) {
    typedef uint8_t Uint8x16 __attribute__((vector_size(16)));
    typedef uint64_t Uint64x2 __attribute__((vector_size(16)));
    for (Uint8x16 bytes; offset + sizeof bytes <= text.size; offset += sizeof bytes) {
        memcpy(&bytes, text.data + offset, sizeof bytes);
        const Uint64x2 matches = (Uint64x2)((bytes == '\n') | (bytes == '\r'));
        if (matches[0])
            return offset + (size_t)__builtin_ctzll(matches[0]) / 8;
        if (matches[1])
            return offset + 8 + (size_t)__builtin_ctzll(matches[1]) / 8;
    }
    while (offset < text.size && !is_line_terminator(text.data[offset]))
        offset++;
    return size_min(offset, text.size);
}
