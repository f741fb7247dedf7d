#include "base/buffer.h"

#include "base/vec.h"

#include <iconv.h>
#include <stdio.h>

char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    size_t wanted = buffer->length + extra + 1;

    if (!buffer->data || wanted > buffer->capacity) {
        buffer->data = vec_grow(buffer->data, &buffer->capacity, MAX(wanted, 64), 1);
        buffer->data[buffer->length] = '\0';
    }
    return buffer->data + buffer->length;
}

void buffer_set_length(struct buffer *buffer, size_t length)
{
    ASSERT(length == 0 || length < buffer->capacity);
    buffer->length = length;
    if (buffer->data)
        buffer->data[length] = '\0';
}

void buffer_append(struct buffer *buffer, const void *data, size_t length)
{
    if (length == 0)
        return;
    memcpy(buffer_reserve(buffer, length), data, length);
    buffer_set_length(buffer, buffer->length + length);
}

void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_add_char(struct buffer *buffer, char c)
{
    buffer_append(buffer, &c, 1);
}

void buffer_vformat(struct buffer *buffer, const char *format, va_list args)
{
    enum { USUALLY_ENOUGH = 127 };
    va_list again;

    va_copy(again, args);
    int length = vsnprintf(buffer_reserve(buffer, USUALLY_ENOUGH), USUALLY_ENOUGH + 1, format, args);
    ASSERT(length >= 0);
    if (length > USUALLY_ENOUGH)
        vsnprintf(buffer_reserve(buffer, (size_t)length), (size_t)length + 1, format, again);
    va_end(again);
    buffer_set_length(buffer, buffer->length + (size_t)length);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    buffer_vformat(buffer, format, args);
    va_end(args);
}

void buffer_separate(struct buffer *buffer, const char *separator)
{
    if (buffer->length > 0)
        buffer_add(buffer, separator);
}

/* The length of the well-formed UTF-8 sequence at `text`, or 0. Unlike mbrtowc, iconv needs no locale. */
static size_t decode_utf8(const unsigned char *text, size_t available, uint32_t *code)
{
    static iconv_t decoder;
    char *in = (char *)text, *out = (char *)code;
    size_t left = MIN(available, 4), room = sizeof *code;

    *code = text[0];
    if (text[0] < 0x80)
        return 1;
    if (!decoder)
        decoder = iconv_open("WCHAR_T", "UTF-8"); /* built into libc */
    ASSERT((intptr_t)decoder != -1);
    iconv(decoder, &in, &left, &out, &room);
    return room == 0 && *code <= 0x10ffff ? (size_t)(in - (const char *)text) : 0;
}

static bool is_control(uint32_t code)
{
    bool reorders_text = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);

    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || reorders_text;
}

void buffer_add_printable(struct buffer *buffer, const char *text)
{
    const unsigned char *at = (const unsigned char *)text, *end = at + strlen(text);

    while (at < end) {
        uint32_t code;
        size_t length = decode_utf8(at, (size_t)(end - at), &code);
        if (length == 0 || is_control(code)) {
            buffer_format(buffer, "\\x%02x", *at++);
        } else {
            buffer_append(buffer, at, length);
            at += length;
        }
    }
}

void buffer_add_quoted(struct buffer *buffer, const char *text, size_t length)
{
    const unsigned char *at = (const unsigned char *)text, *end = at + length, *run = at;

    buffer_add_char(buffer, '"');
    while (at < end) {
        uint32_t code;
        size_t size = decode_utf8(at, (size_t)(end - at), &code);
        if (size > 0 && code != '"' && code != '\\' && !is_control(code)) {
            at += size;
            continue;
        }
        buffer_append(buffer, run, (size_t)(at - run));
        if (size == 0)
            code = 0xfffd;
        if (code == '"' || code == '\\' || code == '\n')
            buffer_format(buffer, "\\%c", code == '\n' ? 'n' : (char)code);
        else
            buffer_format(buffer, "\\u%04x", code);
        run = at += MAX(size, 1);
    }
    buffer_append(buffer, run, (size_t)(at - run));
    buffer_add_char(buffer, '"');
}

void buffer_drop_front(struct buffer *buffer, size_t length)
{
    ASSERT(length <= buffer->length);
    if (length == 0)
        return;
    memmove(buffer->data, buffer->data + length, buffer->length - length);
    buffer_set_length(buffer, buffer->length - length);
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

char *buffer_take(struct buffer *buffer)
{
    char *text = buffer->data ? buffer->data : xstrdup("");

    *buffer = (struct buffer){0};
    return text;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

void list_name(struct buffer *out, const char *name, size_t position, size_t count)
{
    enum { NAMES_SHOWN = 3 };

    if (position < NAMES_SHOWN)
        buffer_format(out, "%s%s", position == 0 ? "" : position + 1 == count ? " and " : ", ", name);
    else if (position == NAMES_SHOWN)
        buffer_format(out, " and %zu more", count - NAMES_SHOWN);
}

bool text_starts_with(const char *text, const char *start)
{
    return strncmp(text ? text : "", start, strlen(start)) == 0;
}

bool text_ends_with(const char *text, const char *end)
{
    text = text ? text : "";
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}
