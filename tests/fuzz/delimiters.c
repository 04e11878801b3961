/* Fuzzes the parser of -d values. A set that it accepts must survive a round trip: writing each
   member and parsing it again yields the same set. */
#include "fuzz.h"

#include "cli/options.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    CharSet parsed = charset_from_ascii("\n\r");
    CharSet reparsed = charset_from_ascii("\n\r");
    if (!parse_charset(&parsed, (Bytes){data, size})) {
        for (unsigned byte = 0; byte < 256; byte++) {
            char escape[8];
            if (parsed.ascii[byte] && snprintf(escape, sizeof escape, "\\x%02x", byte))
                require(!parse_charset(&reparsed, bytes_from_string(escape)));
        }
        for (uint32_t code = 0; parsed.non_ascii && code < CODE_POINT_LIMIT; code++) {
            uint8_t text[UTF8_MAX_SIZE];
            if (charset_has_non_ascii(&parsed, code))
                require(!parse_charset(&reparsed, (Bytes){text, utf8_encode(code, text)}));
        }
        require(memcmp(parsed.ascii, reparsed.ascii, sizeof parsed.ascii) == 0);
        require(parsed.non_ascii
                    ? reparsed.non_ascii &&
                          memcmp(parsed.non_ascii, reparsed.non_ascii, CODE_POINT_LIMIT / 8) == 0
                    : !reparsed.non_ascii);
    }
    charset_free(&parsed);
    charset_free(&reparsed);
    return 0;
}
