/* A most-significant-digit string sort with cached keys. Each round packs the next few bytes of a
   word and its index into an int64_t, and sorts those integers. Words with equal keys form a tie
   group, which the next round sorts by the following bytes.

   The recursion is breadth-first. Most groups have two or three words, and a loop for each would
   end in a mispredicted branch, so each step of a round is one pass over all tied words. */
#include "string_sort.h"

enum {
    MAX_SORT_COUNT = 1 << 28,
    SMALL_GROUP_SIZE = 8, /* the number of entries that compare_less_int64x8() compares */
    /* A group that loses only a few words in each round is faster to sort by comparison. */
    MAX_STALL_COUNT = 3,
};

/* A key in the high bytes, and an index into `words` in the low bytes. The sign bit is flipped, so
   that signed comparison orders the keys as unsigned numbers. */
typedef int64_t SortEntry;

/* The entries in [`start`, `start + count`), whose words share their first `depth` bytes. */
typedef struct TieGroup {
    uint32_t start;
    uint32_t count;
    uint32_t depth;
    uint32_t parent_index; /* of the previous round's group that contained this one */
    uint32_t stall_count;  /* consecutive rounds in which it kept over 3/4 of its parent */
} TieGroup;

typedef struct TiedEntry {
    uint32_t entry_index;
    uint32_t group_index;
} TiedEntry;

/* Hot functions work on a local copy, whose members the compiler can keep in registers. */
typedef struct {
    const Word *words;
    unsigned key_size;   /* in bytes */
    uint64_t index_mask; /* the bits of an entry that are not its key */
    SortEntry *entries;  /* sorted, except within groups */
    SortEntry *unsorted; /* parallel to `entries`, with the current round's keys */
    TieGroup *groups;
    TieGroup *next_groups;
    size_t group_count;
    TiedEntry *tied_entries; /* the members of all `groups`, in order */
    size_t tied_count;
} SortState;

int compare_words(const Word *a, const Word *b, SortOrder order) {
    const int sign = compare_forward(a, b, order.by_count);
    return order.reverse ? -sign : sign;
}

static inline size_t get_word_index(const SortState *state, SortEntry entry) {
    return (uint64_t)entry & state->index_mask;
}

static inline const Word *get_word(const SortState *state, SortEntry entry) {
    return &state->words[get_word_index(state, entry)];
}

/* Only the high `state->key_size` bytes of `key` are used. */
static inline SortEntry make_entry(const SortState *state, uint64_t key, size_t word_index) {
    return (SortEntry)(((key & ~state->index_mask) | word_index) ^ (uint64_t)INT64_MIN);
}

/* The key is the word's bytes from offset `depth`, big-endian and padded with zeros. No word
   contains LF, so bytes below LF are incremented, and a zero can only mean the end of the word. */
static inline SortEntry make_text_entry(const SortState *state, size_t word_index, size_t depth) {
    const Word *word = &state->words[word_index];
    const Vector bytes = vector_load(word->bytes + depth);
    const Vector nonzero_bytes = bytes - (Vector)(bytes < '\n');
    const uint64_t mask = load64(get_prefix_byte_mask(size_min(word->length - depth, VECTOR_SIZE)));
    return make_entry(state, __builtin_bswap64(((Vector64)nonzero_bytes)[0] & mask), word_index);
}

/* Returns the length of the longest common prefix of the words in `group`. */
static size_t find_common_prefix(const SortState *state, TieGroup group) {
    const SortEntry *entries = state->entries + group.start;
    const Word *first = get_word(state, entries[0]);
    size_t length = first->length;
    for (size_t i = group.count - 1; i > 0 && length > group.depth; i--) {
        const Word *word = get_word(state, entries[i]);
        /* This predictable branch removes the data dependency on `length` between iterations. */
        if (word->length < length ||
            !prefixes_are_equal(KERNEL_PORTABLE, first->bytes + group.depth,
                                word->bytes + group.depth, length - group.depth))
            length = find_mismatch(first->bytes, word->bytes, group.depth,
                                   size_min(length, word->length));
    }
    return length;
}

/* Replaces each group by its runs of two or more equal keys, without branching on the keys. A text
   key that ends in a zero byte includes the end of its word, so its run is already sorted. In the
   first round, all entries form group 0 and `tied_entries` is not yet filled. */
static ALWAYS_INLINE void split_groups(SortState *caller_state, bool is_first_round,
                                       bool keys_are_counts) {
    const SortState state = *caller_state;
    const uint64_t last_key_byte = (state.index_mask + 1) * UINT8_MAX;
    size_t group_count = 0;
    size_t tied_count = 0;
    uint32_t run_length = 0; /* the number of preceding entries that are tied with this one */
    for (size_t i = 0; i < state.tied_count; i++) {
        const TiedEntry tied = is_first_round ? (TiedEntry){(uint32_t)i, 0} : state.tied_entries[i];
        const TieGroup *group = &state.groups[tied.group_index];
        const uint64_t entry = (uint64_t)state.entries[tied.entry_index];
        const bool is_tied_with_next =
            ((entry ^ (uint64_t)state.entries[tied.entry_index + 1]) <= state.index_mask) &
            (keys_are_counts || (entry & last_key_byte) != 0) &
            (tied.entry_index + 1 < group->start + group->count);
        /* The stores are unconditional; incrementing the counts commits them. */
        state.tied_entries[tied_count] = (TiedEntry){tied.entry_index, (uint32_t)group_count};
        TieGroup *subgroup = &state.next_groups[group_count];
        subgroup->start = tied.entry_index - run_length;
        subgroup->count = run_length + 1;
        subgroup->parent_index = tied.group_index;
        tied_count += is_tied_with_next | (run_length > 0);
        group_count += !is_tied_with_next & (run_length > 0);
        run_length = select_branchless(is_tied_with_next, run_length + 1, 0);
    }
    for (TieGroup *group = state.next_groups; group < state.next_groups + group_count; group++) {
        const TieGroup *parent = &state.groups[group->parent_index];
        group->depth = keys_are_counts ? 0 : parent->depth + state.key_size;
        /* A stalled group may have a long common prefix to skip. For a large group the check is
           cheap, since it usually ends at the first pair of words. */
        const bool has_stalled = group->count > parent->count - parent->count / 4;
        group->stall_count = has_stalled ? parent->stall_count + 1 : 0;
        if (has_stalled || group->count > SMALL_GROUP_SIZE)
            group->depth = (uint32_t)find_common_prefix(&state, *group);
    }
    caller_state->groups = state.next_groups;
    caller_state->next_groups = state.groups;
    caller_state->group_count = group_count;
    caller_state->tied_count = tied_count;
}

/* A bottom-up merge sort on whole words. It then sets each key to the entry's rank, so that
   split_groups() finds no ties in `group`. */
static void merge_sort_group(const SortState *state, TieGroup group, bool by_count) {
    SortEntry *const entries = state->entries + group.start;
    SortEntry *const merged = state->unsorted + group.start;
    for (size_t width = 1; width < group.count; width *= 2) {
        for (size_t start = 0; start < group.count; start += 2 * width) {
            const size_t middle = size_min(start + width, group.count);
            const size_t end = size_min(middle + width, group.count);
            for (size_t left = start, right = middle, i = start; i < end; i++) {
                const bool is_left_first =
                    right == end ||
                    (left < middle &&
                     compare_forward(get_word(state, entries[left]),
                                     get_word(state, entries[right]), by_count) < 0);
                merged[i] = entries[is_left_first ? left++ : right++];
            }
        }
        memcpy(entries, merged, group.count * sizeof *entries);
    }
    for (size_t i = 0; i < group.count; i++)
        entries[i] =
            make_entry(state, i * (state->index_mask + 1), get_word_index(state, entries[i]));
}

/* Sorts the entries of every group by the key at that group's depth. */
static ALWAYS_INLINE void sort_groups(Kernel kernel, const SortState *caller_state) {
    const SortState state = *caller_state;
    const TiedEntry *const end = state.tied_entries + state.tied_count;
    for (const TiedEntry *tied = state.tied_entries; tied < end; tied++)
        state.unsorted[tied->entry_index] =
            make_text_entry(&state, get_word_index(&state, state.entries[tied->entry_index]),
                            state.groups[tied->group_index].depth);
    /* Rank sort: an entry's position is the number of smaller entries in its group. This is correct
       for small groups only; the next loop overwrites the others. */
    for (const TiedEntry *tied = state.tied_entries; tied < end; tied++) {
        const TieGroup *group = &state.groups[tied->group_index];
        const SortEntry entry = state.unsorted[tied->entry_index];
        const unsigned less_mask =
            compare_less_int64x8(kernel, state.unsorted + group->start, entry);
        const unsigned group_mask = (1U << size_min(group->count, SMALL_GROUP_SIZE)) - 1;
        state.entries[group->start + mask_popcount8(kernel, less_mask & group_mask)] = entry;
    }
    for (const TieGroup *group = state.groups; group < state.groups + state.group_count; group++) {
        if (group->count <= SMALL_GROUP_SIZE)
            continue;
        int64_sort(state.unsorted + group->start, state.entries + group->start, group->count);
        if (group->stall_count >= MAX_STALL_COUNT)
            merge_sort_group(&state, *group, false);
    }
}

/* Fills `entries` with all `count` words in forward order. With `by_count`, the first round's keys
   are the complemented counts, and later rounds break their ties by text. */
static ALWAYS_INLINE void sort_entries_with(Kernel kernel, SortState *caller_state, size_t count,
                                            bool by_count) {
    const SortState state = *caller_state;
    TieGroup *root = state.groups;
    *root = (TieGroup){.count = (uint32_t)count};
    if (by_count) {
        for (size_t i = 0; i < count; i++)
            state.unsorted[i] =
                make_entry(&state, ~state.words[i].count * (state.index_mask + 1), i);
        int64_sort(state.unsorted, state.entries, count);
        split_groups(caller_state, /*is_first_round=*/true, /*keys_are_counts=*/true);
    } else {
        for (size_t i = 0; i < count; i++)
            state.entries[i] = (SortEntry)i;
        const size_t depth = root->depth = (uint32_t)find_common_prefix(&state, *root);
        for (size_t i = 0; i < count; i++)
            state.unsorted[i] = make_text_entry(&state, i, depth);
        int64_sort(state.unsorted, state.entries, count);
        split_groups(caller_state, /*is_first_round=*/true, /*keys_are_counts=*/false);
    }
    while (caller_state->group_count > 0) {
        sort_groups(kernel, caller_state);
        split_groups(caller_state, /*is_first_round=*/false, /*keys_are_counts=*/false);
    }
}

COMPILE_VOID_KERNELS(sort_entries, (SortState * state, size_t count, bool by_count), state, count,
                     by_count);

/* A group has at least two words, and split_groups() stores one uncommitted group. */
static size_t get_group_capacity(size_t word_count) {
    return word_count / 2 + 1;
}

void string_sorter_reserve(StringSorter *sorter, size_t word_count) {
    array_reserve(&sorter->entries, 2 * word_count + INT64_SORT_PADDING);
    array_reserve(&sorter->groups, 2 * get_group_capacity(word_count));
    array_reserve(&sorter->tied_entries, word_count);
    array_reserve(&sorter->sorted, word_count);
}

void string_sorter_free(StringSorter *sorter) {
    array_free(&sorter->entries);
    array_free(&sorter->groups);
    array_free(&sorter->tied_entries);
    array_free(&sorter->sorted);
}

Word *sort_words(StringSorter *sorter, const Word *words, size_t count, SortOrder order) {
    assert(count <= MAX_SORT_COUNT);
    string_sorter_reserve(sorter, count);
    Word *sorted = sorter->sorted.items;
    if (count < 2)
        return count ? memcpy(sorted, words, sizeof *words) : sorted;
    /* The key takes every byte that the largest index does not need. */
    const unsigned key_size = (unsigned)size_min((size_t)__builtin_clzll(count - 1) / 8, 7);
    SortState state = {.words = words,
                       .key_size = key_size,
                       .index_mask = UINT64_MAX >> 8 * key_size,
                       .entries = sorter->entries.items,
                       .unsorted = sorter->entries.items + count,
                       .groups = sorter->groups.items,
                       .next_groups = sorter->groups.items + get_group_capacity(count),
                       .tied_entries = sorter->tied_entries.items,
                       .tied_count = count};

    uint64_t varying_count_bits = 0;
    for (size_t i = 0; order.by_count && i < count; i++)
        varying_count_bits |= words[i].count ^ words[0].count;
    if (varying_count_bits >> 8 * key_size) {
        /* The counts do not fit in a key. No real text has counts that large. */
        for (size_t i = 0; i < count; i++)
            state.entries[i] = (SortEntry)i;
        merge_sort_group(&state, (TieGroup){.count = (uint32_t)count}, true);
    } else {
        sort_entries[active_kernel](&state, count, varying_count_bits != 0);
    }

    for (size_t i = 0; i < count; i++)
        sorted[order.reverse ? count - 1 - i : i] = *get_word(&state, state.entries[i]);
    return sorted;
}

static inline bool has_same_text(const Word *a, const Word *b) {
    return a->length == b->length &&
           prefixes_are_equal(KERNEL_PORTABLE, a->bytes, b->bytes, a->length);
}

size_t sum_duplicates(Word *sorted, size_t count) {
    size_t distinct_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (distinct_count > 0 && has_same_text(&sorted[distinct_count - 1], &sorted[i]))
            sorted[distinct_count - 1].count += sorted[i].count;
        else
            sorted[distinct_count++] = sorted[i];
    }
    return distinct_count;
}
