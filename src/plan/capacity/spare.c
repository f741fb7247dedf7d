#include "plan/capacity/spare.h"

#include "base/work.h"
#include "engine/holds.h"
#include "engine/owners.h"
#include "model/node_facts.h"
#include "plan/capacity/groups.h"

struct candidate_node {
    atom name;
    bool is_open;
    double load; /* the larger of the shares of its cpu and memory that pods would take elsewhere */
    size_t pods;
};

static bool must_move(const struct pod *pod)
{
    return !pod_is_daemon(pod) && !pod_is_mirror(pod) && !pod->meta->deletion_s;
}

static struct candidate_node weigh(const struct host *host)
{
    struct candidate_node candidate = {host->name, host->node->ready && !host->node->cordoned, 0, 0};
    double cpu = 0, memory = 0;

    VEC_EACH (item, host->pods) {
        const struct pod *pod = *item;
        if (!must_move(pod))
            continue;
        cpu += (double)shape_amount(pod->shape, RESOURCE_CPU);
        memory += (double)shape_amount(pod->shape, RESOURCE_MEMORY);
        candidate.pods++;
    }
    candidate.load = MAX(cpu / (double)MAX(host_allocatable(host, RESOURCE_CPU), 1),
                         memory / (double)MAX(host_allocatable(host, RESOURCE_MEMORY), 1));
    return candidate;
}

/* Nodes that take no pods cost the others no room by going. */
static int compare_candidates(const void *a, const void *b)
{
    const struct candidate_node *first = a, *second = b;
    int order = COMPARE(first->is_open, second->is_open);

    order = order ? order : COMPARE(first->load, second->load);
    order = order ? order : COMPARE(first->pods, second->pods);
    return order ? order : atom_compare(first->name, second->name);
}

static void keep(struct spare *spare, atom name, struct kept_node why)
{
    kept_map_put(&spare->kept, name, NULL, kept_node_intern(&why));
}

static struct kept_node blocked_by(const struct blocker *blocker)
{
    return (struct kept_node){blocker->undecided ? ATOM("NotKnown")
                                                 : atom_from(blocker_names[blocker->reason]),
                              blocker->pod ? object_name(blocker->pod) : NULL, blocker->detail};
}

static struct kept_node in_doubt(const struct drain *drain)
{
    return (struct kept_node){.reason = ATOM("NotKnown"),
                              .detail = atom_format("its drain is not known to be safe, for want of %s",
                                                    (atom)drain->unknown.items[0].value)};
}

/* A pod that only its own node can run would be lost with it. */
static enum fate judge(void *context, const struct pod *pod, struct blocker *blocker)
{
    const struct drain *drain = context;
    enum fate fate = drain_judge(drain->cluster, drain->options, pod, blocker);

    if (fate != FATE_RETURNS)
        return fate;
    blocker->reason = BLOCKER_RETURNS_TO_NODE;
    blocker->detail = ATOM("it is made again only on this node");
    return FATE_BLOCKS;
}

static struct drain_options drain_options_for(const struct setting *setting, struct spare_options options)
{
    return (struct drain_options){.config = &setting->config,
                                  .unknown_kinds = setting->unknown_kinds,
                                  .seed = options.seed,
                                  .now_s = setting->now_s,
                                  .ignore_daemon_sets = true,
                                  .delete_empty_dir_data = options.delete_empty_dir_data,
                                  .no_preemption = true,
                                  .judge = judge};
}

/* If it can be emptied, it stays so. */
static bool try_emptying(struct cluster *cluster, struct drain_options options, struct spare *spare,
                         atom name)
{
    AUTO(whatif) whatif = whatif_begin(cluster);
    AUTO(drain) drain = drain_begin(cluster, &options);

    options.context = &drain;
    if (node_is_control_plane(cluster_host(cluster, name)->node)) {
        keep(spare, name, (struct kept_node){ATOM("ControlPlane"), NULL, ATOM("it runs the control plane")});
    } else if (!drain_empty(&drain, list_with(NULL, name))) {
        keep(spare, name, blocked_by(&drain.blockers.items[0]));
    } else if (drain.unknown.count > 0) {
        keep(spare, name, in_doubt(&drain));
    } else {
        whatif_keep(&whatif);
        return true;
    }
    return false;
}

static void empty_one_by_one(struct setting *setting, struct spare_options given, struct spare *spare)
{
    struct cluster *cluster = setting->cluster;
    AUTO(whatif) whatif = whatif_begin(cluster);
    AUTO(arena) arena = {0};
    AUTO(drain_memory) memory = drain_memory_begin();
    struct bitset staying = ready_nodes(cluster, &arena);
    struct drain_options options = drain_options_for(setting, given);
    VEC(struct candidate_node) candidates = {0};
    AUTO(work) work = work_begin("looking for spare nodes");

    options.among = &staying;
    options.memory = &memory;
    holds_seal(cluster, NULL, false);
    BITSET_EACH (slot, cluster->nodes.present)
        VEC_PUSH(candidates, weigh(cluster->nodes.hosts[slot]));
    VEC_SORT(candidates, compare_candidates);
    VEC_EACH (candidate, candidates) {
        work_count((size_t)(candidate - candidates.items), candidates.count, "nodes");
        if (try_emptying(cluster, options, spare, candidate->name)) {
            pointers_add(&spare->names, value_retain(candidate->name));
            bitset_set(staying, cluster_host(cluster, candidate->name)->slot, false);
        }
        value_sweep();
    }
    VEC_FREE(candidates);
}

/* Gives up the fullest of the nodes that block, until `pods` fewer have to move. Their room may do for the
 * rest. If none of them blocks, any will do. */
static void give_up(const struct drain *drain, struct spare *spare, size_t pods)
{
    AUTO(map) blockers = {0};
    AUTO(map) moving = {0};
    bool any_blocks = false;
    size_t left = 0;

    VEC_EACH (move, drain->moves)
        map_add(&moving, move->pod->node_name, NULL, 1);
    VEC_EACH (blocker, drain->blockers) {
        map_put(&blockers, blocker->node, NULL, blocker);
        map_add(&moving, blocker->node, NULL, 1);
    }
    VEC_EACH (name, spare->names)
        any_blocks |= map_get(&blockers, *name, NULL) != NULL;
    for (size_t i = spare->names.count; i-- > 0 && pods > 0;) {
        atom name = spare->names.items[i];
        const struct blocker *blocker = any_blocks ? map_get(&blockers, name, NULL) : drain->blockers.items;
        if (any_blocks && !blocker)
            continue;
        keep(spare, name, drain->blockers.count > 0 ? blocked_by(blocker) : in_doubt(drain));
        pods -= MIN(pods, (size_t)MAX(map_count_of(&moving, name, NULL), 1));
    }
    VEC_EACH (name, spare->names) {
        if (kept_map_get(&spare->kept, *name, NULL))
            value_release(*name);
        else
            spare->names.items[left++] = *name;
    }
    spare->names.count = left;
}

static bool confirm_once(struct setting *setting, struct spare_options given, struct spare *spare,
                         unsigned failures)
{
    AUTO(whatif) whatif = whatif_begin(setting->cluster);
    struct drain_options options = drain_options_for(setting, given);
    AUTO(drain) drain = drain_begin(setting->cluster, &options);

    options.context = &drain;
    if (drain_plan(&drain, spare_names(spare)) && drain.unknown.count == 0) {
        spare->moves = drain.moves.count;
        warnings_add_keys(&setting->warnings, &drain.warnings);
        return true;
    }
    /* Twice as many each time, so that few plans are made. */
    give_up(&drain, spare, MAX(drain.blockers.count, 1) << MIN(failures, 32));
    return false;
}

void spare_confirm(struct setting *setting, struct spare_options options, struct spare *spare)
{
    spare->moves = 0;
    for (unsigned failures = 0; spare->names.count > 0 && !confirm_once(setting, options, spare, failures);
         failures++)
        value_sweep();
}

struct spare spare_find(struct setting *setting, struct spare_options options)
{
    struct spare spare = {0};

    empty_one_by_one(setting, options, &spare);
    spare_confirm(setting, options, &spare);
    return spare;
}

atom_list spare_names(const struct spare *spare)
{
    struct pointers sorted = {0};

    VEC_EACH (name, spare->names)
        pointers_add(&sorted, *name);
    VEC_SORT(sorted, atoms_compare);
    return pointers_to_list(&sorted);
}

void spare_free(struct spare *spare)
{
    pointers_release(&spare->names);
    kept_map_free(&spare->kept);
}
