/* InterPodAffinity: the pod's terms about other pods, and their terms about it. */
#include "engine/plugins/pod_affinity.h"

#include "base/simd.h"
#include "engine/columns.h"
#include "engine/lesser.h"
#include "engine/term_order.h"

/* One term, and the pods that it concerns. */
struct rule {
    const struct query *query;
    const struct placed_term *placed; /* if it is a placed pod's */
    struct domain_counts domains;
};

/* kube-scheduler also tries an incoming pod's namespace selector on no labels at all. One that accepts that,
 * such as a lone NotIn, therefore takes in every namespace. */
static const struct query *own_query(const struct pod *pod, const struct pod_term *term,
                                     const struct query *also)
{
    struct query query = *query_of_term(term, pod->meta->namespace);

    if (selector_matches(query.namespace_selector, NULL))
        query.namespace_selector = selector_from_labels(NULL);
    query.also = also;
    return query_intern(&query);
}

static struct rule *new_rule(const struct attempt *attempt, const struct query *query,
                             const struct counts *pods, atom key)
{
    struct rule *rule = arena_alloc(attempt->arena, sizeof *rule);

    *rule = (struct rule){.query = query, .domains = domain_counts_new(attempt, key)};
    domain_counts_add(&rule->domains, pods, 1, attempt->cluster->nodes.present);
    return rule;
}

static struct rule *answering(const struct attempt *attempt, const struct query *query, atom key)
{
    struct rule *rule = new_rule(attempt, query, &(struct counts){0}, key);

    domain_counts_fill(&rule->domains, &attempt->cluster->pods, query, attempt->cluster->nodes.present);
    return rule;
}

/* The sum of the weights in each domain, for each key in use. */
struct pulls {
    struct domain_counts *items;
    size_t count, capacity;
};

static void add_pull(const struct attempt *attempt, struct pulls *pulls, atom key, const struct counts *pods,
                     int32_t weight)
{
    size_t index = 0;

    if (weight == 0 || pods->count == 0)
        return;
    while (index < pulls->count && pulls->items[index].key != key)
        index++;
    if (index == pulls->count)
        VEC_PUSH(*pulls, domain_counts_new(attempt, key));
    domain_counts_add(&pulls->items[index], pods, weight, attempt->cluster->nodes.present);
}

static void add_answering(const struct attempt *attempt, struct pulls *pulls, atom key,
                          const struct query *query, int32_t weight)
{
    AUTO(pointers) excepted = {0};

    add_pull(attempt, pulls, key, pod_index_broad_tally(&attempt->cluster->pods, query, &excepted), weight);
    VEC_EACH (pods, excepted)
        add_pull(attempt, pulls, key, *pods, -weight);
}

static void add_bearers(const struct attempt *attempt, struct pulls *pulls, const struct placed_term *term,
                        int32_t weight)
{
    add_pull(attempt, pulls, term->key, ledger_get(&attempt->cluster->pods.bearers, term, NULL),
             term->part < 0 ? -weight : weight);
}

static void describe_absent(const struct attempt *attempt, const void *context, const struct host *host,
                            struct buffer *out)
{
    const struct rule *rule = context;

    (void)attempt;
    if (!bitset_has(rule->domains.topology->labelled, host->slot)) {
        buffer_format(out, "has no label %s", atom_text(rule->domains.key));
        return;
    }
    buffer_add(out, "no pod with ");
    for (const struct query *query = rule->query; query; query = query->also) {
        selector_describe(query->selector, out);
        buffer_add(out, query->also ? " and " : " runs in ");
    }
    domain_describe(&rule->domains, host, out);
}

/* A pod must answer all the terms at once to satisfy any of them. */
static void filter_affinity(struct attempt *attempt)
{
    const struct pod *pod = attempt->pod;
    const struct query *query = NULL;
    AUTO(pointers) rules = {0};
    bool any_match = false;

    EACH (term, pod->shape->affinity)
        query = own_query(pod, term, query);
    EACH (term, pod->shape->affinity) {
        const struct rule *rule = answering(attempt, query, term->key);
        pointers_add(&rules, rule);
        any_match |= rule->domains.any;
    }
    bool first_of_its_kind = query && !any_match && pod_index_answers(&attempt->cluster->pods, pod, query);
    VEC_EACH (item, rules) {
        const struct rule *rule = *item;
        struct bitset lacking = bitset_copy(attempt->arena, attempt->candidates);
        bitset_subtract(lacking, first_of_its_kind ? rule->domains.topology->labelled
                                                   : domain_counts_reaching(attempt, &rule->domains, 1));
        attempt_reject(attempt, (struct rejection){.reason = "node(s) didn't match pod affinity rules",
                                                   .nodes = lacking,
                                                   .describe = describe_absent,
                                                   .context = rule});
    }
}

static bool bears_term(const struct pod *pod, const struct rule *rule)
{
    EACH (term, pod->shape->anti_affinity) {
        if (term->key == rule->domains.key && query_of_term(term, pod->meta->namespace) == rule->query)
            return true;
    }
    return false;
}

static const struct pod *find_on(const struct attempt *attempt, const struct rule *rule,
                                 const struct host *host, bool bearer)
{
    VEC_EACH (pod, host->pods) {
        if (bearer ? bears_term(*pod, rule) : pod_index_answers(&attempt->cluster->pods, *pod, rule->query))
            return *pod;
    }
    return NULL;
}

/* Names a pod in the host's domain that answers the rule's query or, with `bearer`, that bears its term. */
static void describe_rival(const struct attempt *attempt, const struct rule *rule, const struct host *host,
                           bool bearer, struct buffer *out)
{
    const uint32_t *domain_of = rule->domains.topology->domain_of;
    const struct pod *rival = find_on(attempt, rule, host, bearer);
    /* Looked up again, since a what-if after filtering may have freed and remade the counts. */
    const struct counts *pods = bearer ? ledger_get(&attempt->cluster->pods.bearers, rule->placed, NULL)
                                       : pod_index_tally(&attempt->cluster->pods, rule->query);

    for (size_t i = 0; !rival && i < pods->count; i++) {
        size_t slot = pods->items[i].slot;
        if (domain_of[slot] == domain_of[host->slot])
            rival = find_on(attempt, rule, attempt_host(attempt, slot), bearer);
    }
    ASSERT(rival);
    buffer_format(out, bearer ? "pod %s keeps pods with " : "pod %s matches ", object_name(rival));
    selector_describe(rule->query->selector, out);
    buffer_add(out, bearer ? " out of " : " and runs in ");
    domain_describe(&rule->domains, host, out);
}

static void describe_avoided(const struct attempt *attempt, const void *rule, const struct host *host,
                             struct buffer *out)
{
    describe_rival(attempt, rule, host, false, out);
}

static void describe_avoider(const struct attempt *attempt, const void *rule, const struct host *host,
                             struct buffer *out)
{
    describe_rival(attempt, rule, host, true, out);
}

static void keep_role(struct pointers *terms, enum term_role role)
{
    for (size_t i = terms->count; i-- > 0;) {
        if (((const struct placed_term *)terms->items[i])->role != role)
            VEC_SWAP_OUT(*terms, i);
    }
}

/* The whole terms that the pod answers. They can be many, so their parts are asked first whether there is
 * any. */
static void list_terms(const struct pod_index *index, const struct pod *pod, enum term_role role,
                       struct pointers *terms)
{
    pod_index_parts_matching(index, pod, terms);
    keep_role(terms, role);
    if (terms->count == 0)
        return;
    terms->count = 0;
    pod_index_terms_matching(index, pod, terms);
    keep_role(terms, role);
}

/* For what names the first that is in the way. The index's own order is that in which pods arrived. */
static void list_terms_in_order(const struct pod_index *index, const struct pod *pod, struct pointers *terms)
{
    list_terms(index, pod, TERM_ANTI_AFFINITY, terms);
    VEC_SORT(*terms, placed_terms_compare);
}

/* Whether a pod in the domain of the node at `slot` bears the term. */
static bool is_borne_near(const struct attempt *attempt, const struct placed_term *term, size_t slot)
{
    const uint32_t *domain_of = node_views_topology(&attempt->cluster->views, term->key)->domain_of;

    VEC_EACH (entry, *ledger_get(&attempt->cluster->pods.bearers, term, NULL)) {
        if (domain_of[entry->slot] == domain_of[slot])
            return domain_of[slot] != 0;
    }
    return false;
}

/* For a sum of parts, which does not say whose term is in the way. */
static void describe_any_avoider(const struct attempt *attempt, const void *context, const struct host *host,
                                 struct buffer *out)
{
    struct rule rule = *(const struct rule *)context;
    AUTO(pointers) placed = {0};

    list_terms_in_order(&attempt->cluster->pods, attempt->pod, &placed);
    VEC_EACH (item, placed) {
        rule.placed = *item;
        rule.query = rule.placed->query;
        if (rule.placed->key == rule.domains.key && is_borne_near(attempt, rule.placed, host->slot)) {
            describe_rival(attempt, &rule, host, true, out);
            return;
        }
    }
}

/* Rejects the domains that count any pod, and empties `pulls`. */
static void reject_occupied(struct attempt *attempt, struct pulls *pulls, struct rule about,
                            struct rejection rejection)
{
    VEC_EACH (pull, *pulls) {
        struct rule *rule = arena_alloc(attempt->arena, sizeof *rule);
        *rule = (struct rule){about.query, about.placed, *pull};
        rejection.nodes = domain_counts_reaching(attempt, pull, 1);
        rejection.curable = true;
        rejection.context = rule;
        rejection.headcount =
            headcount_new(attempt, (struct headcount){.domains = &rule->domains,
                                                      .query = about.placed ? NULL : about.query,
                                                      .placed = about.placed,
                                                      .eligible = attempt->cluster->nodes.present});
        attempt_reject(attempt, rejection);
    }
    pulls->count = 0;
}

static void filter(struct attempt *attempt)
{
    const char *avoided = "node(s) didn't match pod anti-affinity rules";
    const char *avoider = "node(s) didn't satisfy existing pods anti-affinity rules";
    AUTO(pointers) placed = {0};
    struct pulls whole = {0}, parts = {0};

    filter_affinity(attempt);
    EACH (term, attempt->pod->shape->anti_affinity) {
        const struct query *query = own_query(attempt->pod, term, NULL);
        add_answering(attempt, &whole, term->key, query, 1);
        reject_occupied(attempt, &whole, (struct rule){.query = query},
                        (struct rejection){.reason = avoided, .describe = describe_avoided});
    }
    (attempt->thorough && !attempt->merges_terms ? list_terms_in_order : pod_index_parts_matching)(
        &attempt->cluster->pods, attempt->pod, &placed);
    VEC_EACH (item, placed) {
        const struct placed_term *term = *item;
        if (term->role != TERM_ANTI_AFFINITY)
            continue;
        add_bearers(attempt, term->part ? &parts : &whole, term, 1);
        reject_occupied(attempt, &whole, (struct rule){.query = term->query, .placed = term},
                        (struct rejection){.reason = avoider, .describe = describe_avoider});
    }
    reject_occupied(attempt, &parts, (struct rule){0},
                    (struct rejection){.reason = avoider, .describe = describe_any_avoider});
    VEC_FREE(whole);
    VEC_FREE(parts);
}

/* The nodes on which the last pods in the domain that the term asks for could all be victims. */
static void find_fragile(const struct attempt *attempt, const struct query *query, atom key,
                         struct bitset fragile)
{
    const struct domain_counts *domains = &answering(attempt, query, key)->domains;
    const struct counts *pods = pod_index_broad_tally(&attempt->cluster->pods, query, NULL);
    const uint32_t *domain_of = domains->topology->domain_of;
    struct bitset last = attempt_empty_set(attempt);

    VEC_EACH (entry, *pods) {
        if (domains->counts[domain_of[entry->slot]] <= entry->number)
            bitset_set(last, entry->slot, true);
    }
    bitset_intersect(last, attempt->among);
    if (bitset_is_empty(last))
        return;

    const struct lesser_sum *lesser =
        lesser_sums(attempt->cluster, &measure_answer, query, attempt->pod->shape->priority, last);
    BITSET_EACH (slot, last) {
        if (lesser[slot].sum > 0 && domains->counts[domain_of[slot]] <= lesser[slot].sum)
            bitset_set(fragile, slot, true);
    }
}

static void heed(const struct attempt *attempt, struct heeded *heeded)
{
    const struct query *all = NULL;
    const struct pod *pod = attempt->pod;
    AUTO(pointers) placed = {0};

    EACH (term, pod->shape->affinity)
        all = own_query(pod, term, all);
    if (all)
        heeded_add_query(heeded, attempt->cluster, all);
    EACH (term, pod->shape->affinity)
        find_fragile(attempt, all, term->key, heeded->fragile);
    EACH (term, pod->shape->anti_affinity)
        heeded_add_query(heeded, attempt->cluster, own_query(pod, term, NULL));
    pod_index_parts_matching(&attempt->cluster->pods, pod, &placed);
    VEC_EACH (item, placed) {
        const struct placed_term *term = *item;
        if (term->role == TERM_ANTI_AFFINITY)
            counts_mark(ledger_get(&attempt->cluster->pods.bearers, term, NULL), heeded->nodes);
    }
}

static bool has_term(const struct pod *pod, LIST(pod_term) terms, const struct placed_term *placed)
{
    EACH (term, terms) {
        if (term->key == placed->key && query_of_term(term, pod->meta->namespace) == placed->query)
            return true;
    }
    return false;
}

static struct neighbour_term measure_own(const struct attempt *attempt, const struct query *query, atom key,
                                         bool attracts)
{
    struct pod_index *index = &attempt->cluster->pods;

    return (struct neighbour_term){.domains = answering(attempt, query, key)->domains,
                                   .own = pod_index_answers(index, attempt->pod, query),
                                   .attracts = attracts};
}

struct neighbour_terms pod_affinity_measure_ties(const struct attempt *attempt)
{
    const struct pod *pod = attempt->pod;
    struct neighbour_terms terms = {
        .items = arena_zeroed(attempt->arena, list_count(pod->shape->affinity), sizeof *terms.items)};
    const struct query *all = NULL;

    EACH (term, pod->shape->affinity)
        all = own_query(pod, term, all);
    if (all && pod_index_answers(&attempt->cluster->pods, pod, all) &&
        cluster_count_pods(attempt->cluster, all) == 1) /* the first of its kind may be anywhere */
        return terms;
    EACH (term, pod->shape->affinity)
        terms.items[terms.count++] = measure_own(attempt, all, term->key, true);
    return terms;
}

/* The anti-affinity of placed pods to this one, but for the terms that it has itself. */
static void add_avoiders(const struct attempt *attempt, struct pulls *pulls)
{
    const struct pod *pod = attempt->pod;
    const struct pod_index *index = &attempt->cluster->pods;
    AUTO(pointers) placed = {0};
    AUTO(map) seen = {0};

    pod_index_parts_matching(index, pod, &placed);
    keep_role(&placed, TERM_ANTI_AFFINITY);
    VEC_EACH (term, placed)
        add_bearers(attempt, pulls, *term, 1);
    EACH (term, pod->shape->anti_affinity) {
        const struct placed_term *own =
            placed_term_intern(&(struct placed_term){.query = query_of_term(term, pod->meta->namespace),
                                                     .key = term->key,
                                                     .role = TERM_ANTI_AFFINITY});
        if (pod_index_answers(index, pod, own->query) && map_add(&seen, own, NULL, 1) == 1)
            add_bearers(attempt, pulls, own, -1);
    }
}

struct neighbour_terms pod_affinity_measure_conflicts(const struct attempt *attempt)
{
    const struct pod *pod = attempt->pod;
    struct pulls avoiders = {0};

    add_avoiders(attempt, &avoiders);

    size_t most = list_count(pod->shape->anti_affinity) + avoiders.count;
    struct neighbour_terms terms = {.items = arena_zeroed(attempt->arena, most, sizeof *terms.items)};
    EACH (term, pod->shape->anti_affinity)
        terms.items[terms.count++] = measure_own(attempt, own_query(pod, term, NULL), term->key, false);
    VEC_EACH (pull, avoiders)
        terms.items[terms.count++] = (struct neighbour_term){.domains = *pull, .is_sum = true};
    VEC_FREE(avoiders);
    return terms;
}

int32_t pod_affinity_breaches(struct neighbour_terms terms, size_t slot)
{
    int32_t breaches = 0;

    VEC_EACH (term, terms) {
        int32_t others = MAX(term->domains.counts[term->domains.topology->domain_of[slot]] - term->own, 0);
        breaches += term->attracts ? others == 0 : others;
    }
    return breaches;
}

struct neighbour_term pod_affinity_first_breached(const struct attempt *attempt, struct neighbour_terms terms,
                                                  size_t slot)
{
    const struct pod_index *index = &attempt->cluster->pods;
    const struct placed_term *first = NULL;
    AUTO(pointers) placed = {0};

    VEC_EACH (term, terms) {
        if (!term->is_sum && pod_affinity_breaches((struct neighbour_terms){term, 1}, slot) > 0)
            return *term;
    }
    list_terms(index, attempt->pod, TERM_ANTI_AFFINITY, &placed);
    VEC_EACH (term, placed) {
        if (is_borne_near(attempt, *term, slot) && (!first || placed_terms_compare(term, &first) < 0) &&
            !has_term(attempt->pod, attempt->pod->shape->anti_affinity, *term))
            first = *term;
    }
    ASSERT(first);
    return (struct neighbour_term){
        .domains =
            new_rule(attempt, first->query, ledger_get(&index->bearers, first, NULL), first->key)->domains};
}

void pod_affinity_keep_near(const struct attempt *attempt, const struct host *host, struct bitset near)
{
    struct pod_index *index = &attempt->cluster->pods;
    AUTO(pointers) placed = {0};

    list_terms(index, attempt->pod, TERM_AFFINITY, &placed);
    VEC_EACH (item, placed) {
        const struct placed_term *term = *item;
        struct domain_counts left = answering(attempt, term->query, term->key)->domains;
        struct domain_counts needy =
            new_rule(attempt, term->query, ledger_get(&index->bearers, term, NULL), term->key)->domains;
        const uint32_t *domain_of = left.topology->domain_of, home = domain_of[host->slot];
        /* The one pod that is left may be the one in need. */
        bool needs_its_like = has_term(attempt->pod, attempt->pod->shape->affinity, term);

        if (needy.counts[home] == 0 || left.counts[home] > needs_its_like)
            continue;
        BITSET_EACH (slot, near)
            bitset_set(near, slot, domain_of[slot] == home);
    }
}

VECTORISED static void stretch(int32_t *scores, struct range range, struct bitset nodes)
{
    double least = range.least, span = (double)range.most - least;

    EACH_WORD (base, nodes) {
        for (size_t slot = base; slot < base + 64; slot++)
            scores[slot] = to_score(MAX_SCORE * ((scores[slot] - least) / span));
    }
}

static int32_t score(struct attempt *attempt, int32_t *scores)
{
    struct pod_index *index = &attempt->cluster->pods;
    const struct pod *pod = attempt->pod;
    struct pulls pulls = {0};
    AUTO(pointers) placed = {0};

    if (attempt->profile->ignore_existing_preferences && !pod->shape->pod_preferences)
        return 0;
    EACH (term, pod->shape->pod_preferences)
        add_answering(attempt, &pulls, term->key, own_query(pod, term, NULL), (int32_t)term->weight);
    pod_index_parts_matching(index, pod, &placed);
    VEC_EACH (item, placed) {
        const struct placed_term *term = *item;
        add_bearers(attempt, &pulls, term,
                    term->role == TERM_AFFINITY ? attempt->profile->hard_affinity_weight : term->weight);
    }
    if (!pulls.items)
        return 0;

    struct bitset touched = attempt_empty_set(attempt);
    VEC_EACH (pull, pulls)
        domain_counts_find_touched(pull, touched);
    attempt_single_out(attempt, touched);
    column_clear(scores, attempt->candidates);
    VEC_EACH (pull, pulls)
        column_add_by_domain(scores, pull->counts, attempt_column_by_lane(attempt, pull->topology->domain_of),
                             attempt->candidates);
    VEC_FREE(pulls);
    struct range range = column_range(scores, attempt->candidates);
    if (range.most <= range.least)
        return 0;
    stretch(scores, range, attempt->candidates);
    return SCORED_BY_NODE;
}

static bool concerns_any(const struct change *change, const struct pod *pod, LIST(pod_term) terms)
{
    EACH (term, terms) {
        if (change_concerns(change, own_query(pod, term, NULL)))
            return true;
    }
    return false;
}

static bool may_help(const struct change *change, const struct pod *pod)
{
    const struct pod *before = change->before;

    if (meta_of(before ? before : change->after)->kind != KIND_POD ||
        concerns_any(change, pod, pod->shape->affinity))
        return true;
    if (!before || change->types == CHANGE_POD_ARRIVED)
        return false;
    EACH (term, before->shape->anti_affinity) {
        if (pod_index_answers(&change->cluster->pods, pod, query_of_term(term, before->meta->namespace)))
            return true;
    }
    return concerns_any(change, pod, pod->shape->anti_affinity);
}

const struct plugin pod_affinity_plugin = {.filter = filter,
                                           .heed = heed,
                                           .score = score,
                                           .retry_on = CHANGE_NODE_REMOVED | CHANGE_NODE_LABELS |
                                                       CHANGE_POD_ARRIVED | CHANGE_POD_LEFT |
                                                       CHANGE_POD_IDENTITY | CHANGE_NAMESPACE,
                                           .may_help = may_help};
