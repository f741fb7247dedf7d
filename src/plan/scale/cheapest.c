#include "plan/scale/cheapest.h"

#include "engine/pod_devices.h"
#include "plan/scale/consignments.h"
#include "plan/scale/demand.h"
#include "plan/scale/packing.h"
#include "plan/scale/stowage.h"
#include "plan/scale/wide_rules.h"

enum {
    ROUND_LIMIT = 4,
    FEW_REPLICAS = 16, /* that may well have a node each */

    /* Buying group by group knows rules that the search does not, so it is tried too: always for a few pods,
     * and for more if the search has left some out. */
    FEW_PODS = 64,
    MANY_PODS = 2000,
};

#define WORK_FOR_EACH_POD INT64_C(100000)
#define WORK_LIMIT INT64_C(300000000)

bool scale_buys_by_price(const struct scale_options *options)
{
    size_t first = options->expander_count > 1 && options->expanders[0] == EXPANDER_PRIORITY;

    return options->expander_count > 0 && options->expanders[first] == EXPANDER_PRICE;
}

/* The others are left to be packed by the engine alone, which is exact but less thrifty. */
static bool suits_search(const struct scale_planner *planner, const struct demand *demand, intptr_t replicas)
{
    EACH (term, demand->pod->shape->affinity) {
        if (term->key == LABEL_HOSTNAME)
            return false;
    }
    EACH (spread, spreads_of(planner->options, demand->pod)) {
        if (spread->hard && spread->key == LABEL_HOSTNAME && replicas > FEW_REPLICAS)
            return false;
    }
    return !pod_uses_devices(planner->cluster, demand->pod);
}

static void take_on_cargo(struct stowage *stowage)
{
    const struct scale_planner *planner = stowage->planner;
    AUTO(map) replicas = {0};

    VEC_EACH (demand, planner->demands)
        map_add(&replicas, demand->pod->shape, demand->pod->meta->controller, 1);
    VEC_EACH (demand, planner->demands) {
        const struct pod *pod = demand->pod;
        if (!demand->node_name &&
            suits_search(planner, demand, map_count_of(&replicas, pod->shape, pod->meta->controller)))
            VEC_PUSH(stowage->cargo, (struct cargo){.pod = pod, .home = PACK_NONE, .tag = demand});
    }
}

static void seat_as_stowed(const struct stowage *stowage)
{
    struct scale_planner *planner = stowage->planner;
    uint64_t before;

    do {
        before = planner->changes;
        VEC_EACH (cargo, stowage->cargo) {
            struct demand *demand = cargo->tag;
            if (!demand->node_name && cargo->load != PACK_NONE && stowage->loads.items[cargo->load].host &&
                stowage_can_steer(planner, demand->pod))
                demand_place_on(planner, demand, stowage->loads.items[cargo->load].host);
        }
    } while (planner->interdependent && planner->changes != before);
}

/* Buys the loads that have a place, and seats the pods. If a node is left without any, its load loses its
 * place and nothing else has changed. Returns whether none is. */
static bool try_loads(struct stowage *stowage)
{
    struct scale_planner *planner = stowage->planner;
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    AUTO(demands) before = demands_copy(&planner->demands);
    AUTO(map) used = {0};
    size_t first = planner->imagined.count;
    bool all_used = true;

    VEC_EACH (load, stowage->loads) {
        struct supply *supply = load->place == PACK_NONE ? NULL : stowage->places.items[load->place].supply;
        load->host =
            supply && !supply_ceiling(planner, supply) ? supply_add_node(planner, supply, false) : NULL;
    }
    seat_as_stowed(stowage);
    demands_place_on_ready_nodes(planner, NULL);
    VEC_EACH (demand, planner->demands)
        map_put(&used, demand->node_name, NULL, demand);
    VEC_EACH (load, stowage->loads) {
        if (load->host && map_get(&used, load->host->name, NULL))
            continue;
        all_used &= !load->host;
        load->place = PACK_NONE;
    }
    if (all_used) {
        whatif_keep(&whatif);
        return true;
    }
    demands_restore(&planner->demands, &before);
    supply_forget_nodes(planner, first);
    return false;
}

/* Returns whether it bought anything. */
static bool buy_round(struct scale_planner *planner)
{
    AUTO(stowage) stowage = {.planner = planner};
    int64_t before = planner->bought;

    VEC_EACH (supply, planner->supplies) {
        if (stowage_may_buy(planner, supply))
            stowage_offer(&stowage, supply);
    }
    take_on_cargo(&stowage);
    stowage.work_limit = MIN(WORK_LIMIT, WORK_FOR_EACH_POD * (int64_t)(stowage.cargo.count + FEW_PODS));
    stowage_search(&stowage);
    while (stowage.loads.count > 0 && !try_loads(&stowage))
        continue;
    return planner->bought > before;
}

static void buy_by_search(struct scale_planner *planner)
{
    for (int round = 0; round < ROUND_LIMIT && buy_round(planner); round++)
        packing_fill(planner);
    packing_buy(planner);
}

/* What a way of buying comes to. */
struct outcome {
    VEC(int32_t) left_out; /* their priorities, the highest first */
    size_t doubtful;       /* nodes without a price, or of a group that has failed */
    double price;
};

static void outcome_free(struct outcome *outcome)
{
    VEC_FREE(outcome->left_out);
}

static struct outcome outcome_since(const struct scale_planner *planner, size_t first)
{
    struct outcome outcome = {0};

    VEC_EACH (demand, planner->demands) {
        if (!demand->node_name)
            VEC_PUSH(outcome.left_out, demand->pod->shape->priority);
    }
    for (size_t i = first; i < planner->imagined.count; i++) {
        const struct supply *supply = planner->imagined.items[i].supply;
        outcome.doubtful += supply->plan->price == 0 || supply->last_resort;
        outcome.price += supply->plan->price;
    }
    return outcome;
}

static bool is_better(const struct outcome *a, const struct outcome *b)
{
    int order = 0;

    for (size_t i = 0; !order && i < MIN(a->left_out.count, b->left_out.count); i++)
        order = COMPARE(a->left_out.items[i], b->left_out.items[i]);
    order = order ? order : COMPARE(a->left_out.count, b->left_out.count);
    order = order ? order : COMPARE(a->doubtful, b->doubtful);
    return order ? order < 0 : a->price < b->price * (1 - 1e-9);
}

/* Purchases that can be taken back. */
struct purchasing {
    struct scale_planner *planner;
    struct whatif whatif;
    struct demands demands;
    size_t first;
    struct random random;
};

static void take_back(struct purchasing *purchasing)
{
    struct scale_planner *planner = purchasing->planner;

    supply_forget_nodes(planner, purchasing->first);
    whatif_free(&purchasing->whatif);
    purchasing->whatif = whatif_begin(planner->cluster);
    demands_restore(&planner->demands, &purchasing->demands);
    *planner->request->random = purchasing->random;
}

/* Purchases that can be made again without the search that found them. */
struct receipt {
    struct pointers supplies; /* one for each node */
    struct changes changes;
    struct demands demands;
    struct random random;
};

static void receipt_free(struct receipt *receipt)
{
    pointers_free(&receipt->supplies);
    VEC_FREE(receipt->changes);
    demands_free(&receipt->demands);
}

static struct receipt receipt_of(const struct purchasing *purchasing)
{
    const struct scale_planner *planner = purchasing->planner;
    struct receipt receipt = {.changes = whatif_changes(&purchasing->whatif),
                              .demands = demands_copy(&planner->demands),
                              .random = *planner->request->random};

    for (size_t i = purchasing->first; i < planner->imagined.count; i++)
        pointers_add(&receipt.supplies, planner->imagined.items[i].supply);
    return receipt;
}

static void buy_again(struct scale_planner *planner, const struct receipt *receipt)
{
    VEC_EACH (supply, receipt->supplies)
        supply_add_node(planner, (struct supply *)*supply, false);
    cluster_redo(planner->cluster, &receipt->changes);
    demands_restore(&planner->demands, &receipt->demands);
    *planner->request->random = receipt->random;
    planner->changes++;
}

static void buy_the_better_way(struct scale_planner *planner, size_t waiting)
{
    struct purchasing purchasing = {planner, whatif_begin(planner->cluster), demands_copy(&planner->demands),
                                    planner->imagined.count, *planner->request->random};

    buy_by_search(planner);

    AUTO(outcome) searched = outcome_since(planner, purchasing.first);
    if (planner->imagined.count > purchasing.first &&
        waiting <= (searched.left_out.count > 0 ? MANY_PODS : FEW_PODS) &&
        (planner->request->holds_kept || searched.left_out.count > 0)) {
        AUTO(receipt) receipt = receipt_of(&purchasing);

        take_back(&purchasing);
        packing_buy(planner);

        AUTO(outcome) plain = outcome_since(planner, purchasing.first);
        if (!is_better(&plain, &searched)) {
            take_back(&purchasing);
            buy_again(planner, &receipt);
        }
    }
    whatif_keep(&purchasing.whatif);
    demands_free(&purchasing.demands);
}

void cheapest_buy(struct scale_planner *planner)
{
    size_t waiting = 0;

    consignments_follow(planner);
    demands_place_as_meant(planner);
    packing_fill(planner);
    VEC_EACH (demand, planner->demands)
        waiting += !demand->node_name;
    if (waiting > 0 && !planner->plan->halted)
        buy_the_better_way(planner, waiting);
}
