/* Directory traversal. A symbolic link in a directory is followed only to a regular file that the
   traversal reaches in no other way, so such links are deferred until every directory is listed. */
#include "file_list.h"

#include <dirent.h>
#include <errno.h>

typedef struct Symlink {
    InputFile file;
    FileId target;
    bool target_has_hard_links;
    /* The link's name selects a decompressor. Under a name without such a suffix, the target would
       be skipped as a binary file. */
    bool needs_suffix;
} Symlink;

InputFile input_file_copy(const InputFile *file) {
    InputFile copy = *file;
    const size_t size = strlen(file->path) + 1;
    copy.path = memcpy(memory_alloc(size, 1), file->path, size);
    return copy;
}

/* ---- Listing a directory ---- */

/* Besides hidden files, excludes Hadoop's _SUCCESS marker, into which its committers write JSON,
   and among count files its _temporary directories, which hold uncommitted output. */
static bool is_excluded_name(const InputOptions *options, const char *name, bool is_directory) {
    return name[0] == '.' || strcmp(name, "_SUCCESS") == 0 ||
           (is_directory && options->is_count_file && strcmp(name, "_temporary") == 0);
}

/* Returns a DT_ constant. May set `file->error_number`. */
static unsigned get_entry_type(const struct dirent *entry, InputFile *file) {
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type;
    struct stat status = {};
    if (lstat(file->path, &status) < 0)
        file->error_number = errno;
    return IFTODT(status.st_mode);
}

/* If the link `file` leads to a regular file, moves it into `listing` and returns true. Otherwise
   may set `file->error_number`, though not for a dangling link or a loop. */
static bool add_symlink(const InputOptions *options, InputFile *file, Listing *listing) {
    struct stat status = {};
    if (stat(file->path, &status) < 0 && errno != ENOENT && errno != ENOTDIR && errno != ELOOP)
        file->error_number = errno;
    if (!S_ISREG(status.st_mode))
        return false;
    const Symlink link = {.file = *file,
                          .target = get_file_id(&status),
                          .target_has_hard_links = status.st_nlink > 1,
                          .needs_suffix = !options->raw && compressor_find(file->path)};
    array_append(&listing->symlinks, link);
    return true;
}

static void add_directory_entry(const InputOptions *options, const InputFile *directory,
                                const struct dirent *entry, Listing *listing) {
    const char *parent = directory->path;
    const char *slash = parent[strlen(parent) - 1] == '/' ? "" : "/";
    InputFile file = {.path = format_string("%s%s%s", parent, slash, entry->d_name),
                      .operand = directory->operand,
                      .is_in_directory = true};
    const unsigned type = get_entry_type(entry, &file);
    file.is_directory = type == DT_DIR;
    if (type == DT_LNK && add_symlink(options, &file, listing))
        return;
    if (type == DT_REG || file.error_number ||
        (file.is_directory && !is_excluded_name(options, entry->d_name, true)))
        array_append(&listing->files, file);
    else
        free(file.path);
}

Listing list_directory(const InputOptions *options, const InputFile *directory) {
    Listing listing = {};
    DIR *entries = opendir(directory->path);
    for (const struct dirent *entry; entries && (errno = 0, entry = readdir(entries));)
        if (!is_excluded_name(options, entry->d_name, false))
            add_directory_entry(options, directory, entry, &listing);
    const int error_number = errno;
    if (error_number) {
        InputFile unreadable = input_file_copy(directory);
        unreadable.is_directory = false;
        unreadable.error_number = error_number;
        array_append(&listing.files, unreadable);
    }
    if (entries)
        closedir(entries);
    return listing;
}

/* Moves the top of the stack, or else the next operand, into `file`. Returns false if there is
   neither. Ignores the deferred symbolic links. */
static bool dequeue_file(Walk *walk, InputFile *file) {
    if (walk->pending.files.count > 0) {
        *file = walk->pending.files.items[--walk->pending.files.count];
    } else if (walk->remaining_operand_count > 0) {
        const size_t index = walk->operands->count - walk->remaining_operand_count--;
        const Operand *operand = &walk->operands->items[index];
        *file = (InputFile){.path = format_string("%s", operand->path),
                            .operand = index,
                            .is_directory = operand->is_directory,
                            .is_repeated_stream = operand->is_repeated_stream};
    } else {
        return false;
    }
    walk->unlisted_directory_count += file->is_directory;
    return true;
}

/* ---- Deduplicating symbolic links ---- */

/* Groups links by target. The first of a group is the one to read. */
static int compare_symlinks(const void *left, const void *right) {
    const Symlink *a = left;
    const Symlink *b = right;
    const int order = compare_file_ids(&a->target, &b->target);
    if (!order && a->needs_suffix != b->needs_suffix)
        return a->needs_suffix ? -1 : 1;
    return order ? order : strcmp(a->file.path, b->file.path);
}

/* Whether the target of `link` is an operand, or lies below one with no excluded name in between.
   May set `link->file.error_number`. */
static bool is_reached_by_real_path(const Walk *walk, Symlink *link) {
    if (operands_contain(walk->operands, link->target))
        return true;
    char *path = realpath(link->file.path, nullptr);
    if (!path)
        link->file.error_number = errno;
    bool is_reached = false;
    bool is_directory = false;
    const bool is_readable = path && (!link->needs_suffix || compressor_find(path));
    for (char *slash; is_readable && !is_reached && (slash = strrchr(path, '/'));
         is_directory = true) {
        if (is_excluded_name(walk->options, slash + 1, is_directory))
            break;
        *slash = '\0';
        struct stat status;
        is_reached = stat(*path ? path : "/", &status) == 0 &&
                     operands_contain(walk->operands, get_file_id(&status));
    }
    free(path);
    return is_reached;
}

/* Returns the sorted IDs of the files with several hard links that `walk` reaches without a
   symbolic link. Its `items` is never nullptr. */
static FileIdArray find_hard_linked_files(const Walk *walk) {
    FileIdArray ids = {};
    array_reserve(&ids, 0);
    Walk second_walk = walk_new(walk->options, walk->operands);
    for (InputFile file; dequeue_file(&second_walk, &file); free(file.path)) {
        struct stat status;
        if (file.is_directory)
            walk_add_listing(&second_walk, list_directory(walk->options, &file));
        else if (get_file_status(file.path, &status) && status.st_nlink > 1)
            array_append(&ids, get_file_id(&status));
    }
    walk_free(&second_walk);
    qsort(ids.items, ids.count, sizeof(FileId), compare_file_ids);
    return ids;
}

/* `cache` is filled lazily, since that takes a second traversal. */
static bool is_reached_by_hard_link(const Walk *walk, const Symlink *link, FileIdArray *cache) {
    if (!link->target_has_hard_links)
        return false;
    if (!cache->items)
        *cache = find_hard_linked_files(walk);
    return bsearch(&link->target, cache->items, cache->count, sizeof(FileId), compare_file_ids);
}

/* Queues the first link to each target that is reached in no other way, and drops the rest. */
static void resolve_symlinks(Walk *walk) {
    Symlink *links = walk->pending.symlinks.items;
    const size_t count = walk->pending.symlinks.count;
    qsort(links, count, sizeof *links, compare_symlinks);
    FileIdArray hard_link_cache = {};
    for (size_t i = 0; i < count;) {
        Symlink *first = &links[i];
        const bool is_needed = !is_reached_by_real_path(walk, first) &&
                               !is_reached_by_hard_link(walk, first, &hard_link_cache);
        /* A directory that is named twice counts twice, and so do its links. */
        for (; is_needed && i < count && compare_symlinks(&links[i], first) == 0; i++)
            array_append(&walk->pending.files, links[i].file);
        for (; i < count && compare_file_ids(&links[i].target, &first->target) == 0; i++)
            free(links[i].file.path);
    }
    walk->pending.symlinks.count = 0;
    array_free(&hard_link_cache);
}

/* ---- The queue ---- */

Walk walk_new(const InputOptions *options, const Operands *operands) {
    return (Walk){
        .options = options, .operands = operands, .remaining_operand_count = operands->count};
}

void walk_free(Walk *walk) {
    for (size_t i = 0; i < walk->pending.files.count; i++)
        free(walk->pending.files.items[i].path);
    for (size_t i = 0; i < walk->pending.symlinks.count; i++)
        free(walk->pending.symlinks.items[i].file.path);
    array_free(&walk->pending.files);
    array_free(&walk->pending.symlinks);
    free(walk->lookahead.path);
}

size_t walk_get_backlog(const Walk *walk) {
    return walk->pending.files.count + walk->remaining_operand_count;
}

/* Whether nothing remains but the deferred symbolic links, if any. */
static bool is_traversal_complete(const Walk *walk) {
    return !walk->lookahead.path && walk_get_backlog(walk) == 0 &&
           walk->unlisted_directory_count == 0;
}

bool walk_is_finished(const Walk *walk) {
    return is_traversal_complete(walk) && walk->pending.symlinks.count == 0;
}

const InputFile *walk_peek(Walk *walk) {
    if (is_traversal_complete(walk) && walk->pending.symlinks.count > 0)
        resolve_symlinks(walk);
    return walk->lookahead.path || dequeue_file(walk, &walk->lookahead) ? &walk->lookahead
                                                                        : nullptr;
}

InputFile walk_pop(Walk *walk) {
    const InputFile file = walk->lookahead;
    walk->lookahead.path = nullptr;
    return file;
}

void walk_add_listing(Walk *walk, Listing listing) {
    for (size_t i = 0; i < listing.files.count; i++)
        array_append(&walk->pending.files, listing.files.items[i]);
    for (size_t i = 0; i < listing.symlinks.count; i++)
        array_append(&walk->pending.symlinks, listing.symlinks.items[i]);
    array_free(&listing.files);
    array_free(&listing.symlinks);
    walk->unlisted_directory_count--;
}

void walk_push(Walk *walk, const NamedFile *file) {
    for (size_t i = file->occurrence_count; i-- > 0;)
        array_append(&walk->pending.files, input_file_copy(&file->occurrences[i]));
}

bool walk_next_file(Walk *walk, InputFile *file) {
    while (walk_peek(walk)) {
        *file = walk_pop(walk);
        if (!file->is_directory)
            return true;
        walk_add_listing(walk, list_directory(walk->options, file));
        free(file->path);
    }
    return false;
}
