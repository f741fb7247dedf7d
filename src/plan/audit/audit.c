#include "engine/owners.h"
#include "plan/audit/auditor.h"

enum { OUTAGE_S = 60, NAMES_SHOWN = 3 };

void auditor_report(const struct auditor *auditor, struct finding finding)
{
    struct arena *texts = &auditor->audit->texts;

    finding.check = auditor->check;
    finding.name = arena_format(texts, "%s", finding.name);
    finding.detail = arena_format(texts, "%s", finding.detail);
    finding.remedy = arena_format(texts, "%s", finding.remedy);
    VEC_PUSH(auditor->audit->findings, finding);
}

bool pod_would_be_replaced(const struct pod *pod)
{
    return pod->meta->controller && !pod->meta->deletion_s && !pod_is_daemon(pod) && !pod_is_mirror(pod);
}

void list_name(struct buffer *out, const char *name, size_t position, size_t count)
{
    if (position < NAMES_SHOWN)
        buffer_format(out, "%s%s", position == 0 ? "" : position + 1 == count ? " and " : ", ", name);
    else if (position == NAMES_SHOWN)
        buffer_format(out, " and %zu more", count - NAMES_SHOWN);
}

static const char *cordon_toleration(const struct pod *pod)
{
    EACH (toleration, pod->shape->tolerations) {
        if (!toleration->key && tolerates_cordon(list_with(NULL, toleration)))
            return "toleration without a key";
    }
    return "toleration of node.kubernetes.io/unschedulable";
}

static void check_cordon(const struct auditor *auditor)
{
    VEC_EACH (item, auditor->pods) {
        const struct pod *pod = *item;
        if (!pod_would_be_replaced(pod) || !tolerates_cordon(pod->shape->tolerations))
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
                                                 .remedy = remedy});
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
                         .remedy = "Create the claim in the pod's namespace, or correct the claimName."});
}

static void check_claims(const struct auditor *auditor)
{
    VEC_EACH (pod, auditor->pods)
        check_claims_of(auditor, *pod);
}

static bool elects_a_leader(const struct lease *lease)
{
    LIST(label) labels = lease->meta->labels;
    bool identifies_a_server = labels_find(labels, ATOM("apiserver.kubernetes.io/identity")) ||
                               labels_get(labels, ATOM("k8s.io/component")) == ATOM("kube-apiserver");
    bool released = !lease->holder && lease->duration_s == 1; /* which hides the real duration */

    return lease->meta->namespace != ATOM("kube-node-lease") && !identifies_a_server && !released &&
           lease->duration_s > 0;
}

/* A Lease does not show its holder's renew deadline, only that it is shorter than the duration. So this finds
 * the leases that are certain to be lost. */
static void check_leases(const struct auditor *auditor)
{
    AUTO(pointers) leases = {0};

    cluster_list(auditor->cluster, KIND_LEASE, &leases);
    VEC_EACH (item, leases) {
        const struct lease *lease = *item;
        if (!elects_a_leader(lease) || lease->duration_s > OUTAGE_S)
            continue;
        atom detail =
            atom_format("It lasts %d s, so its holder loses the lead, and most likely exits, before "
                        "the API server has been away for %d s.",
                        (int)lease->duration_s, OUTAGE_S);
        auditor_report(auditor, (struct finding){
                                    .severity = SEVERITY_WARNING,
                                    .kind = "Lease",
                                    .name = object_name(lease),
                                    .detail = detail,
                                    .remedy = "Give the holder a lease duration of 137s, a renew deadline of "
                                              "107s and a retry period of 26s. Failover after a crash "
                                              "then takes that much longer."});
    }
}

#define PODS KIND_BIT(KIND_POD)
#define PODS_AND_NODES (PODS | KIND_BIT(KIND_NODE))
#define VOLUMES (KIND_BIT(KIND_CLAIM) | KIND_BIT(KIND_VOLUME))

static const struct {
    const char *name;
    void (*run)(const struct auditor *auditor);
    uint64_t needs; /* without all of these it would report what is not so */
    uint64_t uses;  /* without all of these it may miss something */
} checks_table[CHECK_COUNT] = {
    [CHECK_BUDGET_NEVER_ALLOWS] = {"BudgetNeverAllows", check_budgets_allow, 0, PODS | KIND_BIT(KIND_BUDGET)},
    [CHECK_OVERLAPPING_BUDGETS] = {"OverlappingBudgets", check_budgets_overlap, 0,
                                   PODS | KIND_BIT(KIND_BUDGET)},
    [CHECK_MISSING_CLAIM] = {"MissingClaim", check_claims, KIND_BIT(KIND_CLAIM), PODS},
    [CHECK_NODE_LOSS] = {"NodeLoss", check_node_loss, PODS_AND_NODES, VOLUMES},
    [CHECK_ZONE_LOSS] = {"ZoneLoss", check_zone_loss, PODS_AND_NODES, VOLUMES},
    [CHECK_TOLERATES_CORDON] = {"ToleratesCordon", check_cordon, 0, PODS},
    [CHECK_SHORT_LEASE] = {"ShortLease", check_leases, 0, KIND_BIT(KIND_LEASE)},
};

const char *check_name(enum check check)
{
    return checks_table[check].name;
}

const char *severity_name(enum severity severity)
{
    static const char *const names[] = {"critical", "warning", "info"};

    return names[severity];
}

static void run_check(const struct auditor *auditor)
{
    struct setting *setting = auditor->setting;
    uint64_t needs = checks_table[auditor->check].needs;
    uint64_t unknown = setting->unknown_kinds & (needs | checks_table[auditor->check].uses);
    AUTO(buffer) names = {0};

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (unknown & KIND_BIT(kind)) {
            buffer_separate(&names, ", ");
            buffer_add(&names, kinds[kind].name);
        }
    }
    if (unknown) {
        auditor->audit->incomplete |= CHECK_BIT(auditor->check);
        auditor->audit->unknown_kinds |= unknown;
        warnings_add(&setting->warnings, "%s %s, because these kinds are unknown: %s",
                     check_name(auditor->check), unknown & needs ? "was not run" : "may miss findings",
                     names.data);
    }
    if (!(unknown & needs))
        checks_table[auditor->check].run(auditor);
    value_sweep();
}

struct audit audit_run(struct setting *setting, unsigned checks)
{
    struct audit audit = {0};
    struct auditor auditor = {.setting = setting, .cluster = setting->cluster, .audit = &audit};

    MAP_EACH (entry, setting->cluster->objects[KIND_POD]) {
        if (!pod_is_finished(entry->value))
            pointers_add(&auditor.pods, entry->value);
    }
    VEC_SORT(auditor.pods, objects_compare);
    for (auditor.check = 0; auditor.check < CHECK_COUNT; auditor.check++) {
        if (checks & CHECK_BIT(auditor.check))
            run_check(&auditor);
    }
    pointers_free(&auditor.pods);
    return audit;
}

void audit_free(struct audit *audit)
{
    VEC_FREE(audit->findings);
    arena_free(&audit->texts);
}
