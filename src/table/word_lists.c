/* Append-only lists of variable-length word entries, in page-sized blocks from a slab allocator. */
#include "word_lists.h"

#include "wcmr/simd/vector.h"

/* An entry is a 64-bit header and then the word's text, without alignment. The header packs the
   length, the count and the hash. If it is 0, a whole Word comes before the text, and the text is
   omitted if it is longer than MAX_COPIED_LENGTH. */
enum { HEADER_SIZE = sizeof(uint64_t), COUNT_SHIFT = 16, HASH_SHIFT = 32 };

typedef struct ListBlock {
    struct ListBlock *next;
    const uint8_t *end; /* of `entries`; set when the block stops being the head */
    uint8_t entries[];
} ListBlock;

/* The padding keeps vector loads and stores out of blocks that other threads may own. */
constexpr size_t BLOCK_CAPACITY = LIST_BLOCK_SIZE - sizeof(ListBlock) - PADDING;

/* A slab is a quarter of the total so far, within these bounds, so that little is left unused. */
constexpr size_t MIN_SLAB_SIZE = 64 * KIB;
constexpr size_t MAX_SLAB_SIZE = 64 * MIB;

WordLists *word_lists_new(size_t list_count, size_t target_size) {
    /* The padding prevents false sharing with another thread's lists. */
    WordLists *lists =
        memory_alloc(1, sizeof *lists + list_count * sizeof(BlockList) + CACHE_LINE_SIZE);
    lists->list_count = list_count;
    lists->target_size = target_size;
    return lists;
}

void word_lists_free(WordLists *lists) {
    for (size_t i = 0; i < lists->slabs.count; i++)
        mapping_free(&lists->slabs.items[i]);
    array_free(&lists->slabs);
    free(lists);
}

/* ---- Blocks ---- */

static void add_slab(WordLists *lists) {
    const size_t size_hint = size_max(lists->list_count * LIST_BLOCK_SIZE, lists->used_size);
    /* One huge page is faster to fault in than a quarter of its size in small pages. */
    const bool uses_huge_pages =
        size_hint >= HUGE_PAGE_SIZE / 4 && lists->used_size + HUGE_PAGE_SIZE <= lists->target_size;
    const size_t unit = uses_huge_pages ? HUGE_PAGE_SIZE : MIN_SLAB_SIZE;
    const size_t max_size = uses_huge_pages
                                ? size_min(lists->target_size - lists->used_size, MAX_SLAB_SIZE)
                                : MAX_SLAB_SIZE;
    const size_t size = size_clamp(lists->used_size / 4, unit, max_size) / unit * unit;
    array_append(&lists->slabs, mapping_new(size, size, uses_huge_pages ? 0 : size));
    lists->slab_used_size = 0;
}

static ListBlock *allocate_block(WordLists *lists) {
    ListBlock *block = lists->free_blocks;
    if (block) {
        lists->free_blocks = block->next;
        return block;
    }
    if (lists->slabs.count == 0 ||
        lists->slab_used_size + LIST_BLOCK_SIZE > lists->slabs.items[lists->slabs.count - 1].size)
        add_slab(lists);
    uint8_t *slab = lists->slabs.items[lists->slabs.count - 1].data;
    block = (ListBlock *)(slab + lists->slab_used_size);
    lists->slab_used_size += LIST_BLOCK_SIZE;
    lists->used_size += LIST_BLOCK_SIZE;
    return block;
}

static NEVER_INLINE void push_block(WordLists *lists, BlockList *list) {
    ListBlock *block = allocate_block(lists);
    if (list->head)
        list->head->end = list->free_start;
    block->next = list->head;
    *list =
        (BlockList){block->entries, block->entries + BLOCK_CAPACITY, block, list->block_count + 1};
    lists->max_grown_block_count = size_max(lists->max_grown_block_count, list->block_count);
}

void block_list_recycle(BlockList *list, WordLists *recipient) {
    for (ListBlock *block = list->head, *next; block; block = next) {
        next = block->next;
        block->next = recipient->free_blocks;
        recipient->free_blocks = block;
    }
    *list = (BlockList){};
}

/* ---- Appending ---- */

static inline bool needs_extended_entry(const Word *word) {
    return word->length > MAX_COPIED_LENGTH || word->count > UINT16_MAX;
}

static inline size_t get_extended_entry_size(const Word *word) {
    return HEADER_SIZE + sizeof *word + (word->length <= MAX_COPIED_LENGTH ? word->length : 0);
}

static NEVER_INLINE void write_extended_entry(uint8_t *entry, Word word) {
    if (word.length <= MAX_COPIED_LENGTH)
        word.bytes = memcpy(entry + HEADER_SIZE + sizeof word, word.bytes, word.length);
    memset(entry, 0, HEADER_SIZE);
    memcpy(entry + HEADER_SIZE, &word, sizeof word);
}

/* Prefetches the cache lines that writing an entry of `size` bytes touches. */
static inline void prefetch_entry(const uint8_t *entry, size_t size) {
    constexpr size_t MIN_WRITE_SIZE = HEADER_SIZE + 2 * VECTOR_SIZE; /* see vector_copy() */
    __builtin_prefetch(entry, true);
    __builtin_prefetch(entry + MIN_WRITE_SIZE - 1, true);
    for (size_t offset = MIN_WRITE_SIZE; __builtin_expect(offset < size, false); offset += PADDING)
        __builtin_prefetch(entry + offset + PADDING - 1, true);
}

/* The first pass allocates and prefetches all entries, so that the cache misses overlap. */
void word_lists_append(WordLists *lists, const Word *words, const uint32_t *list_indexes,
                       size_t count) {
    assert(count <= BATCH_SIZE);
    uint8_t *entries[BATCH_SIZE];
    for (size_t i = 0; i < count; i++) {
        BlockList *list = &lists->lists[list_indexes[i]];
        size_t size = HEADER_SIZE + words[i].length;
        if (__builtin_expect(needs_extended_entry(&words[i]), false))
            size = get_extended_entry_size(&words[i]);
        if (__builtin_expect(size > (uintptr_t)list->free_end - (uintptr_t)list->free_start, false))
            push_block(lists, list);
        uint8_t *const entry = entries[i] = list->free_start;
        list->free_start = entry + size;
        prefetch_entry(entry, size);
    }
    for (size_t i = 0; i < count; i++) {
        const Word *word = &words[i];
        uint8_t *const entry = entries[i];
        if (__builtin_expect(needs_extended_entry(word), false)) {
            write_extended_entry(entry, *word);
            continue;
        }
        const uint64_t header =
            word->length | word->count << COUNT_SHIFT | (uint64_t)word->hash << HASH_SHIFT;
        vector_copy(entry + HEADER_SIZE, word->bytes, word->length);
        memcpy(entry, &header, sizeof header);
    }
}

/* ---- Reading ---- */

size_t word_lists_get_max_word_count(const WordLists *lists, size_t list_index) {
    return lists->lists[list_index].block_count * (BLOCK_CAPACITY / (HEADER_SIZE + 1));
}

/* Decodes the entries of `block` before `end` to `words`, and returns the end of those. Each step
   also prefetches the same offset of the next block. */
static Word *decode_block(const ListBlock *block, const uint8_t *end, Word *words) {
    const uint8_t *const next_entries = block->next ? block->next->entries : block->entries;
    for (const uint8_t *entry = block->entries; entry < end; words++) {
        __builtin_prefetch(next_entries + (entry - block->entries));
        __builtin_prefetch(next_entries + (entry - block->entries) + PADDING);
        const uint64_t header = load64(entry);
        if (__builtin_expect(header != 0, true)) {
            *words = (Word){entry + HEADER_SIZE, (uint16_t)(header >> COUNT_SHIFT),
                            (uint16_t)header, (uint32_t)(header >> HASH_SHIFT)};
            entry += HEADER_SIZE + (uint16_t)header;
        } else {
            memcpy(words, entry + HEADER_SIZE, sizeof *words);
            entry += get_extended_entry_size(words);
        }
    }
    return words;
}

void word_lists_read(const WordLists *lists, size_t list_index, WordArray *words) {
    const BlockList *list = &lists->lists[list_index];
    if (!list->head)
        return;
    /* The head is only partly filled, so decoding it does not prefetch all of the next block. */
    for (size_t offset = 0; offset < LIST_BLOCK_SIZE; offset += PADDING) {
        __builtin_prefetch((const uint8_t *)list->head + offset);
        __builtin_prefetch((const uint8_t *)(list->head->next ? list->head->next : list->head) +
                           offset);
    }
    array_reserve(words, word_lists_get_max_word_count(lists, list_index));
    Word *end = words->items + words->count;
    for (const ListBlock *block = list->head; block; block = block->next)
        end = decode_block(block, block == list->head ? list->free_start : block->end, end);
    words->count = (size_t)(end - words->items);
}
