/* The simd module: primitives for the hot loops, in AVX-512, AVX2, NEON and portable C. A function
   that takes a `kernel` is always inlined, and `kernel` must be a constant (see dispatch.h). It
   calls x86.h or neon.h where those have a faster version, and otherwise falls through to its
   portable implementation.

   dispatch.h, lanes.h, mask.h and vector.h can be included alone, without the cost of parsing
   <immintrin.h>. */
#ifndef WCMR_SIMD_H
#define WCMR_SIMD_H

#include "wcmr/simd/block.h"
#include "wcmr/simd/byte_lanes.h"
#include "wcmr/simd/indexes.h"
#include "wcmr/simd/int64.h"
#include "wcmr/simd/keys.h"
#include "wcmr/simd/lanes.h"

#endif
