#include "plan/drain/gangs.h"

#include "engine/gang/gang.h"
#include "plan/drain/record.h"

static void note_stoppage(struct drain *drain, const struct map *lost)
{
    struct gang gang = gang_of(drain->cluster, lost->items[0].value);
    AUTO(pointers) pods = {0};

    MAP_EACH (entry, *lost)
        pointers_add(&pods, entry->value);
    VEC_SORT(pods, objects_compare);
    /* Volcano makes a group of one for every ordinary workload. */
    if (gang.problem || (gang.minimum == 1 && !gang.roles) || gang_lacking(drain->cluster, &gang) > 0 ||
        !gang_is_broken_without(drain->cluster, &gang, &pods))
        return;
    VEC_PUSH(drain->stoppages,
             (struct stoppage){.gang = gang_name(gang.key),
                               .pods = list_from(pods.items, pods.count),
                               .running = (int32_t)gang_pods(drain->cluster, &gang, STANDING_PLACED)->count,
                               .minimum = gang.minimum,
                               .wave = drain->wave_count});
    drain_warn(
        drain,
        "gang %s cannot run without the pods that it loses, so the whole job stops until they are replaced",
        gang_name(gang.key));
}

void drain_note_stoppages(struct drain *drain, size_t first_move)
{
    AUTO(whatif) as_it_was = whatif_begin(drain->cluster);
    AUTO(multimap) lost = {0};

    for (size_t i = first_move; i < drain->moves.count; i++) {
        const struct move *move = &drain->moves.items[i];
        if (pod_gang(move->pod) && !move->surged) {
            cluster_put(drain->cluster, move->pod);
            multimap_put(&lost, pod_gang(move->pod), NULL, move->pod);
        }
    }
    MAP_EACH (entry, lost.sets)
        note_stoppage(drain, multimap_get(&lost, entry->first, NULL));
}

void drain_suppose_group(struct drain *drain, const struct pod *replacement)
{
    struct gang gang = gang_of(drain->cluster, replacement);
    const struct gang_key *key = gang.key;

    if (!gang.problem || !(drain_unknown_kinds(drain) & GANG_KINDS & KIND_BIT(key->kind)))
        return;

    struct meta meta = {.kind = key->kind, .namespace = key->namespace, .name = key->name};
    struct pod_group group =
        gang.group ? *gang.group : (struct pod_group){.meta = meta_intern(&meta), .minimum = 1};
    if (key->part && !resources_find(group.parts, key->part))
        group.parts = resources_with(group.parts, key->part, 1);
    cluster_put(drain->cluster, pod_group_intern(&group));
}

static bool share_domain(const struct gang *gang, const struct node *a, const struct node *b)
{
    EACH (key, gang->required) {
        if (labels_find(a->meta->labels, key) != labels_find(b->meta->labels, key))
            return false;
    }
    return true;
}

/* Pods are evicted one at a time. A replacement that comes before the last has gone joins that one, and the
 * rest then have to join it. */
void drain_doubt_domain(struct drain *drain, const struct profile *profile, const struct pod *replacement,
                        const struct node *old_node, struct bitset allowed)
{
    struct cluster *cluster = drain->cluster;
    struct gang gang = gang_of(cluster, replacement);
    AUTO(arena) arena = {0};
    struct bitset home = bitset_new(&arena, allowed.word_count);
    struct decision_options at_home = {.among = &home, .preempt = true, .now_s = drain->options->now_s};
    struct random random = drain->random;
    AUTO(pointers) waiting = {0};
    bool one_fits = false;

    if (!gang.required)
        return;
    BITSET_EACH (slot, allowed)
        bitset_set(home, slot, share_domain(&gang, old_node, cluster->nodes.hosts[slot]->node));
    MAP_EACH (entry, *gang_pods(cluster, &gang, STANDING_WAITING))
        pointers_add(&waiting, entry->value);
    for (size_t i = 0; i < waiting.count && !one_fits; i++)
        one_fits = cluster_decide(cluster, profile, waiting.items[i], at_home, &random).host;
    if (!one_fits)
        return;

    at_home.preempt = false;
    AUTO(gang_plan) plan = gang_decide(cluster, profile, replacement, at_home, false, &random);
    if (plan.result == GANG_FITS && plan.placements.count == plan.waiting.count)
        return;
    drain_lacks(drain, ATOM("GangDomain"), ATOM("the order in which a gang's replacements are made"));
    drain_warn(
        drain,
        "the domain of gang %s has room for only some of its pods, and the rest would wait if one were "
        "replaced there before the last is evicted: cordon the domain's other nodes, or stop the job first",
        gang_name(gang.key));
}

bool gang_describe_tie(const struct cluster *cluster, const struct pod *pod, struct buffer *detail)
{
    struct gang gang = gang_of(cluster, pod);
    const struct node *anchor = gang.required ? gang_anchor(cluster, &gang) : NULL;
    AUTO(buffer) domain = {0};

    if (!anchor)
        return false;
    EACH (key, gang.required) {
        buffer_separate(&domain, ",");
        buffer_format(&domain, "%s=%s", key, atom_text(labels_get(anchor->meta->labels, key)));
    }
    buffer_format(detail, " It must stay in %s, where gang %s still has a pod on %s.", domain.data,
                  gang_name(gang.key), anchor->meta->name);
    return true;
}
