#include "plan/scale/consignments.h"

#include "plan/scale/demand.h"

/* The host of each consignment that has one. Those that have not seen their node yet take their group's
 * upcoming ones, which are all alike. */
static void find_hosts(const struct scale_planner *planner, const struct host **hosts)
{
    LIST(consignment) known = planner->request->history->consignments;
    AUTO(map) named = {0};
    AUTO(map) next = {0}; /* by a group's id: where to look on */

    EACH (consignment, known)
        map_put(&named, consignment->node, NULL, consignment);
    for (size_t i = 0; i < list_count(known); i++) {
        size_t at = (size_t)map_count_of(&next, known[i]->group_id, NULL), from = at;

        hosts[i] = known[i]->node ? cluster_host(planner->cluster, known[i]->node) : NULL;
        for (; !known[i]->node && !hosts[i] && at < planner->imagined.count; at++) {
            const struct imagined *node = &planner->imagined.items[at];
            if (node->supply->plan->group->id == known[i]->group_id &&
                !map_get(&named, node->host->name, NULL))
                hosts[i] = node->host;
        }
        map_add(&next, known[i]->group_id, NULL, (intptr_t)(at - from));
    }
}

/* A place that is kept for a pod of some likeness. */
struct seat {
    const struct host *host;
    struct seat *next;
};

static void lay_seats(const struct scale_planner *planner, struct map *seats, struct arena *arena)
{
    LIST(consignment) known = planner->request->history->consignments;
    const struct host **hosts = arena_zeroed(arena, list_count(known), sizeof(const struct host *));

    find_hosts(planner, hosts);
    for (size_t i = list_count(known); i-- > 0;) {
        EACH (likeness, hosts[i] ? known[i]->likenesses : NULL) {
            struct seat *seat = arena_alloc(arena, sizeof *seat);
            *seat = (struct seat){hosts[i], map_get(seats, likeness, NULL)};
            map_put(seats, likeness, NULL, seat);
        }
    }
}

static void take_a_seat(struct scale_planner *planner, struct demand *demand, struct map *seats)
{
    struct seat *first = map_get(seats, demand->likeness->key, NULL);

    for (struct seat **link = &first; *link; link = &(*link)->next) {
        if (demand_place_on(planner, demand, (*link)->host)) {
            *link = (*link)->next;
            map_put(seats, demand->likeness->key, NULL, first);
            return;
        }
    }
    demand->likeness->failed_at = planner->changes;
}

void consignments_follow(struct scale_planner *planner)
{
    AUTO(arena) arena = {0};
    AUTO(map) seats = {0};
    uint64_t before;

    lay_seats(planner, &seats, &arena);
    planner->changes++;
    do {
        before = planner->changes;
        VEC_EACH (demand, planner->demands) {
            if (!demand->node_name && demand->likeness->failed_at != planner->changes)
                take_a_seat(planner, demand, &seats);
        }
    } while (planner->interdependent && planner->changes != before);
}

static void consign(struct scale_planner *planner, const struct multimap *seated, atom group_id, atom node)
{
    struct pointers likenesses = {0}, pods = {0};

    MAP_EACH (entry, *multimap_get(seated, node, NULL)) {
        const struct demand *demand = entry->value;
        pointers_add(&likenesses, demand->likeness->key);
        if (!demand->stands_in)
            pointers_add(&pods, demand->pod);
    }
    struct consignment consignment = {group_id, strchr(node, '/') ? NULL : node,
                                      pointers_to_list(&likenesses), pointers_to_list(&pods)};
    if (consignment.likenesses)
        pointers_add(&planner->plan->consignments, consignment_intern(&consignment));
}

void consignments_list(struct scale_planner *planner)
{
    AUTO(multimap) seated = {0};
    AUTO(map) listed = {0};

    VEC_EACH (demand, planner->demands) {
        if (demand->node_name && !demand->lot) /* a gang is placed by its own search */
            multimap_put(&seated, demand->node_name, NULL, demand);
    }
    VEC_EACH (node, planner->imagined) {
        consign(planner, &seated, node->supply->plan->group->id, node->host->name);
        map_put(&listed, node->host->name, NULL, node);
    }
    /* A ready node may wait for its pods, as when a spread needs another zone's node first. */
    EACH (known, planner->request->history->consignments) {
        if (known->node && !map_get(&listed, known->node, NULL))
            consign(planner, &seated, known->group_id, known->node);
    }
}
