/* Size constants, inlining attributes and memory allocation. */
#ifndef WCMR_BASE_COMMON_H
#define WCMR_BASE_COMMON_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t KIB = (size_t)1 << 10;
constexpr size_t MIB = (size_t)1 << 20;
constexpr size_t GIB = (size_t)1 << 30;
#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))

static inline size_t size_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b) {
    return a > b ? a : b;
}

/* Returns `min` if the bounds cross. */
static inline size_t size_clamp(size_t value, size_t min, size_t max) {
    return value < min || max < min ? min : size_min(value, max);
}

/* SIMD code loads and stores whole vectors, so "padded" memory is followed by PADDING addressable
   bytes of unspecified value. The contents of a Buffer or an ARRAY are always padded. */
enum { PADDING = 64 };

/* ---- Allocation. Running out of memory is fatal. Release the results with free(). ---- */

/* Returns a zeroed array of `count` items. */
[[nodiscard, gnu::returns_nonnull]] void *memory_alloc(size_t count, size_t item_size);

/* As asprintf(). */
[[nodiscard, gnu::returns_nonnull, gnu::format(printf, 1, 2)]]
char *format_string(const char *format, ...);

/* Reports that `size` bytes could not be allocated, and exits. */
[[noreturn]] void fail_allocation(size_t size);

#endif
