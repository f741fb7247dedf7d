#include "plan/explain/remedy.h"

#include "plan/prospect.h"
#include "plan/relocate.h"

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
        pointers_add(&changed, request->resource == remedy->key && request->amount > remedy->number
                                   ? pod_request_intern(&lowered)
                                   : request);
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

const struct device_claim *open_claim(const struct cluster *cluster, const struct pod *pod,
                                      const struct claim_entry *entry)
{
    const struct device_claim *claim =
        cluster_get(cluster, KIND_DEVICE_CLAIM, pod->meta->namespace,
                    entry->claim_name ? entry->claim_name : labels_get(pod->made_claims, entry->name));

    return claim && !claim->allocation ? claim : NULL;
}

static const struct device_request *change_request(const struct remedy *remedy,
                                                   const struct device_request *request)
{
    struct pointers alternatives = {0};

    EACH (alternative, request->alternatives) {
        struct device_alternative copy = *alternative;
        if (copy.name == remedy->key && remedy->action == ACTION_LOWER_DEVICE_COUNT)
            copy.count = remedy->number;
        if (copy.name == remedy->key && remedy->action == ACTION_DROP_DEVICE_SELECTOR)
            copy.selectors = list_without(copy.selectors, remedy->value);
        pointers_add(&alternatives, device_alternative_intern(&copy));
    }
    return device_request_intern(&(struct device_request){request->name, pointers_to_list(&alternatives)});
}

static void change_claim(const struct remedy *remedy, struct cluster *cluster, const struct pod *pod)
{
    const struct device_claim *claim = open_claim(cluster, pod, remedy->entry);
    struct pointers requests = {0};

    if (!claim || !list_has(pod->shape->device_claims, remedy->entry))
        return;

    struct device_claim changed = *claim;
    struct device_claim_spec spec = *claim->spec;
    EACH (request, claim->spec->requests)
        pointers_add(&requests, change_request(remedy, request));
    spec.requests = pointers_to_list(&requests);
    EACH (constraint, claim->spec->constraints) {
        if (remedy->action == ACTION_DROP_DEVICE_CONSTRAINT && constraint->attribute == remedy->key)
            spec.constraints = list_without(spec.constraints, constraint);
    }
    changed.spec = device_claim_spec_intern(&spec);
    cluster_put(cluster, device_claim_intern(&changed));
}

bool remedy_changes_pod(const struct remedy *remedy)
{
    return !remedy->node && !remedy->pod && !remedy->claim && remedy->action != ACTION_PREFER_TOPOLOGY &&
           remedy->action != ACTION_LOWER_MINIMUM;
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
        change_claim(remedy, setting->cluster, pod);
        break;
    case ACTION_DELETE_CLAIM:
        cluster_remove(setting->cluster, remedy->claim);
        break;
    case ACTION_MOVE_POD:
        relocate_remove(setting->cluster, remedy->pod);
        break;
    case ACTION_ADD_NODE:
        add_nodes_like(setting, cluster_host(setting->cluster, remedy->node)->node,
                       (size_t)MAX(remedy->number, 1));
        break;
    case ACTION_PREFER_TOPOLOGY:
    case ACTION_LOWER_MINIMUM:
    case ACTION_COUNT:
        break;
    }
    changed.shape = shape_intern(&shape);
    return pod_intern(&changed);
}

double remedy_cost(const struct remedy *remedy, const struct pod *pod)
{
    static const double costs[ACTION_COUNT] = {
        [ACTION_UNCORDON] = 0.8,
        [ACTION_REMOVE_TAINT] = 0.8,
        [ACTION_TOLERATE] = 1,
        [ACTION_SET_NODE_SELECTOR] = 0.5,
        [ACTION_DROP_NODE_SELECTOR] = 1.3,
        [ACTION_DROP_NODE_AFFINITY] = 1.3,
        [ACTION_LABEL_NODE] = 1.2,
        [ACTION_DROP_HOST_PORT] = 1.8,
        [ACTION_HONOUR_TAINTS] = 0.5,
        [ACTION_DROP_MIN_DOMAINS] = 0.9,
        [ACTION_RAISE_MAX_SKEW] = 1,
        [ACTION_SOFTEN_SPREAD] = 1.3,
        [ACTION_SOFTEN_AFFINITY] = 1.3,
        [ACTION_SOFTEN_ANTI_AFFINITY] = 1.3,
        [ACTION_LOWER_DEVICE_COUNT] = 1.4,
        [ACTION_DROP_DEVICE_SELECTOR] = 1.3,
        [ACTION_DROP_DEVICE_CONSTRAINT] = 1.2,
        [ACTION_DELETE_CLAIM] = 1,
        [ACTION_MOVE_POD] = 1.6,
        [ACTION_ADD_NODE] = 1.7,
        [ACTION_PREFER_TOPOLOGY] = 1.3,
        [ACTION_LOWER_MINIMUM] = 1.9,
    };

    if (remedy->action == ACTION_MOVE_POD && remedy->pod->meta->deletion_s)
        return 0.2;
    if (remedy->action != ACTION_LOWER_REQUEST)
        return costs[remedy->action];
    return 1.9 - 1.4 * (double)remedy->number / (double)shape_amount(pod->shape, remedy->key);
}
