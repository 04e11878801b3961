/* Scanning primitives that the record formats share. Every `text` is padded. */
#ifndef WCMR_RECORDS_SCAN_H
#define WCMR_RECORDS_SCAN_H

#include "wcmr/input.h"
#include "wcmr/simd.h"

/* Returns the offset after the LF, CR or CRLF at `offset`. */
static inline size_t skip_line_break(Bytes text, size_t offset) {
    const bool is_crlf = offset + 1 < text.size && memcmp(text.data + offset, "\r\n", 2) == 0;
    return offset + 1 + is_crlf;
}

/* Returns the number, from 1, of the line on which the padded `text` ends. */
static inline size_t count_text_lines(Bytes text) {
    LineCounter counter = {};
    line_counter_add(&counter, text);
    return counter.terminator_count + 1;
}

/* Whether an odd number of backslashes precedes `offset`. */
static inline bool is_backslash_escaped(Bytes text, size_t offset) {
    size_t run_start = offset;
    while (run_start > 0 && text.data[run_start - 1] == '\\')
        run_start--;
    return (offset - run_start) % 2 == 1;
}

static inline Bytes strip_utf8_bom(Bytes text) {
    const Bytes bom = bytes_from_string(UTF8_BOM);
    return bytes_start_with(text, bom) ? bytes_slice(text, bom.size, text.size) : text;
}

typedef struct {
    uint64_t in_text;     /* the bytes that are not padding */
    uint64_t terminators; /* LF, CR, and a virtual terminator just past the end of the text */
} LineMasks;

/* Classifies the block at `offset`, which may equal `text.size`. */
static ALWAYS_INLINE LineMasks match_lines(Kernel kernel, Bytes text, size_t offset) {
    const uint64_t terminators = block_match_byte(kernel, text.data + offset, '\n') |
                                 block_match_byte(kernel, text.data + offset, '\r');
    if (__builtin_expect(text.size - offset >= BLOCK_SIZE, true))
        return (LineMasks){UINT64_MAX, terminators};
    const uint64_t in_text = mask_prefix(text.size - offset);
    return (LineMasks){in_text, (terminators & in_text) | (in_text + 1)};
}

/* Returns the backslashes of `block` that start an escape: the first of each run, and every second
   one after it. `previous_escapes` is the result for the previous block, or 0. As in simdjson,
   adding a run's first bit clears the run, which separates the runs that start at even offsets from
   those that start at odd ones. */
static ALWAYS_INLINE uint64_t find_escape_starts(Kernel kernel, const uint8_t *block,
                                                 uint64_t previous_escapes) {
    constexpr uint64_t EVEN_BITS = 0x5555'5555'5555'5555;
    const uint64_t runs = block_match_byte(kernel, block, '\\') & ~mask_carry_out(previous_escapes);
    const uint64_t odd_runs = runs & (runs + (runs & ~(runs << 1) & EVEN_BITS));
    return runs & (odd_runs ^ EVEN_BITS);
}

#endif
