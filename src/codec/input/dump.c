#include "codec/input/dump.h"

#include "codec/file.h"
#include "model/features.h"

#include <fnmatch.h>

enum dump dump_detect(const struct file_tree *tree, const char *folder)
{
    /* A repository of manifests may use any one of these names, so each layout needs two. */
    static const struct {
        enum dump dump;
        const char *first, *second;
    } signs[] = {
        {DUMP_MUST_GATHER, "timestamp", "@(cluster-scoped-resources|namespaces)"},
        {DUMP_MUST_GATHER, "timestamp", "*/@(cluster-scoped-resources|namespaces)"},
        {DUMP_MUST_GATHER, "cluster-scoped-resources/core", "namespaces"},
        {DUMP_MUST_GATHER, "cluster-scoped-resources/core", "cluster-scoped-resources/core/nodes"},
        {DUMP_SUPPORT_BUNDLE, "cluster-resources/@(nodes|namespaces).json", "cluster-resources/pods"},
        {DUMP_SUPPORT_BUNDLE, "@(nodes|namespaces).json", "@(pvcs|pvs.json|storage-classes.json)"},
        {DUMP_CLUSTER_INFO, "nodes.@(json|yaml)", "*/replication-controllers.@(json|yaml)"},
    };

    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (file_tree_holds(tree, folder, signs[i].first) && file_tree_holds(tree, folder, signs[i].second))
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
int dump_release(enum dump dump, const struct file_tree *tree, const char *folder)
{
    AUTO(document) document = {0};
    atom path = atom_format("%s/cluster-info/cluster_version.json", folder);
    struct error err;

    if (dump != DUMP_SUPPORT_BUNDLE || file_tree_find(tree, path).type != TREE_FILE)
        return 0;

    const struct doc *version = file_parse_stream(&document, file_tree_open(tree, path, &err), path, &err);
    return release_parse(doc_get_text(doc_get(version, "info"), "gitVersion"));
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
