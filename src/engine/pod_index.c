#include "engine/pod_index.h"

enum { TALLIES_KEPT = 32768 };

struct cohort {
    atom namespace;
    LIST(label) labels;
    struct counts in_state[POD_STATE_COUNT];
    size_t pods;
};

struct tally {
    struct cached cached;
    const struct query *query;
    struct counts counts;
};

static void free_tally(void *context, struct cached *item)
{
    struct pod_index *index = context;

    query_index_remove(&index->tally_queries, item);
    counts_free(&((struct tally *)item)->counts);
    free(item);
}

void pod_index_init(struct pod_index *index, const struct map *namespaces)
{
    *index = (struct pod_index){.namespaces = namespaces,
                                .tallies = {.limit = TALLIES_KEPT, .evict = free_tally, .context = index}};
}

void pod_index_free(struct pod_index *index)
{
    cache_clear(&index->tallies);
    pointers_free(&index->found);
    ASSERT(index->cohorts.count == 0 && index->by_label.sets.count == 0 && index->bearers.keys.count == 0);
    ASSERT(index->tally_queries.by_anchor.sets.count == 0 && index->placed_queries.by_anchor.sets.count == 0);
    ASSERT(index->divided_queries.filings.count == 0 && index->part_queries.filings.count == 0);
}

static struct identity identify(const struct pod_index *index, atom namespace, LIST(label) labels)
{
    const void *known = map_get(index->namespaces, NULL, namespace);

    if (known)
        return (struct identity){namespace, labels, meta_of(known)->labels};
    /* Files often leave namespaces out, but every one has its name as a label. */
    const struct label *name = label_intern(&(struct label){LABEL_NAMESPACE_NAME, namespace});
    return (struct identity){namespace, labels, list_from(&name, 1)};
}

struct identity pod_index_identify(const struct pod_index *index, const struct pod *pod)
{
    return identify(index, pod->meta->namespace, pod->meta->labels);
}

bool pod_index_answers(const struct pod_index *index, const struct pod *pod, const struct query *query)
{
    struct identity identity = identify(index, pod->meta->namespace, pod->meta->labels);

    return query_matches(query, &identity);
}

static void file_cohort(struct pod_index *index, const struct cohort *cohort, int sign)
{
    multimap_change(&index->by_label, cohort->namespace, NULL, cohort, sign);
    EACH (label, cohort->labels)
        multimap_change(&index->by_label, NULL, label, cohort, sign);
}

/* A cohort's pods keep its namespace and labels alive. */
static void count_in_cohort(struct pod_index *index, const struct pod *pod, size_t slot, int sign)
{
    const struct meta *meta = pod->meta;
    struct cohort *cohort = map_get(&index->cohorts, meta->namespace, meta->labels);

    if (!cohort) {
        cohort = NEW(cohort);
        cohort->namespace = meta->namespace;
        cohort->labels = meta->labels;
        map_put(&index->cohorts, meta->namespace, meta->labels, cohort);
        file_cohort(index, cohort, 1);
    }
    counts_add(&cohort->in_state[pod_state(pod)], slot, sign);
    if ((cohort->pods += (size_t)sign) == 0) {
        file_cohort(index, cohort, -1);
        free(map_remove(&index->cohorts, meta->namespace, meta->labels));
    }
}

static void count_in_tallies(struct pod_index *index, const struct pod *pod, size_t slot, int sign)
{
    if (index->tallies.items.count == 0)
        return;
    struct identity identity = identify(index, pod->meta->namespace, pod->meta->labels);
    index->found.count = 0;
    query_index_find(&index->tally_queries, &identity, &index->found);
    VEC_EACH (found, index->found) {
        struct tally *tally = (struct tally *)*found;
        if (pod_state(pod) >= tally->query->least_state)
            counts_add(&tally->counts, slot, sign);
    }
}

static void count_bearer(struct pod_index *index, struct query_index *queries, struct placed_term term,
                         size_t slot, int sign)
{
    const struct placed_term *placed = placed_term_intern(&term);

    if (!map_get(&index->bearers.keys, placed, NULL))
        query_index_add(queries, placed, placed->query);
    ledger_add(&index->bearers, placed, NULL, slot, sign);
    if (!map_get(&index->bearers.keys, placed, NULL))
        query_index_remove(queries, placed);
}

static void count_terms(struct pod_index *index, const struct pod *pod, LIST(pod_term) terms,
                        enum term_role role, size_t slot, int sign)
{
    EACH (term, terms) {
        struct placed_term placed = {query_of_term(term, pod->meta->namespace), term->key,
                                     (int32_t)term->weight, role, 0};
        AUTO(pointers) exceptions = {0};
        const struct query *broad = query_split(placed.query, &exceptions);

        count_bearer(index, exceptions.count ? &index->divided_queries : &index->placed_queries, placed, slot,
                     sign);
        if (exceptions.count == 0)
            continue;
        count_bearer(index, &index->part_queries,
                     (struct placed_term){broad, placed.key, placed.weight, role, 1}, slot, sign);
        VEC_EACH (exception, exceptions)
            count_bearer(index, &index->part_queries,
                         (struct placed_term){*exception, placed.key, placed.weight, role, -1}, slot, sign);
    }
}

void pod_index_count(struct pod_index *index, const struct pod *pod, size_t slot, int sign)
{
    count_in_cohort(index, pod, slot, sign);
    count_in_tallies(index, pod, slot, sign);
    count_terms(index, pod, pod->shape->affinity, TERM_AFFINITY, slot, sign);
    count_terms(index, pod, pod->shape->anti_affinity, TERM_ANTI_AFFINITY, slot, sign);
    count_terms(index, pod, pod->shape->pod_preferences, TERM_PREFERENCE, slot, sign);
}

static void add_matching(const struct pod_index *index, struct tally *tally, const struct map *cohorts)
{
    MAP_EACH (member, *cohorts) {
        const struct cohort *cohort = member->value;
        struct identity identity = identify(index, cohort->namespace, cohort->labels);
        if (!query_matches(tally->query, &identity))
            continue;
        for (enum pod_state state = tally->query->least_state; state < POD_STATE_COUNT; state++) {
            MAP_EACH (entry, cohort->in_state[state].slots)
                counts_add(&tally->counts, counted_slot(entry), counted_number(entry));
        }
    }
}

/* Starts from whichever is smaller: the cohorts with a label that the query demands, or those in its
 * namespace. */
static void fill_tally(const struct pod_index *index, struct tally *tally)
{
    atom namespace = query_only_namespace(tally->query);
    const struct map *in_scope =
        namespace ? multimap_get(&index->by_label, namespace, NULL) : &index->cohorts;
    LIST(label) anchors = query_anchors(tally->query, &index->by_label, NULL);
    size_t anchored = 0;

    EACH (anchor, anchors)
        anchored += multimap_get(&index->by_label, NULL, anchor)->count;
    if (!anchors || in_scope->count < anchored) {
        add_matching(index, tally, in_scope);
        return;
    }
    EACH (anchor, anchors)
        add_matching(index, tally, multimap_get(&index->by_label, NULL, anchor));
}

const struct counts *pod_index_tally(struct pod_index *index, const struct query *query)
{
    struct tally *tally = cache_get(&index->tallies, query, NULL);

    if (!tally) {
        tally = NEW(tally);
        tally->query = query;
        fill_tally(index, tally);
        cache_put(&index->tallies, query, NULL, &tally->cached);
        query_index_add(&index->tally_queries, tally, query);
    }
    return &tally->counts;
}

static void find_terms(const struct pod_index *index, const struct query_index *others, const struct pod *pod,
                       struct pointers *terms)
{
    if (index->bearers.keys.count == 0)
        return;
    struct identity identity = identify(index, pod->meta->namespace, pod->meta->labels);
    query_index_find(&index->placed_queries, &identity, terms);
    query_index_find(others, &identity, terms);
}

void pod_index_terms_matching(const struct pod_index *index, const struct pod *pod, struct pointers *terms)
{
    find_terms(index, &index->divided_queries, pod, terms);
}

void pod_index_parts_matching(const struct pod_index *index, const struct pod *pod, struct pointers *terms)
{
    find_terms(index, &index->part_queries, pod, terms);
}
