#include "plan/scale/reach.h"

#include "engine/attempt.h"
#include "plan/replacement.h"
#include "plan/scale/demand.h"
#include "plan/scale/wide_rules.h"

struct inquiry {
    struct scale_planner *planner;
    const struct places *places;
    struct arena *arena;
    struct map first_of_kind; /* cargo, by kind */
    struct map sentries;      /* by place: the name of the node that keeps the pods given to its domain */
    struct map chosen;        /* by place: how often its domain was */
};

static void inquiry_free(struct inquiry *inquiry)
{
    map_free(&inquiry->first_of_kind);
    map_free(&inquiry->sentries);
    map_free(&inquiry->chosen);
}

static void keep_top_priority(const struct places *places, struct bitset fits)
{
    int64_t top = INT64_MIN;

    BITSET_EACH (i, fits) {
        if (places->items[i].tenure == TENURE_FOR_SALE)
            top = MAX(top, places->items[i].supply->priority);
    }
    BITSET_EACH (i, fits) {
        if (places->items[i].tenure == TENURE_FOR_SALE && places->items[i].supply->priority < top)
            bitset_set(fits, i, false);
    }
}

static struct bitset ask_engine(const struct inquiry *inquiry, const struct pod *pod)
{
    const struct scale_options *options = inquiry->planner->options;
    const struct places *places = inquiry->places;
    struct bitset fits = bitset_new(inquiry->arena, places->count / 64 + 1);
    AUTO(attempt) attempt = attempt_begin(
        inquiry->planner->cluster, config_profile_or_first(options->config, pod->shape->scheduler_name), pod);

    attempt_only(&attempt, places->items[0].host);
    VEC_EACH (place, *places)
        bitset_set(attempt.among, place->host->slot, true);
    if (!attempt_filter(&attempt))
        return fits;
    for (size_t i = 0; i < places->count; i++)
        bitset_set(fits, i, bitset_has(attempt.fits, places->items[i].host->slot));
    if (options->expander_count > 0 && options->expanders[0] == EXPANDER_PRIORITY)
        keep_top_priority(places, fits);
    return fits;
}

/* Room that is paid for comes first, and among equals each has its turn. */
static double dearness(const struct inquiry *inquiry, const struct place *place)
{
    double turns = 1e-7 * (double)map_count_of(&inquiry->chosen, place, NULL);

    return place->tenure == TENURE_FOR_SALE
               ? place->price /
                     scale_bulk(resources_get(place->supply->room, RESOURCE_CPU),
                                resources_get(place->supply->room, RESOURCE_MEMORY)) *
                     (1 + turns)
               : turns - 1;
}

/* A place in the domain that the pod is given, or NULL if it fits none. */
static const struct place *choose_domain(const struct inquiry *inquiry, const struct cargo *cargo,
                                         atom_list keys, struct bitset fits)
{
    const struct place *places = inquiry->places->items, *best = NULL;
    double least = 0;

    BITSET_EACH (i, fits) {
        if (cargo->home != PACK_NONE &&
            share_domain(keys, places[cargo->home].host->node, places[i].host->node))
            return &places[i];
        double price = dearness(inquiry, &places[i]);
        if (!best || price < least) {
            best = &places[i];
            least = price;
        }
    }
    return best;
}

/* A copy of the place's node. On the place itself, a pod would take room and keep its like away. */
static atom sentry_of(struct inquiry *inquiry, const struct place *place)
{
    atom name = map_get(&inquiry->sentries, place, NULL);

    if (!name) {
        name = atom_format("%s/sentry", place->host->name);

        struct meta meta = {.kind = KIND_NODE,
                            .name = name,
                            .labels = labels_with(place->host->node->meta->labels, LABEL_HOSTNAME, name)};
        cluster_put(
            inquiry->planner->cluster,
            node_intern(&(struct node){.meta = meta_intern(&meta), .taints = place->host->node->taints}));
        map_put(&inquiry->sentries, place, NULL, name);
    }
    return name;
}

static void settle_in_domain(struct inquiry *inquiry, struct cargo *cargo, atom_list keys)
{
    const struct place *chosen = choose_domain(inquiry, cargo, keys, cargo->places);
    AUTO(pointers) parts = {0};

    pointers_add(&parts, cargo->kind);
    EACH (key, keys)
        pointers_add(&parts, chosen ? labels_find(chosen->host->node->meta->labels, key) : NULL);
    cargo->kind = list_from(parts.items, parts.count);
    if (!chosen) {
        cluster_put(inquiry->planner->cluster, cargo->pod);
        return;
    }
    BITSET_EACH (i, cargo->places)
        bitset_set(cargo->places, i,
                   share_domain(keys, chosen->host->node, inquiry->places->items[i].host->node));
    map_add(&inquiry->chosen, chosen, NULL, 1);
    cluster_put(inquiry->planner->cluster, pod_on_node(cargo->arrival, sentry_of(inquiry, chosen)));
}

static void find_reach(struct inquiry *inquiry, struct cargo *cargo)
{
    struct cluster *cluster = inquiry->planner->cluster;
    const struct pod *pod = cargo->pod;
    AUTO(warnings) ignored = {0}; /* the drain that checks the moves gives them */

    cargo->kind = likeness_key(cluster, pod);

    const struct cargo *like = map_get(&inquiry->first_of_kind, cargo->kind, NULL);
    if (like) {
        cargo->arrival = like->arrival;
        cargo->places = like->places;
        return;
    }
    cargo->arrival = pod->node_name && pod->meta->controller ? replacement_make(cluster, pod, &ignored)
                                                             : pod_on_node(pod, NULL);

    atom_list keys = wide_keys_of(inquiry->planner->options, cargo->arrival);
    keys = pod->node_name ? wide_keys_with_followers(cluster, pod, keys) : keys;

    bool is_in_own_way = pod->node_name && (keys || pod->shape->mounts);
    if (is_in_own_way)
        cluster_remove(cluster, pod);
    cargo->places = ask_engine(inquiry, cargo->arrival);
    if (keys)
        settle_in_domain(inquiry, cargo, keys);
    else if (is_in_own_way)
        cluster_put(cluster, pod);
    else
        map_put(&inquiry->first_of_kind, cargo->kind, NULL, cargo);
}

void cargo_find_reach(struct scale_planner *planner, struct places *places, struct cargoes *cargo,
                      struct arena *arena)
{
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    AUTO(inquiry) inquiry = {.planner = planner, .places = places, .arena = arena};
    size_t imagined = planner->imagined.count;

    VEC_EACH (place, *places) {
        if (place->tenure == TENURE_FOR_SALE)
            place->host = supply_add_node(planner, place->supply, false);
    }
    VEC_EACH (each, *cargo)
        find_reach(&inquiry, each);
    VEC_EACH (place, *places) {
        if (place->tenure == TENURE_FOR_SALE)
            place->host = NULL;
    }
    supply_forget_nodes(planner, imagined);
}
