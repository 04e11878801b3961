/* Fuzzes the scan for raw tokens against the reference, under --raw. The first four input bytes
   select two delimiters and the sort order, a kernel and a chunk size. The text follows. */
#include "fuzz.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 4 || has_utf16_or_utf32_bom((Bytes){data + 4, size - 4}))
        return 0;
    char flags[64];
    snprintf(flags, sizeof flags, "--raw -d \\x%02x\\x%02x %s", data[0] % 128U, data[1] % 128U,
             data[0] < 128 ? "" : "-s count");
    const Kernel kernel = fuzz_select_kernel(data[2]);
    const Budget budget = fuzz_make_budget((size_t)data[3] * data[3]);
    require(compare_with_reference(flags, kernel, &budget, &(Bytes){data + 4, size - 4}, 1, false));
    return 0;
}
