/* nodes.h: the one table of nodes. Each has a dense slot, which indexes every column and node set. */
#pragma once
#include "engine/resource_column.h"
#include "engine/taint_index.h"
#include "model/pod.h"
#include "model/storage.h"

/* What the pods on a node ask of one resource. Wide, so that no sum of absurd requests overflows. */
struct usage {
    __extension__ __int128 requested, scored;
    atom resource;
    size_t pods;
};

/* The disks attached to a node, as storage_index.c last worked them out. */
struct attached {
    const struct csi_node *csi_node;
    struct map by_pods; /* (driver, handle) */
    struct map counts;  /* by driver, leftover attachments included */
    int64_t least_room; /* for more disks, under any driver's limit */
};

/* A node's name, and what is on it. Pods can be seen before their node and can outlast it, so a host may lack
 * its node. It is then in no node set. */
struct host {
    atom name;
    const struct node *node;
    size_t slot;
    struct pointers pods;     /* bound or assumed, and not finished */
    struct pointers nominees; /* pending pods that wait for room here */
    size_t stand_ins;         /* among its node and pods: objects that could not be read */
    uint64_t pods_changed;    /* the table's `pod_changes` when `pods` last changed */
    VEC(struct usage) usage;
    struct attached *attached; /* NULL until they are needed */
};

enum { NODE_CHANGES_KEPT = 1024 };

struct nodes {
    struct map by_name;
    struct host **hosts; /* by slot */
    size_t capacity;     /* whole words */
    VEC(size_t) free_slots;
    size_t count; /* of nodes, not hosts */
    struct bitset present, nominated;
    struct bitset unreadable; /* hosts with stand-ins */
    struct cache columns;
    struct ledger resources; /* by name: the hosts that have some, or whose pods ask for some */
    struct ledger images;    /* by name */
    struct taint_index hard_taints, soft_taints; /* the soft ones are PreferNoSchedule */
    uint64_t pod_changes;

    /* The slots whose node last changed, for what is derived from nodes to catch up on. */
    size_t changed[NODE_CHANGES_KEPT];
    uint64_t changes;
};

void nodes_init(struct nodes *nodes);
void nodes_free(struct nodes *nodes); /* it must be empty */

/* Only cluster.c changes the table. `sign` is 1 to add and -1 to remove. Hosts are opened first and closed
 * afterwards, so that a node keeps its slot when it is replaced. */
struct host *nodes_open_host(struct nodes *nodes, atom name);
void nodes_close_host(struct nodes *nodes, struct host *host);
void nodes_count_node(struct nodes *nodes, struct host *host, const struct node *node, int sign);
void nodes_count_pod(struct nodes *nodes, struct host *host, const struct pod *pod, int sign);
void nodes_count_nominee(struct nodes *nodes, struct host *host, const struct pod *pod, int sign);

void nodes_prefetch(const struct nodes *nodes, const struct host *host); /* what a pod's arrival will touch */
struct host *nodes_find(const struct nodes *nodes, atom name);           /* or NULL; it may lack its node */
const struct resource_column *nodes_column(struct nodes *nodes, atom resource);

int64_t host_allocatable(const struct host *host, atom resource);
int64_t host_requested(const struct host *host, atom resource); /* "pods" counts them */
