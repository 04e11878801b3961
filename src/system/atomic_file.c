/* Atomic replacement of a file by rename(), preserving its ownership, mode and ACLs. */
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/xattr.h>

/* Whether a mode that grants access only to the owner also overrides the entries of an ACL. */
constexpr bool MODE_MASKS_ACL = true;

static const char *const acl_attributes[] = {"system.posix_acl_access", "system.nfs4_acl"};

static bool is_no_acl_error(int error) {
    return error == ENODATA || error == ENOTSUP;
}

/* Gives `fd` exactly the ACLs of the file at `path`. Returns false on failure. */
static bool copy_acls(const char *path, int fd) {
    static char acl[64 * KIB]; /* the maximum size of an extended attribute */
    for (size_t i = 0; i < LENGTH_OF(acl_attributes); i++) {
        const char *name = acl_attributes[i];
        const ssize_t size = getxattr(path, name, acl, sizeof acl);
        /* If the old file has no ACL, remove any that the new one inherited from its directory. */
        const bool is_copied = size >= 0 ? fsetxattr(fd, name, acl, (size_t)size, 0) == 0
                                         : is_no_acl_error(errno) && (fremovexattr(fd, name) == 0 ||
                                                                      is_no_acl_error(errno));
        if (!is_copied)
            return false;
    }
    return true;
}

/* Whether the file at `path` has an ACL, or that cannot be determined. */
static bool may_have_acl(const char *path) {
    for (size_t i = 0; i < LENGTH_OF(acl_attributes); i++)
        if (getxattr(path, acl_attributes[i], nullptr, 0) >= 0 || !is_no_acl_error(errno))
            return true;
    return false;
}

static size_t get_mount_id(int fd) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fdinfo/%d", fd);
    return proc_read_number(path, "mnt_id:");
}

/* Whether `path` is on a different mount than `sibling_fd`, an open file in its directory. */
static bool is_mount_point(const char *path, int sibling_fd) {
    const int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return false;
    const size_t mounts[] = {get_mount_id(fd), get_mount_id(sibling_fd)};
    close(fd);
    return mounts[0] && mounts[1] && mounts[0] != mounts[1];
}

#else /* macOS and FreeBSD */
#include <sys/acl.h>

constexpr bool MODE_MASKS_ACL = false;

/* A trivial ACL is equivalent to the mode bits. */
#ifdef __APPLE__
static const acl_type_t acl_types[] = {ACL_TYPE_EXTENDED};

static bool is_trivial(acl_t acl) {
    return acl_get_entry(acl, ACL_FIRST_ENTRY, &(acl_entry_t){}) < 0;
}
#else
static const acl_type_t acl_types[] = {ACL_TYPE_ACCESS, ACL_TYPE_NFS4};

static bool is_trivial(acl_t acl) {
    int result = 0;
    return acl_is_trivial_np(acl, &result) == 0 && result;
}
#endif

/* `acl` is the result of the immediately preceding acl_get call. Frees it. */
static bool is_absent_or_trivial(acl_t acl) {
    if (!acl)
        return errno == ENOENT || errno == EINVAL || errno == ENOTSUP || errno == EOPNOTSUPP;
    const bool is_redundant = is_trivial(acl);
    acl_free(acl);
    return is_redundant;
}

static bool copy_acl(const char *path, int fd, acl_type_t type) {
    /* If the old file has no ACL, the new one must not have inherited one from its directory. */
    if (is_absent_or_trivial(acl_get_file(path, type)))
        return is_absent_or_trivial(acl_get_fd_np(fd, type));
    acl_t acl = acl_get_file(path, type);
    if (!acl)
        return false;
    const bool is_set = acl_set_fd_np(fd, acl, type) == 0;
    acl_free(acl);
    return is_set;
}

static bool copy_acls(const char *path, int fd) {
    for (size_t i = 0; i < LENGTH_OF(acl_types); i++)
        if (!copy_acl(path, fd, acl_types[i]))
            return false;
    return true;
}

static bool may_have_acl(const char *path) {
    for (size_t i = 0; i < LENGTH_OF(acl_types); i++)
        if (!is_absent_or_trivial(acl_get_file(path, acl_types[i])))
            return true;
    return false;
}

static bool is_mount_point(const char *, int) {
    return false;
}

#endif

static char *pending_path; /* of the open temporary file */

/* Copies the owner, group, mode and ACLs of the old file to `file`, as far as permitted. Where that
   fails, `file` grants no access that the old file denied. fchmod() errors are ignored, since a
   file system may not support modes. */
static void copy_permissions(File file, const char *old_path, const struct stat *old) {
    const int fd = file.fd;
    const bool keeps_owner = fchown(fd, old->st_uid, old->st_gid) == 0;
    const bool keeps_group = keeps_owner || fchown(fd, (uid_t)-1, old->st_gid) == 0;
    mode_t mode = old->st_mode & (keeps_owner ? 07777 : 0777);
    if (!keeps_group) /* the old group's members now count as others */
        mode &= S_IRWXU | (mode & S_IRWXG) >> 3;
    const mode_t private_mode = mode & (mode_t) ~(S_IRWXG | S_IRWXO);
    fchmod(fd, private_mode);
    if ((!keeps_group && may_have_acl(old_path)) || !copy_acls(old_path, fd)) {
        if (!MODE_MASKS_ACL)
            fail(file.name, "its ACL cannot be kept; use >");
        return;
    }
    /* Setting an ACL may have set the mode, and ZFS would drop the ACL on another fchmod(). */
    struct stat status;
    if (fstat(fd, &status) < 0 || (status.st_mode & 07777) != mode)
        fchmod(fd, mode);
}

/* Write permission does not imply that rename() may replace a file. rmdir() cannot remove a regular
   file, but on Linux it first makes the same permission checks. On other systems only the rename
   reveals the error. */
static void check_replaceable(const char *name, const char *target, int temp_fd) {
    if (rmdir(target) < 0 && errno == EPERM)
        fail(name, "only its owner may replace it, and nobody if it is append-only; use > or >>");
    if (is_mount_point(target, temp_fd))
        fail(name, "is a mount point, which cannot be replaced; use > or mount its directory");
}

File atomic_file_open(const char *target, const struct stat *old, const char *name) {
    assert(!pending_path);
    if (old && !path_is_accessible(target, W_OK))
        fail_errno(name);
    /* The leading dot hides the file from directory traversal. */
    pending_path = format_string("%.*s.wc-mr-XXXXXX", path_get_directory_length(target), target);
    const int fd = process_create_temp_file(pending_path, old ? 0600 : 0666, true);
    if (fd < 0)
        fail(name, "cannot create a file in its directory: %s", strerror(errno));
    const File file = {.fd = fd, .name = name};
    if (old) {
        check_replaceable(name, target, fd);
        copy_permissions(file, target, old);
    }
    return file;
}

void atomic_file_commit(const char *target, const char *name) {
    if (process_rename_temp_file(target) < 0)
        fail_errno(name);
    free(pending_path);
    pending_path = nullptr;
}
