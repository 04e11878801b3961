/* The base module: types and utilities that every other module uses. */
#ifndef WCMR_BASE_H
#define WCMR_BASE_H

#include "wcmr/base/array.h"
#include "wcmr/base/bytes.h"
#include "wcmr/base/charset.h"
#include "wcmr/base/common.h"
#include "wcmr/base/message.h"
#include "wcmr/base/utf8.h"
#include "wcmr/base/word.h"

#endif
