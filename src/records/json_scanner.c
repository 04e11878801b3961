/* The fast path for JSON. json_lexer.h classifies each block, and only its brackets and the colons
   of keys that may be on a path are then visited one by one. A block's syntax is checked last,
   since that needs to know which bytes are in objects. Rows are therefore added speculatively, and
   rolled back to the last verified checkpoint. */
#include "json_lexer.h"
#include "json_path.h"

/* A record that is the first on its line, and the size of the batch before it. */
typedef struct {
    size_t offset;
    size_t row_count;
} JsonCheckpoint;

typedef struct {
    RecordParser *parser;
    JsonCursor cursor;
    size_t record_start;        /* of the current record, or between records of the next */
    JsonCheckpoint speculative; /* the latest; the syntax before it may be unchecked */

    /* The stack of open containers, by depth. Depth 0 is the top level, which acts as an array. */
    const PathNode *path_nodes[JSON_MAX_DEPTH + 1];    /* nullptr if no path leads into it */
    const PathNode *element_nodes[JSON_MAX_DEPTH + 1]; /* the same, but nullptr for an object */
    uint8_t closing_brackets[JSON_MAX_DEPTH + 1];
} JsonScanner;

/* The rest of the scanner's state, which is separate so that it can stay in registers. */
typedef struct {
    size_t depth;
    const PathNode *next_node; /* for the next container that opens */
    uint64_t in_object;        /* as for find_misplaced_tokens() */
    uint64_t in_record;        /* the block's bytes after a record's first, up to its last */
} ScannerState;

/* ---- Keys and selected values ---- */

/* Returns the unescaped key before the colon at `end`, or a null pointer in `data` if there is no
   valid string. Handles what measure_key() cannot: escapes, white space and long keys. */
static NEVER_INLINE Bytes read_key_backwards(JsonScanner *scanner, size_t end) {
    const Bytes text = scanner->cursor.text;
    while (end > 0 && is_json_space(text.data[end - 1]))
        end--;
    if (end == 0 || text.data[end - 1] != '"' || is_backslash_escaped(text, end - 1))
        return (Bytes){};
    size_t start = --end;
    bool has_escape = false;
    for (; start > 0 && (text.data[start - 1] != '"' || is_backslash_escaped(text, start - 1));
         start--)
        has_escape |= text.data[start - 1] == '\\';
    const Bytes name = bytes_slice(text, start, end);
    if (!has_escape)
        return name;
    Buffer *unescaped = &scanner->parser->scratch;
    return json_unescape(name, unescaped) ? buffer_as_bytes(unescaped) : (Bytes){};
}

/* Looks up the key of the member whose colon is at `offset`, and adds its value to the batch if it
   is selected. `key_size` is as from measure_key(). Returns false if that value is malformed. */
static ALWAYS_INLINE bool visit_member(Kernel kernel, JsonScanner *scanner, ScannerState *state,
                                       size_t offset, size_t key_size) {
    JsonCursor *cursor = &scanner->cursor;
    const Bytes key = key_size < LONG_KEY_SIZE
                          ? bytes_slice(cursor->text, offset - 1 - key_size, offset - 1)
                          : read_key_backwards(scanner, offset);
    const PathNode *node =
        key.data ? path_node_find_descendant(scanner->path_nodes[state->depth], key) : nullptr;
    if (!node)
        return true;
    cursor->offset = offset + 1 + (cursor->text.data[offset + 1] == ' ');
    const uint8_t first = cursor_skip_space(cursor);
    RowBatch *batch = &scanner->parser->batch;
    size_t column = node->unique_column;
    if (column == NO_COLUMN && node->ends_path)
        column = path_trie_select(scanner->parser->paths, node,
                                  (PathAncestors){scanner->path_nodes, state->depth + 1}, batch);
    if (column == NO_COLUMN) {
        state->next_node = is_opening_bracket(first) ? node : nullptr;
        return true;
    }
    state->next_node = nullptr;
    return first == '"' ? json_read_string(kernel, cursor, batch, column)
                        : !json_read_value(cursor, batch, column);
}

/* ---- Brackets ---- */

/* Ends the row of the record whose last byte is at `offset`, and finds the next record. Returns
   false if that is not an array or an object, or if the batch is full. */
static ALWAYS_INLINE bool end_record(JsonScanner *scanner, size_t offset) {
    JsonCursor *cursor = &scanner->cursor;
    RowBatch *batch = &scanner->parser->batch;
    row_batch_reserve_rows(batch, 1);
    row_batch_end_row(batch, scanner->record_start);
    bool starts_line = true;
    bool can_continue = true;
    if (offset + 2 < cursor->text.size && memcmp(cursor->text.data + offset + 1, "\n{", 2) == 0) {
        scanner->record_start = offset + 2;
    } else {
        cursor->offset = offset + 1;
        starts_line = cursor_skip_to_record(cursor) > 0 || cursor_is_at_end(cursor);
        can_continue = is_opening_bracket(cursor_peek_byte(cursor)) || cursor_is_at_end(cursor);
        scanner->record_start = cursor->offset;
    }
    if (!starts_line)
        return can_continue;
    scanner->speculative = (JsonCheckpoint){scanner->record_start, batch->rows.count};
    return can_continue && !row_batch_is_full(batch);
}

/* Returns the bytes of the block at `block_offset` that follow the first byte of the current
   record. */
static ALWAYS_INLINE uint64_t get_record_mask(const JsonScanner *scanner, size_t block_offset) {
    return ~mask_prefix(size_max(scanner->record_start + 1, block_offset) - block_offset);
}

/* Makes the container at `depth` the current one, from the byte with the mask `bit` on. */
static ALWAYS_INLINE void set_depth(const JsonScanner *scanner, ScannerState *state, size_t depth,
                                    uint64_t bit) {
    const uint64_t in_object = broadcast_bit(scanner->closing_brackets[depth] == '}');
    state->depth = depth;
    state->in_object ^= (state->in_object ^ in_object) & -bit;
    state->next_node = scanner->element_nodes[depth];
}

static ALWAYS_INLINE void open_container(JsonScanner *scanner, ScannerState *state, uint8_t bracket,
                                         uint64_t bit) {
    const size_t depth = state->depth + 1;
    scanner->path_nodes[depth] = state->next_node;
    scanner->element_nodes[depth] = bracket == '[' ? state->next_node : nullptr;
    scanner->closing_brackets[depth] = get_closing_bracket(bracket);
    set_depth(scanner, state, depth, bit);
}

/* Visits the block's brackets in order, and those of `colons` that are in a container on a path.
   Returns the offset at which scanning must stop, or JSON_NO_ERROR. */
static ALWAYS_INLINE size_t visit_tokens(Kernel kernel, JsonScanner *scanner, ScannerState *state,
                                         const JsonLexer *lexer, const JsonTokens *tokens,
                                         uint64_t colons, size_t block_offset) {
    const uint64_t brackets = tokens->opening_brackets | tokens->closing_brackets;
    for (uint64_t unvisited = UINT64_MAX;;) {
        const PathNode *node = scanner->path_nodes[state->depth];
        const uint64_t pending = (brackets | (colons & broadcast_bit(node))) & unvisited;
        if (!pending)
            return JSON_NO_ERROR;
        const uint64_t bit = pending & -pending;
        const size_t index = mask_find_lowest(pending);
        const size_t offset = block_offset + index;
        unvisited = pending ^ -pending;
        if (bit & tokens->opening_brackets) {
            if (state->depth == JSON_MAX_DEPTH)
                return offset;
            open_container(scanner, state, scanner->cursor.text.data[offset], bit);
        } else if (bit & tokens->closing_brackets) {
            if (scanner->cursor.text.data[offset] != scanner->closing_brackets[state->depth])
                return offset;
            set_depth(scanner, state, state->depth - 1, bit);
            if (state->depth > 0)
                continue;
            const bool can_continue = end_record(scanner, offset);
            state->in_record &= ~unvisited | get_record_mask(scanner, block_offset);
            if (!can_continue)
                return scanner->record_start;
        } else {
            assert(node);
            const size_t key_size =
                bit & tokens->slow_path_colons ? LONG_KEY_SIZE : measure_key(lexer, index);
            if (!visit_member(kernel, scanner, state, offset, key_size))
                return offset;
        }
    }
}

/* ---- Syntax errors ---- */

/* Returns the offset of the first token in the mask `misplaced` that does not merely close an empty
   container, or JSON_NO_ERROR. */
static NEVER_INLINE size_t check_misplaced_tokens(Bytes text, size_t block_offset,
                                                  uint64_t misplaced) {
    for (; misplaced; misplaced &= misplaced - 1) {
        const size_t offset = block_offset + mask_find_lowest(misplaced);
        size_t previous = offset - 1;
        while (is_json_space(text.data[previous]))
            previous--; /* stops at the record's opening bracket, at the latest */
        if (!is_closing_bracket(text.data[offset]) || !is_opening_bracket(text.data[previous]))
            return offset;
    }
    return JSON_NO_ERROR;
}

/* ---- Blocks ---- */

/* Visits the tokens of the block at `offset`, which has candidate `colons` or rare bytes, and then
   checks its syntax. Returns as visit_tokens() does. */
static ALWAYS_INLINE size_t scan_block(Kernel kernel, JsonScanner *scanner, ScannerState *state,
                                       JsonLexer *lexer, JsonTokens *tokens, uint64_t colons,
                                       const uint8_t *block, size_t offset) {
    const Bytes text = scanner->cursor.text;
    classify_rare_bytes(kernel, lexer, block, tokens);
    state->in_record = get_record_mask(scanner, offset);
    size_t error = visit_tokens(kernel, scanner, state, lexer, tokens, colons, offset);
    const uint64_t literal_starts = find_literal_starts(lexer, tokens);
    const uint64_t misplaced =
        (find_misplaced_tokens(kernel, lexer, block, tokens, state->in_object) &
         ~(tokens->closing_brackets & tokens->opening_brackets << 1)) |
        (tokens->terminators & (scanner->cursor.spans_lines ? lexer->strings.inside : UINT64_MAX));
    state->in_object = -mask_carry_out(state->in_object);

    const uint64_t checked = state->in_record & mask_prefix(error - offset);
    if (tokens->literals != tokens->digits) {
        const uint64_t unverified =
            find_unverified_bytes(kernel, block, tokens, literal_starts) & checked;
        if (unverified)
            error = size_min(error, json_check_literals(text, offset, unverified));
    }
    if (misplaced & checked)
        error = size_min(error, check_misplaced_tokens(text, offset, misplaced & checked));
    return error;
}

/* Scans from `checkpoint`, and advances it as blocks are verified. Returns the offset of a syntax
   error, of a top-level scalar or of the first record after a full batch, or else the size of the
   text. */
static ALWAYS_INLINE size_t scan_blocks_with(Kernel kernel, JsonScanner *scanner,
                                             JsonCheckpoint *checkpoint) {
    const Bytes text = scanner->cursor.text;
    const uint64_t key_sizes = scanner->parser->paths->key_sizes;
    const bool filters_colons = can_filter_colons(key_sizes);
    JsonLexer lexer = {};
    ScannerState state = {.next_node = scanner->path_nodes[0]};
    uint8_t last_block[BLOCK_SIZE];
    for (size_t offset = checkpoint->offset; offset < text.size; offset += BLOCK_SIZE) {
        const uint8_t *block = text.data + offset;
        if (__builtin_expect(text.size - offset < BLOCK_SIZE, false)) {
            memset(last_block, ' ', BLOCK_SIZE);
            block = memcpy(last_block, block, text.size - offset);
        }
        JsonTokens tokens;
        if (!classify_common_bytes(kernel, &lexer, block, &tokens))
            continue; /* the block is inside a string */
        const uint64_t colons =
            filters_colons ? filter_colons(&lexer, &tokens, key_sizes) : tokens.colons;
        if (!(tokens.unclassified | colons)) {
            const uint64_t misplaced =
                find_misplaced_tokens(kernel, &lexer, block, &tokens, state.in_object);
            if (misplaced)
                return offset + mask_find_lowest(misplaced);
            continue;
        }
        const size_t stop_offset =
            scan_block(kernel, scanner, &state, &lexer, &tokens, colons, block, offset);
        if (stop_offset >= scanner->speculative.offset)
            *checkpoint = scanner->speculative;
        if (stop_offset != JSON_NO_ERROR)
            return stop_offset;
    }
    return text.size;
}
COMPILE_KERNELS(size_t, scan_blocks, (JsonScanner * scanner, JsonCheckpoint *checkpoint), scanner,
                checkpoint);

size_t json_scan_records(RecordParser *parser, JsonCursor *cursor) {
    JsonCheckpoint checkpoint = {cursor->offset, parser->batch.rows.count};
    JsonScanner scanner; /* its stacks are too large to zero for each call */
    scanner.parser = parser;
    scanner.cursor = *cursor;
    scanner.record_start = cursor->offset;
    scanner.speculative = checkpoint;
    scanner.path_nodes[0] = scanner.element_nodes[0] = parser->paths->nodes.items;
    scanner.closing_brackets[0] = 0;
    const size_t stop_offset = scan_blocks[active_kernel](&scanner, &checkpoint);
    row_batch_truncate(&parser->batch, checkpoint.row_count);
    cursor->offset = checkpoint.offset;
    return stop_offset;
}
