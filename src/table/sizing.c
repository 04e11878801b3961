/* Cardinality estimation for a pre-aggregator's tables, the sizing and bypass policy that uses it,
   and the allocation of their memory. */
#include "sizing.h"

constexpr size_t INITIAL_TABLE_SIZE = 32 * KIB;
constexpr size_t HEADROOM_SIZE = 4 * MIB;

enum {
    TABLE_GROWTH_FACTOR = 8,
    MAX_SAMPLE_COUNT = 12288,
    BYPASS_CYCLE_COUNT = 32, /* a bypass lasts for the input of this many cycles */
};

/* ---- Policy ---- */

/* Estimates the number of distinct words in the whole input. The Chao1 estimator derives the number
   of unseen words from the sample's singletons and doubletons; it is scaled up to the table. */
static size_t estimate_cardinality(const CardinalityStats *stats) {
    const size_t unseen_count =
        stats->singleton_count * stats->singleton_count / (2 * stats->doubleton_count + 1);
    return stats->distinct_count +
           stats->distinct_count * unseen_count / size_max(stats->sample_count, 1);
}

/* Whether the word frequencies look uniform and not skewed. If they are uniform, the repeats per
   distinct word about equal the doubletons per singleton. Frequent words add many more repeats. */
static bool is_distribution_uniform(const CardinalityStats *stats) {
    const size_t repeat_count =
        stats->input_count - size_min(stats->distinct_count, stats->input_count);
    return 3 * repeat_count * stats->singleton_count <
           4 * stats->distinct_count * (stats->doubleton_count + 16);
}

SizingDecision choose_table_size(const CardinalityStats *stats, size_t size, size_t bytes_per_word,
                                 size_t max_size) {
    /* A table starts small, so that a small input initializes little memory. */
    const size_t cached_size = size_min(CACHE_RESIDENT_SIZE, max_size);
    if (size < cached_size)
        return (SizingDecision){
            .size = size_clamp(size * TABLE_GROWTH_FACTOR, INITIAL_TABLE_SIZE, cached_size)};

    /* Beyond the cache a table is slower, so it grows only if it can then hold all distinct words.
       If it cannot, and a word occurs less than 1.5 times in a cycle, it is not worth probing. */
    const size_t required_size = estimate_cardinality(stats) * bytes_per_word;
    if (required_size > max_size) {
        const bool has_few_repeats =
            stats->input_count < stats->distinct_count + stats->distinct_count / 2;
        return (SizingDecision){size,
                                has_few_repeats ? BYPASS_CYCLE_COUNT * stats->input_count : 0};
    }

    /* Most rare words of natural text never recur. So skewed input also needs a ghost cache hit
       rate above 2/3, and then a quarter of the memory is enough for its more frequent words. */
    if (!is_distribution_uniform(stats))
        max_size = 3 * stats->ghost_hit_count > 2 * stats->ghost_lookup_count ? max_size / 4 : size;

    /* Free slots shorten the probes, but take time to clear. */
    const size_t headroom = size_min(required_size / 2, HEADROOM_SIZE + required_size / 16);
    return (SizingDecision){.size = size_clamp(required_size + headroom, size, max_size)};
}

/* ---- Storage ---- */

void storage_free(TableStorage *storage) {
    mapping_free(&storage->mapping);
    free(storage->ghost_cache);
}

static size_t round_down_to_power_of_two(size_t value) {
    return (size_t)1 << (63 - __builtin_clzll(value));
}

/* Sizes are rounded up to powers of two, which fill whole huge pages. */
void *storage_start_cycle(TableStorage *storage, size_t bytes_per_word, size_t min_size,
                          size_t max_size) {
    max_size = round_down_to_power_of_two(size_max(max_size, min_size));
    const SizingDecision decision =
        storage->size_hint
            ? (SizingDecision){.size = storage->size_hint}
            : choose_table_size(&storage->stats, storage->size, bytes_per_word, max_size);
    storage->size =
        round_down_to_power_of_two(2 * size_clamp(decision.size, min_size, max_size) - 1);
    if (storage->size > storage->mapping.size) {
        mapping_free(&storage->mapping);
        storage->mapping = mapping_new_prefaulted(storage->size);
    }
    if (storage->size >= CACHE_RESIDENT_SIZE && !storage->ghost_cache)
        storage->ghost_cache = memory_alloc(1, sizeof(GhostCache));
    storage->is_filling = true;
    storage->size_hint = 0;
    storage->stats = (CardinalityStats){};
    storage->drain_index = 0;
    storage->bypass_count = decision.bypass_count;
    return (uint8_t *)storage->mapping.data + storage->mapping.size - storage->size;
}

void storage_set_size_hint(TableStorage *storage, size_t text_size) {
    storage->size_hint = size_clamp(text_size, 1, CACHE_RESIDENT_SIZE);
    storage->is_filling = false;
}

bool storage_admit_batch(TableStorage *storage, size_t count) {
    const bool is_bypassed = storage->bypass_count >= count;
    if (is_bypassed)
        storage->bypass_count -= count;
    else
        storage->stats.input_count += count;
    return !is_bypassed;
}

void storage_record_evictions(TableStorage *storage, const Word *words, size_t count) {
    storage->is_filling = false;
    storage->is_draining = count > 0;
    CardinalityStats *const stats = &storage->stats;
    stats->distinct_count += count;
    if (stats->sample_count >= MAX_SAMPLE_COUNT)
        return;
    stats->sample_count += count;
    GhostCache *const ghost_cache = storage->ghost_cache;
    for (const Word *word = words; word < words + count; word++) {
        stats->singleton_count += word->count == 1;
        stats->doubleton_count += word->count == 2;
        if (ghost_cache && word->hash >> HASH_PREFIX_SHIFT == 0) {
            uint32_t *entry = &ghost_cache->hashes[word->hash % LENGTH_OF(ghost_cache->hashes)];
            stats->ghost_lookup_count++;
            stats->ghost_hit_count += *entry == word->hash;
            *entry = word->hash;
        }
    }
}
