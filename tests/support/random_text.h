/* A seeded pseudorandom number generator, and random text that is dense in the tokenizer's edge
   cases. A seed always generates the same data. */
#ifndef WCMR_TESTS_RANDOM_TEXT_H
#define WCMR_TESTS_RANDOM_TEXT_H

#include "wcmr/base.h"

/* A 64-bit linear congruential generator. Initialize it as `Random random = {seed}`. */
typedef struct {
    uint64_t state;
} Random;

/* Returns a number from 0 to `limit` - 1. `limit` must not exceed 2^32. */
size_t random_next_below(Random *random, size_t limit);

/* Returns true with probability 1 / `n`. */
bool random_is_one_in(Random *random, size_t n);

/* Evaluates to a uniformly chosen element of `array`. */
#define RANDOM_CHOOSE(random, array) ((array)[random_next_below(random, LENGTH_OF(array))])

/* Returns at least `size` bytes of words, which do not start with a UTF-16 or UTF-32 BOM. */
Buffer generate_text(Random *random, size_t size);

/* ---- Helpers for generators ---- */

/* Returns a repeat count: usually small, but occasionally enough to fill blocks and chunks. */
size_t random_choose_count(Random *random);

void append_string(Buffer *buffer, const char *string);

/* Appends `string` with probability 1 / `n`. */
void append_one_in(Random *random, size_t n, Buffer *buffer, const char *string);

/* Appends LF, CRLF or CR. */
void append_random_newline(Random *random, Buffer *buffer);

#endif
