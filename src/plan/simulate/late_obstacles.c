#include "plan/simulate/late_obstacles.h"

#include "engine/owners.h"
#include "engine/pod_devices.h"
#include "plan/admission/admission.h"
#include "plan/simulate/attachment.h"

/* Only a scheduler allocates claims, and none sees a pod whose template names its node. */
static atom why_never_allocated(const struct cluster *cluster, const struct pod *pod)
{
    const struct workload *controller = pod->shape->device_claims ? controller_of(cluster, pod) : NULL;
    AUTO(pointers) claims = {0};

    if (controller && controller->template && controller->template->node_name)
        pod_find_claims(cluster, pod, &claims);
    VEC_EACH (claim, claims) {
        if (!((const struct device_claim *)*claim)->allocation)
            return atom_format("its template has a nodeName, so no scheduler allocates claim %s",
                               object_name(*claim));
    }
    return NULL;
}

atom late_obstacle(const struct setting *setting, struct placement placement)
{
    const struct meta *meta = placement.pod->meta;
    bool is_future = meta->controller && !meta->created_s;

    if (!placement.host)
        return NULL;

    atom why = extended_claim_refusal(setting->cluster, placement.pod, placement.host->node);
    why = why ? why : why_never_allocated(setting->cluster, placement.pod);
    return !why && is_future ? attachment_conflict(setting->cluster, placement.profile, placement.pod,
                                                   placement.host, setting->random)
                             : why;
}
