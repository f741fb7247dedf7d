#include "plan/release/setbacks.h"

#include "plan/release/ruling.h"

static struct setback *setback_for(struct setbacks *setbacks, atom object, const void *owner)
{
    struct setback *setback = map_get(&setbacks->by_object, object, NULL);

    if (!setback) {
        setback = NEW(setback);
        *setback = (struct setback){.owner = owner};
        map_put(&setbacks->by_object, object, NULL, setback);
    }
    return setback;
}

static struct setback *setback_for_pod(struct setbacks *setbacks, const struct cluster *cluster,
                                       const struct pod *pod)
{
    return setback_for(setbacks, fault_workload_of(cluster, pod),
                       pod->meta->controller ? (const void *)workload_of(cluster, pod) : pod);
}

static void add_victims(struct setbacks *setbacks, const struct cluster *cluster,
                        const struct simulation *simulation)
{
    VEC_EACH (victim, simulation->preempted) {
        if (victim->pod->meta->deletion_s || victim->is_unwanted)
            continue; /* it was leaving anyway */
        struct setback *setback = setback_for_pod(setbacks, cluster, victim->pod);
        if (victim->moved_to && setback->moved_count++ == 0)
            setback->moved = victim;
        if (!victim->moved_to && setback->homeless_count++ == 0)
            setback->homeless = victim;
    }
}

struct setbacks setbacks_of(const struct cluster *cluster, const struct simulation *simulation)
{
    struct setbacks setbacks = {0};

    VEC_EACH (placing, simulation->pending) {
        struct setback *setback = setback_for_pod(&setbacks, cluster, placing->pod);
        if (setback->pending_count++ == 0 ||
            (placing_is_refused(placing) && !placing_is_refused(setback->pending)))
            setback->pending = placing;
    }
    VEC_EACH (stuck, simulation->stuck)
        setback_for(&setbacks, fault_object_of(stuck->workload), stuck->workload)->stuck = stuck;
    add_victims(&setbacks, cluster, simulation);
    return setbacks;
}

const struct setback *setbacks_get(const struct setbacks *setbacks, atom object)
{
    static const struct setback none;
    const struct setback *setback = map_get(&setbacks->by_object, object, NULL);

    return setback ? setback : &none;
}

void setbacks_free(struct setbacks *setbacks)
{
    MAP_EACH (entry, setbacks->by_object)
        free(entry->value);
    map_free(&setbacks->by_object);
}
