#include "codec/input/input.h"

#include "base/kept_map.h"
#include "codec/input/dump.h"
#include "codec/input/stream.h"

#include <errno.h>
#include <fnmatch.h>

#define ALL_KINDS (KIND_BIT(KIND_COUNT) - 1)

struct walk {
    struct tally tally;
    struct file_tree tree;
    struct kept_map folders; /* those visited under the current path, by device and inode */
    enum dump dump;          /* that the walk is inside */
    size_t dump_path_length;
    unsigned dumps;        /* a bit for each sort that was read */
    uint64_t kinds_known;  /* in a dump, or listed beside one */
    uint64_t kinds_failed; /* a dump says that it could not collect them */
    struct error *err;
};

/* Its stream has logs in it, unless no pod was found. */
static bool is_cluster_info(const struct text *text, const struct objects *objects)
{
    const uint64_t always = KIND_BIT(KIND_NODE) | KIND_BIT(KIND_REPLICATION_CONTROLLER) | KIND_BIT(KIND_POD);

    return text->had_logs || (objects->had_event_list && (objects->kinds_listed & always) == always);
}

static void note_file(struct walk *walk, const struct text *text, const struct objects *objects)
{
    enum dump dump =
        walk->dump == DUMP_NONE && is_cluster_info(text, objects) ? DUMP_CLUSTER_INFO : walk->dump;

    walk->dumps |= dump == DUMP_NONE ? 0 : 1U << dump;
    /* One budget among a release's manifests says nothing of the cluster's others. A list of them does. */
    walk->kinds_known |= dump == DUMP_NONE ? objects->kinds_listed : objects->kinds_seen;
    if (dump == DUMP_SUPPORT_BUNDLE && objects->named_kind != KIND_COUNT && text->window.length > 0)
        walk->kinds_known |= KIND_BIT(objects->named_kind); /* old bundles write `null` for none */
    if (dump == DUMP_NONE && objects->first_stray_line)
        tally_warn(&walk->tally, "%s:%u: skipped a document that is not a Kubernetes object", objects->source,
                   objects->first_stray_line);
}

/* Takes over `bytes`, which are NULL after a failure to open them. */
static bool read_file(struct walk *walk, const char *path, struct byte_stream *bytes)
{
    AUTO(objects) objects = {
        .tally = &walk->tally, .source = path, .named_kind = dump_named_kind(path), .err = walk->err};
    AUTO(text) text = {.file = file_open(bytes, walk->err)};

    if (text.file && stream_read(&text, &objects)) {
        note_file(walk, &text, &objects);
        return true;
    }
    /* Dumps hold all sorts of files. Only those with objects that matter must be sound, and one in an
     * encoding that cannot be read may be among them. */
    if (walk->dump != DUMP_NONE && objects.named_kind == KIND_COUNT && !objects.kinds_seen &&
        !objects.refused && walk->err->code != ERROR_ENCODING)
        return true;
    return objects.line ? error_wrap(walk->err, "%s:%u", objects.source, objects.line)
                        : error_wrap(walk->err, "%s", objects.source);
}

static bool has_manifest_name(const char *path)
{
    return fnmatch("*.@(yaml|yml|json|jsonl|ndjson)?(.gz|.xz|.bz2|.zst)", path,
                   FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool read_folder(struct walk *walk, const char *path, struct file_tree_entry entry);

static bool read_entry(struct walk *walk, const char *path)
{
    struct file_tree_entry entry = file_tree_find(&walk->tree, path);

    if (entry.type == TREE_MISSING)
        return (errno != EACCES && errno != ENAMETOOLONG && !has_manifest_name(path)) ||
               error_set(walk->err, "%.800s: %s", path, strerror(errno));
    if (!dump_wants(walk->dump, path + walk->dump_path_length, entry.type == TREE_FOLDER))
        return true;
    if (entry.type == TREE_FOLDER)
        return read_folder(walk, path, entry);
    if (entry.type == TREE_LINK)
        tally_warn(&walk->tally, "%s: skipped a link, which is not followed in an archive", path);
    if (entry.type != TREE_FILE || !has_manifest_name(path))
        return true;

    enum kind failed = walk->dump == DUMP_SUPPORT_BUNDLE ? dump_failed_kind(path) : KIND_COUNT;
    if (failed == KIND_COUNT)
        return read_file(walk, path, file_tree_open(&walk->tree, path, walk->err));
    if (entry.size > (int64_t)strlen("null\n")) {
        walk->kinds_failed |= KIND_BIT(failed);
        tally_warn(&walk->tally, "%s: the bundle could not collect every %s", path, kinds[failed].name);
    }
    return true;
}

static bool read_entries(struct walk *walk, const char *folder)
{
    AUTO(file_tree_names) names = {0};

    if (!file_tree_list(&walk->tree, folder, &names, walk->err))
        return error_wrap(walk->err, "%.800s", folder);
    VEC_EACH (name, names) {
        AUTO(buffer) path = {0};
        buffer_format(&path, "%s%s", folder, *name);
        if (!read_entry(walk, path.data))
            return false;
        value_sweep();
    }
    return true;
}

static bool read_folder(struct walk *walk, const char *path, struct file_tree_entry entry)
{
    atom identity = atom_format("%ju:%ju", entry.device, entry.inode);
    AUTO(buffer) folder = {0};
    enum dump outer = walk->dump;

    if (!kept_map_add(&walk->folders, identity))
        return true;
    buffer_format(&folder, "%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/");
    if (outer == DUMP_NONE) {
        walk->dump = dump_detect(&walk->tree, path);
        walk->dump_path_length = walk->dump == DUMP_NONE ? 0 : folder.length;
        int release = dump_release(walk->dump, &walk->tree, path);
        walk->tally.input->release = release ? release : walk->tally.input->release;
    }
    bool ok = read_entries(walk, folder.data);
    walk->dump = outer;
    walk->dump_path_length = outer == DUMP_NONE ? 0 : walk->dump_path_length;
    return ok;
}

static bool read_archive(struct walk *walk, const char *name, struct byte_stream *bytes)
{
    walk->tree.archive_name = name;

    bool ok = packed_folder_read(&walk->tree.archive, bytes, has_manifest_name, walk->err)
                  ? read_folder(walk, name, file_tree_find(&walk->tree, name))
                  : error_wrap(walk->err, "%.300s", name);
    byte_stream_close(bytes);
    file_tree_free(&walk->tree);
    walk->tree = (struct file_tree){0};
    return ok;
}

static bool read_path(struct walk *walk, const char *path, bool is_last)
{
    const struct tally before = walk->tally, *after = &walk->tally;
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    struct file_tree_entry entry = file_tree_find(&walk->tree, path);
    bool is_folder = name == path && entry.type == TREE_FOLDER;
    struct byte_stream *bytes = is_folder ? NULL : byte_stream_open(path, walk->err);
    bool is_archive = bytes && byte_stream_is_archive(bytes);
    bool ok = is_folder    ? read_folder(walk, path, entry)
              : is_archive ? read_archive(walk, name, bytes)
                           : read_file(walk, name, bytes);

    kept_map_free(&walk->folders);
    if (!ok || after->used_objects > before.used_objects)
        return ok;

    /* A chart may render to nothing, so an empty file passes beside others that are not. */
    bool found_none = after->objects + after->lists == before.objects + before.lists;
    if (found_none && (is_folder || is_archive || after->strays > before.strays ||
                       (is_last && after->objects + after->lists == 0)))
        return error_set(walk->err, "%.800s: holds no Kubernetes objects%s", name,
                         is_folder || is_archive
                             ? " in files named *.yaml, *.yml or *.json; archives inside it are not opened"
                             : "");
    tally_warn(&walk->tally, "%s: holds no object that bears on placement", name);
    return true;
}

bool input_read(struct input *input, const char *const *paths, size_t path_count, struct error *err)
{
    struct walk walk = {.tally = {.input = input}, .err = err};
    bool ok = true;

    for (size_t i = 0; ok && i < path_count; i++)
        ok = *paths[i] ? read_path(&walk, paths[i], i + 1 == path_count)
                       : error_set(err, "a file name is empty");
    tally_report_skipped(&walk.tally);
    if (!ok)
        return false;
    input->skipped += walk.tally.strays;
    if (walk.tally.dropped_warnings > 0)
        VEC_PUSH(input->warnings, xformat("%zu more warnings about the input", walk.tally.dropped_warnings));
    for (enum dump dump = DUMP_MUST_GATHER; dump <= DUMP_CLUSTER_INFO; dump++) {
        if (walk.dumps & 1U << dump)
            VEC_PUSH(input->warnings, xstrdup(dump_caveat(dump)));
    }
    if (walk.dumps)
        input->unknown_kinds |= (ALL_KINDS & ~walk.kinds_known) | walk.kinds_failed;
    return true;
}

void input_free(struct input *input)
{
    VEC_EACH (warning, input->warnings)
        free(*warning);
    VEC_FREE(input->warnings);
}
