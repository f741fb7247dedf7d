#include "codec/file.h"

#include "codec/format/format.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { PART_BYTES = 64 << 10 };
enum encoding { NOT_YET_KNOWN, UTF8, UTF16_LITTLE, UTF16_BIG };

static const char byte_order_mark[] = "\xEF\xBB\xBF";

struct file {
    gzFile stream; /* zlib passes through what is not gzipped */
    enum encoding encoding;
    bool ended;
    size_t held; /* the start of a character, kept at the front of `raw` until its end is read */
    unsigned char raw[PART_BYTES];
};

struct file *file_open(const char *path, struct error *err)
{
    int fd =
        strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;

    if (fd < 0) {
        error_set(err, "%s", strerror(errno));
        return NULL;
    }
    if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) {
        close(fd);
        error_set(err, "is a folder, not a file");
        return NULL;
    }
    struct file *file = xmalloc(sizeof *file);
    file->stream = gzdopen(fd, "rb");
    file->encoding = NOT_YET_KNOWN;
    file->ended = false;
    file->held = 0;
    ASSERT(file->stream);
    return file;
}

void file_close(struct file *file)
{
    if (file)
        gzclose(file->stream);
    free(file);
}

bool file_ended(const struct file *file)
{
    return file->ended;
}

/* Without a mark, UTF-16 shows by the zero half of its first two characters. */
static enum encoding detect_encoding(const unsigned char *start, size_t length)
{
    if (length >= 2 && start[0] == 0xFF && start[1] == 0xFE)
        return UTF16_LITTLE;
    if (length >= 2 && start[0] == 0xFE && start[1] == 0xFF)
        return UTF16_BIG;
    if (length >= 4 && start[0] && !start[1] && start[2] && !start[3])
        return UTF16_LITTLE;
    return length >= 4 && !start[0] && start[1] && !start[2] && start[3] ? UTF16_BIG : UTF8;
}

/* Both decoders return how many bytes they used. They drop every byte-order mark, because joined files have
 * one each. */
static size_t decode_utf8(const struct file *file, size_t length, struct buffer *out)
{
    const char *at = (const char *)file->raw, *end = at + length;

    for (const char *lead; (lead = memchr(at, byte_order_mark[0], (size_t)(end - at)));) {
        buffer_append(out, at, (size_t)(lead - at));
        if (end - lead < 3 && !file->ended)
            return length - (size_t)(end - lead);
        bool is_mark = end - lead >= 3 && memcmp(lead, byte_order_mark, 3) == 0;
        if (!is_mark)
            buffer_add_char(out, *lead);
        at = lead + (is_mark ? 3 : 1);
    }
    buffer_append(out, at, (size_t)(end - at));
    return length;
}

static char *put_utf8(char *at, uint32_t point)
{
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

    *at++ = (char)((const uint32_t[]){0, 0xC0, 0xE0, 0xF0}[more] | point >> (6 * more));
    while (more-- > 0)
        *at++ = (char)(0x80 | ((point >> (6 * more)) & 0x3F));
    return at;
}

static uint32_t unit_at(const struct file *file, size_t at)
{
    bool big = file->encoding == UTF16_BIG;

    return (uint32_t)file->raw[at + !big] << 8 | file->raw[at + big];
}

/* By hand, since iconv needs modules that small images lack. */
static size_t decode_utf16(const struct file *file, size_t length, struct buffer *out)
{
    char *end = buffer_reserve(out, length * 2);
    size_t used = 0;

    for (; used + 2 <= length; used += 2) {
        uint32_t point = unit_at(file, used);
        if ((point & 0xFC00) == 0xD800) {
            if (used + 4 > length)
                break;
            uint32_t low = unit_at(file, used + 2);
            if ((low & 0xFC00) == 0xDC00) {
                point = 0x10000 + ((point & 0x3FF) << 10) + (low & 0x3FF);
                used += 2;
            }
        }
        if (point != 0xFEFF)
            end = put_utf8(end, point >> 11 == 0xD800 >> 11 ? 0xFFFD : point);
    }
    buffer_set_length(out, (size_t)(end - out->data));
    return used;
}

bool file_read(struct file *file, struct buffer *out, struct error *err)
{
    size_t wanted = PART_BYTES - file->held;
    int got = gzread(file->stream, file->raw + file->held, (unsigned)wanted), cause = errno, code;

    gzerror(file->stream, &code);
    if (code == Z_ERRNO)
        return error_set(err, "%s", strerror(cause));
    if (got < 0 || code != Z_OK)
        return error_set(err, "the gzip data is %s", code == Z_BUF_ERROR ? "cut short" : "damaged");

    size_t length = file->held + (size_t)got;
    file->ended = (size_t)got < wanted;
    if (file->encoding == NOT_YET_KNOWN)
        file->encoding = detect_encoding(file->raw, length);
    size_t used = file->encoding == UTF8 ? decode_utf8(file, length, out) : decode_utf16(file, length, out);
    file->held = length - used;
    memmove(file->raw, file->raw + used, file->held);
    return !file->ended || file->held == 0 || error_set(err, "the UTF-16 text is cut short");
}

static bool read_whole(const char *path, struct buffer *text, struct error *err)
{
    struct file *file = file_open(path, err);
    bool ok = file;

    while (ok && !file_ended(file)) {
        ok = file_read(file, text, err);
        if (ok && text->length > OBJECT_LIMIT_BYTES)
            ok = error_set(err, "is larger than the limit of %d MiB", OBJECT_LIMIT_MIB);
    }
    file_close(file);
    return ok;
}

struct doc *file_parse(struct document *document, const char *path, struct error *err)
{
    AUTO(buffer) text = {0};
    struct error cause;
    struct doc *top =
        read_whole(path, &text, &cause) ? yaml_parse(document, text.data, text.length, &cause) : NULL;
    const size_t prefix = strlen("line ");

    if (!top && strncmp(cause.text, "line ", prefix) == 0)
        error_set(err, "%.400s:%.600s", path, cause.text + prefix);
    else if (!top)
        error_set(err, "%.400s: %.600s", path, cause.text);
    return top;
}

bool file_blame(const char *path, const struct document *document, struct error *err)
{
    *err = document->error;
    return document->error_line ? error_wrap(err, "%s:%u", path, document->error_line)
                                : error_wrap(err, "%s", path);
}
