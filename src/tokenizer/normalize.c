/* The steps of word normalization. Each runs only if the word has a Unicode property that it acts
   on. */
#include "normalize.h"

enum {
    PROPERTIES_NOT_NFC = PROPERTY_NFC_UNSTABLE | PROPERTY_COMBINING,
    PROPERTIES_MAPPED =
        PROPERTIES_INVISIBLE | PROPERTY_HAS_COMPATIBILITY_FORM | PROPERTY_APOSTROPHE_LETTER,
    PROPERTIES_CONNECTOR = PROPERTY_UNDERSCORE | PROPERTY_JOINER,
    ZERO_WIDTH_JOINER = 0x200D,
};

TokenNormalizer normalizer_new(const TokenizerOptions *options) {
    UnicodeProperties properties = options->ignores_case ? PROPERTY_ASCII_CAPITAL : 0;
    if (!options->raw) {
        properties |= PROPERTY_INVALID; /* which disables NFC and case folding */
        if (options->ignores_case)
            properties |= PROPERTY_CASE_FOLDS | PROPERTIES_NOT_NFC;
        if (!options->is_count_file)
            properties |= PROPERTY_BOM | PROPERTY_ESCAPE | PROPERTIES_NOT_NFC;
    }
    if (options->splits_at_word_breaks)
        properties |= PROPERTIES_MAPPED | PROPERTIES_CONNECTOR;
    if (options->trims)
        properties |= PROPERTY_WHITE_SPACE;
    return (TokenNormalizer){.relevant_properties = properties,
                             .kept = charset_is_empty(&options->kept) ? nullptr : &options->kept};
}

void normalizer_free(TokenNormalizer *normalizer) {
    buffer_free(&normalizer->stripped);
    buffer_free(&normalizer->mapped);
    buffer_free(&normalizer->composed);
    buffer_free(&normalizer->folded);
    buffer_free(&normalizer->nfc_scratch);
}

static bool is_ansi_parameter_byte(uint8_t byte) {
    return (byte >= '0' && byte <= '9') || byte == ';' || byte == ':' || byte == '?';
}

static bool is_ansi_final_byte(uint8_t byte) {
    return (byte >= 'A' && byte <= 'Z') || (byte >= 'a' && byte <= 'z');
}

/* Returns the size of the ANSI escape sequence at `start`, or 0 if there is none. */
static size_t get_ansi_escape_size(Bytes text, size_t start) {
    if (text.data[start] != ASCII_ESCAPE || start + 1 == text.size || text.data[start + 1] != '[')
        return 0;
    size_t last = start + 2;
    while (last < text.size && is_ansi_parameter_byte(text.data[last]))
        last++;
    return last < text.size && is_ansi_final_byte(text.data[last]) ? last + 1 - start : 0;
}

Bytes strip_ansi_escapes(Bytes text, Buffer *output) {
    uint8_t *const out = buffer_reserve(output, text.size);
    size_t size = 0;
    for (size_t offset = 0; offset < text.size;) {
        const size_t escape_size = get_ansi_escape_size(text, offset);
        if (escape_size > 0)
            offset += escape_size;
        else
            out[size++] = text.data[offset++];
    }
    output->size += size;
    return (Bytes){out, size};
}

bool is_inner_apostrophe(Bytes text, size_t offset) {
    const uint32_t code = utf8_decode(text, offset).code;
    if (!(unicode_get_info(code)->properties & PROPERTY_APOSTROPHE_LETTER))
        return false;
    const NeighborProperties neighbors =
        unicode_get_neighbors(text, offset, PROPERTY_MARK | PROPERTIES_INVISIBLE);
    return neighbors.before & neighbors.after & PROPERTY_LETTER &&
           !((neighbors.before | neighbors.after) & PROPERTY_APOSTROPHE_LETTER);
}

/* Substitutes compatibility forms and inner apostrophes, and removes invisible characters. Acts
   only on characters that have one of `mapped_properties`. */
static Bytes map_characters(TokenNormalizer *normalizer, Bytes text,
                            UnicodeProperties mapped_properties) {
    Buffer *output = &normalizer->mapped;
    output->size = 0;
    uint8_t *out = buffer_reserve(output, text.size);
    for (size_t offset = 0; offset < text.size;) {
        const DecodedChar c = utf8_decode(text, offset);
        const UnicodeProperties properties =
            unicode_get_tailored_info(normalizer->kept, c.code).properties & mapped_properties;
        if (properties & PROPERTY_HAS_COMPATIBILITY_FORM) {
            /* The compatibility form may be longer than the character. */
            output->size = (size_t)(out - output->data);
            out = buffer_reserve(output, COMPATIBILITY_FORM_MAX_SIZE + text.size - offset);
            out += unicode_get_compatibility_form(c.code, out);
        } else if (properties & PROPERTY_APOSTROPHE_LETTER && is_inner_apostrophe(text, offset)) {
            *out++ = '\'';
        } else if (!(properties & PROPERTIES_INVISIBLE)) {
            memcpy(out, text.data + offset, UTF8_MAX_SIZE);
            out += c.size;
        }
        offset += c.size;
    }
    output->size = (size_t)(out - output->data);
    return buffer_as_bytes(output);
}

/* NFC runs again after case folding, which can enable a composition: J and U+030C become ǰ. A text
   without PROPERTIES_NOT_NFC is in NFC both before and after. */
static Bytes apply_nfc_and_case_folding(TokenNormalizer *normalizer, Bytes text,
                                        UnicodeProperties properties) {
    if (!(properties & PROPERTIES_NOT_NFC)) {
        if (properties & PROPERTY_CASE_FOLDS)
            return case_fold_text(text, &normalizer->folded);
        return properties & PROPERTY_ASCII_CAPITAL ? case_fold_ascii(text, &normalizer->folded)
                                                   : text;
    }
    text = normalize_nfc(text, &normalizer->composed, &normalizer->nfc_scratch);
    if (!(properties & PROPERTIES_CASE_FOLDING))
        return text;
    return normalize_nfc(case_fold_text(text, &normalizer->folded), &normalizer->composed,
                         &normalizer->nfc_scratch);
}

/* Trims underscores and zero-width joiners and non-joiners, unless they are in `kept`. A final
   joiner after a combining mark remains: in Indic scripts it is part of the last letter. */
static Bytes trim_connectors(const CharSet *kept, Bytes text) {
    while (text.size > 0) {
        const DecodedChar first = utf8_decode(text, 0);
        if (!(unicode_get_tailored_info(kept, first.code).properties & PROPERTIES_CONNECTOR))
            break;
        text = bytes_slice(text, first.size, text.size);
    }
    while (text.size > 0) {
        const DecodedChar last = utf8_decode_before(text, text.size);
        const size_t start = text.size - last.size;
        if (!(unicode_get_tailored_info(kept, last.code).properties & PROPERTIES_CONNECTOR) ||
            (last.code == ZERO_WIDTH_JOINER &&
             unicode_get_neighbors(text, start, 0).before & PROPERTY_MARK))
            break;
        text.size = start;
    }
    return text;
}

Bytes normalize_word(TokenNormalizer *normalizer, Bytes text, UnicodeProperties properties) {
    const UnicodeProperties relevant = normalizer->relevant_properties;
    properties &= relevant;
    if (properties & PROPERTY_ESCAPE) {
        normalizer->stripped.size = 0;
        text = strip_ansi_escapes(text, &normalizer->stripped);
    }
    if (properties & PROPERTIES_MAPPED)
        text = map_characters(normalizer, text, properties & PROPERTIES_MAPPED);

    /* Rescan if the text may have changed, or to confirm PROPERTY_INVALID, which must be exact. The
       scan does not report ASCII underscores and white space, which the steps above may have
       exposed at either end, so assume that they are present. */
    if (properties & (PROPERTY_ESCAPE | PROPERTIES_MAPPED | PROPERTY_INVALID))
        properties = unicode_scan_properties(text, relevant) |
                     (relevant & (PROPERTIES_CONNECTOR | PROPERTY_WHITE_SPACE));

    if (!(properties & PROPERTY_INVALID))
        text = apply_nfc_and_case_folding(normalizer, text, properties);
    /* After NFC, so that a precomposed and a decomposed mark before a joiner give the same word. */
    if (properties & PROPERTIES_CONNECTOR)
        text = trim_connectors(normalizer->kept, text);
    if (properties & PROPERTY_WHITE_SPACE)
        text = unicode_trim(text, false);
    return text;
}
