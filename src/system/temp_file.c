/* Unlinked temporary files. */
#include "internal.h"

#include <fcntl.h>
#include <unistd.h>

File file_open_unnamed(const char *directory, const char *name) {
    int fd = -1;
#ifdef O_TMPFILE
    fd = open(directory, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
#endif
    /* Without O_TMPFILE support, create a named file and unlink it at once. */
    if (fd < 0) {
        char *path = format_string("%s/.wc-mr-XXXXXX", directory);
        fd = process_create_temp_file(path, 0600, false);
        if (fd < 0)
            fail_errno(name);
        free(path);
    }
    return (File){.fd = fd, .name = name};
}

/* Prefers /var/tmp, because /tmp is often a tmpfs, and spilling to it would free no memory. */
static const char *get_temp_directory(void) {
    const char *tmpdir = getenv("TMPDIR");
    if (tmpdir && *tmpdir)
        return tmpdir;
    return path_is_accessible("/var/tmp", W_OK | X_OK) ? "/var/tmp" : "/tmp";
}

File temp_file_get(TempFile *temp_file) {
    if (!temp_file->name) {
        const char *directory = get_temp_directory();
        temp_file->name = format_string("temporary file in %s (TMPDIR)", directory);
        temp_file->file = file_open_unnamed(directory, temp_file->name);
    }
    return temp_file->file;
}

void temp_file_free(TempFile *temp_file) {
    if (temp_file->name)
        close(temp_file->file.fd);
    free(temp_file->name);
}
