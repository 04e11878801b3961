/* A set of code points. */
#ifndef WCMR_BASE_CHARSET_H
#define WCMR_BASE_CHARSET_H

#include "wcmr/base/common.h"

/* The zero value is empty. */
typedef struct {
    bool ascii[256];           /* indexed by byte; false from 0x80 up */
    uint8_t by_low_nibble[16]; /* for SIMD lookup: bit h of entry l is ascii[16 * h + l] */
    uint8_t *non_ascii;        /* bitmap indexed by code point; nullptr if all members are ASCII */
} CharSet;

CharSet charset_from_ascii(const char *members);
void charset_add(CharSet *set, uint32_t code);
void charset_free(CharSet *set);

static inline bool charset_has_non_ascii(const CharSet *set, uint32_t code) {
    return set->non_ascii && set->non_ascii[code / 8] >> code % 8 & 1;
}

static inline bool charset_has(const CharSet *set, uint32_t code) {
    return code < 0x80 ? set->ascii[code] : charset_has_non_ascii(set, code);
}

static inline bool charset_is_empty(const CharSet *set) {
    return !set->non_ascii && !memchr(set->ascii, true, 0x80);
}

#endif
