/* pod_index.h: where the placed pods that answer a query are, and where the pods are whose affinity terms a
 * new pod would answer. Both are kept up to date as pods come and go, so no decision visits the cluster's
 * pods. */
#pragma once
#include "base/cache.h"
#include "engine/counts.h"
#include "engine/query.h"

enum term_role { TERM_AFFINITY, TERM_ANTI_AFFINITY, TERM_PREFERENCE };

VALUES_BEGIN
/* A term of some placed pod. */
struct placed_term {
    const struct query *query;
    atom key;
    int32_t weight;
    enum term_role role;
    int64_t part; /* 0 for a whole term. Of one that query_split divides: 1, or -1 for an exception. */
};
VALUES_END
VALUE_TYPE(placed_term, key);

struct pod_index {
    const struct map *namespaces;

    struct map cohorts;       /* pods with one namespace and one set of labels */
    struct multimap by_label; /* cohorts under (NULL, label) and under (namespace, NULL) */
    bool files_keys;          /* and under (NULL, key), once a query has needed that */
    struct multimap spaces;   /* the namespaces with cohorts, by label */
    struct map space_labels;  /* of each, retained */
    struct cache tallies;     /* by query */
    uint64_t tallies_dropped;
    struct query_index tally_queries;

    struct ledger bearers;             /* by placed term */
    struct query_index placed_queries; /* the terms that do not divide */
    struct query_index divided_queries, part_queries;

    struct pointers found; /* reused, to spare an allocation for each pod */
};

void pod_index_init(struct pod_index *index, const struct map *namespaces);
void pod_index_free(struct pod_index *index); /* it must hold no pods */
void pod_index_count(struct pod_index *index, const struct pod *pod, size_t slot, int sign);

/* Before a namespace that has placed pods changes its labels. `after` is NULL if it goes. */
void pod_index_relabel(struct pod_index *index, atom namespace, const void *after);

struct identity pod_index_identify(const struct pod_index *index, const struct pod *pod);

/* Whatever the pod's state. */
bool pod_index_answers(const struct pod_index *index, const struct pod *pod, const struct query *query);

/* The pods that answer `query`, by slot. Lasts until the next trim. */
const struct counts *pod_index_tally(struct pod_index *index, const struct query *query);

/* The same by way of query_split: those of the tally that is returned, less those of each tally that
 * `excepted` gets. Without `excepted`, it is some more. */
const struct counts *pod_index_broad_tally(struct pod_index *index, const struct query *query,
                                           struct pointers *excepted);

/* The first of them by name, or NULL. It is looked for again only once it has gone. */
struct nodes;
const struct pod *pod_index_first(struct pod_index *index, const struct nodes *nodes,
                                  const struct query *query);

/* Adds the pods that answer `query` to a column. */
void pod_index_add_to_column(struct pod_index *index, const struct query *query, int32_t *column);

/* The placed terms that `pod` answers. `bearers` has the pods that bear each. */
void pod_index_terms_matching(const struct pod_index *index, const struct pod *pod, struct pointers *terms);

/* The same, with parts in place of the terms that divide. Those are far fewer, but only their sum has
 * meaning. */
void pod_index_parts_matching(const struct pod_index *index, const struct pod *pod, struct pointers *terms);
