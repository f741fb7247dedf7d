/* group.h: node groups: which there are, their bounds, and which machines and nodes belong to each. They are
 * worked out afresh for each decision and retain nothing, so they last until the next sweep. */
#pragma once
#include "base/error.h"
#include "model/machine.h"

#define GROUP_SIZE_LIMIT 1000000

/* What a group's autoscaling-options annotations can override. */
struct group_options {
    double utilization_threshold, gpu_utilization_threshold;
    int64_t unneeded_ms, unready_ms, provision_ms;
    bool ignore_daemon_utilization;
};

struct member {
    const struct machine *machine; /* NULL in a MachinePool that has no Machines */
    const struct node *node;       /* NULL until it registers */
};

struct node_group {
    atom name; /* its top owner's namespace/name */
    atom id;   /* Kind/namespace/name, as cluster-autoscaler calls it */
    const struct scalable *source;
    int32_t min_size, max_size, target;
    struct group_options options;
    VEC(struct member) members;
    const struct node *described; /* a node as the annotations and the template describe it, or NULL */
    LIST(resource) attach_limits; /* of that node, by CSI driver */
    bool rolling_out;
};

/* One --node-group-auto-discovery. What is NULL matches anything. */
struct discovery {
    atom namespace, cluster_name;
    LIST(label) labels;
};
VALUE_TYPE(discovery, labels);

const struct discovery *discovery_parse(const char *text, struct error *err); /* NULL on failure */

struct group_search {
    LIST(discovery) discoveries; /* without any, every group with bounds is found */
    struct group_options defaults;
    atom default_architecture; /* NULL: amd64 */
};

struct node_groups {
    struct node_group *items; /* sorted by name */
    size_t count, capacity;
    struct pointers warnings; /* atoms, about annotations that cannot be used */
};

/* `nodes` holds the cluster's nodes by (NULL, name). */
struct node_groups node_groups_find(const struct inventory *inventory, const struct map *nodes,
                                    const struct group_search *search);
void node_groups_free(struct node_groups *groups);

const struct node_group *node_groups_get(const struct node_groups *groups, atom id); /* or NULL */

/* How many of its machines are not being deleted. It equals the target once the controllers have caught up.
 */
int32_t node_group_live_machines(const struct node_group *group);

/* Another machine that its controller might delete instead of this one, however it is marked, or NULL. Those
 * that berth itself is removing do not count. */
const struct machine *node_group_rival(const struct node_group *group, const struct machine *machine);
