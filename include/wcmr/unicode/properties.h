/* Per-character properties from the Unicode Character Database. */
#ifndef WCMR_UNICODE_PROPERTIES_H
#define WCMR_UNICODE_PROPERTIES_H

#include "wcmr/base.h"

#define UNICODE_VERSION "18.0"

/* A bit set, so that the properties of a text are the OR of those of its characters. */
typedef unsigned UnicodeProperties;
enum {
    PROPERTY_INVALID = 1 << 0, /* an invalid byte, as utf8_decode() returns it */
    PROPERTY_NUL = 1 << 1,
    PROPERTY_WHITE_SPACE = 1 << 2,
    PROPERTY_LETTER_OR_NUMBER = 1 << 3, /* category L or N, unless it normalizes to marks */
    PROPERTY_CASE_FOLDS = 1 << 4,       /* case folding may change it or its decomposition */
    PROPERTY_NFC_UNSTABLE = 1 << 5,     /* NFC_Quick_Check is No or Maybe */
    PROPERTY_COMBINING = 1 << 6,        /* nonzero canonical combining class */
    PROPERTY_DECOMPOSES = 1 << 7,       /* has a canonical decomposition, and is not Hangul */
    PROPERTY_PICTOGRAPHIC = 1 << 8,
    PROPERTY_BOM = 1 << 9,
    PROPERTY_FORMATTING = 1 << 10, /* soft hyphen, tatweel, word joiner, variation selectors */
    PROPERTY_BIDI_CONTROL = 1 << 11,
    PROPERTY_HAS_COMPATIBILITY_FORM = 1 << 12, /* see unicode_get_compatibility_form() */
    PROPERTY_UNDERSCORE = 1 << 13,
    PROPERTY_CONTROL = 1 << 14,       /* category Cc, Zl or Zp */
    PROPERTY_ASCII_CAPITAL = 1 << 15, /* A to Z, which lack PROPERTY_CASE_FOLDS */
    /* A 3-byte character that under RULES_TAILORED joins nothing but the extenders after it, such
       as a Han ideograph. */
    PROPERTY_SINGLE_CHAR_WORD = 1 << 16,
    PROPERTY_LETTER = 1 << 17,            /* category L */
    PROPERTY_MARK = 1 << 18,              /* category M */
    PROPERTY_JOINER = 1 << 19,            /* the zero-width joiner and non-joiner */
    PROPERTY_APOSTROPHE_LETTER = 1 << 20, /* U+02BC */
    PROPERTY_ESCAPE = 1 << 21,            /* ESC, which may start an ANSI escape sequence */
    PROPERTIES_CASE_FOLDING = PROPERTY_CASE_FOLDS | PROPERTY_ASCII_CAPITAL,
    PROPERTIES_INVISIBLE = PROPERTY_BOM | PROPERTY_FORMATTING | PROPERTY_BIDI_CONTROL,
};

/* The Word_Break property of UAX #29, with Format merged into Extend. */
typedef enum : uint8_t {
    BREAK_OTHER,
    BREAK_CR,
    BREAK_LF,
    BREAK_NEWLINE,
    BREAK_SPACE, /* WSegSpace */
    BREAK_EXTEND,
    BREAK_ZWJ,
    BREAK_REGIONAL_INDICATOR,
    BREAK_KATAKANA,
    BREAK_HEBREW,
    BREAK_LETTER, /* ALetter */
    BREAK_NUMERIC,
    BREAK_SINGLE_QUOTE,
    BREAK_DOUBLE_QUOTE,
    BREAK_MID_NUM_LETTER,
    BREAK_MID_LETTER,
    BREAK_MID_NUM,
    BREAK_CONNECTOR, /* ExtendNumLet */
    /* The rest are not in the standard. */
    BREAK_UNSPACED,       /* Thai, Lao, Khmer and Myanmar, which only a dictionary could split */
    BREAK_UNSPACED_DIGIT, /* their digits, which join both Numeric and BREAK_UNSPACED */
    BREAK_KEPT,   /* in the `kept` set: a letter that also joins Katakana and BREAK_UNSPACED */
    BREAK_HYPHEN, /* a hyphen in the `kept` set, which joins the letters or digits around it */
    BREAK_END,    /* the end of the text */
} BreakClass;

/* The tailored rules differ from UAX #29 in the classes of a few characters (see generate.c), and
   in that PROPERTIES_INVISIBLE characters never affect a boundary. */
typedef enum { RULES_STANDARD, RULES_TAILORED } BreakRules;

typedef struct {
    UnicodeProperties properties;
    uint8_t combining_class;
    uint8_t display_width;     /* in terminal columns: 0, 1 or 2 */
    BreakClass break_class[2]; /* indexed by BreakRules */
} CharInfo;

/* A multistage lookup table: the high bits of a code point select one of the deduplicated blocks of
   `unicode_info_index`, whose entries index `unicode_infos`. */
enum { UNICODE_BLOCK_SIZE = 256 };
extern const uint8_t unicode_block_index[CODE_POINT_LIMIT / UNICODE_BLOCK_SIZE];
extern const uint8_t unicode_info_index[];
extern const CharInfo unicode_infos[];

static inline const CharInfo *unicode_get_info(uint32_t code) {
    const size_t block = unicode_block_index[code / UNICODE_BLOCK_SIZE];
    return &unicode_infos[unicode_info_index[block * UNICODE_BLOCK_SIZE +
                                             code % UNICODE_BLOCK_SIZE]];
}

static inline bool is_hyphen(uint32_t code) {
    return code == '-' || code == 0x2010 || code == 0x2011;
}

/* As unicode_get_info(), but the members of `kept` (the --keep option; may be nullptr) join words
   like letters, and lose the properties for which they would be deleted or trimmed. They do not
   gain PROPERTY_LETTER. White space and the BOM cannot be kept. */
static ALWAYS_INLINE CharInfo unicode_get_tailored_info(const CharSet *kept, uint32_t code) {
    CharInfo info = *unicode_get_info(code);
    if (kept && charset_has(kept, code) &&
        !(info.properties & (PROPERTY_WHITE_SPACE | PROPERTY_BOM))) {
        info.properties &= ~(UnicodeProperties)(PROPERTIES_INVISIBLE | PROPERTY_UNDERSCORE |
                                                PROPERTY_JOINER | PROPERTY_SINGLE_CHAR_WORD);
        info.properties |= is_hyphen(code) && code != '-' ? PROPERTY_HAS_COMPATIBILITY_FORM : 0;
        info.break_class[RULES_TAILORED] = is_hyphen(code) ? BREAK_HYPHEN : BREAK_KEPT;
    }
    return info;
}

/* Whether the character attaches to the preceding one (rule WB4 of UAX #29). */
static inline bool unicode_is_extender(const CharInfo *info) {
    return info->break_class[RULES_TAILORED] == BREAK_EXTEND ||
           info->break_class[RULES_TAILORED] == BREAK_ZWJ;
}

/* Added to a printable ASCII character, gives its fullwidth form. */
enum { FULLWIDTH_OFFSET = U'＝' - '=' };

#endif
