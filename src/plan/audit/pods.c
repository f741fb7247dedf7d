#include "plan/audit/pods.h"

#include "engine/owners.h"
#include "plan/replacement.h"

static const char *cordon_toleration(const struct pod *pod)
{
    EACH (toleration, pod->shape->tolerations) {
        if (!toleration->key && tolerates_cordon(list_with(NULL, toleration)))
            return "toleration without a key";
    }
    return "toleration of node.kubernetes.io/unschedulable";
}

void check_cordon(const struct auditor *auditor)
{
    VEC_EACH (item, auditor->pods) {
        const struct pod *pod = *item;
        if (!tolerates_cordon(pod->shape->tolerations) ||
            !replacement_can_move(replacement_judge(pod, auditor->setting->unknown_kinds)))
            continue;
        atom detail = atom_format("Its %s covers the cordon, so its replacement can land on the node that is "
                                  "being drained.",
                                  cordon_toleration(pod));
        atom remedy = atom_format("In %s, tolerate only the taints that the pod needs.",
                                  workload_title(auditor->cluster, pod));
        auditor_report(auditor, (struct finding){.severity = SEVERITY_WARNING,
                                                 .kind = "Pod",
                                                 .name = object_name(pod),
                                                 .detail = detail,
                                                 .advice = remedy});
    }
}

static void check_claims_of(const struct auditor *auditor, const struct pod *pod)
{
    AUTO(pointers) missing = {0};
    AUTO(buffer) names = {0};

    EACH (mount, pod->shape->mounts) {
        if (!mount->ephemeral_claim && !pointers_has(&missing, mount->claim_name) &&
            !cluster_get(auditor->cluster, KIND_CLAIM, pod->meta->namespace, mount->claim_name))
            pointers_add(&missing, mount->claim_name);
    }
    if (missing.count == 0)
        return;
    for (size_t i = 0; i < missing.count; i++)
        list_name(&names, atom_text(missing.items[i]), i, missing.count);
    atom detail =
        atom_format("%s %s %s not exist, so %s.", missing.count == 1 ? "Claim" : "Claims", names.data,
                    missing.count == 1 ? "does" : "do",
                    pod->node_name ? "the pod could not start again" : "the pod cannot be scheduled");
    auditor_report(
        auditor,
        (struct finding){.severity = SEVERITY_CRITICAL,
                         .kind = "Pod",
                         .name = object_name(pod),
                         .detail = detail,
                         .advice = "Create the claim in the pod's namespace, or correct the claimName."});
}

void check_claims(const struct auditor *auditor)
{
    VEC_EACH (pod, auditor->pods)
        check_claims_of(auditor, *pod);
}
