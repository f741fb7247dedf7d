#include "plan/rebalance/clear.h"

#include "base/heap.h"
#include "engine/owners.h"
#include "plan/rebalance/cover.h"
#include "plan/rebalance/move.h"
#include "plan/rebalance/pins.h"
#include "plan/relocate.h"

enum { MOST_TRIES = 300, WORK_OF_A_POD = 20, WORK_OF_A_SITE = 8 };

/* What bounds the moves on a node without a look at its pods. */
struct outline {
    LIST(resource) largest;
    LIST(resource) smallest;
    uint64_t pods_changed;
};

/* A node that might be cleared. */
struct site {
    struct heap_link link;
    const struct host *host;
    struct pointers movable, chosen;
    size_t moves;  /* a lower bound, until some are chosen */
    bool surveyed; /* `movable` is known */
};

struct clearing {
    struct rebalancing *planner;
    const struct clear_order *order;
    const struct profile *profile;
    VEC(struct site) sites;
    struct map most_free; /* on any one node, by resource */
    atom obstacle;        /* the last pod that would not go, and why */
};

static void clearing_free(struct clearing *clearing)
{
    VEC_EACH (site, clearing->sites) {
        pointers_free(&site->movable);
        pointers_free(&site->chosen);
    }
    VEC_FREE(clearing->sites);
    map_free(&clearing->most_free);
}

struct free_room {
    double most, in_all;
};

static struct free_room free_room_of(const struct rebalancing *planner, atom resource)
{
    const struct resource_column *column = nodes_column(&planner->cluster->nodes, resource);
    struct free_room room = {0};
    bool exists = false;

    BITSET_EACH (slot, planner->open) {
        double free = MAX(column->allocatable[slot] - column->requested[slot], 0);

        exists |= column->allocatable[slot] > 0;
        room.most = MAX(room.most, free);
        room.in_all += free;
    }
    /* A device class may serve it, or the profile ignore it. */
    return exists ? room : (struct free_room){(double)AMOUNT_LIMIT, (double)AMOUNT_LIMIT};
}

/* Moves free nothing in all. */
static atom shortage_in_all(const struct clearing *clearing)
{
    EACH (request, clearing->order->pod->shape->requests) {
        double free = free_room_of(clearing->planner, request->resource).in_all;

        if (free < (double)request->amount)
            return atom_format("it asks for %s of %s, and all the nodes together have %s free",
                               amount_text(request->resource, request->amount).text, request->resource,
                               amount_text(request->resource, (int64_t)free).text);
    }
    return NULL;
}

static bool fits_no_node(struct clearing *clearing, atom resource, int64_t amount)
{
    intptr_t beyond = map_count_of(&clearing->most_free, resource, NULL);

    if (beyond == 0)
        beyond = map_add(&clearing->most_free, resource, NULL,
                         (intptr_t)free_room_of(clearing->planner, resource).most + 1);
    return amount >= beyond;
}

static bool is_too_large_to_move(struct clearing *clearing, const struct pod *pod)
{
    EACH (request, pod->shape->requests) {
        if (fits_no_node(clearing, request->resource, request->amount))
            return true;
    }
    return false;
}

static void blame(struct clearing *clearing, const struct pod *pod, atom why)
{
    clearing->obstacle = atom_format("pod %s stays on %s, since %s", object_name(pod), pod->node_name, why);
}

/* For another pod of the same gang. */
static bool has_just_moved(const struct clearing *clearing, const struct pod *pod)
{
    const struct rebalance *plan = &clearing->planner->plan;

    for (size_t i = rebalancing_has_moved(clearing->planner, pod) ? plan->moves.count : 0;
         i-- > 0 && plan->moves.items[i].beneficiary == clearing->order->beneficiary;) {
        if (plan->moves.items[i].replacement == pod)
            return true;
    }
    return false;
}

static atom why_it_stays(struct clearing *clearing, const struct pod *pod)
{
    struct rebalancing *planner = clearing->planner;
    const struct mandate *mandate = clearing->order->mandate;

    if (!mandate_covers(planner, mandate, pod))
        return ATOM("this rebalance leaves it out");
    if (has_just_moved(clearing, pod))
        return ATOM("it has only just moved there");
    if (is_too_large_to_move(clearing, pod))
        return ATOM("no other node has room for it");
    return pin_on(planner, mandate->protections, pod);
}

/* Of the pods that could ever move. */
static LIST(resource) smallest_requests(const struct host *host)
{
    LIST(resource) smallest = NULL;

    VEC_EACH (usage, host->usage) {
        int64_t least = AMOUNT_LIMIT;

        VEC_EACH (item, host->pods) {
            const struct pod *pod = *item;
            if (!pod_is_daemon(pod) && !pod_is_mirror(pod))
                least = MIN(least, shape_amount(pod->shape, usage->resource));
        }
        smallest = resources_with(smallest, usage->resource, least);
    }
    return smallest;
}

static size_t fewest_moves(struct clearing *clearing, const struct host *host, const struct outline *outline)
{
    EACH (least, outline->smallest) {
        if (fits_no_node(clearing, least->name, least->amount))
            return MOST_DISPLACED + 1;
    }
    return cover_bound(host, clearing->order->pod, outline->largest);
}

static void add_site(struct clearing *clearing, const struct host *host)
{
    struct rebalancing *planner = clearing->planner;

    if (!planner->outlines)
        planner->outlines =
            arena_zeroed(&planner->arena, planner->cluster->nodes.capacity, sizeof *planner->outlines);

    struct outline *outline = &planner->outlines[host->slot];
    if (!outline->largest || outline->pods_changed != host->pods_changed)
        *outline = (struct outline){largest_requests(host), smallest_requests(host), host->pods_changed};
    VEC_PUSH(clearing->sites, (struct site){.host = host, .moves = fewest_moves(clearing, host, outline)});
}

/* Returns a pod that stays, if there is one and the node cannot be cleared. */
static const struct pod *survey_site(struct clearing *clearing, struct site *site)
{
    AUTO(pointers) staying = {0};

    rebalancing_works(clearing->planner, WORK_OF_A_POD * site->host->pods.count);
    site->surveyed = true;
    site->movable.count = 0;
    VEC_EACH (pod, site->host->pods)
        pointers_add(why_it_stays(clearing, *pod) ? &staying : &site->movable, *pod);
    site->moves = cover_rank(site->host, clearing->order->pod, &site->movable);
    if (site->moves <= MOST_DISPLACED || staying.count == 0)
        return NULL;
    cover_rank(site->host, clearing->order->pod, &staying);
    return staying.items[0];
}

static atom describe_failure(struct clearing *clearing)
{
    VEC_EACH (site, clearing->sites) {
        if (clearing->obstacle || !rebalancing_works(clearing->planner, 1))
            break;
        const struct pod *stays = survey_site(clearing, site);
        if (stays)
            blame(clearing, stays, why_it_stays(clearing, stays));
    }
    return clearing->obstacle
               ? atom_format("no node can be cleared for it; for one, %s", clearing->obstacle)
               : atom_format("no node can be cleared for it by moving up to %d of its pods", MOST_DISPLACED);
}

/* Returns why no move could help, or NULL. */
static atom find_sites(struct clearing *clearing)
{
    struct rebalancing *planner = clearing->planner;
    struct profile emptying = *clearing->profile;
    AUTO(attempt) attempt = attempt_begin(planner->cluster, &emptying, clearing->order->pod);
    AUTO(buffer) failure = {0};

    emptying.preempts_for_devices = true; /* so that devices in use make no node hopeless */
    attempt_filter(&attempt);

    struct bitset curable = bitset_copy(attempt.arena, clearing->order->among);
    bitset_subtract(curable, attempt.hopeless);
    if (bitset_is_empty(curable)) {
        attempt_describe_failure(&attempt, &failure);
        return atom_format("no move would help: %s", failure.data);
    }

    atom shortage = shortage_in_all(clearing);
    if (shortage)
        return shortage;
    BITSET_EACH (slot, curable) {
        if (!rebalancing_works(planner, WORK_OF_A_SITE))
            return SEARCH_STOPPED;
        add_site(clearing, attempt_host(&attempt, slot));
    }
    return NULL;
}

static bool fits_without(const struct clearing *clearing, const struct host *host,
                         const struct pointers *pods)
{
    struct cluster *cluster = clearing->planner->cluster;
    AUTO(whatif) whatif = whatif_begin(cluster);

    rebalancing_works(clearing->planner, WORK_OF_A_POD * (pods->count + WORK_OF_A_POD));
    VEC_EACH (pod, *pods)
        relocate_remove(cluster, *pod);

    AUTO(attempt) attempt = attempt_begin(cluster, clearing->profile, clearing->order->pod);
    attempt_only(&attempt, host);
    return attempt_filter(&attempt);
}

static void take_out(struct pointers *pods, size_t at)
{
    memmove(pods->items + at, pods->items + at + 1, (--pods->count - at) * sizeof *pods->items);
}

/* By requests where those tell. Otherwise, as for ports, devices and anti-affinity, all go that must. */
static bool choose_pods(const struct clearing *clearing, struct site *site)
{
    struct pointers *chosen = &site->chosen;

    cover_find(site->host, clearing->order->pod, &site->movable, chosen);
    if (chosen->count > 0 && fits_without(clearing, site->host, chosen))
        return true;
    chosen->count = 0;
    if (!fits_without(clearing, site->host, &site->movable))
        return false;
    VEC_EACH (pod, site->movable)
        pointers_add(chosen, *pod);
    for (size_t i = chosen->count; i-- > 0;) {
        const void *pod = chosen->items[i];

        take_out(chosen, i);
        if (!fits_without(clearing, site->host, chosen))
            pointers_add(chosen, pod);
    }
    cover_rank(site->host, clearing->order->pod, chosen);
    return chosen->count > 0 && chosen->count <= MOST_DISPLACED;
}

/* Returns a pod to do without if it fails, and has then changed nothing. */
static const struct pod *try_site(struct clearing *clearing, const struct site *site)
{
    struct rebalancing *planner = clearing->planner;
    const struct clear_order *order = clearing->order;
    size_t moves_before = planner->plan.moves.count;
    AUTO(whatif) whatif = whatif_begin(planner->cluster);

    VEC_EACH (pod, site->chosen) {
        atom why = try_move(
            planner,
            &(struct move_order){.pod = *pod, .mandate = order->mandate, .beneficiary = order->beneficiary});
        if (why) {
            blame(clearing, *pod, why);
            rebalancing_forget(planner, moves_before);
            return *pod;
        }
    }
    if (!fits_without(clearing, site->host, &(struct pointers){0})) { /* a replacement is still too near */
        rebalancing_forget(planner, moves_before);
        return site->chosen.items[0];
    }
    whatif_keep(&whatif);
    return NULL;
}

static void do_without(const struct clearing *clearing, struct site *site, const struct pod *pod)
{
    for (size_t i = site->movable.count; i-- > 0;) {
        if (site->movable.items[i] == pod)
            take_out(&site->movable, i);
    }
    site->chosen.count = 0;
    site->moves = cover_rank(site->host, clearing->order->pod, &site->movable);
}

static bool takes_fewer_moves(const struct heap_link *a, const struct heap_link *b)
{
    const struct site *first = (const struct site *)a, *second = (const struct site *)b;

    if (first->moves != second->moves)
        return first->moves < second->moves;
    if ((first->chosen.count > 0) != (second->chosen.count > 0))
        return first->chosen.count > 0;
    return atom_compare(first->host->name, second->host->name) < 0;
}

const struct host *clear_a_node(struct rebalancing *planner, const struct clear_order *order, atom *why)
{
    AUTO(clearing) clearing = {
        .planner = planner, .order = order, .profile = setting_profile(planner->setting, order->pod)};
    AUTO(heap) queue = {.before = takes_fewer_moves};
    int tries = 0;

    if ((*why = rebalancing_works(planner, planner->cluster->nodes.count) ? find_sites(&clearing)
                                                                          : SEARCH_STOPPED))
        return NULL;
    VEC_EACH (site, clearing.sites) {
        if (site->moves <= MOST_DISPLACED && !rebalancing_is_at_limit(planner))
            heap_push(&queue, &site->link);
    }
    for (struct site *site; (site = (struct site *)heap_top(&queue)) && site->moves <= MOST_DISPLACED;) {
        if (tries == MOST_TRIES || !rebalancing_works(planner, 1)) {
            *why = SEARCH_STOPPED;
            return NULL;
        }
        heap_remove(&queue, &site->link);
        if (!site->surveyed) {
            survey_site(&clearing, site);
        } else if (site->chosen.count == 0) {
            site->moves = choose_pods(&clearing, site) ? site->chosen.count : MOST_DISPLACED + 1;
        } else {
            const struct pod *stubborn = try_site(&clearing, site);

            if (!stubborn)
                return site->host;
            do_without(&clearing, site, stubborn);
            tries++;
        }
        heap_push(&queue, &site->link);
    }
    *why = describe_failure(&clearing);
    return NULL;
}
