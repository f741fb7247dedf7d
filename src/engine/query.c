#include "engine/query.h"

struct filing {
    const void *item;
    const struct query *query;
    const void *const *scopes, *const *anchors;
    bool by_key;
    bool is_sure; /* its place says all that the query asks, as with `app: web` in one namespace */
};

enum pod_state pod_state(const struct pod *pod)
{
    if (pod->meta->deletion_s)
        return POD_TERMINATING;
    return pod->ready ? POD_READY : POD_UNREADY;
}

const struct query *query_in_namespace(atom namespace, const struct selector *selector, enum pod_state least)
{
    return query_intern(
        &(struct query){.selector = selector, .namespaces = list_from(&namespace, 1), .least_state = least});
}

const struct query *query_of_term(const struct pod_term *term, atom own_namespace)
{
    if (!term->namespaces && !term->namespace_selector)
        return query_in_namespace(own_namespace, term->selector, POD_TERMINATING);
    return query_intern(&(struct query){.selector = term->selector,
                                        .namespaces = term->namespaces,
                                        .namespace_selector = term->namespace_selector});
}

bool query_counts_state(const struct query *query, enum pod_state state)
{
    return query->only_that_state ? state == query->least_state : state >= query->least_state;
}

bool query_matches(const struct query *query, const struct identity *identity)
{
    for (; query; query = query->also) {
        if (!list_has(query->namespaces, identity->namespace) &&
            !selector_matches(query->namespace_selector, identity->namespace_labels))
            return false;
        if (!selector_matches(query->selector, identity->labels))
            return false;
    }
    return true;
}

static const struct requirement *first_negative(const struct selector *selector)
{
    EACH (requirement, selector ? selector->requirements : NULL) {
        if (requirement->match == MATCH_NOT_IN || requirement->match == MATCH_DOES_NOT_EXIST)
            return requirement;
    }
    return NULL;
}

/* Listed namespaces match whatever the namespace selector says, so then it cannot be divided. */
static const struct selector **divisible_selector(struct query *query)
{
    if (first_negative(query->selector))
        return &query->selector;
    return !query->namespaces && first_negative(query->namespace_selector) ? &query->namespace_selector
                                                                           : NULL;
}

bool query_divides(const struct query *query)
{
    for (; query; query = query->also) {
        if (first_negative(query->selector) ||
            (!query->namespaces && first_negative(query->namespace_selector)))
            return true;
    }
    return false;
}

/* The query of all the links. It begins with the one at `first`, since an index looks only at the first. */
static const struct query *chain(const struct query *links, size_t count, size_t first)
{
    const struct query *chained = NULL;

    for (size_t i = count; i-- > 0;) {
        struct query link = links[(first + i) % count];
        link.also = chained;
        link.least_state = links[0].least_state;
        link.only_that_state = links[0].only_that_state;
        chained = query_intern(&link);
    }
    return chained;
}

const struct query *query_split(const struct query *query, struct pointers *exceptions)
{
    VEC(struct query) links = {0};

    if (!query_divides(query))
        return query;
    for (const struct query *link = query; link; link = link->also)
        VEC_PUSH(links, *link);
    for (size_t i = 0; i < links.count; i++) {
        for (const struct selector **selector; (selector = divisible_selector(&links.items[i]));) {
            const struct requirement *negative = first_negative(*selector);
            ASSERT(*selector && negative);
            LIST(requirement) others = list_without((*selector)->requirements, negative);
            struct requirement opposite = *negative;
            opposite.match = negative->match == MATCH_NOT_IN ? MATCH_IN : MATCH_EXISTS;
            *selector = selector_intern(&(struct selector){list_with(others, requirement_intern(&opposite))});
            pointers_add(exceptions, chain(links.items, links.count, i));
            *selector = selector_intern(&(struct selector){others});
        }
    }
    query = chain(links.items, links.count, 0);
    VEC_FREE(links);
    return query;
}

static const void *const *distinct(const struct pointers *items)
{
    AUTO(map) seen = {0};
    struct pointers kept = {0};

    VEC_EACH (item, *items) {
        if (map_add(&seen, *item, NULL, 1) == 1)
            pointers_add(&kept, *item);
    }
    return pointers_to_list(&kept);
}

const void *const *selector_anchors(const struct selector *selector, bool with_keys, struct crowding crowding)
{
    const void *const *best = NULL;
    size_t least = SIZE_MAX;

    EACH (requirement, selector ? selector->requirements : NULL) {
        AUTO(pointers) anchors = {0};
        size_t crowd = requirement->match == MATCH_EXISTS; /* a label is the better of two equals */
        if (with_keys && requirement->match == MATCH_EXISTS)
            pointers_add(&anchors, requirement->key);
        EACH (value, requirement->match == MATCH_IN ? requirement->values : NULL)
            pointers_add(&anchors, label_intern(&(struct label){requirement->key, value}));
        VEC_EACH (anchor, anchors)
            crowd += crowding.under(crowding.context, *anchor);
        if (anchors.count > 0 && crowd < least) {
            least = crowd;
            best = distinct(&anchors);
        }
    }
    return best;
}

const void *const *query_scopes(const struct query *query, struct crowding crowding)
{
    AUTO(pointers) names = {0};

    if (query->namespace_selector)
        return query->namespaces ? NULL : selector_anchors(query->namespace_selector, false, crowding);
    if (list_count(query->namespaces) == 1)
        return (const void *const *)query->namespaces;
    EACH (name, query->namespaces)
        pointers_add(&names, name);
    return pointers_has(&names, NULL) ? NULL : distinct(&names);
}

static void file(struct query_index *index, const struct filing *filing, int sign)
{
    for (size_t i = 0; i < MAX(list_count(filing->scopes), 1); i++) {
        const void *scope = filing->scopes ? filing->scopes[i] : NULL;
        map_add(&index->scopes, scope, NULL, sign);
        for (size_t j = 0; j < MAX(list_count(filing->anchors), 1); j++)
            multimap_change(&index->by_anchor, scope, filing->anchors ? filing->anchors[j] : NULL, filing,
                            sign);
    }
    index->by_key += (size_t)(sign * filing->by_key);
}

static size_t filings_in(const void *index, const void *scope)
{
    return (size_t)map_count_of(&((const struct query_index *)index)->scopes, scope, NULL);
}

struct shelf {
    const struct query_index *index;
    const void *scope;
};

static size_t filings_under(const void *context, const void *anchor)
{
    const struct shelf *shelf = context;

    return multimap_get(&shelf->index->by_anchor, shelf->scope, anchor)->count;
}

static bool is_key_of(const struct selector *selector, const void *anchor)
{
    EACH (requirement, selector->requirements) {
        if (requirement->key == anchor)
            return true;
    }
    return false;
}

static bool is_simple(const struct query *query)
{
    return !query->also && !query->namespace_selector && list_count(query->selector->requirements) == 1;
}

void query_index_add(struct query_index *index, const void *item, const struct query *query)
{
    enum { MOST_PLACES = 1024 };
    struct filing *filing = NEW(filing);
    const void *const *scopes = query_scopes(query, (struct crowding){filings_in, index});
    struct shelf shelf = {index, scopes ? scopes[0] : NULL};
    const void *const *anchors =
        selector_anchors(query->selector, true, (struct crowding){filings_under, &shelf});

    if (list_count(scopes) > 1 && list_count(scopes) * list_count(anchors) > MOST_PLACES)
        scopes = NULL;
    *filing = (struct filing){.item = item,
                              .query = value_retain(query),
                              .scopes = value_retain(scopes),
                              .anchors = value_retain(anchors),
                              .by_key = anchors && is_key_of(query->selector, anchors[0]),
                              .is_sure = scopes && scopes[0] && anchors && anchors[0] && is_simple(query)};
    map_put(&index->filings, item, NULL, filing);
    file(index, filing, 1);
}

void query_index_remove(struct query_index *index, const void *item)
{
    struct filing *filing = map_remove(&index->filings, item, NULL);

    ASSERT(filing);
    file(index, filing, -1);
    value_release(filing->query);
    value_release(filing->scopes);
    value_release(filing->anchors);
    free(filing);
}

static void find_under(const struct query_index *index, const void *scope, const void *anchor,
                       const struct identity *identity, struct pointers *found)
{
    const struct map *filings = multimap_get(&index->by_anchor, scope, anchor);

    MAP_EACH (entry, *filings) {
        const struct filing *filing = entry->value;
        if (filing->is_sure || query_matches(filing->query, identity))
            pointers_add(found, filing->item);
    }
}

static void find_in(const struct query_index *index, const void *scope, const struct identity *identity,
                    struct pointers *found)
{
    if (!map_get(&index->scopes, scope, NULL))
        return;
    find_under(index, scope, NULL, identity, found);
    EACH (label, identity->labels) {
        find_under(index, scope, label, identity, found);
        if (index->by_key > 0 && label->key)
            find_under(index, scope, label->key, identity, found);
    }
}

void query_index_find(const struct query_index *index, const struct identity *identity,
                      struct pointers *found)
{
    if (index->filings.count == 0)
        return;
    if (identity->namespace)
        find_in(index, identity->namespace, identity, found);
    find_in(index, NULL, identity, found);
    EACH (label, identity->namespace_labels)
        find_in(index, label, identity, found);
}
