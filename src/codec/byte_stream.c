#include "codec/byte_stream.h"

#include "base/work.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { BLOCK_BYTES = 64 << 10, START_BYTES = 1 << 10, LARGE_FILE_BYTES = 8 << 20 };

struct byte_stream {
    gzFile stream; /* zlib goes first, because libarchive does not verify gzip's checksum */
    char *block;
    size_t file_mib;             /* 0 unless it is a large file */
    struct error stream_failure; /* its text is empty until then */
    struct archive *filters;
    bool ended, is_archive;
    size_t start_length, start_given;
    char start[START_BYTES]; /* read ahead, to tell what it is */
};

static la_ssize_t read_stream(struct archive *filters, void *context, const void **block)
{
    struct byte_stream *bytes = context;
    int got = gzread(bytes->stream, bytes->block, BLOCK_BYTES), cause = errno, code;

    (void)filters;
    *block = bytes->block;
    if (bytes->file_mib)
        work_count((size_t)gzoffset(bytes->stream) >> 20, bytes->file_mib, "MiB");
    gzerror(bytes->stream, &code);
    if (code == Z_ERRNO)
        error_set(&bytes->stream_failure, "%s", strerror(cause));
    else if (got < 0 || code != Z_OK)
        error_set(&bytes->stream_failure, "the gzip data is %s",
                  code == Z_BUF_ERROR ? "cut short" : "damaged");
    return *bytes->stream_failure.text ? ARCHIVE_FATAL : got;
}

static bool fail(const struct byte_stream *bytes, struct error *err)
{
    return error_set(err, "%s",
                     *bytes->stream_failure.text ? bytes->stream_failure.text
                                                 : "the compressed data is damaged or cut short");
}

static ssize_t read_filtered(struct byte_stream *bytes, char *into, size_t wanted, struct error *err)
{
    ssize_t got = bytes->ended ? 0 : archive_read_data(bytes->filters, into, wanted);

    if (got < 0 || *bytes->stream_failure.text) {
        fail(bytes, err);
        return -1;
    }
    bytes->ended = (size_t)got < wanted;
    return got;
}

/* Not all that libarchive knows: some formats take plain text for theirs, and some filters run programs. */
struct archive *byte_stream_new_archive_reader(void)
{
    struct archive *reader = archive_read_new();

    ASSERT(reader);
    archive_read_support_format_tar(reader);
    archive_read_support_format_zip_streamable(reader);
    return reader;
}

static struct byte_stream *byte_stream_new(void)
{
    struct byte_stream *bytes = NEW(byte_stream);

    bytes->filters = archive_read_new();
    ASSERT(bytes->filters);
    archive_read_support_filter_gzip(bytes->filters);
    archive_read_support_filter_bzip2(bytes->filters);
    archive_read_support_filter_xz(bytes->filters);
    archive_read_support_filter_zstd(bytes->filters);
    archive_read_support_format_raw(bytes->filters);
    archive_read_support_format_empty(bytes->filters);
    return bytes;
}

static bool read_start(struct byte_stream *bytes, struct error *err)
{
    struct archive_entry *entry;
    int status = archive_read_next_header(bytes->filters, &entry);

    if (status != ARCHIVE_OK && status != ARCHIVE_EOF)
        return fail(bytes, err);
    bytes->ended = status == ARCHIVE_EOF;

    ssize_t got = read_filtered(bytes, bytes->start, START_BYTES, err);
    if (got <= 0)
        return got == 0;
    bytes->start_length = (size_t)got;

    struct archive *reader = byte_stream_new_archive_reader();
    bytes->is_archive = archive_read_open_memory(reader, bytes->start, bytes->start_length) == ARCHIVE_OK;
    archive_read_free(reader);
    return true;
}

static struct byte_stream *begin(struct byte_stream *bytes, int open_status, struct error *err)
{
    if (open_status == ARCHIVE_OK ? read_start(bytes, err) : fail(bytes, err))
        return bytes;
    byte_stream_close(bytes);
    return NULL;
}

static void await_first_byte(int fd)
{
    while (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1) < 0 && errno == EINTR)
        continue;
}

void byte_stream_await_standard_input(void)
{
    work_lend_terminal(true);
    await_first_byte(STDIN_FILENO);
    work_lend_terminal(false);
}

/* Whatever feeds a pipe may first ask for a password on the terminal. */
static int open_when_ready(const char *path)
{
    bool is_standard = strcmp(path, "-") == 0;
    struct stat status;
    bool is_fed =
        (is_standard ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0 && !S_ISREG(status.st_mode);

    if (is_fed)
        work_lend_terminal(true);

    int fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (is_fed && fd >= 0)
        await_first_byte(fd);
    if (is_fed)
        work_lend_terminal(false);
    return fd;
}

struct byte_stream *byte_stream_open(const char *path, struct error *err)
{
    int fd = open_when_ready(path);
    struct stat status = {0};

    if (fd < 0) {
        error_set(err, "%s", strerror(errno));
        return NULL;
    }
    if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) {
        close(fd);
        error_set(err, "is a folder, not a file");
        return NULL;
    }

    struct byte_stream *bytes = byte_stream_new();
    bytes->stream = gzdopen(fd, "rb"); /* it passes through what is not gzipped */
    bytes->block = xmalloc(BLOCK_BYTES);
    bytes->file_mib = status.st_size >= LARGE_FILE_BYTES ? (size_t)status.st_size >> 20 : 0;
    ASSERT(bytes->stream);
    return begin(bytes, archive_read_open(bytes->filters, bytes, NULL, read_stream, NULL), err);
}

struct byte_stream *byte_stream_open_memory(const void *data, size_t length, struct error *err)
{
    struct byte_stream *bytes = byte_stream_new();

    return begin(bytes, archive_read_open_memory(bytes->filters, data, length), err);
}

void byte_stream_close(struct byte_stream *bytes)
{
    if (!bytes)
        return;
    if (bytes->file_mib)
        work_count(0, 0, NULL);
    archive_read_free(bytes->filters);
    if (bytes->stream)
        gzclose(bytes->stream);
    free(bytes->block);
    free(bytes);
}

ssize_t byte_stream_read(struct byte_stream *bytes, char *into, size_t wanted, struct error *err)
{
    size_t early = MIN(wanted, bytes->start_length - bytes->start_given);

    memcpy(into, bytes->start + bytes->start_given, early);
    bytes->start_given += early;

    ssize_t got = early < wanted ? read_filtered(bytes, into + early, wanted - early, err) : 0;
    return got < 0 ? got : got + (ssize_t)early;
}

bool byte_stream_is_archive(const struct byte_stream *bytes)
{
    return bytes->is_archive;
}
