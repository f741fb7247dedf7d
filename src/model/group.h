/* group.h: node groups: which there are, their bounds, and which machines and nodes belong to each. They are
 * worked out afresh for each decision and retain nothing, so they last until the next sweep. */
#pragma once
#include "model/group_annotations.h"

struct group_search {
    LIST(group_filter) filters; /* without any, every group with bounds is found */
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

/* Why marking this machine and asking for one replica less might not delete exactly it, or NULL. */
atom node_group_removal_obstacle(const struct node_group *group, const struct machine *machine);
