/* Opens a file, and decides from its origin and its first bytes whether to read it, skip it or
   reject it. */
#ifndef WCMR_INPUT_FILE_TYPE_H
#define WCMR_INPUT_FILE_TYPE_H

#include "file_list.h"
#include "stream.h"

/* An archive, document or compressed format: one that holds text but is not text. */
typedef struct BinaryFormat BinaryFormat;

/* Matches the magic numbers against `prefix`, the first bytes of a file. May return nullptr. */
const BinaryFormat *binary_format_detect(Bytes prefix);

/* The settings that apply to every file of an input. */
typedef struct {
    const InputOptions *options;
    const Operands *operands;
    Encoding encoding;    /* of `options->encoding` */
    FileId output_id;     /* of the run's output file */
    bool replaces_output; /* as for input_start() */
    atomic_uint_least64_t *received_bytes;
} FileClassifier;

typedef enum {
    FILE_ACTION_READ,
    FILE_ACTION_SKIP_BINARY, /* only for a file in a directory */
    FILE_ACTION_SKIP_OUTPUT, /* the run's output file, in a directory */
    FILE_ACTION_FAIL         /* the stream has an error */
} FileAction;

typedef struct {
    FileAction action;
    const BinaryFormat *format; /* or nullptr; a file may be read in spite of one */
} FileType;

/* Opens and starts the zeroed `stream` on `file`. The caller closes it, whatever the result. */
FileType open_and_classify(const FileClassifier *classifier, const InputFile *file,
                           ResourceLimits decompressor_limits, Stream *stream);

/* Returns the error message for a malformed record in a file of `type`: `reason` with its `line`,
   or else the binary format that explains it. The caller frees the message. */
char *describe_record_error(FileType type, const Stream *stream, uint64_t line, const char *reason);

#endif
