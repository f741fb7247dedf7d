#include "engine/gang/outlines.h"

#include "base/work.h"
#include "engine/lesser.h"
#include "engine/lineup.h"

/* The largest on a node tells what it has. A pod is tied if it cannot go, or not alone. */
enum oddity { ODDITY_NONE, ODDITY_TIED, ODDITY_LEAVING };

static int64_t oddity_of(const struct cluster *cluster, const void *input, const struct pod *pod)
{
    (void)cluster, (void)input;
    if (pod->meta->deletion_s)
        return ODDITY_LEAVING;
    return pod->unreadable || pod_gang(pod) ? ODDITY_TIED : ODDITY_NONE;
}

static struct outline outline_of(const struct fitting *fitting, const struct host *host, int64_t oddity)
{
    bool strict = fitting->profile->strict_budgets;
    const struct lineup *lineup = lineup_of(fitting->cluster, host, strict);

    if (lineup->count == 0 || lineup->items[lineup->count - 1].priority >= fitting->priority)
        return (struct outline){.is_empty = true, .is_plain = true};
    return (struct outline){.is_plain = oddity == ODDITY_NONE && !(strict && lineup->accounts.count > 0),
                            .has_leavers = oddity == ODDITY_LEAVING,
                            .has_budgets = lineup->accounts.count > 0,
                            .is_guarded =
                                fitting->cluster->accounts.listing_disrupted == 0 &&
                                (lineup->last_unguarded == 0 ||
                                 lineup->items[lineup->last_unguarded - 1].priority >= fitting->priority),
                            .lowest_priority = lineup->items[lineup->count - 1].priority};
}

/* They are copied, since the search changes the cluster and trims its caches. */
static void add_amounts(struct outlines *outlines, struct fitting *fitting, atom resource)
{
    if (map_get(&outlines->amounts, resource, NULL))
        return;

    const struct lesser_sum *sums =
        lesser_sums(fitting->cluster, &measure_request, resource, fitting->priority, fitting->nodes);
    size_t size = fitting->cluster->nodes.capacity * sizeof *sums;

    map_put(&outlines->amounts, resource, NULL, memcpy(arena_alloc(&fitting->arena, size), sums, size));
    BITSET_EACH (slot, fitting->nodes)
        outlines->by_slot[slot].is_plain &= sums[slot].sum < AMOUNT_LIMIT;
}

struct outlines outlines_draw(struct fitting *fitting)
{
    static const struct measure oddity = {oddity_of};
    struct cluster *cluster = fitting->cluster;
    const struct lesser_sum *oddities =
        lesser_sums(cluster, &oddity, NULL, fitting->priority, fitting->nodes);
    struct outlines outlines = {
        .by_slot = arena_zeroed(&fitting->arena, cluster->nodes.capacity, sizeof *outlines.by_slot)};

    BITSET_EACH (slot, fitting->nodes) {
        work_step();
        outlines.by_slot[slot] = outline_of(fitting, cluster->nodes.hosts[slot], oddities[slot].largest);
    }
    add_amounts(&outlines, fitting, RESOURCE_PODS);
    VEC_EACH (class, fitting->classes) {
        if (!(*class)->sample)
            continue;
        EACH (request, (*class)->sample->shape->requests)
            add_amounts(&outlines, fitting, request->resource);
    }
    return outlines;
}

void outlines_free(struct outlines *outlines)
{
    map_free(&outlines->amounts);
}

static const struct lesser_sum *amounts_on(const struct outlines *outlines, size_t slot, atom resource)
{
    return (const struct lesser_sum *)map_get(&outlines->amounts, resource, NULL) + slot;
}

void outlines_vacate(const struct outlines *outlines, size_t slot, struct room *room)
{
    for (size_t i = 0; i < room->count; i++)
        room->items[i].free += amounts_on(outlines, slot, room->items[i].resource)->sum;
}

int64_t outlines_fewest_victims(const struct outlines *outlines, size_t slot, const struct room *room,
                                int32_t count)
{
    int64_t fewest = 0;

    for (size_t i = 0; i < room->count; i++) {
        nanos lack = (nanos)room->items[i].asked * count - room->items[i].free;
        if (lack <= 0)
            continue;

        const struct lesser_sum *amounts = amounts_on(outlines, slot, room->items[i].resource);
        int64_t freed = (int64_t)MIN(lack, amounts->sum);
        if (freed > 0)
            fewest = MAX(fewest, (freed - 1) / amounts->largest + 1);
    }
    return fewest;
}
