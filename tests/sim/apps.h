/* apps.h: filling a world with nodes and workloads, and looking at them. All of it is the operator's doing,
 * in the namespace "default". */
#pragma once
#include "world.h"

struct app {
    const char *name; /* its pods have the label app=NAME */
    const char *kind; /* NULL: Deployment */
    int replicas, millicpu;
    const char *on;     /* "n1 n1 n2": where its first pods are Ready from the start */
    const char *budget; /* "minAvailable: 2" */
    const char *pod;    /* YAML to merge into its template */
    const char *spec;   /* and into its spec */
};

atom_list words_of(const char *text); /* split at spaces; takes NULL */

void add_nodes(struct world *world, int count, int millicpu); /* n1, n2 and so on, with no machines */
void add_app(struct world *world, struct app app);

const struct tree *find(const struct world *world, const char *kind, const char *name); /* or NULL */
void edit(struct world *world, const char *kind, const char *name, const char *yaml_patch);

/* Terminating ones too. NULL means any app or any node, and the node "" none. */
LIST(tree) pods_of(const struct world *world, const char *app, const char *node);
int count_pods(const struct world *world, const char *app, const char *node);
int count_serving(const struct world *world, const char *app);
int replicas_of(const struct world *world, const char *kind, const char *name);

atom node_annotation(const struct world *world, const char *node, const char *key);
bool has_event(const struct world *world, const char *reason, const char *part_of_note);
size_t count_writes(const struct world *world,
                    const char *actor); /* to nodes, pods, Deployments and machines */
bool is_node_cordoned(const struct world *world, const char *node);
bool is_node_tainted(const struct world *world, const char *node, const char *key);

/* For `pod` in an app. */
#define STARTS_IN(duration) "metadata: {annotations: {sim/start: " duration "}}"
#define STOPS_IN(duration) "metadata: {annotations: {sim/stop: " duration "}}"
