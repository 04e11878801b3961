/* Finds the files to read, in three stages: operands.c checks the paths that the user gave, walk.c
   expands the directories among them, and file_list.c sorts the result for --per-file. */
#ifndef WCMR_INPUT_FILE_LIST_H
#define WCMR_INPUT_FILE_LIST_H

#include "wcmr/input.h"

#include <unistd.h>

/* ---- Operands ---- */

/* Identifies a file, whichever path leads to it. */
typedef struct {
    dev_t device;
    ino_t inode;
} FileId;

typedef ARRAY(FileId) FileIdArray;

static inline FileId get_file_id(const struct stat *status) {
    return (FileId){status->st_dev, status->st_ino};
}

/* Compares two FileId objects, for qsort() and bsearch(). */
int compare_file_ids(const void *left, const void *right);

static inline bool is_standard_input(const char *path) {
    return strcmp(path, "-") == 0;
}

/* The inherited descriptor that `path` refers to, as "-" and "/dev/fd/3" do; else -1. */
static inline int get_inherited_descriptor(const char *path) {
    return is_standard_input(path) ? STDIN_FILENO : path_to_descriptor(path);
}

/* As stat(), for a `path` that may refer to an inherited descriptor. Returns true on success. */
bool get_file_status(const char *path, struct stat *status);

/* The size of an uncompressed regular file; else SIZE_MAX, since only reading it will tell. */
size_t get_text_size(const char *path, const struct stat *status);

typedef struct {
    const char *path;
    bool is_directory;
    /* A pipe or inherited descriptor that an earlier operand names too. It must not be read
       concurrently with that one, or each reader would get parts of the same words. */
    bool is_repeated_stream;
} Operand;

typedef struct {
    Operand *items;
    size_t count;
    FileId *sorted_ids;     /* of the `count` items */
    size_t total_size;      /* the saturating sum of their text sizes */
    FileIdArray stream_ids; /* of the pipes and inherited descriptors that the input reads */
    Buffer path_storage;    /* the content of the --files0-from file */
} Operands;

/* Ends the run if an operand is not readable. */
Operands operands_new(const InputOptions *options);
void operands_free(Operands *operands);

/* Whether the file or directory `id` is itself an operand. */
bool operands_contain(const Operands *operands, FileId id);

/* Implements input_consumes_stream(). */
bool operands_contain_stream(const Operands *operands, const char *path);

/* ---- Directory traversal ---- */

/* A file to read, or a directory to list. */
typedef struct InputFile {
    char *path;       /* owned */
    size_t operand;   /* the index of the operand that leads to it */
    int error_number; /* errno of a failure to list or stat `path`, which its reader reports */
    bool is_directory;
    bool is_in_directory; /* rather than an operand itself */
    bool is_repeated_stream;
} InputFile;

InputFile input_file_copy(const InputFile *file);

typedef struct {
    ARRAY(InputFile) files;         /* and directories */
    ARRAY(struct Symlink) symlinks; /* to regular files */
} Listing;

/* Reads the entries of `directory`. An error yields an entry with `error_number`. Thread-safe. */
Listing list_directory(const InputOptions *options, const InputFile *directory);

/* The work queue of a depth-first traversal of the operands. It yields directories as well as
   files, so that threads can list them in parallel, outside the lock that guards the queue. The
   zero value is an empty queue. */
typedef struct {
    const InputOptions *options;
    const Operands *operands;
    size_t remaining_operand_count;
    Listing pending;                 /* `files` is a stack; `symlinks` are deferred to the end */
    InputFile lookahead;             /* what walk_peek() returned, unless `path` is nullptr */
    size_t unlisted_directory_count; /* yielded, but without a call of walk_add_listing() yet */
} Walk;

/* Borrows both arguments. */
Walk walk_new(const InputOptions *options, const Operands *operands);
void walk_free(Walk *walk);

/* Returns the next file or directory without removing it, or nullptr if none is available. More
   may become available until walk_is_finished(). */
const InputFile *walk_peek(Walk *walk);

/* Removes what walk_peek() returned, and passes ownership of its path to the caller. */
InputFile walk_pop(Walk *walk);

/* Must be called once for each popped directory. Takes ownership of `listing`. */
void walk_add_listing(Walk *walk, Listing listing);

/* Pushes copies of the occurrences of `file`, so that they are popped in their order. */
void walk_push(Walk *walk, const NamedFile *file);

/* For a walk on one thread: pops the next file into `file`, and lists directories on the way.
   Returns false at the end. */
bool walk_next_file(Walk *walk, InputFile *file);

/* The number of queued files, directories and operands, excluding `lookahead`. */
size_t walk_get_backlog(const Walk *walk);

bool walk_is_finished(const Walk *walk);

/* ---- All files, found before any is read ---- */

typedef struct {
    ARRAY(InputFile) files;   /* sorted by path and then by operand */
    ARRAY(NamedFile) entries; /* in compare_file_order(); they point into `files` */
} FileList;

FileList file_list_new(const InputOptions *options, const Operands *operands, ThreadPool *pool);
void file_list_free(FileList *list);

#endif
