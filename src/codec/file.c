#include "codec/file.h"

#include "codec/format/format.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

enum { PART_BYTES = 64 << 10 };

static const char utf8_mark[] = "\xEF\xBB\xBF";

struct file {
    struct byte_stream *bytes;
    iconv_t utf16; /* NULL for UTF-8 */
    bool started, ended;
    size_t held; /* the start of a character, kept at the front of `raw` until its end is read */
    char raw[PART_BYTES];
};

struct file *file_open(struct byte_stream *bytes, struct error *err)
{
    if (!bytes)
        return NULL;
    if (byte_stream_is_archive(bytes)) {
        byte_stream_close(bytes);
        error_set(err, "is an archive, where text was expected");
        return NULL;
    }

    struct file *file = xmalloc(sizeof *file);
    file->bytes = bytes;
    file->utf16 = NULL;
    file->started = file->ended = false;
    file->held = 0;
    return file;
}

void file_close(struct file *file)
{
    if (!file)
        return;
    if (file->utf16)
        iconv_close(file->utf16);
    byte_stream_close(file->bytes);
    free(file);
}

bool file_ended(const struct file *file)
{
    return file->ended;
}

static bool choose_encoding(struct file *file, size_t length, struct error *err)
{
    const char *start = file->raw;

    if (length >= 4 && !start[0] == !start[2] && !start[1] == !start[3] && !start[0] != !start[1])
        return error_set_code(
            err, ERROR_ENCODING,
            "looks like UTF-16 without a byte-order mark; convert it with iconv -f UTF-16%s -t UTF-8",
            start[0] ? "LE" : "BE");
    if (length < 2 || (memcmp(start, "\xFF\xFE", 2) != 0 && memcmp(start, "\xFE\xFF", 2) != 0))
        return true;
    iconv_t utf16 = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)utf16 == -1)
        return error_set_code(err, ERROR_ENCODING,
                              "is UTF-16, which this system's iconv lacks; save it as UTF-8");
    file->utf16 = utf16;
    return true;
}

/* Both decoders leave in `held` how many bytes at the end they have not used. */
static bool decode_utf16(struct file *file, size_t length, struct buffer *out, struct error *err)
{
    size_t room = length * 2;
    char *from = file->raw, *into = buffer_reserve(out, room);

    file->held = length;
    bool damaged = iconv(file->utf16, &from, &file->held, &into, &room) == (size_t)-1 && errno != EINVAL;
    buffer_set_length(out, (size_t)(into - out->data));
    if (damaged || (file->ended && file->held > 0))
        return error_set_code(err, ERROR_ENCODING, "the UTF-16 text is %s",
                              damaged ? "damaged" : "cut short");
    return true;
}

static void copy_utf8(struct file *file, size_t length, struct buffer *out)
{
    const char *mark = file->ended ? NULL : memrchr(file->raw + length - 2, utf8_mark[0], 2);

    file->held = mark ? (size_t)(file->raw + length - mark) : 0;
    buffer_append(out, file->raw, length - file->held);
}

/* Not only the first, because joined files have one each. */
static void drop_marks(struct buffer *text, size_t from)
{
    char *end = text->data + text->length, *at = text->data + from, *into = at;

    for (char *lead; (lead = memchr(at, utf8_mark[0], (size_t)(end - at)));) {
        bool is_mark = strncmp(lead, utf8_mark, strlen(utf8_mark)) == 0;
        size_t kept = (size_t)(lead - at) + !is_mark;
        into = (char *)memmove(into, at, kept) + kept;
        at = lead + (is_mark ? strlen(utf8_mark) : 1);
    }
    memmove(into, at, (size_t)(end - at));
    buffer_set_length(text, text->length - (size_t)(at - into));
}

bool file_read(struct file *file, struct buffer *out, struct error *err)
{
    size_t wanted = PART_BYTES - file->held;
    ssize_t got = byte_stream_read(file->bytes, file->raw + file->held, wanted, err);

    if (got < 0)
        return false;

    size_t length = file->held + (size_t)got;
    file->ended = (size_t)got < wanted;
    if (!file->started && !choose_encoding(file, length, err))
        return false;
    file->started = true;

    size_t before = out->length;
    if (!file->utf16)
        copy_utf8(file, length, out);
    else if (!decode_utf16(file, length, out, err))
        return false;
    memmove(file->raw, file->raw + length - file->held, file->held);
    if (out->length > before)
        drop_marks(out, before);
    return true;
}

static bool read_whole(struct byte_stream *bytes, int limit_mib, struct buffer *text, struct error *err)
{
    struct file *file = file_open(bytes, err);
    bool ok = file;

    while (ok && !file_ended(file)) {
        ok = file_read(file, text, err);
        if (ok && text->length > (size_t)limit_mib << 20)
            ok = error_set(err, "is larger than the limit of %d MiB", limit_mib);
    }
    file_close(file);
    return ok;
}

bool file_read_whole(const char *path, int limit_mib, struct buffer *text, struct error *err)
{
    return read_whole(byte_stream_open(path, err), limit_mib, text, err);
}

bool file_blame_line(const char *path, uint32_t line, struct error *err)
{
    return line ? error_wrap(err, "%.400s:%u", path, line) : error_wrap(err, "%.400s", path);
}

struct doc *file_parse_stream(struct document *document, struct byte_stream *bytes, const char *path,
                              struct error *err)
{
    AUTO(buffer) text = {0};
    uint32_t line = 0;
    struct doc *top = read_whole(bytes, OBJECT_LIMIT_MIB, &text, err)
                          ? yaml_parse_with_line(document, text.data, text.length, &line, err)
                          : NULL;

    if (!top)
        file_blame_line(path, line, err);
    return top;
}

struct doc *file_parse(struct document *document, const char *path, struct error *err)
{
    return file_parse_stream(document, byte_stream_open(path, err), path, err);
}

bool file_blame(const char *path, const struct document *document, struct error *err)
{
    *err = document->error;
    return file_blame_line(path, document_error_line(document), err);
}
