/* victims.h: removes a preemptor's victims: marks each as a disruption target, then deletes it. A victim is
 * assumed to be terminating at once, so that no later attempt picks other victims for the same room. It is
 * spared after all if its preemptor ceases to wait for it before the deletion has left. */
#pragma once
#include "control/scheduler/bindings.h"
#include "engine/preemption.h"

/* Its owner fills in the first field. */
struct victims {
    struct bindings *bindings; /* a victim may still be on its way to its node */
    struct map removals;       /* those under way, by the victim's UID */
    struct map namespaces;     /* how many of them each has */
    struct multimap by_owner;  /* by the preemptor's UID, or by its gang */
    struct map changed_owners; /* a set, only for lookups */
};

/* A candidate without a node is for the preemptor's whole gang. Returns a victim to wait for, or NULL if the
 * room is free already, since none of their binds had left. */
const struct pod *victims_remove(struct victims *victims, const struct cycle *cycle,
                                 const struct pod *preemptor, const struct candidate *candidate);

/* For the placed pods of a gang that gives up, which go whatever becomes of `member`. */
void victims_give_up(struct victims *victims, const struct cycle *cycle, const struct pod *member,
                     LIST(pod) placed);
void victims_notice(struct victims *victims, const struct change *change);
void victims_spare_needless(struct victims *victims);
size_t victims_in_line(const struct victims *victims); /* requests that wait to leave, and are not stalled */
void victims_abandon(struct victims *victims);
