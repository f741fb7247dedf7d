#include "codec/input/file_tree.h"

#include "base/buffer.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

static const struct packed_entry *find_packed(const struct file_tree *tree, const char *path)
{
    const struct packed_entry *entry = packed_folder_find(&tree->archive, path + strlen(tree->archive_name));

    errno = ENOENT;
    return entry;
}

struct file_tree_entry file_tree_find(const struct file_tree *tree, const char *path)
{
    const struct packed_entry *entry = tree->archive_name ? find_packed(tree, path) : NULL;
    struct stat status;

    if (entry) {
        enum file_tree_type type = entry->is_folder ? TREE_FOLDER : entry->is_link ? TREE_LINK : TREE_FILE;
        return (struct file_tree_entry){type, entry->size, 0, (uintptr_t)entry};
    }
    if (tree->archive_name || stat(path, &status) != 0)
        return (struct file_tree_entry){.type = TREE_MISSING};

    enum file_tree_type type = S_ISDIR(status.st_mode)   ? TREE_FOLDER
                               : S_ISREG(status.st_mode) ? TREE_FILE
                                                         : TREE_OTHER;
    return (struct file_tree_entry){type, status.st_size, status.st_dev, status.st_ino};
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool list_on_disk(const char *folder, struct file_tree_names *names)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, NULL);

    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        VEC_PUSH(*names, xstrdup(entries[i]->d_name));
        free(entries[i]);
    }
    free((void *)entries);
    return true;
}

static bool list_packed(const struct packed_entry *folder, struct file_tree_names *names)
{
    if (!folder)
        return false;
    VEC_EACH (name, folder->names)
        VEC_PUSH(*names, xstrdup(*name));
    return true;
}

static bool list_unsorted(const struct file_tree *tree, const char *folder, struct file_tree_names *names)
{
    return tree->archive_name ? list_packed(find_packed(tree, folder), names) : list_on_disk(folder, names);
}

/* By bytes, so that the order does not depend on the locale. */
static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool file_tree_list(const struct file_tree *tree, const char *folder, struct file_tree_names *names,
                    struct error *err)
{
    if (!list_unsorted(tree, folder, names))
        return error_set(err, "%s", strerror(errno));
    VEC_SORT(*names, compare_names);
    return true;
}

void file_tree_names_free(struct file_tree_names *names)
{
    VEC_EACH (name, *names)
        free(*name);
    VEC_FREE(*names);
}

bool file_tree_holds(const struct file_tree *tree, const char *folder, const char *pattern)
{
    size_t length = strcspn(pattern, "/");
    AUTO(buffer) part = {0};
    AUTO(file_tree_names) names = {0};

    buffer_append(&part, pattern, length);
    list_unsorted(tree, folder, &names);
    VEC_EACH (name, names) {
        AUTO(buffer) path = {0};
        if (fnmatch(part.data, *name, FNM_EXTMATCH) != 0)
            continue;
        buffer_format(&path, "%s/%s", folder, *name);
        if (!pattern[length] || file_tree_holds(tree, path.data, pattern + length + 1))
            return true;
    }
    return false;
}

struct byte_stream *file_tree_open(const struct file_tree *tree, const char *path, struct error *err)
{
    if (!tree->archive_name)
        return byte_stream_open(path, err);

    const struct packed_entry *entry = find_packed(tree, path);
    ASSERT(entry && entry->content);
    return byte_stream_open_memory(entry->content, entry->content_length, err);
}

void file_tree_free(struct file_tree *tree)
{
    packed_folder_free(&tree->archive);
}
