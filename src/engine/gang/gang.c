#include "engine/gang/gang.h"

#include "engine/gang/clearing.h"
#include "engine/gang/search.h"
#include "engine/holds.h"

enum { NEAREST_DOMAINS_TRIED = 8 };

static bool is_gated(const struct profile *profile, const struct pod *pod)
{
    return pod->shape->gates && profile_runs(profile, POINT_PRE_ENQUEUE, PLUGIN_SCHEDULING_GATES);
}

/* Its pods that this profile may place now. */
static struct pointers find_waiting(const struct cluster *cluster, const struct profile *profile,
                                    const struct gang *gang, atom scheduler_name)
{
    struct pointers waiting = {0};

    MAP_EACH (entry, *gang_pods(cluster, gang, STANDING_WAITING)) {
        const struct pod *pod = entry->value;
        if (!is_gated(profile, pod) && !pod_refused(pod) && pod->shape->scheduler_name == scheduler_name)
            pointers_add(&waiting, pod);
    }
    return waiting;
}

/* A pod that was made after another had started is a replacement. */
static bool has_run(const struct cluster *cluster, const struct gang_plan *plan)
{
    const struct map *placed = gang_pods(cluster, &plan->gang, STANDING_PLACED);
    int64_t started_s = INT64_MAX;

    MAP_EACH (entry, *placed) {
        const struct pod *pod = entry->value;
        started_s = pod->started_s ? MIN(started_s, pod->started_s) : started_s;
    }
    VEC_EACH (pod, plan->waiting) {
        if (started_s < INT64_MAX && (!meta_of(*pod)->created_s || meta_of(*pod)->created_s > started_s))
            return true;
    }
    return placed->count > 0 && (int64_t)plan->waiting.count < plan->needed;
}

/* Why the pods that wait are too few, or NULL. */
static atom find_shortage(const struct cluster *cluster, const struct gang_plan *plan)
{
    size_t others = gang_pods(cluster, &plan->gang, STANDING_WAITING)->count - plan->waiting.count;
    const char *aside =
        others > 0 ? atom_format("; %zu more are gated, refused or another scheduler's", others) : "";

    if ((int64_t)plan->waiting.count < plan->needed)
        return atom_format("it needs %d pods, and has %zu%s", plan->needed, plan->waiting.count, aside);
    EACH (role, plan->gang.roles) {
        int32_t needed = gang_lacking_in(cluster, &plan->gang, role), found = 0;

        VEC_EACH (pod, plan->waiting)
            found += gang_role(meta_of(*pod)) == role->name;
        if (found < needed)
            return atom_format("it needs %d pods of role %s, and has %d%s", needed, role->name, found, aside);
    }
    return NULL;
}

static bool search_levels(struct fitting *fitting, const struct levels *levels, struct deficit *deficit)
{
    struct bitset nodes = bitset_copy(&fitting->arena, fitting->nodes);

    for (size_t depth = levels->narrowest + 1; depth-- > levels->widest;) {
        const struct level *level = &levels->by_depth[depth];

        for (size_t i = 0; i < level->count; i++) {
            const struct gang_domain *domain = level->domains[i];
            if (domain->most < deficit->total || domain->placed < level->domains[0]->placed ||
                domain_shortfall(fitting, levels, domain))
                continue;
            if (domain_fewest_parts(levels, domain, deficit->total, nodes) &&
                search_nodes(fitting, nodes, deficit))
                return true;
            domain_nodes(domain, nodes);
            if (search_nodes(fitting, nodes, deficit))
                return true;
        }
    }
    return false;
}

/* All its pods if they fit, since the surplus can later go only where the others are. */
static bool place(struct fitting *fitting, const struct levels *levels, struct gang_plan *plan)
{
    AUTO(whatif) whatif = whatif_begin(fitting->cluster);
    AUTO(deficit) minimum = deficit_of_gang(fitting->cluster, fitting->gang);
    struct deficit everyone = {.total = (int32_t)fitting->members.count};

    if (!(everyone.total > minimum.total && search_levels(fitting, levels, &everyone)) &&
        !search_levels(fitting, levels, &minimum))
        return false;
    VEC_EACH (member, fitting->placed)
        VEC_PUSH(plan->placements, (struct placement){fitting->profile, (*member)->pod, (*member)->host});
    search_forget(fitting);
    return true;
}

static LIST(node) nodes_in(const struct cluster *cluster, struct bitset nodes)
{
    struct pointers found = {0};

    BITSET_EACH (slot, nodes)
        pointers_add(&found, cluster->nodes.hosts[slot]->node);
    return pointers_to_list(&found);
}

static LIST(pod) pods_placed(const struct fitting *fitting)
{
    struct pointers pods = {0};

    VEC_EACH (member, fitting->placed)
        pointers_add(&pods, pod_on_node((*member)->unnominated, (*member)->host->name));
    return pointers_to_list(&pods);
}

/* Notes how far it gets on these nodes if that is the furthest yet, and what stops the next pod. */
static void measure_miss(struct fitting *fitting, struct bitset nodes, atom name, bool explain,
                         struct gang_plan *plan)
{
    AUTO(whatif) whatif = whatif_begin(fitting->cluster);
    AUTO(deficit) deficit = deficit_of_gang(fitting->cluster, fitting->gang);
    const struct gang_member *left_out = search_as_far_as_possible(fitting, nodes, &deficit);
    int32_t fitted = (int32_t)fitting->placed.count;
    AUTO(buffer) lack = {0};

    LIST(pod) fitted_pods = explain ? pods_placed(fitting) : NULL;
    search_forget(fitting);
    if (!left_out)
        return;

    AUTO(attempt) attempt = attempt_begin(fitting->cluster, fitting->profile, left_out->unnominated);
    bitset_intersect(attempt.among, nodes);
    attempt_filter(&attempt);
    plan->rejectors |= attempt.rejectors;
    if (plan->left_out && fitted <= plan->fitted)
        return;
    attempt_describe_obstacle(&attempt, &lack);
    if (lack.length > 0)
        buffer_add(&lack, ". ");
    attempt_describe_failure(&attempt, &lack);
    plan->fitted = fitted;
    plan->fitted_pods = fitted_pods;
    plan->left_out = left_out->pod;
    plan->stale_claim = attempt.stale_claim;
    plan->domain = name;
    plan->domain_nodes = explain ? nodes_in(fitting->cluster, nodes) : NULL;
    plan->message =
        atom_format("%d of %d fit%s%s. For the next, %s: %s", fitted, plan->needed,
                    name ? ", at best in " : "", atom_text(name), left_out->pod->meta->name, lack.data);
}

/* That of the roomiest domain that has one. */
static atom find_shortfall(struct fitting *fitting, const struct levels *levels)
{
    const struct level *level = &levels->by_depth[levels->widest];
    int64_t most_room = -1;
    atom found = NULL;

    for (size_t i = 0; i < level->count; i++) {
        const struct gang_domain *domain = level->domains[i];
        atom shortfall = domain->tightness > most_room ? domain_shortfall(fitting, levels, domain) : NULL;

        if (shortfall) {
            found = shortfall;
            most_room = domain->tightness;
        }
    }
    return found;
}

static void find_nearest(struct fitting *fitting, const struct levels *levels, bool explain,
                         struct gang_plan *plan)
{
    const struct level *level = &levels->by_depth[levels->widest];
    struct bitset nodes = bitset_copy(&fitting->arena, fitting->nodes);

    for (size_t i = 0; i < MIN(level->count, NEAREST_DOMAINS_TRIED); i++) {
        if (plan->left_out && level->domains[i]->most <= plan->fitted)
            break;
        domain_nodes(level->domains[i], nodes);
        measure_miss(fitting, nodes, domain_name(fitting, levels, level->domains[i]), explain, plan);
        if (!plan->left_out &&
            (plan->message = find_shortfall(fitting, levels))) /* its pods alone would fit */
            return;
    }
    if (!plan->left_out) /* no node has the labels */
        measure_miss(fitting, fitting->nodes, NULL, explain, plan);
    if (!plan->left_out)
        plan->message = ATOM("no placement was found");
}

static bool may_preempt(const struct fitting *fitting)
{
    VEC_EACH (member, fitting->members) {
        if (member->pod->shape->never_preempts)
            return false;
    }
    return !fitting->gang->never_preempts &&
           profile_runs(fitting->profile, POINT_POST_FILTER, PLUGIN_DEFAULT_PREEMPTION) &&
           cluster_has_pod_below(fitting->cluster, fitting->priority);
}

/* The victim on its nominated nodes that is due to go last, or NULL. */
static const struct pod *awaited_victim(const struct fitting *fitting)
{
    const struct pod *awaited = NULL;

    VEC_EACH (member, fitting->members) {
        const struct host *host = cluster_host(fitting->cluster, member->pod->nominated_node);

        for (size_t i = 0; host && i < host->pods.count; i++) {
            const struct pod *pod = host->pods.items[i];
            if (pod->preempted && pod->meta->deletion_s && pod->shape->priority < fitting->priority &&
                (!awaited || pod->meta->deletion_s > awaited->meta->deletion_s))
                awaited = pod;
        }
    }
    return awaited;
}

static void preempt(struct fitting *fitting, struct levels *levels, int64_t now_s, bool gave_up_once,
                    struct gang_plan *plan)
{
    if ((plan->awaited = awaited_victim(fitting))) {
        plan->result = GANG_AWAITS_VICTIMS;
        if (gave_up_once || !victim_is_stuck(plan->awaited, now_s))
            return;
    }

    AUTO(clearing) clearing = clearing_find(fitting, levels, TO_PREEMPT, plan->awaited ? now_s : 0);
    VEC_EACH (placement, clearing.placements)
        VEC_PUSH(plan->placements, *placement);
    if (clearing.placements.count > 0) {
        plan->victims = candidate_of(NULL, &clearing.victims, 0)->victims;
        plan->result = fitting->frees_devices ? GANG_AWAITS_VICTIMS : GANG_FITS; /* or rather their claims */
        plan->result = plan->victims ? GANG_FITS_BY_PREEMPTION : plan->result;
    } else if (fitting->profile->strict_budgets) {
        plan->rejectors |= PLUGIN_BIT(PLUGIN_DEFAULT_PREEMPTION);
    }
}

static void solve(struct fitting *fitting, struct decision_options options, bool gave_up_once,
                  struct gang_plan *plan)
{
    bool preempts = options.preempt && may_preempt(fitting);

    plan->result = GANG_UNFIT;
    plan->rejectors |= PLUGIN_BIT(PLUGIN_RESOURCES_FIT); /* domains that were not tried lacked room */
    fitting->room_below = preempts ? fitting->priority : INT64_MIN;

    struct levels levels = levels_find(fitting);
    levels_rank(fitting, &levels);
    if (place(fitting, &levels, plan)) {
        plan->result = GANG_FITS;
        return;
    }
    find_nearest(fitting, &levels, options.explain, plan);
    if (preempts)
        preempt(fitting, &levels, options.now_s, gave_up_once, plan);
    plan->stopped_early = fitting->missed_some && plan->result == GANG_UNFIT;
}

struct gang_plan gang_decide(struct cluster *cluster, const struct profile *profile, const struct pod *pod,
                             struct decision_options options, bool gave_up_once, struct random *random)
{
    struct gang_plan plan = {.gang = gang_heed_all(cluster, pod), .rejectors = PLUGIN_BIT(PLUGIN_GANG)};

    plan.needed = gang_lacking(cluster, &plan.gang);
    plan.waiting = find_waiting(cluster, profile, &plan.gang, pod->shape->scheduler_name);
    plan.may_split = has_run(cluster, &plan);
    VEC_SORT(plan.waiting, objects_compare);
    plan.message = plan.gang.problem ? plan.gang.problem : find_shortage(cluster, &plan);
    if (!plan.message) {
        AUTO(whatif) whatif = whatif_begin(cluster);
        AUTO(fitting) fitting = {
            .cluster = cluster, .profile = profile, .gang = &plan.gang, .random = random};

        fitting_init(&fitting, &plan.waiting, options.among);
        solve(&fitting, options, gave_up_once, &plan);
    }
    plan.cause = plan.message;
    plan.message = plan.result == GANG_FITS
                       ? NULL
                       : atom_format("gang %s waits: %s%s", gang_name(plan.gang.key), plan.message,
                                     plan.stopped_early ? GANG_SEARCH_STOPPED : "");
    return plan;
}

static LIST(hold) holds_for(const struct clearing *clearing, const struct fitting *fitting)
{
    AUTO(map) counts = {0};
    struct pointers holds = {0};

    VEC_EACH (placement, clearing->placements)
        map_add(&counts, placement->host, holds_requests_for(fitting->cluster, placement->pod), 1);
    MAP_EACH (entry, counts) {
        if (holds.count < HOLD_LIMIT)
            pointers_add(&holds,
                         hold_intern(&(struct hold){.node_name = ((const struct host *)entry->first)->name,
                                                    .namespace = fitting->gang->key->namespace,
                                                    .controller_kind = HOLD_FOR_GANG,
                                                    .controller_name = fitting->gang->key->name,
                                                    .requests = entry->second,
                                                    .priority = fitting->priority,
                                                    .count = (int32_t)(intptr_t)entry->value}));
    }
    return pointers_to_list(&holds);
}

static LIST(hold) choose_holds_among(struct fitting fitting, const struct pointers *waiting,
                                     const struct bitset *among)
{
    AUTO(whatif) whatif = whatif_begin(fitting.cluster);

    holds_drop_gangs(fitting.cluster);
    fitting_init(&fitting, waiting, among);

    struct levels levels = levels_find(&fitting);
    AUTO(clearing) clearing = clearing_find(&fitting, &levels, TO_OUTWAIT, 0);
    LIST(hold) holds = holds_for(&clearing, &fitting);
    fitting_free(&fitting);
    return holds;
}

LIST(hold) gang_choose_holds(struct cluster *cluster, const struct profile *profile, const struct pod *pod,
                             struct random *random)
{
    struct gang gang = gang_heed_all(cluster, pod);
    struct profile patient = *profile;
    struct fitting blank = {
        .cluster = cluster, .profile = &patient, .gang = &gang, .random = random, .room_below = INT64_MAX};
    AUTO(pointers) waiting = find_waiting(cluster, profile, &gang, pod->shape->scheduler_name);
    AUTO(arena) arena = {0};
    struct bitset held = bitset_new(&arena, cluster->nodes.present.word_count);
    LIST(hold) holds = NULL;

    if (waiting.count == 0 || gang_resources_lacking(cluster, &gang, INT64_MAX))
        return NULL;
    patient.preempts_for_devices = true; /* pods that end give theirs back */
    VEC_SORT(waiting, objects_compare);
    VEC_EACH (member, waiting) {
        EACH (hold, pod_listed_holds(*member)) {
            const struct host *host = cluster_host(cluster, hold->node_name);
            if (host)
                bitset_set(held, host->slot, true);
        }
    }
    if (!bitset_is_empty(held))
        holds = choose_holds_among(blank, &waiting, &held);
    return holds ? holds : choose_holds_among(blank, &waiting, NULL);
}
