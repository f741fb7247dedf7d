#include "plan/release/mishaps.h"

#include "plan/release/ruling.h"

static struct mishap *mishap_for(struct mishaps *mishaps, atom object, const void *owner)
{
    struct mishap *mishap = map_get(&mishaps->by_object, object, NULL);

    if (!mishap) {
        mishap = NEW(mishap);
        *mishap = (struct mishap){.owner = owner};
        map_put(&mishaps->by_object, object, NULL, mishap);
    }
    return mishap;
}

static struct mishap *mishap_for_pod(struct mishaps *mishaps, const struct cluster *cluster,
                                     const struct pod *pod)
{
    return mishap_for(mishaps, fault_workload_of(cluster, pod),
                      pod->meta->controller ? (const void *)workload_of(cluster, pod) : pod);
}

static void add_victims(struct mishaps *mishaps, const struct cluster *cluster,
                        const struct simulation *simulation)
{
    VEC_EACH (victim, simulation->preempted) {
        if (victim->pod->meta->deletion_s || victim->is_unwanted)
            continue; /* it was leaving anyway */
        struct mishap *mishap = mishap_for_pod(mishaps, cluster, victim->pod);
        if (victim->moved_to && mishap->moved_count++ == 0)
            mishap->moved = victim;
        if (!victim->moved_to && mishap->homeless_count++ == 0)
            mishap->homeless = victim;
    }
}

struct mishaps mishaps_of(const struct cluster *cluster, const struct simulation *simulation)
{
    struct mishaps mishaps = {0};

    VEC_EACH (placing, simulation->pending) {
        struct mishap *mishap = mishap_for_pod(&mishaps, cluster, placing->pod);
        if (mishap->pending_count++ == 0 ||
            (placing_is_refused(placing) && !placing_is_refused(mishap->pending)))
            mishap->pending = placing;
    }
    VEC_EACH (stuck, simulation->stuck)
        mishap_for(&mishaps, fault_object_of(stuck->workload), stuck->workload)->stuck = stuck;
    add_victims(&mishaps, cluster, simulation);
    return mishaps;
}

const struct mishap *mishaps_get(const struct mishaps *mishaps, atom object)
{
    static const struct mishap none;
    const struct mishap *mishap = map_get(&mishaps->by_object, object, NULL);

    return mishap ? mishap : &none;
}

void mishaps_free(struct mishaps *mishaps)
{
    MAP_EACH (entry, mishaps->by_object)
        free(entry->value);
    map_free(&mishaps->by_object);
}
