/* Stage 1 of the JSON parser, as in simdjson: classifies the bytes of a block into bit masks, and
   finds strings with a prefix XOR of the quotes. It also checks the order of the tokens with mask
   arithmetic. The caller matches the brackets, and parses the literals that masks cannot verify. */
#ifndef WCMR_RECORDS_JSON_LEXER_H
#define WCMR_RECORDS_JSON_LEXER_H

#include "json.h"

/* ---- Strings ---- */

typedef struct {
    uint64_t escapes; /* backslashes that start an escape */
    uint64_t quotes;  /* unescaped */
    uint64_t inside;  /* includes opening quotes, but not closing ones */
} StringMasks;

/* `previous` is the result for the previous block, or zero if `block` starts outside a string. */
static ALWAYS_INLINE StringMasks find_strings(Kernel kernel, const uint8_t *block,
                                              StringMasks previous) {
    const uint64_t escapes = find_escape_starts(kernel, block, previous.escapes);
    const uint64_t quotes =
        block_match_byte(kernel, block, '"') & ~(escapes << 1 | mask_carry_out(previous.escapes));
    return (StringMasks){escapes, quotes,
                         mask_prefix_xor(kernel, quotes) ^ -mask_carry_out(previous.inside)};
}

/* Moves `cursor` from an opening quote past the closing one. Unless `batch` is nullptr, adds the
   content, with its escapes not yet decoded, to `column`. Returns false, with `cursor` at the line
   terminator, if the string is not closed on its line. */
[[nodiscard]] static ALWAYS_INLINE bool json_read_string(Kernel kernel, JsonCursor *cursor,
                                                         RowBatch *batch, size_t column) {
    const Bytes text = cursor->text;
    const size_t start = cursor->offset + 1;
    uint8_t *const output = batch ? row_batch_get_output(batch) : nullptr;
    StringMasks strings = {};
    uint64_t terminators = 0;
    size_t size = 0;
    for (;; size += BLOCK_SIZE) {
        strings = find_strings(kernel, text.data + start + size, strings);
        terminators = match_lines(kernel, text, start + size).terminators;
        if (batch)
            memcpy(output + size, text.data + start + size, BLOCK_SIZE);
        if (strings.quotes | terminators)
            break;
    }
    const bool is_closed = strings.quotes & mask_below_lowest(terminators);
    size += mask_find_lowest(strings.quotes | terminators);
    cursor->offset = start + size + is_closed;
    if (batch) {
        row_batch_reserve_values(batch, 1);
        row_batch_add_value(batch, column, size);
    }
    return is_closed;
}

/* ---- Tokens ---- */

/* The carries from one block into the next. The zero value is the state before a record. */
typedef struct {
    StringMasks strings;
    uint64_t opening_quotes;
    uint64_t previous_opening_quotes; /* of the block before */
    uint64_t ends_in_literal;         /* this and the next two are 0 or 1 */
    uint64_t ends_in_leading_zero;
    uint64_t ends_in_plain_string;    /* with the closing quote of a string without escapes */
    unsigned long long follows_value; /* the borrows of find_misplaced_tokens() */
    unsigned long long expects_colon;
    bool string_has_escape; /* so far, in the string that continues into the next block */
} JsonLexer;

/* Each mask holds only bytes outside strings, unless its comment says otherwise. */
typedef struct {
    uint64_t colons;
    uint64_t commas;
    uint64_t digits;
    uint64_t literals;         /* every byte that is neither punctuation nor white space */
    uint64_t slow_path_colons; /* colons that do not directly follow a string without escapes */
    uint64_t unclassified;     /* bytes that need classify_rare_bytes(), in strings too */
    uint64_t opening_brackets;
    uint64_t closing_brackets;
    uint64_t terminators; /* in strings too */
} JsonTokens;

static ALWAYS_INLINE uint64_t match_opening_brackets(Kernel kernel, const uint8_t *block) {
    return block_match_byte(kernel, block, '{') | block_match_byte(kernel, block, '[');
}

static ALWAYS_INLINE uint64_t match_closing_brackets(Kernel kernel, const uint8_t *block) {
    return block_match_byte(kernel, block, '}') | block_match_byte(kernel, block, ']');
}

/* Advances `lexer` to `block`. Returns false if the block lies entirely in a string and has no line
   terminator, so that it needs no other call. Otherwise sets the colons, commas and digits of
   `tokens`, and marks the bytes for classify_rare_bytes() in `unclassified`. */
static ALWAYS_INLINE bool classify_common_bytes(Kernel kernel, JsonLexer *lexer,
                                                const uint8_t *block, JsonTokens *tokens) {
    const StringMasks strings = lexer->strings = find_strings(kernel, block, lexer->strings);
    lexer->previous_opening_quotes = lexer->opening_quotes;
    lexer->opening_quotes = strings.quotes & strings.inside;
    const uint64_t controls = block_match_range(kernel, block, '\n', '\r');
    if (!(~strings.inside | strings.quotes | controls)) {
        lexer->string_has_escape = true; /* a false positive only costs time */
        return false;
    }
    const uint64_t outside = ~(strings.inside | strings.quotes);
    const uint64_t colons = block_match_byte(kernel, block, ':') & outside;
    const uint64_t commas = block_match_byte(kernel, block, ',') & outside;
    const uint64_t digits = block_match_range(kernel, block, '0', '9') & outside;
    const uint64_t others =
        outside & ~(colons | commas | digits | block_match_byte(kernel, block, ' '));
    const uint64_t plain_quotes =
        strings.quotes & ~mask_find_run_ends(strings.inside, strings.escapes & strings.inside,
                                             &lexer->string_has_escape);
    *tokens = (JsonTokens){.colons = colons,
                           .commas = commas,
                           .digits = digits,
                           .literals = digits,
                           .slow_path_colons =
                               colons & ~(plain_quotes << 1 | lexer->ends_in_plain_string),
                           .unclassified = others | controls};
    lexer->ends_in_plain_string = mask_carry_out(plain_quotes);
    return true;
}

/* Completes `tokens` with brackets, line terminators and the remaining bytes of literals. */
static ALWAYS_INLINE void classify_rare_bytes(Kernel kernel, const JsonLexer *lexer,
                                              const uint8_t *block, JsonTokens *tokens) {
    const uint64_t others = tokens->unclassified & ~lexer->strings.inside;
    tokens->opening_brackets = match_opening_brackets(kernel, block) & others;
    tokens->closing_brackets = match_closing_brackets(kernel, block) & others;
    tokens->terminators =
        block_match_byte(kernel, block, '\n') | block_match_byte(kernel, block, '\r');
    const uint64_t rest =
        others & ~(tokens->opening_brackets | tokens->closing_brackets | tokens->terminators);
    if (rest)
        tokens->literals |= rest & ~block_match_byte(kernel, block, '\t');
}

/* A prefilter: returns the colons whose key may have a size n for which bit n of `key_sizes` is
   set, by shifting the opening quotes by each size. */
static ALWAYS_INLINE uint64_t filter_colons(const JsonLexer *lexer, const JsonTokens *tokens,
                                            uint64_t key_sizes) {
    uint64_t candidates = tokens->slow_path_colons;
    for (; key_sizes; key_sizes &= key_sizes - 1) {
        const size_t distance = mask_find_lowest(key_sizes) + 2; /* from the opening quote */
        candidates |= lexer->opening_quotes << distance |
                      lexer->previous_opening_quotes >> (BLOCK_SIZE - distance);
    }
    return candidates & tokens->colons;
}

/* Whether filter_colons() accepts `key_sizes`, and is faster than looking at every key. */
static inline bool can_filter_colons(uint64_t key_sizes) {
    return key_sizes >> (BLOCK_SIZE - 2) == 0 && mask_popcount(key_sizes) <= 6;
}

constexpr size_t LONG_KEY_SIZE = BLOCK_SIZE - 1;

/* Returns the size, at most LONG_KEY_SIZE, of the key before the colon at bit `index`, which must
   not be in `slow_path_colons`. That is the distance to the last opening quote in two blocks. */
static ALWAYS_INLINE size_t measure_key(const JsonLexer *lexer, size_t index) {
    __extension__ const unsigned __int128 quotes =
        (unsigned __int128)lexer->opening_quotes << BLOCK_SIZE | lexer->previous_opening_quotes;
    return BLOCK_SIZE - 1 - mask_find_highest((uint64_t)(quotes >> index % BLOCK_SIZE) << 1 | 1);
}

/* Returns the bytes of literals that a parser must check: all but digits, and the sign and decimal
   point of a valid number. `literal_starts` holds the first byte of each literal. No state is
   carried, so a sign or point near the block's edge is returned too. */
static ALWAYS_INLINE uint64_t find_unverified_bytes(Kernel kernel, const uint8_t *block,
                                                    const JsonTokens *tokens,
                                                    uint64_t literal_starts) {
    const uint64_t digits = tokens->digits;
    const uint64_t leading_zeros = block_match_byte(kernel, block, '0') & ~(~digits >> 1);
    const uint64_t signs =
        block_match_byte(kernel, block, '-') & literal_starts & (digits & ~leading_zeros) >> 1;
    const uint64_t integer_ends = (digits + ((literal_starts | signs << 1) & digits)) & ~digits;
    const uint64_t points = block_match_byte(kernel, block, '.') & integer_ends & digits >> 1;
    return tokens->literals & ~(digits | signs | points);
}

static ALWAYS_INLINE uint64_t find_literal_starts(const JsonLexer *lexer,
                                                  const JsonTokens *tokens) {
    return tokens->literals & ~(tokens->literals << 1 | lexer->ends_in_literal);
}

/* Returns the tokens that the grammar does not allow where they are, and the closing bracket of
   each empty container. `in_object` holds the bytes after which the innermost container is an
   object.

   Subtracting a mask starts a borrow at each of its bits, which runs up to the next bit of the
   minuend. The borrow is thus one bit of parser state, which a token's bit in the difference
   reveals. The first subtraction tracks whether a value has just ended, and the second whether a
   key's colon is still to come. */
static ALWAYS_INLINE uint64_t find_misplaced_tokens(Kernel kernel, JsonLexer *lexer,
                                                    const uint8_t *block, const JsonTokens *tokens,
                                                    uint64_t in_object) {
    const uint64_t literal_starts = find_literal_starts(lexer, tokens);
    lexer->ends_in_literal = mask_carry_out(tokens->literals);
    const uint64_t leading_zeros = literal_starts & block_match_byte(kernel, block, '0');
    uint64_t errors = (leading_zeros << 1 | lexer->ends_in_leading_zero) & tokens->digits;
    lexer->ends_in_leading_zero = mask_carry_out(leading_zeros);

    const uint64_t scalars = literal_starts | lexer->opening_quotes;
    const uint64_t before_values = tokens->colons | tokens->commas | tokens->opening_brackets;
    const uint64_t value_ends = scalars | tokens->closing_brackets;
    const uint64_t value_state =
        __builtin_subcll(before_values, value_ends, lexer->follows_value, &lexer->follows_value);
    errors |= (before_values | value_ends) & (value_state ^ (scalars | tokens->opening_brackets));

    const uint64_t before_keys = (tokens->commas | tokens->opening_brackets) & in_object;
    const uint64_t key_state =
        __builtin_subcll(tokens->colons | tokens->closing_brackets, before_keys,
                         lexer->expects_colon, &lexer->expects_colon);
    return errors | ((before_values | literal_starts | tokens->closing_brackets) &
                     (key_state ^ (before_keys | tokens->closing_brackets)));
}

#endif
