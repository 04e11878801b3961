/* Anonymous mmap() with transparent huge pages. */
#include "wcmr/system.h"

#include <sys/mman.h>

#ifndef MAP_NORESERVE /* FreeBSD never reserves swap */
#define MAP_NORESERVE 0
#endif

static void advise_huge_pages([[maybe_unused]] void *start, [[maybe_unused]] size_t size) {
#ifdef MADV_HUGEPAGE
    madvise(start, size, MADV_HUGEPAGE);
#endif
}

Mapping mapping_new(size_t min_size, size_t max_size, size_t huge_page_offset) {
    for (size_t size = max_size;; size = size_max(size / 2, min_size)) {
        const bool uses_huge_pages = size >= huge_page_offset + HUGE_PAGE_SIZE;
        const size_t mapped_size =
            size + PADDING + REDZONE_SIZE + (uses_huge_pages ? HUGE_PAGE_SIZE : 0);
        uint8_t *base = mmap(nullptr, mapped_size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (base != MAP_FAILED) {
            uint8_t *data = base;
            if (uses_huge_pages) {
                /* Align `data + huge_page_offset` to a huge page. */
                data += -((uintptr_t)base + huge_page_offset) % HUGE_PAGE_SIZE;
                advise_huge_pages(data + huge_page_offset, size - huge_page_offset);
            }
            memory_poison(data + size + PADDING,
                          (size_t)(base + mapped_size - data) - size - PADDING);
            return (Mapping){data, size, base, mapped_size};
        }
        if (size == min_size)
            fail_allocation(size);
    }
}

Mapping mapping_new_prefaulted(size_t size) {
    const Mapping mapping = mapping_new(size, size, 0);
#ifdef MADV_POPULATE_WRITE
    madvise(mapping.data, size, MADV_POPULATE_WRITE);
#endif
    return mapping;
}

void mapping_free(Mapping *mapping) {
    if (!mapping->base)
        return;
    uint8_t *end = (uint8_t *)mapping->data + mapping->size;
    memory_unpoison(end, (size_t)((uint8_t *)mapping->base + mapping->mapped_size - end));
    munmap(mapping->base, mapping->mapped_size);
    *mapping = (Mapping){};
}

void mapping_move(Mapping *mapping, void *target, size_t size) {
    uint8_t *const source = mapping->data;
    for (size_t offset = 0; offset < size; offset += HUGE_PAGE_SIZE) {
        const size_t step = size_min(size - offset, HUGE_PAGE_SIZE);
        memcpy((uint8_t *)target + offset, source + offset, step);
        madvise(source + offset, step, MADV_DONTNEED);
    }
    mapping_free(mapping);
}
