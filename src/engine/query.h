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
    bool only_that_state;
    char padding[3];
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
bool query_counts_state(const struct query *query, enum pod_state state);
bool query_matches(const struct query *query, const struct identity *identity);

/* A query with NotIn or DoesNotExist matches nearly every pod, and each tenant may have its own. This returns
 * the query without those requirements, which many share, and adds to `exceptions` queries that few pods
 * answer. A pod answers `query` if it answers the result and no exception, and it never answers two of them.
 */
const struct query *query_split(const struct query *query, struct pointers *exceptions);
bool query_divides(const struct query *query); /* whether that finds any exception */

/* How many things an index has filed under an anchor. */
struct crowding {
    size_t (*under)(const void *context, const void *anchor);
    const void *context;
};

/* Anchors of which every match has exactly one, from the requirement for which `crowding` sums lowest. Each
 * is a label or, `with_keys`, a label's key. NULL if the selector demands none. */
const void *const *selector_anchors(const struct selector *selector, bool with_keys,
                                    struct crowding crowding);

/* Likewise for the namespaces that can match: their names, or else labels of theirs. */
const void *const *query_scopes(const struct query *query, struct crowding crowding);

/* Files items under their query's anchors, so that a pod is tested against few of them. A zeroed one is
 * empty. */
struct query_index {
    struct map filings;        /* by item */
    struct multimap by_anchor; /* by (scope, anchor); either may be NULL */
    struct map scopes;         /* how many filings have each */
    size_t by_key;             /* how many are anchored by a key */
};

void query_index_add(struct query_index *index, const void *item, const struct query *query);
void query_index_remove(struct query_index *index, const void *item);

/* Adds to `found` each item whose query matches, once. */
void query_index_find(const struct query_index *index, const struct identity *identity,
                      struct pointers *found);
