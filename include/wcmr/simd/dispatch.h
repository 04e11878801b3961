/* Run-time selection of the instruction set, by function multiversioning, and the constants of the
   target CPU. */
#ifndef WCMR_SIMD_DISPATCH_H
#define WCMR_SIMD_DISPATCH_H

#include "wcmr/base.h"

/* The padding or alignment that prevents false sharing between threads. It must not determine the
   size of a hash table's bucket, which is one BLOCK_SIZE on every CPU. */
#if defined __APPLE__ && defined __aarch64__
constexpr size_t CACHE_LINE_SIZE = 128;
#else
constexpr size_t CACHE_LINE_SIZE = 64;
#endif

/* An instruction set for which the hot loops are compiled, slowest first. The zero value runs on
   every CPU. */
typedef enum : uint8_t {
    KERNEL_PORTABLE,
    KERNEL_NEON,
    KERNEL_AVX2,
    KERNEL_AVX512,
    KERNEL_COUNT
} Kernel;

/* The kernel that all dispatched functions use. It starts as the best that the CPU supports, and
   may be set to another supported one while only one thread runs. */
extern Kernel active_kernel;

Kernel kernel_get_best(void);
bool kernel_is_supported(Kernel kernel);
const char *kernel_get_name(Kernel kernel);

/* A hot loop is written once, as an ALWAYS_INLINE function NAME_with() whose first parameter is the
   kernel. COMPILE_KERNELS() instantiates it for each kernel of the target architecture, with that
   parameter constant, and defines the dispatch table NAME:

       COMPILE_KERNELS(size_t, count_lines, (Bytes text, size_t start), text, start);
       size_t line_count = count_lines[active_kernel](text, 0);

   COMPILE_VOID_KERNELS() omits the return type. */
#define COMPILE_KERNELS(...) COMPILE_EACH(return, __VA_ARGS__)
#define COMPILE_VOID_KERNELS(...) COMPILE_EACH(, void, __VA_ARGS__)

#define COMPILE_EACH(return_keyword, Type, name, ...)                                              \
    EXPAND_KERNELS(DEFINE_KERNEL_FUNCTION, return_keyword, Type, name, __VA_ARGS__)                \
    static typeof(name##_KERNEL_PORTABLE) *const name[KERNEL_COUNT] = {                            \
        EXPAND_KERNELS(DEFINE_KERNEL_ENTRY, name)}
#define DEFINE_KERNEL_FUNCTION(target, kernel, return_keyword, Type, name, parameters, ...)        \
    target static Type name##_##kernel parameters {                                                \
        return_keyword name##_with(kernel, __VA_ARGS__);                                           \
    }
#define DEFINE_KERNEL_ENTRY(target, kernel, name) [kernel] = name##_##kernel,

/* EXPAND_KERNELS() is an X macro: it applies `X` to each kernel's target attribute and name. */
#ifdef __x86_64__
#define AVX2_FEATURES "avx2,bmi,bmi2,pclmul,popcnt,prfchw"
#define AVX2 __attribute__((target(AVX2_FEATURES)))
#define AVX512 __attribute__((target(AVX2_FEATURES ",avx512f,avx512vl,avx512bw,avx512vbmi2")))
#define EXPAND_KERNELS(X, ...)                                                                     \
    X(AVX512, KERNEL_AVX512, __VA_ARGS__)                                                          \
    X(AVX2, KERNEL_AVX2, __VA_ARGS__) X(, KERNEL_PORTABLE, __VA_ARGS__)
#elifdef __aarch64__
#define EXPAND_KERNELS(X, ...) X(, KERNEL_NEON, __VA_ARGS__) X(, KERNEL_PORTABLE, __VA_ARGS__)
#else
#define EXPAND_KERNELS(X, ...) X(, KERNEL_PORTABLE, __VA_ARGS__)
#endif

#endif
