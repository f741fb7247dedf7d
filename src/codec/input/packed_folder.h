/* packed_folder.h: a tar or zip archive as the folder that it would unpack to, in memory. An archive can be
 * read only once and in its own order, while a dump is known by its whole layout. So every name is kept, and
 * the files that may be wanted are compressed one by one. The limits are in docs/input.md. */
#pragma once
#include "base/map.h"
#include "base/value.h"
#include "codec/byte_stream.h"

struct packed_entry {
    struct pointers names; /* of a folder's entries, in the archive's order */
    bool is_link;          /* or anything else that is neither a file nor a folder */
    bool is_folder;
    int64_t size;
    void *content; /* for byte_stream_open_memory; NULL unless it is a file that is kept */
    size_t content_length;
};

/* A zeroed one is empty. */
struct packed_folder {
    struct map entries; /* by path, which is retained */
};

/* Reads `bytes` to their end. Hidden entries are left out. Free `folder` even after a failure. */
bool packed_folder_read(struct packed_folder *folder, struct byte_stream *bytes,
                        bool (*keeps)(const char *path), struct error *err);
const struct packed_entry *packed_folder_find(const struct packed_folder *folder,
                                              const char *path); /* or NULL */
void packed_folder_free(struct packed_folder *folder);
