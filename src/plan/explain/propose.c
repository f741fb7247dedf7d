#include "plan/explain/propose.h"

#include "base/nearest.h"
#include "engine/attempt.h"
#include "engine/holds.h"
#include "engine/owners.h"
#include "engine/pod_devices.h"
#include "plan/explain/devices.h"

struct obstacles {
    size_t count;
    enum plugin_id plugin; /* of the first */
    atom resource;         /* that the first lacks, or NULL */
};

static const struct host *host_of(struct trial trial)
{
    return cluster_host(trial.setting->cluster, trial.node);
}

static struct obstacles survey(struct trial trial)
{
    AUTO(attempt) attempt = attempt_begin(trial.setting->cluster, trial.profile, trial.pod);
    struct obstacles obstacles = {0};

    attempt.thorough = true;
    attempt_only(&attempt, host_of(trial));
    attempt_filter(&attempt);
    for (const struct rejection *rejection = attempt.rejections; rejection; rejection = rejection->next) {
        if (obstacles.count++ == 0)
            obstacles = (struct obstacles){1, rejection->plugin, rejection->subject};
    }
    return obstacles;
}

struct proposal {
    struct trial trial;
    struct obstacles obstacles;
    struct pointers *remedies;
};

static void offer(const struct proposal *proposal, struct remedy remedy)
{
    if (!pointers_has(proposal->remedies, remedy_intern(&remedy)))
        pointers_add(proposal->remedies, remedy_intern(&remedy));
}

static bool helps(const struct proposal *proposal, struct remedy remedy)
{
    struct trial trial = proposal->trial;
    AUTO(whatif) whatif = whatif_begin(trial.setting->cluster);

    trial.pod = remedy_apply(&remedy, trial.setting, trial.pod);

    struct obstacles left = survey(trial);
    bool same_shortage = left.resource && left.resource == proposal->obstacles.resource;
    return left.count < proposal->obstacles.count && !same_shortage;
}

static bool offer_if_it_helps(const struct proposal *proposal, struct remedy remedy)
{
    if (!helps(proposal, remedy))
        return false;
    offer(proposal, remedy);
    return true;
}

/* Tolerating a node's bad state would only hide it. */
static void propose_for_taint(const struct proposal *proposal)
{
    struct trial trial = proposal->trial;
    const struct taint *taint = untolerated_taint(trial.pod->shape->tolerations, host_of(trial)->node);

    if (taint_is_transient(taint))
        offer(proposal,
              (struct remedy){.action = ACTION_REMOVE_TAINT, .node = trial.node, .key = taint->key});
    else
        offer(proposal, (struct remedy){.action = ACTION_TOLERATE,
                                        .key = taint->key,
                                        .value = taint->value,
                                        .effect = taint->effect});
}

/* Only a label that the node lacks, and that is the operator's to give. */
static void propose_label(const struct proposal *proposal, const struct requirement *unmet)
{
    const struct node *node = host_of(proposal->trial)->node;
    const char *key = atom_text(unmet->key);

    if (unmet->match == MATCH_IN && unmet->values && !labels_find(node->meta->labels, unmet->key) &&
        !strstr(key, "kubernetes.io/"))
        offer(proposal, (struct remedy){.action = ACTION_LABEL_NODE,
                                        .node = node->meta->name,
                                        .key = unmet->key,
                                        .value = unmet->values[0]});
}

static const struct requirement *first_unmet(LIST(requirement) requirements, const struct node *node)
{
    EACH (requirement, requirements) {
        if (!requirement_matches(requirement, node->meta->labels))
            return requirement;
    }
    return NULL;
}

static bool any_node_meets(const struct cluster *cluster, const struct requirement *requirement)
{
    MAP_EACH (entry, cluster->objects[KIND_NODE]) {
        if (requirement_matches(requirement, meta_of(entry->value)->labels))
            return true;
    }
    return false;
}

static void propose_for_selector(const struct proposal *proposal, const struct requirement *unmet)
{
    atom value = labels_get(host_of(proposal->trial)->node->meta->labels, unmet->key);
    struct nearest nearest = {.typed = atom_text(unmet->values[0])};

    if (value && nearest_offer(&nearest, value) && !any_node_meets(proposal->trial.setting->cluster, unmet))
        offer(proposal,
              (struct remedy){.action = ACTION_SET_NODE_SELECTOR, .key = unmet->key, .value = value});
    offer(proposal, (struct remedy){.action = ACTION_DROP_NODE_SELECTOR, .key = unmet->key});
    propose_label(proposal, unmet);
}

static void propose_for_affinity(const struct proposal *proposal)
{
    enum { TERMS_TRIED = 2 };
    const struct node_selector *selector = proposal->trial.pod->shape->node_selector;
    const struct node *node = host_of(proposal->trial)->node;

    if (node_selector_matches(selector, node))
        return; /* it is the profile's affinity */

    const struct requirement *unmet = first_unmet(selector->all_of, node);
    if (unmet) {
        propose_for_selector(proposal, unmet);
        return;
    }
    for (size_t i = 0; i < MIN(list_count(selector->any_of), TERMS_TRIED); i++) {
        if ((unmet = first_unmet(selector->any_of[i]->labels, node))) {
            offer(proposal, (struct remedy){.action = ACTION_DROP_NODE_AFFINITY, .key = unmet->key});
            propose_label(proposal, unmet);
        }
    }
}

static void propose_lower_request(const struct proposal *proposal, atom resource)
{
    enum { MEBIBYTE = 1 << 20 };
    const struct pod *pod = proposal->trial.pod;
    const struct host *host = host_of(proposal->trial);
    int64_t free = host_allocatable(host, resource) - host_requested(host, resource);
    int64_t unheld = holds_leave(proposal->trial.setting->cluster, host, pod, resource, free);

    VEC_EACH (item, host->nominees) {
        const struct pod *nominee = *item;
        if (nominee->meta != pod->meta && nominee->shape->priority >= pod->shape->priority && free > 0)
            free -= shape_amount(nominee->shape, resource);
    }
    free = MIN(free, unheld);
    if (resource == RESOURCE_MEMORY || resource == RESOURCE_EPHEMERAL_STORAGE)
        free -= free % MEBIBYTE;
    if (free > 0 && free < shape_amount(pod->shape, resource))
        offer(proposal, (struct remedy){.action = ACTION_LOWER_REQUEST, .key = resource, .number = free});
}

/* Those that are leaving anyway first, then the least important, and then the smallest. */
static int compare_worth(const void *a, const void *b)
{
    const struct shape *first = (*(const struct pod *const *)a)->shape,
                       *second = (*(const struct pod *const *)b)->shape;
    int order =
        COMPARE(!meta_of(*(const void *const *)a)->deletion_s, !meta_of(*(const void *const *)b)->deletion_s);

    order = order ? order : COMPARE(first->priority, second->priority);
    order = order ? order : COMPARE(shape_amount(first, RESOURCE_CPU), shape_amount(second, RESOURCE_CPU));
    return order ? order : objects_compare(a, b);
}

/* Never a running pod of the same workload, which would only trade places with this one. */
static struct pointers find_movable(const struct proposal *proposal)
{
    const struct pod *pod = proposal->trial.pod;
    struct pointers movable = {0};

    VEC_EACH (item, host_of(proposal->trial)->pods) {
        const struct pod *other = *item;
        bool is_sibling = other->meta->controller && other->meta->controller == pod->meta->controller &&
                          other->meta->namespace == pod->meta->namespace;
        bool is_fellow = pod_gang(pod) && pod_gang(other) == pod_gang(pod);
        if (other->meta->deletion_s ||
            (!is_sibling && !is_fellow && !pod_is_daemon(other) && !pod_is_mirror(other)))
            pointers_add(&movable, other);
    }
    VEC_SORT(movable, compare_worth);
    return movable;
}

static void propose_move(const struct proposal *proposal)
{
    AUTO(pointers) movable = find_movable(proposal);

    VEC_EACH (other, movable) {
        if (offer_if_it_helps(proposal, (struct remedy){.action = ACTION_MOVE_POD, .pod = *other}))
            return;
    }
}

/* Claims that no pod uses, and then pods that hold devices. */
static struct pointers list_releases(const struct proposal *proposal)
{
    const struct cluster *cluster = proposal->trial.setting->cluster;
    AUTO(pointers) movable = find_movable(proposal);
    AUTO(pointers) holders = {0};
    AUTO(pointers) own = {0};
    struct pointers remedies = {0};

    pod_find_claims(cluster, proposal->trial.pod, &own);
    device_index_holders_on(cluster->devices, host_of(proposal->trial), &holders);
    VEC_SORT(holders, objects_compare);
    VEC_EACH (claim, holders) {
        if (!((const struct device_claim *)*claim)->reserved_for && !pointers_has(&own, *claim))
            pointers_add(&remedies,
                         remedy_intern(&(struct remedy){.action = ACTION_DELETE_CLAIM, .claim = *claim}));
    }
    VEC_EACH (other, movable) {
        if (pod_held_claims(cluster, *other))
            pointers_add(&remedies,
                         remedy_intern(&(struct remedy){.action = ACTION_MOVE_POD, .pod = *other}));
    }
    return remedies;
}

/* One that is enough by itself, or else the one that completes the fewest, in order, that are together. */
static void propose_release(const struct proposal *proposal)
{
    AUTO(pointers) releases = list_releases(proposal);
    AUTO(whatif) whatif = whatif_begin(proposal->trial.setting->cluster);

    for (int together = 0; together <= 1; together++) {
        VEC_EACH (release, releases) {
            if (offer_if_it_helps(proposal, *(const struct remedy *)*release))
                return;
            if (together)
                remedy_apply(*release, proposal->trial.setting, proposal->trial.pod);
        }
    }
}

static void propose_for_devices(const struct proposal *proposal)
{
    AUTO(pointers) changes = {0};
    const struct remedy *last = NULL;

    claims_list_changes(proposal->trial.setting->cluster, proposal->trial.pod, &changes);
    VEC_EACH (item, changes) {
        const struct remedy *change = *item;
        bool is_harsher = last && last->action == ACTION_LOWER_DEVICE_COUNT &&
                          change->action == last->action && change->entry == last->entry &&
                          change->key == last->key;
        if (!is_harsher && offer_if_it_helps(proposal, *change))
            last = change;
    }
    propose_release(proposal);
}

static void propose_max_skew(const struct proposal *proposal, const struct spread *spread)
{
    struct remedy remedy = {.action = ACTION_RAISE_MAX_SKEW, .key = spread->key, .number = INT32_MAX};
    int64_t too_low = spread->max_skew, enough = INT32_MAX;

    if (!helps(proposal, remedy))
        return;
    while (too_low + 1 < enough) {
        remedy.number = MIN(too_low * 2, too_low + (enough - too_low) / 2);
        *(helps(proposal, remedy) ? &enough : &too_low) = remedy.number;
    }
    remedy.number = enough;
    offer(proposal, remedy);
}

static void propose_for_spread(const struct proposal *proposal)
{
    EACH (spread, proposal->trial.pod->shape->spreads) {
        if (!spread->hard)
            continue;
        offer_if_it_helps(proposal, (struct remedy){.action = ACTION_HONOUR_TAINTS, .key = spread->key});
        offer_if_it_helps(proposal, (struct remedy){.action = ACTION_DROP_MIN_DOMAINS, .key = spread->key});
        propose_max_skew(proposal, spread);
        offer_if_it_helps(proposal, (struct remedy){.action = ACTION_SOFTEN_SPREAD, .key = spread->key});
    }
}

static void propose_for_ports(const struct proposal *proposal)
{
    const struct shape *shape = proposal->trial.pod->shape;

    EACH (port, shape->host_network ? NULL : shape->ports)
        offer_if_it_helps(proposal, (struct remedy){.action = ACTION_DROP_HOST_PORT, .number = port->number});
}

static void propose_for_terms(const struct proposal *proposal)
{
    EACH (term, proposal->trial.pod->shape->affinity)
        offer_if_it_helps(proposal, (struct remedy){.action = ACTION_SOFTEN_AFFINITY, .term = term});
    EACH (term, proposal->trial.pod->shape->anti_affinity)
        offer_if_it_helps(proposal, (struct remedy){.action = ACTION_SOFTEN_ANTI_AFFINITY, .term = term});
}

bool propose_remedies(struct trial trial, struct pointers *remedies)
{
    const struct proposal proposal = {trial, survey(trial), remedies};

    if (proposal.obstacles.count == 0)
        return false;
    switch (proposal.obstacles.plugin) {
    case PLUGIN_NODE_UNSCHEDULABLE:
        offer(&proposal, (struct remedy){.action = ACTION_UNCORDON, .node = trial.node});
        return true;
    case PLUGIN_TAINT_TOLERATION:
        propose_for_taint(&proposal);
        return true;
    case PLUGIN_NODE_AFFINITY:
        propose_for_affinity(&proposal);
        return true;
    case PLUGIN_TOPOLOGY_SPREAD:
        propose_for_spread(&proposal);
        return true;
    case PLUGIN_DYNAMIC_RESOURCES:
        propose_for_devices(&proposal);
        return true;
    case PLUGIN_NODE_PORTS:
        propose_for_ports(&proposal);
        break;
    case PLUGIN_RESOURCES_FIT:
        if (proposal.obstacles.resource)
            propose_lower_request(&proposal, proposal.obstacles.resource);
        break;
    case PLUGIN_POD_AFFINITY:
        propose_for_terms(&proposal);
        break;
    default:
        break;
    }
    propose_move(&proposal);
    return true;
}
