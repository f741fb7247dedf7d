/* The other plans that hold room on the nodes that a drain or a roll is about to take. */
#include "plan/drain/drain.h"

#include "engine/holds.h"

struct drain_options drain_options_of_another(const struct drain_options *own)
{
    return (struct drain_options){.config = own->config,
                                  .seed = own->seed,
                                  .now_s = own->now_s,
                                  .force = true,
                                  .ignore_daemon_sets = true,
                                  .delete_empty_dir_data = true,
                                  .disable_eviction = true,
                                  .no_preemption = true};
}

/* The nodes whose plans hold room on `nodes`. */
static atom_list find_rivals(const struct cluster *cluster, atom_list nodes)
{
    struct pointers sources = {0};

    EACH (name, nodes) {
        VEC_EACH (item, *hold_index_on(&cluster->holds, name)) {
            const struct held *held = *item;

            if (held->left > 0 && held->owner != HOLD_FOR_GANG && held->owner != HOLD_FOR_REBALANCE &&
                !list_has(nodes, held->source) && !pointers_has(&sources, held->source))
                pointers_add(&sources, held->source);
        }
    }
    return pointers_to_list(&sources);
}

/* A pod that is terminating needs its room too, if its replacement has yet to be made. */
static enum fate judge_rivals_pod(void *cluster, const struct pod *pod, struct blocker *blocker)
{
    const struct drain_options options = drain_options_of_another(&(struct drain_options){0});

    if (pod->meta->deletion_s && controller_kind(pod->meta) == KIND_STATEFUL_SET)
        return FATE_MOVES;
    return drain_judge(cluster, &options, pod, blocker);
}

bool drain_starves_rival(struct cluster *cluster, const struct drain_options *own, atom_list nodes,
                         struct blocker *starved)
{
    atom_list rivals = find_rivals(cluster, nodes);
    struct drain_options options = drain_options_of_another(own);

    if (!rivals)
        return false;
    AUTO(whatif) whatif = whatif_begin(cluster);
    AUTO(drain) drain = drain_begin(cluster, &options);
    options.judge = judge_rivals_pod;
    options.context = cluster;
    holds_seal(cluster, rivals, false);
    EACH (name, nodes)
        cluster_put(cluster, node_with_cordon(cluster_host(cluster, name)->node));
    drain_empty(&drain, rivals);
    VEC_EACH (blocker, drain.blockers) {
        if (blocker->reason != BLOCKER_NO_ROOM)
            continue;
        *starved = (struct blocker){
            .pod = blocker->pod,
            .node = blocker->node,
            .reason = BLOCKER_NO_ROOM,
            .remedy = REMEDY_AWAIT_RIVAL,
            .detail = atom_format(
                "node %s is being emptied, and this would take the room that is held for the pod: %s",
                blocker->node, blocker->detail)};
        return true;
    }
    return false;
}

bool drain_plan(struct drain *drain, atom_list node_names)
{
    struct blocker starved;
    bool starves = drain_starves_rival(drain->cluster, drain->options, node_names, &starved);

    if (starves)
        VEC_PUSH(drain->blockers, starved);
    holds_seal(drain->cluster, node_names, false);
    return drain_empty(drain, node_names) && !starves;
}
