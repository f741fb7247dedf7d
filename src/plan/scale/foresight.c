#include "plan/scale/foresight.h"

#include "engine/attempt.h"

enum { FEWEST_DEMANDS = 8 }; /* for fewer, trying each is as quick */

static struct bitset no_supplies(struct foresight *foresight, const struct scale_planner *planner)
{
    return bitset_new(&foresight->arena, planner->supplies.count / 64 + 1);
}

/* The imagined nodes from `first_node` on are the samples of the supplies. */
static struct bitset find_barred(struct foresight *foresight, const struct scale_planner *planner,
                                 const struct demand *demand)
{
    const unsigned lasting = PLUGIN_BIT(PLUGIN_NODE_UNSCHEDULABLE) | PLUGIN_BIT(PLUGIN_TAINT_TOLERATION) |
                             PLUGIN_BIT(PLUGIN_NODE_AFFINITY) | PLUGIN_BIT(PLUGIN_RESOURCES_FIT);
    AUTO(attempt) attempt = attempt_begin(planner->cluster, demand->profile, demand->pod);
    struct bitset open = bitset_copy(attempt.arena, attempt.among), barred = no_supplies(foresight, planner);

    attempt.ignores_holds = attempt.ignores_nominees = true; /* placing a pod may end either */
    attempt_filter(&attempt);
    for (const struct rejection *rejection = attempt.rejections; rejection; rejection = rejection->next) {
        if (lasting & PLUGIN_BIT(rejection->plugin))
            bitset_subtract(open, rejection->nodes);
    }
    for (size_t i = foresight->first_node; i < planner->imagined.count; i++) {
        const struct imagined *sample = &planner->imagined.items[i];
        bitset_set(barred, sample->supply->index, !bitset_has(open, sample->host->slot));
        bitset_set(open, sample->host->slot, false);
    }
    return bitset_is_empty(open) && !attempt.error ? barred : (struct bitset){0};
}

struct foresight foresight_gain(struct scale_planner *planner)
{
    struct foresight foresight = {.first_node = planner->imagined.count};

    if (planner->demands.count < FEWEST_DEMANDS)
        return foresight;

    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    AUTO(pointers) growing = {0};
    AUTO(map) by_likeness = {0};
    foresight.barred = arena_zeroed(&foresight.arena, planner->demands.count, sizeof *foresight.barred);
    VEC_EACH (supply, planner->supplies) {
        if (!supply_ceiling(planner, supply))
            pointers_add(&growing, supply);
    }
    VEC_EACH (supply, growing) /* only now, since the samples count towards the limits */
        supply_add_node(planner, (struct supply *)*supply, false);
    for (size_t i = 0; i < planner->demands.count; i++) {
        const struct demand *demand = &planner->demands.items[i];
        if (demand->node_name)
            continue;

        const struct bitset *known = map_get(&by_likeness, demand->likeness, NULL);
        foresight.barred[i] = known ? *known : find_barred(&foresight, planner, demand);
        map_put(&by_likeness, demand->likeness, NULL, &foresight.barred[i]);
    }
    supply_forget_nodes(planner, foresight.first_node);
    return foresight;
}

void foresight_free(struct foresight *foresight)
{
    arena_free(&foresight->arena);
}

struct bitset foresight_grown(struct foresight *foresight, const struct scale_planner *planner)
{
    struct bitset grown = no_supplies(foresight, planner);

    for (size_t i = foresight->first_node; i < planner->imagined.count; i++)
        bitset_set(grown, planner->imagined.items[i].supply->index, true);
    return grown;
}

bool foresight_rules_out(const struct foresight *foresight, size_t demand, struct bitset supplies)
{
    return foresight->barred && foresight->barred[demand].words &&
           bitset_is_within(supplies, foresight->barred[demand]);
}
