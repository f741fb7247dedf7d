#include "plan/explain/terminating.h"

#include "engine/attempt.h"
#include "plan/relocate.h"

struct question {
    struct cluster *cluster;
    const struct profile *profile;
    const struct pod *pod;
    atom node;
};

/* The first by name, or NULL. */
static atom node_without(struct question question, const struct pointers *gone)
{
    AUTO(whatif) whatif = whatif_begin(question.cluster);
    atom first = NULL;

    VEC_EACH (pod, *gone)
        relocate_remove(question.cluster, *pod);

    AUTO(attempt) attempt = attempt_begin(question.cluster, question.profile, question.pod);
    attempt_filter(&attempt);
    BITSET_EACH (slot, attempt.fits) {
        atom name = attempt_host(&attempt, slot)->name;
        first = !first || atom_compare(name, first) < 0 ? name : first;
    }
    return first;
}

static bool fits(struct question question)
{
    AUTO(attempt) attempt = attempt_begin(question.cluster, question.profile, question.pod);

    attempt_only(&attempt, cluster_host(question.cluster, question.node));
    return attempt_filter(&attempt);
}

/* Removes them in order, and returns the one after which the pod fits. It is among those in the way. */
static const struct pod *last_needed(struct question question, const struct pointers *pods)
{
    AUTO(whatif) whatif = whatif_begin(question.cluster);

    VEC_EACH (pod, *pods) {
        relocate_remove(question.cluster, *pod);
        if (fits(question))
            return *pod;
    }
    return NULL;
}

struct terminating_obstacle find_terminating_obstacle(struct cluster *cluster, const struct profile *profile,
                                                      const struct pod *pod)
{
    struct question question = {cluster, profile, pod, NULL};
    AUTO(pointers) terminating = {0};
    AUTO(pointers) alone = {0};

    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct pod *other = entry->value;
        if (other->meta->deletion_s && other->node_name && !pod_is_finished(other))
            pointers_add(&terminating, other);
    }
    VEC_SORT(terminating, objects_compare);
    if (terminating.count == 0 || !(question.node = node_without(question, &terminating)))
        return (struct terminating_obstacle){0};

    const struct pod *needed = last_needed(question, &terminating);
    if (needed)
        pointers_add(&alone, needed);
    return (struct terminating_obstacle){needed, question.node, last_needed(question, &alone) != NULL};
}
