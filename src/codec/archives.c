#include "codec/archives.h"

#include <archive.h>

static bool refuse_format(struct archive *reader, struct error *err)
{
    struct archive_entry *first;

    archive_read_next_header(reader, &first);
    int format = archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK;
    const char *filter = archive_filter_name(reader, 0);

    if (format == ARCHIVE_FORMAT_TAR)
        return error_set(err, "is a tar archive; unpack it with tar xf and pass the result");
    if (format == ARCHIVE_FORMAT_ZIP)
        return error_set(err, "is a zip archive; unpack it with unzip and pass the result");
    return archive_filter_code(reader, 0) == ARCHIVE_FILTER_NONE ||
           error_set(err, "is compressed with %s; unpack it with %s -d and pass the result", filter, filter);
}

bool refuse_archive(const void *start, size_t length, struct error *err)
{
    if (length == 0)
        return true;
    struct archive *reader = archive_read_new();

    /* Not all that libarchive knows: some formats take plain text for theirs, and some filters run programs.
     */
    ASSERT(reader);
    archive_read_support_filter_bzip2(reader);
    archive_read_support_filter_xz(reader);
    archive_read_support_filter_zstd(reader);
    archive_read_support_format_tar(reader);
    archive_read_support_format_zip_streamable(reader);
    archive_read_support_format_raw(reader);

    /* Anything else opens as raw. Only a decompressor fails, when it needs more than the start of the file.
     */
    bool ok = archive_read_open_memory(reader, start, length) == ARCHIVE_OK
                  ? refuse_format(reader, err)
                  : error_set(err, "is compressed with bzip2, xz or zstd; unpack it and pass the result");
    archive_read_free(reader);
    return ok;
}
