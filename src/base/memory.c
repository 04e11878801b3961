/* Allocation that exits on failure. */
#include "wcmr/base.h"

#include <stdarg.h>
#include <stdio.h>

void fail_allocation(size_t size) {
    fail("out of memory", "cannot allocate %zu bytes", size);
}

void *memory_alloc(size_t count, size_t item_size) {
    void *memory = calloc(size_max(count, 1), item_size);
    if (!memory)
        fail_allocation(count * item_size);
    return memory;
}

char *format_string(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(nullptr, 0, format, arguments) + 1;
    va_end(arguments);

    char *string = memory_alloc(size, 1);
    va_start(arguments, format);
    vsnprintf(string, size, format, arguments);
    va_end(arguments);
    return string;
}

void *array_grow(void *items, size_t *capacity, size_t min_capacity, size_t item_size) {
    if (items && *capacity >= min_capacity)
        return items;
    *capacity = size_max(min_capacity, *capacity + *capacity / 2);
    void *grown = realloc(items, *capacity * item_size + PADDING);
    if (!grown)
        fail_allocation(*capacity * item_size);
    return grown;
}
