/* admission_index.h: what admission asks of a namespace, kept up to date so that no answer visits its pods.
 * Only pods with a `spec` count, so it costs the scheduler nothing. A zeroed one is empty. */
#pragma once
#include "base/kept_map.h"
#include "model/requests.h"

/* The pods of one namespace that no quota's scope can tell apart. */
struct charged_pods {
    LIST(label) scopes;
    int64_t count, unfinished;
    struct quantities requests, limits; /* sums of the amounts of the unfinished ones */
};

struct admission_index {
    struct multimap objects;   /* all but pods, by (namespace, &kinds[kind]) */
    struct multimap charged;   /* by (namespace, NULL) */
    struct map by_scopes;      /* the same, by (namespace, scopes) */
    struct kept_map witnesses; /* by (namespace, family) */
    bool charges; /* it has had a quota; until then, no pod is charged and only policies are filed */
};

/* One of the two may be NULL. `objects` are the cluster's, by kind. */
void admission_index_replace(struct admission_index *index, const struct map *objects, const void *before,
                             const void *after);
void admission_index_free(struct admission_index *index); /* the cluster must be empty */

/* Fills `found` with a namespace's LimitRanges or ResourceQuotas, in order of name. */
void admission_index_policies(const struct admission_index *index, atom namespace, enum kind kind,
                              struct pointers *found);

/* The quota scopes that a pod is in, as labels. PriorityClass has the name of the class as its value. */
LIST(label) pod_scopes(const struct shape *shape);

/* The newest pod that an API server admitted for the same workload, in any revision, or NULL. It is
 * remembered after it has gone, since a rollout may remove every old pod before it makes a new one. */
const struct pod *admission_index_witness(const struct admission_index *index, const struct pod *pod);

/* Forgets the witnesses that are gone for good. `pods` are the cluster's. */
void admission_index_expire(struct admission_index *index, const struct map *pods);
