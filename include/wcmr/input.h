/* Expands operands into files, and cuts each file into chunks of UTF-8 text that hold whole
   records, so that threads can process the chunks independently. In plain text, a record is a raw
   token.

   Call input_new() and input_start(), and then give each thread an InputReader. A reader opens a
   file of its own while there are any, and then shares an open file with other readers. Of several
   errors, the one that ends the run is the first in compare_file_order() and then by line, whatever
   the thread timing. */
#ifndef WCMR_INPUT_H
#define WCMR_INPUT_H

#include "wcmr/system.h"

/* ---- Record boundaries. A record format may detect a Layout at the start of each file. ---- */

/* The effect of a sequence of lines on the nesting depth of quotes or brackets, as an affine
   function of the depth before them. Threads compute it for their parts of a file in parallel,
   before that depth is known. A line terminator at depth 0 ends a record. */
typedef struct {
    int64_t factor;
    int64_t offset;
} DepthTransform;

static inline int64_t depth_transform_apply(DepthTransform transform, int64_t depth) {
    return transform.factor * depth + transform.offset;
}

/* How to find the record boundaries of one file. A record format embeds it as the first member of
   its own struct. Each line is a record unless `scan_nesting` or `find_last_boundary` is set. Both
   take complete, padded `lines`. */
typedef struct Layout {
    void (*release)(struct Layout *layout); /* the destructor */

    DepthTransform (*scan_nesting)(const struct Layout *layout, Bytes lines);
    /* Used only with `scan_nesting`: */
    CharSet closing_bytes; /* the depth decreases only on a line that holds one of these */
    const char *advice;    /* appended to the error for a record over the size limit */

    /* Overrides `scan_nesting` where only parsing finds boundaries, as under --skip-invalid.
       `lines` starts at a record boundary. Returns the offset of the last boundary that no
       following text can move, which may be 0. */
    size_t (*find_last_boundary)(const struct Layout *layout, Bytes lines);

    const char *field_names; /* of the first record, formatted for a warning; or nullptr */
} Layout;

/* The arguments and results of `InputOptions.detect_layout`. */
typedef struct {
    Bytes lines;          /* the first lines of the file, padded */
    bool is_last_attempt; /* `lines` cannot be extended, so the detector must decide */
    bool has_utf16_bom;

    /* The results, initially zero. The input takes ownership of `layout` or `error`. */
    Layout *layout;
    size_t start; /* the offset in `lines` of the first record, or of the line with `error` */
    char *error;
} FileHeader;

/* ---- The input of a run ---- */

/* The strings, `delimiters.non_ascii` and `detector_context` are borrowed. */
typedef struct {
    const char *const *operands; /* "-" is standard input, which is also the default */
    size_t operand_count;
    const char *files0_from; /* a file of NUL-terminated operands, or nullptr */
    const char *encoding;    /* an iconv name, or nullptr for UTF-8; a BOM overrides it */
    bool raw;                /* do not skip or reject binary files, and keep leading NULs */
    CharSet delimiters;      /* of words; the ASCII ones end raw tokens */

    /* The record format: */
    size_t size_limit;     /* the maximum size of a record, in bytes; a multiple of MIB */
    bool has_line_records; /* chunks end only at line terminators, and errors name their line */
    bool is_count_file;    /* the files hold counts, so none may be skipped for its content */
    bool skips_invalid;    /* --skip-invalid */
    bool has_nul_separator;
    /* Fills in the results in `header` and returns true, or returns false to be called again with
       more lines. nullptr if the format has no Layout. */
    bool (*detect_layout)(const void *detector_context, FileHeader *header);
    const void *detector_context;
} InputOptions;

constexpr size_t MIN_CHUNK_SIZE = 16;

typedef struct {
    size_t threads; /* concurrent decompressors divide `threads` and `memory` among them */
    size_t memory;
    size_t decompressors; /* the maximum number that run concurrently */
    size_t chunk_size;    /* the target size, at least MIN_CHUNK_SIZE */
    /* A chunk is oversized if reading it takes more than 2 * `chunk_size` plus this many bytes. */
    size_t oversize_threshold;
} InputBudget;

typedef struct Input Input;

/* Ends the run if an operand is not readable. Reads no text. Borrows `options`. */
Input *input_new(const InputOptions *options);
void input_free(Input *input);

/* Call before reading. `output` is the status of the run's output file, which is skipped if it is
   found in a directory. `replaces_output` is true under -o. Borrows `budget`. */
void input_start(Input *input, const InputBudget *budget, const struct stat *output,
                 bool replaces_output);

/* The total size of the operands, or SIZE_MAX if any is a directory, a pipe or compressed. */
size_t input_get_size(const Input *input);

/* As input_get_size(), but walks directories, for up to `seconds` in each call. Returns 0 until the
   walk is finished. One thread may call it while others read. */
size_t input_measure_size(Input *input, double seconds);

/* Whether an operand is standard input, and that is a terminal. */
bool input_is_terminal(const Input *input);

/* Whether `path` is a pipe or an inherited descriptor that `input` reads too. */
bool input_consumes_stream(const Input *input, const char *path);

/* How many files the descriptor limit allows to be read concurrently. */
size_t input_get_max_open_files(const Input *input);

typedef struct {
    uint64_t file_count;     /* without skipped files */
    uint64_t text_bytes;     /* in all chunks, so after decompression and conversion */
    uint64_t received_bytes; /* approximate; counted on arrival, before conversion and chunking */
    uint64_t binary_file_count;    /* skipped in directories */
    const char *first_binary_file; /* by name; valid only once all readers have finished */
    bool is_complete;              /* every file has been read */
} InputTotals;

/* Thread-safe. */
InputTotals input_get_totals(Input *input);

/* ---- Reading ---- */

/* One thread's iterator over the chunks of an Input. Each chunk goes to exactly one reader. */
typedef struct InputReader InputReader;

/* A sequence of whole records from one file. */
typedef struct {
    Bytes text;           /* padded; may be empty */
    const char *name;     /* of the file, for messages */
    const Layout *layout; /* of the file; nullptr only if its format has none or `text` is empty */
    uint64_t index;       /* among the file's chunks, from 0 */
    bool follows_cr;      /* the byte before `text` is a CR, so a leading LF completes a CRLF */
    void *file_state;     /* shared by the file's chunks; see FileHooks */
    const InputReader *reader; /* the owner, which the calls below require */
} Chunk;

InputReader *input_reader_new(Input *input);

/* Returns the next chunk, which is valid until the next call, or nullptr at the end of the input.
   Call it from one thread until it returns nullptr, since other readers may wait for this one. */
const Chunk *input_reader_next(InputReader *reader);

void input_reader_free(InputReader *reader);

/* Only one thread at a time holds an oversized chunk. Before it reads on, it must free any memory
   that it allocated in proportion to the chunk. */
bool chunk_is_oversized(const Chunk *chunk);

/* Returns the 1-based line number of `chunk->text.data[offset]`. May re-read the file up to it. */
uint64_t chunk_find_line(const Chunk *chunk, size_t offset);

/* Reports a malformed record at `offset` in `chunk->text`, and copies `message`. The call returns:
   the run ends once the readers of earlier records and files can no longer find another error. */
void input_reject_record(Input *input, const Chunk *chunk, size_t offset, const char *message);

/* ---- Per-file state of the caller ---- */

/* A position in a file, whose line number may be computed lazily. */
typedef struct {
    uint64_t chunk_index;
    uint64_t line; /* 0 if closing_file_find_line() must compute it from `file_offset` */
    uint64_t file_offset;
} FilePosition;

/* The position of `chunk->text.data[offset]`. Unlike chunk_find_line(), never re-reads the file. */
FilePosition chunk_get_position(const Chunk *chunk, size_t offset);

/* A file whose chunks have all been processed. Valid during `FileHooks.close`. */
typedef struct {
    size_t operand; /* the index of the operand that leads to it */
    const char *path;
    const Layout *layout;          /* or nullptr */
    const struct Chunker *chunker; /* private */
} ClosingFile;

/* Returns the 1-based line number of `position`. May re-read the file up to it. */
uint64_t closing_file_find_line(const ClosingFile *file, FilePosition position);

typedef struct {
    /* Returns the `Chunk.file_state` of a file that is about to be read. */
    void *(*open)(void *context);
    /* Runs in the thread that releases the file's last chunk. `file` is nullptr if the file had an
       error, or was canceled because an earlier one had. */
    void (*close)(void *context, void *file_state, const ClosingFile *file);
    void *context;
} FileHooks;

/* Optional. Call before reading. */
void input_set_file_hooks(Input *input, FileHooks hooks);

/* ---- Reading one file at a time, for --per-file ---- */

/* All occurrences of one path among the expanded operands. A pipe or standard input has one entry
   for each occurrence instead, since its writer may feed other pipes in between. */
typedef struct {
    const char *name; /* "-" is standard input */
    size_t operand;   /* the index of the first operand that leads to it */
    size_t size; /* the estimated text size of all occurrences; SIZE_MAX if not a regular file */
    bool is_compressed;
    bool has_later_entry; /* with the same `name` */

    const struct InputFile *occurrences; /* private */
    size_t occurrence_count;
} NamedFile;

/* Walks all operands, and returns an array of `*count` entries in compare_file_order(), which
   `input` owns. From then on, readers yield only the files passed to the next two calls, and an
   error in a file ends the run only in input_fail_on_error(). */
const NamedFile *input_list_files(Input *input, ThreadPool *pool, size_t *count);

/* Queues `file` for all readers that have never been assigned one. No other file may be open. */
void input_share_file(Input *input, const NamedFile *file);

/* Queues `file` for `reader` alone, which must be new or have returned nullptr. */
void input_reader_assign_file(InputReader *reader, const NamedFile *file);

/* Ends the run if a file had an error. Call it while no reader is active. */
void input_fail_on_error(const Input *input);

/* ---- Paths and encodings ---- */

/* As stat() and a check of read permission, for a `path` that may be "-". Sets errno if false. */
bool input_can_read(const char *path, struct stat *status);

/* The name of `path` in messages. */
const char *get_display_name(const char *path);

/* Orders files by operand index and then by path. */
static inline int compare_file_order(size_t left_operand, const char *left_path,
                                     size_t right_operand, const char *right_path) {
    if (left_operand != right_operand)
        return left_operand < right_operand ? -1 : 1;
    return strcmp(left_path, right_path);
}

/* Whether iconv can convert from the encoding `name`. */
bool encoding_is_known(const char *name);

/* ---- Counting lines, for messages. LF, CR and CRLF are each one line terminator. ---- */

/* The zero value is the start of a text. The 1-based line number is `terminator_count` + 1. */
typedef struct {
    uint64_t terminator_count;
    bool is_after_cr; /* the last byte was a CR, so an LF that follows does not count */
} LineCounter;

/* Advances `counter` over the padded `text`, which may start or end inside a CRLF. */
void line_counter_add(LineCounter *counter, Bytes text);

/* Advances `counter` over the bytes [`start`, `end`) of `file`. Does not move the file's offset. */
void line_counter_add_file(LineCounter *counter, File file, uint64_t start, uint64_t end);

#endif
