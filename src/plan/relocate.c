#include "plan/relocate.h"

#include "engine/owners.h"
#include "engine/pod_devices.h"
#include "plan/admission/admission.h"
#include "plan/forfeit.h"
#include "plan/workloads/workloads.h"

void relocate_remove(struct cluster *cluster, const struct pod *pod)
{
    cluster_remove(cluster, pod);
    pod_release_claims(cluster, pod);
}

// NOLINTNEXTLINE(misc-no-recursion): each victim has a lower priority than the last
bool relocate(const struct relocator *relocator, struct displaced *displaced)
{
    struct decision decision = relocator->decide(relocator->context, displaced);
    AUTO(exodus) exodus = {0};

    EACH (victim, decision.victims) {
        exodus_add(&exodus, relocator->cluster, victim);
        relocate_remove(relocator->cluster, victim);
    }
    if (decision.victims && displaced->profile->preempts_for_devices)
        host_release_abandoned_claims(relocator->cluster, decision.host);
    if (decision.host)
        displaced->pod = cluster_place(relocator->cluster, displaced->profile, displaced->pod, decision.host);
    relocator->settled(relocator->context, displaced, &decision);
    EACH (victim, decision.victims) {
        struct displaced next = {.original = victim, .preemptor = displaced};
        relocator->preempted(
            relocator->context, &next,
            replacement_foresee(relocator->cluster, &exodus, victim, relocator->unknown_kinds));
        if (next.pod)
            relocate(relocator, &next);
    }
    return decision.host != NULL;
}

static void find_pending_daemons(const struct cluster *cluster, LIST(node) nodes,
                                 struct casualties *casualties)
{
    AUTO(map) by_name = {0};

    EACH (node, nodes)
        map_put(&by_name, node->meta->name, NULL, node);
    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        if (pod->node_name || pod_is_finished(pod) || !pod_is_daemon(pod))
            continue;
        const struct node *node = map_get(&by_name, daemon_node(pod), NULL);
        if (node)
            VEC_PUSH(*casualties, (struct casualty){.pod = pod, .node = node});
    }
}

static void remove_node(struct cluster *cluster, const struct node *node)
{
    const struct host *host = cluster_host(cluster, node->meta->name);

    while (host->nominees.count > 0)
        cluster_put(cluster, pod_nominated(host->nominees.items[host->nominees.count - 1], NULL));
    cluster_remove(cluster, node);
}

struct casualties relocate_lose_nodes(struct cluster *cluster, struct node_loss loss)
{
    struct casualties casualties = {0};
    AUTO(exodus) exodus = {0};

    EACH (node, loss.nodes) {
        VEC_EACH (pod, cluster_host(cluster, node->meta->name)->pods)
            VEC_PUSH(casualties, (struct casualty){.pod = *pod, .node = node});
    }
    if (loss.pending_daemons_too)
        find_pending_daemons(cluster, loss.nodes, &casualties);
    VEC_SORT(casualties, objects_compare); /* a casualty starts with its pod */
    VEC_EACH (casualty, casualties)
        exodus_add(&exodus, cluster, casualty->pod);
    VEC_EACH (casualty, casualties)
        casualty->replacement = replacement_foresee(cluster, &exodus, casualty->pod, loss.unknown_kinds);
    VEC_EACH (casualty, casualties) {
        if (replacement_can_move(casualty->replacement)) {
            casualty->successor =
                admission_judge_pod(cluster, replacement_make(cluster, casualty->pod, loss.warnings));
            cluster_put(cluster, casualty->successor);
        } else {
            relocate_remove(cluster, casualty->pod);
        }
        if (casualty->replacement.why)
            forfeit_fail_job(cluster, casualty->pod);
    }
    EACH (node, loss.nodes)
        remove_node(cluster, node);
    return casualties;
}

void casualties_free(struct casualties *casualties)
{
    VEC_FREE(*casualties);
}
