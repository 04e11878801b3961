/* Anonymous memory mappings: zeroed, padded, and backed by physical pages only on first access. */
#ifndef WCMR_SYSTEM_MAPPING_H
#define WCMR_SYSTEM_MAPPING_H

#include "wcmr/base.h"

constexpr size_t HUGE_PAGE_SIZE = 2 * MIB;

typedef struct {
    void *data;
    size_t size;
    void *base; /* as passed to munmap(): includes padding and alignment */
    size_t mapped_size;
} Mapping;

/* Maps `max_size` bytes, halving the size down to `min_size` while mmap() fails. Memory beyond the
   first `huge_page_offset` bytes uses transparent huge pages: they speed up large tables, but
   zeroing them costs a small run more than they save. */
Mapping mapping_new(size_t min_size, size_t max_size, size_t huge_page_offset);

/* Maps and populates `size` bytes, which is cheaper than a fault per page if all will be used. */
Mapping mapping_new_prefaulted(size_t size);
void mapping_free(Mapping *mapping);

/* Copies the first `size` bytes of `mapping` to `target`, and frees it. Pages are released as they
   are copied, so the two are never both resident. */
void mapping_move(Mapping *mapping, void *target, size_t size);

/* AddressSanitizer detects overflows between suballocations of a Mapping only if their allocator
   leaves a poisoned redzone between them. */
#ifdef WCMR_ASAN
#include <sanitizer/asan_interface.h>
enum { REDZONE_SIZE = 64 };
#define memory_poison ASAN_POISON_MEMORY_REGION
#define memory_unpoison ASAN_UNPOISON_MEMORY_REGION
#else
enum { REDZONE_SIZE = 0 };
#define memory_poison(start, size) ((void)(start), (void)(size))
#define memory_unpoison(start, size) ((void)(start), (void)(size))
#endif

#endif
