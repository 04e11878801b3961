/* Element-wise loops at the native vector width, written once for all kernels. Auto-vectorization
   depends on the compiler and its cost model, so no hot loop relies on it. */
#ifndef WCMR_SIMD_LANES_H
#define WCMR_SIMD_LANES_H

#include "wcmr/simd/dispatch.h"

/* An array that a loop reads or writes by vectors needs this many elements of padding. */
constexpr size_t MAX_LANE_COUNT = 16;

/* Compiles the statements once for each vector width, and runs those of `kernel`, which must be a
   constant. Each copy has native types, because GCC handles wider ones through the stack:

       LANE_COUNT                the number of 32-bit lanes
       Lanes32, SignedLanes32    a full vector
       Lanes16, Lanes8           as many narrower lanes, for __builtin_convertvector()
       Lanes64, ByteLanes        a full vector of half, or four times, as many lanes

   A pointer to any address may be cast to these types, to load or store a vector. */
#define WITH_LANES(kernel, ...)                                                                    \
    do {                                                                                           \
        if ((kernel) == KERNEL_AVX512)                                                             \
            WITH_LANE_COUNT(16, __VA_ARGS__)                                                       \
        else if ((kernel) == KERNEL_AVX2)                                                          \
            WITH_LANE_COUNT(8, __VA_ARGS__)                                                        \
        else                                                                                       \
            WITH_LANE_COUNT(4, __VA_ARGS__)                                                        \
    } while (false)

#define WITH_LANE_COUNT(count, ...)                                                                \
    {                                                                                              \
        [[maybe_unused]] constexpr size_t LANE_COUNT = count;                                      \
        typedef uint8_t Lanes8 UNALIGNED_VECTOR(count);                                            \
        typedef uint16_t Lanes16 UNALIGNED_VECTOR(2 * (count));                                    \
        typedef uint32_t Lanes32 UNALIGNED_VECTOR(4 * (count));                                    \
        typedef int32_t SignedLanes32 UNALIGNED_VECTOR(4 * (count));                               \
        typedef uint64_t Lanes64 UNALIGNED_VECTOR(4 * (count));                                    \
        typedef uint8_t ByteLanes UNALIGNED_VECTOR(4 * (count));                                   \
        __VA_ARGS__                                                                                \
    }

#define UNALIGNED_VECTOR(size) __attribute__((vector_size(size), aligned(1), may_alias, unused))

/* All bits set in each lane that is 0, given lanes below 2^31. x86 uses no comparison, since GCC
   scalarizes one that is inlined into an AVX-512 function. */
#ifdef __aarch64__
#define LANES_ARE_ZERO(lanes) ((Lanes32)((lanes) == 0))
#else
#define LANES_ARE_ZERO(lanes) ((Lanes32)((SignedLanes32)((lanes) - 1) >> 31))
#endif

/* Shifts each byte of a Lanes32 right by 4 bits. x86 has no shift of bytes. */
#ifdef __aarch64__
#define LANES_GET_HIGH_NIBBLES(lanes) ((Lanes32)((ByteLanes)(lanes) >> 4))
#else
#define LANES_GET_HIGH_NIBBLES(lanes) ((lanes) >> 4 & 0x0F0F0F0FU)
#endif

/* `?:` for vectors, given a `mask` with all or no bits set in each lane. */
#define LANES_SELECT(mask, if_true, if_false) (((mask) & (if_true)) | (~(mask) & (if_false)))

#endif
