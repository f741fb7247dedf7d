#include "codec/input/packed_folder.h"

#include "base/buffer.h"

#include <archive.h>
#include <archive_entry.h>
#include <endian.h>
#include <locale.h>

enum {
    ENTRY_LIMIT = 1000 * 1000,
    PATH_LIMIT_BYTES = 4096,
    UNPACKED_LIMIT_GIB = 32,
    KEPT_LIMIT_GIB = 4,
    MEMORY_LIMIT_GIB = 1,
    BLOCK_BYTES = 64 << 10,
    TAR_BLOCK_BYTES = 512,
    TAIL_BYTES = 2 * BLOCK_BYTES, /* a zip's closing records, with the longest comment */
};

#define GIB(count) ((int64_t)(count) << 30)

struct packer {
    struct packed_folder *folder;
    struct byte_stream *bytes;
    struct archive *reader;
    bool (*keeps)(const char *path);
    int64_t entries, unpacked_bytes, kept_bytes, memory_bytes;
    int64_t data_end; /* only zeros have been read past this offset */
    struct buffer tail;
    bool input_failed; /* and `err` says why */
    struct error *err;
    char input[BLOCK_BYTES], text[BLOCK_BYTES];
};

static bool fail_unpacked_size(struct packer *packer)
{
    return error_set(packer->err, "unpacks to more than the limit of %d GiB", UNPACKED_LIMIT_GIB);
}

static void note_input(struct packer *packer, size_t length)
{
    size_t end = length;

    while (end > 0 && !packer->input[end - 1])
        end--;
    if (end > 0)
        packer->data_end = packer->unpacked_bytes + (int64_t)end;
    packer->unpacked_bytes += (int64_t)length;
    if (packer->tail.length > (size_t)8 * TAIL_BYTES)
        buffer_drop_front(&packer->tail, packer->tail.length - TAIL_BYTES);
    buffer_append(&packer->tail, packer->input, length);
}

static la_ssize_t read_input(struct archive *reader, void *context, const void **block)
{
    struct packer *packer = context;
    ssize_t got =
        packer->input_failed ? -1 : byte_stream_read(packer->bytes, packer->input, BLOCK_BYTES, packer->err);

    (void)reader;
    *block = packer->input;
    note_input(packer, (size_t)MAX(got, 0));
    packer->input_failed =
        got < 0 || (packer->unpacked_bytes > GIB(UNPACKED_LIMIT_GIB) && !fail_unpacked_size(packer));
    return packer->input_failed ? ARCHIVE_FATAL : got;
}

static bool fail_reading(struct packer *packer)
{
    const char *cause = archive_error_string(packer->reader);

    return !packer->input_failed &&
           error_set(packer->err, "cannot read the archive: %.*s", cause ? (int)strcspn(cause, "\n") : 40,
                     cause ? cause : "it is damaged or cut short");
}

static bool is_within_limits(struct packer *packer)
{
    if (MAX(packer->entries, (int64_t)packer->folder->entries.count - 1) > ENTRY_LIMIT)
        return error_set(packer->err, "has more than the limit of %d entries", ENTRY_LIMIT);
    if (packer->kept_bytes > GIB(KEPT_LIMIT_GIB))
        return error_set(packer->err, "has more than the limit of %d GiB of YAML and JSON", KEPT_LIMIT_GIB);
    return packer->memory_bytes <= GIB(MEMORY_LIMIT_GIB) ||
           error_set(packer->err, "needs more than the limit of %d GiB of memory", MEMORY_LIMIT_GIB);
}

/* "./a//b/" becomes "/a/b". Nothing is written anywhere, so ".." is merely dropped, as unzip drops it. */
static atom plain_path(const char *path)
{
    AUTO(buffer) plain = {0};

    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length > 2 || length > strspn(path, "."))
            buffer_format(&plain, "/%.*s", (int)length, path);
    }
    return atom_from(plain.data);
}

/* With the folders above it, which an archive need not list. The top's path is NULL. */
static struct packed_entry *find_or_add(struct packer *packer, atom path)
{
    struct packed_entry *entry = map_get(&packer->folder->entries, path, NULL);

    if (entry)
        return entry;
    entry = NEW(packed_entry);
    map_put(&packer->folder->entries, value_retain(path), NULL, entry);
    if (path) {
        const char *slash = strrchr(path, '/');
        struct packed_entry *parent = find_or_add(packer, atom_from_bytes(path, (size_t)(slash - path)));
        parent->is_folder = true;
        pointers_add(&parent->names, slash + 1);
        packer->memory_bytes += (int64_t)strlen(path);
    }
    return entry;
}

/* A later entry replaces an earlier one of its name. */
static bool set_content(struct packer *packer, struct packed_entry *entry, const void *content, size_t length)
{
    free(entry->content);
    entry->content = memcpy(xmalloc(length), content, length);
    entry->content_length = length;
    entry->is_link = false;
    packer->memory_bytes += (int64_t)length;
    return is_within_limits(packer);
}

static la_ssize_t append_compressed(struct archive *writer, void *buffer, const void *data, size_t length)
{
    (void)writer;
    buffer_append(buffer, data, length);
    return (la_ssize_t)length;
}

static struct archive *open_compressor(struct buffer *out)
{
    struct archive *writer = archive_write_new();
    struct archive_entry *header = archive_entry_new();

    ASSERT(writer && header);
    archive_entry_set_filetype(header, AE_IFREG);
    archive_write_set_format_raw(writer);
    archive_write_add_filter_zstd(writer);
    archive_write_set_options(writer, "zstd:compression-level=1");
    archive_write_set_bytes_per_block(writer, 0);
    ASSERT(archive_write_open(writer, out, NULL, append_compressed, NULL) == ARCHIVE_OK);
    ASSERT(archive_write_header(writer, header) == ARCHIVE_OK);
    archive_entry_free(header);
    return writer;
}

/* A zip need not state a size beforehand, and a stated one need not be true. */
static bool keep_file(struct packer *packer, struct packed_entry *entry, int64_t stated_size)
{
    AUTO(buffer) content = {0};
    struct archive *compressor = open_compressor(&content);
    int64_t kept_before = packer->kept_bytes, memory_before = packer->memory_bytes;
    ssize_t got = 0;

    entry->size = 0;
    do {
        entry->size += got;
        packer->kept_bytes = kept_before + MAX(entry->size, stated_size);
        packer->memory_bytes = memory_before + (int64_t)content.length;
        archive_write_data(compressor, packer->text, (size_t)got);
    } while (is_within_limits(packer) &&
             (got = archive_read_data(packer->reader, packer->text, BLOCK_BYTES)) > 0);
    archive_write_free(compressor);
    if (got < 0)
        return fail_reading(packer);
    if (!is_within_limits(packer))
        return false;
    packer->memory_bytes = memory_before;
    return set_content(packer, entry, content.data, content.length);
}

static bool keep_entry(struct packer *packer, struct packed_entry *entry, struct archive_entry *header)
{
    const char *twin_path = archive_entry_hardlink(header);
    const struct packed_entry *twin = twin_path ? packed_folder_find(packer->folder, twin_path) : NULL;

    if (twin == entry)
        return true;
    if (twin && twin->content) {
        entry->size = twin->size;
        packer->kept_bytes += twin->size;
        return set_content(packer, entry, twin->content, twin->content_length);
    }
    if (!twin_path && archive_entry_filetype(header) == AE_IFREG)
        return keep_file(packer, entry, archive_entry_size(header));
    entry->is_link = true;
    return true;
}

static bool read_entry(struct packer *packer, struct archive_entry *header)
{
    const char *name = archive_entry_pathname(header);

    if (!name)
        return fail_reading(packer);
    if (strlen(name) > PATH_LIMIT_BYTES)
        return error_set(packer->err, "a name is longer than the limit of %d bytes", PATH_LIMIT_BYTES);
    if (archive_entry_size(header) > GIB(UNPACKED_LIMIT_GIB) - archive_filter_bytes(packer->reader, 0))
        return fail_unpacked_size(packer);
    packer->entries++;

    atom path = plain_path(name);
    if (path && !strstr(path, "/.")) {
        struct packed_entry *entry = find_or_add(packer, path);
        entry->is_folder |= archive_entry_filetype(header) == AE_IFDIR;
        if (!entry->is_folder && packer->keeps(path) && !keep_entry(packer, entry, header))
            return error_wrap(packer->err, "%.600s", path + 1);
    }
    return is_within_limits(packer);
}

/* libarchive lets a tar stop after any entry, and takes a header that was wiped for its end. */
static bool check_tar_end(struct packer *packer)
{
    int64_t end = archive_read_header_position(packer->reader);

    if (packer->unpacked_bytes - end < TAR_BLOCK_BYTES)
        return error_set(packer->err, "the archive is cut short");
    return packer->data_end <= end ||
           error_set(packer->err, "the archive is damaged, or is several joined: data follows its end");
}

/* libarchive passes over a zip's entry whose header is damaged, and does not read as far as the count. */
static bool check_zip_end(struct packer *packer)
{
    enum { RECORD_BYTES = 22, COUNT_AT = 10, ZIP64_BEFORE = 76, ZIP64_COUNT_AT = 32 };
    const char *tail = packer->tail.data;
    ptrdiff_t at = (ptrdiff_t)packer->tail.length - RECORD_BYTES;
    uint16_t count; /* some writers let it wrap around, so the low bits must do */

    while (at >= 0 && memcmp(tail + at, "PK\5\6", 4) != 0)
        at--;
    if (at < 0)
        return error_set(packer->err, "the archive is cut short");

    bool is_zip64 = at >= ZIP64_BEFORE && memcmp(tail + at - ZIP64_BEFORE, "PK\6\6", 4) == 0;
    memcpy(&count, tail + at + (is_zip64 ? ZIP64_COUNT_AT - ZIP64_BEFORE : COUNT_AT), sizeof count);
    return le16toh(count) == (uint16_t)packer->entries ||
           error_set(packer->err, "the archive is damaged: its entries are not as many as it lists");
}

static bool read_entries(struct packer *packer)
{
    struct archive *reader = packer->reader;
    struct archive_entry *header;
    const void *block;
    int status = archive_read_open(reader, packer, NULL, read_input, NULL);

    while (status == ARCHIVE_OK || status == ARCHIVE_WARN) { /* a warning is about a name or an owner */
        status = archive_read_next_header(reader, &header);
        if ((status == ARCHIVE_OK || status == ARCHIVE_WARN) && !read_entry(packer, header))
            return false;
        value_sweep();
    }
    if (status != ARCHIVE_EOF)
        return fail_reading(packer);
    while (read_input(reader, packer, &block) > 0)
        continue; /* to the checksum */

    bool is_tar = (archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    return !packer->input_failed && (is_tar ? check_tar_end(packer) : check_zip_end(packer));
}

bool packed_folder_read(struct packed_folder *folder, struct byte_stream *bytes,
                        bool (*keeps)(const char *path), struct error *err)
{
    struct packer *packer = NEW(packer);
    /* libarchive gives names in the locale's encoding, and none that it cannot write so. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), usual = uselocale(utf8);

    packer->folder = folder;
    packer->bytes = bytes;
    packer->reader = byte_stream_new_archive_reader();
    packer->keeps = keeps;
    packer->err = err;
    find_or_add(packer, NULL)->is_folder = true;

    bool ok = read_entries(packer);
    archive_read_free(packer->reader);
    buffer_free(&packer->tail);
    free(packer);
    uselocale(usual);
    if (utf8)
        freelocale(utf8);
    return ok;
}

const struct packed_entry *packed_folder_find(const struct packed_folder *folder, const char *path)
{
    return map_get(&folder->entries, plain_path(path), NULL);
}

void packed_folder_free(struct packed_folder *folder)
{
    MAP_EACH (item, folder->entries) {
        struct packed_entry *entry = item->value;
        value_release(item->first);
        pointers_free(&entry->names);
        free(entry->content);
        free(entry);
    }
    map_free(&folder->entries);
}
