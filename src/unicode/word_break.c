/* Word segmentation: a table of class pairs that never break, and lookahead for the other rules.
   WB5 and the like are the rule numbers of UAX #29. */
#include "wcmr/simd/vector.h"
#include "wcmr/unicode.h"

/* Bit sets of BreakClass values. */
#define CLASS(name) (1U << BREAK_##name)
constexpr uint32_t LETTERS = CLASS(LETTER) | CLASS(HEBREW) | CLASS(KEPT);
constexpr uint32_t DIGITS = CLASS(NUMERIC) | CLASS(UNSPACED_DIGIT);
constexpr uint32_t ALPHANUMERICS = LETTERS | DIGITS;
constexpr uint32_t JOINABLE = ALPHANUMERICS | CLASS(KATAKANA) | CLASS(UNSPACED);
constexpr uint32_t EXTENDERS = CLASS(EXTEND) | CLASS(ZWJ);
constexpr uint32_t NEWLINES = CLASS(CR) | CLASS(LF) | CLASS(NEWLINE);
constexpr uint32_t BETWEEN_LETTERS =
    CLASS(MID_LETTER) | CLASS(MID_NUM_LETTER) | CLASS(SINGLE_QUOTE);
constexpr uint32_t BETWEEN_DIGITS = CLASS(MID_NUM) | CLASS(MID_NUM_LETTER) | CLASS(SINGLE_QUOTE);
/* Whether these continue a segment depends on more than the pair of adjacent classes. */
constexpr uint32_t CONTEXT_DEPENDENT = EXTENDERS | BETWEEN_LETTERS | BETWEEN_DIGITS |
                                       CLASS(DOUBLE_QUOTE) | CLASS(REGIONAL_INDICATOR) |
                                       CLASS(HYPHEN);

/* For each class, the set of classes that always continue a segment after it. */
static const unsigned joining_classes[BREAK_END + 1] = {
    [BREAK_CR] = CLASS(LF),                                                 /* WB3 */
    [BREAK_SPACE] = CLASS(SPACE),                                           /* WB3d */
    [BREAK_LETTER] = ALPHANUMERICS | CLASS(CONNECTOR),                      /* WB5, WB9, WB13a */
    [BREAK_HEBREW] = ALPHANUMERICS | CLASS(CONNECTOR),                      /* WB5, WB9, WB13a */
    [BREAK_NUMERIC] = ALPHANUMERICS | CLASS(CONNECTOR),                     /* WB8, WB10, WB13a */
    [BREAK_KATAKANA] = CLASS(KATAKANA) | CLASS(CONNECTOR) | CLASS(KEPT),    /* WB13, WB13a */
    [BREAK_CONNECTOR] = ALPHANUMERICS | CLASS(KATAKANA) | CLASS(CONNECTOR), /* WB13a, WB13b */
    [BREAK_UNSPACED] = CLASS(UNSPACED) | CLASS(UNSPACED_DIGIT) | CLASS(KEPT),
    [BREAK_UNSPACED_DIGIT] = ALPHANUMERICS | CLASS(CONNECTOR) | CLASS(UNSPACED),
    [BREAK_KEPT] = JOINABLE | CLASS(CONNECTOR),
};

/* The segment being scanned, with one character of lookahead. */
typedef struct {
    Bytes text;
    BreakRules rules;
    const CharSet *kept;
    size_t end; /* of the segment so far, and the offset of the next character */
    UnicodeProperties properties;
    BreakClass last; /* the class of the last character that is not an extender */
    BreakClass next;
    UnicodeProperties next_properties;
    size_t next_size;
} Cursor;

static bool is_in_set(unsigned set, BreakClass class) {
    return set >> class & 1;
}

static ALWAYS_INLINE BreakClass get_break_class(const Cursor *cursor, CharInfo info) {
    return cursor->rules == RULES_TAILORED ? info.break_class[RULES_TAILORED]
                                           : info.break_class[RULES_STANDARD];
}

/* Decodes the character at `cursor->end` into the lookahead members. */
static ALWAYS_INLINE void peek_next(Cursor *cursor) {
    if (cursor->end == cursor->text.size) {
        cursor->next = BREAK_END;
        cursor->next_properties = 0;
        return;
    }
    const DecodedChar c = utf8_decode(cursor->text, cursor->end);
    const CharInfo info = unicode_get_tailored_info(cursor->kept, c.code);
    cursor->next = get_break_class(cursor, info);
    cursor->next_properties = info.properties;
    cursor->next_size = c.size;
}

/* Adds the next character to the segment, as if it were of `class`. */
static ALWAYS_INLINE void consume(Cursor *cursor, BreakClass class) {
    cursor->last = class;
    cursor->properties |= cursor->next_properties;
    cursor->end += cursor->next_size;
    peek_next(cursor);
}

static inline UnicodeProperties get_properties_if(unsigned is_present, uint32_t code) {
    return select_branchless(is_present, unicode_get_info(code)->properties, 0);
}

/* Consumes the next character. If it is an ASCII letter, digit or underscore, consumes the whole
   run of those, up to 16, with SIMD: there is no boundary between any two of them. */
static ALWAYS_INLINE void consume_run(Cursor *cursor) {
    const uint8_t *const start = cursor->text.data + cursor->end;
    if (*start >= 0x80 ||
        !(cursor->next_properties & (PROPERTY_LETTER_OR_NUMBER | PROPERTY_UNDERSCORE))) {
        consume(cursor, cursor->next);
        return;
    }
    const Vector bytes = vector_load(start);
    const unsigned lowercase = vector_movemask(bytes - 'a' < 26);
    const unsigned uppercase = vector_movemask(bytes - 'A' < 26);
    const unsigned digits = vector_movemask(bytes - '0' < 10);
    const unsigned underscores = vector_movemask(bytes == '_');
    const size_t size =
        size_min(mask_find_lowest(~(uint64_t)(lowercase | uppercase | digits | underscores)),
                 cursor->text.size - cursor->end);
    const unsigned run = (1U << size) - 1;
    cursor->properties |=
        get_properties_if(lowercase & run, 'a') | get_properties_if(uppercase & run, 'A') |
        get_properties_if(digits & run, '0') | get_properties_if(underscores & run, '_');
    cursor->last =
        get_break_class(cursor, unicode_get_tailored_info(cursor->kept, start[size - 1]));
    cursor->end += size;
    peek_next(cursor);
}

/* WB4. Returns whether the last extender was a zero-width joiner. */
static ALWAYS_INLINE bool consume_extenders(Cursor *cursor) {
    bool ends_with_zwj = false;
    while (is_in_set(EXTENDERS, cursor->next)) {
        if (cursor->rules == RULES_STANDARD || !(cursor->next_properties & PROPERTIES_INVISIBLE))
            ends_with_zwj = cursor->next == BREAK_ZWJ;
        consume(cursor, cursor->last);
    }
    return ends_with_zwj;
}

/* Returns the classes X for which the sequence `last`, `middle`, X has no boundary. */
static unsigned get_bridged_classes(BreakClass last, BreakClass middle) {
    if (is_in_set(LETTERS, last) && is_in_set(BETWEEN_LETTERS, middle))
        return LETTERS; /* WB6, WB7 */
    if (last == BREAK_HEBREW && middle == BREAK_DOUBLE_QUOTE)
        return CLASS(HEBREW); /* WB7b, WB7c */
    if (is_in_set(DIGITS, last) && is_in_set(BETWEEN_DIGITS, middle))
        return DIGITS; /* WB11, WB12 */
    if (is_in_set(JOINABLE, last) && middle == BREAK_HYPHEN)
        return JOINABLE;
    return 0;
}

/* Applies the rules for a CONTEXT_DEPENDENT next character. Returns `cursor` advanced past what
   they join to the segment, or unchanged at a boundary. */
static ALWAYS_INLINE Cursor consume_by_context(Cursor cursor) {
    if (is_in_set(NEWLINES, cursor.last))
        return cursor; /* WB3a */
    if (is_in_set(EXTENDERS, cursor.next)) {
        if (cursor.last == BREAK_SPACE)
            cursor.last = BREAK_OTHER;
        if (consume_extenders(&cursor) && cursor.next_properties & PROPERTY_PICTOGRAPHIC)
            consume(&cursor, cursor.next); /* WB3c */
        return cursor;
    }
    const unsigned bridged = get_bridged_classes(cursor.last, cursor.next);
    if (bridged) {
        Cursor lookahead = cursor;
        consume(&lookahead, lookahead.next);
        consume_extenders(&lookahead);
        if (is_in_set(bridged, lookahead.next)) {
            consume(&lookahead, lookahead.next);
            return lookahead;
        }
    }
    if ((cursor.last == BREAK_HEBREW && cursor.next == BREAK_SINGLE_QUOTE) ||    /* WB7a */
        (cursor.last == BREAK_REGIONAL_INDICATOR && cursor.next == cursor.last)) /* WB15, WB16 */
        consume(&cursor, BREAK_OTHER);
    return cursor;
}

static ALWAYS_INLINE void consume_segment(Cursor *cursor) {
    cursor->last = BREAK_OTHER;
    cursor->properties = 0;
    if (!is_in_set(EXTENDERS, cursor->next))
        consume_run(cursor);
    for (;;) {
        while (is_in_set(joining_classes[cursor->last], cursor->next))
            consume_run(cursor);
        if (!is_in_set(CONTEXT_DEPENDENT, cursor->next))
            return;
        const size_t end = cursor->end;
        *cursor = consume_by_context(*cursor);
        if (cursor->end == end)
            return;
    }
}

static ALWAYS_INLINE size_t find_segments(Segmenter *segmenter, const CharSet *kept,
                                          Segment *segments, size_t capacity) {
    const UnicodeProperties required = segmenter->required_properties;
    Cursor cursor = {.text = segmenter->text,
                     .rules = segmenter->rules,
                     .kept = kept,
                     .end = segmenter->position};
    peek_next(&cursor);
    size_t count = 0;
    while (count < capacity && cursor.next != BREAK_END) {
        const size_t start = cursor.end;
        consume_segment(&cursor);
        segments[count] = (Segment){(uint32_t)start, (uint32_t)cursor.end, cursor.properties};
        count += (cursor.properties & required) == required;
    }
    segmenter->position = cursor.end;
    return count;
}

/* Specialized for the common case of no `kept` set, which saves a lookup per character. */
size_t segmenter_next(Segmenter *segmenter, Segment *segments, size_t capacity) {
    return segmenter->kept ? find_segments(segmenter, segmenter->kept, segments, capacity)
                           : find_segments(segmenter, nullptr, segments, capacity);
}
