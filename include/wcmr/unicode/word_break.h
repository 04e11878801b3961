/* Word segmentation by UAX #29. */
#ifndef WCMR_UNICODE_WORD_BREAK_H
#define WCMR_UNICODE_WORD_BREAK_H

#include "wcmr/unicode/properties.h"

/* The bytes [start, end) between two word boundaries, and the OR of their properties. */
typedef struct {
    uint32_t start;
    uint32_t end;
    UnicodeProperties properties;
} Segment;

/* An iterator over the segments of a text. */
typedef struct {
    Bytes text; /* padded */
    BreakRules rules;
    const CharSet *kept;                   /* see unicode_get_tailored_info() */
    UnicodeProperties required_properties; /* a segment that lacks any of these is skipped */
    size_t position;                       /* the byte offset of the next segment */
} Segmenter;

static inline Segmenter segmenter_new(Bytes text, BreakRules rules, const CharSet *kept,
                                      UnicodeProperties required_properties) {
    return (Segmenter){text, rules, kept, required_properties, 0};
}

/* Writes the next segments to `segments` and returns their number, which is less than `capacity`
   only at the end of the text. */
size_t segmenter_next(Segmenter *segmenter, Segment *segments, size_t capacity);

#endif
