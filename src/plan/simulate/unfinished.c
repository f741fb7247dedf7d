#include "plan/simulate/unfinished.h"

#include "engine/placement.h"
#include "engine/pod_devices.h"

static atom why_not_running(struct simulator *simulator, const struct pod *pod)
{
    if (!pod->node_name)
        return simulator_message(simulator, pod);
    return atom_format("it is on %s, but is %s", pod->node_name,
                       pod->meta->deletion_s ? "terminating" : "not Ready");
}

static void report_stuck(struct simulator *simulator, const struct workload *workload,
                         const struct pod *blocker)
{
    const struct pod *pod = cluster_current(simulator->setting->cluster, blocker);

    pod = pod ? pod : pod_on_node(blocker, NULL);
    VEC_PUSH(simulator->simulation->stuck,
             (struct stuck_rollout){.workload = value_retain(workload),
                                    .pod = value_retain(pod),
                                    .message = value_retain(why_not_running(simulator, pod)),
                                    .cause = pod->node_name     ? STUCK_NOT_READY
                                             : pod_refused(pod) ? STUCK_REFUSED
                                                                : STUCK_NO_ROOM});
}

/* Its own lack of room says more than whose turn it is. */
static atom why_held_back(struct setting *setting, const struct pod *pod, const struct pod *blocker)
{
    struct random random = setting->random;
    struct decision decision = cluster_decide(setting->cluster, setting_profile(setting, pod), pod,
                                              (struct decision_options){.explain = true}, &random);

    return decision.host
               ? atom_format("its controller does not make it until %s is Ready", object_name(blocker))
               : decision.message;
}

void unfinished_report(struct simulator *simulator, struct rollout *rollout)
{
    const struct pod *blocker = rollout_blocker(rollout), *previous = NULL;
    AUTO(pointers) pods = {0};
    atom message = NULL;

    if (!blocker)
        return;
    if (rollout_is_stuck(rollout))
        report_stuck(simulator, rollout->workload, blocker);
    rollout_held_back(rollout, &pods);
    VEC_EACH (item, pods) {
        const struct pod *pod = *item;
        if (!previous || !pods_fare_alike(simulator->setting->cluster, previous, pod))
            message = why_held_back(simulator->setting, pod, blocker);
        VEC_PUSH(
            simulator->held_back,
            (struct placing){.pod = value_retain(pod), .message = value_retain(message), .held_back = true});
        previous = pod;
    }
}
