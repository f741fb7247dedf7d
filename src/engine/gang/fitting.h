/* fitting.h: the pods to place together, sorted into classes, and how many of each a node could take. */
#pragma once
#include "base/random.h"
#include "engine/attempt.h"
#include "engine/gang_rules.h"

/* Pods that ask the same of a node, as far as rules go that do not depend on other pods' labels. */
struct pod_class {
    const struct pod *sample; /* NULL for the rest, once there are too many classes */
    int32_t count;
    int32_t *room;        /* by slot: no more than so many fit there */
    int32_t *likely_room; /* the same, less the nodes that lack its devices */
    int64_t total_room;
    struct bitset curable; /* the nodes on which only other pods could be in its way */
};

struct gang_member {
    const struct pod *pod; /* as it waited */
    const struct pod *unnominated;
    struct pod_class *class;
    atom role;
    atom wish;               /* a node to take if it fits there; or NULL */
    const struct host *host; /* where the search has put it */
    bool passed_over;
};

/* How many more pods must be placed. */
struct deficit {
    int32_t total, in_roles;
    struct map by_role;
};

struct fitting {
    struct cluster *cluster;
    const struct profile *profile;
    struct profile packing; /* the same, but it fills nodes */
    const struct gang *gang;
    struct random *random;
    struct arena arena;

    VEC(struct gang_member) members; /* the hardest to place first */
    struct gang_member *everyone;    /* once some have been dropped */
    size_t everyone_count;
    VEC(struct pod_class *) classes;
    VEC(struct gang_member *) placed; /* in order */
    struct bitset nodes;              /* all that may be used */
    int32_t priority;                 /* the lowest of its members' */
    int64_t room_below;               /* for `min_resources`, pods below this priority count as room */
    bool frees_devices;               /* those of pods that make way count as free */
    bool only_needs_room;             /* no member has a rule that looks at other pods, volumes or devices */
    bool order_is_idle;               /* placing the members in any order gets as far */

    int64_t work_left; /* attempts, for all that goes beyond one pass over each domain */
    bool missed_some;  /* for lack of it */
};

/* Call it in a what-if: it takes the pods' nominations and holds out of the cluster. `among` may be NULL. */
void fitting_init(struct fitting *fitting, const struct pointers *waiting, const struct bitset *among);
void fitting_free(struct fitting *fitting);

/* The first drops the members that are `passed_over`, and the second brings them all back. */
void fitting_narrow(struct fitting *fitting);
void fitting_widen(struct fitting *fitting);

void fitting_renew_work(struct fitting *fitting);

static inline bool fitting_spend(struct fitting *fitting, int64_t work)
{
    bool had_some = fitting->work_left > 0;

    fitting->missed_some |= !had_some;
    fitting->work_left -= work;
    return had_some;
}

struct deficit deficit_of_gang(const struct cluster *cluster, const struct gang *gang);
bool deficit_wants(const struct deficit *deficit, atom role);
bool deficit_take(struct deficit *deficit, atom role); /* returns what deficit_give_back needs */
void deficit_give_back(struct deficit *deficit, atom role, bool was_for_role);
void deficit_free(struct deficit *deficit);
