/* draft.h: a pod on its way through admission. */
#pragma once
#include "model/pod.h"

struct draft {
    const struct meta *meta;
    struct shape shape;
    struct pod_spec spec;
};

struct draft draft_of(const struct pod *pod); /* which must have a `spec` */

/* `original` with the draft's shape. Its requests are added up again if the containers have changed. */
const struct pod *draft_finish(const struct draft *draft, const struct pod *original);

void draft_tolerate(struct draft *draft, LIST(toleration) tolerations);
void draft_require(struct draft *draft, LIST(requirement) node_labels);
void draft_select(struct draft *draft, LIST(label) node_labels);
void draft_merge_label_keys(struct draft *draft); /* matchLabelKeys and mismatchLabelKeys */

/* The key of one of `node_labels` for which the shape's nodeSelector has another value, or NULL. */
atom conflicting_node_label(const struct shape *shape, LIST(label) node_labels);

const void *list_union(const void *list, const void *more);
