/* The libFuzzer entry point, and the helpers that the fuzz targets share. */
#ifndef WCMR_TESTS_FUZZ_H
#define WCMR_TESTS_FUZZ_H

#include "differential_fields.h"
#include "input/encoding.h"
#include "input/file_type.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* An assertion that NDEBUG does not disable. libFuzzer saves the input that aborts. */
static inline void require(bool condition) {
    if (!condition)
        abort();
}

/* The reference counter reads only UTF-8, so the targets skip such inputs. */
static inline bool has_utf16_or_utf32_bom(Bytes text) {
    Encoding encoding = {};
    return encoding_detect_bom(text, &encoding) && encoding.name;
}

/* Whether `text` has the signature of a binary format, at its start or after leading NULs. */
static inline bool has_binary_signature(Bytes text) {
    const size_t nul_count = encoding_measure_leading_nuls((Encoding){}, text);
    return binary_format_detect(text) ||
           binary_format_detect(bytes_slice(text, nul_count, text.size));
}

/* Maps an input byte to a kernel that this CPU supports. */
static inline Kernel fuzz_select_kernel(uint8_t byte) {
    const Kernel kernel = byte % KERNEL_COUNT;
    return kernel_is_supported(kernel) ? kernel : kernel_get_best();
}

/* One thread and small tables maximize the executions per second. */
static inline Budget fuzz_make_budget(size_t extra_chunk_size) {
    Budget budget = harness_get_tiny_budget();
    budget.threads = 1;
    budget.chunk_size = MIN_CHUNK_SIZE + extra_chunk_size;
    budget.range_words = 16;
    return budget;
}

/* The body of the targets for record formats. The first three bytes of `input` select one of
   `flag_sets`, a kernel and a chunk size. The remainder must yield the reference's fields, or an
   error on the same line. A quarter of the well-formed inputs also run through the pipeline. */
static inline int fuzz_record_format(const char *const *flag_sets, size_t flag_set_count,
                                     Bytes input) {
    if (input.size < 3)
        return 0;
    const char *flags = flag_sets[input.data[0] % flag_set_count];
    const Kernel kernel = fuzz_select_kernel(input.data[1]);
    const Budget budget = fuzz_make_budget(input.data[2]);
    const Bytes text = bytes_slice(input, 3, input.size);
    require(compare_extracted_fields(flags, kernel, text));
    if (input.data[1] < 64 && !has_utf16_or_utf32_bom(text) && !has_binary_signature(text) &&
        !has_malformed_record(flags, text))
        require(compare_with_reference(flags, kernel, &budget, &text, 1, false));
    return 0;
}

#endif
