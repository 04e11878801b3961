/* Finds raw tokens, with the technique of simdjson's first stage: classify 64 bytes into a bit mask
   of delimiters, XOR the mask with itself shifted by one to get the edges, and convert the set bits
   to offsets. An edge is the start or the end of a raw token. The two alternate, so an array of
   edge offsets is an array of Spans. */
#include "wcmr/simd.h"
#include "wcmr/tokenizer.h"
#include "wcmr/unicode.h"

constexpr size_t MAX_EDGES = 2 * BATCH_SIZE;
constexpr size_t MAX_WINDOW_SIZE = 1 << 16;   /* so that an offset in a window fits in 16 bits */
constexpr size_t FIRST_WINDOW_SIZE = 4 * KIB; /* short, since the density of edges is unknown */
constexpr size_t MAX_EXCERPT_PREFIX = 24;     /* bytes before the malformed one */

/* Appends `base + i` to `offsets` for each set bit i of `mask`, and returns the new end. It writes
   `step` elements at a time, so that the loop branch is predictable. This takes
   fewer instructions here than mask_to_indexes32(). */
static ALWAYS_INLINE uint16_t *append_sparse_offsets(Kernel kernel, uint16_t *offsets,
                                                     uint64_t mask, size_t base, size_t step) {
    uint16_t *const end = offsets + mask_popcount_with(kernel, mask);
    do {
        UNROLL
        for (size_t i = 0; i < step; i++, mask &= mask - 1)
            *offsets++ = (uint16_t)(base + mask_find_lowest_unchecked(kernel, mask));
    } while (mask);
    return end;
}

/* Returns the `sparse_step` for text like that in which `block_count` blocks had `edge_count`
   edges. A step is rarely too short for a block if it exceeds the mean by about a half. */
static inline uint8_t choose_sparse_step(size_t edge_count, size_t block_count) {
    if (edge_count >= 6 * block_count)
        return 0;
    return 3 * edge_count < 4 * block_count ? 2 : 3 * edge_count < 8 * block_count ? 4 : 6;
}

/* Scans the window from `scanner->position` until `tokens` is nearly full, for at most
   MAX_WINDOW_SIZE bytes. Returns the number of raw tokens that end in it, which may be 0.

   `sparse_step`, a constant, selects how bits become offsets: that many at a time by counting
   trailing zeros, or if it is 0 by table lookup, at a fixed cost per block. */
static ALWAYS_INLINE size_t scan_window(Kernel kernel, size_t sparse_step,
                                        const CharSet *restrict delimiters, Scanner *scanner,
                                        Span *tokens) {
    const uint8_t *const window = scanner->text.data + scanner->position;
    const size_t remaining = scanner->text.size - scanner->position;
    /* The edges, relative to `window`. Element 0 is a placeholder if a raw token started before. */
    alignas(BLOCK_SIZE) uint16_t offsets[MAX_EDGES + MAX_LANE_COUNT];
    offsets[0] = 0;
    uint16_t *end = offsets + scanner->is_in_token;
    uint64_t follows_delimiter = !scanner->is_in_token;
    IndexVector offset_vector = {}; /* `offset` in each lane */
    size_t offset = 0;
    /* Offset `remaining` is scanned too, as a delimiter that ends the last raw token. */
    const size_t window_size =
        size_min(remaining + 1, scanner->position > 0 ? MAX_WINDOW_SIZE : FIRST_WINDOW_SIZE);
    for (; offset < window_size && end <= offsets + MAX_EDGES - BLOCK_SIZE; offset += BLOCK_SIZE) {
        uint64_t delimiter_mask =
            block_match_set(kernel, window + offset, delimiters->ascii, delimiters->by_low_nibble);
        if (__builtin_expect_with_probability(remaining - offset < BLOCK_SIZE, true, 0.001))
            delimiter_mask |= UINT64_MAX << (remaining - offset);
        const uint64_t edge_mask = delimiter_mask ^ (delimiter_mask << 1 | follows_delimiter);
        end = sparse_step > 0 ? append_sparse_offsets(kernel, end, edge_mask, offset, sparse_step)
                              : mask_to_indexes16(kernel, end, edge_mask, &offset_vector);
        follows_delimiter = mask_carry_out(delimiter_mask);
    }

    /* Widen the edges to 32 bits, relative to the text. */
    memset(end, 0, MAX_LANE_COUNT * sizeof *end);
    const size_t edge_count = (size_t)(end - offsets);
    uint32_t *edges = (uint32_t *)tokens;
    const uint32_t window_start = (uint32_t)scanner->position;
    WITH_LANES(kernel, {
        UNROLL
        for (size_t i = 0; i < edge_count; i += LANE_COUNT)
            *(Lanes32 *)(edges + i) =
                __builtin_convertvector(*(const Lanes16 *)(offsets + i), Lanes32) + window_start;
    });
    if (scanner->is_in_token)
        edges[0] = scanner->token_start;
    scanner->position += offset;
    scanner->sparse_step = choose_sparse_step(edge_count, offset / BLOCK_SIZE);
    scanner->is_in_token = edge_count % 2;
    if (scanner->is_in_token)
        scanner->token_start = edges[edge_count - 1];
    return edge_count / 2;
}

/* Calls scan_window(), in the variant that suits the previous window, and returns the
   token count. AVX-512 needs no sparse variant, because its compress instruction suits any density.
 */
static ALWAYS_INLINE size_t find_raw_tokens_with(Kernel kernel, const CharSet *delimiters,
                                                 Scanner *scanner, Span *tokens) {
    switch (kernel == KERNEL_AVX512 ? 0 : scanner->sparse_step) {
    case 2:
        return scan_window(kernel, 2, delimiters, scanner, tokens);
    case 4:
        return scan_window(kernel, 4, delimiters, scanner, tokens);
    case 6:
        return scan_window(kernel, 6, delimiters, scanner, tokens);
    default:
        return scan_window(kernel, 0, delimiters, scanner, tokens);
    }
}

COMPILE_KERNELS(size_t, find_raw_tokens,
                (const CharSet *delimiters, Scanner *scanner, Span *tokens), delimiters, scanner,
                tokens);

size_t scanner_next(const CharSet *delimiters, Scanner *scanner, Span tokens[BATCH_SIZE]) {
    assert(kernel_is_supported(active_kernel) && scanner->text.size < UINT32_MAX);
    size_t count = 0;
    while (count == 0 && scanner->position <= scanner->text.size)
        count = find_raw_tokens[active_kernel](delimiters, scanner, tokens);
    return count;
}

/* Skips up to VECTOR_SIZE leading spaces and tabs, without a branch: their number is
   unpredictable. */
static Bytes skip_indent(Bytes text) {
    const Vector bytes = vector_load(text.data);
    const unsigned blanks = vector_movemask_prefix((bytes == ' ') | (bytes == '\t'), text.size);
    return bytes_slice(text, (size_t)__builtin_ctz(~blanks), text.size);
}

size_t trim_raw_tokens(Bytes text, Span *tokens, size_t count) {
    size_t non_empty_count = 0;
    for (size_t i = 0; i < count; i++) {
        const Bytes trimmed =
            trim_ascii_space(skip_indent(bytes_slice(text, tokens[i].start, tokens[i].end)));
        const uint32_t start = (uint32_t)(trimmed.data - text.data);
        tokens[non_empty_count] = (Span){start, start + (uint32_t)trimmed.size};
        non_empty_count += trimmed.size > 0;
    }
    return non_empty_count;
}

bool find_malformed_token(Bytes text, const CharSet *delimiters, char excerpt[EXCERPT_SIZE]) {
    const size_t malformed_offset = unicode_find_malformed(text, delimiters->ascii[0]);
    if (malformed_offset == text.size)
        return false;
    size_t start = malformed_offset;
    while (start > 0 && !delimiters->ascii[text.data[start - 1]] &&
           malformed_offset - start < MAX_EXCERPT_PREFIX)
        start -= utf8_decode_before(text, start).size;
    /* Takes more than fits, so that escape_text() truncates a long raw token with "...". */
    size_t end = malformed_offset;
    while (end < text.size && !delimiters->ascii[text.data[end]] && end - start < 2 * EXCERPT_SIZE)
        end++;
    escape_text(bytes_slice(text, start, end), excerpt, EXCERPT_SIZE);
    return true;
}
