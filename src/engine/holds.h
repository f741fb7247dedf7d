/* holds.h: the room that nodes' hold lists (model/hold.h) keep on other nodes.
 *
 * Held room counts as taken for every pod that is no more important, except for the pods that it is for,
 * which attempt_choose sends there if they fit. A hold never overrides a filter, is no pod to budgets or to
 * affinity rules, and keeps nothing on a node that is absent. The engine knows no time: whoever keeps a
 * cluster calls holds_lapse. */
#pragma once
#include "engine/cluster.h"

/* What a hold for this pod asks for: its requests, and HOLD_DEVICES if it uses any. */
LIST(resource) holds_requests_for(const struct cluster *cluster, const struct pod *pod);

/* The hold's `present`, as it would be if it were planned now. */
int32_t holds_count_present(const struct cluster *cluster, const struct hold *hold);

/* The name of a node, or of a gang's pod, whose list still keeps room on this one, or NULL. */
atom holds_source_on(const struct cluster *cluster, const struct host *host);

/* Takes the lists whose time is up off their nodes and pods. */
void holds_lapse(struct cluster *cluster, int64_t now_s);

void holds_find_carriers(const struct cluster *cluster, struct pointers *pods); /* of gangs' lists */
void holds_drop_gangs(struct cluster *cluster);
void holds_drop_plans(struct cluster *cluster); /* the lists on nodes */

/* For a plan that moves the pods of `own_nodes`, inside its what-if. The room that other nodes' lists still
 * keep stays taken, and no pod may use it. The lists of `own_nodes` are dropped, unless `keep_own`. */
void holds_seal(struct cluster *cluster, atom_list own_nodes, bool keep_own);

/* The hold on this node that the pod would use by arriving, or NULL. */
const struct held *holds_find_for(const struct cluster *cluster, const struct host *host,
                                  const struct pod *pod);

/* The first of the pod's holds that is on one of `nodes`, or NULL. */
const struct held *holds_first_among(const struct cluster *cluster, const struct pod *pod,
                                     struct bitset nodes);

/* Whether the pod's coming or going changes what is held on the node. */
bool holds_count_on(const struct cluster *cluster, atom node_name, const struct pod *pod);

/* How much of `free` the holds on the node leave to the pod. Where too little is free for them all, a pod may
 * still take the room of its own hold, unless more important holds need it. */
int64_t holds_leave(const struct cluster *cluster, const struct host *host, const struct pod *pod,
                    atom resource, int64_t free);

/* Who keeps a resource on the node from the pod: "the drain of n1 for ReplicaSet shop/web". */
void holds_describe(const struct cluster *cluster, const struct host *host, const struct pod *pod,
                    atom resource, struct buffer *out);
