#include "control/evacuation/wave.h"

#include "base/clock.h"
#include "control/evacuation/departures.h"
#include "engine/owners.h"
#include "kube/resource.h"

enum {
    EVICTION_RETRY_MS = 5 * 1000,
    EVICTION_DOUBT_MS = 70 * 1000, /* kube-apiserver gives up on a request after a minute */
    LEAST_STEP_BACK_MS = 200,
    MOST_STEP_BACK_MS = 1500,
    DEPARTURE_PATIENCE_MS = 5 * 1000,
    BIND_PATIENCE_MS = 500,
    SLOW_BIND_LIMIT = 3,
    AMPLE_REPLICAS = 10, /* left Ready by a wave, so that a cache that lags does not matter */
};

VALUES_BEGIN
/* Why a pod did not go when it was last tried. */
struct setback {
    atom wait;
    int64_t retry_ms;
    enum delay_kind kind;
    char padding[4];
};
VALUES_END
VALUE_TYPE(setback, wait);

bool wave_is_under_way(const struct eviction_wave *wave)
{
    return wave->pods != NULL;
}

void wave_end(struct eviction_wave *wave)
{
    for (size_t i = wave->next + (wave->stage > WAVE_EVICT); i < list_count(wave->pods); i++)
        shortfalls_spare(wave->shortfalls, wave->scope, wave->pods[i]);
    errand_free(&wave->errand);
    kept_map_free(&wave->confirmed);
    VALUE_ASSIGN(wave->pods, NULL);
    VALUE_ASSIGN(wave->rivals, NULL);
    wave->next = 0;
    wave->stage = WAVE_CHECK;
    wave->slow_binds = 0;
}

void wave_free(struct eviction_wave *wave)
{
    wave_end(wave);
    pacing_free(&wave->pacing);
    kept_map_free(&wave->setbacks);
}

/* The plan goes by the pods. The server goes by the budget's status, which follows a moment later. */
static bool budgets_allow(const struct scope *scope, const struct pod *pod, struct error *why)
{
    AUTO(pointers) budgets = {0};

    if (pod->ready && !scope->policy->plan.disable_eviction)
        cluster_find_selecting(&scope->runtime->cluster->budgets, pod, &budgets);
    VEC_EACH (item, budgets) {
        const struct budget *budget = *item;

        if (budget->stale)
            return error_set(why, "permission to evict pod %s: the status of budget %s is out of date",
                             object_name(pod), object_name(budget));
        if (budget->disruptions_allowed == 0 && budget->disrupted_pods)
            return error_set(
                why,
                "permission to evict pod %s: budget %s still counts %s as being evicted, which lasts two "
                "minutes at most",
                object_name(pod), object_name(budget), atom_text(budget->disrupted_pods[0]));
        if (budget->disruptions_allowed == 0)
            return error_set(why, "permission to evict pod %s: the status of budget %s allows no disruption",
                             object_name(pod), object_name(budget));
    }
    return true;
}

static struct pacing_question question_about(const struct eviction_wave *wave, const struct pod *pod,
                                             const struct census *census, int32_t taken, bool surged)
{
    const struct shortfall *shortfall = shortfalls_find(wave->shortfalls, wave->scope->runtime->cluster, pod);

    return (struct pacing_question){pod, census, taken, surged, shortfall ? shortfall->awaited->placed : 0};
}

static bool may_go_now(struct eviction_wave *wave, struct pacing_question question, struct error *why)
{
    struct scope *scope = wave->scope;
    const struct pod *pod = question.pod;
    const struct setback *setback = kept_map_get(&wave->setbacks, pod->meta->uid, NULL);
    const struct workload *deployment = question.surged ? workload_of(scope->runtime->cluster, pod) : NULL;
    enum delay_kind kind = DELAY_REPLACEMENT;

    if (setback && scope_now_ms(scope) < setback->retry_ms) {
        kind = setback->kind;
        error_set(why, "%s", setback->wait);
    } else if (deployment && surge_of(deployment).node_uid) {
        error_set(why, "another surge of Deployment %s to end", object_name(deployment));
    } else if (pacing_allows(&wave->pacing, scope, question, why)) {
        kind = DELAY_PERMISSION;
        if (question.surged)
            return true;
        if (budgets_allow(scope, pod, why))
            return !pod_is_critical(pod) || departures_are_all_critical(scope) ||
                   departures_await(scope, why) == PROGRESS_DONE;
    }
    scope_blame(scope, kind, pod, pod->node_name);
    return false;
}

/* `why` says what keeps the last pod that is left out. */
static LIST(pod) those_that_may_go(struct eviction_wave *wave, const struct pointers *pods, bool surged,
                                   struct error *why)
{
    const struct cluster *cluster = wave->scope->runtime->cluster;
    AUTO(census) census = {0};
    AUTO(map) taken = {0};
    struct pointers passed = {0};

    VEC_EACH (pod, *pods) {
        if (pacing_applies(*pod))
            census_want(&census, workload_key(cluster, *pod));
    }
    census_take(&census, cluster);
    VEC_EACH (pod, *pods) {
        const struct awaited *key = workload_key(cluster, *pod);
        struct pacing_question question =
            question_about(wave, *pod, &census, (int32_t)map_count_of(&taken, key, NULL), surged);

        if (may_go_now(wave, question, why)) {
            pointers_add(&passed, *pod);
            map_add(&taken, key, NULL, pacing_applies(*pod));
        }
    }
    return pointers_to_list(&passed);
}

/* A pod that stayed for now would tie the replacements of the others to a domain that may have no room. */
static LIST(pod) without_split_gangs(LIST(pod) pods, const struct next_wave *next)
{
    AUTO(map) split = {0};
    struct pointers kept = {0};

    VEC_EACH (pod, next->with_gang) {
        if (!list_has(pods, *pod))
            map_add(&split, pod_gang(*pod), NULL, 1);
    }
    EACH (pod, pods) {
        if (split.count == 0 || !pod_gang(pod) || !map_get(&split, pod_gang(pod), NULL))
            pointers_add(&kept, pod);
    }
    return pointers_to_list(&kept);
}

enum progress wave_begin(struct eviction_wave *wave, const struct next_wave *next, bool may_evict,
                         struct error *err)
{
    LIST(pod) surges = those_that_may_go(wave, &next->surges, true, err);
    LIST(pod) pods =
        surges ? surges : without_split_gangs(those_that_may_go(wave, &next->evictions, false, err), next);

    if (!pods)
        return next->surges.count + next->evictions.count > 0 ? PROGRESS_WAITING : PROGRESS_DONE;
    if (!may_evict)
        return progress_wait(err, "the next wave to begin");
    wave->surging = surges != NULL;
    VALUE_ASSIGN(wave->pods, pods);
    VALUE_ASSIGN(wave->rivals, rival_holds(wave->scope, &next->holds));
    shortfalls_expect(wave->shortfalls, wave->scope, pods, wave->surging, &next->forfeited);
    return PROGRESS_MADE;
}

static const struct pod *pod_in_hand(const struct eviction_wave *wave)
{
    return wave->pods[wave->next];
}

static enum progress enter(struct eviction_wave *wave, enum wave_stage stage)
{
    wave->stage = stage;
    return PROGRESS_MADE;
}

static enum progress go_on(struct eviction_wave *wave)
{
    wave->stage = WAVE_CHECK;
    if (++wave->next == list_count(wave->pods))
        wave_end(wave);
    return PROGRESS_MADE;
}

static enum progress set_back(struct eviction_wave *wave, enum delay_kind kind, int64_t delay_ms,
                              const char *wait)
{
    struct setback setback = {
        .wait = atom_from(wait), .retry_ms = scope_now_ms(wave->scope) + delay_ms, .kind = kind};

    kept_map_put(&wave->setbacks, pod_in_hand(wave)->meta->uid, NULL, setback_intern(&setback));
    shortfalls_spare(wave->shortfalls, wave->scope, pod_in_hand(wave));
    return go_on(wave);
}

static enum progress step_back(struct eviction_wave *wave, const char *wait)
{
    return set_back(wave, DELAY_REPLACEMENT,
                    loop_jitter(wave->scope->runtime->loop, LEAST_STEP_BACK_MS, MOST_STEP_BACK_MS), wait);
}

static void count_siblings(const struct scope *scope, const struct pod *pod, struct census *census)
{
    census_want(census, workload_key(scope->runtime->cluster, pod));
    census_take(census, scope->runtime->cluster);
}

static struct head_count head_count_of(const struct scope *scope, const struct pod *pod)
{
    AUTO(census) census = {0};

    count_siblings(scope, pod, &census);
    return census_count(&census, workload_key(scope->runtime->cluster, pod), &scope->departing);
}

static enum progress act(struct eviction_wave *wave)
{
    const struct cluster *cluster = wave->scope->runtime->cluster;
    const struct pod *pod = pod_in_hand(wave);
    struct shortfall *shortfall = shortfalls_find(wave->shortfalls, cluster, pod);

    wave_planner_note_eviction(wave->planner, wave->scope, pod);
    if (wave->surging) {
        const struct workload *deployment = workload_of(cluster, pod);
        const struct host *host = cluster_host(cluster, pod->node_name);

        if (!deployment || !host)
            return step_back(wave, "a new plan");
        kept_map_put(&wave->planner->surged, pod->meta->uid, NULL, pod);
        surger_start(wave->surger, SURGE_BEGIN, deployment, host->node->meta->uid);
        return enter(wave, WAVE_SURGE);
    }
    if (shortfall) {
        shortfall->doubt_until_ms = scope_now_ms(wave->scope) + EVICTION_DOUBT_MS;
        wave->placed_before = head_count_of(wave->scope, pod).placed;
    }
    observer_tell(&wave->scope->observer, (struct news){NEWS_EVICTING, .object = pod});
    return enter(wave, WAVE_EVICT);
}

/* The mirror now shows this evacuation's notices, and so all that others wrote before them. */
static enum progress check(struct eviction_wave *wave)
{
    const struct scope *scope = wave->scope;
    const struct pod *pod = pod_in_hand(wave);
    AUTO(census) census = {0};
    struct error why;

    if (rival_holds(scope, &wave->notices->holds.map) != wave->rivals)
        return step_back(wave, "a new plan, since another has changed");
    if (!pacing_applies(pod))
        return act(wave);

    const struct awaited *key = workload_key(scope->runtime->cluster, pod);
    const struct shortfall *shortfall = shortfalls_find(wave->shortfalls, scope->runtime->cluster, pod);
    count_siblings(scope, pod, &census);
    if (!shortfall)
        return step_back(wave, "a new plan");
    if (!pacing_allows(&wave->pacing, scope, question_about(wave, pod, &census, 0, wave->surging), &why))
        return step_back(wave, why.text);

    int32_t left = census_count(&census, key, &scope->departing).ready - (int32_t)list_count(shortfall->pods);
    bool is_sure = wave->surging || left >= AMPLE_REPLICAS || kept_map_has(&wave->confirmed, key);
    return is_sure ? act(wave) : enter(wave, WAVE_CONFIRM);
}

/* The pods of the namespace that might be the pod's siblings. */
static atom siblings_path(const struct cluster *cluster, const struct pod *pod)
{
    const struct workload *workload = awaited_workload(cluster, workload_key(cluster, pod));
    AUTO(buffer) selector = {0};

    if (workload && workload->selector && workload->selector->requirements)
        selector_describe(workload->selector, &selector);
    return path_with_query(api_path(api_resource_of(KIND_POD), pod->meta->namespace, NULL, NULL),
                           "labelSelector", selector.data);
}

/* A watch can lag by more than a wave takes, so the last word on a small workload is the server's. */
static enum progress confirm(struct eviction_wave *wave, struct error *err)
{
    const struct scope *scope = wave->scope;
    const struct cluster *cluster = scope->runtime->cluster;
    const struct pod *pod = pod_in_hand(wave);
    const struct awaited *key = workload_key(cluster, pod);
    AUTO(census) census = {0};
    struct doc *list;
    struct error why;

    enum progress progress = errand_get(&wave->errand, siblings_path(cluster, pod), &list, err);
    if (progress != PROGRESS_DONE)
        return progress;
    census_want(&census, key);
    DOC_EACH (item, doc_get(list, "items")) {
        const struct pod *sibling = listed_pod(item);
        if (sibling)
            census_offer(&census, cluster, sibling);
    }
    if (census_count(&census, key, &scope->departing).ready < head_count_of(scope, pod).ready)
        return step_back(wave, atom_format("the API server to report a change to %s", awaited_title(key)));
    if (!pacing_allows(&wave->pacing, scope, question_about(wave, pod, &census, 0, false), &why))
        return step_back(wave, why.text);
    kept_map_add(&wave->confirmed, key);
    return act(wave);
}

static enum progress follow_eviction(struct eviction_wave *wave, struct shortfall *shortfall)
{
    struct scope *scope = wave->scope;
    const struct pod *pod = pod_in_hand(wave);

    departures_add(scope, pod);
    scope_advance(scope);
    observer_tell(&scope->observer, (struct news){NEWS_EVICTION_ACCEPTED, .object = pod});
    if (shortfall && pod->ready && scope_has_surge(scope, workload_of(scope->runtime->cluster, pod))) {
        shortfall->surged = true;
        wave->patience_ends_ms = scope_now_ms(scope) + DEPARTURE_PATIENCE_MS;
        return enter(wave, WAVE_RELIEVE);
    }
    /* The other controllers wait for the pod to end. */
    if (controller_kind(pod->meta) != KIND_REPLICA_SET || wave->slow_binds >= SLOW_BIND_LIMIT ||
        wave->next + 1 == list_count(wave->pods) || wave_planner_can_steer(wave->planner, pod))
        return go_on(wave);
    wave->patience_ends_ms = scope_now_ms(scope) + BIND_PATIENCE_MS;
    return enter(wave, WAVE_LEAD);
}

static enum progress ask(struct eviction_wave *wave, struct error *err)
{
    struct scope *scope = wave->scope;
    const struct pod *pod = pod_in_hand(wave);
    struct shortfall *shortfall = shortfalls_find(wave->shortfalls, scope->runtime->cluster, pod);
    enum eviction_result result = evict(&wave->errand, pod, scope_eviction_options(scope), err);

    if (result == EVICTION_ASKED)
        return PROGRESS_BUSY;
    if (shortfall && result != EVICTION_UNANSWERED)
        shortfall->doubt_until_ms = 0;
    if (result == EVICTION_ACCEPTED)
        return follow_eviction(wave, shortfall);
    scope_blame(scope, DELAY_PERMISSION, pod, pod->node_name);
    if (result == EVICTION_FAILED)
        return PROGRESS_FAILED;
    observer_tell(&scope->observer, (struct news){NEWS_EVICTION_REFUSED, .object = pod, .text = err->text,
                                                  .number = EVICTION_RETRY_MS});
    return set_back(wave, DELAY_PERMISSION, EVICTION_RETRY_MS,
                    atom_format("permission to evict pod %s: %s", object_name(pod), err->text));
}

/* The surge ends once the pod is seen to be leaving, or the ReplicaSet might drop the new pod instead. */
static enum progress relieve(struct eviction_wave *wave)
{
    const struct scope *scope = wave->scope;
    const struct pod *now = mirror_reported(scope->runtime->mirror, pod_in_hand(wave));
    const struct workload *deployment = workload_of(scope->runtime->cluster, pod_in_hand(wave));

    if (now && !now->meta->deletion_s && scope_now_ms(scope) < wave->patience_ends_ms)
        return PROGRESS_BUSY;
    if (!deployment)
        return go_on(wave);
    surger_start(wave->surger, SURGE_END, deployment, NULL);
    return enter(wave, WAVE_SURGE);
}

/* Without holds, the plan is true if the scheduler meets the replacements in its order. So each gets a
 * moment's lead. */
static enum progress give_lead(struct eviction_wave *wave)
{
    if (head_count_of(wave->scope, pod_in_hand(wave)).placed >= wave->placed_before)
        return go_on(wave);
    if (scope_now_ms(wave->scope) < wave->patience_ends_ms)
        return PROGRESS_BUSY;
    wave->slow_binds++;
    return go_on(wave);
}

enum progress wave_step(struct eviction_wave *wave, enum progress noticed, bool may_evict, struct error *err)
{
    enum progress progress;

    if (wave->stage <= WAVE_CONFIRM && !may_evict)
        return progress_wait(err, "the next pod to be evicted");
    if (wave->stage <= WAVE_CONFIRM && noticed != PROGRESS_DONE)
        return noticed;
    switch (wave->stage) {
    case WAVE_CHECK:
        return check(wave);
    case WAVE_CONFIRM:
        return confirm(wave, err);
    case WAVE_EVICT:
        return ask(wave, err);
    case WAVE_RELIEVE:
        return relieve(wave);
    case WAVE_SURGE:
        progress = surger_step(wave->surger, err);
        return progress == PROGRESS_DONE ? go_on(wave) : progress;
    case WAVE_LEAD:
        break;
    }
    return give_lead(wave);
}
