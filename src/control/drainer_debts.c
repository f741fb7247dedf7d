/* Waiting for replacements. Nothing ties a new pod to the one that it replaces, so the drainer counts: a
 * workload is whole again when it has as many placed and Ready pods as before. */
#include "control/drainer_parts.h"
#include "engine/owners.h"

#define NO_ROOM_PATIENCE_MS (2 * SECOND_MS)     /* the mirror's kinds may be a moment apart */
#define SCHEDULER_PATIENCE_MS MINUTE_MS         /* for a scheduler that refuses what the engine accepts */
#define CONTROLLER_PATIENCE_MS (10 * SECOND_MS) /* for a controller that may never replace anything */
#define STUCK_AFTER_S 300

static struct awaited workload_key(const struct cluster *cluster, const struct pod *pod)
{
    const struct workload *workload = workload_of(cluster, pod);

    return (struct awaited){.kind = workload ? atom_from(kinds[workload->meta->kind].name)
                                             : pod->meta->controller->kind,
                            .namespace = pod->meta->namespace,
                            .name = workload ? workload->meta->name : pod->meta->controller->name};
}

static struct debt *find_by_key(struct drainer *drainer, const struct awaited *key)
{
    VEC_EACH (debt, drainer->debts) {
        if (debt->awaited->name == key->name && debt->awaited->namespace == key->namespace &&
            debt->awaited->kind == key->kind)
            return debt;
    }
    return NULL;
}

struct debt *debts_find(struct drainer *drainer, const struct pod *pod)
{
    if (!pod->meta->controller)
        return NULL;
    struct awaited key = workload_key(drainer->link->cluster, pod);
    return find_by_key(drainer, &key);
}

void debts_restore(struct drainer *drainer, const struct awaited *awaited, atom node_name)
{
    if (!find_by_key(drainer, awaited))
        VEC_PUSH(drainer->debts,
                 (struct debt){.awaited = value_retain(awaited), .node = value_retain(node_name)});
}

struct debt *debts_open(struct drainer *drainer, const struct pod *pod, atom node_name)
{
    struct awaited key = workload_key(drainer->link->cluster, pod);

    debts_restore(drainer, awaited_intern(&key), node_name);
    return find_by_key(drainer, &key);
}

void debt_expect(struct debt *debt, int32_t extra)
{
    struct awaited awaited = *debt->awaited;

    awaited.placed = MAX(awaited.placed, debt->placed + extra);
    awaited.ready = MAX(awaited.ready, debt->ready + extra);
    VALUE_ASSIGN(debt->awaited, awaited_intern(&awaited));
    debt->waived = false;
    debt->hopeless_ms = 0;
}

static void drop(struct drainer *drainer, size_t position)
{
    const struct debt *debt = &drainer->debts.items[position];

    value_release(debt->awaited);
    value_release(debt->node);
    value_release(debt->preempted_on);
    VEC_SWAP_OUT(drainer->debts, position);
}

void debts_clear(struct drainer *drainer)
{
    while (drainer->debts.count > 0)
        drop(drainer, 0);
    VEC_FREE(drainer->debts);
}

static const struct pod *newer(const struct pod *known, const struct pod *pod)
{
    return known && known->meta->created_s >= pod->meta->created_s ? known : pod;
}

static void count_pod(const struct drainer *drainer, struct debt *debt, const struct pod *pod)
{
    if (pod->meta->deletion_s || map_get(&drainer->departing, pod->meta->uid, NULL)) {
        debt->leaving++;
    } else if (!pod->node_name) {
        debt->pending++;
        debt->newest_pending = newer(debt->newest_pending, pod);
    } else {
        debt->placed++;
        debt->ready += pod->ready;
        if (!pod->ready)
            debt->newest_unready = newer(debt->newest_unready, pod);
    }
}

void debts_count(struct drainer *drainer)
{
    AUTO(map) namespaces = {0};
    AUTO(map) by_controller = {0}; /* the drainer itself stands for "no debt" */

    VEC_EACH (debt, drainer->debts) {
        debt->placed = debt->ready = debt->pending = debt->leaving = 0;
        debt->newest_pending = debt->newest_unready = NULL;
        map_put(&namespaces, debt->awaited->namespace, NULL, debt);
    }
    MAP_EACH (entry, drainer->link->cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        if (!map_get(&namespaces, entry->first, NULL))
            continue;
        void **known = map_slot(&by_controller, entry->first, pod->meta->controller);
        if (!*known && !(*known = debts_find(drainer, pod)))
            *known = drainer;
        if (*known != drainer)
            count_pod(drainer, *known, pod);
    }
}

static atom title_of(const struct debt *debt)
{
    return atom_format("%s %s/%s", debt->awaited->kind, debt->awaited->namespace, debt->awaited->name);
}

static const struct workload *workload_owed(const struct cluster *cluster, const struct awaited *awaited)
{
    for (enum kind kind = KIND_REPLICATION_CONTROLLER; kind <= KIND_JOB; kind++) {
        if (strcmp(kinds[kind].name, awaited->kind) == 0)
            return cluster_get(cluster, kind, awaited->namespace, awaited->name);
    }
    return NULL;
}

/* It may have been scaled down meanwhile. */
static bool is_paid(const struct debt *debt, const struct workload *workload)
{
    bool has_scale = workload && workload->meta->kind != KIND_DAEMON_SET;
    int32_t most = has_scale ? workload->replicas : INT32_MAX;

    if (workload && workload->meta->deletion_s)
        return true;
    return debt->placed >= MIN(debt->awaited->placed, most) &&
           debt->ready >= MIN(debt->awaited->ready, most) &&
           (!debt->surged || debt->placed + debt->pending <= most);
}

static bool lasts(struct debt *debt, int64_t patience_ms)
{
    if (!debt->hopeless_ms)
        debt->hopeless_ms = monotonic_ms();
    return monotonic_ms() - debt->hopeless_ms >= patience_ms;
}

/* Why the pod will find no node even once the terminating pods have gone, or NULL. */
static atom why_no_room(const struct drainer *drainer, const struct pod *pod)
{
    struct cluster *cluster = drainer->link->cluster;
    AUTO(whatif) whatif = whatif_begin(cluster);
    struct random random = {0};

    if (pod->shape->has_resource_claims) /* only its scheduler can tell */
        return NULL;
    drainer_anticipate(cluster, NULL, unix_s());
    struct decision decision = cluster_decide(
        cluster, config_profile_or_first(drainer->options->plan.config, pod->shape->scheduler_name), pod,
        (struct decision_options){.preempt = true, .explain = true, .now_s = unix_s()}, &random);
    return decision.host ? NULL : decision.message;
}

/* DONE if the pod is left to wait. */
static enum progress review_pending(struct drainer *drainer, struct debt *debt, struct error *err)
{
    const struct pod *pod = debt->newest_pending;
    atom no_room = why_no_room(drainer, pod);
    atom refusal = pod->refusal && !pod->nominated_node && !debt->leaving ? pod->refusal->message : NULL;

    if (!no_room && !refusal)
        debt->hopeless_ms = 0;
    if ((!no_room && !refusal) || !lasts(debt, no_room ? NO_ROOM_PATIENCE_MS : SCHEDULER_PATIENCE_MS)) {
        error_set(err, "pod %s of %s to be given a node by %s%s%s", object_name(pod), title_of(debt),
                  atom_text(pod->shape->scheduler_name), refusal ? ", which says: " : "", atom_text(refusal));
        return PROGRESS_WAITING;
    }
    if (drainer->options->plan.allow_pending) {
        drainer_warn(drainer,
                     atom_format("pod %s stays pending: %s", object_name(pod), no_room ? no_room : refusal));
        return PROGRESS_DONE;
    }
    error_set(err, "pod %s of %s is left without room: %s", object_name(pod), title_of(debt),
              no_room ? no_room : refusal);
    return PROGRESS_FAILED;
}

static enum progress await_readiness(const struct debt *debt, struct error *err)
{
    const struct pod *pod = debt->newest_unready;
    bool stuck = unix_s() - pod->meta->created_s > STUCK_AFTER_S;

    error_set(err, "pod %s of %s to be Ready on %s%s", object_name(pod), title_of(debt), pod->node_name,
              stuck ? "; it seems stuck, being over five minutes old" : "");
    return PROGRESS_WAITING;
}

static enum progress review(struct drainer *drainer, struct debt *debt, const struct workload *workload,
                            struct error *err)
{
    bool starting = debt->placed - debt->ready > debt->awaited->placed - debt->awaited->ready;

    if (debt->pending && debt->placed < debt->awaited->placed) {
        enum progress progress = review_pending(drainer, debt, err);
        return progress == PROGRESS_DONE && starting ? await_readiness(debt, err) : progress;
    }
    if (starting || workload || debt->leaving)
        debt->hopeless_ms = 0;
    else if (lasts(debt, CONTROLLER_PATIENCE_MS)) {
        drainer_warn(drainer,
                     atom_format("%s has not replaced its pod, and is no longer waited for", title_of(debt)));
        return PROGRESS_DONE;
    }
    if (starting)
        return await_readiness(debt, err);
    if (debt->placed >= debt->awaited->placed || (workload && debt->placed > workload->replicas))
        error_set(err, "%s to drop its extra replica", title_of(debt));
    else
        error_set(err, "%s to create a replacement", title_of(debt));
    return PROGRESS_WAITING;
}

static bool holds_a_replacement(struct drainer *drainer, const struct pointers *pods)
{
    VEC_EACH (pod, *pods) {
        const struct debt *debt = debts_find(drainer, *pod);
        if (debt && !debt->preempted_on)
            return true;
    }
    return false;
}

/* A busy cluster preempts for other reasons too. A victim is the drain's if a replacement is on its node. */
static void adopt_victims(struct drainer *drainer)
{
    VEC_EACH (debt, drainer->debts) {
        const struct host *host =
            debt->preempted_on ? cluster_host(drainer->link->cluster, debt->preempted_on) : NULL;
        if (host &&
            (holds_a_replacement(drainer, &host->nominees) || holds_a_replacement(drainer, &host->pods))) {
            drainer_warn(drainer, atom_format("a replacement has preempted a pod of %s on %s", title_of(debt),
                                              host->name));
            VALUE_ASSIGN(debt->preempted_on, NULL);
        }
    }
}

enum progress debts_review(struct drainer *drainer, struct error *err)
{
    enum progress result = PROGRESS_DONE;

    debts_count(drainer);
    adopt_victims(drainer);
    for (size_t i = drainer->debts.count; i-- > 0;) {
        struct debt *debt = &drainer->debts.items[i];
        const struct workload *workload = workload_owed(drainer->link->cluster, debt->awaited);
        struct error why;
        if (debt->preempted_on || debt->waived)
            continue;
        if (is_paid(debt, workload)) {
            drop(drainer, i);
            continue;
        }
        enum progress progress = review(drainer, debt, workload, &why);
        debt->waived = progress == PROGRESS_DONE;
        if (progress > result) {
            result = progress;
            *err = why;
            drainer->awaits_departure =
                debt->leaving && !debt->pending && debt->placed < debt->awaited->placed;
            drainer_blame(drainer, debt->node);
        }
    }
    for (size_t i = drainer->debts.count; result == PROGRESS_DONE && i-- > 0;) {
        if (drainer->debts.items[i].preempted_on)
            drop(drainer, i);
    }
    return result;
}
