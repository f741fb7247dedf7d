/* PodTopologySpread: keeps matching pods evenly spread over zones, nodes or any other label. */
#include "engine/plugins/topology_spread.h"

#include "base/simd.h"
#include "engine/columns.h"

#include <math.h>

/* A constraint as it applies to this pod. */
struct rule {
    const struct spread *spread;
    const struct selector *selector;
    const struct query *query; /* NULL if the selector counts none */
    struct domain_counts domains;
    struct bitset eligible; /* the nodes whose pods count */
    int32_t fewest;         /* pods in any eligible domain */
    bool by_node; /* it scores each node's own pods, whatever the policies, and `domains` has no counts */
};

struct rules {
    struct rule *items;
    size_t count;
    bool need_all_keys;
    struct bitset labelled; /* the nodes with all the keys, if they are needed */
};

/* What the pod's Services and its controller select, or NULL. */
static const struct selector *default_selector(const struct cluster *cluster, const struct pod *pod)
{
    enum kind kind = controller_kind(pod->meta);
    const struct selector *selector = NULL;
    AUTO(pointers) services = {0};

    if (kind == KIND_REPLICA_SET || kind == KIND_STATEFUL_SET || kind == KIND_REPLICATION_CONTROLLER) {
        const struct workload *owner =
            cluster_get(cluster, kind, pod->meta->namespace, pod->meta->controller->name);
        selector = owner ? owner->selector : NULL;
    }
    cluster_find_selecting(&cluster->services, pod, &services);
    VEC_EACH (item, services) {
        const struct service *service = *item;
        selector = selector ? selector_and(selector, service->selector) : service->selector;
    }
    return selector && selector->requirements ? selector : NULL;
}

static void choose_pods(const struct attempt *attempt, struct rule *rule, struct bitset labelled)
{
    struct cluster *cluster = attempt->cluster;
    const struct pod *pod = attempt->pod;

    rule->eligible = bitset_copy(attempt->arena, labelled);
    if (rule->spread->honour_affinity && pod->shape->node_selector)
        bitset_intersect(rule->eligible,
                         node_views_set(&cluster->views, &matches_selector, pod->shape->node_selector));
    if (rule->spread->honour_taints)
        bitset_intersect(rule->eligible,
                         node_views_set(&cluster->views, &is_tolerated_by, pod->shape->tolerations));
    if (!rule->selector || !rule->selector->requirements) /* an empty selector counts nothing here */
        return;
    rule->query = query_in_namespace(pod->meta->namespace, rule->selector, POD_UNREADY);
}

/* Until then its domains have only their key and topology. */
static void count_pods(const struct attempt *attempt, struct rule *rule)
{
    rule->domains = domain_counts_new(attempt, rule->spread->key);
    if (rule->query)
        domain_counts_fill(&rule->domains, &attempt->cluster->pods, rule->query, rule->eligible);
}

static struct rules gather_rules(const struct attempt *attempt, bool hard)
{
    const struct pod *pod = attempt->pod;
    LIST(spread) spreads = pod->shape->spreads ? pod->shape->spreads : attempt->profile->default_spreads;
    struct rules rules = {.items = arena_zeroed(attempt->arena, list_count(spreads), sizeof *rules.items),
                          .need_all_keys = pod->shape->spreads || !attempt->profile->system_default_spreads};
    const struct selector *by_default = NULL;

    EACH (spread, spreads) {
        if (spread->hard != hard)
            continue;
        if (!pod->shape->spreads && !by_default && !(by_default = default_selector(attempt->cluster, pod)))
            break;
        rules.items[rules.count++] = (struct rule){
            .spread = spread,
            .selector = by_default ? by_default
                                   : selector_with_keys(spread->selector, spread->match_label_keys, MATCH_IN,
                                                        pod->meta->labels),
            .domains = {.key = spread->key,
                        .topology = node_views_topology(&attempt->cluster->views, spread->key)}};
    }
    if (rules.count == 0)
        return rules;
    rules.labelled = bitset_copy(attempt->arena, attempt->cluster->nodes.present);
    for (size_t i = 0; i < rules.count && rules.need_all_keys; i++)
        bitset_intersect(rules.labelled, rules.items[i].domains.topology->labelled);
    for (size_t i = 0; i < rules.count; i++)
        choose_pods(attempt, &rules.items[i], rules.labelled);
    return rules;
}

/* How many domains these nodes are in, and the fewest pods in any of them. Nodes without the key make one
 * domain. */
static size_t survey_domains(const struct attempt *attempt, const struct domain_counts *domains,
                             struct bitset nodes, int32_t *fewest)
{
    const struct topology *topology = domains->topology;
    struct bitset labelled = bitset_copy(attempt->arena, nodes);
    size_t found = 0;

    bitset_intersect(labelled, topology->labelled);
    *fewest = INT32_MAX;
    if (topology->shared == 0 && !bitset_is_within(labelled, domains->holders)) {
        *fewest = 0;
        found = bitset_count(labelled);
    } else if (bitset_is_within(topology->labelled, labelled)) {
        for (size_t domain = 1; domain < topology->domains.count; domain++) {
            if (topology->domains.items[domain].nodes > 0)
                *fewest = MIN(*fewest, domains->counts[domain]);
        }
        found = topology->numbers.count;
    } else {
        bool *seen = arena_zeroed(attempt->arena, topology->domains.count, sizeof *seen);
        BITSET_EACH (slot, labelled) {
            uint32_t domain = topology->domain_of[slot];
            *fewest = MIN(*fewest, domains->counts[domain]);
            found += !seen[domain];
            seen[domain] = true;
            if (found == topology->numbers.count)
                break;
        }
    }
    return found + (bitset_count(labelled) < bitset_count(nodes));
}

static void find_fewest(const struct attempt *attempt, struct rule *rule)
{
    if (survey_domains(attempt, &rule->domains, rule->eligible, &rule->fewest) <
        (size_t)rule->spread->min_domains)
        rule->fewest = 0;
}

struct spread_loads topology_spread_measure(const struct attempt *attempt, bool hard)
{
    struct rules rules = gather_rules(attempt, hard);
    struct spread_loads loads = {.items = arena_zeroed(attempt->arena, rules.count, sizeof *loads.items)};

    for (struct rule *rule = rules.items; rule < rules.items + rules.count; rule++) {
        int32_t most = 0;

        count_pods(attempt, rule);
        if (!rule->domains.any || !selector_matches(rule->selector, attempt->pod->meta->labels))
            continue;
        find_fewest(attempt, rule);
        for (size_t domain = 1; domain < rule->domains.topology->domains.count; domain++)
            most = MAX(most, rule->domains.counts[domain]);
        loads.items[loads.count++] = (struct spread_load){rule->spread,   rule->selector, rule->domains,
                                                          rule->eligible, rule->fewest,   most};
    }
    return loads;
}

static void describe_unlabelled(const struct attempt *attempt, const void *context, const struct host *host,
                                struct buffer *out)
{
    (void)attempt, (void)host;
    buffer_format(out, "has no label %s", atom_text(((const struct rule *)context)->spread->key));
}

static void describe_skew(const struct attempt *attempt, const void *context, const struct host *host,
                          struct buffer *out)
{
    const struct rule *rule = context;

    (void)attempt;
    domain_describe(&rule->domains, host, out);
    buffer_format(out, " has %d of the pods with ",
                  rule->domains.counts[rule->domains.topology->domain_of[host->slot]]);
    selector_describe(rule->selector, out);
    buffer_format(out, ", the emptiest domain has %d, and maxSkew is %d", rule->fewest,
                  rule->spread->max_skew);
}

static void filter(struct attempt *attempt)
{
    struct rules rules = gather_rules(attempt, true);

    for (struct rule *rule = rules.items; rule < rules.items + rules.count; rule++) {
        count_pods(attempt, rule);
        attempt_reject(
            attempt,
            (struct rejection){
                .reason = "node(s) didn't match pod topology spread constraints (missing required label)",
                .nodes = domain_counts_unlabelled(attempt, &rule->domains),
                .describe = describe_unlabelled,
                .context = rule});
        if (!rule->domains.any)
            continue;
        find_fewest(attempt, rule);
        int64_t too_many = (int64_t)rule->fewest + rule->spread->max_skew + 1 -
                           selector_matches(rule->selector, attempt->pod->meta->labels);
        attempt_reject(
            attempt,
            (struct rejection){
                .reason = "node(s) didn't match pod topology spread constraints",
                .nodes = domain_counts_reaching(attempt, &rule->domains, (int32_t)MIN(too_many, INT32_MAX)),
                .curable = true,
                .headcount =
                    headcount_new(attempt, (struct headcount){.domains = &rule->domains,
                                                              .query = rule->query,
                                                              .eligible = rule->eligible,
                                                              .most = (int32_t)MIN(too_many, INT32_MAX) - 1}),
                .describe = describe_skew,
                .context = rule});
    }
}

static void heed(const struct attempt *attempt, struct heeded *heeded)
{
    struct rules rules = gather_rules(attempt, true);

    VEC_EACH (rule, rules) {
        if (rule->query)
            heeded_add_query(heeded, attempt->cluster, rule->query);
    }
}

VECTORISED static void add_crowding(double *restrict crowding, const int32_t *restrict pods,
                                    const uint32_t *restrict domain_of, double weight, double slack,
                                    struct bitset nodes)
{
    EACH_WORD (base, nodes) {
        for (size_t slot = base; slot < base + 64; slot++)
            crowding[slot] += domain_of[slot] ? pods[slot] * weight + slack : 0;
    }
}

VECTORISED static void round_crowding(const double *restrict crowding, struct bitset nodes,
                                      int32_t *restrict rounded)
{
    EACH_WORD (base, nodes) {
        for (size_t slot = base; slot < base + 64; slot++)
            rounded[slot] = (int32_t)(crowding[slot] < INT32_MAX - 1 ? crowding[slot] + 0.5 : INT32_MAX);
    }
}

VECTORISED static void invert_crowding(int32_t *scores, struct range range, struct bitset nodes)
{
    if (range.most <= 0) /* no node is crowded, and each then gets the top score */
        range = (struct range){0, 1};
    EACH_WORD (base, nodes) {
        for (size_t slot = base; slot < base + 64; slot++)
            scores[slot] =
                to_score(MAX_SCORE * ((double)range.most + range.least - scores[slot]) / range.most);
    }
}

/* A pod weighs more the more domains the `nodes` are in. `scratch` is a column. */
static void weigh_rule(const struct attempt *attempt, struct rule *rule, struct bitset nodes,
                       int32_t *scratch, double *crowding)
{
    const uint32_t *domain_of = attempt_column_by_lane(attempt, rule->domains.topology->domain_of);
    const int32_t *pods = scratch;
    size_t domain_count;

    if (rule->by_node) {
        memset(scratch, 0, attempt->cluster->nodes.capacity * sizeof *scratch);
        domain_count = bitset_count(nodes);
        if (rule->query)
            pod_index_add_to_column(&attempt->cluster->pods, rule->query, scratch);
        pods = (const int32_t *)attempt_column_by_lane(attempt, (const uint32_t *)scratch);
    } else {
        ASSERT(rule->domains.counts);
        domain_count = survey_domains(attempt, &rule->domains, nodes, &rule->fewest);
        column_clear(scratch, attempt->candidates);
        column_add_by_domain(scratch, rule->domains.counts, domain_of, attempt->candidates);
    }
    add_crowding(crowding, pods, domain_of, log((double)(domain_count + 2)), rule->spread->max_skew - 1,
                 attempt->candidates);
}

/* Nodes that have every key, and none of the pods in any domain, all score the same. */
static void single_out_crowded(struct attempt *attempt, struct rules rules)
{
    struct bitset special = attempt_empty_set(attempt);

    VEC_EACH (rule, rules) {
        bitset_unite(special, domain_counts_unlabelled(attempt, &rule->domains));
        if (!rule->by_node)
            domain_counts_find_touched(&rule->domains, special);
        else if (rule->query)
            counts_mark(pod_index_broad_tally(&attempt->cluster->pods, rule->query, NULL), special);
    }
    attempt_single_out(attempt, special);
}

static int32_t score(struct attempt *attempt, int32_t *scores)
{
    struct rules rules = gather_rules(attempt, false);

    if (rules.count == 0)
        return 0;
    struct bitset nodes = rules.labelled, ignored = bitset_copy(attempt->arena, attempt->fits);
    double *crowding = arena_alloc(attempt->arena, attempt->cluster->nodes.capacity * sizeof *crowding);
    bitset_intersect(nodes, attempt->fits);
    bitset_subtract(ignored, nodes);
    VEC_EACH (rule, rules) {
        rule->by_node = rule->spread->key == LABEL_HOSTNAME;
        if (!rule->by_node)
            count_pods(attempt, rule);
    }
    single_out_crowded(attempt, rules);
    EACH_WORD (base, attempt->candidates)
        memset(crowding + base, 0, 64 * sizeof *crowding);
    VEC_EACH (rule, rules)
        weigh_rule(attempt, rule, nodes, scores, crowding);
    round_crowding(crowding, attempt->candidates, scores);

    invert_crowding(scores, column_range(scores, attempt_set_by_lane(attempt, nodes)), attempt->candidates);
    ignored = attempt_set_by_lane(attempt, ignored);
    BITSET_EACH (lane, ignored)
        scores[lane] = 0;
    return SCORED_BY_NODE;
}

static bool may_help(const struct change *change, const struct pod *pod)
{
    const struct meta *changed = meta_of(change->after ? change->after : change->before);

    if (changed->kind == KIND_NODE)
        return true;
    if (changed->namespace != pod->meta->namespace)
        return false;
    if (!pod->shape->spreads || changed->kind != KIND_POD)
        return !pod->shape->spreads;
    EACH (spread, pod->shape->spreads) {
        if (spread->hard && change_concerns(change, query_in_namespace(changed->namespace, spread->selector,
                                                                       POD_TERMINATING)))
            return true;
    }
    return false;
}

const struct plugin topology_spread_plugin = {
    .filter = filter,
    .heed = heed,
    .score = score,
    .retry_on = CHANGE_NODE_REMOVED | CHANGE_NODE_LABELS | CHANGE_NODE_TAINTS | CHANGE_POD_ARRIVED |
                CHANGE_POD_LEFT | CHANGE_POD_IDENTITY | CHANGE_SELECTOR,
    .may_help = may_help};
