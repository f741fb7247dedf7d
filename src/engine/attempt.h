/* attempt.h: one attempt to place one pod: filter, score, choose.
 *
 *     AUTO(attempt) attempt = attempt_begin(cluster, profile, pod);
 *     if (attempt_filter(&attempt))
 *         host = attempt_choose(&attempt, &random);
 *
 * It changes nothing; cluster_place (placement.h) does. The pod must not be on a node in the cluster.
 * Attempts nest and end in reverse order. Adding a node to the cluster, or a pod on an unknown node, outdates
 * those under way. */
#pragma once
#include "base/random.h"
#include "engine/heeded.h"
#include "engine/ranking.h"
#include "engine/reasons.h"

/* Whether any node fits. A node must have room with the pods nominated to it that are at least as important.
 */
bool attempt_filter(struct attempt *attempt);

/* What the filters look at in other pods. */
struct heeded attempt_heed(const struct attempt *attempt);

/* Rejects one more node after filtering, as an extender does. */
void attempt_veto(struct attempt *attempt, const struct host *host, const char *reason, bool curable);

/* The pod's nominated node if it fits, or else that of its first hold that does, or else one with the top
 * score. A cordoned node is chosen only if no other fits. Some
 * node must fit. */
const struct host *attempt_choose(struct attempt *attempt, struct random *random);

/* For an attempt that found no node. Names what kube-scheduler's words cannot, if there is anything: a hold
 * but for which the pod would fit, or else a broken pool of devices or a stand-in. "Room on node n2 is held
 * by the drain of n1 for ReplicaSet shop/web" */
void attempt_describe_obstacle(const struct attempt *attempt, struct buffer *out);
