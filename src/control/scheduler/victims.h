/* victims.h: removes a preemptor's victims: marks each as a disruption target, then deletes it. A victim is
 * assumed to be terminating at once, so that no later attempt picks other victims for the same room. */
#pragma once
#include "control/scheduler/bindings.h"
#include "engine/preemption.h"

/* Its owner fills in the first field. */
struct victims {
    struct bindings *bindings; /* a victim may still be on its way to its node */
    struct map removals;       /* a set of those under way */
    struct map namespaces;     /* how many of them each has */
};

void victims_remove(struct victims *victims, const struct cycle *cycle, const struct pod *preemptor,
                    const struct candidate *candidate);
size_t victims_in_line(const struct victims *victims); /* requests that wait to leave, and are not stalled */
void victims_abandon(struct victims *victims);
