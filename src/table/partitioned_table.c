/* Radix-partitioned aggregation: thread-local lists for each hash partition, and the in-cache hash
   aggregation that combines them. */
#include "hash.h"
#include "indirect_table.h"
#include "word_lists.h"
#include "word_table.h"

constexpr size_t MIN_LOCAL_SIZE = 4 * LIST_BLOCK_SIZE;

/* The partly filled head blocks of a thread's lists take at most this fraction of its memory. */
constexpr size_t HEAD_BLOCK_DIVISOR = 16;

/* A thread's lists are not compacted while they total less than this. */
constexpr size_t MIN_COMPACTION_SIZE = 32 * MIB;

/* Leaves the 32-bit references of a WordTable enough range for one more batch. */
constexpr size_t MAX_LONG_WORDS_SIZE = INDIRECT_TABLE_MAX_SIZE / 2;

/* One thread's words. */
typedef struct {
    WordLists *lists;       /* indexed by partition */
    WordTable *long_words;  /* those that a list would only borrow; nullptr if there are none */
    size_t entry_count;     /* in `lists` */
    size_t max_block_count; /* a list with more is compacted */
    Combiner combiner;      /* for compaction */
} LocalTable;

struct PartitionedTable {
    size_t local_size; /* each thread's share of the memory */
    size_t partition_count;
    size_t thread_count;
    LocalTable *locals[]; /* by thread; nullptr until it adds a word */
};

/* ---- Combining ---- */

/* Load factor 1/3, at which 15% of distinct words need a second round. */
constexpr size_t SLOTS_PER_WORD = 3;

/* The elements of `Combiner.indexes` for each word: its slots, and three lists of words. */
constexpr size_t INDEXES_PER_WORD = SLOTS_PER_WORD + 3;

void combiner_free(Combiner *combiner) {
    array_free(&combiner->words);
    array_free(&combiner->indexes);
}

/* Takes no branch on the length of words of up to 32 bytes. */
static inline bool have_equal_text(const Word *a, const Word *b) {
    if (__builtin_expect(a->length != b->length, false))
        return false;
    if (a->length > 2 * VECTOR_SIZE)
        return prefixes_are_equal(KERNEL_PORTABLE, a->bytes, b->bytes, a->length);
    const uint64_t equal = vector_movemask_pair(vector_load(a->bytes) == vector_load(b->bytes),
                                                vector_load(a->bytes + VECTOR_SIZE) ==
                                                    vector_load(b->bytes + VECTOR_SIZE));
    return mask_find_lowest(~equal) >= a->length;
}

/* One round of aggregate_duplicates() for the `count` words listed in `pending`. Each writes its
   index to its slot, and the last writer owns the slot. A word that equals the owner adds its count
   to it, and is left with a count of 0. Returns the number of the others, which remain in
   `pending`. `scratch` has capacity for 2 + SLOTS_PER_WORD elements for each word. */
static size_t run_aggregation_round(Word *words, uint32_t *pending, size_t count,
                                    uint32_t multiplier, uint32_t *scratch) {
    uint32_t *const owners = scratch; /* first a word's slot, and then that slot's owner */
    uint32_t *const duplicates = scratch + count;
    uint32_t *const slots = scratch + 2 * count;
    for (size_t i = 0; i < count; i++) {
        const uint32_t index = pending[i];
        owners[i] = (uint32_t)hash_to_index(words[index].hash * multiplier, SLOTS_PER_WORD * count);
        slots[owners[i]] = index;
    }
    for (size_t i = 0; i < count; i++)
        owners[i] = slots[owners[i]];

    /* Branchless three-way partition: owners are done, and the rest differ by their hashes. */
    size_t duplicate_count = 0;
    size_t pending_count = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t index = pending[i];
        const uint32_t owner = owners[i];
        const bool has_equal_hash = words[index].hash == words[owner].hash;
        duplicates[duplicate_count] = pending[pending_count] = index;
        owners[duplicate_count] = owner;
        duplicate_count += has_equal_hash & (index != owner);
        pending_count += !has_equal_hash;
    }

    for (size_t i = 0; i < duplicate_count; i++) {
        Word *const word = &words[duplicates[i]];
        Word *const owner = &words[owners[i]];
        if (__builtin_expect(have_equal_text(word, owner), true)) {
            owner->count += word->count;
            word->count = 0;
        } else {
            pending[pending_count++] = duplicates[i];
        }
    }
    return pending_count;
}

/* Reduces `combiner->words` to the distinct ones, by vectorized hash aggregation: an
   open-addressing table of word indexes, which all words probe together, one pass for each step.
   Words that collide try again in the next round with another hash multiplier. All copies of a word
   always share a slot, and every slot that is read was written in the same round, so the table is
   never cleared. */
static void aggregate_duplicates(Combiner *combiner) {
    Word *const words = combiner->words.items;
    const size_t count = combiner->words.count;
    array_reserve(&combiner->indexes, INDEXES_PER_WORD * count);
    uint32_t *const pending = combiner->indexes.items;
    for (size_t i = 0; i < count; i++)
        pending[i] = (uint32_t)i;
    uint32_t multiplier = GOLDEN_RATIO_32;
    for (size_t pending_count = count; pending_count > 1; multiplier *= GOLDEN_RATIO_32)
        pending_count =
            run_aggregation_round(words, pending, pending_count, multiplier, pending + count);

    size_t distinct_count = 0;
    for (size_t i = 0; i < count; i++) {
        const bool is_owner = words[i].count > 0;
        words[distinct_count] = words[i];
        distinct_count += is_owner;
    }
    combiner->words.count = distinct_count;
}

void partitioned_table_combine(const PartitionedTable *table, size_t partition_index,
                               Combiner *combiner) {
    combiner->words.count = 0;
    array_reserve(&combiner->words, 0);
    for (size_t i = 0; i < table->thread_count; i++)
        if (table->locals[i])
            word_lists_read(table->locals[i]->lists, partition_index, &combiner->words);
    aggregate_duplicates(combiner);
}

void partitioned_table_recycle(PartitionedTable *table, size_t partition_index,
                               WordLists *recipient) {
    for (size_t i = 0; i < table->thread_count; i++)
        if (table->locals[i])
            block_list_recycle(&table->locals[i]->lists->lists[partition_index], recipient);
}

/* ---- Adding ---- */

static void scatter_by_hash(LocalTable *local, const Word *words, size_t count) {
    WordLists *lists = local->lists;
    local->entry_count += count;
    uint32_t partition_indexes[BATCH_SIZE];
    for (size_t start = 0; start < count; start += BATCH_SIZE) {
        const size_t batch_size = size_min(count - start, BATCH_SIZE);
        for (size_t i = 0; i < batch_size; i++)
            partition_indexes[i] =
                (uint32_t)hash_to_index(words[start + i].hash, lists->list_count);
        word_lists_append(lists, words + start, partition_indexes, batch_size);
    }
}

/* The number of blocks that each list may have, if all total `size` bytes. */
static size_t get_blocks_per_list(const PartitionedTable *table, size_t size) {
    return size / LIST_BLOCK_SIZE / table->partition_count;
}

/* Rewrites a list without its duplicates. The limit for all lists then rises to 3 times its new
   size, which amortizes the cost; or to as little as 1.5 times, where that avoids a spill. Lists
   are statistically alike, so if there are few duplicates, the limit rises before others reach it.
 */
static void compact_list(const PartitionedTable *table, LocalTable *local, size_t list_index) {
    WordArray *words = &local->combiner.words;
    words->count = 0;
    word_lists_read(local->lists, list_index, words);
    local->entry_count -= words->count;
    aggregate_duplicates(&local->combiner);

    BlockList *list = &local->lists->lists[list_index];
    BlockList old_list = *list;
    *list = (BlockList){};
    scatter_by_hash(local, words->items, words->count);
    block_list_recycle(&old_list, local->lists);

    const size_t block_count = list->block_count;
    const size_t limit = size_clamp(3 * block_count, block_count + block_count / 2 + 1,
                                    get_blocks_per_list(table, table->local_size / 4 * 3));
    local->max_block_count = size_max(local->max_block_count, limit);
}

/* Adds the words longer than MAX_COPIED_LENGTH to `local->long_words`. Compacts `words` to the
   others, and returns their number. */
static size_t add_long_words(const PartitionedTable *table, LocalTable *local, Word *words,
                             size_t count) {
    size_t short_count = 0;
    while (short_count < count && words[short_count].length <= MAX_COPIED_LENGTH)
        short_count++;
    if (short_count == count)
        return count;
    Word long_words[BATCH_SIZE];
    size_t long_count = 0;
    for (size_t i = short_count; i < count; i++) {
        if (words[i].length > MAX_COPIED_LENGTH)
            long_words[long_count++] = words[i];
        else
            words[short_count++] = words[i];
    }
    if (!local->long_words)
        local->long_words = word_table_new(size_min(table->local_size, MAX_LONG_WORDS_SIZE) / 2);
    word_table_add(local->long_words, long_words, long_count);
    return short_count;
}

static size_t get_long_words_size(const LocalTable *local) {
    return local->long_words ? word_table_get_size(local->long_words) : 0;
}

static LocalTable *local_table_new(const PartitionedTable *table) {
    LocalTable *local = memory_alloc(1, sizeof *local);
    local->lists = word_lists_new(table->partition_count, table->local_size);
    local->max_block_count =
        get_blocks_per_list(table, size_min(MIN_COMPACTION_SIZE, table->local_size / 2));
    return local;
}

bool partitioned_table_add(PartitionedTable *table, size_t thread_index, Word *words,
                           size_t count) {
    assert(thread_index < table->thread_count && count <= BATCH_SIZE);
    if (!table->locals[thread_index])
        table->locals[thread_index] = local_table_new(table);
    LocalTable *local = table->locals[thread_index];
    scatter_by_hash(local, words, add_long_words(table, local, words, count));
    WordLists *lists = local->lists;
    for (size_t i = 0;
         lists->max_grown_block_count > local->max_block_count && i < lists->list_count; i++)
        if (lists->lists[i].block_count > local->max_block_count)
            compact_list(table, local, i);
    lists->max_grown_block_count = 0;

    const size_t long_size = get_long_words_size(local);
    return local->lists->used_size + long_size > table->local_size ||
           long_size > MAX_LONG_WORDS_SIZE;
}

/* ---- The table as a whole ---- */

static PartitionedTable *allocate_table(size_t local_size, size_t partition_count,
                                        size_t thread_count) {
    PartitionedTable *table = memory_alloc(1, sizeof *table + thread_count * sizeof(LocalTable *));
    *table = (PartitionedTable){local_size, partition_count, thread_count};
    return table;
}

PartitionedTable *partitioned_table_new(size_t max_size, size_t thread_count,
                                        size_t max_partition_count) {
    const size_t local_size = size_max(max_size / thread_count, MIN_LOCAL_SIZE);
    const size_t partition_count =
        size_clamp(local_size / HEAD_BLOCK_DIVISOR / LIST_BLOCK_SIZE, 1, max_partition_count);
    return allocate_table(local_size, partition_count, thread_count);
}

PartitionedTable *partitioned_table_detach(PartitionedTable *table, size_t thread_index) {
    PartitionedTable *detached = allocate_table(table->local_size, table->partition_count, 1);
    detached->locals[0] = table->locals[thread_index];
    table->locals[thread_index] = nullptr;
    return detached;
}

/* Long words enter the lists only now, by reference, since their text has stopped moving. */
void partitioned_table_seal(PartitionedTable *table) {
    for (size_t i = 0; i < table->thread_count; i++) {
        LocalTable *local = table->locals[i];
        if (!local)
            continue;
        combiner_free(&local->combiner);
        Word words[BATCH_SIZE];
        for (size_t bucket_index = 0, count;
             local->long_words &&
             (count = word_table_drain(local->long_words, &bucket_index, words)) > 0;)
            scatter_by_hash(local, words, count);
    }
}

size_t partitioned_table_get_partition_count(const PartitionedTable *table) {
    return table->partition_count;
}

size_t partitioned_table_get_size(const PartitionedTable *table) {
    size_t size = 0;
    for (size_t i = 0; i < table->thread_count; i++)
        if (table->locals[i])
            size += table->locals[i]->lists->used_size + get_long_words_size(table->locals[i]);
    return size;
}

size_t partitioned_table_get_combiner_size(const PartitionedTable *table) {
    size_t entry_count = 0;
    for (size_t i = 0; i < table->thread_count; i++)
        entry_count += table->locals[i] ? table->locals[i]->entry_count : 0;
    return (entry_count / table->partition_count + 1) *
           (sizeof(Word) + INDEXES_PER_WORD * sizeof(uint32_t));
}

void partitioned_table_free(PartitionedTable *table) {
    for (size_t i = 0; i < table->thread_count; i++) {
        LocalTable *local = table->locals[i];
        if (!local)
            continue;
        word_lists_free(local->lists);
        if (local->long_words)
            word_table_free(local->long_words);
        combiner_free(&local->combiner);
        free(local);
    }
    free(table);
}
