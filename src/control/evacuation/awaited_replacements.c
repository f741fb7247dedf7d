#include "control/evacuation/awaited_replacements.h"

#include "base/clock.h"
#include "control/evacuation/departures.h"
#include "control/evacuation/pacing.h"
#include "control/surge.h"
#include "engine/gang/gang.h"
#include "engine/holds.h"
#include "engine/owners.h"
#include "engine/pod_devices.h"
#include "plan/uncertainty.h"

#define CACHE_PATIENCE_MS (2 * SECOND_MS)       /* the mirror's kinds may be a moment apart */
#define SCHEDULER_PATIENCE_MS MINUTE_MS         /* for a scheduler that refuses what the engine accepts */
#define CONTROLLER_PATIENCE_MS (10 * SECOND_MS) /* for a controller that may never replace anything */
#define AUTOSCALER_PATIENCE_MS (30 * SECOND_MS) /* two passes of the HorizontalPodAutoscalers' controller */

static struct shortfall *find_by_key(const struct shortfalls *shortfalls, const struct awaited *key)
{
    VEC_EACH (shortfall, shortfalls->list) {
        const struct awaited *awaited = shortfall->awaited;
        if (awaited->name == key->name && awaited->namespace == key->namespace && awaited->kind == key->kind)
            return shortfall;
    }
    return NULL;
}

struct shortfall *shortfalls_find(const struct shortfalls *shortfalls, const struct cluster *cluster,
                                  const struct pod *pod)
{
    const struct awaited *key = workload_key(cluster, pod);

    return key ? find_by_key(shortfalls, key) : NULL;
}

static struct shortfall *add(struct shortfalls *shortfalls, const struct awaited *awaited, atom node)
{
    VEC_PUSH(shortfalls->list,
             (struct shortfall){.awaited = value_retain(awaited), .node = value_retain(node)});
    return &shortfalls->list.items[shortfalls->list.count - 1];
}

static void drop(struct shortfalls *shortfalls, const struct shortfall *shortfall)
{
    const void *values[] = {shortfall->awaited, shortfall->earlier, shortfall->node, shortfall->pods,
                            shortfall->preempted_on};

    for (size_t i = 0; i < COUNT_OF(values); i++)
        value_release(values[i]);
    VEC_SWAP_OUT(shortfalls->list, shortfall - shortfalls->list.items);
}

void shortfalls_free(struct shortfalls *shortfalls)
{
    while (shortfalls->list.count > 0)
        drop(shortfalls, shortfalls->list.items);
    VEC_FREE(shortfalls->list);
}

void shortfalls_restore(struct shortfalls *shortfalls, const struct awaited *awaited, atom node)
{
    if (!find_by_key(shortfalls, awaited))
        add(shortfalls, awaited, node);
}

static void count(const struct shortfalls *shortfalls, const struct scope *scope, struct census *census)
{
    VEC_EACH (shortfall, shortfalls->list)
        census_want(census, shortfall->awaited);
    census_take(census, scope->runtime->cluster);
}

static void expect(struct shortfall *shortfall, const struct scope *scope, const struct census *census,
                   int32_t more_placed, int32_t more_ready)
{
    struct head_count heads = census_count(census, shortfall->awaited, &scope->departing);
    struct awaited awaited = *shortfall->awaited;

    awaited.placed = MAX(awaited.placed, heads.placed + more_placed);
    awaited.ready = MAX(awaited.ready, heads.ready + more_ready);
    VALUE_ASSIGN(shortfall->awaited, awaited_intern(&awaited));
    shortfall->waived = false;
    shortfall->hopeless_ms = 0;
}

void shortfalls_expect(struct shortfalls *shortfalls, const struct scope *scope, LIST(pod) pods,
                       int32_t extra, const struct pointers *forfeited)
{
    const struct cluster *cluster = scope->runtime->cluster;
    AUTO(census) census = {0};
    AUTO(map) raised = {0};
    AUTO(map) lost = {0};
    AUTO(map) lost_ready = {0};

    VEC_EACH (shortfall, shortfalls->list) {
        VALUE_ASSIGN(shortfall->earlier, shortfall->awaited);
        if (!shortfall->doubt_until_ms)
            VALUE_ASSIGN(shortfall->pods, NULL);
    }
    EACH (pod, pods) {
        const struct awaited *key = pod_is_daemon(pod) ? NULL : workload_key(cluster, pod);
        struct shortfall *shortfall = key ? find_by_key(shortfalls, key) : NULL;

        if (!key)
            continue;
        shortfall = shortfall ? shortfall : add(shortfalls, key, pod->node_name);
        if (!list_has(shortfall->pods, pod->meta->uid))
            VALUE_ASSIGN(shortfall->pods, list_with(shortfall->pods, pod->meta->uid));
        map_put(&raised, key, NULL, key);
        if (pointers_has(forfeited, pod)) {
            map_add(&lost, key, NULL, 1);
            map_add(&lost_ready, key, NULL, pod->ready);
        }
    }
    count(shortfalls, scope, &census);
    MAP_EACH (entry, raised)
        expect(find_by_key(shortfalls, entry->first), scope, &census,
               extra - (int32_t)map_count_of(&lost, entry->first, NULL),
               extra - (int32_t)map_count_of(&lost_ready, entry->first, NULL));
}

void shortfalls_spare(struct shortfalls *shortfalls, const struct scope *scope, const struct pod *pod)
{
    struct shortfall *shortfall = shortfalls_find(shortfalls, scope->runtime->cluster, pod);
    struct pointers others = {0};

    if (!shortfall || shortfall->doubt_until_ms || !list_has(shortfall->pods, pod->meta->uid))
        return;
    EACH (uid, shortfall->pods) {
        if (uid != pod->meta->uid)
            pointers_add(&others, uid);
    }
    VALUE_ASSIGN(shortfall->pods, pointers_to_list(&others));
    if (!shortfall->pods && shortfall->earlier)
        VALUE_ASSIGN(shortfall->awaited, shortfall->earlier);
    else if (!shortfall->pods)
        drop(shortfalls, shortfall);
}

void shortfalls_note_victim(struct shortfalls *shortfalls, const struct scope *scope,
                            const struct pod *victim)
{
    const struct awaited *key = workload_key(scope->runtime->cluster, victim);
    AUTO(census) census = {0};

    if (shortfalls->list.count == 0 || !key || find_by_key(shortfalls, key))
        return;
    struct shortfall *shortfall = add(shortfalls, key, shortfalls->list.items[0].node);
    count(shortfalls, scope, &census);
    expect(shortfall, scope, &census, 1, victim->ready);
    shortfall->preempted_on = value_retain(victim->node_name);
}

void shortfalls_insist(struct shortfalls *shortfalls)
{
    VEC_EACH (shortfall, shortfalls->list) {
        shortfall->waived = false;
        shortfall->hopeless_ms = 0;
    }
}

/* One shortfall, as it stands. */
struct review {
    struct scope *scope;
    struct shortfall *shortfall;
    const struct workload *workload; /* or NULL */
    struct head_count heads;
    atom title;
};

static bool lasts(const struct review *review, int64_t patience_ms)
{
    if (!review->shortfall->hopeless_ms)
        review->shortfall->hopeless_ms = scope_now_ms(review->scope);
    return scope_now_ms(review->scope) - review->shortfall->hopeless_ms >= patience_ms;
}

/* Why the pod will find no node even once the terminating pods have gone, or NULL. */
static atom why_no_room(const struct scope *scope, const struct pod *pod)
{
    struct cluster *cluster = scope->runtime->cluster;
    AUTO(whatif) whatif = whatif_begin(cluster);
    struct random random = {0};

    if (pod_needs_unknown_objects(cluster, pod)) /* only its scheduler can tell */
        return NULL;
    drain_anticipate(cluster, NULL, scope_now_s(scope));
    pod = pod_make_claims(cluster, pod);
    holds_seal(cluster, scope->nodes, false);

    const struct profile *profile =
        config_profile_or_first(scope->policy->plan.config, pod->shape->scheduler_name);
    struct decision_options options = {.preempt = true, .explain = true, .now_s = scope_now_s(scope)};
    if (gang_is_forming(cluster, pod)) {
        cluster_put(cluster, pod);
        AUTO(gang_plan) plan = gang_decide(cluster, profile, pod, options, false, &random);
        if (!gang_plan_goes_alone(&plan)) /* if it is incomplete, the rest may yet be made */
            return plan.result == GANG_UNFIT ? plan.message : NULL;
    }

    struct decision decision = cluster_decide(cluster, profile, pod, options, &random);
    return decision.host ? NULL : decision.message;
}

static atom scheduler_objection(const struct head_count *heads)
{
    const struct pod *pod = heads->newest_pending;

    return pod && pod->refusal && !pod->nominated_node && !heads->leaving ? pod->refusal->message : NULL;
}

/* DONE if the pod is left to wait. */
static enum progress review_pending(const struct review *review, struct error *err)
{
    const struct pod *pod = review->heads.newest_pending;
    atom no_room = why_no_room(review->scope, pod), refusal = scheduler_objection(&review->heads);

    /* Until its scheduler has turned it away, that may not have seen the cordon, and may yet send it back. */
    int64_t patience_ms = no_room && pod->refusal ? CACHE_PATIENCE_MS : SCHEDULER_PATIENCE_MS;

    if (pod_uses_devices(review->scope->runtime->cluster, pod)) /* the claim controller may be behind */
        patience_ms = MAX(patience_ms, CONTROLLER_PATIENCE_MS);

    if (!no_room && !refusal)
        review->shortfall->hopeless_ms = 0;
    if ((!no_room && !refusal) || !lasts(review, patience_ms))
        return progress_wait(err, "pod %s of %s to be given a node by %s%s%s", object_name(pod),
                             review->title, atom_text(pod->shape->scheduler_name),
                             refusal ? ", which says: " : "", atom_text(refusal));
    if (!review->scope->policy->plan.allow_pending)
        return progress_fail(err, "pod %s of %s is left without room: %s", object_name(pod), review->title,
                             no_room ? no_room : refusal);
    scope_warn(review->scope,
               atom_format("pod %s stays pending: %s", object_name(pod), no_room ? no_room : refusal));
    return PROGRESS_DONE;
}

static enum progress await_readiness(const struct review *review, struct error *err)
{
    const struct pod *pod = review->heads.newest_unready;
    bool stuck = scope_now_s(review->scope) - pod->meta->created_s > POD_START_PATIENCE_S;

    return progress_wait(err, "pod %s of %s to be Ready on %s%s", object_name(pod), review->title,
                         pod->node_name, stuck ? "; it seems stuck, being over five minutes old" : "");
}

/* Of a controller that the mirror lacks. The autoscaler may not be allowed to read Deployments. */
static int64_t patience_with(const struct awaited *awaited)
{
    enum kind kind = awaited_kind(awaited);

    return kind == KIND_COUNT || kind == KIND_DEPLOYMENT ? CONTROLLER_PATIENCE_MS : CACHE_PATIENCE_MS;
}

/* DONE waives it. */
static enum progress review_one(const struct review *review, struct error *err)
{
    const struct awaited *awaited = review->shortfall->awaited;
    const struct head_count *heads = &review->heads;
    bool starting = heads->newest_unready && heads->placed - heads->ready > awaited->placed - awaited->ready;

    if (heads->pending && heads->placed < awaited->placed) {
        enum progress progress = review_pending(review, err);
        return progress == PROGRESS_DONE && starting ? await_readiness(review, err) : progress;
    }
    if (starting || review->workload || heads->leaving) {
        review->shortfall->hopeless_ms = 0;
    } else if (lasts(review, patience_with(awaited))) {
        scope_warn(review->scope,
                   atom_format("%s has not replaced its pod, and is no longer waited for", review->title));
        return PROGRESS_DONE;
    }
    if (starting)
        return await_readiness(review, err);
    if (heads->placed >= awaited->placed || heads->placed > workload_scale(review->workload))
        return progress_wait(err, "%s to drop its extra replica", review->title);
    return progress_wait(err, "%s to create a replacement", review->title);
}

static bool is_over(const struct review *review)
{
    const struct head_count *heads = &review->heads;

    if (review->workload && review->workload->meta->deletion_s)
        return true;
    return head_count_regains(heads, review->shortfall->awaited, review->workload) &&
           (!review->shortfall->surged || heads->placed + heads->pending <= workload_scale(review->workload));
}

/* An autoscaler that was in mid-pass when a surge began scales back by its old bounds, and up again in its
 * next pass. */
static bool may_surge_again(const struct review *review)
{
    struct shortfall *shortfall = review->shortfall;
    int64_t now_ms = scope_now_ms(review->scope);

    if (shortfall->surged || !scope_has_surge(review->scope, review->workload) ||
        review->workload->replicas >= surge_of(review->workload).to)
        return false;
    if (!shortfall->scaled_back_ms)
        shortfall->scaled_back_ms = now_ms;
    return now_ms - shortfall->scaled_back_ms < AUTOSCALER_PATIENCE_MS;
}

static bool has_a_replacement(const struct shortfalls *shortfalls, const struct cluster *cluster,
                              const struct pointers *pods)
{
    VEC_EACH (pod, *pods) {
        const struct shortfall *shortfall = shortfalls_find(shortfalls, cluster, *pod);
        if (shortfall && !shortfall->preempted_on)
            return true;
    }
    return false;
}

/* A busy cluster preempts for other reasons too. A victim is ours if a replacement is on its node. */
static void adopt_victims(struct shortfalls *shortfalls, struct scope *scope)
{
    const struct cluster *cluster = scope->runtime->cluster;

    VEC_EACH (shortfall, shortfalls->list) {
        const struct host *host =
            shortfall->preempted_on ? cluster_host(cluster, shortfall->preempted_on) : NULL;

        if (host && (has_a_replacement(shortfalls, cluster, &host->nominees) ||
                     has_a_replacement(shortfalls, cluster, &host->pods))) {
            scope_warn(scope, atom_format("a replacement has preempted a pod of %s on %s",
                                          awaited_title(shortfall->awaited), host->name));
            VALUE_ASSIGN(shortfall->preempted_on, NULL);
        }
    }
}

/* Some controllers, such as a StatefulSet's, make no replacement until the old pod has gone. */
static void explain_delay(const struct review *review, enum progress progress, struct error *err)
{
    const struct head_count *heads = &review->heads;

    scope_blame(review->scope, DELAY_REPLACEMENT, NULL, review->shortfall->node);
    if (progress == PROGRESS_WAITING && heads->leaving && !heads->pending &&
        heads->placed < review->shortfall->awaited->placed)
        departures_await(review->scope, err);
}

enum progress shortfalls_review(struct shortfalls *shortfalls, struct scope *scope, struct error *err)
{
    enum progress result = PROGRESS_DONE;
    AUTO(census) census = {0};

    count(shortfalls, scope, &census);
    adopt_victims(shortfalls, scope);
    shortfalls->keeps_a_pod_out = false;
    shortfalls->all_placed = true;
    for (size_t i = shortfalls->list.count; i-- > 0;) {
        struct shortfall *shortfall = &shortfalls->list.items[i];
        const struct awaited *awaited = shortfall->awaited;
        struct review review = {scope, shortfall, awaited_workload(scope->runtime->cluster, awaited),
                                census_count(&census, awaited, &scope->departing), awaited_title(awaited)};
        struct error why;

        if (shortfall->doubt_until_ms <= scope_now_ms(scope) ||
            !census_still_has(&census, awaited, shortfall->pods))
            shortfall->doubt_until_ms = 0;
        if (shortfall->preempted_on || (is_over(&review) && shortfall->doubt_until_ms))
            continue;
        if (may_surge_again(&review)) {
            scope_blame(scope, DELAY_REPLACEMENT, NULL, shortfall->node);
            if (result < PROGRESS_WAITING)
                result = progress_wait(err, "%s to be scaled up again, since something has undone its surge",
                                       review.title);
        } else if (is_over(&review)) {
            drop(shortfalls, shortfall);
            scope_advance(scope);
        } else if (!shortfall->waived) {
            enum progress progress = review_one(&review, &why);
            shortfall->waived = progress == PROGRESS_DONE;
            shortfalls->all_placed &= shortfall->waived || review.heads.placed >= awaited->placed;
            shortfalls->keeps_a_pod_out |= scheduler_objection(&review.heads) && shortfall->hopeless_ms &&
                                           scope_now_ms(scope) - shortfall->hopeless_ms > CACHE_PATIENCE_MS;
            if (progress > result) {
                result = progress;
                *err = why;
                explain_delay(&review, progress, err);
            }
        }
    }
    for (size_t i = shortfalls->list.count; result == PROGRESS_DONE && i-- > 0;) {
        if (shortfalls->list.items[i].preempted_on)
            drop(shortfalls, &shortfalls->list.items[i]);
    }
    return result;
}
