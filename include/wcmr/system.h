/* The system module: the interface to the operating system. A function that is only an
   optimization, such as file_punch_hole(), does nothing where it is unsupported or fails. */
#ifndef WCMR_SYSTEM_H
#define WCMR_SYSTEM_H

#include "wcmr/simd/dispatch.h"
#include "wcmr/system/compression.h"
#include "wcmr/system/file.h"
#include "wcmr/system/limits.h"
#include "wcmr/system/mapping.h"
#include "wcmr/system/process.h"
#include "wcmr/system/thread_pool.h"

#endif
