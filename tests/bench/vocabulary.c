/* vocabulary WORDS DISTINCT LENGTH even|zipf: prints random words of a vocabulary, one per line.
   A length of 0 mixes 3 to 12 letters. The same arguments always give the same text. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LETTERS_PER_HASH = 12 }; /* 26^12 is well below 2^64, so the modulo bias is small. */

/* The finalizer of SplitMix64. */
static uint64_t mix_bits(uint64_t z) {
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

/* Inverse transform sampling: a log-uniform rank has a probability proportional to 1 / rank. */
static uint64_t sample_zipf_rank(uint64_t random_bits, uint64_t vocabulary_size) {
    return (uint64_t)exp((double)(random_bits >> 11) * 0x1p-53 * log((double)vocabulary_size));
}

/* The letters are a hash of `rank`, so the vocabulary need not be stored. */
static void print_word(uint64_t rank, uint64_t length) {
    uint64_t letters = mix_bits(rank + 77);
    if (length == 0)
        length = 3 + (letters >> 60) % 10;
    for (uint64_t i = 0; i < length; i++, letters /= 26) {
        if (i > 0 && i % LETTERS_PER_HASH == 0)
            letters = mix_bits(rank + i * 1000000007);
        putchar_unlocked('a' + (int)(letters % 26));
    }
    putchar_unlocked('\n');
}

static int print_usage(void) {
    fputs("usage: vocabulary WORDS DISTINCT LENGTH even|zipf\n", stderr);
    return 2;
}

int main(int argc, char **argv) {
    if (argc != 5)
        return print_usage();
    const uint64_t word_count = strtoull(argv[1], nullptr, 10);
    const uint64_t vocabulary_size = strtoull(argv[2], nullptr, 10);
    const uint64_t length = strtoull(argv[3], nullptr, 10);
    const bool is_zipf = strcmp(argv[4], "zipf") == 0;
    if (vocabulary_size == 0 || (!is_zipf && strcmp(argv[4], "even") != 0))
        return print_usage();
    for (uint64_t i = 1; i <= word_count; i++) {
        const uint64_t random_bits = mix_bits(i * 0x9e3779b97f4a7c15);
        print_word(is_zipf ? sample_zipf_rank(random_bits, vocabulary_size)
                           : random_bits % vocabulary_size,
                   length);
    }
    return fflush(stdout) != 0 || ferror(stdout);
}
