/* Fuzzes the parser of whitespace-separated fields against the reference. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const flag_sets[] = {"--raw -f 1", "-l -f 3",
                                            "--raw -f -1 -f 2 -f 66 -f -3"};
    return fuzz_record_format(flag_sets, LENGTH_OF(flag_sets), (Bytes){data, size});
}
