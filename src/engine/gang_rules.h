/* gang_rules.h: what a gang asks for, whichever way it is declared, and what that means for a single pod.
 * gang/gang.h places a gang whole. */
#pragma once
#include "engine/cluster.h"

/* Its values last until the next sweep. */
struct gang {
    const struct gang_key *key;    /* NULL if the pod is in none; the rest is then zero */
    const struct pod_group *group; /* NULL if it needs none, or that is missing */
    atom problem;                  /* why none of its pods can be placed; or NULL */
    LIST(resource) roles;
    LIST(resource) min_resources;
    atom_list required, preferred; /* label keys */
    int32_t minimum;               /* at least 1 */
    bool goes_whole, never_preempts;
};

struct gang gang_of(const struct cluster *cluster, const struct pod *pod);
struct gang gang_of_group(const struct cluster *cluster, const struct pod_group *group);

/* As gang_of, but where its waiting pods disagree, the largest size and every required key count. */
struct gang gang_heed_all(const struct cluster *cluster, const struct pod *pod);

static inline const struct map *gang_pods(const struct cluster *cluster, const struct gang *gang,
                                          enum standing standing)
{
    return gang_index_get(&cluster->gangs, gang->key, standing);
}

/* How many more of its pods need a node, in all and in one role. */
int32_t gang_lacking(const struct cluster *cluster, const struct gang *gang);
int32_t gang_lacking_in(const struct cluster *cluster, const struct gang *gang, const struct resource *role);

/* Whether the pod is in a sound gang that is short of its minimum, so that it must not be placed alone. */
bool gang_is_forming(const struct cluster *cluster, const struct pod *pod);

/* A node that has one of its pods, and so gives it its domain; or NULL. */
const struct node *gang_anchor(const struct cluster *cluster, const struct gang *gang);

/* Whether the gang would be left with too few pods to run, without those of `leaving` that are its own. */
bool gang_is_broken_without(const struct cluster *cluster, const struct gang *gang,
                            const struct pointers *leaving);

/* Adds to the victims of a preemption the other pods of each gang that must go whole with them: Kubernetes'
 * PodGroup if it says so, and any other gang that they would take below its minimum. They must all still be
 * in the cluster. */
void gang_add_fellow_victims(const struct cluster *cluster, struct pointers *victims);

/* What a resource of the gang's `min_resources` is short of, or NULL. Pods below `priority` count as free
 * room, so INT64_MIN asks about the cluster as it is and INT64_MAX about an empty one. */
atom gang_resources_lacking(struct cluster *cluster, const struct gang *gang, int64_t priority);
atom gang_resources_lacking_on(struct cluster *cluster, const struct gang *gang, int64_t priority,
                               struct bitset nodes, const char *where);
