/* prospect.h: whether a pending pod would be placed now without preempting, with its gang if that is forming,
 * and how many more nodes that would take. */
#pragma once
#include "engine/gang_rules.h"
#include "plan/setting.h"

struct prospect {
    bool fits;               /* the pod, or the minimum of its gang */
    const struct host *host; /* NULL also if its gang would start without it */
};

/* Changes nothing. */
struct prospect prospect_of(struct cluster *cluster, const struct profile *profile, const struct pod *pod,
                            struct random random);

/* Their DaemonSet pods take their room at once. */
void add_nodes_like(struct setting *setting, const struct node *model, size_t count);

/* How many of those it takes to fit, which is at most one for each pod; or 0 if `most` will not do. */
size_t count_nodes_needed(struct setting *setting, const struct node *model, const struct pod *pod,
                          size_t most);

void warn_of_idle_fields(struct setting *setting, const struct gang *gang);
