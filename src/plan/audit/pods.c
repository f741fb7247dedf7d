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

static void check_cordon_of(const struct auditor *auditor, struct subject subject)
{
    const struct pod *pod = subject.pod;
    const struct workload *controller = controller_of(auditor->cluster, pod);
    atom named_node = controller && controller->template ? controller->template->node_name : NULL;
    struct finding finding = {.severity = SEVERITY_WARNING};

    if ((!named_node && !tolerates_cordon(pod->shape->tolerations)) ||
        !replacement_can_move(replacement_judge(pod, auditor->setting->unknown_kinds)))
        return;

    atom workload = workload_title(auditor->cluster, pod);
    if (named_node) {
        finding.detail = atom_format("Its template names node %s, so a replacement skips the scheduler and "
                                     "starts there, cordoned or not.",
                                     named_node);
        finding.advice = atom_format("In %s, replace nodeName with a node selector.", workload);
    } else {
        finding.detail = atom_format(
            "Its %s covers the cordon, so %s replacement can land on the node that is being drained.",
            cordon_toleration(pod), subject.object == pod ? "its" : "a pod's");
        finding.advice = atom_format("In %s, tolerate only the taints that the pod needs.", workload);
    }
    auditor_report_on(auditor, subject.object, finding);
}

void check_cordon(const struct auditor *auditor)
{
    auditor_each_subject(auditor, check_cordon_of);
}

static void check_claims_of(const struct auditor *auditor, struct subject subject)
{
    const struct pod *pod = subject.pod;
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
    atom detail = atom_format("%s %s %s not exist, so %s.", missing.count == 1 ? "Claim" : "Claims",
                              names.data, missing.count == 1 ? "does" : "do",
                              subject.object != pod ? "its pods cannot be scheduled"
                              : pod->node_name      ? "the pod could not start again"
                                                    : "the pod cannot be scheduled");
    auditor_report_on(
        auditor, subject.object,
        (struct finding){.severity = SEVERITY_CRITICAL,
                         .detail = detail,
                         .advice = "Create the claim in the pod's namespace, or correct the claimName."});
}

void check_claims(const struct auditor *auditor)
{
    auditor_each_subject(auditor, check_claims_of);
}
