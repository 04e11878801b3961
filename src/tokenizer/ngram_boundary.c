/* Merges the BoundaryTokens of adjacent chunk ranges. The merge is associative, so its order does
   not matter and no thread waits for another's chunk. */
#include "ngram_boundary.h"

#include <pthread.h>

struct BoundaryTokens {
    BoundaryTokens *next; /* in PendingBoundaries */
    uint64_t first_chunk;
    uint64_t last_chunk;

    /* A token stream without a complete n-gram: the first words, NGRAM_TERMINATOR and the last
       words. If an n-gram can span the whole range, it is all of the range's words instead. */
    size_t leading_weight;
    size_t trailing_weight;
    size_t size;
    uint8_t text[];
};

struct PendingBoundaries {
    pthread_mutex_t lock; /* no other lock is acquired under it */
    /* An unordered list of non-adjacent ranges. It is at most one longer than the number of chunks
       in progress. */
    BoundaryTokens *head;
};

PendingBoundaries *pending_boundaries_new(void) {
    PendingBoundaries *pending = memory_alloc(1, sizeof *pending);
    pthread_mutex_init(&pending->lock, nullptr);
    return pending;
}

void pending_boundaries_free(PendingBoundaries *pending) {
    for (BoundaryTokens *next; pending->head; pending->head = next) {
        next = pending->head->next;
        free(pending->head);
    }
    pthread_mutex_destroy(&pending->lock);
    free(pending);
}

/* Returns the first `word_count` words of the token stream `text`. Stops at NGRAM_TERMINATOR. */
static Bytes get_first_words(Bytes text, size_t word_count) {
    size_t end = 0;
    for (; word_count > 0 && end < text.size && text.data[end] != NGRAM_TERMINATOR; end++)
        word_count -= text.data[end] == WORD_TERMINATOR;
    return bytes_slice(text, 0, end);
}

/* Returns the last `word_count` words of the token stream `text`. Stops at NGRAM_TERMINATOR. */
static Bytes get_last_words(Bytes text, size_t word_count) {
    size_t start = text.size;
    for (; start > 0 && text.data[start - 1] != NGRAM_TERMINATOR; start--)
        if (text.data[start - 1] == WORD_TERMINATOR && word_count-- == 0)
            break;
    return bytes_slice(text, start, text.size);
}

BoundaryTokens *boundary_tokens_new(const TokenStream *stream, size_t ngram_length,
                                    uint64_t first_chunk, uint64_t last_chunk) {
    const Bytes text = buffer_as_bytes(&stream->text);
    const bool starts_file = first_chunk == 0;
    const Bytes prefix = get_first_words(text, starts_file ? 0 : ngram_length - 1);
    const bool is_whole_text = prefix.size == text.size;
    const Bytes suffix = get_last_words(text, is_whole_text ? 0 : ngram_length - 1);

    BoundaryTokens *tokens = memory_alloc(1, sizeof *tokens + prefix.size + 1 + suffix.size);
    *tokens = (BoundaryTokens){.first_chunk = first_chunk,
                               .last_chunk = last_chunk,
                               .leading_weight = stream->leading_weight,
                               .trailing_weight = stream->trailing_weight,
                               .size = prefix.size + !is_whole_text + suffix.size};
    memcpy(tokens->text, prefix.data, prefix.size);
    tokens->text[prefix.size] = NGRAM_TERMINATOR;
    memcpy(tokens->text + prefix.size + 1, suffix.data, suffix.size);
    return tokens;
}

/* Atomically removes and returns a range adjacent to `tokens`, or else inserts `tokens` and returns
   nullptr. */
static BoundaryTokens *remove_neighbor_or_insert(PendingBoundaries *pending,
                                                 BoundaryTokens *tokens) {
    pthread_mutex_lock(&pending->lock);
    BoundaryTokens **link = &pending->head;
    while (*link && (*link)->last_chunk + 1 != tokens->first_chunk &&
           tokens->last_chunk + 1 != (*link)->first_chunk)
        link = &(*link)->next;
    BoundaryTokens *neighbor = *link;
    tokens->next = nullptr;
    *link = neighbor ? neighbor->next : tokens;
    pthread_mutex_unlock(&pending->lock);
    return neighbor;
}

/* Merges adjacent ranges, of which at least one is empty, into one of them, and frees the other.
   It copies no text, because a very long word is followed by many empty chunks. */
static BoundaryTokens *merge_with_empty(BoundaryTokens *left, BoundaryTokens *right) {
    assert(left->size == 0 || right->size == 0);
    const size_t gap_weight = left->trailing_weight + right->leading_weight;
    BoundaryTokens *merged = left->size > 0 ? left : right;
    merged->first_chunk = left->first_chunk;
    merged->last_chunk = right->last_chunk;
    merged->leading_weight = left->size > 0 ? left->leading_weight : gap_weight;
    merged->trailing_weight = right->size > 0 ? right->trailing_weight : gap_weight;
    free(left->size > 0 ? right : left);
    return merged;
}

/* Replaces the content of `stream` with the concatenation of two adjacent, non-empty ranges. Frees
   both, and returns the merged range. */
static BoundaryTokens *merge_into_stream(BoundaryTokens *left, BoundaryTokens *right,
                                         size_t ngram_length, TokenStream *stream) {
    stream->text.size = 0;
    buffer_append(&stream->text, left->text, left->size);
    if (left->trailing_weight + right->leading_weight >= TERMINATING_WEIGHT)
        buffer_append(&stream->text, &(uint8_t){NGRAM_TERMINATOR}, 1);
    buffer_append(&stream->text, right->text, right->size);
    stream->leading_weight = left->leading_weight;
    stream->trailing_weight = right->trailing_weight;

    /* Free before allocating, to limit peak memory: the words may be very long. */
    const uint64_t first_chunk = left->first_chunk;
    const uint64_t last_chunk = right->last_chunk;
    free(left);
    free(right);
    return boundary_tokens_new(stream, ngram_length, first_chunk, last_chunk);
}

BoundaryTokens *pending_boundaries_merge(PendingBoundaries *pending, BoundaryTokens *tokens,
                                         size_t ngram_length, TokenStream *stream) {
    for (BoundaryTokens *neighbor; (neighbor = remove_neighbor_or_insert(pending, tokens));) {
        const bool is_left = tokens->first_chunk < neighbor->first_chunk;
        BoundaryTokens *left = is_left ? tokens : neighbor;
        BoundaryTokens *right = is_left ? neighbor : tokens;
        if (left->size > 0 && right->size > 0)
            return merge_into_stream(left, right, ngram_length, stream);
        tokens = merge_with_empty(left, right);
    }
    return nullptr;
}
