/* buffer.h: growing text or bytes. A zeroed one is empty; the data is always followed by a NUL. */
#pragma once
#include "base/memory.h"

#include <stdarg.h>

struct buffer {
    char *data; /* NULL until something is added */
    size_t length, capacity;
};

void buffer_append(struct buffer *buffer, const void *data, size_t length);
void buffer_add(struct buffer *buffer, const char *text);
void buffer_add_char(struct buffer *buffer, char c);
PRINTF(2) void buffer_format(struct buffer *buffer, const char *format, ...);
void buffer_vformat(struct buffer *buffer, const char *format, va_list args);

/* Adds `separator` unless the buffer is empty. */
void buffer_separate(struct buffer *buffer, const char *separator);

/* Adds untrusted text for a terminal or a log: control characters and broken UTF-8 become \xNN. */
void buffer_add_printable(struct buffer *buffer, const char *text);

/* Adds a quoted JSON string. Broken UTF-8 becomes U+FFFD. */
void buffer_add_quoted(struct buffer *buffer, const char *text, size_t length);

/* Makes room for `extra` more bytes and returns where they go. Follow with buffer_set_length. */
char *buffer_reserve(struct buffer *buffer, size_t extra);
void buffer_set_length(struct buffer *buffer, size_t length);
void buffer_drop_front(struct buffer *buffer, size_t length);

const char *buffer_text(const struct buffer *buffer); /* never NULL */
char *buffer_take(struct buffer *buffer);             /* the caller frees it; the buffer is left empty */
void buffer_free(struct buffer *buffer);

const char *plural(size_t count); /* "s", or "" for one */

/* Adds the next of `count` names to a list that shows the first few: "a, b, c and 4 more". */
void list_name(struct buffer *out, const char *name, size_t position, size_t count);

/* Both take NULL for the empty text. */
bool text_starts_with(const char *text, const char *start);
bool text_ends_with(const char *text, const char *end);
