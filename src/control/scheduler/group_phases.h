/* group_phases.h: the status that each kind of group should have, and the request that writes it. */
#pragma once
#include "control/mirror.h"
#include "engine/gang_rules.h"

struct group_facts {
    const struct refusal *refusal; /* why its pods were last turned down; or NULL */
    bool has_waited_long;          /* so it is admitted if an empty cluster could hold it */
};

const struct group_status *group_status_wanted(struct cluster *cluster, const struct pod_group *group,
                                               struct group_facts facts);

/* `body` holds the request's. */
struct request group_status_request(const struct mirror *mirror, const struct pod_group *group,
                                    const struct group_status *status, int64_t now_s, struct buffer *body);
