/* CPU feature detection, and the global state of the kernels, which is initialized before
   main(). */
#include "wcmr/simd/vector.h"

#ifdef __x86_64__
#include <cpuid.h>

/* Bits of XCR0: the register state that the OS saves on a context switch. */
enum { XCR0_AVX = 0x06, XCR0_AVX512 = 0xE0 };

typedef struct {
    unsigned eax, ebx, ecx, edx;
} Registers;

static bool has_all_bits(unsigned features, unsigned required) {
    return (features & required) == required;
}

/* Uses CPUID, because __builtin_cpu_supports() needs a runtime library that some toolchains do not
   link. */
static Kernel detect_best_kernel(void) {
    Registers basic = {};
    Registers extended = {};
    Registers xcr0 = {};
    __get_cpuid(1, &basic.eax, &basic.ebx, &basic.ecx, &basic.edx);
    if (!has_all_bits(basic.ecx, bit_OSXSAVE | bit_AVX | bit_PCLMUL | bit_POPCNT))
        return KERNEL_PORTABLE;
    __get_cpuid_count(7, 0, &extended.eax, &extended.ebx, &extended.ecx, &extended.edx);
    __asm__ volatile("xgetbv" : "=a"(xcr0.eax), "=d"(xcr0.edx) : "c"(0));
    if (!has_all_bits(xcr0.eax, XCR0_AVX) ||
        !has_all_bits(extended.ebx, bit_AVX2 | bit_BMI | bit_BMI2))
        return KERNEL_PORTABLE;
    const bool has_avx512 = has_all_bits(xcr0.eax, XCR0_AVX512) &&
                            has_all_bits(extended.ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512VL) &&
                            has_all_bits(extended.ecx, bit_AVX512VBMI2);
    return has_avx512 ? KERNEL_AVX512 : KERNEL_AVX2;
}
#elifdef __aarch64__
#define detect_best_kernel() KERNEL_NEON
#else
#define detect_best_kernel() KERNEL_PORTABLE
#endif

Kernel kernel_get_best(void) {
    static _Atomic Kernel best = KERNEL_COUNT; /* cached: CPUID is slow in a virtual machine */
    if (best == KERNEL_COUNT)
        best = detect_best_kernel();
    return best;
}

Kernel active_kernel;

[[gnu::constructor]] static void init_active_kernel(void) {
    active_kernel = kernel_get_best();
}

bool kernel_is_supported(Kernel kernel) {
    const Kernel best = kernel_get_best();
    return kernel == best || kernel == KERNEL_PORTABLE ||
           (kernel == KERNEL_AVX2 && best == KERNEL_AVX512);
}

const char *kernel_get_name(Kernel kernel) {
    static const char *const names[] = {[KERNEL_AVX512] = "avx512",
                                        [KERNEL_AVX2] = "avx2",
                                        [KERNEL_NEON] = "neon",
                                        [KERNEL_PORTABLE] = "portable"};
    return names[kernel];
}

BitTables bit_tables = {.step = {8, 8, 8, 8, 8, 8, 8, 8}};

[[gnu::constructor]] static void init_bit_tables(void) {
    for (unsigned mask = 0; mask < 256; mask++)
        for (unsigned bits = mask; bits; bits &= bits - 1)
            bit_tables.indexes[mask][bit_tables.popcounts[mask]++] = (uint16_t)__builtin_ctz(bits);
}
