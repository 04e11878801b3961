/* Fuzzes Unicode splitting, normalization and n-grams against the reference. The first input byte
   selects the flags, and the remainder is the text. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const flag_sets[] = {"",
                                            "-i",
                                            "-w",
                                            "-wi",
                                            "-li",
                                            "-d ,",
                                            "-td ,",
                                            "-i -d é，",
                                            "-w -d '中",
                                            "-wt",
                                            "-t",
                                            "--raw -i -d é",
                                            "-g 2",
                                            "-wig 3",
                                            "-w --keep -_#’ --no-numbers",
                                            "-wg 2 --keep - -d \\t"};
    if (size < 1 || has_utf16_or_utf32_bom((Bytes){data + 1, size - 1}))
        return 0;
    const Budget budget = fuzz_make_budget(1000);
    require(compare_with_reference(flag_sets[data[0] % LENGTH_OF(flag_sets)], kernel_get_best(),
                                   &budget, &(Bytes){data + 1, size - 1}, 1, false));
    return 0;
}
