/* lookup.h: finds the objects that the user named. */
#pragma once
#include "base/error.h"
#include "engine/cluster.h"

/* NULL if there is none. The error then offers the nearest name, from any namespace. Without a `namespace`,
 * the name must be in just one. */
const void *lookup(const struct cluster *cluster, enum kind kind, atom namespace, atom name,
                   struct error *err);

/* A pod's or a workload's, as kubectl takes it: deploy, deployment, deployments or deployment.apps. Otherwise
 * KIND_COUNT. */
enum kind lookup_kind(const char *text);

/* POD, NAMESPACE/POD, KIND/NAME or NAMESPACE/KIND/NAME. A pod wins where two readings are possible. */
const void *lookup_subject(const struct cluster *cluster, atom namespace, const char *text,
                           struct error *err);

/* For a pod or a workload that was `found`: the workload, if that could have any number of pods. */
const struct workload *lookup_scalable(const struct cluster *cluster, const void *found, struct error *err);

/* Each of `given` is a node's name, or else a selector that matches some. `nodes` gets the sorted list of
 * them. */
bool lookup_nodes_named_or_selected(const struct cluster *cluster, atom_list given, struct retained *nodes,
                                    struct error *err);

/* The sorted names of the nodes that are given, as NAME or node/NAME, or that match `selector`, which is
 * valid or NULL. It is an error if a name is unknown, or if there are none. */
bool lookup_node_names(const struct cluster *cluster, const char *const *given, size_t given_count,
                       const char *selector, struct retained *names, struct error *err);

/* The pods in `namespace` that `selector` matches. Either may be NULL, for all. A selector must match some.
 */
bool lookup_pods(const struct cluster *cluster, atom namespace, const struct selector *selector,
                 struct pointers *pods, struct error *err);
