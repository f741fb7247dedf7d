/* supply.h: what each group's next node would be like, and whether it may have one. */
#pragma once
#include "plan/scale/planner.h"

/* A group, as a source of nodes. */
struct supply {
    struct group_plan *plan;
    size_t index;
    atom closed;      /* why it cannot grow at all, or NULL */
    atom barred;      /* why it cannot for the lot whose turn it is, or NULL */
    bool last_resort; /* one of its machines has failed */
    int64_t priority;
    int32_t imagined, bought; /* nodes; the first includes the second */
    struct pointers made;     /* for each node so far, a list of it, its CSINode, slices and resident pods */
    LIST(pod) residents;
    LIST(resource) room; /* what those pods leave */
};

/* A node that is imagined: upcoming, or to be bought. */
struct imagined {
    struct supply *supply;
    const struct host *host;
    bool upcoming;
};

void supply_prepare(struct scale_planner *planner, struct supply *supply);
const struct host *supply_add_node(struct scale_planner *planner, struct supply *supply, bool upcoming);
void supply_imagine_ready(struct scale_planner *planner, struct supply *supply, const struct node *booting);
void supply_forget_nodes(struct scale_planner *planner,
                         size_t keep); /* bought ones, as their what-if is undone */

enum ceiling supply_ceiling(const struct scale_planner *planner, const struct supply *supply);
struct group_refusal supply_refusal(const struct scale_planner *planner,
                                    const struct supply *supply); /* its ceiling */

/* How many more nodes the limits allow: to one group if no other grows, and to all together. */
int32_t supply_headroom(const struct scale_planner *planner, const struct supply *supply);
int64_t scale_headroom(const struct scale_planner *planner);

/* One number for some cpu and memory, in cores. Clouds ask about as much for 8 GiB as for a core. */
static inline double scale_bulk(int64_t cpu_milli, int64_t memory_bytes)
{
    return (double)cpu_milli / 1000 + (double)memory_bytes / 0x1p33;
}
