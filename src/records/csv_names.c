/* Matches column names, and recognizes rows that repeat the header, as in concatenated files. */
#include "csv_header.h"

#include "wcmr/unicode.h"

constexpr uint8_t ANSI_ESCAPE = 0x1B;

void name_matcher_free(NameMatcher *matcher) {
    if (matcher->analyzer)
        analyzer_free(matcher->analyzer);
    buffer_free(&matcher->field_buffer);
    buffer_free(&matcher->input);
    buffer_free(&matcher->output);
    field_list_free(&matcher->folded);
}

/* Returns `name` as -l -i would print it. The result is valid until the next call. */
static Bytes case_fold_name(NameMatcher *matcher, Bytes name) {
    static const TokenizerOptions options = {.ignores_case = true};
    Buffer *input = &matcher->input;
    input->size = 0;
    buffer_append(input, name.data, name.size); /* for the padding */
    input->size = replace_line_breaks(input->data, buffer_as_bytes(input), ' ');
    name = buffer_as_bytes(input);
    if (unicode_is_ascii_without_nul(name) && !memchr(name.data, ANSI_ESCAPE, name.size))
        return case_fold_ascii(trim_ascii_space(name), &matcher->output);
    if (!matcher->analyzer)
        matcher->analyzer = analyzer_new(&options, nullptr, nullptr);
    return analyzer_normalize(matcher->analyzer, name);
}

/* ---- Looking up a name ---- */

typedef enum : uint8_t { MATCH_EXACT, MATCH_TRIMMED, MATCH_FOLDED } MatchLevel;

static Bytes normalize_for_match(NameMatcher *matcher, Bytes name, MatchLevel level) {
    if (level == MATCH_FOLDED)
        return case_fold_name(matcher, name);
    return level == MATCH_TRIMMED ? trim_ascii_space(name) : name;
}

size_t find_columns(NameMatcher *matcher, const FieldList *header, const char *name,
                    FieldNumberArray *numbers) {
    size_t match_count = 0;
    for (MatchLevel level = MATCH_EXACT; level <= MATCH_FOLDED && match_count == 0; level++) {
        field_list_clear(&matcher->folded);
        field_list_append(&matcher->folded,
                          normalize_for_match(matcher, bytes_from_string(name), level));
        const Bytes key = field_list_get(&matcher->folded, 0);
        for (size_t i = 0; i < field_list_count(header); i++) {
            if (are_equal_bytes(normalize_for_match(matcher, field_list_get(header, i), level),
                                key)) {
                if (numbers)
                    array_append(numbers, (int64_t)i + 1);
                match_count++;
            }
        }
    }
    return match_count;
}

/* ---- Prefilters ---- */

/* Bit i, for i below PREFIX_FILTER_SIZE, is a wildcard bucket: it passes a row for its byte i
   alone. The other bits hold names. */
constexpr unsigned NAME_BUCKET_COUNT = 16 - PREFIX_FILTER_SIZE;

static void accept_in_bucket(uint16_t buckets_by_byte[256], const char *bytes, uint16_t bucket) {
    for (; *bytes; bytes++)
        buckets_by_byte[(uint8_t)*bytes] |= bucket;
}

void header_pattern_accept_first_byte(HeaderPattern *pattern, uint8_t byte) {
    pattern->buckets_by_byte[0][byte] |= 1;
}

/* Adds the prefix of the folded `name` to `bucket`. Returns the index from which the bucket must
   accept any byte, because the raw form of the name is not predictable there. */
static size_t add_name_prefix(HeaderPattern *pattern, CsvDialect dialect, Bytes name,
                              uint16_t bucket) {
    for (size_t i = 0; i < PREFIX_FILTER_SIZE; i++) {
        uint16_t *buckets_by_byte = pattern->buckets_by_byte[i];
        if (i == name.size) {
            if (field_list_count(&pattern->names) == 1) /* the text may end here */
                return i;
            accept_in_bucket(buckets_by_byte, "\" \t\n\v\f\r", bucket);
            buckets_by_byte[dialect.separator] |= bucket;
            return i + 1;
        }
        const uint8_t byte = name.data[i];
        if (byte >= 0x80 && i == 0) /* even if decomposed, it passes in a wildcard bucket */
            return PREFIX_FILTER_SIZE;
        if (byte >= 0x80 || byte == ' ' || byte == '"')
            return i;
        buckets_by_byte[byte] |= bucket;
        if (byte >= 'a' && byte <= 'z')
            buckets_by_byte[byte - ('a' - 'A')] |= bucket;
    }
    return PREFIX_FILTER_SIZE;
}

static void build_prefix_filter(HeaderPattern *pattern, CsvDialect dialect) {
    /* The lead bytes of all characters that case_fold_name() can drop or turn into ASCII. */
    static const char ascii_variant_leads[] = "\xC2\xC4\xC5\xCC\xCD\xE1\xE2\xE3\xEF";
    const Bytes names = buffer_as_bytes(&pattern->names.text);
    const bool are_names_ascii = names.size == 0 || unicode_is_ascii_without_nul(names);
    uint16_t unconditional[PREFIX_FILTER_SIZE] = {};
    for (size_t n = 0; n < field_list_count(&pattern->names); n++) {
        const uint16_t bucket = (uint16_t)(1U << (PREFIX_FILTER_SIZE + n % NAME_BUCKET_COUNT));
        for (size_t i =
                 add_name_prefix(pattern, dialect, field_list_get(&pattern->names, n), bucket);
             i < PREFIX_FILTER_SIZE; i++)
            unconditional[i] |= bucket;
    }
    for (size_t i = 0; i < PREFIX_FILTER_SIZE; i++) {
        constexpr unsigned WILDCARD_BUCKETS = (1U << PREFIX_FILTER_SIZE) - 1;
        const uint16_t wildcard = (uint16_t)(1U << i);
        const uint16_t for_any_byte = (uint16_t)(unconditional[i] | (WILDCARD_BUCKETS ^ wildcard));
        uint16_t *buckets_by_byte = pattern->buckets_by_byte[i];
        for (size_t byte = 0; byte < 0x80; byte++) {
            buckets_by_byte[byte] |= for_any_byte;
            buckets_by_byte[byte + 0x80] = for_any_byte | (are_names_ascii ? 0 : wildcard);
        }
        accept_in_bucket(buckets_by_byte, ascii_variant_leads, wildcard);
        buckets_by_byte[ANSI_ESCAPE] |= wildcard;
        accept_in_bucket(buckets_by_byte, dialect.has_escapes ? "\\" : "", wildcard);
        accept_in_bucket(buckets_by_byte, i == 0 ? " \t\n\v\f\r" : "", wildcard);
    }
}

typedef struct {
    uint8_t hash;   /* of the first two characters, case-folded */
    bool is_stable; /* neither decoding nor case_fold_name() can change `hash` */
} NamePrefix;

static ALWAYS_INLINE NamePrefix analyze_prefix(Bytes name) {
    constexpr UnicodeProperties UNSTABLE_PROPERTIES = PROPERTY_INVALID | PROPERTY_WHITE_SPACE |
                                                      PROPERTY_NFC_UNSTABLE | PROPERTY_COMBINING |
                                                      PROPERTY_BOM | PROPERTY_ESCAPE;
    NamePrefix prefix = {.is_stable = true};
    /* The third character could combine with the second. */
    for (size_t i = 0, offset = 0; i < 3 && offset < name.size; i++) {
        const DecodedChar character = utf8_decode(name, offset);
        prefix.is_stable &= !(unicode_get_info(character.code)->properties & UNSTABLE_PROPERTIES) &&
                            character.code != '"' && character.code != '\\';
        if (i < 2)
            prefix.hash = (uint8_t)(prefix.hash * 31U + case_fold_char(character.code));
        offset += character.size;
    }
    return prefix;
}

/* The second prefilter: whether the raw `field` could be one of the names. */
static bool may_be_name(const HeaderPattern *pattern, CsvDialect dialect, Bytes field) {
    if (dialect.has_quotes && field.size > 1 && field.data[0] == '"' &&
        field.data[field.size - 1] == '"')
        field = bytes_slice(field, 1, field.size - 1);
    const NamePrefix prefix = analyze_prefix(trim_ascii_space(field));
    return !prefix.is_stable || pattern->has_prefix_hash[prefix.hash];
}

void header_pattern_init(HeaderPattern *pattern, NameMatcher *matcher, CsvDialect dialect,
                         const FieldList *header, size_t name_count) {
    for (size_t i = 0; i < name_count; i++) {
        const Bytes name = case_fold_name(matcher, field_list_get(header, i));
        field_list_append(&pattern->names, name);
        pattern->has_prefix_hash[analyze_prefix(name).hash] = true;
    }
    build_prefix_filter(pattern, dialect);
}

/* ---- Comparing a row ---- */

static int compare_names(const void *left_pointer, const void *right_pointer) {
    const Bytes *left = left_pointer;
    const Bytes *right = right_pointer;
    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    return memcmp(left->data, right->data, left->size);
}

/* The caller frees the array. */
static Bytes *sort_fields(const FieldList *fields) {
    Bytes *sorted = memory_alloc(field_list_count(fields), sizeof(Bytes));
    for (size_t i = 0; i < field_list_count(fields); i++)
        sorted[i] = field_list_get(fields, i);
    qsort(sorted, field_list_count(fields), sizeof(Bytes), compare_names);
    return sorted;
}

/* The two lists must have the same length. */
static bool is_permutation(const FieldList *left, const FieldList *right) {
    Bytes *sorted_left = sort_fields(left);
    Bytes *sorted_right = sort_fields(right);
    bool is_equal = true;
    for (size_t i = 0; i < field_list_count(left); i++)
        is_equal &= are_equal_bytes(sorted_left[i], sorted_right[i]);
    free(sorted_left);
    free(sorted_right);
    return is_equal;
}

HeaderMatch match_header(const HeaderPattern *pattern, NameMatcher *matcher, const CsvRow *row) {
    const size_t name_count = field_list_count(&pattern->names);
    if (name_count == 0 || row->width < name_count)
        return HEADER_DIFFERS;
    for (size_t i = 0; i < name_count; i++)
        if (!may_be_name(pattern, row->dialect, get_raw_field(row, i)))
            return HEADER_DIFFERS;

    field_list_clear(&matcher->folded);
    bool is_in_order = true;
    for (size_t i = 0; i < name_count; i++) {
        const Bytes name = case_fold_name(matcher, read_field(row, i, &matcher->field_buffer));
        is_in_order &= are_equal_bytes(name, field_list_get(&pattern->names, i));
        field_list_append(&matcher->folded, name);
    }
    if (has_text_from(row, name_count, &matcher->field_buffer))
        return HEADER_DIFFERS;
    if (is_in_order)
        return HEADER_REPEATED;
    return is_permutation(&matcher->folded, &pattern->names) ? HEADER_REORDERED : HEADER_DIFFERS;
}
