/* byte_stream.h: a file's bytes, with gzip, xz, bzip2 and zstd undone. The path "-" is standard input. Errors
 * give the cause alone. */
#pragma once
#include "base/error.h"

#include <sys/types.h>

struct byte_stream;

struct byte_stream *byte_stream_open(const char *path, struct error *err);
struct byte_stream *byte_stream_open_memory(const void *data, size_t length,
                                            struct error *err); /* borrows `data` */
void byte_stream_close(struct byte_stream *bytes);              /* takes NULL */

/* Gives fewer than `wanted` only at the end, or -1. Checksums have been verified only by then. */
ssize_t byte_stream_read(struct byte_stream *bytes, char *into, size_t wanted, struct error *err);

bool byte_stream_is_archive(const struct byte_stream *bytes); /* tar or zip */

/* Waits for its first byte or its end, with the terminal lent (work.h), as opening any pipe does. */
void byte_stream_await_standard_input(void);

/* A libarchive reader of those formats. */
struct archive *byte_stream_new_archive_reader(void);
