/* bytes.h: a file's bytes, with gzip, xz, bzip2 and zstd undone. The path "-" is standard input. Errors give
 * the cause alone. */
#pragma once
#include "base/error.h"

#include <sys/types.h>

struct bytes;

struct bytes *bytes_open(const char *path, struct error *err);
struct bytes *bytes_open_memory(const void *data, size_t length, struct error *err); /* borrows `data` */
void bytes_close(struct bytes *bytes);                                               /* takes NULL */

/* Gives fewer than `wanted` only at the end, or -1. Checksums have been verified only by then. */
ssize_t bytes_read(struct bytes *bytes, char *into, size_t wanted, struct error *err);

bool bytes_are_archive(const struct bytes *bytes); /* tar or zip */

/* A libarchive reader of those formats. */
struct archive *bytes_new_archive_reader(void);
