/* Lists all files for --per-file, groups them by path, and estimates their sizes. */
#include "file_list.h"

#include <stdatomic.h>

enum { TYPICAL_COMPRESSION_RATIO = 4, STAT_BATCH_SIZE = 256 };

static int compare_by_path_and_operand(const void *left, const void *right) {
    const InputFile *a = left;
    const InputFile *b = right;
    const int order = strcmp(a->path, b->path);
    return order ? order : (a->operand > b->operand) - (a->operand < b->operand);
}

/* Sorts `list->files`, and appends one entry for each distinct path. */
static void group_by_path(FileList *list) {
    InputFile *files = list->files.items;
    const size_t count = list->files.count;
    qsort(files, count, sizeof *files, compare_by_path_and_operand);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(files[end].path, files[first].path) == 0)
            end++;
        const NamedFile entry = {.name = files[first].path,
                                 .operand = files[first].operand,
                                 .is_compressed = compressor_find(files[first].path),
                                 .occurrences = &files[first],
                                 .occurrence_count = end - first};
        array_append(&list->entries, entry);
    }
}

/* Returns `NamedFile.size`. If stat() fails, the file's reader will report the error. */
static size_t estimate_text_size(const NamedFile *entry) {
    struct stat status;
    if (!get_file_status(entry->name, &status))
        return 0;
    if (!S_ISREG(status.st_mode) || is_standard_input(entry->name))
        return SIZE_MAX;
    return (size_t)status.st_size * (entry->is_compressed ? TYPICAL_COMPRESSION_RATIO : 1) *
           entry->occurrence_count;
}

typedef struct {
    NamedFile *entries;
    size_t count;
    atomic_size_t next_index;
} SizeEstimation;

/* A Task whose `context` is a SizeEstimation: a parallel loop over the entries. */
static void estimate_text_sizes(void *context) {
    SizeEstimation *job = context;
    for (size_t first; (first = atomic_fetch_add(&job->next_index, STAT_BATCH_SIZE)) < job->count;)
        for (size_t i = first; i < size_min(first + STAT_BATCH_SIZE, job->count); i++)
            job->entries[i].size = estimate_text_size(&job->entries[i]);
}

/* Replaces the entry of each pipe with one entry for each of its occurrences. */
static void split_stream_entries(FileList *list) {
    for (size_t i = 0, count = list->entries.count; i < count; i++) {
        const NamedFile group = list->entries.items[i];
        if (group.size < SIZE_MAX)
            continue;
        for (size_t j = 0; j < group.occurrence_count; j++) {
            NamedFile entry = group;
            entry.operand = group.occurrences[j].operand;
            entry.has_later_entry = j + 1 < group.occurrence_count;
            entry.occurrences = &group.occurrences[j];
            entry.occurrence_count = 1;
            if (j == 0)
                list->entries.items[i] = entry;
            else
                array_append(&list->entries, entry);
        }
    }
}

static int compare_named_files(const void *left, const void *right) {
    const NamedFile *a = left;
    const NamedFile *b = right;
    return compare_file_order(a->operand, a->name, b->operand, b->name);
}

FileList file_list_new(const InputOptions *options, const Operands *operands, ThreadPool *pool) {
    FileList list = {};
    array_reserve(&list.files, 0); /* qsort() must not get nullptr */
    array_reserve(&list.entries, 0);
    Walk walk = walk_new(options, operands);
    for (InputFile file; walk_next_file(&walk, &file);)
        array_append(&list.files, file);
    walk_free(&walk);

    group_by_path(&list);
    SizeEstimation job = {.entries = list.entries.items, .count = list.entries.count};
    thread_pool_run(pool, estimate_text_sizes, &job, job.count / STAT_BATCH_SIZE);
    split_stream_entries(&list);
    qsort(list.entries.items, list.entries.count, sizeof(NamedFile), compare_named_files);
    return list;
}

void file_list_free(FileList *list) {
    for (size_t i = 0; i < list->files.count; i++)
        free(list->files.items[i].path);
    array_free(&list->files);
    array_free(&list->entries);
}
