/* The pseudorandom number generator, and the generator of plain text. */
#include "random_text.h"

size_t random_next_below(Random *random, size_t limit) {
    random->state = random->state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)((random->state >> 32) * limit >> 32);
}

bool random_is_one_in(Random *random, size_t n) {
    return random_next_below(random, n) == 0;
}

size_t random_choose_count(Random *random) {
    static const size_t limits[] = {2, 3, 3, 5, 5, 5, 12, 80};
    return random_next_below(random,
                             random_is_one_in(random, 400) ? 3000 : RANDOM_CHOOSE(random, limits));
}

void append_string(Buffer *buffer, const char *string) {
    buffer_append(buffer, string, strlen(string));
}

void append_one_in(Random *random, size_t n, Buffer *buffer, const char *string) {
    if (random_is_one_in(random, n))
        append_string(buffer, string);
}

void append_random_newline(Random *random, Buffer *buffer) {
    static const char *const newlines[] = {"\n", "\n", "\r\n", "\r\n", "\r"};
    append_string(buffer, RANDOM_CHOOSE(random, newlines));
}

/* ---- Plain text ---- */

/* clang-format off */
static const uint32_t special_characters[] = {
    /* ASCII, hyphens, a non-ASCII digit and controls. */
    'A', 'I', 'Z', '1', '_', '.', ',', ':', ';', '[', 0x1B, '\'', '"', '-', '-', '#', 0x2010,
    0x2011, 0x663, 0, 1, 0x7F,
    /* White space, and characters that -w drops or replaces. */
    0x85, 0xA0, 0x2003, 0x202F, 0x3000, 0xFEFF, 0xAD, 0x200E, 0x2019, 0x200B, 0x200C, 0x200D,
    0x2060, 0xFE0F, 0xE0100, 0x640, 0x2BC, 0x37E,
    /* Compatibility forms that are a mark, a connector, longer, or hold a space. */
    0xFF21, 0xFF07, 0xFF3F, 0xFF76, 0xFEDB, 0xFE71, 0xFE70, 0xFDF2, 0x643,
    /* Case folding and NFC. */
    0xC9, 0xE9, 0xDF, 0x130, 0x301, 0x323, 0x345, 0x390, 0x3A3, 0x3C2, 0x3C3, 0x1FBC, 0x342, 0x307,
    0x1E9E, 0x23A, 0x41C, 0x43C, 0x212B, 0xFB01, 0x1100, 0x1161, 0x11A8, 0xAC00, 0x958, 0xF900,
    0x10400,
    /* Scripts and symbols with word-break rules of their own. */
    0x4E2D, 0x6587, 0x3042, 0x3099, 0x30AB, 0xFF0C, 0x3002, 0xFF9F, 0xE01, 0xE31, 0xE51, 0x5D0,
    0x1F600, 0x2139, 0x1F1E9,
};
/* clang-format on */

/* Appends invalid UTF-8, an ANSI escape sequence, or one of `special_characters`. */
static void append_special(Random *random, Buffer *text) {
    static const char *const invalid_utf8[] = {"\x80", "\xC3", "\xE4\xB8", "\xED\xA0\x80", "\xFF"};
    /* Complete, truncated and nested ANSI escape sequences. */
    static const char *const ansi_escapes[] = {"\033[m",    "\033[1;31m", "\033[38:5:9m",
                                               "\033[?25l", "\033[1",     "\033[\033[Km"};
    const size_t kind = random_next_below(random, 12);
    if (kind < 2) {
        append_string(text, kind == 0 ? RANDOM_CHOOSE(random, invalid_utf8)
                                      : RANDOM_CHOOSE(random, ansi_escapes));
    } else {
        uint8_t *end = buffer_reserve(text, UTF8_MAX_SIZE);
        text->size += utf8_encode(RANDOM_CHOOSE(random, special_characters), end);
    }
}

/* Appends an optional run of "a" and a suffix of 1 to 5 items. Each item is special with
   probability `special_rate` / 16, and otherwise one of the first `alphabet_size` letters. */
static void append_word(Random *random, Buffer *text, size_t alphabet_size, size_t special_rate) {
    /* With the suffix, these straddle each key size, vector size and block size. */
    static const size_t prefix_sizes[] = {6, 11, 14, 23, 30, 46, 62, 127};
    size_t prefix_size = random_is_one_in(random, 4) ? RANDOM_CHOOSE(random, prefix_sizes) : 0;
    if (random_is_one_in(random, 2000))
        prefix_size = random_next_below(random, 40000);
    memset(buffer_reserve(text, prefix_size), 'a', prefix_size);
    text->size += prefix_size;
    for (size_t length = 1 + random_next_below(random, 5); length > 0; length--) {
        if (random_next_below(random, 16) < special_rate)
            append_special(random, text);
        else
            buffer_append(text,
                          &(uint8_t){(uint8_t)('a' + random_next_below(random, alphabet_size))}, 1);
    }
}

Buffer generate_text(Random *random, size_t size) {
    static const char *const separators[] = {" ",  " ",  " ",    "\n",       "\r\n",
                                             "\r", "\t", "\f\v", ",",        "  ",
                                             ", ", " ,", "-",    "\r\n\r\n", "\n \n"};
    static const size_t alphabet_sizes[] = {2, 4, 26};
    static const size_t special_rates[] = {0, 1, 8, 16};
    const size_t alphabet_size = RANDOM_CHOOSE(random, alphabet_sizes);
    const size_t special_rate = RANDOM_CHOOSE(random, special_rates);

    Buffer text = {};
    buffer_reserve(&text, size);
    while (text.size < size) {
        append_word(random, &text, alphabet_size, special_rate);
        const char *separator = RANDOM_CHOOSE(random, separators);
        if (text.size < size || !random_is_one_in(random, 2))
            append_string(&text, separator);
    }
    return text;
}
