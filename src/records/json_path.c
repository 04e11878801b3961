/* Builds the trie of key paths, and resolves values that several paths could select. */
#include "json_path.h"

static PathNode *find_or_add_child(PathTrie *trie, PathNode *parent, Bytes name) {
    const size_t start = trie->names.size;
    buffer_append(&trie->names, name.data, name.size);
    name = bytes_slice(buffer_as_bytes(&trie->names), start, trie->names.size);
    PathNode *child = path_node_find_descendant(parent, name);
    if (!child) {
        child = &trie->nodes.items[trie->nodes.count++];
        *child = (PathNode){
            .name = name, .next_sibling = parent->first_child, .depth = parent->depth + 1};
        parent->first_child = child;
    }
    return child;
}

/* Returns the sizes, as in PathTrie.key_sizes, of the keys that end with a segment of `name_size`
   bytes. `previous_sizes` is the result for the previous segment, or 0. */
static uint64_t extend_key_sizes(uint64_t previous_sizes, size_t name_size) {
    constexpr size_t MAX_BIT = 63;
    uint64_t sizes = (uint64_t)1 << size_min(name_size, MAX_BIT);
    for (; previous_sizes; previous_sizes &= previous_sizes - 1)
        sizes |= (uint64_t)1 << size_min(mask_find_lowest(previous_sizes) + 1 + name_size, MAX_BIT);
    return sizes;
}

/* Inserts the path `text` as the next column. */
static void insert_path(PathTrie *trie, const char *text) {
    PathNode *node = trie->nodes.items;
    KeyPath path = {};
    array_append(&path, (PathSegment){.node = node});
    bool is_unique = false; /* the last node is new, and no dot is escaped */
    bool has_escaped_dot = false;
    uint64_t key_sizes = 0;
    text += *text == '.'; /* as in jq */
    for (bool has_segment = *text; has_segment; has_segment = *text++) {
        Bytes name = {(const uint8_t *)text, strcspn(text, ".")};
        text += name.size;
        const bool precedes_escaped_dot = *text == '.' && name.size > 0 && text[-1] == '\\';
        name.size -= precedes_escaped_dot;
        has_escaped_dot |= precedes_escaped_dot;

        const size_t node_count = trie->nodes.count;
        node = find_or_add_child(trie, node, name);
        node->unique_column = NO_COLUMN;
        is_unique = trie->nodes.count > node_count && !has_escaped_dot;
        array_append(&path, (PathSegment){node, precedes_escaped_dot});
        key_sizes = extend_key_sizes(key_sizes, name.size);
        trie->key_sizes |= key_sizes;
    }
    node->ends_path = true;
    if (is_unique)
        node->unique_column = trie->paths.count;
    array_append(&trie->paths, path);
}

PathTrie *path_trie_new(const StringArray *paths) {
    size_t total_size = 0;
    for (size_t i = 0; i < paths->count; i++)
        total_size += strlen(paths->items[i]) + 1;
    PathTrie *trie = memory_alloc(1, sizeof *trie);
    /* These upper bounds keep the nodes and their names from moving. */
    array_reserve(&trie->nodes, total_size + 1);
    buffer_reserve(&trie->names, total_size);
    array_append(&trie->nodes, (PathNode){.unique_column = NO_COLUMN});
    for (size_t i = 0; i < paths->count; i++)
        insert_path(trie, paths->items[i]);
    return trie;
}

void path_trie_free(PathTrie *trie) {
    for (size_t i = 0; i < trie->paths.count; i++)
        array_free(&trie->paths.items[i]);
    array_free(&trie->paths);
    array_free(&trie->nodes);
    buffer_free(&trie->names);
    free(trie);
}

/* Whether `path` includes `node`, and allows a JSON key to end there and at each ancestor. */
static bool path_reaches_node(const KeyPath *path, const PathNode *node, PathAncestors ancestors) {
    if (node->depth >= path->count || path->items[node->depth].node != node)
        return false;
    for (size_t i = 0; i < ancestors.count; i++)
        if (path->items[ancestors.items[i]->depth].precedes_escaped_dot)
            return false;
    return !path->items[node->depth].precedes_escaped_dot;
}

size_t path_trie_select(const PathTrie *trie, const PathNode *node, PathAncestors ancestors,
                        RowBatch *batch) {
    const KeyPath *paths = trie->paths.items;
    size_t selected = NO_COLUMN;
    for (size_t column = 0; column < trie->paths.count && selected == NO_COLUMN; column++)
        if (paths[column].count == node->depth + 1 &&
            path_reaches_node(&paths[column], node, ancestors))
            selected = column;
    if (selected == NO_COLUMN)
        return NO_COLUMN;
    row_batch_reserve_values(batch, trie->paths.count);
    for (size_t column = 0; column < trie->paths.count; column++)
        if (column != selected && path_reaches_node(&paths[column], node, ancestors))
            row_batch_add_value(batch, column, 0);
    return selected;
}
