/* The paths of -k, as a trie of their dot-separated segments. A JSON key matches one segment, or
   several with the dots between them, so `a.b` matches both {"a":{"b":1}} and {"a.b":1}. */
#ifndef WCMR_RECORDS_JSON_PATH_H
#define WCMR_RECORDS_JSON_PATH_H

#include "row.h"
#include "wcmr/simd.h"

constexpr size_t NO_COLUMN = SIZE_MAX;

typedef struct PathNode {
    Bytes name; /* of the segment; padded, and without a dot */
    struct PathNode *first_child;
    struct PathNode *next_sibling;
    size_t depth;   /* the number of segments up to and including this one */
    bool ends_path; /* a value at this node may be selected */
    /* The column of the only path that includes this node, if that path ends here and has no
       escaped dot, so that it selects every value at this node. Otherwise NO_COLUMN. */
    size_t unique_column;
} PathNode;

typedef struct {
    const PathNode *node;
    bool precedes_escaped_dot; /* so a JSON key cannot end with this segment */
} PathSegment;

/* Indexed by PathNode.depth, so the first segment is the root. */
typedef ARRAY(PathSegment) KeyPath;

typedef struct PathTrie {
    ARRAY(PathNode) nodes; /* the first is the root, which stands for the record */
    ARRAY(KeyPath) paths;  /* by column */
    Buffer names;          /* the storage of every PathNode.name */
    uint64_t key_sizes;    /* bit min(n, 63) is set if a JSON key of n bytes can match */
} PathTrie;

[[nodiscard]] PathTrie *path_trie_new(const StringArray *paths);
void path_trie_free(PathTrie *trie);

/* The nodes of the containers that enclose a value, outermost first. */
typedef struct {
    const PathNode *const *items;
    size_t count;
} PathAncestors;

/* Returns the first column that selects the value at `node`, or NO_COLUMN. If there is one, adds an
   empty value to `batch` for every other column whose path ends at or inside that value. */
size_t path_trie_select(const PathTrie *trie, const PathNode *node, PathAncestors ancestors,
                        RowBatch *batch);

/* Whether the padded `key`, which is at least as long, starts with the name of `node`. */
static ALWAYS_INLINE bool path_node_is_prefix(const PathNode *node, Bytes key) {
    if (node->name.size > VECTOR_SIZE)
        return bytes_start_with(key, node->name);
    return vector_count_leading_matches(vector_load(key.data) == vector_load(node->name.data)) >=
           node->name.size;
}

/* Returns the descendant of `parent` that the padded JSON `key` leads to, or nullptr. */
static ALWAYS_INLINE PathNode *path_node_find_descendant(const PathNode *parent, Bytes key) {
    for (PathNode *child = parent->first_child; child;) {
        const size_t size = child->name.size;
        if (size == key.size && path_node_is_prefix(child, key))
            return child;
        if (size < key.size && key.data[size] == '.' && path_node_is_prefix(child, key)) {
            key = bytes_slice(key, size + 1, key.size);
            child = child->first_child;
        } else {
            child = child->next_sibling;
        }
    }
    return nullptr;
}

#endif
