/* Construction of a CharSet. */
#include "wcmr/base.h"

CharSet charset_from_ascii(const char *members) {
    CharSet set = {};
    for (; *members; members++)
        charset_add(&set, (uint8_t)*members);
    return set;
}

void charset_add(CharSet *set, uint32_t code) {
    if (code < 0x80) {
        set->ascii[code] = true;
        set->by_low_nibble[code % 16] |= (uint8_t)(1 << code / 16);
        return;
    }
    if (!set->non_ascii)
        set->non_ascii = memory_alloc(CODE_POINT_LIMIT / 8, 1);
    set->non_ascii[code / 8] |= (uint8_t)(1 << code % 8);
}

void charset_free(CharSet *set) {
    free(set->non_ascii);
    set->non_ascii = nullptr;
}
