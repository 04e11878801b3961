/* What every unit test includes: cmocka with its prerequisite headers, and helpers for tests. */
#ifndef WCMR_TESTS_UNIT_H
#define WCMR_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail                  /* base.h defines its own */
#ifndef assert_uint_in_range /* cmocka 2 deprecates the only name that cmocka 1 has */
#define assert_uint_in_range assert_in_range
#endif
#include "harness.h"

#include <stdlib.h>
#include <unistd.h>

#define TEST(name) static void name(void **)

/* The Bytes of a string literal, which may hold NULs, followed by PADDING zero bytes. */
#define TEXT(literal)                                                                              \
    ((Bytes){(const uint8_t *)(const char[sizeof(literal) + PADDING]){literal},                    \
             sizeof(literal) - 1})

static inline void assert_bytes_equal(Bytes actual, Bytes expected) {
    if (!are_bytes_equal(actual, expected))
        print_error("actual \"%.*s\", expected \"%.*s\"\n", (int)actual.size, actual.data,
                    (int)expected.size, expected.data);
    assert_true(are_bytes_equal(actual, expected));
}

#endif
