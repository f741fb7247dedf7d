/* query.h: a question of the form "which pods?", and an index that finds the queries that a pod answers. */
#pragma once
#include "base/map.h"
#include "model/pod.h"

enum pod_state { POD_TERMINATING, POD_UNREADY, POD_READY, POD_STATE_COUNT };

VALUES_BEGIN
struct query {
    const struct selector *selector;
    atom_list namespaces;
    const struct selector *namespace_selector; /* adds to `namespaces` */
    const struct query *also;                  /* a pod must answer this one too */
    enum pod_state least_state;
    char padding[4];
};
VALUES_END
VALUE_TYPE(query, also);

/* All that a query looks at, apart from the pod's state. */
struct identity {
    atom namespace;
    LIST(label) labels;
    LIST(label) namespace_labels;
};

enum pod_state pod_state(const struct pod *pod);
const struct query *query_in_namespace(atom namespace, const struct selector *selector, enum pod_state least);
const struct query *query_of_term(const struct pod_term *term, atom own_namespace);
bool query_matches(const struct query *query, const struct identity *identity);

/* A query with NotIn matches nearly every pod, and each tenant may have its own. This returns the query
 * without those requirements, which many share, and adds to `exceptions` queries that few pods answer. A pod
 * answers `query` if it answers the result and no exception, and it never answers two of them. */
const struct query *query_split(const struct query *query, struct pointers *exceptions);

/* The only namespace that can match, or NULL. */
atom query_only_namespace(const struct query *query);

/* The labels of which every match has one, from the requirement for which `crowd` sums lowest. NULL if the
 * selector demands no particular label. */
LIST(label) query_anchors(const struct query *query, const struct multimap *crowd, atom namespace);

/* Files items under their query's anchors, so that a pod is tested against few of them. A zeroed one is
 * empty. */
struct query_index {
    struct map filings; /* by item */
    struct multimap by_anchor;
};

void query_index_add(struct query_index *index, const void *item, const struct query *query);
void query_index_remove(struct query_index *index, const void *item);

/* Adds to `found` each item whose query matches, once. */
void query_index_find(const struct query_index *index, const struct identity *identity,
                      struct pointers *found);
