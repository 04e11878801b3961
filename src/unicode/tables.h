/* The mapping tables of the generated tables.c. */
#ifndef WCMR_UNICODE_TABLES_H
#define WCMR_UNICODE_TABLES_H

#include "wcmr/unicode.h"

/* A pair of code points is packed into one integer, the first in the low CODE_BITS bits. */
enum { CODE_BITS = 21, CODE_MASK = (1 << CODE_BITS) - 1 };

typedef struct {
    uint64_t key;
    uint64_t value;
} CodeMapping;

static inline uint64_t pack_code_pair(uint64_t first, uint64_t second) {
    return first | second << CODE_BITS;
}

/* Branchless binary search in `count` mappings, which are sorted by key. Returns the value, or 0 if
   `key` is absent. */
static inline uint64_t code_mapping_find(const CodeMapping *mappings, size_t count, uint64_t key) {
    for (; count > 1; count -= count / 2)
        mappings += mappings[count / 2].key <= key ? count / 2 : 0;
    return mappings->key == key ? mappings->value : 0;
}

/* One step of canonical decomposition, from a code point to a packed pair whose second may be 0.
   Hangul is algorithmic, so it is in neither this table nor the next. */
extern const CodeMapping unicode_decompositions[];
extern const size_t unicode_decompositions_count;

/* From a packed pair to its primary composite. */
extern const CodeMapping unicode_compositions[];
extern const size_t unicode_compositions_count;

/* From a code point to UTF-8 bytes, packed in little-endian order. */
extern const CodeMapping unicode_compatibility_forms[];
extern const size_t unicode_compatibility_forms_count;

/* A two-stage table of each code point XOR its case folding, in blocks of UNICODE_BLOCK_SIZE. */
extern const uint8_t unicode_case_fold_block_index[CODE_POINT_LIMIT / UNICODE_BLOCK_SIZE];
extern const uint32_t unicode_case_fold_xor_masks[];

#endif
