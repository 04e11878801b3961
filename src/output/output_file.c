/* Opens and commits the output file, which may be a link, a descriptor or a compressed file. */
#include "wcmr/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

/* Resolves the symbolic links of `path`, and returns a path that the caller frees. Unlike
   realpath(), accepts a dangling link and stops at a path such as /dev/fd/3. The caller's stat()
   has ruled out a cycle. */
static char *follow_links(const char *path) {
    char *current = format_string("%s", path);
    char link[PATH_MAX];
    for (ssize_t size;
         path_to_descriptor(current) < 0 && (size = readlink(current, link, sizeof link)) > 0;) {
        const int directory_length = link[0] == '/' ? 0 : path_get_directory_length(current);
        char *next = format_string("%.*s%.*s", directory_length, current, (int)size, link);
        free(current);
        current = next;
    }
    return current;
}

static void use_descriptor(OutputFile *output_file, int fd) {
    if (fstat(fd, &output_file->status) < 0 || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
        fail(output_file->file.name, "not open for writing");
    output_file->file.fd = fd;
}

/* Sets `output_file->file`, and returns the result of follow_links(), which the caller frees. */
static char *open_path(OutputFile *output_file, const char *path) {
    const bool exists = stat(path, &output_file->status) == 0;
    if (!exists && (errno != ENOENT || !*path))
        fail_errno(output_file->file.name);
    char *target = follow_links(path);
    const int fd = path_to_descriptor(target);
    if (fd < 0 && (!exists || S_ISREG(output_file->status.st_mode))) {
        output_file->target_path = format_string("%s", target);
        output_file->file = atomic_file_open(target, exists ? &output_file->status : nullptr,
                                             output_file->file.name);
        return target;
    }
    /* Replacing the file behind a descriptor would leave its owner with the old inode. */
    use_descriptor(output_file,
                   fd >= 0 ? fd : file_open(path, O_WRONLY, output_file->file.name).fd);
    return target;
}

static void start_compressor(OutputFile *output_file, const Compressor *compressor) {
    File *file = &output_file->file;
    ChildProcess *child = memory_alloc(1, sizeof *child);
    *child = compressor_start(compressor, *file);
    output_file->compressed_fd = file->fd;
    *file = (File){child->pipe, file->name, child};
}

/* Returns nullptr unless the suffix of `path` suggests a format other than TSV. */
static const char *get_format_advice(const char *path) {
    static const struct {
        const char *suffix;
        const char *advice;
    } formats[] = {{".csv", "add --format csv"},
                   {".json", "add --format json"},
                   {".jsonl", "add --format json"},
                   {".xlsx", "for a spreadsheet, write a .csv file with --format csv"}};
    for (size_t i = 0; i < LENGTH_OF(formats); i++)
        if (path_has_content_suffix(path, formats[i].suffix))
            return formats[i].advice;
    return nullptr;
}

void output_file_warn_of_suffix(const OutputFile *output_file, const OutputOptions *options) {
    /* A single total has no format, and --format would be a usage error. */
    const bool has_rows = !options->only_total || options->per_file;
    if (output_file->format_advice && has_rows && !options->is_format_given)
        print_warning(output_file->file.name, "holds TSV, despite its suffix; %s",
                      output_file->format_advice);
}

OutputFile output_file_open(const char *path) {
    OutputFile output_file = {.file.name = "standard output"};
    if (!path || strcmp(path, "-") == 0) {
        use_descriptor(&output_file, STDOUT_FILENO);
    } else {
        output_file.display_name = format_string("-o/--output %s", *path ? path : "''");
        output_file.file.name = output_file.display_name;
        char *target = open_path(&output_file, path);
        const Compressor *compressor = compressor_find(compressor_find(path) ? path : target);
        if (compressor)
            start_compressor(&output_file, compressor);
        output_file.format_advice = get_format_advice(get_format_advice(path) ? path : target);
        free(target);
    }
    return output_file;
}

void output_file_commit(OutputFile *output_file) {
    File file = output_file->file;
    if (file.reader) {
        close(file.fd);
        child_finish(file.reader, file.name);
        free(file.reader);
        file.fd = output_file->compressed_fd;
    }
    /* The new content must be durable before it replaces an existing file. */
    if (output_file->target_path && output_file->status.st_nlink > 0)
        file_sync(file);
    /* A network file system may report a failed write only here. */
    if (file.fd != STDERR_FILENO && close(file.fd) < 0 && errno != EINTR)
        fail_errno(file.name);
    if (output_file->target_path)
        atomic_file_commit(output_file->target_path, file.name);
    free(output_file->target_path);
    free(output_file->display_name);
}
