/* Decodes the escapes of JSON strings. All values of a batch are decoded in one pass, because a
   loop over each string's escapes would end in a mispredicted branch. */
#include "json.h"

constexpr uint32_t UNICODE_ESCAPE_SIZE = sizeof "\\uFFFF" - 1;

/* These two tables store each value plus 1, so that 0 marks an invalid byte. */
/* clang-format off */
static const uint8_t hex_digits[256] = {['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
                                        ['A'] = 11, 12, 13, 14, 15, 16,
                                        ['a'] = 11, 12, 13, 14, 15, 16};
/* clang-format on */
static const uint8_t short_escapes[256] = {['"'] = '"' + 1,  ['\\'] = '\\' + 1, ['/'] = '/' + 1,
                                           ['b'] = '\b' + 1, ['f'] = '\f' + 1,  ['n'] = '\n' + 1,
                                           ['r'] = '\r' + 1, ['t'] = '\t' + 1};

/* Returns the UTF-16 code unit of the \uHHHH at `escape`, or above 0xFFFF for an invalid digit. */
static ALWAYS_INLINE uint32_t parse_code_unit(const uint8_t *escape) {
    uint32_t code = 0;
    UNROLL
    for (size_t i = 2; i < UNICODE_ESCAPE_SIZE; i++)
        code |= (hex_digits[escape[i]] - 1U) << 4 * (UNICODE_ESCAPE_SIZE - 1 - i);
    return code;
}

/* Combines `surrogate`, the value of `escape`, with the next escape. A lone one gives U+FFFD. */
static DecodedChar parse_surrogate_pair(const uint8_t *escape, uint32_t surrogate) {
    enum { HIGH_BASE = 0xD800, LOW_BASE = 0xDC00, PAYLOAD_BITS = 10 };
    const uint8_t *next = escape + UNICODE_ESCAPE_SIZE;
    const uint32_t low_bits =
        next[0] == '\\' && next[1] == 'u' ? parse_code_unit(next) - LOW_BASE : UINT32_MAX;
    if (surrogate >= LOW_BASE || low_bits >> PAYLOAD_BITS)
        return (DecodedChar){0xFFFD, UNICODE_ESCAPE_SIZE};
    return (DecodedChar){0x10000 + ((surrogate - HIGH_BASE) << PAYLOAD_BITS) + low_bits,
                         2 * UNICODE_ESCAPE_SIZE};
}

/* Parses `escape` both as a short escape and as \uHHHH, and selects one result without a branch,
   since the kind is unpredictable. An invalid escape gives a code above 0xFFFF. */
static ALWAYS_INLINE DecodedChar parse_json_escape(const uint8_t *escape) {
    const bool is_unicode = escape[1] == 'u';
    return (DecodedChar){
        select_branchless(is_unicode, parse_code_unit(escape), short_escapes[escape[1]] - 1U),
        select_branchless(is_unicode, UNICODE_ESCAPE_SIZE, 2)};
}

/* As utf8_encode(), but without a branch between one and two bytes, which would be unpredictable.
   Always writes four bytes. */
static ALWAYS_INLINE size_t encode_escaped_char(uint32_t code, uint8_t *output) {
    if (code >= 0x800)
        return utf8_encode(code, output);
    const uint32_t bytes =
        select_branchless(code < 0x80, code, 0x80C0 | code >> 6 | (code & 0x3F) << 8);
    memcpy(output, &bytes, sizeof bytes);
    return 1U + (code >= 0x80);
}

/* The escapes in one window of the text. */
typedef struct {
    size_t start; /* of the window in the text */
    size_t count;
    uint32_t offsets[INDEX_WINDOW_SIZE / 2 + BLOCK_SIZE];
    /* Entry i is the number of bytes that decoding has removed before escape i, or after all. */
    uint32_t removed_sizes[INDEX_WINDOW_SIZE / 2 + 1];
    /* A rank index, by block: its escapes as a mask, and the number of those before it. */
    uint64_t masks[INDEX_WINDOW_SIZE / BLOCK_SIZE];
    uint32_t ranks[INDEX_WINDOW_SIZE / BLOCK_SIZE];
} EscapeWindow;

/* Lists the escapes of the window at `window->start`. `carry` is as for find_escape_starts(). */
static ALWAYS_INLINE void list_escapes(Kernel kernel, Bytes text, EscapeWindow *window,
                                       uint64_t *carry) {
    constexpr size_t TYPICAL_ESCAPES_PER_BLOCK = 8;
    const size_t end = get_window_end(text, window->start);
    uint32_t *next = window->offsets;
    for (size_t i = 0, offset = window->start; offset < end; i++, offset += BLOCK_SIZE) {
        *carry = find_escape_starts(kernel, text.data + offset, *carry);
        window->masks[i] = *carry & mask_prefix(text.size - offset);
        window->ranks[i] = (uint32_t)(next - window->offsets);
        next = mask_to_indexes32(kernel, next, window->masks[i], offset, TYPICAL_ESCAPES_PER_BLOCK);
    }
    window->count = (size_t)(next - window->offsets);
}

/* Returns how many bytes decoding has removed before `offset`, which counts from `window->start`.
   A rank query, since merging the offsets with the escapes would mispredict for each value. */
static ALWAYS_INLINE uint32_t get_removed_size(const EscapeWindow *window, size_t offset) {
    const size_t block = offset / BLOCK_SIZE;
    const uint64_t earlier = window->masks[block] & mask_prefix(offset % BLOCK_SIZE);
    return window->removed_sizes[window->ranks[block] + mask_popcount(earlier)];
}

typedef struct {
    bool is_valid;
    bool may_have_line_break;
} UnescapeResult;

/* Appends the decoded `text` to `output`, which has the capacity. The `value_count` entries of
   `values` have ascending `start` offsets into `output` that assume undecoded `text`; each is
   reduced by the bytes that decoding removes before it. */
static ALWAYS_INLINE UnescapeResult unescape_with(Kernel kernel, Bytes text, Buffer *output,
                                                  ValueEntry *values, size_t value_count) {
    uint8_t *const decoded = output->data + output->size;
    size_t read_size = 0;
    size_t decoded_size = 0;
    size_t value_index = 0;
    uint32_t min_code = UINT32_MAX;
    uint64_t carry = 0;
    EscapeWindow window;
    for (window.start = 0; window.start <= text.size; window.start += INDEX_WINDOW_SIZE) {
        list_escapes(kernel, text, &window, &carry);
        for (size_t i = 0; i < window.count; i++) {
            const size_t offset = window.offsets[i];
            window.removed_sizes[i] = (uint32_t)(read_size - decoded_size);
            if (offset < read_size)
                continue; /* the second half of a surrogate pair */
            DecodedChar character = parse_json_escape(text.data + offset);
            if (character.code > 0xFFFF)
                return (UnescapeResult){.is_valid = false};
            if (is_surrogate(character.code))
                character = parse_surrogate_pair(text.data + offset, character.code);
            min_code = character.code < min_code ? character.code : min_code;
            decoded_size +=
                copy_blocks(decoded + decoded_size, bytes_slice(text, read_size, offset));
            decoded_size += encode_escaped_char(character.code, decoded + decoded_size);
            read_size = offset + character.size;
        }
        window.removed_sizes[window.count] = (uint32_t)(read_size - decoded_size);
        const size_t base = output->size + window.start;
        for (; value_index < value_count && values[value_index].start < base + INDEX_WINDOW_SIZE;
             value_index++)
            values[value_index].start -=
                get_removed_size(&window, values[value_index].start - base);
    }
    decoded_size += copy_blocks(decoded + decoded_size, bytes_slice(text, read_size, text.size));
    output->size += decoded_size;
    return (UnescapeResult){.is_valid = true, .may_have_line_break = min_code <= '\r'};
}
COMPILE_KERNELS(UnescapeResult, unescape,
                (Bytes text, Buffer *output, ValueEntry *values, size_t value_count), text, output,
                values, value_count);

bool json_unescape(Bytes text, Buffer *output) {
    output->size = 0;
    buffer_reserve(output, text.size);
    return unescape[active_kernel](text, output, nullptr, 0).is_valid;
}

bool json_unescape_batch(RowBatch *batch, Buffer *scratch) {
    const Bytes text = row_batch_get_text(batch, 0);
    if (!memchr(text.data, '\\', text.size))
        return true;
    /* Block copies overrun their end, so the text cannot be decoded in place. */
    scratch->size = 0;
    scratch->size = copy_blocks(buffer_reserve(scratch, text.size), text);
    batch->text.size -= text.size;
    const UnescapeResult result = unescape[active_kernel](
        buffer_as_bytes(scratch), &batch->text, batch->values.items, batch->values.count + 1);
    batch->may_have_line_breaks = result.may_have_line_break;
    return result.is_valid;
}
