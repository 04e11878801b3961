/* Runs the seeded differential tests without cmocka, for platforms that lack it. The only argument
   is the number of seeds to run on each kernel that this CPU supports. */
#include "differential_fields.h"

#include <stdio.h>

int main(int argc, char **argv) {
    const uint64_t seed_count = argc == 2 ? strtoull(argv[1], nullptr, 10) : 0;
    size_t passed_count = 0;
    size_t failed_count = 0;
    FOR_EACH_KERNEL (kernel) {
        printf("kernel %s\n", kernel_get_name(kernel));
        for (uint64_t seed = kernel * seed_count; seed < (kernel + 1) * seed_count; seed++) {
            if (run_differential_test(seed, kernel) && run_merge_differential_test(seed) &&
                compare_random_records(seed, kernel))
                passed_count++;
            else
                failed_count++;
        }
    }
    printf("%zu passed, %zu failed\n", passed_count, failed_count);
    return failed_count > 0 || passed_count == 0;
}
