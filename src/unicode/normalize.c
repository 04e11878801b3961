/* Normalization Form C as in UAX #15 (decompose, reorder, compose), and compatibility forms. */
#include "tables.h"

/* The constants of algorithmic Hangul composition from leading, vowel and trailing jamo. */
enum {
    HANGUL_SYLLABLE_BASE = 0xAC00,
    HANGUL_LEAD_BASE = 0x1100,
    HANGUL_VOWEL_BASE = 0x1161,
    HANGUL_TRAIL_BASE = 0x11A7, /* index 0 means no trailing consonant */
    HANGUL_LEAD_COUNT = 19,
    HANGUL_VOWEL_COUNT = 21,
    HANGUL_TRAIL_COUNT = 28,
    HANGUL_SYLLABLE_COUNT = HANGUL_LEAD_COUNT * HANGUL_VOWEL_COUNT * HANGUL_TRAIL_COUNT,
};

enum { DECOMPOSITION_MAX_LENGTH = 4, COMBINING_CLASS_COUNT = 256 };

static unsigned get_combining_class(uint32_t code) {
    return unicode_get_info(code)->combining_class;
}

/* The caller's scratch Buffer holds an array of code points. */
static uint32_t *get_codes(const Buffer *buffer) {
    return (void *)buffer->data;
}

static size_t get_code_count(const Buffer *buffer) {
    return buffer->size / sizeof(uint32_t);
}

/* Appends the full canonical decomposition of `code` to `codes`. Hangul syllables are not
   decomposed, since composition would only restore them. */
static void decompose(uint32_t code, Buffer *codes) {
    uint32_t parts[DECOMPOSITION_MAX_LENGTH];
    size_t first = DECOMPOSITION_MAX_LENGTH;
    while (unicode_get_info(code)->properties & PROPERTY_DECOMPOSES) {
        const uint64_t pair =
            code_mapping_find(unicode_decompositions, unicode_decompositions_count, code);
        if (pair >> CODE_BITS)
            parts[--first] = (uint32_t)(pair >> CODE_BITS);
        code = pair & CODE_MASK;
    }
    parts[--first] = code;
    buffer_append(codes, parts + first, sizeof parts - first * sizeof *parts);
}

/* Sorts the code points [start, end) by combining class, using the spare capacity of `codes`. A
   counting sort is stable, and linear even for millions of marks. */
static void sort_marks(Buffer *codes, size_t start, size_t end) {
    uint32_t *sorted = buffer_reserve(codes, (end - start) * sizeof *sorted);
    uint32_t *marks = get_codes(codes) + start;
    uint32_t offsets[COMBINING_CLASS_COUNT + 1] = {};
    for (size_t i = 0; i < end - start; i++)
        offsets[get_combining_class(marks[i]) + 1]++;
    for (size_t i = 1; i < COMBINING_CLASS_COUNT; i++)
        offsets[i] += offsets[i - 1];
    for (size_t i = 0; i < end - start; i++)
        sorted[offsets[get_combining_class(marks[i])]++] = marks[i];
    memcpy(marks, sorted, (end - start) * sizeof *sorted);
}

/* The canonical ordering algorithm: sorts each run of nonzero combining classes. */
static void reorder_marks(Buffer *codes) {
    for (size_t start = 0, end = 0; start < get_code_count(codes); start = ++end) {
        bool is_sorted = true;
        for (unsigned previous = 0; end < get_code_count(codes); end++) {
            const unsigned current = get_combining_class(get_codes(codes)[end]);
            if (current == 0)
                break;
            is_sorted &= previous <= current;
            previous = current;
        }
        if (!is_sorted)
            sort_marks(codes, start, end);
    }
}

/* Returns the primary composite of the pair, or 0 if there is none. */
static uint32_t compose_pair(uint32_t first, uint32_t second) {
    if (!(unicode_get_info(second)->properties & PROPERTY_NFC_UNSTABLE))
        return 0;
    const uint32_t lead = first - HANGUL_LEAD_BASE;
    const uint32_t vowel = second - HANGUL_VOWEL_BASE;
    if (lead < HANGUL_LEAD_COUNT && vowel < HANGUL_VOWEL_COUNT)
        return HANGUL_SYLLABLE_BASE + (lead * HANGUL_VOWEL_COUNT + vowel) * HANGUL_TRAIL_COUNT;
    const uint32_t syllable = first - HANGUL_SYLLABLE_BASE;
    const uint32_t trail = second - HANGUL_TRAIL_BASE;
    if (syllable < HANGUL_SYLLABLE_COUNT && syllable % HANGUL_TRAIL_COUNT == 0 && trail > 0 &&
        trail < HANGUL_TRAIL_COUNT)
        return first + trail;
    return (uint32_t)code_mapping_find(unicode_compositions, unicode_compositions_count,
                                       pack_code_pair(first, second));
}

/* The canonical composition algorithm, in place. Returns the new count. No composite begins with a
   mark, so `codes[0]` can be treated as a starter even if it is not one. */
static size_t compose(uint32_t *codes, size_t count) {
    size_t starter = 0;
    size_t output_count = 1;
    for (size_t i = 1; i < count; i++) {
        const unsigned class = get_combining_class(codes[i]);
        const bool is_blocked =
            output_count - 1 > starter && get_combining_class(codes[output_count - 1]) >= class;
        const uint32_t composite = is_blocked ? 0 : compose_pair(codes[starter], codes[i]);
        if (composite) {
            codes[starter] = composite;
        } else {
            starter = class == 0 ? output_count : starter;
            codes[output_count++] = codes[i];
        }
    }
    return output_count;
}

static void normalize_cluster(Bytes cluster, Buffer *output, Buffer *codes) {
    codes->size = 0;
    for (size_t offset = 0; offset < cluster.size;) {
        const DecodedChar c = utf8_decode(cluster, offset);
        decompose(c.code, codes);
        offset += c.size;
    }
    reorder_marks(codes);
    const size_t count = compose(get_codes(codes), get_code_count(codes));
    for (size_t i = 0; i < count; i++)
        output->size += utf8_encode(get_codes(codes)[i], buffer_reserve(output, UTF8_MAX_SIZE));
}

/* A cluster is a character and the following ones that may compose or reorder with it. Clusters
   normalize independently, so those that pass the NFC quick check are copied unchanged. */
Bytes normalize_nfc(Bytes text, Buffer *output, Buffer *scratch) {
    const UnicodeProperties non_boundary = PROPERTY_NFC_UNSTABLE | PROPERTY_COMBINING;
    output->size = 0;
    size_t copied_end = 0;
    for (size_t start = 0, end = 0; start < text.size; start = end) {
        UnicodeProperties properties = 0;
        while (end < text.size) {
            const DecodedChar c = utf8_decode(text, end);
            const UnicodeProperties next = unicode_get_info(c.code)->properties;
            if (end > start && !(next & non_boundary))
                break;
            properties |= next;
            end += c.size;
        }
        if (!(properties & non_boundary))
            continue;
        buffer_append(output, text.data + copied_end, start - copied_end);
        normalize_cluster(bytes_slice(text, start, end), output, scratch);
        copied_end = end;
    }
    buffer_append(output, text.data + copied_end, text.size - copied_end);
    return buffer_as_bytes(output);
}

size_t unicode_get_compatibility_form(uint32_t code, uint8_t output[COMPATIBILITY_FORM_MAX_SIZE]) {
    size_t size = 0;
    for (uint64_t bytes = code_mapping_find(unicode_compatibility_forms,
                                            unicode_compatibility_forms_count, code);
         bytes; bytes >>= 8)
        output[size++] = (uint8_t)bytes;
    return size;
}
