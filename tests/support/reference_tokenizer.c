/* The reference tokenizer. It splits text into raw tokens at ASCII delimiters, those into subtokens
   at the other delimiters, and under -w those into UAX #29 segments, and then normalizes each word.
   Each rule of the manual is one pass over an array of code points. */
#include "reference.h"

#include "wcmr/unicode.h"

#include <ctype.h>

enum { ZWNJ = 0x200C, ZWJ = 0x200D, BYTE_ORDER_MARK = 0xFEFF };

/* ---- Decoded text, in which a surrogate represents an invalid UTF-8 byte ---- */

typedef ARRAY(uint32_t) CodePoints;

static CodePoints decode_text(Bytes bytes) {
    CodePoints text = {};
    for (size_t offset = 0; offset < bytes.size; offset += utf8_decode(bytes, offset).size)
        array_append(&text, utf8_decode(bytes, offset).code);
    return text;
}

static void append_code_point(Buffer *bytes, uint32_t code) {
    uint8_t *end = buffer_reserve(bytes, UTF8_MAX_SIZE);
    *end = (uint8_t)(code - INVALID_BYTE_BASE);
    bytes->size += is_surrogate(code) ? 1 : utf8_encode(code, end);
}

static Buffer encode_range(CodePoints text, size_t start, size_t end) {
    Buffer bytes = {};
    buffer_reserve(&bytes, end - start);
    for (size_t i = start; i < end; i++)
        append_code_point(&bytes, text.items[i]);
    return bytes;
}

static CodePoints copy_range(CodePoints text, size_t start, size_t end) {
    CodePoints copy = {};
    for (size_t i = start; i < end; i++)
        array_append(&copy, text.items[i]);
    return copy;
}

/* Replaces `text` with the decoded `bytes`, and frees `bytes`. */
static void replace_text(CodePoints *text, Buffer bytes) {
    array_free(text);
    *text = decode_text(buffer_as_bytes(&bytes));
    buffer_free(&bytes);
}

static bool is_valid_utf8(CodePoints text) {
    for (size_t i = 0; i < text.count; i++)
        if (is_surrogate(text.items[i]))
            return false;
    return true;
}

/* ---- Character classes ---- */

static bool has_property(uint32_t code, UnicodeProperties property) {
    return unicode_get_info(code)->properties & property;
}

static bool is_any_hyphen(uint32_t code) {
    return code == '-' || code == U'‐' || code == U'‑';
}

/* Whether --keep applies to `code`. */
static bool is_kept(const ReferenceConfig *config, uint32_t code) {
    return charset_has(&config->kept_characters, code) && code != BYTE_ORDER_MARK;
}

/* Whether `code` is removed from words. */
static bool is_dropped(const ReferenceConfig *config, uint32_t code) {
    const bool is_direction_mark = code == 0x061C || code == 0x200E || code == 0x200F ||
                                   (code >= 0x202A && code <= 0x202E) ||
                                   (code >= 0x2066 && code <= 0x2069);
    const bool is_variation_selector =
        (code >= 0xFE00 && code <= 0xFE0F) || (code >= 0xE0100 && code <= 0xE01EF);
    const bool is_typographic = code == 0xAD /* soft hyphen */ || code == 0x640 /* tatweel */ ||
                                code == 0x2060 /* word joiner */ || is_direction_mark ||
                                is_variation_selector;
    return code == BYTE_ORDER_MARK ||
           (config->splits_at_word_breaks && is_typographic && !is_kept(config, code));
}

/* Returns the nearest character before `index` (`step` is -1) or after it (`step` is 1) that is
   neither a combining mark nor dropped, or a space if there is none. */
static uint32_t find_neighbor(const ReferenceConfig *config, CodePoints text, size_t index,
                              int step) {
    for (index += step; index < text.count; index += step)
        if (!has_property(text.items[index], PROPERTY_MARK) &&
            !is_dropped(config, text.items[index]))
            return text.items[index];
    return ' ';
}

/* Whether the character at `index` is a U+02BC between two letters, which -w reads as U+0027. */
static bool is_modifier_apostrophe(const ReferenceConfig *config, CodePoints text, size_t index) {
    if (!config->splits_at_word_breaks || text.items[index] != U'ʼ')
        return false;
    /* An invisible character is skipped even if --keep names it. */
    const ReferenceConfig without_keep = {.splits_at_word_breaks = true};
    const uint32_t previous = find_neighbor(&without_keep, text, index, -1);
    const uint32_t next = find_neighbor(&without_keep, text, index, 1);
    return has_property(previous, PROPERTY_LETTER) && has_property(next, PROPERTY_LETTER) &&
           previous != U'ʼ' && next != U'ʼ';
}

/* ---- Normalization ---- */

/* Returns the offset after the ANSI escape sequence at `offset`, or `offset` if there is none. */
static size_t skip_ansi_escape(Bytes text, size_t offset) {
    if (!bytes_start_with(bytes_slice(text, offset, text.size), bytes_from_string("\033[")))
        return offset;
    for (size_t i = offset + 2; i < text.size; i++)
        if (!text.data[i] || !strchr("0123456789;:?", text.data[i]))
            return text.data[i] < 0x80 && isalpha(text.data[i]) ? i + 1 : offset;
    return offset;
}

static CodePoints decode_without_ansi_escapes(const ReferenceConfig *config, Bytes bytes) {
    Buffer stripped = {};
    for (size_t offset = 0; offset < bytes.size;) {
        if (!config->is_raw && skip_ansi_escape(bytes, offset) > offset)
            offset = skip_ansi_escape(bytes, offset);
        else
            buffer_append(&stripped, &bytes.data[offset++], 1);
    }
    CodePoints text = {};
    replace_text(&text, stripped);
    return text;
}

static void drop_invisible_characters(const ReferenceConfig *config, CodePoints *text) {
    size_t new_count = 0;
    for (size_t i = 0; i < text->count; i++)
        if (!is_dropped(config, text->items[i]))
            text->items[new_count++] = text->items[i];
    text->count = new_count;
}

/* Maps apostrophes and kept hyphens to ASCII, and other variants to their compatibility forms. */
static void replace_variants(const ReferenceConfig *config, CodePoints *text) {
    Buffer bytes = {};
    for (size_t i = 0; i < text->count; i++) {
        const uint32_t code = text->items[i];
        uint8_t form[COMPATIBILITY_FORM_MAX_SIZE];
        if (config->splits_at_word_breaks &&
            (code == U'’' || is_modifier_apostrophe(config, *text, i)))
            buffer_append(&bytes, "'", 1);
        else if (is_any_hyphen(code) && is_kept(config, '-'))
            buffer_append(&bytes, "-", 1);
        else if (config->splits_at_word_breaks &&
                 has_property(code, PROPERTY_HAS_COMPATIBILITY_FORM))
            buffer_append(&bytes, form, unicode_get_compatibility_form(code, form));
        else
            append_code_point(&bytes, code);
    }
    replace_text(text, bytes);
}

static void apply_nfc(CodePoints *text) {
    Buffer bytes = encode_range(*text, 0, text->count);
    Buffer normalized = {};
    Buffer scratch = {};
    normalize_nfc(buffer_as_bytes(&bytes), &normalized, &scratch);
    replace_text(text, normalized);
    buffer_free(&scratch);
    buffer_free(&bytes);
}

/* Applies simple case folding, and then the final-sigma rule. --raw folds only ASCII. */
static void apply_case_folding(const ReferenceConfig *config, CodePoints *text) {
    for (size_t i = 0; i < text->count; i++)
        if (!config->is_raw || text->items[i] < 0x80)
            text->items[i] = case_fold_char(text->items[i]);
    for (size_t i = 0; !config->is_raw && i < text->count; i++)
        if (text->items[i] == U'σ' &&
            has_property(find_neighbor(config, *text, i, -1), PROPERTY_LETTER) &&
            !has_property(find_neighbor(config, *text, i, 1), PROPERTY_LETTER))
            text->items[i] = U'ς';
}

static bool is_trimmed(const ReferenceConfig *config, uint32_t code, bool is_valid_word) {
    if (config->splits_at_word_breaks)
        return (code == '_' || code == ZWNJ || code == ZWJ) && !is_kept(config, code);
    return config->trims_white_space && has_property(code, PROPERTY_WHITE_SPACE) &&
           (is_valid_word || code < 0x80);
}

/* A final ZWJ after a combining mark is not trimmed. */
static Buffer encode_trimmed(const ReferenceConfig *config, CodePoints word) {
    const bool is_valid_word = is_valid_utf8(word);
    size_t start = 0;
    size_t end = word.count;
    while (start < end && is_trimmed(config, word.items[start], is_valid_word))
        start++;
    while (start < end && is_trimmed(config, word.items[end - 1], is_valid_word) &&
           !(word.items[end - 1] == ZWJ && has_property(word.items[end - 2], PROPERTY_MARK)))
        end--;
    return encode_range(word, start, end);
}

/* Returns the final bytes of `word`, and frees `word`. */
static Buffer normalize_word(const ReferenceConfig *config, CodePoints word) {
    if (!config->is_raw) {
        drop_invisible_characters(config, &word);
        replace_variants(config, &word);
    }
    const bool is_unicode = !config->is_raw && is_valid_utf8(word);
    if (is_unicode)
        apply_nfc(&word);
    if (config->ignores_case && (config->is_raw || is_unicode))
        apply_case_folding(config, &word);
    if (is_unicode)
        apply_nfc(&word);
    const Buffer bytes = encode_trimmed(config, word);
    array_free(&word);
    return bytes;
}

Buffer reference_normalize_word(const ReferenceConfig *config, Bytes text) {
    return normalize_word(config, decode_without_ansi_escapes(config, text));
}

/* ---- Word boundaries under -w ---- */

static bool is_extender(uint32_t code) {
    return unicode_is_extender(unicode_get_info(code));
}

/* Whether a kept character joins the character before `index` (`step` is -1), ignoring extenders,
   or the one after it (`step` is 1). */
static bool has_joinable_neighbor(CodePoints text, size_t index, int step) {
    do
        index += step;
    while (step < 0 && index < text.count && is_extender(text.items[index]));
    if (index >= text.count)
        return false;
    const BreakClass class = unicode_get_info(text.items[index])->break_class[RULES_TAILORED];
    return class == BREAK_LETTER || class == BREAK_HEBREW || class == BREAK_NUMERIC ||
           class == BREAK_KATAKANA || class == BREAK_UNSPACED || class == BREAK_UNSPACED_DIGIT;
}

/* Returns the index of the last extender in the run that follows `index`, or else `index`. */
static size_t find_last_extender(CodePoints text, size_t index) {
    while (index + 1 < text.count && is_extender(text.items[index + 1]))
        index++;
    return index;
}

/* Returns `text.count + 1` flags, of which flag i is set if a UAX #29 segment ends before character
   i. An invalid byte acts as a letter. */
static bool *find_segment_ends(CodePoints text) {
    Buffer bytes = {};
    buffer_reserve(&bytes, 0);
    size_t *index_by_offset = memory_alloc(UTF8_MAX_SIZE * text.count + 1, sizeof(size_t));
    for (size_t i = 0; i < text.count; i++) {
        append_code_point(&bytes, is_surrogate(text.items[i]) ? 'a' : text.items[i]);
        index_by_offset[bytes.size] = i + 1;
    }
    bool *is_end = memory_alloc(text.count + 1, sizeof(bool));
    Segmenter segmenter = {.text = buffer_as_bytes(&bytes), .rules = RULES_TAILORED};
    for (Segment segment; segmenter_next(&segmenter, &segment, 1);)
        is_end[index_by_offset[segment.end]] = true;
    free(index_by_offset);
    buffer_free(&bytes);
    return is_end;
}

/* As find_segment_ends(), with --keep applied independently of the segmenter's support for it: each
   kept character is replaced with a letter, and the boundaries around it are removed afterwards. */
static bool *find_word_boundaries(const ReferenceConfig *config, CodePoints subtoken) {
    CodePoints substituted = copy_range(subtoken, 0, subtoken.count);
    for (size_t i = 0; i < subtoken.count; i++)
        if (is_kept(config, subtoken.items[i]) && !is_any_hyphen(subtoken.items[i]))
            substituted.items[i] = 'a';
    bool *is_boundary = find_segment_ends(substituted);

    for (size_t i = 0; i < subtoken.count; i++) {
        const bool is_hyphen_char = is_any_hyphen(subtoken.items[i]);
        if (!is_kept(config, is_hyphen_char ? '-' : subtoken.items[i]))
            continue;
        const size_t last = find_last_extender(substituted, i);
        const bool joins_previous = has_joinable_neighbor(substituted, i, -1);
        const bool joins_next = has_joinable_neighbor(substituted, last, 1);
        /* A hyphen joins both of its neighbors or neither. */
        if (!is_hyphen_char || (joins_previous && joins_next)) {
            is_boundary[i] &= !joins_previous;
            is_boundary[last + 1] &= !joins_next;
        }
    }
    array_free(&substituted);
    return is_boundary;
}

/* ---- Splitting ---- */

typedef struct {
    const ReferenceConfig *config;
    ReferenceWords *words;
    size_t first_index; /* in `words`, of this file's first word */
    CodePoints gap;     /* the characters since the previous word */
} Splitter;

/* Whether no n-gram can span `gap`, the characters between two words. */
static bool is_ngram_boundary(const ReferenceConfig *config, CodePoints gap) {
    size_t line_break_count = 0;
    size_t hyphen_count = 0;
    size_t visible_count = 0;
    for (size_t i = 0; i < gap.count; i++) {
        const uint32_t code = gap.items[i];
        const bool is_cr_or_lf = code == '\n' || code == '\r';
        if (!config->splits_at_word_breaks) {
            if (is_cr_or_lf)
                return true;
            continue;
        }
        if (charset_has(&config->ngram_terminators, is_cr_or_lf ? '\r' : code) ||
            charset_has_non_ascii(&config->delimiters, code))
            return true;
        if (is_dropped(config, code) || ((code == ZWJ || code == ZWNJ) && !is_kept(config, code)))
            continue;
        if (!is_any_hyphen(code) && !has_property(code, PROPERTY_WHITE_SPACE))
            return true;
        line_break_count += is_cr_or_lf && !(code == '\n' && i > 0 && gap.items[i - 1] == '\r');
        hyphen_count += is_any_hyphen(code);
        visible_count++;
    }
    /* A blank line, or a hyphen that does not touch both words. */
    return line_break_count > 1 || (hyphen_count > 0 && visible_count > 1);
}

/* Normalizes `word`, and appends it unless it becomes empty. Frees `word`. */
static void emit_word(Splitter *splitter, CodePoints word) {
    Buffer text = normalize_word(splitter->config, word);
    if (text.size == 0) {
        buffer_free(&text);
        return;
    }
    const bool starts_sequence = splitter->words->count == splitter->first_index ||
                                 is_ngram_boundary(splitter->config, splitter->gap);
    array_append(splitter->words, (ReferenceWord){text, 1, starts_sequence});
    splitter->gap.count = 0;
}

/* Emits the segments of `subtoken` that hold a letter or a number. Frees `subtoken`. */
static void split_at_word_breaks(Splitter *splitter, CodePoints subtoken) {
    /* Dropped characters must not affect boundaries. Dropping them this early from invalid UTF-8
       could join the invalid bytes around them into a character. */
    if (is_valid_utf8(subtoken))
        drop_invisible_characters(splitter->config, &subtoken);
    bool *is_boundary = find_word_boundaries(splitter->config, subtoken);
    bool is_word = false;
    for (size_t start = 0, end = 1; end <= subtoken.count; end++) {
        is_word |= has_property(subtoken.items[end - 1], PROPERTY_LETTER_OR_NUMBER);
        if (!is_boundary[end])
            continue;
        if (is_word)
            emit_word(splitter, copy_range(subtoken, start, end));
        else
            for (size_t i = start; i < end; i++)
                array_append(&splitter->gap, subtoken.items[i]);
        start = end;
        is_word = false;
    }
    free(is_boundary);
    array_free(&subtoken);
}

static bool is_subtoken_delimiter(const ReferenceConfig *config, CodePoints token, size_t index) {
    const uint32_t code = token.items[index];
    return charset_has_non_ascii(&config->delimiters, code) ||
           (config->splits_at_word_breaks && (code == ':' || code == ';') &&
            !is_kept(config, code)) ||
           (config->delimiters.ascii['\''] && is_modifier_apostrophe(config, token, index));
}

static void split_raw_token(Splitter *splitter, Bytes bytes) {
    const ReferenceConfig *config = splitter->config;
    CodePoints token = decode_without_ansi_escapes(config, bytes);
    const bool splits_at_spaces =
        config->splits_at_unicode_space && (config->splits_at_word_breaks || is_valid_utf8(token));
    for (size_t start = 0, end = 0; end <= token.count; end++) {
        if (end < token.count && !is_subtoken_delimiter(config, token, end) &&
            !(splits_at_spaces && has_property(token.items[end], PROPERTY_WHITE_SPACE)))
            continue;
        if (config->splits_at_word_breaks)
            split_at_word_breaks(splitter, copy_range(token, start, end));
        else
            emit_word(splitter, copy_range(token, start, end));
        if (end < token.count)
            array_append(&splitter->gap, token.items[end]);
        start = end + 1;
    }
    /* This placeholder keeps a CR before the raw token and an LF after it from forming a CRLF. */
    if (bytes.size > 0)
        array_append(&splitter->gap, BYTE_ORDER_MARK);
    array_free(&token);
}

void reference_tokenize(const ReferenceConfig *config, Bytes text, ReferenceWords *words) {
    Splitter splitter = {.config = config, .words = words, .first_index = words->count};
    text = reference_skip_file_prefix(config, text);
    for (size_t start = 0, end = 0; end <= text.size; end++) {
        if (end < text.size && !config->delimiters.ascii[text.data[end]])
            continue;
        split_raw_token(&splitter, bytes_slice(text, start, end));
        if (end < text.size)
            array_append(&splitter.gap, text.data[end]);
        start = end + 1;
    }
    array_free(&splitter.gap);
}

void reference_free_words(ReferenceWords *words) {
    for (size_t i = 0; i < words->count; i++)
        buffer_free(&words->items[i].text);
    array_free(words);
}
