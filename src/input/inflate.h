/* Decompresses a small gzip file in memory, since starting a gzip process would take as long as
   the decompression. */
#ifndef WCMR_INPUT_INFLATE_H
#define WCMR_INPUT_INFLATE_H

#include "wcmr/base.h"

constexpr size_t GZIP_MAX_OUTPUT_SIZE = 4 * MIB;

/* Replaces the content of `output` and returns true if the padded `member` is exactly one gzip
   member, whose data has at most GZIP_MAX_OUTPUT_SIZE bytes and matches its CRC. Otherwise `output`
   is unspecified, and the caller leaves it to gzip to read the file or report the error. */
bool gzip_decompress(Bytes member, Buffer *output);

#endif
