/* Writes tables.c from the Unicode Character Database. Not part of the product:

       cmake --build build --target unicode-tables */
#include "tables.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_FIELDS = 16, MAX_MAPPINGS = 4096, LINE_WIDTH = 100, INDEX_LIMIT = 256 };

/* A line of a data file: a code point or range, and the fields after it. */
typedef struct {
    uint32_t first;
    uint32_t last;
    const char *fields[MAX_FIELDS];
} Entry;

typedef struct {
    CodeMapping items[MAX_MAPPINGS];
    size_t count;
} MappingList;

enum { TATWEEL = 0x640, LONG_S = 0x17F };

static const char *data_directory;
static CharInfo infos[CODE_POINT_LIMIT];
static uint64_t decomposition_pairs[CODE_POINT_LIMIT];
static bool is_composition_excluded[CODE_POINT_LIMIT];
static uint32_t case_fold_xor_masks[CODE_POINT_LIMIT];
static MappingList decompositions, compositions, compatibility_forms;

[[noreturn]] static void exit_with_error(const char *message) {
    fprintf(stderr, "generate: %s\n", message);
    exit(EXIT_FAILURE);
}

static bool is_equal(const char *field, const char *name) {
    return strcmp(field, name) == 0;
}

static char *trim_spaces(char *text) {
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        text[--length] = '\0';
    return text + strspn(text, " ");
}

/* Calls `apply` for each code point of each entry in the file `name`. */
static void parse_data_file(const char *name, void (*apply)(uint32_t code, const Entry *entry)) {
    char line[1024];
    snprintf(line, sizeof line, "%s/%s", data_directory, name);
    FILE *file = fopen(line, "r");
    if (!file)
        exit_with_error(line);
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "#\n")] = '\0';
        char *rest = nullptr;
        Entry entry = {.first = (uint32_t)strtoul(line, &rest, 16)};
        if (rest == line)
            continue;
        entry.last = *rest == '.' ? (uint32_t)strtoul(rest + 2, &rest, 16) : entry.first;
        strsep(&rest, ";");
        for (size_t i = 0; i < MAX_FIELDS; i++)
            entry.fields[i] = rest ? trim_spaces(strsep(&rest, ";")) : "";
        for (uint32_t code = entry.first; code <= entry.last; code++)
            apply(code, &entry);
    }
    fclose(file);
}

/* Parses one or two hexadecimal code points into a packed pair. */
static uint64_t parse_codes(const char *text) {
    uint64_t codes = 0;
    char *end = nullptr;
    for (unsigned shift = 0; *text; shift += CODE_BITS, text = end)
        codes |= strtoull(text, &end, 16) << shift;
    return codes;
}

static void add_mapping(MappingList *mappings, uint64_t key, uint64_t value) {
    if (mappings->count == MAX_MAPPINGS)
        exit_with_error("too many mappings");
    mappings->items[mappings->count++] = (CodeMapping){key, value};
}

static void apply_category(uint32_t code, const Entry *entry) {
    const char *category = entry->fields[0];
    if (category[0] == 'L' || category[0] == 'N')
        infos[code].properties |= PROPERTY_LETTER_OR_NUMBER;
    if (category[0] == 'L')
        infos[code].properties |= PROPERTY_LETTER;
    if (category[0] == 'M')
        infos[code].properties |= PROPERTY_MARK;
    if (is_equal(category, "Cc") || is_equal(category, "Zl") || is_equal(category, "Zp"))
        infos[code].properties |= PROPERTY_CONTROL;
    const bool is_zero_width =
        is_equal(category, "Mn") || is_equal(category, "Me") || is_equal(category, "Cf");
    infos[code].display_width = is_zero_width && code != 0xAD ? 0 : 1;
}

static void apply_width(uint32_t code, const Entry *entry) {
    if (is_equal(entry->fields[0], "W") || is_equal(entry->fields[0], "F"))
        infos[code].display_width *= 2;
}

static void apply_character_data(uint32_t code, const Entry *entry) {
    const char *decomposition = entry->fields[4];
    infos[code].combining_class = (uint8_t)strtoul(entry->fields[2], nullptr, 10);
    if (infos[code].combining_class)
        infos[code].properties |= PROPERTY_COMBINING;
    if (*decomposition && *decomposition != '<') {
        decomposition_pairs[code] = parse_codes(decomposition);
        infos[code].properties |= PROPERTY_DECOMPOSES;
    }
}

static void apply_property(uint32_t code, const Entry *entry) {
    const char *property = entry->fields[0];
    if (is_equal(property, "White_Space"))
        infos[code].properties |= PROPERTY_WHITE_SPACE;
    else if (is_equal(property, "Bidi_Control"))
        infos[code].properties |= PROPERTY_BIDI_CONTROL;
    else if (is_equal(property, "Extended_Pictographic"))
        infos[code].properties |= PROPERTY_PICTOGRAPHIC;
    else if (is_equal(property, "NFC_QC"))
        infos[code].properties |= PROPERTY_NFC_UNSTABLE;
    else if (is_equal(property, "Full_Composition_Exclusion"))
        is_composition_excluded[code] = true;
}

/* Applies the common (C) and simple (S) foldings, and the Turkic (T) folding of İ, which has no
   simple one. */
static void apply_case_folding(uint32_t code, const Entry *entry) {
    const char *status = entry->fields[0];
    if (!is_equal(status, "C") && !is_equal(status, "S") &&
        !(is_equal(status, "T") && code == U'İ'))
        return;
    case_fold_xor_masks[code] = code ^ (uint32_t)parse_codes(entry->fields[1]);
    infos[code].properties |= code < 0x80 ? PROPERTY_ASCII_CAPITAL : PROPERTY_CASE_FOLDS;
}

static void apply_word_break(uint32_t code, const Entry *entry) {
    static const char *const names[] = {
        [BREAK_OTHER] = "Other",
        [BREAK_CR] = "CR",
        [BREAK_LF] = "LF",
        [BREAK_NEWLINE] = "Newline",
        [BREAK_SPACE] = "WSegSpace",
        [BREAK_EXTEND] = "Extend",
        [BREAK_ZWJ] = "ZWJ",
        [BREAK_REGIONAL_INDICATOR] = "Regional_Indicator",
        [BREAK_KATAKANA] = "Katakana",
        [BREAK_HEBREW] = "Hebrew_Letter",
        [BREAK_LETTER] = "ALetter",
        [BREAK_NUMERIC] = "Numeric",
        [BREAK_SINGLE_QUOTE] = "Single_Quote",
        [BREAK_DOUBLE_QUOTE] = "Double_Quote",
        [BREAK_MID_NUM_LETTER] = "MidNumLet",
        [BREAK_MID_LETTER] = "MidLetter",
        [BREAK_MID_NUM] = "MidNum",
        [BREAK_CONNECTOR] = "ExtendNumLet",
    };
    const char *name = is_equal(entry->fields[0], "Format") ? "Extend" : entry->fields[0];
    BreakClass class = 0;
    while (!is_equal(names[class], name))
        if (++class == LENGTH_OF(names))
            exit_with_error(name);
    infos[code].break_class[RULES_STANDARD] = class;
    infos[code].break_class[RULES_TAILORED] = class;
}

static void add_compatibility_form(uint32_t code, Bytes form) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < form.size; i++)
        bytes |= (uint64_t)form.data[i] << 8 * i;
    add_mapping(&compatibility_forms, code, bytes);
    infos[code].properties |= PROPERTY_HAS_COMPATIBILITY_FORM;
}

/* For a character of category L that normalization under -w deletes or reduces to marks. */
static void make_extender(uint32_t code) {
    infos[code].properties &= ~(UnicodeProperties)PROPERTY_LETTER_OR_NUMBER;
    infos[code].break_class[RULES_TAILORED] = BREAK_EXTEND;
}

static bool is_presentation_variant(uint32_t code, const char *decomposition) {
    static const char *const tags[] = {"<wide>",   "<narrow>", "<initial>",
                                       "<medial>", "<final>",  "<isolated>"};
    for (size_t i = 0; i < LENGTH_OF(tags); i++)
        if (strstr(decomposition, tags[i]))
            return true;
    return code >= 0xFB00 && code <= 0xFB06; /* the Latin ligatures */
}

/* Applies only one step of decomposition: a second would turn halfwidth Hangul into conjoining
   jamo, which nobody types. */
static void apply_compatibility_form(uint32_t code, const Entry *entry) {
    const char *decomposition = entry->fields[4];
    if (!is_presentation_variant(code, decomposition) || strstr(decomposition, " 0020"))
        return;
    uint8_t form[COMPATIBILITY_FORM_MAX_SIZE + UTF8_MAX_SIZE];
    size_t size = 0;
    bool is_only_marks = true;
    for (char *rest = strchr(decomposition, ' '); *rest;) {
        const uint32_t part = (uint32_t)strtoul(rest, &rest, 16);
        if (part == TATWEEL)
            continue;
        size += utf8_encode(part == LONG_S ? 's' : part, form + size);
        if (size > COMPATIBILITY_FORM_MAX_SIZE)
            exit_with_error("a compatibility form is too long");
        is_only_marks &= (infos[part].properties & PROPERTY_MARK) != 0;
    }
    add_compatibility_form(code, (Bytes){form, size});
    if (is_only_marks)
        make_extender(code);
}

static void apply_script(uint32_t code, const Entry *entry) {
    const char *script = entry->fields[0];
    if (!is_equal(script, "Thai") && !is_equal(script, "Lao") && !is_equal(script, "Khmer") &&
        !is_equal(script, "Myanmar"))
        return;
    BreakClass *class = &infos[code].break_class[RULES_TAILORED];
    if (*class == BREAK_NUMERIC)
        *class = BREAK_UNSPACED_DIGIT;
    if (*class == BREAK_OTHER && infos[code].properties & PROPERTY_LETTER_OR_NUMBER)
        *class = BREAK_UNSPACED;
}

/* The deviations of wc-mr from the standard properties. */
static void apply_tailoring(void) {
    /* U+037E is a semicolon in NFC. */
    static const uint32_t always_split[] = {':', ';', 0x37E, 0xFF0C, 0xFF1A, 0xFF1B};
    for (size_t i = 0; i < LENGTH_OF(always_split); i++)
        infos[always_split[i]].break_class[RULES_TAILORED] = BREAK_NEWLINE;
    for (uint32_t code = 0; code < CODE_POINT_LIMIT; code++) {
        if (infos[code].properties & PROPERTY_WHITE_SPACE)
            infos[code].break_class[RULES_TAILORED] = BREAK_NEWLINE;
        const unsigned class = infos[code].break_class[RULES_TAILORED];
        if (code >= 0x800 && code <= 0xFFFF && (class == BREAK_OTHER || class == BREAK_NEWLINE) &&
            !(infos[code].properties & PROPERTY_PICTOGRAPHIC))
            infos[code].properties |= PROPERTY_SINGLE_CHAR_WORD;
        if (is_surrogate(code))
            infos[code] = (CharInfo){.properties = PROPERTY_INVALID | PROPERTY_LETTER_OR_NUMBER |
                                                   PROPERTY_LETTER,
                                     .break_class = {BREAK_OTHER, BREAK_LETTER}};
    }
    infos[0x2019].break_class[RULES_TAILORED] = BREAK_SINGLE_QUOTE;
    add_compatibility_form(0x2019, bytes_from_string("'"));
    for (uint32_t hyphen = 0x2010; hyphen <= 0x2011; hyphen++) {
        add_compatibility_form(hyphen, bytes_from_string("-"));
        infos[hyphen].properties &= ~(
            UnicodeProperties)PROPERTY_HAS_COMPATIBILITY_FORM; /* see unicode_get_tailored_info() */
    }
    make_extender(TATWEEL);
}

static void add_custom_properties(void) {
    static const struct {
        uint32_t first;
        uint32_t last;
        UnicodeProperties properties;
    } ranges[] = {
        {0, 0, PROPERTY_NUL},
        {0x1B, 0x1B, PROPERTY_ESCAPE},
        {'_', '_', PROPERTY_UNDERSCORE},
        {0xAD, 0xAD, PROPERTY_FORMATTING},
        {0x2BC, 0x2BC, PROPERTY_APOSTROPHE_LETTER},
        {U'σ', U'σ', PROPERTY_CASE_FOLDS}, /* to ς at the end of a word */
        {TATWEEL, TATWEEL, PROPERTY_FORMATTING},
        {0x200C, 0x200D, PROPERTY_JOINER},
        {0x2060, 0x2060, PROPERTY_FORMATTING},
        {0xFE00, 0xFE0F, PROPERTY_FORMATTING},
        {0xFEFF, 0xFEFF, PROPERTY_BOM},
        {0xE0100, 0xE01EF, PROPERTY_FORMATTING},
    };
    for (size_t i = 0; i < LENGTH_OF(ranges); i++)
        for (uint32_t code = ranges[i].first; code <= ranges[i].last; code++)
            infos[code].properties |= ranges[i].properties;
}

static void derive_from_decompositions(void) {
    for (uint32_t code = 0; code < CODE_POINT_LIMIT; code++) {
        if (!decomposition_pairs[code])
            continue;
        add_mapping(&decompositions, code, decomposition_pairs[code]);
        if (!is_composition_excluded[code])
            add_mapping(&compositions, decomposition_pairs[code], code);
        /* Only the first of a pair decomposes further. */
        for (uint64_t pair = decomposition_pairs[code]; pair;
             pair = decomposition_pairs[pair & CODE_MASK])
            if ((infos[pair & CODE_MASK].properties | infos[pair >> CODE_BITS].properties) &
                PROPERTIES_CASE_FOLDING)
                infos[code].properties |= PROPERTY_CASE_FOLDS;
    }
}

static size_t output_column;

/* Prints an array element and a comma, wrapping at LINE_WIDTH. */
[[gnu::format(printf, 1, 2)]] static void print_item(const char *format, ...) {
    char item[LINE_WIDTH];
    va_list arguments;
    va_start(arguments, format);
    const size_t width = (size_t)vsnprintf(item, sizeof item, format, arguments) + 1;
    va_end(arguments);
    if (output_column + width > LINE_WIDTH) {
        putchar('\n');
        output_column = 0;
    }
    printf("%s,", item);
    output_column += width;
}

static void begin_array(const char *type, const char *name) {
    printf("\nconst %s %s[] = {\n", type, name);
    output_column = 0;
}

static void print_bytes(const char *name, const uint8_t *bytes, size_t count) {
    begin_array("uint8_t", name);
    for (size_t i = 0; i < count; i++)
        print_item("%u", bytes[i]);
    puts("\n};");
}

/* Returns the index of `item`, of `size` bytes, among the `*count` items of `distinct`. Appends it
   if it is new. */
static uint8_t intern(void *distinct, size_t *count, const void *item, size_t size) {
    size_t index = 0;
    while (index < *count && memcmp((uint8_t *)distinct + index * size, item, size) != 0)
        index++;
    if (index == INDEX_LIMIT)
        exit_with_error("an index no longer fits in a byte");
    memcpy((uint8_t *)distinct + index * size, item, size);
    *count = size_max(*count, index + 1);
    return (uint8_t)index;
}

static void print_infos(void) {
    static CharInfo distinct_infos[INDEX_LIMIT];
    static uint8_t distinct_blocks[INDEX_LIMIT * UNICODE_BLOCK_SIZE];
    static uint8_t block_index[CODE_POINT_LIMIT / UNICODE_BLOCK_SIZE];
    size_t info_count = 0;
    size_t block_count = 0;
    for (size_t i = 0; i < LENGTH_OF(block_index); i++) {
        uint8_t block[UNICODE_BLOCK_SIZE];
        for (size_t j = 0; j < UNICODE_BLOCK_SIZE; j++)
            block[j] = intern(distinct_infos, &info_count, &infos[i * UNICODE_BLOCK_SIZE + j],
                              sizeof(CharInfo));
        block_index[i] = intern(distinct_blocks, &block_count, block, sizeof block);
    }

    print_bytes("unicode_block_index", block_index, sizeof block_index);
    print_bytes("unicode_info_index", distinct_blocks, block_count * UNICODE_BLOCK_SIZE);
    begin_array("CharInfo", "unicode_infos");
    for (const CharInfo *info = distinct_infos; info < distinct_infos + info_count; info++)
        print_item("{%u,%u,%u,{%u,%u}}", info->properties, info->combining_class,
                   info->display_width, info->break_class[RULES_STANDARD],
                   info->break_class[RULES_TAILORED]);
    puts("\n};");
}

static void print_case_foldings(void) {
    static uint32_t distinct_blocks[INDEX_LIMIT * UNICODE_BLOCK_SIZE];
    static uint8_t block_index[CODE_POINT_LIMIT / UNICODE_BLOCK_SIZE];
    size_t block_count = 0;
    for (size_t i = 0; i < LENGTH_OF(block_index); i++)
        block_index[i] =
            intern(distinct_blocks, &block_count, &case_fold_xor_masks[i * UNICODE_BLOCK_SIZE],
                   UNICODE_BLOCK_SIZE * sizeof *case_fold_xor_masks);

    print_bytes("unicode_case_fold_block_index", block_index, sizeof block_index);
    begin_array("uint32_t", "unicode_case_fold_xor_masks");
    for (size_t i = 0; i < block_count * UNICODE_BLOCK_SIZE; i++)
        print_item("%u", distinct_blocks[i]);
    puts("\n};");
}

static int compare_keys(const void *left, const void *right) {
    const CodeMapping *a = left;
    const CodeMapping *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static void print_mappings(const char *name, MappingList *mappings) {
    qsort(mappings->items, mappings->count, sizeof(CodeMapping), compare_keys);
    begin_array("CodeMapping", name);
    for (const CodeMapping *item = mappings->items; item < mappings->items + mappings->count;
         item++)
        print_item("{%llu,%lluU}", (unsigned long long)item->key, (unsigned long long)item->value);
    printf("\n};\nconst size_t %s_count = %zu;\n", name, mappings->count);
}

int main(int argc, char **argv) {
    if (argc != 2)
        exit_with_error("usage: generate UNICODE_DATA_DIRECTORY > tables.c");
    data_directory = argv[1];
    parse_data_file("extracted/DerivedGeneralCategory.txt", apply_category);
    parse_data_file("EastAsianWidth.txt", apply_width);
    parse_data_file("UnicodeData.txt", apply_character_data);
    parse_data_file("PropList.txt", apply_property);
    parse_data_file("DerivedNormalizationProps.txt", apply_property);
    parse_data_file("emoji/emoji-data.txt", apply_property);
    parse_data_file("CaseFolding.txt", apply_case_folding);
    parse_data_file("auxiliary/WordBreakProperty.txt", apply_word_break);
    parse_data_file("UnicodeData.txt", apply_compatibility_form);
    parse_data_file("Scripts.txt", apply_script);
    apply_tailoring();
    add_custom_properties();
    derive_from_decompositions();

    puts("/* Written by generate.c: do not edit. Derived from the Unicode Character Database\n"
         "   " UNICODE_VERSION
         ", copyright Unicode, Inc., under https://www.unicode.org/license.txt */\n"
         "/* clang-format off */\n"
         "#include \"tables.h\"");
    print_infos();
    print_mappings("unicode_decompositions", &decompositions);
    print_mappings("unicode_compositions", &compositions);
    print_mappings("unicode_compatibility_forms", &compatibility_forms);
    print_case_foldings();
    if (fclose(stdout) != 0)
        exit_with_error("cannot write the tables");
    return EXIT_SUCCESS;
}
