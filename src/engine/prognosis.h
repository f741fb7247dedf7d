/* prognosis.h: what evicting pods would do for a preemptor, worked out by arithmetic instead of a what-if.
 *
 * One survey finds every rule that each node breaks as things stand. A rule that passes goes on passing when
 * pods leave, except on the few nodes that heeded.h calls fragile. Most that fail are limits, on a resource,
 * a port, disks or the pods in a domain, and leave a margin that each eviction adds to. Where anything else
 * is in the way, it is unsure. */
#pragma once
#include "engine/attempt.h"
#include "engine/heeded.h"
#include "engine/lineup.h"

/* A pod that might have to go. */
struct suspect {
    const struct lineup_entry *entry;
    bool bystander; /* in a what-if, it is only counted out of the room, and stays in the cluster */
    bool protected;
};

struct suspects {
    struct suspect *items;
    size_t count, capacity;
};

struct margin {
    atom resource;                     /* or else: */
    const struct rejection *rejection; /* with a headcount, or one that has been weighed */
    int64_t spare;                     /* negative if the node breaks the limit */
    int64_t share;                     /* of the pod at hand */
};

struct prognosis {
    struct attempt survey;
    struct heeded heeded;
    bool is_blind;              /* it is unsure of every node */
    struct map failures;        /* how many nodes each of the survey's rejections is the reason for */
    VEC(struct margin) margins; /* on the node that was judged last */
    struct map shares;          /* there, as rejections have weighed them */
};

enum chance {
    CHANCE_FITS,
    CHANCE_FAILS,       /* for reasons that it has counted */
    CHANCE_UNEXPLAINED, /* it fails, but only a what-if can say why */
    CHANCE_UNSURE,
};

/* It nests like an attempt, and nothing may change in the cluster meanwhile but by what-ifs that are undone.
 */
void prognosis_begin(struct prognosis *prognosis, const struct attempt *attempt, struct bitset nodes,
                     bool is_blind);
void prognosis_free(struct prognosis *prognosis);

/* Takes out of `nodes` most of those that would fail even without any less important pod, and counts their
 * reasons. Returns how many of them have no such pod, which it gives no reason for. */
size_t prognosis_rule_out(struct prognosis *prognosis, struct bitset nodes, bool spares_stuck_pods);

/* Of a node without the suspects. */
enum chance prognosis_judge(struct prognosis *prognosis, const struct host *host,
                            const struct suspects *suspects);

/* Once a node fits: counts a suspect back in, unless it would then no longer. */
bool prognosis_readmit(struct prognosis *prognosis, const struct lineup_entry *entry);

void prognosis_add_reasons(const struct prognosis *prognosis, struct reason_counts *reasons);
