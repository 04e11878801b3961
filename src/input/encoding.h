/* Character encodings: detection by byte-order mark (BOM), and conversion to UTF-8 with iconv. */
#ifndef WCMR_INPUT_ENCODING_H
#define WCMR_INPUT_ENCODING_H

#include "wcmr/base.h"

#include <iconv.h>

/* The zero value is UTF-8. */
typedef struct {
    const char *name; /* for iconv, or nullptr if the bytes need no conversion */
    size_t unit_size; /* of a code unit, and so of a NUL character; 0 means 1 */
    bool needs_bom;   /* `name` leaves the byte order open, as "UTF-16" does */
} Encoding;

/* Sets `encoding`, which borrows `name`. Returns false if iconv does not know `name`. */
bool encoding_find(const char *name, Encoding *encoding);

/* If `text` starts with a BOM, sets `encoding` and returns the BOM's size. Otherwise returns 0. */
size_t encoding_detect_bom(Bytes text, Encoding *encoding);

/* Whether `text`, which is in `encoding`, holds a NUL character. */
bool encoding_has_nul(Encoding encoding, Bytes text);

/* The size in bytes of the run of NUL characters that starts `text`, which is in `encoding`. */
size_t encoding_measure_leading_nuls(Encoding encoding, Bytes text);

/* Returns a converter from `encoding_name` to UTF-8, to be closed with iconv_close(). An error ends
   the run, with a message about `file_name`. */
iconv_t converter_open(const char *encoding_name, const char *file_name);

/* Appends the UTF-8 form of `*text` to `output`, and advances `*text` past what it converted.
   Unless `is_last`, an incomplete character at the end stays in `*text` for the next call. Returns
   0, EILSEQ for an invalid character, or EINVAL for an incomplete last one. After an error, `*text`
   starts with that character. */
int convert_to_utf8(iconv_t converter, Bytes *text, bool is_last, Buffer *output);

#endif
