/* A typed dynamic array, declared as `ARRAY(Word) words` or through a typedef. The zero value is
   empty, and the storage is padded. The macros take a pointer to the array, which they evaluate
   more than once. */
#ifndef WCMR_BASE_ARRAY_H
#define WCMR_BASE_ARRAY_H

#include "wcmr/base/common.h"

#define ARRAY(Type)                                                                                \
    struct {                                                                                       \
        typeof(Type) *items;                                                                       \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Returns `items`, reallocated if it is nullptr or `*capacity` is below `min_capacity`. */
[[nodiscard, gnu::returns_nonnull]]
void *array_grow(void *items, size_t *capacity, size_t min_capacity, size_t item_size);

/* Ensures capacity for `extra` more items. May move the storage. */
#define array_reserve(array, extra)                                                                \
    (void)((array)->items = (typeof((array)->items))array_grow(                                    \
               (void *)(array)->items, &(array)->capacity, (array)->count + (extra),               \
               sizeof(typeof(*(array)->items))))

/* Variadic so that the item may be a compound literal. */
#define array_append(array, ...)                                                                   \
    (array_reserve(array, 1), (array)->items[(array)->count] = (__VA_ARGS__),                      \
     (void)(array)->count++)

#define array_free(array) (free((void *)(array)->items), (void)(*(array) = (typeof(*(array))){}))

typedef ARRAY(const char *) StringArray;

#endif
