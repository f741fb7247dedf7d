/* file_tree.h: folders and files, on disk or in an archive. Errors give the cause alone. */
#pragma once
#include "codec/input/packed_folder.h"

/* A zeroed one is the disk. Paths in an archive start with its name, as if it were a folder. */
struct file_tree {
    const char *archive_name;
    struct packed_folder archive;
};

enum file_tree_type {
    TREE_MISSING, /* errno says why */
    TREE_FOLDER,
    TREE_FILE,
    TREE_LINK, /* only in an archive: on disk they are followed */
    TREE_OTHER,
};

struct file_tree_entry {
    enum file_tree_type type;
    int64_t size;
    uintmax_t device, inode;
};

struct file_tree_names {
    char **items;
    size_t count, capacity;
};

struct file_tree_entry file_tree_find(const struct file_tree *tree, const char *path);

/* A folder's entries, without the hidden ones, in byte order. */
bool file_tree_list(const struct file_tree *tree, const char *folder, struct file_tree_names *names,
                    struct error *err);
void file_tree_names_free(struct file_tree_names *names);

/* Whether some path below `folder` matches `pattern`, each of whose parts is as for FNM_EXTMATCH. */
bool file_tree_holds(const struct file_tree *tree, const char *folder, const char *pattern);
struct byte_stream *file_tree_open(const struct file_tree *tree, const char *path, struct error *err);
void file_tree_free(struct file_tree *tree);
