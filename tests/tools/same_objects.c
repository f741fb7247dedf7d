/* same_objects KUBECONFIG FILE: whether the live cluster, read as protobuf, and a file decode to the same
 * objects. Objects are interned, so this compares every field that berth keeps, not just those that an answer
 * shows. */
#include "cli/source.h"

#include <stdio.h>

/* Protobuf and JSON have digests of their own. */
static const void *without_digest(const void *object)
{
    if (!object || meta_of(object)->kind < KIND_REPLICATION_CONTROLLER || meta_of(object)->kind > KIND_JOB)
        return object;

    struct workload workload = *(const struct workload *)object;
    workload.digest = workload.digest ? ATOM("known") : NULL;
    return workload_intern(&workload);
}

static size_t report_unmatched(const struct cluster *cluster, const struct cluster *other, const char *where)
{
    size_t unmatched = 0;

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        MAP_EACH (entry, cluster->objects[kind]) {
            if (without_digest(cluster_get(other, kind, entry->first, entry->second)) ==
                without_digest(entry->value))
                continue;
            printf("%s %s is absent or different in %s\n", kinds[kind].name, object_name(entry->value),
                   where);
            unmatched++;
        }
    }
    return unmatched;
}

int main(int argc, char **argv)
{
    AUTO(source) live = {.kinds = EVERY_KIND};
    AUTO(source) file = {.kinds = EVERY_KIND};
    struct error err;

    if (argc != 3)
        return report_error("usage: same_objects KUBECONFIG FILE");
    atom_list paths = value_retain(list_with(NULL, atom_from(argv[2])));
    if (!source_load(&live, &(struct source_options){.cluster.path = argv[1]}, &err) ||
        !source_load(&file, &(struct source_options){.files = paths}, &err))
        return report_error("%s", err.text);
    print_warnings(&live.setting);
    size_t unmatched = report_unmatched(live.setting.cluster, file.setting.cluster, "the file") +
                       report_unmatched(file.setting.cluster, live.setting.cluster, "the cluster");
    return unmatched == 0 ? EXIT_YES : EXIT_NO;
}
