#include "plan/audit/leases.h"

enum { OUTAGE_S = 60 };

static bool elects_a_leader(const struct lease *lease)
{
    LIST(label) labels = lease->meta->labels;
    bool identifies_a_server = labels_find(labels, ATOM("apiserver.kubernetes.io/identity")) ||
                               labels_get(labels, ATOM("k8s.io/component")) == ATOM("kube-apiserver");
    bool released = !lease->holder && lease->duration_s == 1; /* which hides the real duration */

    return lease->meta->namespace != ATOM("kube-node-lease") && !identifies_a_server && !released &&
           lease->duration_s > 0;
}

/* berth survives the loss of its lease, and Kubernetes' own components start again with the API server. A
 * holder's identity does not say which program it is, so these go by their usual names. */
static bool is_stock(const struct meta *lease)
{
    static const char *const names[] = {"kube-scheduler", "kube-controller-manager",
                                        "cloud-controller-manager", "cluster-autoscaler"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (lease->namespace == ATOM("kube-system") && strcmp(lease->name, names[i]) == 0)
            return true;
    }
    return lease->name == ATOM("berth") || strncmp(lease->name, "berth-", strlen("berth-")) == 0;
}

static void report_stock(const struct auditor *auditor, const struct lease *lease)
{
    atom detail =
        atom_format("It lasts %d s, which is usual for berth and for Kubernetes' own components. They "
                    "take the lead again once the API server is back.",
                    (int)lease->duration_s);

    auditor_report_on(
        auditor, lease,
        (struct finding){
            .severity = SEVERITY_INFO, .detail = detail, .advice = "None is needed.", .by_design = true});
}

/* A Lease does not show its holder's renew deadline, only that it is shorter than the duration. So this finds
 * the leases that are certain to be lost. */
void check_leases(const struct auditor *auditor)
{
    AUTO(pointers) leases = {0};

    cluster_list(auditor->cluster, KIND_LEASE, &leases);
    VEC_EACH (item, leases) {
        const struct lease *lease = *item;
        if (!elects_a_leader(lease) || lease->duration_s > OUTAGE_S || !auditor_covers(auditor, lease))
            continue;
        if (is_stock(lease->meta)) {
            report_stock(auditor, lease);
            continue;
        }
        atom detail =
            atom_format("It lasts %d s, so its holder loses the lead, and most likely exits, before "
                        "the API server has been away for %d s.",
                        (int)lease->duration_s, OUTAGE_S);
        auditor_report(auditor, (struct finding){
                                    .severity = SEVERITY_WARNING,
                                    .kind = "Lease",
                                    .name = object_name(lease),
                                    .detail = detail,
                                    .advice = "Give the holder a lease duration of 137s, a renew deadline of "
                                              "107s and a retry period of 26s. Failover after a crash "
                                              "then takes that much longer."});
    }
}
