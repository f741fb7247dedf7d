/* contents.h: what a release holds, and the cluster that it was laid over. A zeroed one is empty. */
#pragma once
#include "base/kept_map.h"
#include "plan/setting.h"

struct release {
    const char *source;        /* its path, or "standard input" */
    struct cluster *before;    /* as read, and not yet prepared */
    struct random random;      /* as it was then, so that ties fall alike with and without the release */
    struct kept_map waiting;   /* the pods that were pending there, by (namespace, name) */
    struct kept_map manifests; /* by (kind's name, namespace/name) */
    struct kept_map unjudged;  /* likewise, to why berth cannot judge the object */
    struct kept_map cron_jobs; /* a set of names. Applying one starts no pod */
    size_t object_count;       /* of any kind */
    size_t skipped_count;      /* documents that are no object, or whose type is misspelt */
};

void release_begin(struct release *release, const char *source, const struct setting *setting);

/* `api_version` is the one that it was written in. Returns whether to lay it over the cluster. */
bool release_add(struct release *release, const void *manifest, const char *api_version);

/* An object of an unknown kind, which may make pods. `name` is namespace/name. */
void release_add_foreign(struct release *release, const char *api_version, const char *kind, atom name);

/* Otherwise no pod of a new template would be judged while an autoscaler keeps its workload at none. */
void release_wake(const struct release *release, struct cluster *cluster);

bool release_has(const struct release *release, const void *object); /* of that kind and name */
void release_free(struct release *release);
