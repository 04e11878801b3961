/* A whole-buffer decoder for DEFLATE (RFC 1951) in the gzip format (RFC 1952), with table-driven
   Huffman decoding. The CRC detects corrupt data, so the other checks need only keep reads and
   writes in bounds. */
#include "inflate.h"

#include "wcmr/simd.h"

#include <pthread.h>

enum { GZIP_HEADER_SIZE = 10, GZIP_TRAILER_SIZE = 8, GZIP_FLAGS_OFFSET = 3 };
enum { GZIP_FTEXT = 1, GZIP_FEXTRA = 4, GZIP_FNAME = 8, GZIP_FCOMMENT = 16 };
enum { DEFLATE_STORED, DEFLATE_FIXED_HUFFMAN, DEFLATE_DYNAMIC_HUFFMAN }; /* the block types */

/* The literal/length ("litlen") alphabet has the 256 literals, END_OF_BLOCK, and match lengths. */
enum { END_OF_BLOCK = 256, MAX_LENGTH_SYMBOL = 285 };
enum { LITLEN_SYMBOL_COUNT = 288, DISTANCE_SYMBOL_COUNT = 32 };
enum { MAX_CODEWORD_BITS = 15, FAST_LOOKUP_BITS = 10 };

/* A decode table, indexed by the next bits of the input. An entry is 16 times the symbol whose
   codeword starts those bits, plus the length of that codeword. */
typedef struct {
    uint16_t entries[1 << MAX_CODEWORD_BITS];
    uint64_t index_mask; /* covers the longest codeword */
} HuffmanTable;

/* The entry for bits that start with no codeword. No alphabet has its symbol. */
enum { INVALID_ENTRY = 0xFFF << 4 | MAX_CODEWORD_BITS };

typedef struct {
    Bytes input;
    size_t bit_offset; /* in `input` */
    Buffer *output;
    size_t expected_size; /* of `output`, from the gzip trailer */
    HuffmanTable litlen_table;
    HuffmanTable distance_table;
} Inflater;

/* ---- Bits and Huffman codes ---- */

/* Returns at least 57 bits from `bit_offset` on. Past the end, they come from the padding. */
static uint64_t peek_bits(Bytes input, size_t bit_offset) {
    return load64(input.data + size_min(bit_offset / 8, input.size)) >> bit_offset % 8;
}

static unsigned read_bits(Inflater *inflater, unsigned bit_count) {
    const uint64_t bits = peek_bits(inflater->input, inflater->bit_offset);
    inflater->bit_offset += bit_count;
    return (unsigned)(bits & mask_prefix(bit_count));
}

static unsigned reverse_bits(unsigned bits, unsigned bit_count) {
    unsigned result = 0;
    for (; bit_count > 0; bit_count--, bits >>= 1)
        result = result << 1 | (bits & 1);
    return result;
}

/* Builds the table of the canonical Huffman code with the codeword `lengths`, in which codewords
   are assigned in order of length and then of symbol. For each length, the table is doubled by
   copying, which replicates the entries of the shorter codewords. */
static void build_huffman_table(HuffmanTable *table, const uint8_t *lengths, size_t symbol_count) {
    size_t max_length = FAST_LOOKUP_BITS;
    for (size_t symbol = 0; symbol < symbol_count; symbol++)
        max_length = size_max(max_length, lengths[symbol]);
    table->index_mask = mask_prefix(max_length);
    table->entries[0] = INVALID_ENTRY;
    for (unsigned length = 1, codeword = 0; length <= max_length; length++, codeword *= 2) {
        const size_t half = (size_t)1 << (length - 1);
        memcpy(table->entries + half, table->entries, half * sizeof *table->entries);
        for (size_t symbol = 0; symbol < symbol_count; symbol++)
            if (lengths[symbol] == length)
                table->entries[reverse_bits(codeword++, length)] = (uint16_t)(symbol << 4 | length);
    }
}

/* Returns the entry for the codeword that starts `bits`. Most codewords have at most
   FAST_LOOKUP_BITS, and are found in the first part of the table, which stays in the cache. */
static ALWAYS_INLINE unsigned look_up_codeword(const HuffmanTable *table, uint64_t bits) {
    const unsigned entry = table->entries[bits & mask_prefix(FAST_LOOKUP_BITS)];
    return entry % 16 <= FAST_LOOKUP_BITS ? entry : table->entries[bits & table->index_mask];
}

/* RFC 1951, 3.2.6. */
static void build_fixed_tables(Inflater *inflater) {
    uint8_t lengths[LITLEN_SYMBOL_COUNT];
    for (size_t symbol = 0; symbol < LITLEN_SYMBOL_COUNT; symbol++)
        lengths[symbol] = symbol < 144 || symbol >= 280 ? 8 : 9 - 2 * (symbol >= END_OF_BLOCK);
    build_huffman_table(&inflater->litlen_table, lengths, LITLEN_SYMBOL_COUNT);
    memset(lengths, 5, DISTANCE_SYMBOL_COUNT);
    build_huffman_table(&inflater->distance_table, lengths, DISTANCE_SYMBOL_COUNT);
}

/* RFC 1951, 3.2.7: the codeword lengths of a dynamic block are run-length encoded, and then Huffman
   coded with a third code, the precode. Returns false if they are invalid. */
static bool read_dynamic_tables(Inflater *inflater) {
    enum { REPEAT_PREVIOUS = 16, SHORT_ZERO_RUN, LONG_ZERO_RUN, PRECODE_SYMBOL_COUNT };
    static const uint8_t precode_order[PRECODE_SYMBOL_COUNT] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                                11, 4,  12, 3, 13, 2, 14, 1, 15};
    const size_t litlen_count = read_bits(inflater, 5) + 257;
    const size_t total_count = litlen_count + read_bits(inflater, 5) + 1;
    uint8_t lengths[LITLEN_SYMBOL_COUNT + DISTANCE_SYMBOL_COUNT] = {};
    for (size_t i = 0, precode_count = read_bits(inflater, 4) + 4; i < precode_count; i++)
        lengths[precode_order[i]] = (uint8_t)read_bits(inflater, 3);
    HuffmanTable *precode_table = &inflater->litlen_table; /* unused until the end */
    build_huffman_table(precode_table, lengths, PRECODE_SYMBOL_COUNT);

    for (size_t i = 0; i < total_count;) {
        const unsigned entry =
            look_up_codeword(precode_table, peek_bits(inflater->input, inflater->bit_offset));
        const unsigned symbol = entry / 16;
        inflater->bit_offset += entry % 16;
        size_t run_length = 1;
        if (symbol == LONG_ZERO_RUN)
            run_length = 11 + read_bits(inflater, 7);
        else if (symbol >= REPEAT_PREVIOUS)
            run_length = 3 + read_bits(inflater, symbol == REPEAT_PREVIOUS ? 2 : 3);
        if (symbol >= PRECODE_SYMBOL_COUNT || (symbol == REPEAT_PREVIOUS && i == 0) ||
            run_length > total_count - i)
            return false;
        const uint8_t length = symbol < REPEAT_PREVIOUS ? (uint8_t)symbol : 0;
        memset(lengths + i, symbol == REPEAT_PREVIOUS ? lengths[i - 1] : length, run_length);
        i += run_length;
    }
    build_huffman_table(&inflater->litlen_table, lengths, litlen_count);
    build_huffman_table(&inflater->distance_table, lengths + litlen_count,
                        total_count - litlen_count);
    return true;
}

/* ---- Blocks. Each function that returns a bool returns false for invalid data. ---- */

/* Decodes a match length or distance, less its minimum. As in a floating-point number, `symbol`
   holds an exponent and the first `mantissa_bits` of a mantissa. The extra bits follow in `bits` at
   `*consumed_bits`, which is advanced past them. */
static ALWAYS_INLINE size_t decode_match_value(unsigned symbol, unsigned mantissa_bits,
                                               uint64_t bits, unsigned *consumed_bits) {
    const unsigned extra_bit_count = (unsigned)size_max(symbol >> mantissa_bits, 1) - 1;
    const size_t extra_bits = bits >> *consumed_bits & (((uint64_t)1 << extra_bit_count) - 1);
    *consumed_bits += extra_bit_count;
    return ((size_t)(symbol - (extra_bit_count << mantissa_bits)) << extra_bit_count) + extra_bits;
}

/* Copies an LZ77 match, which may overlap its own output. May write into the padding. */
static ALWAYS_INLINE void copy_match(uint8_t *to, size_t distance, size_t length) {
    const uint8_t *from = to - distance;
    if (distance >= VECTOR_SIZE)
        vector_copy(to, from, length);
    else
        for (size_t i = 0; i < length; i++)
            to[i] = from[i];
}

/* Decodes literals and matches up to END_OF_BLOCK. A match takes at most 48 bits, so one
   peek_bits() suffices for each iteration. */
static bool decode_huffman_block(Inflater *inflater) {
    const Bytes input = inflater->input;
    uint8_t *const output = inflater->output->data;
    size_t size = inflater->output->size;
    for (size_t bit_offset = inflater->bit_offset; size <= inflater->expected_size;) {
        const uint64_t bits = peek_bits(input, bit_offset);
        const unsigned entry = look_up_codeword(&inflater->litlen_table, bits);
        const unsigned symbol = entry / 16;
        unsigned consumed_bits = entry % 16;
        if (symbol < END_OF_BLOCK) {
            output[size++] = (uint8_t)symbol;
        } else if (symbol > END_OF_BLOCK && symbol <= MAX_LENGTH_SYMBOL) {
            const size_t length =
                symbol == MAX_LENGTH_SYMBOL
                    ? 258
                    : 3 + decode_match_value(symbol - END_OF_BLOCK - 1, 2, bits, &consumed_bits);
            const unsigned distance_entry =
                look_up_codeword(&inflater->distance_table, bits >> consumed_bits);
            const unsigned distance_symbol = distance_entry / 16 % DISTANCE_SYMBOL_COUNT;
            consumed_bits += distance_entry % 16;
            const size_t distance =
                1 + decode_match_value(distance_symbol, 1, bits, &consumed_bits);
            if (distance > size || length > inflater->expected_size - size)
                return false;
            copy_match(output + size, distance, length);
            size += length;
        } else {
            inflater->bit_offset = bit_offset + consumed_bits;
            inflater->output->size = size;
            return symbol == END_OF_BLOCK;
        }
        bit_offset += consumed_bits;
    }
    return false;
}

static bool copy_stored_block(Inflater *inflater) {
    inflater->bit_offset = (inflater->bit_offset + 7) / 8 * 8;
    const size_t size = read_bits(inflater, 16);
    const size_t complement = read_bits(inflater, 16);
    const size_t start = inflater->bit_offset / 8;
    if (size + complement != UINT16_MAX || start + size > inflater->input.size ||
        size > inflater->expected_size - inflater->output->size)
        return false;
    buffer_append(inflater->output, inflater->input.data + start, size);
    inflater->bit_offset += 8 * size;
    return true;
}

static bool inflate_block(Inflater *inflater) {
    switch (read_bits(inflater, 2)) {
    case DEFLATE_STORED:
        return copy_stored_block(inflater);
    case DEFLATE_FIXED_HUFFMAN:
        build_fixed_tables(inflater);
        return decode_huffman_block(inflater);
    case DEFLATE_DYNAMIC_HUFFMAN:
        return read_dynamic_tables(inflater) && decode_huffman_block(inflater);
    default:
        return false;
    }
}

/* The blocks must consume exactly the input, and yield exactly the expected size. */
static bool inflate_all_blocks(Inflater *inflater) {
    for (bool is_final_block = false; !is_final_block;) {
        is_final_block = read_bits(inflater, 1);
        if (!inflate_block(inflater) || inflater->bit_offset > 8 * inflater->input.size)
            return false;
    }
    return (inflater->bit_offset + 7) / 8 == inflater->input.size &&
           inflater->output->size == inflater->expected_size;
}

/* ---- CRC-32, by slicing-by-8 ---- */

/* `crc_tables[i][byte]` is the remainder of `byte` followed by `i` zero bytes. */
static uint32_t crc_tables[8][256];

static void build_crc_tables(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (size_t bit = 0; bit < 8 * LENGTH_OF(crc_tables); bit++) {
            remainder = remainder >> 1 ^ (remainder & 1 ? 0xEDB88320 : 0);
            crc_tables[bit / 8][byte] = remainder;
        }
    }
}

static uint32_t compute_crc32(Bytes bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_crc_tables);
    uint32_t crc = UINT32_MAX;
    size_t offset = 0;
    for (; offset + 8 <= bytes.size; offset += 8) {
        const uint64_t value = load64(bytes.data + offset) ^ crc;
        crc = 0;
        UNROLL
        for (size_t i = 0; i < 8; i++)
            crc ^= crc_tables[7 - i][value >> 8 * i & 0xFF];
    }
    for (; offset < bytes.size; offset++)
        crc = crc >> 8 ^ crc_tables[0][(crc ^ bytes.data[offset]) & 0xFF];
    return ~crc;
}

/* ---- The gzip wrapper ---- */

/* Returns the offset of the DEFLATE data, or at least `member.size` if the header is invalid or has
   an unsupported flag. */
static size_t skip_gzip_header(Bytes member) {
    if (member.size < GZIP_HEADER_SIZE ||
        !bytes_start_with(member, bytes_from_string("\x1F\x8B\x08")))
        return member.size;
    const uint8_t flags = member.data[GZIP_FLAGS_OFFSET];
    if (flags & ~(GZIP_FTEXT | GZIP_FEXTRA | GZIP_FNAME | GZIP_FCOMMENT))
        return member.size;
    size_t offset = GZIP_HEADER_SIZE;
    if (flags & GZIP_FEXTRA)
        offset += 2 + (load64(member.data + offset) & UINT16_MAX);
    for (unsigned flag = GZIP_FNAME; flag <= GZIP_FCOMMENT && offset < member.size; flag *= 2)
        if (flags & flag) /* a NUL-terminated string follows */
            offset += strnlen((const char *)member.data + offset, member.size - offset) + 1;
    return offset;
}

bool gzip_decompress(Bytes member, Buffer *output) {
    const size_t start = skip_gzip_header(member);
    if (start + GZIP_TRAILER_SIZE > member.size)
        return false;
    const uint64_t trailer = load64(member.data + member.size - GZIP_TRAILER_SIZE);
    const uint32_t expected_crc = (uint32_t)trailer;
    const size_t expected_size = trailer >> 32;
    if (expected_size > GZIP_MAX_OUTPUT_SIZE)
        return false;
    output->size = 0;
    buffer_reserve(output, expected_size);
    Inflater *inflater = memory_alloc(1, sizeof(Inflater));
    inflater->input = bytes_slice(member, start, member.size - GZIP_TRAILER_SIZE);
    inflater->output = output;
    inflater->expected_size = expected_size;
    const bool is_valid = inflate_all_blocks(inflater);
    free(inflater);
    return is_valid && compute_crc32(buffer_as_bytes(output)) == expected_crc;
}
