/* objects.h: what the fake cluster reads from objects. It shares no decoder with berth, so that a mistake in
 * one is not hidden by the same mistake in the other. Each takes NULL. */
#pragma once
#include "api/tree.h"

atom kind_of(const struct tree *object);
atom name_of(const struct tree *object);
atom namespace_of(const struct tree *object);
atom uid_of(const struct tree *object);
atom node_of(const struct tree *pod);
const struct tree *owner_of(const struct tree *object);       /* the reference */
int64_t time_at(const struct tree *object, const char *path); /* Unix seconds, or 0 */
int64_t millicpu_of(const struct tree *pod);                  /* requests must be written as "250m" */

bool is_owned_by(const struct tree *object, const struct tree *owner);
bool is_terminating(const struct tree *object);
bool is_ready(const struct tree *pod_or_node);
bool is_serving(const struct tree *pod); /* Ready, and not terminating */
bool is_daemon(const struct tree *pod);
bool has_cordon(const struct tree *node);
bool has_taint(const struct tree *node, const char *key);

/* Whether a workload's or a budget's matchLabels select the pod. */
bool selects(const struct tree *object, const struct tree *pod);

const struct tree *with_owner(const struct tree *object, const struct tree *owner);
const struct tree *with_taint(const struct tree *node, const char *key,
                              const char *effect); /* NULL lifts it */
