#include "plan/explain/remedy.h"

#include "engine/placement.h"
#include "plan/explain/devices.h"
#include "plan/relocate.h"
#include "plan/workloads/workloads.h"

static LIST(taint) taints_without(LIST(taint) taints, atom key)
{
    LIST(taint) kept = taints;

    EACH (taint, taints)
        kept = taint->key == key ? list_without(kept, taint) : kept;
    return kept;
}

static LIST(requirement) requirements_without(LIST(requirement) requirements, atom key)
{
    LIST(requirement) kept = requirements;

    EACH (requirement, requirements)
        kept = requirement->key == key ? list_without(kept, requirement) : kept;
    return kept;
}

static void change_node(const struct remedy *remedy, struct cluster *cluster)
{
    struct node node = *cluster_host(cluster, remedy->node)->node;
    struct meta meta = *node.meta;

    if (remedy->action == ACTION_UNCORDON) {
        node.cordoned = false;
        node.taints = taints_without(node.taints, ATOM("node.kubernetes.io/unschedulable"));
    } else if (remedy->action == ACTION_REMOVE_TAINT) {
        node.taints = taints_without(node.taints, remedy->key);
    } else {
        meta.labels = labels_with(meta.labels, remedy->key, remedy->value);
        node.meta = meta_intern(&meta);
    }
    cluster_put(cluster, node_intern(&node));
}

static void add_node(const struct remedy *remedy, struct setting *setting)
{
    struct cluster *cluster = setting->cluster;
    struct random random = setting->random;
    AUTO(pointers) daemons = {0};

    expand_daemons(cluster, expand_node_like(cluster, cluster_host(cluster, remedy->node)->node, NULL),
                   &daemons, NULL);
    VEC_EACH (daemon, daemons)
        cluster_schedule(cluster, setting_profile(setting, *daemon), *daemon, (struct decision_options){0},
                         &random);
}

/* A term left without requirements would be met by every node, and so would the affinity. */
static LIST(node_term) terms_without(LIST(node_term) terms, atom key)
{
    LIST(node_term) kept = NULL;

    EACH (term, terms) {
        struct node_term copy = *term;
        copy.labels = requirements_without(term->labels, key);
        if (term->labels && !copy.labels && !copy.names)
            return NULL;
        kept = list_with(kept, node_term_intern(&copy));
    }
    return kept;
}

static const struct node_selector *change_selector(const struct remedy *remedy,
                                                   const struct node_selector *given)
{
    struct node_selector selector = given ? *given : (struct node_selector){0};

    if (remedy->action == ACTION_DROP_NODE_AFFINITY)
        selector.any_of = terms_without(selector.any_of, remedy->key);
    else
        selector.all_of = requirements_without(selector.all_of, remedy->key);
    if (remedy->action == ACTION_SET_NODE_SELECTOR)
        selector.all_of = list_with(selector.all_of, requirement_of(remedy->key, MATCH_IN, remedy->value));
    return selector.all_of || selector.any_of ? node_selector_intern(&selector) : NULL;
}

static LIST(pod_request) lower_request(const struct remedy *remedy, LIST(pod_request) requests)
{
    struct pointers changed = {0};

    EACH (request, requests) {
        struct pod_request lowered = *request;
        lowered.amount = lowered.scored_incoming = lowered.scored_placed = remedy->number;
        pointers_add(&changed, request->resource == remedy->key ? pod_request_intern(&lowered) : request);
    }
    return pointers_to_list(&changed);
}

static LIST(spread) change_spreads(const struct remedy *remedy, LIST(spread) spreads)
{
    struct pointers changed = {0};

    EACH (spread, spreads) {
        struct spread copy = *spread;
        if (spread->hard && spread->key == remedy->key) {
            copy.honour_taints |= remedy->action == ACTION_HONOUR_TAINTS;
            copy.hard = remedy->action != ACTION_SOFTEN_SPREAD;
            copy.min_domains = remedy->action == ACTION_DROP_MIN_DOMAINS ? 1 : copy.min_domains;
            copy.max_skew = remedy->action == ACTION_RAISE_MAX_SKEW ? (int32_t)remedy->number : copy.max_skew;
        }
        pointers_add(&changed, spread_intern(&copy));
    }
    return pointers_to_list(&changed);
}

static LIST(host_port) ports_without(LIST(host_port) ports, int64_t number)
{
    LIST(host_port) kept = ports;

    EACH (port, ports)
        kept = port->number == number ? list_without(kept, port) : kept;
    return kept;
}

const struct pod *remedy_apply(const struct remedy *remedy, struct setting *setting, const struct pod *pod)
{
    struct pod changed = *pod;
    struct shape shape = *pod->shape;

    switch (remedy->action) {
    case ACTION_REMOVE_GATES:
        shape.gates = NULL;
        break;
    case ACTION_UNCORDON:
    case ACTION_REMOVE_TAINT:
    case ACTION_LABEL_NODE:
        change_node(remedy, setting->cluster);
        break;
    case ACTION_TOLERATE:
        shape.tolerations = list_with(
            shape.tolerations, toleration_intern(&(struct toleration){
                                   .key = remedy->key, .value = remedy->value, .effect = remedy->effect}));
        break;
    case ACTION_SET_NODE_SELECTOR:
    case ACTION_DROP_NODE_SELECTOR:
    case ACTION_DROP_NODE_AFFINITY:
        shape.node_selector = change_selector(remedy, shape.node_selector);
        break;
    case ACTION_DROP_HOST_PORT:
        shape.ports = ports_without(shape.ports, remedy->number);
        break;
    case ACTION_LOWER_REQUEST:
        shape.requests = lower_request(remedy, shape.requests);
        break;
    case ACTION_HONOUR_TAINTS:
    case ACTION_DROP_MIN_DOMAINS:
    case ACTION_RAISE_MAX_SKEW:
    case ACTION_SOFTEN_SPREAD:
        shape.spreads = change_spreads(remedy, shape.spreads);
        break;
    case ACTION_SOFTEN_AFFINITY:
        shape.affinity = list_without(shape.affinity, remedy->term);
        break;
    case ACTION_SOFTEN_ANTI_AFFINITY:
        shape.anti_affinity = list_without(shape.anti_affinity, remedy->term);
        break;
    case ACTION_LOWER_DEVICE_COUNT:
    case ACTION_DROP_DEVICE_SELECTOR:
    case ACTION_DROP_DEVICE_CONSTRAINT:
        claims_apply_change(remedy, setting->cluster, pod);
        break;
    case ACTION_DELETE_CLAIM:
        cluster_remove(setting->cluster, remedy->claim);
        break;
    case ACTION_MOVE_POD:
        relocate_remove(setting->cluster, remedy->pod);
        break;
    case ACTION_ADD_NODE:
        add_node(remedy, setting);
        break;
    case ACTION_COUNT:
        break;
    }
    changed.shape = shape_intern(&shape);
    return pod_intern(&changed);
}
