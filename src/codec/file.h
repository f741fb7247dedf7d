/* file.h: files as people save them. Compression is undone, UTF-16 is known by its byte-order mark, and what
 * is read is plain UTF-8 without marks. The path "-" is standard input. */
#pragma once
#include "codec/byte_stream.h"
#include "codec/format/format.h"

/* Parses a small file of one YAML or JSON document. An empty file gives a DOC_NULL. On failure it returns
 * NULL, and the error starts "PATH: " or "PATH:LINE: ". */
struct doc *file_parse(struct document *document, const char *path, struct error *err);

/* The same, taking `bytes` as file_open does. */
struct doc *file_parse_stream(struct document *document, struct byte_stream *bytes, const char *path,
                              struct error *err);

/* Sets `err` to the error of a failed document, as "PATH:LINE: field.path: cause". Returns false. */
bool file_blame(const char *path, const struct document *document, struct error *err);
bool file_blame_line(const char *path, uint32_t line, struct error *err); /* prefixes it; 0 for no line */

/* Errors below give the cause alone. */
bool file_read_whole(const char *path, int limit_mib, struct buffer *text, struct error *err);

/* Takes over `bytes`. If they are NULL, so is the result, and `err` stays as it is. */
struct file *file_open(struct byte_stream *bytes, struct error *err);
void file_close(struct file *file); /* takes NULL */

/* Appends the next part of the text to `out`. It may be empty before the end. */
bool file_read(struct file *file, struct buffer *out, struct error *err);
bool file_ended(const struct file *file);
