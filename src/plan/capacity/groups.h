/* groups.h: the free room of nodes that share a label. */
#pragma once
#include "plan/setting.h"

/* All that one node has left, which one pod could ask for. */
struct largest_pod {
    const struct node *node;   /* NULL if no node of the group takes another pod */
    const struct taint *taint; /* one that the pod must tolerate, if every node with room has some */
    int64_t cpu, memory;
};

struct room_group {
    atom name;             /* NULL for the nodes that lack the label */
    struct pointers nodes; /* by name */
    size_t closed;         /* nodes that are cordoned or unwell, whose room is not free */
    LIST(resource) allocatable;
    LIST(resource) free;
    struct largest_pod most_cpu, most_memory;
    size_t spare;
    int64_t more;
};

/* It retains its values. */
struct room_groups {
    struct room_group *items; /* by name, the nameless last */
    size_t count, capacity;
};

struct room_groups room_groups_measure(struct setting *setting, atom by);
void room_groups_free(struct room_groups *groups);

/* What is neither requested there, nor kept from this pod for nominated pods and by holds. Never negative. */
int64_t free_for_pod(const struct cluster *cluster, const struct host *host, const struct pod *pod,
                     atom resource);

struct bitset ready_nodes(const struct cluster *cluster, struct arena *arena);
