/* Fuzzes the CSV parser and its header detection against the reference. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const flag_sets[] = {"-l --raw -F ,",
                                            "--raw -F \\t -f -1 -f 2",
                                            "-l -F \\x20",
                                            "--raw -F \\0 -f 2",
                                            "--raw -F ; --no-quotes",
                                            "-l --raw -c a",
                                            "--raw -c a -c b",
                                            "-l -F , -c é",
                                            "--raw -c a --no-quotes",
                                            "--raw -F , --header",
                                            "--raw -F \\t --header -f 2 --skip-invalid",
                                            "-l --raw -F , --backslash",
                                            "--raw -c a --backslash --no-quotes",
                                            "--raw -F , --skip-invalid",
                                            "--raw -c a --skip-invalid",
                                            "-l --raw -F \\t --backslash --skip-invalid"};
    return fuzz_record_format(flag_sets, LENGTH_OF(flag_sets), (Bytes){data, size});
}
