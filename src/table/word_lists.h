/* The layout of WordLists, which is private to the table module. */
#ifndef WCMR_TABLE_WORD_LISTS_H
#define WCMR_TABLE_WORD_LISTS_H

#include "wcmr/table.h"

/* A stack of blocks. Only `head` has free space. The zero value is empty. */
typedef struct {
    uint8_t *free_start;
    uint8_t *free_end;
    struct ListBlock *head;
    size_t block_count;
} BlockList;

struct WordLists {
    struct ListBlock *free_blocks; /* a stack of recycled blocks */
    ARRAY(Mapping) slabs;          /* new blocks are cut from the last */
    size_t slab_used_size;         /* of the last slab */
    size_t used_size;              /* of all slabs */
    size_t target_size;            /* see word_lists_new() */
    size_t max_grown_block_count;  /* among the lists that got a block since this was zeroed */
    size_t list_count;
    BlockList lists[];
};

/* Empties `list` and gives its blocks to `recipient`. */
void block_list_recycle(BlockList *list, WordLists *recipient);

#endif
