/* The unicode module: the character properties and algorithms that counting words needs. */
#ifndef WCMR_UNICODE_H
#define WCMR_UNICODE_H

#include "wcmr/unicode/properties.h"
#include "wcmr/unicode/text.h"
#include "wcmr/unicode/word_break.h"

#endif
