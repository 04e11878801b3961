/* Simple case folding. */
#include "tables.h"
#include "wcmr/simd/vector.h"

enum { SIGMA = U'σ', FINAL_SIGMA = U'ς' };

uint32_t case_fold_char(uint32_t code) {
    const size_t block = unicode_case_fold_block_index[code / UNICODE_BLOCK_SIZE];
    return code ^
           unicode_case_fold_xor_masks[block * UNICODE_BLOCK_SIZE + code % UNICODE_BLOCK_SIZE];
}

/* Replaces each word-final σ with ς, in place: both take two bytes. Runs after folding, which turns
   U+0345 from a mark into a letter, so that case_fold_text() is idempotent. */
static void restore_final_sigmas(Buffer *folded) {
    const Bytes text = buffer_as_bytes(folded);
    for (size_t offset = 0; offset < text.size;) {
        const DecodedChar c = utf8_decode(text, offset);
        if (c.code == SIGMA) {
            const NeighborProperties neighbors = unicode_get_neighbors(text, offset, PROPERTY_MARK);
            if (neighbors.before & ~neighbors.after & PROPERTY_LETTER)
                utf8_encode(FINAL_SIGMA, folded->data + offset);
        }
        offset += c.size;
    }
}

Bytes case_fold_text(Bytes text, Buffer *output) {
    output->size = 0;
    /* A character grows by at most half, as Ⱥ does from two bytes to three. */
    uint8_t *const folded_text = buffer_reserve(output, text.size + text.size / 2);
    size_t size = 0;
    bool has_sigma = false;
    for (size_t offset = 0; offset < text.size;) {
        const DecodedChar c = utf8_decode(text, offset);
        const uint32_t folded = case_fold_char(c.code);
        has_sigma |= folded == SIGMA;
        size += utf8_encode(folded, folded_text + size);
        offset += c.size;
    }
    output->size = size;
    if (has_sigma)
        restore_final_sigmas(output);
    return buffer_as_bytes(output);
}

Bytes case_fold_ascii(Bytes text, Buffer *output) {
    output->size = 0;
    uint8_t *const folded_text = buffer_reserve(output, text.size);
    for (size_t offset = 0; offset < text.size; offset += VECTOR_SIZE) {
        const Vector bytes = vector_load(text.data + offset);
        vector_store(folded_text + offset, bytes | ((Vector)(bytes - 'A' < 26) & ('a' - 'A')));
    }
    output->size = text.size;
    return buffer_as_bytes(output);
}
