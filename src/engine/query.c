#include "engine/query.h"

struct filing {
    const void *item;
    const struct query *query;
    LIST(label) anchors;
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

static const struct query *with_requirements(const struct query *query, LIST(requirement) requirements)
{
    struct query copy = *query;

    copy.selector = selector_intern(&(struct selector){requirements});
    return query_intern(&copy);
}

const struct query *query_split(const struct query *query, struct pointers *exceptions)
{
    LIST(requirement) requirements = query->selector ? query->selector->requirements : NULL;

    EACH (requirement, requirements) {
        if (requirement->match != MATCH_NOT_IN || !list_has(query->selector->requirements, requirement))
            continue;
        struct requirement opposite = *requirement;
        LIST(requirement) others = list_without(query->selector->requirements, requirement);
        opposite.match = MATCH_IN;
        pointers_add(exceptions, with_requirements(query, list_with(others, requirement_intern(&opposite))));
        query = with_requirements(query, others);
    }
    return query;
}

atom query_only_namespace(const struct query *query)
{
    return !query->namespace_selector && list_count(query->namespaces) == 1 ? query->namespaces[0] : NULL;
}

LIST(label) query_anchors(const struct query *query, const struct multimap *crowd, atom namespace)
{
    LIST(label) best = NULL;
    size_t least = SIZE_MAX;

    EACH (requirement, query->selector ? query->selector->requirements : NULL) {
        struct pointers labels = {0};
        size_t crowding = 0;
        if (requirement->match != MATCH_IN)
            continue;
        EACH (value, requirement->values) {
            const struct label *label = label_intern(&(struct label){requirement->key, value});
            if (pointers_has(&labels, label))
                continue;
            pointers_add(&labels, label);
            crowding += multimap_get(crowd, namespace, label)->count;
        }
        if (crowding < least) {
            least = crowding;
            best = list_from(labels.items, labels.count);
        }
        pointers_free(&labels);
    }
    return best;
}

static void file(struct query_index *index, const struct filing *filing, int sign)
{
    atom namespace = query_only_namespace(filing->query);

    if (!filing->anchors)
        multimap_change(&index->by_anchor, namespace, NULL, filing, sign);
    EACH (anchor, filing->anchors)
        multimap_change(&index->by_anchor, namespace, anchor, filing, sign);
}

void query_index_add(struct query_index *index, const void *item, const struct query *query)
{
    struct filing *filing = NEW(filing);

    filing->item = item;
    filing->query = value_retain(query);
    filing->anchors = value_retain(query_anchors(query, &index->by_anchor, query_only_namespace(query)));
    map_put(&index->filings, item, NULL, filing);
    file(index, filing, 1);
}

void query_index_remove(struct query_index *index, const void *item)
{
    struct filing *filing = map_remove(&index->filings, item, NULL);

    ASSERT(filing);
    file(index, filing, -1);
    value_release(filing->query);
    value_release(filing->anchors);
    free(filing);
}

static void find_under(const struct query_index *index, const struct label *anchor,
                       const struct identity *identity, struct pointers *found)
{
    const atom scopes[] = {identity->namespace, NULL};

    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        const struct map *filings = multimap_get(&index->by_anchor, scopes[i], anchor);
        MAP_EACH (entry, *filings) {
            const struct filing *filing = entry->value;
            if (query_matches(filing->query, identity))
                pointers_add(found, filing->item);
        }
    }
}

void query_index_find(const struct query_index *index, const struct identity *identity,
                      struct pointers *found)
{
    if (index->filings.count == 0)
        return;
    find_under(index, NULL, identity, found);
    EACH (label, identity->labels)
        find_under(index, label, identity, found);
}
