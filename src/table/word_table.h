/* The parts of a WordTable that only a PartitionedTable uses. */
#ifndef WCMR_TABLE_WORD_TABLE_H
#define WCMR_TABLE_WORD_TABLE_H

#include "wcmr/table.h"

/* The number of bytes that `table` occupies in memory. */
size_t word_table_get_size(const WordTable *table);

/* As indirect_table_drain(). The words' text stays valid until `table` is freed. */
size_t word_table_drain(WordTable *table, size_t *bucket_index, Word *words);

#endif
