/* taint_index.h: where the taints of one strength are, so that a toleration list costs only the taints that
 * it names. A zeroed one is empty. */
#pragma once
#include "engine/counts.h"
#include "model/node.h"

struct taint_index {
    struct ledger bearers;  /* by taint */
    struct multimap by_key; /* taints */
    VEC(int32_t) totals;    /* by slot, as far as the last that has had a taint */
};

void taint_index_free(struct taint_index *index); /* it must be empty */
void taint_index_count(struct taint_index *index, const struct taint *taint, size_t slot, int sign);

/* Fills a column with how many of each node's taints are not tolerated. If all are, it only returns false. */
bool taint_index_untolerated(const struct taint_index *index, LIST(toleration) tolerations, int32_t *column,
                             size_t capacity);
