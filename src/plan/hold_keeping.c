#include "plan/hold_keeping.h"

#include "model/lease_holder.h"

bool scheduler_keeps_holds(struct setting *setting, enum hold_keeping told)
{
    const struct election_config *election = &setting->config.election;
    const struct lease *lease =
        cluster_get(setting->cluster, KIND_LEASE, election->namespace, election->name);

    if (told != HOLDS_BY_LEASE)
        return told == HOLDS_KEPT;
    if (!lease || !lease->holder) {
        warnings_add(&setting->warnings,
                     "no holder of Lease %s/%s is known, so this plan takes berth to be the scheduler: "
                     "kube-scheduler may place pods otherwise",
                     election->namespace, election->name);
        return true;
    }
    if (!holder_is_berth(lease->holder))
        warnings_add(&setting->warnings,
                     "berth does not hold Lease %s/%s, so this plan has only what kube-scheduler would do by "
                     "itself",
                     election->namespace, election->name);
    return holder_is_berth(lease->holder);
}
