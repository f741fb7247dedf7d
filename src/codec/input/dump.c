#include "codec/input/dump.h"

#include "codec/file.h"
#include "model/features.h"

#include <fnmatch.h>
#include <glob.h>
#include <sys/stat.h>

static bool holds(const char *folder, const char *pattern)
{
    AUTO(buffer) path = {0};
    glob_t found;

    for (const char *at = folder; *at; at++) {
        buffer_add(&path, strchr("\\*?[]{},", *at) ? "\\" : "");
        buffer_add_char(&path, *at);
    }
    buffer_format(&path, "/%s", pattern);
    bool any = glob(path.data, GLOB_NOSORT | GLOB_BRACE, NULL, &found) == 0;
    globfree(&found);
    return any;
}

enum dump dump_detect(const char *folder)
{
    /* A repository of manifests may use any one of these names, so each layout needs two. */
    static const struct {
        enum dump dump;
        const char *first, *second;
    } signs[] = {
        {DUMP_MUST_GATHER, "timestamp", "{,*/}{cluster-scoped-resources,namespaces}"},
        {DUMP_MUST_GATHER, "cluster-scoped-resources/core",
         "{cluster-scoped-resources/core/nodes,namespaces}"},
        {DUMP_SUPPORT_BUNDLE, "cluster-resources/{nodes,namespaces}.json", "cluster-resources/pods"},
        {DUMP_SUPPORT_BUNDLE, "{nodes,namespaces}.json", "{pvcs,pvs.json,storage-classes.json}"},
        {DUMP_CLUSTER_INFO, "nodes.{json,yaml}", "*/replication-controllers.{json,yaml}"},
    };

    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (holds(folder, signs[i].first) && holds(folder, signs[i].second))
            return signs[i].dump;
    }
    return DUMP_NONE;
}

const char *dump_caveat(enum dump dump)
{
    static const char *const caveats[] = {
        [DUMP_NONE] = "",
        [DUMP_MUST_GATHER] = "a must-gather may omit whole namespaces, so free room can be overstated",
        [DUMP_SUPPORT_BUNDLE] = "a support bundle may omit whole namespaces, so free room can be overstated",
        [DUMP_CLUSTER_INFO] =
            "a cluster-info dump without --all-namespaces omits namespaces, so free room can be overstated",
    };

    return caveats[dump];
}

/* A must-gather states only OpenShift's version, and a cluster-info dump none. */
int dump_release(enum dump dump, const char *folder)
{
    AUTO(document) document = {0};
    atom path = atom_format("%s/cluster-info/cluster_version.json", folder);
    struct stat status;
    struct error err;

    if (dump != DUMP_SUPPORT_BUNDLE || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    return release_parse(doc_get_text(doc_get(file_parse(&document, path, &err), "info"), "gitVersion"));
}

static bool matches(const char *pattern, const char *path)
{
    return fnmatch(pattern, path, FNM_EXTMATCH) == 0;
}

bool dump_wants(enum dump dump, const char *within, bool is_folder)
{
    /* These are most of a dump's bytes. */
    if (dump == DUMP_SUPPORT_BUNDLE)
        return !matches("?(cluster-resources/)@(events|configmaps|pods/logs)", within);
    if (dump == DUMP_NONE || is_folder)
        return true;
    if (dump == DUMP_CLUSTER_INFO)
        return !matches("*/events.*", within);
    return matches("?(*/)@(namespaces|cluster-scoped-resources)/*", within) &&
           !matches("*/core/@(events|configmaps|secrets).yaml", within);
}

/* Ignores hyphens, so that storage-classes is storageclasses. */
static enum kind kind_of_plural(const char *name, size_t length)
{
    char plural[40];
    size_t used = 0;

    for (size_t i = 0; i < length && used + 1 < sizeof plural; i++) {
        if (name[i] != '-')
            plural[used++] = name[i];
    }
    plural[used] = '\0';
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (strcmp(kinds[kind].plural, plural) == 0 && !(KIND_BIT(kind) & GANG_KINDS)) /* they share theirs */
            return kind;
    }
    return strcmp(plural, "pvs") == 0 ? KIND_VOLUME : strcmp(plural, "pvcs") == 0 ? KIND_CLAIM : KIND_COUNT;
}

static const char *last_part(const char *path, const char *end)
{
    const char *slash = memrchr(path, '/', (size_t)(end - path));

    return slash ? slash + 1 : path;
}

/* The folder goes first, because a namespace may be called "jobs". */
enum kind dump_named_kind(const char *path)
{
    const char *file = last_part(path, path + strlen(path));
    const char *folder = file > path ? last_part(path, file - 1) : file;
    enum kind kind = folder < file ? kind_of_plural(folder, (size_t)(file - 1 - folder)) : KIND_COUNT;

    return kind != KIND_COUNT ? kind : kind_of_plural(file, strcspn(file, "."));
}

enum kind dump_failed_kind(const char *path)
{
    const char *file = last_part(path, path + strlen(path)), *suffix = strstr(file, "-errors.json");

    return suffix ? kind_of_plural(file, (size_t)(suffix - file)) : KIND_COUNT;
}
