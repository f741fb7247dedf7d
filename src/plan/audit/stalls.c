#include "plan/audit/stalls.h"

#include "base/buffer.h"
#include "plan/roll/roll.h"

#include <ctype.h>

#define NODE_ADVICE                                                                                          \
    "If the node's drain has failed, berth's plan for draining it names what blocks it. Otherwise read the " \
    "log of its machine-config-daemon."

/* Operators write messages of several lines. */
static atom detail_of(const char *what, int64_t since_s, const char *message)
{
    AUTO(buffer) text = {0};
    bool after_gap = true;

    buffer_format(&text, "%s%s%s%s", what, since_s ? " since " : "", since_s ? time_text(since_s).text : "",
                  message ? ":" : ".");
    for (const char *at = atom_text(message); *at; at++) {
        bool is_gap = isspace((unsigned char)*at);
        if (after_gap && !is_gap)
            buffer_add_char(&text, ' ');
        if (!is_gap)
            buffer_add_char(&text, *at);
        after_gap = is_gap;
    }
    return atom_from(text.data);
}

static void judge_version(struct stalls *stalls, const struct cluster_version *version)
{
    static const struct {
        const char *type, *status;
        enum severity severity;
        const char *what, *advice;
    } rules[] = {
        {"Failing", "True", SEVERITY_CRITICAL, "It has been failing",
         "Mend what it names. \"oc get clusteroperators\" has each operator's own message."},
        {"Failing", "Unknown", SEVERITY_WARNING, "It has been slower than expected",
         "Look at the operator that it waits for, with \"oc get clusteroperators\"."},
        {"Invalid", "True", SEVERITY_CRITICAL, "Its spec has been invalid",
         "Correct the ClusterVersion's spec."},
        {"ReleaseAccepted", "False", SEVERITY_CRITICAL, "It has refused the release that was asked for",
         "Mend what it names, or withdraw the request from its spec.desiredUpdate."},
        {"Upgradeable", "False", SEVERITY_WARNING, "It has ruled out the next minor release",
         "Mend what it names before that upgrade."},
    };
    const struct upgrade_condition *progressing =
        upgrade_condition_of(version->conditions, ATOM("Progressing"));
    bool is_under_way = progressing && progressing->status == ATOM("True");

    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const struct upgrade_condition *condition =
            upgrade_condition_of(version->conditions, atom_from(rules[i].type));

        if (!condition ||
            (is_under_way && condition->type == ATOM("Upgradeable"))) /* false in every upgrade */
            continue;
        if (condition->status == atom_from(rules[i].status))
            VEC_PUSH(stalls->found,
                     (struct stall){rules[i].severity, upgrade_kinds[UPGRADE_VERSION].name,
                                    version->meta->name, condition->type,
                                    detail_of(rules[i].what, condition->changed_s, condition->message),
                                    rules[i].advice});
    }
}

static void add_pool_stall(struct stalls *stalls, const struct config_pool *pool, struct stall stall)
{
    stall.kind = upgrade_kinds[UPGRADE_POOL].name;
    stall.name = pool->meta->name;
    VEC_PUSH(stalls->found, stall);
}

static void add_pool_failure(struct stalls *stalls, const struct config_pool *pool,
                             const struct upgrade_condition *condition)
{
    atom what = atom_format("With %d of %d nodes updated, it has been %s", pool->updated, pool->total,
                            condition->type);

    add_pool_stall(
        stalls, pool,
        (struct stall){SEVERITY_CRITICAL, .reason = condition->type,
                       .detail = detail_of(what, condition->changed_s, condition->message),
                       .advice = condition->type == ATOM("NodeDegraded")
                                     ? NODE_ADVICE
                                     : "Mend what it names. The machine-config-controller's log says more."});
}

/* Degraded only sums up the others, such as NodeDegraded and RenderDegraded, and often has no message. */
static void judge_conditions(struct stalls *stalls, const struct config_pool *pool)
{
    const struct upgrade_condition *summary = upgrade_condition_of(pool->conditions, ATOM("Degraded"));
    size_t before = stalls->found.count;

    EACH (condition, pool->conditions) {
        if (condition != summary && condition->status == ATOM("True") &&
            (text_ends_with(condition->type, "Degraded") || condition->type == ATOM("BuildFailed")))
            add_pool_failure(stalls, pool, condition);
    }
    if (stalls->found.count == before && summary && summary->status == ATOM("True"))
        add_pool_failure(stalls, pool, summary);
}

static void add_pause(struct stalls *stalls, const struct config_pool *pool)
{
    bool is_behind = pool->updated < pool->total;

    add_pool_stall(
        stalls, pool,
        (struct stall){is_behind ? SEVERITY_WARNING : SEVERITY_INFO, .reason = ATOM("Paused"),
                       .detail = is_behind
                                     ? atom_format("It is paused, with %d of %d nodes updated.",
                                                   pool->updated, pool->total)
                                     : ATOM("It is paused, so the next upgrade will not reach its nodes."),
                       .advice = "Set its spec.paused to false once its nodes may reboot."});
}

/* Such a pool says only that it is updating, for ever. */
static void judge_down_nodes(struct stalls *stalls, const struct config_pool *pool,
                             const struct pointers *down)
{
    size_t count = 0, most = roll_max_unavailable(pool->max_unavailable, (size_t)pool->total), named = 0;
    AUTO(buffer) names = {0};

    VEC_EACH (node, *down)
        count += node_config_pool(*node) == pool->meta->name;
    if (count < most)
        return;
    VEC_EACH (node, *down) {
        if (node_config_pool(*node) == pool->meta->name)
            list_name(&names, atom_format("%s (%s)", object_name(*node), node_unavailability(*node)), named++,
                      count);
    }
    add_pool_stall(
        stalls, pool,
        (struct stall){
            SEVERITY_WARNING, .reason = ATOM("NodesUnavailable"),
            .detail = atom_format(
                "With %d of %d nodes updated, it can start on no other. Its maxUnavailable of %zu is "
                "used up by nodes that it is not updating: %s.",
                pool->updated, pool->total, most, names.data),
            .advice = "Uncordon, repair or remove those nodes, or raise the pool's maxUnavailable."});
}

static void judge_pools(struct stalls *stalls, const struct pointers *nodes)
{
    AUTO(pointers) down = {0};

    VEC_EACH (node, *nodes) {
        if (node_unavailability(*node) && !node_is_reconfiguring(*node))
            pointers_add(&down, *node);
    }
    VEC_EACH (item, stalls->pools) {
        const struct config_pool *pool = *item;

        judge_conditions(stalls, pool);
        if (pool->paused && pool->total > 0)
            add_pause(stalls, pool);
        else if (pool->updated < pool->total)
            judge_down_nodes(stalls, pool, &down);
    }
}

/* A pool would repeat what its nodes say. */
static void judge_node_without_pool(struct stalls *stalls, const struct node *node)
{
    atom state = labels_get(node->meta->annotations, ATOM(MACHINE_CONFIG_ANNOTATION("state")));
    atom reason = labels_get(node->meta->annotations, ATOM(MACHINE_CONFIG_ANNOTATION("reason")));

    if (state == ATOM("Degraded") || state == ATOM("Unreconcilable"))
        VEC_PUSH(stalls->found,
                 (struct stall){SEVERITY_CRITICAL, kinds[KIND_NODE].name, node->meta->name, state,
                                detail_of(atom_format("Its machine config is %s", state), 0, reason),
                                NODE_ADVICE});
}

static void warn_of_gaps(struct stalls *stalls, const struct upgrade *upgrade, struct warnings *warnings)
{
    AUTO(buffer) names = {0};

    for (enum upgrade_kind kind = 0; kind < UPGRADE_KIND_COUNT; kind++) {
        if (upgrade->refused[kind] || (!upgrade->listed[kind] && upgrade->objects[kind].map.count == 0)) {
            buffer_separate(&names, ", ");
            buffer_add(&names, upgrade_kinds[kind].name);
        }
    }
    stalls->is_incomplete = names.data != NULL;
    if (stalls->is_incomplete)
        warnings_add(warnings, "a stuck OpenShift upgrade may be missed, because these kinds are unknown: %s",
                     names.data);
}

struct stalls stalls_find(const struct upgrade *upgrade, const struct cluster *cluster,
                          struct warnings *warnings)
{
    struct stalls stalls = {0};
    AUTO(pointers) nodes = {0};

    MAP_EACH (entry, upgrade->objects[UPGRADE_VERSION].map) {
        stalls.version = entry->value; /* a cluster has one */
        judge_version(&stalls, stalls.version);
    }
    MAP_EACH (entry, upgrade->objects[UPGRADE_POOL].map)
        pointers_add(&stalls.pools, entry->value);
    VEC_SORT(stalls.pools, objects_compare);
    cluster_list(cluster, KIND_NODE, &nodes);
    judge_pools(&stalls, &nodes);

    stalls.is_openshift = stalls.version || stalls.pools.count > 0;
    VEC_EACH (node, nodes) {
        stalls.is_openshift |= node_config_pool(*node) != NULL;
        if (!kept_map_has(&upgrade->objects[UPGRADE_POOL], node_config_pool(*node)))
            judge_node_without_pool(&stalls, *node);
    }
    if (stalls.is_openshift)
        warn_of_gaps(&stalls, upgrade, warnings);
    return stalls;
}

void stalls_free(struct stalls *stalls)
{
    pointers_free(&stalls->pools);
    VEC_FREE(stalls->found);
}
