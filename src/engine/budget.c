#include "engine/budget.h"

#include "engine/owners.h"

static bool rests_on_scale(const struct budget *budget)
{
    return budget->max_unavailable.is_set || budget->min_available.is_percent;
}

/* The disruption controller gives up on a budget that needs the scale of such a pod's controller. */
static bool lacks_scale(const struct pod *pod)
{
    enum kind kind = controller_kind(pod->meta);

    return kind == KIND_JOB || kind == KIND_DAEMON_SET || pod->meta->controller->kind == ATOM("Node");
}

/* No index holds the pods that have no node, so `standards` keeps them by namespace, under (NULL, namespace).
 */
static LIST(pod) unplaced_pods(const struct cluster *cluster, atom namespace, struct map *standards)
{
    if (!map_get(standards, NULL, NULL)) {
        AUTO(pointers) pods = {0};
        MAP_EACH (entry, cluster->objects[KIND_POD]) {
            const struct pod *pod = entry->value;
            if (!pod->node_name && !pod_is_finished(pod))
                pointers_add(&pods, pod);
        }
        VEC_SORT(pods, objects_compare);
        for (size_t start = 0, end = 0; start < pods.count; start = end) {
            atom shared = meta_of(pods.items[start])->namespace;
            while (end < pods.count && meta_of(pods.items[end])->namespace == shared)
                end++;
            map_put(standards, NULL, shared, list_from(pods.items + start, end - start));
        }
        map_put(standards, NULL, NULL, cluster);
    }
    return map_get(standards, NULL, namespace);
}

const struct pod *budget_unready_pod(struct cluster *cluster, const struct budget *budget)
{
    struct query unready = *query_in_namespace(budget->meta->namespace, budget->selector, POD_UNREADY);

    unready.only_that_state = true;
    return pod_index_first(&cluster->pods, &cluster->nodes, query_intern(&unready));
}

/* The replicas of the pods' controllers. A pod whose controller is absent stands for itself. */
static int64_t total_scale(const struct cluster *cluster, const struct budget *budget,
                           const struct pointers *pods)
{
    AUTO(map) counted = {0};
    int64_t total = 0;

    VEC_EACH (item, *pods) {
        const struct pod *pod = *item;
        const struct workload *workload = workload_of(cluster, pod);
        if (pod->meta->controller && lacks_scale(pod))
            return 0;
        if (workload && map_add(&counted, workload, NULL, 1) == 1)
            total += workload->replicas;
        else if (!workload && pod->meta->controller && !budget->has_status)
            total++;
    }
    return total;
}

/* `pods` are the unfinished ones that it selects. */
static int32_t expected_among(const struct cluster *cluster, const struct budget *budget,
                              const struct pointers *pods)
{
    if (!rests_on_scale(budget) && !budget->min_available.is_set)
        return 0;
    int64_t counted = rests_on_scale(budget) ? total_scale(cluster, budget, pods) : (int64_t)pods->count;

    /* The status knows of custom controllers, and of workloads that have no pod on any node. */
    return (int32_t)MIN(MAX(counted, budget->has_status ? budget->expected_pods : 0), INT32_MAX - 1);
}

static int32_t count_expected(struct cluster *cluster, const struct budget *budget, struct map *standards)
{
    AUTO(pointers) pods = {0};

    cluster_find_placed(cluster, budget->meta->namespace, budget->selector, &pods);
    LIST(pod) unplaced =
        budget->has_status ? NULL : unplaced_pods(cluster, budget->meta->namespace, standards);
    EACH (pod, unplaced) {
        if (selector_matches(budget->selector, pod->meta->labels))
            pointers_add(&pods, pod);
    }
    return expected_among(cluster, budget, &pods);
}

static struct budget_state state_of(const struct budget *budget, int32_t expected, int32_t healthy)
{
    int32_t desired = budget->max_unavailable.is_set
                          ? MAX(expected - portion_of(budget->max_unavailable, expected), 0)
                          : portion_of(budget->min_available, expected);

    if (budget->sync_failure) /* the numbers stay as they last were */
        return (struct budget_state){budget->expected_pods, budget->desired_healthy, budget->current_healthy,
                                     0};
    return (struct budget_state){expected, desired, healthy, expected > 0 ? MAX(healthy - desired, 0) : 0};
}

struct budget_state budget_measure(struct cluster *cluster, const struct budget *budget,
                                   struct map *standards)
{
    const struct query *healthy = query_in_namespace(budget->meta->namespace, budget->selector, POD_READY);
    intptr_t stored = map_count_of(standards, budget, NULL); /* plus one, so that zero is stored too */

    if (stored == 0)
        stored = map_add(standards, budget, NULL, (intptr_t)count_expected(cluster, budget, standards) + 1);
    return state_of(budget, (int32_t)(stored - 1), (int32_t)cluster_count_pods(cluster, healthy));
}

static const struct budget *with_status(const struct cluster *cluster, const struct budget *budget,
                                        const struct map *selected)
{
    AUTO(pointers) pods = {0};
    struct budget copy = *budget;
    int32_t healthy = 0;

    MAP_EACH (entry, *selected) {
        const struct pod *pod = entry->value;
        const struct owner *owner = rests_on_scale(budget) ? pod->meta->controller : NULL;

        if (owner && lacks_scale(pod)) /* even if the pod has finished */
            copy.sync_failure = atom_format("it selects pod %s, whose %s has no scale subresource",
                                            pod->meta->name, owner->kind);
        copy.guessed |= owner && controller_kind(pod->meta) == KIND_COUNT;
        if (!pod_is_finished(pod)) {
            pointers_add(&pods, pod);
            healthy += pod_state(pod) == POD_READY;
        }
    }

    struct budget_state state =
        state_of(budget, copy.sync_failure ? 0 : expected_among(cluster, budget, &pods), healthy);
    copy.has_status = true;
    copy.expected_pods = state.expected;
    copy.desired_healthy = state.desired;
    copy.current_healthy = state.healthy;
    copy.disruptions_allowed = state.allowed;
    return budget_intern(&copy);
}

void budgets_fill_status(struct cluster *cluster)
{
    AUTO(pointers) lacking = {0};
    AUTO(multimap) selected = {0};

    MAP_EACH (entry, cluster->objects[KIND_BUDGET]) {
        if (!((const struct budget *)entry->value)->has_status)
            pointers_add(&lacking, entry->value);
    }
    if (lacking.count == 0)
        return;
    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        AUTO(pointers) budgets = {0};
        cluster_find_selecting(&cluster->budgets, entry->value, &budgets);
        VEC_EACH (budget, budgets)
            multimap_put(&selected, *budget, NULL, entry->value);
    }
    VEC_EACH (budget, lacking)
        cluster_put(cluster, with_status(cluster, *budget, multimap_get(&selected, *budget, NULL)));
}

struct budget_state budget_with_surge(const struct budget *budget, struct budget_state state)
{
    return state_of(budget, state.expected + (state.expected > 0), state.healthy + 1);
}

bool budget_never_allows(const struct budget *budget, struct budget_state state)
{
    return state_of(budget, state.expected, state.expected).allowed == 0;
}

static bool is_in_domain(const char *group, const char *domain)
{
    return strcmp(group, domain) == 0 || text_ends_with(group, atom_format(".%s", domain));
}

/* These own what they install, and watch no nodes. */
static bool only_installs(const char *group)
{
    static const char *const groups[] = {"operators.coreos.com",
                                         "olm.operatorframework.io",
                                         "toolkit.fluxcd.io",
                                         "argoproj.io",
                                         "cattle.io",
                                         "open-cluster-management.io",
                                         "crossplane.io",
                                         "k14s.io",
                                         "kro.run"};

    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (is_in_domain(group, groups[i]))
            return true;
    }
    return false;
}

const struct owner *budget_operator(const struct budget *budget)
{
    const struct owner *owner = budget->unreadable ? NULL : budget->meta->controller;
    const char *version = owner ? atom_text(owner->api_version) : "";
    const char *group = atom_text(atom_from_bytes(version, strcspn(version, "/")));
    bool is_built_in = !strchr(group, '.') || is_in_domain(group, "k8s.io");

    return is_built_in || only_installs(group) ? NULL : owner;
}

bool pod_bypasses_budgets(const struct pod *pod)
{
    /* A manifest may say that a pod is Ready and leave out its phase. */
    return (pod->phase == PHASE_PENDING && !pod->ready) || pod_is_finished(pod) || pod->meta->deletion_s;
}

bool budget_lets_go_free(const struct budget *budget, struct budget_state state, const struct pod *pod)
{
    return !pod->ready && (budget->always_allow || (state.desired > 0 && state.healthy >= state.desired));
}

bool budget_allows_now(struct cluster *cluster, const struct budget *budget, const struct pod *pod)
{
    AUTO(map) standards = {0};
    struct budget_state state = {budget->expected_pods, budget->desired_healthy, budget->current_healthy,
                                 budget->disruptions_allowed};

    if (!budget->has_status)
        state = budget_measure(cluster, budget, &standards);
    return (state.allowed > 0 && !budget->stale) || pod_bypasses_budgets(pod) ||
           budget_lets_go_free(budget, state, pod);
}

void budget_describe(const struct budget *budget, struct budget_state state, struct buffer *out)
{
    struct portion rule = budget->max_unavailable.is_set ? budget->max_unavailable : budget->min_available;

    buffer_format(out, "budget %s ", object_name(budget));
    if (budget->unreadable) {
        buffer_format(out, "cannot be read, so it is taken to allow nothing (%s)", budget->unreadable);
        return;
    }
    if (!rule.is_set) {
        buffer_add(out, "sets neither minAvailable nor maxUnavailable, so it allows nothing");
        return;
    }
    buffer_format(out, "(%s: %d%s) ", budget->max_unavailable.is_set ? "maxUnavailable" : "minAvailable",
                  rule.number, rule.is_percent ? "%" : "");
    if (budget->sync_failure)
        buffer_format(out, "allows nothing, because the disruption controller cannot work it out: %s",
                      budget->sync_failure);
    else if (state.expected == 0)
        buffer_add(out, "allows nothing, because its pods have no controller with a number of replicas");
    else
        buffer_format(out, "needs %d healthy pod%s and has %d", state.desired, state.desired == 1 ? "" : "s",
                      state.healthy);
}
