/* Collects and checks the operands, from the command line or from --files0-from. */
#include "file_list.h"

#include <fcntl.h>
#include <limits.h>

constexpr size_t PATH_LIST_READ_SIZE = 64 * KIB;

int compare_file_ids(const void *left, const void *right) {
    const FileId *a = left;
    const FileId *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

const char *get_display_name(const char *path) {
    return is_standard_input(path) ? "standard input" : path;
}

bool get_file_status(const char *path, struct stat *status) {
    const int fd = get_inherited_descriptor(path);
    return (fd >= 0 ? fstat(fd, status) : stat(path, status)) == 0;
}

bool input_can_read(const char *path, struct stat *status) {
    return get_file_status(path, status) &&
           (is_standard_input(path) || path_is_accessible(path, R_OK));
}

size_t get_text_size(const char *path, const struct stat *status) {
    return S_ISREG(status->st_mode) && !compressor_find(path) ? (size_t)status->st_size : SIZE_MAX;
}

bool operands_contain(const Operands *operands, FileId id) {
    return bsearch(&id, operands->sorted_ids, operands->count, sizeof id, compare_file_ids);
}

static bool is_registered_stream(const Operands *operands, FileId id) {
    for (size_t i = 0; i < operands->stream_ids.count; i++)
        if (compare_file_ids(&operands->stream_ids.items[i], &id) == 0)
            return true;
    return false;
}

/* Adds `path` to `stream_ids` if reading consumes it. Returns true if it was there already. */
static bool register_stream(Operands *operands, const char *path, const struct stat *status) {
    if (get_inherited_descriptor(path) < 0 && !S_ISFIFO(status->st_mode) &&
        !S_ISSOCK(status->st_mode))
        return false;
    const bool is_repeated = is_registered_stream(operands, get_file_id(status));
    if (!is_repeated)
        array_append(&operands->stream_ids, get_file_id(status));
    return is_repeated;
}

bool operands_contain_stream(const Operands *operands, const char *path) {
    struct stat status;
    return get_file_status(path, &status) &&
           (get_inherited_descriptor(path) >= 0 || S_ISFIFO(status.st_mode)) &&
           is_registered_stream(operands, get_file_id(&status));
}

static Operands operands_from_paths(const char *const *paths, size_t count) {
    Operands operands = {.items = memory_alloc(count, sizeof(Operand)),
                         .count = count,
                         .sorted_ids = memory_alloc(count, sizeof(FileId))};
    for (size_t i = 0; i < count; i++) {
        const char *path = paths[i];
        struct stat status;
        if (!input_can_read(path, &status))
            fail_errno(path);
        /* Files in /proc report a size of 0. */
        const size_t size = status.st_size > 0 ? get_text_size(path, &status) : SIZE_MAX;
        operands.total_size += size_min(size, SIZE_MAX - operands.total_size);
        operands.items[i] =
            (Operand){.path = path,
                      .is_directory = !is_standard_input(path) && S_ISDIR(status.st_mode),
                      .is_repeated_stream = register_stream(&operands, path, &status)};
        operands.sorted_ids[i] = get_file_id(&status);
    }
    qsort(operands.sorted_ids, count, sizeof(FileId), compare_file_ids);
    return operands;
}

/* ---- --files0-from ---- */

[[noreturn]] static void fail_missing_terminator(File file, const char *symptom) {
    fail(file.name, "%s: each name must end in a NUL, as from find -print0", symptom);
}

/* Returns the content of `file`, with a final NUL added if it lacks one. The paths are checked as
   they arrive, so that a large file without NULs fails before it fills the memory. */
static Buffer read_path_list(File file) {
    Buffer list = {};
    size_t path_start = 0;
    for (size_t size = PATH_LIST_READ_SIZE; size == PATH_LIST_READ_SIZE;) {
        size = file_read(file, buffer_reserve(&list, PATH_LIST_READ_SIZE), PATH_LIST_READ_SIZE);
        list.size += size;
        while (path_start < list.size) {
            const size_t length = strnlen((char *)list.data + path_start, list.size - path_start);
            if (length >= PATH_MAX)
                fail_missing_terminator(file, "a name is too long");
            if (path_start + length == list.size)
                break;
            path_start += length + 1;
        }
    }
    if (path_start < list.size) {
        buffer_append(&list, "", 1);
        const char *last_path = (char *)list.data + path_start;
        if (strchr(last_path, '\n') && !get_file_status(last_path, &(struct stat){}))
            fail_missing_terminator(file, "it holds lines");
    }
    return list;
}

static Operands operands_from_file(const char *list_path) {
    const bool is_stdin = is_standard_input(list_path);
    char *list_name = format_string("--files0-from %s", list_path);
    const File file = is_stdin ? (File){.fd = STDIN_FILENO, .name = list_name}
                               : file_open(list_path, O_RDONLY, list_name);
    const Buffer list = read_path_list(file);
    if (!is_stdin)
        close(file.fd);

    StringArray paths = {};
    for (size_t offset = 0; offset < list.size;) {
        const char *path = (const char *)list.data + offset;
        if (!*path)
            fail(list_name, "name %zu is empty", paths.count + 1);
        if (is_stdin && is_standard_input(path))
            fail(list_name, "holds the list of names, so '-' cannot be one of them");
        array_append(&paths, path);
        offset += strlen(path) + 1;
    }
    Operands operands = operands_from_paths(paths.items, paths.count);
    operands.path_storage = list;
    struct stat status;
    if (get_file_status(list_path, &status))
        register_stream(&operands, list_path, &status);
    array_free(&paths);
    free(list_name);
    return operands;
}

Operands operands_new(const InputOptions *options) {
    if (options->files0_from)
        return operands_from_file(options->files0_from);
    return options->operand_count > 0
               ? operands_from_paths(options->operands, options->operand_count)
               : operands_from_paths((const char *[]){"-"}, 1);
}

void operands_free(Operands *operands) {
    free(operands->items);
    free(operands->sorted_ids);
    array_free(&operands->stream_ids);
    buffer_free(&operands->path_storage);
}
