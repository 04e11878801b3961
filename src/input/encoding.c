/* Detects encodings, and wraps iconv to hide the differences between its implementations. */
#include "encoding.h"

#include "wcmr/input.h"

#include <ctype.h>
#include <errno.h>

/* glibc loops or garbles text if a byte that yields several characters meets the end of the output
   or of its internal buffer of 16,000 characters. So each call of iconv() gets at most
   MAX_ICONV_INPUT_SIZE bytes, and MAX_EXPANSION bytes of output space for each. */
enum { MAX_ICONV_INPUT_SIZE = 2048, MAX_EXPANSION = 4 * UTF8_MAX_SIZE };

static bool try_open_converter(const char *encoding_name, iconv_t *converter) {
    *converter = iconv_open("UTF-8", encoding_name);
    const bool is_open = (intptr_t)*converter != -1;
#ifdef ICONV_SET_ILSEQ_INVALID /* or macOS and FreeBSD write ? for what they cannot convert */
    if (is_open)
        iconvctl(*converter, ICONV_SET_ILSEQ_INVALID, &(int){1});
#endif
    return is_open;
}

iconv_t converter_open(const char *encoding_name, const char *file_name) {
    iconv_t converter;
    if (!try_open_converter(encoding_name, &converter))
        fail(file_name, "cannot convert from %s: %s", encoding_name, strerror(errno));
    return converter;
}

/* Converts up to `size` bytes of `*text`, and returns 0 or errno. A `size` of 0 flushes any
   character that the converter has buffered. */
static int call_iconv(iconv_t converter, Bytes *text, size_t size, Buffer *output) {
    size_t free_space = (size + 1) * MAX_EXPANSION;
    char *from = (char *)text->data;
    char *to = buffer_reserve(output, free_space);
    const size_t result = iconv(converter, size > 0 ? &from : nullptr, &size, &to, &free_space);
    *text = bytes_slice(*text, (size_t)((uint8_t *)from - text->data), text->size);
    output->size = (size_t)((uint8_t *)to - output->data);
    return result == (size_t)-1 ? errno : 0;
}

int convert_to_utf8(iconv_t converter, Bytes *text, bool is_last, Buffer *output) {
    while (text->size > 0) {
        const size_t size = size_min(text->size, MAX_ICONV_INPUT_SIZE);
        const bool reaches_end = size == text->size;
        const int error = call_iconv(converter, text, size, output);
        if (error && error != EINVAL) /* macOS has several error numbers for invalid text */
            return EILSEQ;
        if (error == EINVAL && reaches_end)
            return is_last ? error : 0;
    }
    return is_last ? call_iconv(converter, text, 0, output) : 0;
}

/* The size of `text` in UTF-8, or SIZE_MAX if it is invalid. */
static size_t measure_converted_size(const char *encoding_name, Bytes text) {
    iconv_t converter = converter_open(encoding_name, "--encoding");
    Buffer output = {};
    const size_t size = convert_to_utf8(converter, &text, true, &output) ? SIZE_MAX : output.size;
    buffer_free(&output);
    iconv_close(converter);
    return size;
}

/* iconv cannot be queried for an encoding's properties, so they are found by converting samples. */
bool encoding_find(const char *name, Encoding *encoding) {
    iconv_t converter;
    /* To iconv, a name without letters or digits means the locale's encoding. */
    if (!isalnum((unsigned char)*name) || !try_open_converter(name, &converter))
        return false;
    iconv_close(converter);
    const size_t nul_count = measure_converted_size(name, (Bytes){(const uint8_t[4]){}, 4});
    const size_t unit_size = nul_count == 1 || nul_count == 2 ? 4 / nul_count : 1;
    /* A converter that consumes a BOM without output has no fixed byte order. */
    const Bytes bom = {(const uint8_t *)"\0\0\xFE\xFF" + 4 - unit_size, unit_size};
    *encoding = (Encoding){.name = name,
                           .unit_size = unit_size,
                           .needs_bom = unit_size > 1 && measure_converted_size(name, bom) == 0};
    return true;
}

bool encoding_is_known(const char *name) {
    return encoding_find(name, &(Encoding){});
}

size_t encoding_detect_bom(Bytes text, Encoding *encoding) {
    /* UTF-32 comes first, since the BOM of UTF-16LE is a prefix of that of UTF-32LE. */
    static const struct {
        char bytes[4];
        size_t size;
        Encoding encoding;
    } boms[] = {
        {UTF8_BOM, 3, {nullptr, 1, false}},
        {{'\xFF', '\xFE', 0, 0}, 4, {"UTF-32LE", 4, false}},
        {{0, 0, '\xFE', '\xFF'}, 4, {"UTF-32BE", 4, false}},
        {"\xFF\xFE", 2, {"UTF-16LE", 2, false}},
        {"\xFE\xFF", 2, {"UTF-16BE", 2, false}},
    };
    for (size_t i = 0; i < LENGTH_OF(boms); i++) {
        if (bytes_start_with(text, (Bytes){(const uint8_t *)boms[i].bytes, boms[i].size})) {
            *encoding = boms[i].encoding;
            return boms[i].size;
        }
    }
    return 0;
}

bool encoding_has_nul(Encoding encoding, Bytes text) {
    if (encoding.unit_size <= 1)
        return memchr(text.data, 0, text.size);
    for (size_t offset = 0; offset + encoding.unit_size <= text.size; offset += encoding.unit_size)
        if (memcmp(text.data + offset, "\0\0\0", encoding.unit_size) == 0)
            return true;
    return false;
}

size_t encoding_measure_leading_nuls(Encoding encoding, Bytes text) {
    /* A sparse file may start with gigabytes of NULs, which memcmp() scans fastest. */
    const bool is_all_nul =
        text.size > 0 && text.data[0] == 0 && memcmp(text.data, text.data + 1, text.size - 1) == 0;
    size_t size = is_all_nul ? text.size : 0;
    while (size < text.size && text.data[size] == 0)
        size++;
    return size - size % size_max(encoding.unit_size, 1);
}
