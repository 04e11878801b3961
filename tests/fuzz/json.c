/* Fuzzes the JSON parser against the reference. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const flag_sets[] = {"-l --raw -k a",
                                            "--raw -k a.b",
                                            "-l --raw -k .",
                                            "-k a -k b.a -k a.b -k \\.",
                                            "-l --raw -k a\\.a.a -k a.a\\.a",
                                            "-l --raw --skip-invalid -k a",
                                            "--raw --skip-invalid -k a.a -k b",
                                            "-l --raw --skip-invalid -k ."};
    return fuzz_record_format(flag_sets, LENGTH_OF(flag_sets), (Bytes){data, size});
}
