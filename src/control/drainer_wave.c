/* One step of a drain: plan from the cluster as it is now, and start the plan's first wave. */
#include "control/drainer_parts.h"
#include "control/evict.h"
#include "control/surge.h"
#include "engine/budget.h"
#include "engine/owners.h"
#include "wording/blockers.h"

enum { BIND_PATIENCE_MS = 500, BIND_POLL_MS = 10 };

/* What a plan leaves for the drainer to do. Nothing is retained. */
struct step {
    struct drainer *drainer;
    struct pointers evictions; /* pods, in order */
    struct pointers surges;    /* pods whose Deployment needs its extra replica first */
    struct map relieved;       /* by surged Deployment: the pod that its extra replica stands in for */
    const struct pod *returned;
};

static void step_free(struct step *step)
{
    pointers_free(&step->evictions);
    pointers_free(&step->surges);
    map_free(&step->relieved);
}

static const struct node *node_with_uid(const struct cluster *cluster, atom uid)
{
    MAP_EACH (entry, cluster->objects[KIND_NODE]) {
        if (meta_of(entry->value)->uid == uid)
            return entry->value;
    }
    return NULL;
}

/* A surge whose node is gone falls to whoever meets it. */
static bool has_our_surge(const struct drainer *drainer, const struct workload *workload)
{
    atom uid = workload ? surge_of(workload).node_uid : NULL;
    const struct node *node = uid ? node_with_uid(drainer->link->cluster, uid) : NULL;

    return uid && (!node || list_has(drainer->nodes, node->meta->name));
}

/* A pod whose binding crossed with the cordon looks the same, but is evicted like any other. So a pod that
 * has no business on a cordoned node gets the benefit of the doubt, once for each workload. */
static bool has_come_back(struct drainer *drainer, const struct pod *pod)
{
    atom workload = workload_title(drainer->link->cluster, pod);

    if (map_get(&drainer->seen, pod->meta->uid, NULL) || !map_get(&drainer->disturbed, workload, NULL))
        return false;
    if (tolerates_cordon(pod->shape->tolerations) || map_get(&drainer->doubted, workload, NULL))
        return true;
    kept_put(&drainer->doubted, workload, NULL);
    return false;
}

static enum fate judge(void *context, const struct pod *pod, struct blocker *blocker)
{
    struct step *step = context;
    struct drainer *drainer = step->drainer;
    const struct cluster *cluster = drainer->link->cluster;
    enum fate fate = drain_judge(cluster, &drainer->options->plan, pod, blocker);

    if (fate == FATE_LEAVING || map_get(&drainer->departing, pod->meta->uid, NULL))
        return FATE_LEAVING;
    if (fate != FATE_MOVES)
        return fate;
    if (has_come_back(drainer, pod)) {
        step->returned = pod;
        return FATE_SKIPPED;
    }
    kept_put(&drainer->seen, pod->meta->uid, NULL);

    const struct workload *workload = workload_of(cluster, pod);
    if (!pod->ready || !has_our_surge(drainer, workload))
        return FATE_MOVES;
    if (map_get(&step->relieved, workload, NULL))
        return FATE_SKIPPED; /* until this surge is over */
    map_put(&step->relieved, workload, NULL, pod);
    return FATE_DELETED;
}

/* Pods that are on their way to health may yet restore a budget. Nothing else gets better by waiting. */
static enum progress weigh_blockers(struct drainer *drainer, const struct drain *plan, struct error *err)
{
    const struct blocker *worst = plan->blockers.items;

    if (plan->blockers.count == 0)
        return PROGRESS_DONE;
    VEC_EACH (blocker, plan->blockers) {
        if (worst->may_clear && !blocker->may_clear)
            worst = blocker;
    }
    drainer_blame(drainer, list_has(drainer->nodes, worst->node) ? worst->node : NULL);
    if (worst->may_clear) {
        error_set(err, "permission to evict pod %s: %s", object_name(worst->pod), worst->detail);
        return PROGRESS_WAITING;
    }
    error_set(err, "pod %s %s (%s): %s; %s", object_name(worst->pod),
              worst->reason == BLOCKER_NO_ROOM ? "has lost its room" : "cannot go",
              blocker_names[worst->reason], worst->detail, blocker_remedy(worst));
    return PROGRESS_FAILED;
}

static enum progress plan_step(struct step *step, struct error *err)
{
    struct drainer *drainer = step->drainer;
    struct drain_options options = drainer->options->plan;
    AUTO(whatif) whatif = whatif_begin(drainer->link->cluster);
    AUTO(drain) plan = drain_begin(drainer->link->cluster, &options);

    options.judge = judge;
    options.context = step;
    options.now_s = unix_s();
    drainer_anticipate(plan.cluster, drainer->nodes, options.now_s);
    drain_empty(&plan, drainer->nodes);
    VEC_EACH (pod, plan.leaving)
        kept_put(&drainer->departing, meta_of(*pod)->uid, *pod);
    VEC_EACH (move, plan.moves) {
        if (move->wave == 1 && !move->preemptor)
            pointers_add(move->surged ? &step->surges : &step->evictions, move->pod);
    }
    return weigh_blockers(drainer, &plan, err);
}

static bool is_past_caring(const struct drainer *drainer, const struct pod *pod)
{
    return drainer->options->skip_wait_s > 0 && pod->meta->deletion_s &&
           unix_s() - pod->meta->deletion_s > drainer->options->skip_wait_s;
}

static const struct pod *current(const struct cluster *cluster, const struct pod *pod)
{
    const struct pod *now = cluster_get(cluster, KIND_POD, pod->meta->namespace, pod->meta->name);

    return now && now->meta->uid == pod->meta->uid ? now : NULL;
}

/* The awaited pod that has been due to go for longest, or NULL. */
static const struct pod *slowest_departure(const struct drainer *drainer)
{
    const struct pod *slowest = NULL;

    MAP_EACH (entry, drainer->departing) {
        const struct pod *pod = current(drainer->link->cluster, entry->value);
        if (pod && !is_past_caring(drainer, pod) &&
            (!slowest || pod->meta->deletion_s < slowest->meta->deletion_s))
            slowest = pod;
    }
    return slowest;
}

enum progress drainer_await_departures(struct drainer *drainer, struct error *err)
{
    const struct pod *pod = slowest_departure(drainer);
    AUTO(buffer) why = {0};

    if (!pod)
        return PROGRESS_DONE;
    const struct host *host = cluster_host(drainer->link->cluster, pod->node_name);
    if (!pod->meta->deletion_s || unix_s() <= pod->meta->deletion_s) {
        buffer_format(&why, "it is within its grace period of %s",
                      duration_text(pod->meta->deletion_grace_s * SECOND_MS).text);
    } else if (pod->meta->finalizers) {
        buffer_add(&why, "it is stuck past its grace period, held by finalizer");
        EACH (finalizer, pod->meta->finalizers)
            buffer_format(&why, " %s", atom_text(finalizer));
    } else {
        buffer_format(
            &why, "it is stuck past its grace period, and %s; --skip-wait-for-delete-timeout passes over it",
            host && host->node->ready ? "its kubelet has not stopped it" : "its node is not Ready");
    }
    drainer_blame(drainer, pod->node_name);
    error_set(err, "pod %s to leave %s: %s", object_name(pod), pod->node_name, why.data);
    return PROGRESS_WAITING;
}

static bool has_ordinary_departures(const struct drainer *drainer)
{
    MAP_EACH (entry, drainer->departing) {
        if (!pod_is_critical(entry->value))
            return true;
    }
    return false;
}

/* The plan goes by the pods. The server goes by the budget's status, which follows a moment later. */
static bool may_ask_now(struct drainer *drainer, const struct pod *pod, struct error *why)
{
    AUTO(pointers) budgets = {0};

    VEC_EACH (refusal, drainer->refusals) {
        if (refusal->uid == pod->meta->uid && monotonic_ms() < refusal->retry_ms)
            return error_set(why, "permission to evict pod %s: %s", object_name(pod), refusal->why);
    }
    if (pod->ready && !drainer->options->plan.disable_eviction)
        cluster_find_selecting(&drainer->link->cluster->budgets, pod, &budgets);
    VEC_EACH (item, budgets) {
        const struct budget *budget = *item;
        if (budget->disruptions_allowed == 0 && budget->disrupted_pods)
            return error_set(why,
                             "permission to evict pod %s: budget %s still counts %s as being evicted, which "
                             "lasts two minutes at most",
                             object_name(pod), object_name(budget), atom_text(budget->disrupted_pods[0]));
        if (budget->disruptions_allowed == 0)
            return error_set(why, "permission to evict pod %s: the status of budget %s allows no disruption",
                             object_name(pod), object_name(budget));
    }
    return !pod_is_critical(pod) || !has_ordinary_departures(drainer) ||
           drainer_await_departures(drainer, why) == PROGRESS_DONE;
}

static void note_refusal(struct drainer *drainer, const struct pod *pod, const char *why)
{
    struct refused_eviction *found = NULL;

    VEC_EACH (refusal, drainer->refusals) {
        if (refusal->uid == pod->meta->uid)
            found = refusal;
    }
    if (!found) {
        VEC_PUSH(drainer->refusals, (struct refused_eviction){.uid = value_retain(pod->meta->uid)});
        found = &drainer->refusals.items[drainer->refusals.count - 1];
    }
    VALUE_ASSIGN(found->why, atom_from(why));
    found->retry_ms = monotonic_ms() + EVICTION_RETRY_MS;
}

/* The debts are on the nodes before any pod is touched, so that a drain that is killed still waits for them.
 */
static bool incur_debts(struct drainer *drainer, LIST(pod) pods, int32_t extra, struct error *err)
{
    AUTO(map) nodes = {0};

    EACH (pod, pods) {
        if (!pod->meta->controller || pod_is_daemon(pod))
            continue;
        debts_open(drainer, pod, pod->node_name);
        kept_put(&drainer->disturbed, workload_title(drainer->link->cluster, pod), NULL);
        map_put(&nodes, pod->node_name, NULL, pod);
    }
    debts_count(drainer);
    EACH (pod, pods) {
        struct debt *debt = debts_find(drainer, pod);
        if (debt)
            debt_expect(debt, extra);
    }
    MAP_EACH (entry, nodes) {
        if (!drainer_record(drainer, entry->first, err))
            return false;
    }
    return true;
}

static bool shows_departure(const struct cluster *cluster, const void *pod)
{
    return !current(cluster, pod) || current(cluster, pod)->meta->deletion_s;
}

/* The plan holds if the scheduler meets the replacements in the plan's order, so each gets a moment's lead.
 * Returns whether it was bound in that time. */
static bool let_replacement_bind(struct drainer *drainer, const struct pod *pod, int32_t placed_before)
{
    int64_t deadline_ms = monotonic_ms() + BIND_PATIENCE_MS;

    do {
        loop_run_until(drainer->link->loop, &drainer->link->interrupted, BIND_POLL_MS);
        debts_count(drainer);
        const struct debt *debt = debts_find(drainer, pod);
        if (!debt || debt->placed >= placed_before)
            return true;
    } while (monotonic_ms() < deadline_ms && !drainer->link->interrupted);
    return false;
}

static bool after_eviction(struct drainer *drainer, const struct pod *pod, int *slow_binds, struct error *err)
{
    struct debt *debt = debts_find(drainer, pod);
    int32_t placed_before = debt ? debt->placed : 0;

    kept_put(&drainer->departing, pod->meta->uid, pod);
    if (pod->ready && has_our_surge(drainer, workload_of(drainer->link->cluster, pod))) {
        if (debt)
            debt->surged = true;
        link_await_echo(drainer->link, shows_departure, pod); /* or the ReplicaSet might drop the new pod */
        const struct workload *deployment = workload_of(drainer->link->cluster, pod);
        return !deployment || surge_end(drainer->link, deployment, err);
    }
    if (controller_kind(pod->meta) == KIND_REPLICA_SET && *slow_binds < 3) /* the others wait for it to end */
        *slow_binds += !let_replacement_bind(drainer, pod, placed_before);
    return true;
}

static bool evict_all(struct drainer *drainer, LIST(pod) pods, struct error *err)
{
    struct eviction_options options = {drainer->options->grace_s, drainer->options->plan.disable_eviction};
    int slow_binds = 0;

    if (!incur_debts(drainer, pods, 0, err))
        return false;
    EACH (pod, pods) {
        if (link_is_over(drainer->link))
            break;
        debts_count(drainer);
        enum eviction result = evict(drainer->link, pod, options, err);
        if (result == EVICTION_LATER) {
            note_refusal(drainer, pod, err->text);
        } else if (result == EVICTION_FAILED || !after_eviction(drainer, pod, &slow_binds, err)) {
            drainer_blame(drainer, pod->node_name);
            return false;
        }
    }
    return true;
}

static bool surge_all(struct drainer *drainer, LIST(pod) pods, struct error *err)
{
    if (!incur_debts(drainer, pods, 1, err))
        return false;
    EACH (pod, pods) {
        const struct workload *deployment = workload_of(drainer->link->cluster, pod);
        const struct host *host = cluster_host(drainer->link->cluster, pod->node_name);
        if (deployment && host && !surge_begin(drainer->link, deployment, host->node->meta->uid, err))
            return false;
    }
    return true;
}

/* A Deployment with a surge for these nodes that none of `wanted` has a use for, or NULL. */
static const struct workload *spare_surge(const struct drainer *drainer, const struct map *wanted)
{
    MAP_EACH (entry, drainer->link->cluster->objects[KIND_DEPLOYMENT]) {
        if (has_our_surge(drainer, entry->value) && !map_get(wanted, entry->value, NULL))
            return entry->value;
    }
    return NULL;
}

bool drainer_resume_surges(struct drainer *drainer, struct error *err)
{
    struct pointers found = {0};

    MAP_EACH (entry, drainer->link->cluster->objects[KIND_DEPLOYMENT]) {
        if (has_our_surge(drainer, entry->value))
            pointers_add(&found, entry->value);
    }
    AUTO(retained) deployments = retain(pointers_to_list(&found));
    EACH (deployment, (LIST(workload))deployments.value) {
        if (!surge_begin(drainer->link, deployment, surge_of(deployment).node_uid, err))
            return false;
    }
    return true;
}

bool drainer_end_surges(struct drainer *drainer, struct error *err)
{
    for (const struct workload *deployment; (deployment = spare_surge(drainer, &(struct map){0}));) {
        if (link_is_over(drainer->link))
            return error_set(err, "Deployment %s still has its extra replica", object_name(deployment));
        if (!surge_end(drainer->link, deployment, err))
            return false;
    }
    return true;
}

static bool check_surges(const struct step *step, struct error *err)
{
    MAP_EACH (entry, step->relieved) {
        const struct workload *deployment = entry->first;
        if (deployment->replicas < surge_of(deployment).to)
            return error_set(err, "something has scaled Deployment %s back to %d, so it cannot surge",
                             object_name(deployment), deployment->replicas);
    }
    return true;
}

static bool may_surge_now(struct drainer *drainer, const struct pod *pod, struct error *why)
{
    const struct workload *deployment = workload_of(drainer->link->cluster, pod);

    return !surge_of(deployment).node_uid ||
           error_set(why, "another surge of Deployment %s to end", object_name(deployment));
}

/* The pods that pass `test`. `why` says what holds the last that does not. */
static LIST(pod) those_that(struct drainer *drainer, const struct pointers *pods,
                            bool (*test)(struct drainer *drainer, const struct pod *pod, struct error *why),
                            struct error *why)
{
    struct pointers passed = {0};

    VEC_EACH (item, *pods) {
        const struct pod *pod = *item;
        if (test(drainer, pod, why))
            pointers_add(&passed, pod);
        else
            drainer_blame(drainer, pod->node_name);
    }
    return pointers_to_list(&passed);
}

enum progress drainer_step(struct drainer *drainer, struct error *err)
{
    AUTO(step) step = {.drainer = drainer};
    enum progress blocked = plan_step(&step, err);

    if (blocked == PROGRESS_FAILED || !check_surges(&step, err))
        return PROGRESS_FAILED;
    const struct workload *spare = spare_surge(drainer, &step.relieved);
    if (spare)
        return surge_end(drainer->link, spare, err) ? PROGRESS_MADE : PROGRESS_FAILED;

    AUTO(retained) surges = retain(those_that(drainer, &step.surges, may_surge_now, err));
    AUTO(retained) evictions = retain(those_that(drainer, &step.evictions, may_ask_now, err));
    if ((surges.value || evictions.value) && link_is_over(drainer->link)) {
        error_set(err, "the next wave to begin");
        return PROGRESS_WAITING;
    }
    if (surges.value)
        return surge_all(drainer, surges.value, err) ? PROGRESS_MADE : PROGRESS_FAILED;
    if (evictions.value)
        return evict_all(drainer, evictions.value, err) ? PROGRESS_MADE : PROGRESS_FAILED;
    if (blocked == PROGRESS_WAITING || step.surges.count + step.evictions.count > 0 ||
        drainer_await_departures(drainer, err) == PROGRESS_WAITING)
        return PROGRESS_WAITING;
    if (!step.returned)
        return PROGRESS_DONE;
    drainer_blame(drainer, step.returned->node_name);
    error_set(err,
              "pod %s of %s has come back to %s (ReturnsToNode), and evicting it would only bring another; "
              "narrow its tolerations, or make other nodes suit it better",
              object_name(step.returned), workload_title(drainer->link->cluster, step.returned),
              step.returned->node_name);
    return PROGRESS_FAILED;
}
