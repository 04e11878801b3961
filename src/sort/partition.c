/* Range partitioning for a sample sort: the splitter tree, and then its use on a table. */
#include "partition.h"

#include "merge.h"
#include "string_sort.h"

#include <stdatomic.h>

/* ---- The splitter tree is an implicit B+ tree over 64-bit prefix keys. A batch of words descends
   it one level at a time and without branches, as in super scalar sample sort. ---- */

enum { TREE_FANOUT = 8, MAX_TREE_HEIGHT = 11 };

/* The inclusive upper bound of a range, in forward order. */
typedef struct {
    Word word;
    int64_t key;
    uint32_t equal_keys_end; /* the index of the next splitter with a different key */
} Splitter;

struct SplitterTree {
    SortOrder order;
    size_t splitter_count; /* the number of ranges, minus 1 */
    size_t height;
    /* Level 0 is the leaves. A node is TREE_FANOUT keys: the maximum of each child's subtree. */
    int64_t *levels[MAX_TREE_HEIGHT];
    Mapping nodes;        /* of all levels */
    Splitter splitters[]; /* sorted, and followed by a sentinel with the maximum key */
};

/* Returns an order-preserving key: a word with a smaller key sorts earlier in forward order, and
   equal keys need a full comparison. The key is the first 8 bytes of text. With `by_count`, it is
   the complemented count in one byte and 7 bytes of text, or for a large count that alone. */
static inline int64_t get_prefix_key(const Word *word, bool by_count) {
    const uint64_t mask = load64(get_prefix_byte_mask(size_min(word->length, VECTOR_SIZE)));
    const uint64_t text_key = __builtin_bswap64(load64(word->bytes) & mask);
    const uint64_t count_key = word->count < UINT8_MAX
                                   ? (UINT8_MAX - word->count) << 56 | text_key >> 8
                                   : ~word->count >> 8;
    return (int64_t)((by_count ? count_key : text_key) ^ (uint64_t)INT64_MIN);
}

/* Each level holds the key of every `stride`-th splitter, and is padded with the sentinel's. */
static void build_levels(SplitterTree *tree) {
    const size_t count = tree->splitter_count;
    const size_t size = (2 * count + (size_t)MAX_TREE_HEIGHT * TREE_FANOUT) * sizeof(int64_t);
    tree->nodes = mapping_new(size, size, size);
    int64_t *next_key = tree->nodes.data;
    for (size_t stride = 1; stride <= count; stride *= TREE_FANOUT) {
        tree->levels[tree->height++] = next_key;
        for (size_t i = 1; i <= (count / stride / TREE_FANOUT + 1) * TREE_FANOUT; i++)
            *next_key++ = tree->splitters[size_min(i * stride - 1, count)].key;
    }
}

SplitterTree *splitter_tree_new(const Word *sample, size_t sample_count, size_t range_count,
                                SortOrder order) {
    assert(range_count > 0 && sample_count + 1 >= range_count);
    SplitterTree *tree = memory_alloc(1, sizeof *tree + range_count * sizeof(Splitter));
    tree->order = order;
    tree->splitter_count = range_count - 1;

    StringSorter sorter = {};
    const Word *sorted =
        sort_words(&sorter, sample, sample_count, (SortOrder){.by_count = order.by_count});
    tree->splitters[tree->splitter_count] =
        (Splitter){.key = INT64_MAX, .equal_keys_end = (uint32_t)tree->splitter_count};
    for (size_t i = range_count; i-- > 1;) {
        const Word *word = &sorted[i * sample_count / range_count];
        const int64_t key = get_prefix_key(word, order.by_count);
        const Splitter *next = &tree->splitters[i];
        tree->splitters[i - 1] =
            (Splitter){*word, key, key == next->key ? next->equal_keys_end : (uint32_t)i};
    }
    string_sorter_free(&sorter);
    build_levels(tree);
    return tree;
}

void splitter_tree_free(SplitterTree *tree) {
    mapping_free(&tree->nodes);
    free(tree);
}

/* A word whose key equals those of the splitters in [`range_indexes[word_index]`, `end`). */
typedef struct {
    uint32_t word_index;
    uint32_t end;
} KeyTie;

/* Resolves each tie by a branchless binary search on whole words. The searches are interleaved:
   each pass halves every interval, and drops the ties that are resolved. */
static void resolve_ties(const SplitterTree *tree, const Word *words, KeyTie *ties,
                         size_t tie_count, uint32_t *range_indexes) {
    while (tie_count > 0) {
        size_t unresolved_count = 0;
        for (size_t i = 0; i < tie_count; i++) {
            const KeyTie tie = ties[i];
            uint32_t *const start = &range_indexes[tie.word_index];
            const uint32_t middle = (*start + tie.end) / 2;
            const bool is_after = compare_forward(&tree->splitters[middle].word,
                                                  &words[tie.word_index], tree->order.by_count) < 0;
            const uint32_t end = select_branchless(is_after, tie.end, middle);
            *start = select_branchless(is_after, middle + 1, *start);
            ties[unresolved_count] = (KeyTie){tie.word_index, end};
            unresolved_count += *start < end;
        }
        tie_count = unresolved_count;
    }
}

static ALWAYS_INLINE void classify_words_with(Kernel kernel, const SplitterTree *tree,
                                              const Word *words, size_t count,
                                              uint32_t *restrict range_indexes) {
    int64_t keys[CLASSIFY_BATCH_SIZE];
    if (tree->order.by_count)
        for (size_t i = 0; i < count; i++)
            keys[i] = get_prefix_key(&words[i], true);
    else
        for (size_t i = 0; i < count; i++)
            keys[i] = get_prefix_key(&words[i], false);

    /* Finds the lower bound of each key among the splitters. During the descent, `range_indexes[i]`
       is the index of the word's node within the current level. */
    memset(range_indexes, 0, count * sizeof *range_indexes);
    for (size_t level = tree->height; level-- > 0;) {
        const int64_t *level_keys = tree->levels[level];
        UNROLL
        for (size_t i = 0; i < count; i++) {
            const uint32_t node_start = range_indexes[i] * TREE_FANOUT;
            range_indexes[i] =
                node_start +
                (uint32_t)count_less_int64(kernel, level_keys + node_start, TREE_FANOUT, keys[i]);
        }
    }

    KeyTie ties[CLASSIFY_BATCH_SIZE];
    size_t tie_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const Splitter *splitter = &tree->splitters[range_indexes[i]];
        ties[tie_count] = (KeyTie){i, splitter->equal_keys_end};
        tie_count += (splitter->key == keys[i]) & (range_indexes[i] < splitter->equal_keys_end);
    }
    resolve_ties(tree, words, ties, tie_count, range_indexes);

    for (size_t i = 0; tree->order.reverse && i < count; i++)
        range_indexes[i] = (uint32_t)tree->splitter_count - range_indexes[i];
}

COMPILE_VOID_KERNELS(classify_words,
                     (const SplitterTree *tree, const Word *words, size_t count,
                      uint32_t *range_indexes),
                     tree, words, count, range_indexes);

void splitter_tree_classify(const SplitterTree *tree, const Word *words, size_t count,
                            uint32_t range_indexes[CLASSIFY_BATCH_SIZE]) {
    assert(count <= CLASSIFY_BATCH_SIZE);
    classify_words[active_kernel](tree, words, count, range_indexes);
}

/* ---- Partitioning a table. Each thread combines hash partitions, and scatters their words into
   its own list for each range, in the blocks that it has just emptied. ---- */

enum {
    MIN_RANGES_PER_THREAD = 8,
    /* Smaller ranges sort faster, as long as the scatter's destinations all fit in the cache. */
    PREFERRED_RANGE_WORD_COUNT = 2048,
    MAX_CACHED_RANGE_COUNT = 512,
};

/* The results of one thread's scatter. */
typedef struct {
    WordLists *lists; /* indexed by range; nullptr if the thread never ran */
    uint64_t run_size;
    size_t max_word_length;
} ScatterResult;

typedef struct {
    PartitionedTable *table;
    const Filter *filter; /* or nullptr */
    WordArray sample;     /* the rows of the first hash partitions */
    SplitterTree *tree;
    size_t range_count;
    size_t thread_count;
    size_t thread_memory;   /* for the blocks that a thread needs besides those that it recycles */
    ScatterResult *results; /* by thread */
    atomic_size_t next_partition;
    atomic_size_t next_thread;
    atomic_size_t next_range;
    atomic_uint_least64_t distinct_count;
} RangePartition;

/* Sets `combiner->words` to the rows of a hash partition that pass the filter. */
static void load_hash_partition(RangePartition *partition, size_t index, Combiner *combiner) {
    WordArray *words = &combiner->words;
    partitioned_table_combine(partition->table, index, combiner);
    partition->distinct_count += words->count;
    if (partition->filter)
        words->count = filter_apply(partition->filter, words->items, words->count);
}

static size_t choose_range_count(size_t word_count, size_t text_size, const SortBudget *budget) {
    const size_t min_count =
        size_max(word_count / budget->range_word_count, text_size / budget->range_text_size);
    return size_min(size_clamp(word_count / PREFERRED_RANGE_WORD_COUNT, min_count,
                               MAX_CACHED_RANGE_COUNT),
                    word_count) +
           1;
}

/* Loads hash partitions into `partition->sample` until it has SAMPLES_PER_RANGE words for each
   range, and sets `range_count` from the totals that the sample predicts. */
static void load_sample(RangePartition *partition, const SortBudget *budget) {
    const size_t partition_count = partitioned_table_get_partition_count(partition->table);
    WordArray *sample = &partition->sample;
    Combiner combiner = {};
    size_t text_size = 0;
    do {
        load_hash_partition(partition, partition->next_partition++, &combiner);
        words_append(sample, combiner.words.items, combiner.words.count);
        for (size_t i = 0; i < combiner.words.count; i++)
            text_size += combiner.words.items[i].length;
        const size_t loaded_count = partition->next_partition;
        partition->range_count =
            choose_range_count(sample->count * partition_count / loaded_count,
                               text_size * partition_count / loaded_count, budget);
    } while (partition->next_partition < partition_count &&
             sample->count < (partition->range_count - 1) * SAMPLES_PER_RANGE);
    combiner_free(&combiner);
}

/* The sample is in order of insertion, which may be the sort order, so it is thinned by a stride.
 */
static SplitterTree *choose_splitters(const WordArray *sample, size_t range_count,
                                      SortOrder order) {
    const size_t count = size_min(sample->count, (range_count - 1) * SAMPLES_PER_RANGE);
    Word *candidates = memory_alloc(count, sizeof *candidates);
    for (size_t i = 0; i < count; i++)
        candidates[i] = sample->items[i * sample->count / count];
    SplitterTree *tree = splitter_tree_new(candidates, count, range_count, order);
    free(candidates);
    return tree;
}

static void scatter_by_range(const SplitterTree *tree, const WordArray *words,
                             ScatterResult *result) {
    uint64_t run_size = 0;
    size_t max_length = result->max_word_length;
    for (size_t start = 0; start < words->count; start += CLASSIFY_BATCH_SIZE) {
        const Word *batch = words->items + start;
        const size_t count = size_min(words->count - start, CLASSIFY_BATCH_SIZE);
        uint32_t range_indexes[CLASSIFY_BATCH_SIZE];
        splitter_tree_classify(tree, batch, count, range_indexes);
        word_lists_append(result->lists, batch, range_indexes, count);
        for (size_t i = 0; i < count; i++) {
            run_size += get_run_record_size(&batch[i]);
            max_length = size_max(max_length, batch[i].length);
        }
    }
    result->run_size += run_size;
    result->max_word_length = max_length;
}

/* A pool task. The sample's blocks are not recycled, because the splitters point into them. */
static void scatter_hash_partitions(void *context) {
    RangePartition *partition = context;
    const size_t thread_index = partition->next_thread++;
    ScatterResult result = {.lists =
                                word_lists_new(partition->range_count, partition->thread_memory)};
    if (thread_index == 0)
        scatter_by_range(partition->tree, &partition->sample, &result);
    Combiner combiner = {};
    for (size_t index; (index = partition->next_partition++) <
                       partitioned_table_get_partition_count(partition->table);) {
        load_hash_partition(partition, index, &combiner);
        scatter_by_range(partition->tree, &combiner.words, &result);
        partitioned_table_recycle(partition->table, index, result.lists);
    }
    combiner_free(&combiner);
    partition->results[thread_index] = result;
}

static bool load_next_range(void *context, UnsortedRange *range) {
    RangePartition *partition = context;
    range->index = partition->next_range++;
    range->words.count = 0;
    for (size_t i = 0; range->index < partition->range_count && i < partition->thread_count; i++)
        word_lists_read(partition->results[i].lists, range->index, &range->words);
    return range->index < partition->range_count;
}

static void range_partition_free(void *context) {
    RangePartition *partition = context;
    for (size_t i = 0; i < partition->thread_count; i++)
        word_lists_free(partition->results[i].lists);
    partitioned_table_free(partition->table);
    free(partition->results);
    free(partition);
}

/* Sets the members of `source` that describe the sizes of the ranges. */
static void measure_ranges(const RangePartition *partition, RangeSource *source) {
    for (size_t range = 0; range < partition->range_count; range++) {
        size_t word_count = 0;
        for (size_t i = 0; i < partition->thread_count; i++)
            word_count += word_lists_get_max_word_count(partition->results[i].lists, range);
        source->max_word_count = size_max(source->max_word_count, word_count);
    }
    for (size_t i = 0; i < partition->thread_count; i++) {
        source->run_size += partition->results[i].run_size;
        source->max_word_length =
            size_max(source->max_word_length, partition->results[i].max_word_length);
    }
}

size_t choose_combiner_count(const PartitionedTable *table, size_t extra_size,
                             const SortBudget *budget) {
    /* This quarter of the memory held the pre-aggregators, which have been freed. */
    const size_t affordable_count =
        budget->memory_limit / 4 / (partitioned_table_get_combiner_size(table) + extra_size);
    const size_t useful_count = partitioned_table_get_size(table) / budget->range_text_size;
    return size_clamp(size_min(useful_count, affordable_count), 1, budget->thread_count);
}

RangeSource partition_table(PartitionedTable *table, SortOrder order, const Filter *filter,
                            ThreadPool *pool, const SortBudget *budget) {
    partitioned_table_seal(table);

    RangePartition *partition = memory_alloc(1, sizeof *partition);
    partition->table = table;
    partition->filter = filter;
    load_sample(partition, budget);
    partition->tree = choose_splitters(&partition->sample, partition->range_count, order);

    /* Each thread leaves a partly filled block in every range. */
    const size_t thread_count =
        choose_combiner_count(table, partition->range_count * LIST_BLOCK_SIZE, budget);
    partition->thread_memory = budget->memory_limit / 16 / thread_count;
    partition->results = memory_alloc(thread_count, sizeof(ScatterResult));
    thread_pool_run(pool, scatter_hash_partitions, partition, thread_count);
    partition->thread_count = partition->next_thread;
    splitter_tree_free(partition->tree);
    array_free(&partition->sample);

    RangeSource source = {.load_next = load_next_range,
                          .free = range_partition_free,
                          .context = partition,
                          .order = order,
                          .max_thread_count =
                              size_max(partition->range_count / MIN_RANGES_PER_THREAD,
                                       size_min(partition->range_count / 2, 2)),
                          .distinct_count = partition->distinct_count};
    measure_ranges(partition, &source);
    return source;
}
