/* quotas.h: whether a namespace's ResourceQuotas have room. */
#pragma once
#include "engine/cluster.h"
#include "model/policy.h"
#include "plan/warnings.h"

bool has_quotas(const struct cluster *cluster, atom namespace);

/* For an object of any kind, in place of whichever has its name. */
atom quotas_refuse(const struct cluster *cluster, const void *object);

/* How many pods like a new one the quotas have room for. */
struct quota_room {
    const struct quota *quota;
    const struct quota_limit *limit; /* the first to be reached; NULL if none counts the pod */
    int64_t count;
};

struct quota_room quotas_room_for(const struct cluster *cluster, const struct pod *pod);

/* For the pod's ReplicaSet, if that is one which its Deployment has yet to make. */
atom quotas_refuse_replica_set(const struct cluster *cluster, const struct pod *pod);

/* Notes in each quota how much of what its status calls used is not in the cluster. Call it while that holds
 * nothing that the status could not have counted. */
void quotas_note_unseen(struct cluster *cluster);

/* Warns of the namespace's full limits on what berth does not count, such as Secrets. */
void quotas_warn_of_uncounted(const struct cluster *cluster, atom namespace, struct warnings *warnings);
