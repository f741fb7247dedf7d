#include "engine/pod_index.h"

#include "engine/nodes.h"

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
    const struct pod *first; /* by name; NULL if that is not known */
};

static void free_tally(void *context, struct cached *item)
{
    struct pod_index *index = context;

    index->tallies_dropped++;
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

/* Files often leave namespaces out, but every one has its name as a label. */
static LIST(label) labels_of(atom namespace, const void *known)
{
    if (known)
        return meta_of(known)->labels;
    const struct label *name = label_intern(&(struct label){LABEL_NAMESPACE_NAME, namespace});
    return list_from(&name, 1);
}

static struct identity identify(const struct pod_index *index, atom namespace, LIST(label) labels)
{
    const void *space = map_get(&index->space_labels, namespace, NULL);

    return (struct identity){
        namespace, labels, space ? space : labels_of(namespace, map_get(index->namespaces, NULL, namespace))};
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

static void file_space(struct pod_index *index, atom namespace, LIST(label) labels)
{
    map_put(&index->space_labels, namespace, NULL, value_retain(labels));
    EACH (label, labels)
        multimap_put(&index->spaces, label, NULL, namespace);
}

static void unfile_space(struct pod_index *index, atom namespace)
{
    LIST(label) labels = map_remove(&index->space_labels, namespace, NULL);

    EACH (label, labels)
        multimap_remove(&index->spaces, label, NULL, namespace);
    value_release(labels);
}

void pod_index_relabel(struct pod_index *index, atom namespace, const void *after)
{
    cache_clear(&index->tallies);
    unfile_space(index, namespace);
    file_space(index, namespace, labels_of(namespace, after));
}

static void file_keys(struct pod_index *index, const struct cohort *cohort, int sign)
{
    EACH (label, cohort->labels)
        multimap_change(&index->by_label, NULL, label->key, cohort, sign);
}

static void file_cohort(struct pod_index *index, const struct cohort *cohort, int sign)
{
    atom namespace = cohort->namespace;

    if (multimap_get(&index->by_label, namespace, NULL)->count == 0)
        file_space(index, namespace, labels_of(namespace, map_get(index->namespaces, NULL, namespace)));
    multimap_change(&index->by_label, namespace, NULL, cohort, sign);
    if (multimap_get(&index->by_label, namespace, NULL)->count == 0)
        unfile_space(index, namespace);
    EACH (label, cohort->labels)
        multimap_change(&index->by_label, NULL, label, cohort, sign);
    if (index->files_keys)
        file_keys(index, cohort, sign);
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
        if (!query_counts_state(tally->query, pod_state(pod)))
            continue;
        counts_add(&tally->counts, slot, sign);
        if (tally->first && objects_compare(&pod, &tally->first) <= 0)
            tally->first = sign > 0 ? pod : NULL;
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
        for (enum pod_state state = 0; state < POD_STATE_COUNT; state++) {
            if (!query_counts_state(tally->query, state))
                continue;
            VEC_EACH (entry, cohort->in_state[state])
                counts_add(&tally->counts, entry->slot, entry->number);
        }
    }
}

static size_t cohorts_with(const void *index, const void *anchor)
{
    return multimap_get(&((const struct pod_index *)index)->by_label, NULL, anchor)->count;
}

static size_t spaces_with(const void *index, const void *label)
{
    return multimap_get(&((const struct pod_index *)index)->spaces, label, NULL)->count;
}

/* Sets of cohorts that have all those that can match, each once. */
struct source {
    struct pointers sets;
    size_t size;
};

static void source_add(struct source *source, const struct map *cohorts)
{
    pointers_add(&source->sets, cohorts);
    source->size += cohorts->count;
}

static void source_free(struct source *source)
{
    pointers_free(&source->sets);
}

static struct source source_by_anchors(const struct pod_index *index, const struct query *query)
{
    struct source source = {0};

    const void *const *anchors =
        selector_anchors(query->selector, index->files_keys, (struct crowding){cohorts_with, index});
    EACH (anchor, anchors)
        source_add(&source, multimap_get(&index->by_label, NULL, anchor));
    if (source.sets.count == 0)
        source_add(&source, &index->cohorts);
    return source;
}

/* It gives up once it is larger than `most`. */
static struct source source_by_scopes(const struct pod_index *index, const struct query *query, size_t most)
{
    const void *const *scopes = query_scopes(query, (struct crowding){spaces_with, index});
    struct source source = {.size = scopes ? 0 : SIZE_MAX};

    EACH (scope, scopes) {
        const struct map *spaces = multimap_get(&index->spaces, scope, NULL);
        if (!query->namespace_selector)
            source_add(&source, multimap_get(&index->by_label, scope, NULL));
        for (size_t i = 0; i < spaces->count && source.size <= most; i++)
            source_add(&source, multimap_get(&index->by_label, spaces->items[i].first, NULL));
    }
    return source;
}

static bool demands_a_key(const struct selector *selector)
{
    EACH (requirement, selector ? selector->requirements : NULL) {
        if (requirement->match == MATCH_EXISTS)
            return true;
    }
    return false;
}

/* Starts from whichever are fewer: the cohorts with a label that the query demands, or those in its
 * namespaces. */
static void fill_tally(struct pod_index *index, struct tally *tally)
{
    if (!index->files_keys && demands_a_key(tally->query->selector)) {
        index->files_keys = true;
        MAP_EACH (entry, index->cohorts)
            file_keys(index, entry->value, 1);
    }

    AUTO(source) anchored = source_by_anchors(index, tally->query);
    AUTO(source) scoped = source_by_scopes(index, tally->query, anchored.size);
    const struct source *smaller = scoped.size < anchored.size ? &scoped : &anchored;
    VEC_EACH (cohorts, smaller->sets)
        add_matching(index, tally, *cohorts);
}

static struct tally *tally_of(struct pod_index *index, const struct query *query)
{
    struct tally *tally = cache_get(&index->tallies, query, NULL);

    if (!tally) {
        tally = NEW(tally);
        tally->query = query;
        fill_tally(index, tally);
        cache_put(&index->tallies, query, NULL, &tally->cached);
        query_index_add(&index->tally_queries, tally, query);
    }
    return tally;
}

const struct counts *pod_index_tally(struct pod_index *index, const struct query *query)
{
    return &tally_of(index, query)->counts;
}

const struct pod *pod_index_first(struct pod_index *index, const struct nodes *nodes,
                                  const struct query *query)
{
    struct tally *tally = tally_of(index, query);

    if (tally->first)
        return tally->first;
    VEC_EACH (entry, tally->counts) {
        VEC_EACH (pod, nodes->hosts[entry->slot]->pods) {
            if (query_counts_state(query, pod_state(*pod)) && pod_index_answers(index, *pod, query) &&
                (!tally->first || objects_compare(pod, &tally->first) < 0))
                tally->first = *pod;
        }
    }
    return tally->first;
}

const struct counts *pod_index_broad_tally(struct pod_index *index, const struct query *query,
                                           struct pointers *excepted)
{
    AUTO(pointers) exceptions = {0};
    const struct counts *broad = pod_index_tally(index, query_split(query, &exceptions));

    for (size_t i = 0; excepted && i < exceptions.count; i++)
        pointers_add(excepted, pod_index_tally(index, exceptions.items[i]));
    return broad;
}

void pod_index_add_to_column(struct pod_index *index, const struct query *query, int32_t *column)
{
    AUTO(pointers) excepted = {0};

    counts_add_to_column(pod_index_broad_tally(index, query, &excepted), 1, column);
    VEC_EACH (pods, excepted)
        counts_add_to_column(*pods, -1, column);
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
