#include "engine/gang/occupants.h"

#include "base/work.h"
#include "engine/lineup.h"
#include "engine/owners.h"
#include "engine/preemption.h"

#include <math.h>

/* In pods. Breaking a budget outweighs any number of them. */
static const double violation_cost = 1e7, guarded_cost = 1e3, service_cost = 1e3;

/* One pod outweighs all differences of priority, which only break ties. */
static double cost_of_priority(int32_t priority)
{
    return 1 + asinh(priority) * 1e-6;
}

static double plain_cost(const struct occupants *occupants, const struct pod *pod)
{
    if (pod->meta->deletion_s)
        return 0;
    if (occupants->purpose == TO_PREEMPT)
        return cost_of_priority(pod->shape->priority);

    enum kind owner = controller_kind(pod->meta);
    return owner >= KIND_REPLICATION_CONTROLLER && owner <= KIND_STATEFUL_SET ? service_cost : 1;
}

/* What is known of a gang whose pods may be in the way. */
struct rival {
    size_t loss; /* how many pods go if one does */
    bool is_untouchable;
};

static const struct rival *rival_of(struct occupants *occupants, const struct pod *pod)
{
    struct fitting *fitting = occupants->fitting;
    void **known = map_slot(&occupants->rivals, pod_gang(pod), NULL);
    AUTO(pointers) lost = {0};

    if (*known)
        return *known;
    pointers_add(&lost, pod);
    gang_add_fellow_victims(fitting->cluster, &lost);

    struct rival *rival = *known = arena_zeroed(&fitting->arena, 1, sizeof *rival);
    rival->loss = lost.count;
    VEC_EACH (fellow, lost)
        rival->is_untouchable |= ((const struct pod *)*fellow)->shape->priority >= fitting->priority;
    return rival;
}

static bool may_go(const struct occupants *occupants, const struct pod *pod)
{
    const struct fitting *fitting = occupants->fitting;

    if ((!pod->meta->deletion_s && pod_gang(pod) == fitting->gang->key) || pod->unreadable)
        return false;
    if (occupants->purpose == TO_OUTWAIT)
        return !pod_is_daemon(pod) && !pod_is_mirror(pod);
    return pod->shape->priority < fitting->priority &&
           !(occupants->stuck_by_s && victim_is_stuck(pod, occupants->stuck_by_s));
}

/* Returns false if the pod must stay after all. */
static bool add_penalties(struct occupants *occupants, struct occupant *occupant, const struct lineup *lineup,
                          const struct lineup_entry *entry)
{
    const struct pod *pod = occupant->pod;
    bool strict = occupants->fitting->profile->strict_budgets;
    struct tab tab = tab_open(occupants->fitting->cluster);

    if (entry->in_gang) {
        const struct rival *rival = rival_of(occupants, pod);
        if (rival->is_untouchable)
            return false;
        occupant->costs[PRICE_GANGS_WHOLE] *= (double)rival->loss;
        occupant->costs[PRICE_BUDGETS_HIGH] *= (double)rival->loss;
        occupants->pricings[PRICE_GANGS_SHARED] |= rival->loss > 1;
    }
    if (lineup_charge(lineup, entry, &tab)) {
        for (enum pricing pricing = 0; pricing < PRICING_COUNT; pricing++)
            occupant->costs[pricing] += violation_cost;
        return !strict;
    }
    if (tab.charges > 0) {
        occupant->costs[PRICE_BUDGETS_HIGH] += guarded_cost;
        occupants->pricings[PRICE_BUDGETS_HIGH] = true;
    }
    return true;
}

static double largest_share(const struct fitting *fitting, const struct host *host, const struct pod *pod)
{
    double size = 0;

    EACH (request, fitting->members.items[0].pod->shape->requests) {
        if (request->amount > 0)
            size = MAX(size, (double)shape_amount(pod->shape, request->resource) /
                                 (double)MAX(host_allocatable(host, request->resource), 1));
    }
    return size;
}

static struct node_occupants find_on(struct occupants *occupants, const struct host *host)
{
    const struct lineup *lineup =
        lineup_of(occupants->fitting->cluster, host, occupants->fitting->profile->strict_budgets);
    struct node_occupants node = {.pods_changed = host->pods_changed, .is_known = true};

    VEC_EACH (entry, *lineup) {
        struct occupant occupant = {.pod = entry->pod};

        if (!may_go(occupants, occupant.pod))
            continue;
        occupant.cost = plain_cost(occupants, occupant.pod);
        for (enum pricing pricing = 0; pricing < PRICING_COUNT; pricing++)
            occupant.costs[pricing] = occupant.cost;
        if (occupants->purpose == TO_PREEMPT && !occupant.pod->meta->deletion_s &&
            !add_penalties(occupants, &occupant, lineup, entry))
            continue;
        occupant.is_leaving = occupant.pod->meta->deletion_s != 0;
        occupant.size = largest_share(occupants->fitting, host, occupant.pod);
        if (!node.items)
            node.items = arena_alloc(&occupants->fitting->arena, host->pods.count * sizeof occupant);
        node.items[node.count++] = occupant;
    }
    return node;
}

static void visit(struct occupants *occupants, size_t slot)
{
    if (!occupants->by_slot[slot].is_known)
        occupants->by_slot[slot] = find_on(occupants, occupants->fitting->cluster->nodes.hosts[slot]);
}

static struct node_occupants call_roll(const struct occupants *occupants, size_t slot)
{
    const struct cluster *cluster = occupants->fitting->cluster;
    struct node_occupants *node = &occupants->by_slot[slot];
    uint64_t pods_changed = cluster->nodes.hosts[slot]->pods_changed;

    for (size_t i = 0; node->pods_changed != pods_changed && i < node->count; i++)
        node->items[i].is_gone = !cluster_current(cluster, node->items[i].pod);
    node->pods_changed = pods_changed;
    return *node;
}

/* Those that are still there count as gone. */
static struct room emptied_room(const struct occupants *occupants, const struct pod_class *class, size_t slot)
{
    const struct fitting *fitting = occupants->fitting;
    struct node_occupants node = call_roll(occupants, slot);
    struct room room = room_on(fitting->profile, fitting->cluster->nodes.hosts[slot], class->sample);

    if (!node.is_known)
        outlines_vacate(&occupants->outlines, slot, &room);
    for (const struct occupant *each = node.items; each && each < node.items + node.count; each++) {
        if (!each->is_gone)
            room_count(&room, each->pod, -1);
    }
    return room;
}

/* Whether to find a node's occupants at once, since its outline says too little of its room or its pricings.
 */
static bool needs_visit(const struct occupants *occupants, size_t slot)
{
    if (occupants->purpose != TO_PREEMPT)
        return true;

    const struct outline *outline = &occupants->outlines.by_slot[slot];
    return !outline->is_plain || outline->is_empty ||
           (outline->has_budgets && !occupants->pricings[PRICE_BUDGETS_HIGH]);
}

void occupants_find(struct occupants *occupants)
{
    struct fitting *fitting = occupants->fitting;

    occupants->pricings[PRICE_GANGS_WHOLE] = true;
    occupants->by_slot =
        arena_zeroed(&fitting->arena, fitting->cluster->nodes.capacity, sizeof *occupants->by_slot);
    if (occupants->purpose == TO_PREEMPT)
        occupants->outlines = outlines_draw(fitting);
    BITSET_EACH (slot, fitting->nodes) {
        const struct node_occupants *node = &occupants->by_slot[slot];

        work_step();
        if (needs_visit(occupants, slot))
            visit(occupants, slot);
        VEC_EACH (item, fitting->classes) {
            struct pod_class *class = *item;
            bool may_gain = !node->is_known || node->count > 0 || fitting->frees_devices;
            if (!class->sample || !may_gain || !bitset_has(class->curable, slot))
                continue;
            struct room room = emptied_room(occupants, class, slot);
            class->likely_room[slot] = class->room[slot] = room_holds(&room, GANG_SIZE_LIMIT);
        }
    }
}

void occupants_free(struct occupants *occupants)
{
    outlines_free(&occupants->outlines);
    map_free(&occupants->rivals);
}

static int compare_claims_to_stay(const void *a, const void *b)
{
    const struct occupant *first = a, *second = b;
    double first_worth = round(first->cost) * second->size, second_worth = round(second->cost) * first->size;

    if (first->is_leaving != second->is_leaving)
        return COMPARE(first->is_leaving, second->is_leaving);
    if (first_worth != second_worth)
        return COMPARE(second_worth, first_worth);
    return first->cost != second->cost ? COMPARE(second->cost, first->cost) : objects_compare(a, b);
}

struct node_occupants occupants_on(struct occupants *occupants, size_t slot, enum pricing pricing)
{
    struct node_occupants *node = &occupants->by_slot[slot];

    visit(occupants, slot);
    VEC_EACH (occupant, *node)
        occupant->cost = occupant->costs[pricing];
    VEC_SORT(*node, compare_claims_to_stay);
    return *node;
}

/* What it costs to fit so many on the node. `victims` may be NULL. */
static double make_room(const struct occupants *occupants, struct room room, size_t slot, int32_t count,
                        enum pricing pricing, struct pointers *victims)
{
    struct node_occupants node = call_roll(occupants, slot);
    double cost = 0;

    for (const struct occupant *each = node.items; each && each < node.items + node.count; each++) {
        if (each->is_gone)
            continue;
        room_count(&room, each->pod, 1);
        if (room_holds(&room, count) == count)
            continue;
        room_count(&room, each->pod, -1);
        cost += each->costs[pricing];
        if (victims)
            pointers_add(victims, each->pod);
    }
    return cost;
}

/* Whether the node could lower any of the `least` costs, if its victims were as few and as cheap as its
 * outline allows. They are added up as in make_room, so that rounding cannot put the bound above the cost. */
static bool may_be_cheaper(const struct occupants *occupants, const struct pod_class *class, size_t slot,
                           enum pricing pricing, const double *least)
{
    const struct fitting *fitting = occupants->fitting;
    const struct outline *outline = &occupants->outlines.by_slot[slot];
    struct room room = room_on(fitting->profile, fitting->cluster->nodes.hosts[slot], class->sample);
    double each = cost_of_priority(outline->lowest_priority), bound = 0;
    int64_t counted = 0;

    if (pricing == PRICE_BUDGETS_HIGH && outline->is_guarded)
        each += guarded_cost;
    for (int32_t here = 1; here <= MIN(class->room[slot], class->count); here++) {
        int64_t fewest =
            outline->has_leavers ? 0 : outlines_fewest_victims(&occupants->outlines, slot, &room, here);

        for (; counted < fewest; counted++)
            bound += each;
        for (int32_t total = here; total <= class->count; total++) {
            if (least[total - here] + bound < least[total])
                return true;
        }
    }
    return false;
}

/* A knapsack: how many of the class each of the domain's nodes takes, at the least cost in all. */
static bool share_out(struct occupants *occupants, const struct gang_domain *domain,
                      const struct pod_class *class, enum pricing pricing, int32_t *shares)
{
    size_t width = (size_t) class->count + 1;
    double *least = xcalloc(width, sizeof *least), *offers = xcalloc(width, sizeof *offers);
    uint16_t *taken = xcalloc(domain->node_count * width, sizeof *taken);

    for (size_t total = 1; total < width; total++)
        least[total] = INFINITY;
    for (size_t i = 0; i < domain->node_count; i++) {
        size_t slot = domain->slots[i];
        if (class->room[slot] == 0)
            continue;
        work_step();
        if (occupants->purpose == TO_PREEMPT && !may_be_cheaper(occupants, class, slot, pricing, least))
            continue;
        occupants_on(occupants, slot, pricing);

        struct room room = emptied_room(occupants, class, slot);
        size_t most = (size_t)room_holds(&room, MIN(class->room[slot], class->count));

        for (size_t here = 1; here <= most; here++)
            offers[here] = make_room(occupants, room, slot, (int32_t)here, pricing, NULL);
        for (size_t total = width; total-- > 1;) {
            for (size_t here = 1; here <= MIN(most, total); here++) {
                if (least[total - here] + offers[here] < least[total]) {
                    least[total] = least[total - here] + offers[here];
                    taken[i * width + total] = (uint16_t)here;
                }
            }
        }
    }

    bool is_possible = isfinite(least[class->count]);
    for (size_t i = domain->node_count, total = width - 1; i-- > 0; total -= (size_t)shares[i])
        shares[i] = taken[i * width + total];
    free(least);
    free(offers);
    free(taken);
    return is_possible;
}

/* Changes the cluster, so that the next class sees what this one has taken. */
static void settle_class(struct occupants *occupants, const struct gang_domain *domain,
                         const struct pod_class *class, enum pricing pricing, const int32_t *shares,
                         struct pointers *victims)
{
    struct fitting *fitting = occupants->fitting;
    struct gang_member *member = fitting->members.items;

    for (size_t i = 0; i < domain->node_count; i++) {
        size_t slot = domain->slots[i], first = victims->count;

        if (shares[i] > 0)
            make_room(occupants, emptied_room(occupants, class, slot), slot, shares[i], pricing, victims);
        for (; first < victims->count; first++)
            cluster_remove(fitting->cluster, victims->items[first]);
        for (int32_t left = shares[i]; left > 0; member++) {
            if (member->class != class)
                continue;
            member->wish = fitting->cluster->nodes.hosts[slot]->name;
            cluster_put(fitting->cluster, pod_on_node(member->unnominated, member->wish));
            left--;
        }
    }
}

bool occupants_estimate(struct occupants *occupants, const struct gang_domain *domain, enum pricing pricing,
                        struct pointers *victims)
{
    enum { TABLE_LIMIT = 20 * 1000 * 1000 };
    struct fitting *fitting = occupants->fitting;
    AUTO(whatif) whatif = whatif_begin(fitting->cluster);
    int32_t *shares = xcalloc(domain->node_count, sizeof *shares);
    bool is_possible = true;

    for (size_t i = 0; fitting->classes.count > 1 && i < domain->node_count; i++) {
        work_step();
        visit(occupants,
              domain->slots[i]); /* before the first class's victims are charged to their budgets */
    }
    VEC_EACH (class, fitting->classes) {
        is_possible = is_possible && (*class)->sample &&
                      (int64_t)domain->node_count * (*class)->count <= TABLE_LIMIT &&
                      share_out(occupants, domain, *class, pricing, shares);
        if (is_possible)
            settle_class(occupants, domain, *class, pricing, shares, victims);
    }
    free(shares);
    return is_possible;
}

double occupants_harm(struct occupants *occupants, struct pointers *victims)
{
    const struct fitting *fitting = occupants->fitting;
    bool strict = fitting->profile->strict_budgets;
    double harm = 0;

    if (occupants->purpose == TO_PREEMPT) {
        gang_add_fellow_victims(fitting->cluster, victims);
        harm = violation_cost * (double)budget_violations(fitting->cluster, victims, strict);
        if (strict && harm > 0)
            return INFINITY;
    }
    VEC_EACH (item, *victims) {
        const struct pod *victim = *item;
        if (occupants->purpose == TO_PREEMPT && victim->shape->priority >= fitting->priority)
            return INFINITY;
        harm += plain_cost(occupants, victim);
    }
    return harm;
}
