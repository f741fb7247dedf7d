#include "plan/scale/idle_cost.h"

#include "plan/scale/axes.h"

static bool stays_at_a_price(const struct scale_verdict *verdict)
{
    return verdict->kept && verdict->price > 0;
}

static const struct pointers *pods_of(const struct scale_planner *planner,
                                      const struct scale_verdict *verdict)
{
    return &cluster_host(planner->cluster, verdict->node->meta->name)->pods;
}

static struct amounts load_of(const struct scale_planner *planner, const struct axes *axes,
                              const struct scale_verdict *verdict)
{
    struct amounts load = {0};

    VEC_EACH (pod, *pods_of(planner, verdict)) {
        const struct amounts size = axes_size(axes, *pod);
        amounts_add(&load, &size, scale_must_move(planner->options, *pod), axes->count);
    }
    return load;
}

void scale_find_idle_costs(struct scale_planner *planner)
{
    VEC(struct priced_room) rooms = {0};
    struct axes axes = {0};
    struct amounts total = {0};

    VEC_EACH (verdict, planner->plan->verdicts) {
        for (size_t i = 0; stays_at_a_price(verdict) && i < pods_of(planner, verdict)->count; i++)
            axes_cover(&axes, pods_of(planner, verdict)->items[i]);
    }
    VEC_EACH (verdict, planner->plan->verdicts) {
        if (!stays_at_a_price(verdict))
            continue;
        const struct amounts load = load_of(planner, &axes, verdict);
        amounts_add(&total, &load, 1, axes.count);
    }
    VEC_EACH (supply, planner->supplies) {
        if (supply->plan->price > 0)
            VEC_PUSH(rooms, (struct priced_room){axes_new_room(&axes, supply), supply->plan->price});
    }

    const struct amounts prices = unit_prices_for(&total, rooms.items, rooms.count, axes.count);
    VEC_EACH (verdict, planner->plan->verdicts) {
        if (!stays_at_a_price(verdict))
            continue;
        const struct amounts load = load_of(planner, &axes, verdict);
        verdict->idle_cost = MAX(0, verdict->price - amounts_dot(&load, &prices, axes.count));
    }
    VEC_FREE(rooms);
}
