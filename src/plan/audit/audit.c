#include "plan/audit/audit.h"

#include "engine/owners.h"
#include "plan/audit/budgets.h"
#include "plan/audit/leases.h"
#include "plan/audit/loss.h"
#include "plan/audit/one_zone.h"
#include "plan/audit/pods.h"
#include "plan/prepare.h"
#include "plan/replacement.h"

#define PODS KIND_BIT(KIND_POD)
#define PODS_AND_NODES (PODS | KIND_BIT(KIND_NODE))
#define VOLUMES (KIND_BIT(KIND_CLAIM) | KIND_BIT(KIND_VOLUME))

static void check_upgrade(const struct auditor *auditor)
{
    if (auditor->scope.namespace)
        return;

    AUTO(stalls) stalls = stalls_find(auditor->scope.upgrade, auditor->cluster, &auditor->setting->warnings);
    if (stalls.is_incomplete)
        auditor->audit->incomplete |= CHECK_BIT(auditor->check);
    VEC_EACH (stall, stalls.found)
        auditor_report(auditor, (struct finding){.severity = stall->severity,
                                                 .kind = stall->kind,
                                                 .name = stall->name,
                                                 .detail = stall->detail,
                                                 .advice = stall->advice});
}

static const struct {
    const char *name;
    void (*run)(const struct auditor *auditor);
    uint64_t needs; /* without all of these it would report what is not so */
    uint64_t uses;  /* without all of these it may miss something */
} checks_table[CHECK_COUNT] = {
    [CHECK_STUCK_UPGRADE] = {"StuckUpgrade", check_upgrade, 0, 0},
    [CHECK_BUDGET_NEVER_ALLOWS] = {"BudgetNeverAllows", check_budgets_allow, 0, PODS | KIND_BIT(KIND_BUDGET)},
    [CHECK_OVERLAPPING_BUDGETS] = {"OverlappingBudgets", check_budgets_overlap, 0,
                                   PODS | KIND_BIT(KIND_BUDGET)},
    [CHECK_MISSING_CLAIM] = {"MissingClaim", check_claims, KIND_BIT(KIND_CLAIM), PODS},
    [CHECK_NODE_LOSS] = {"NodeLoss", check_node_loss, PODS_AND_NODES, VOLUMES},
    [CHECK_ZONE_LOSS] = {"ZoneLoss", check_zone_loss, PODS_AND_NODES, VOLUMES},
    [CHECK_QUORUM_LOSS] = {"QuorumLoss", check_quorum_loss, PODS_AND_NODES, VOLUMES},
    [CHECK_ONE_ZONE] = {"OneZone", check_one_zone, PODS_AND_NODES, VOLUMES},
    [CHECK_TOLERATES_CORDON] = {"ToleratesCordon", check_cordon, 0, PODS},
    [CHECK_SHORT_LEASE] = {"ShortLease", check_leases, 0, KIND_BIT(KIND_LEASE)},
};

const char *check_name(enum check check)
{
    return checks_table[check].name;
}

/* Those of devices and gangs matter to the checks that place pods, and only if some pod has a use for them.
 */
static uint64_t kinds_used(const struct auditor *auditor)
{
    uint64_t uses = checks_table[auditor->check].uses;

    for (size_t i = 0; uses & VOLUMES && auditor->setting->unknown_kinds && i < auditor->pods.count; i++)
        uses |= replacement_special_kinds(auditor->pods.items[i]);
    return uses;
}

static void run_check(const struct auditor *auditor)
{
    struct setting *setting = auditor->setting;
    uint64_t needs = checks_table[auditor->check].needs;
    uint64_t unknown = setting->unknown_kinds & (needs | kinds_used(auditor));
    AUTO(buffer) names = {0};

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (unknown & KIND_BIT(kind)) {
            buffer_separate(&names, ", ");
            buffer_add(&names, kind_title(kind));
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

static bool wants_pods(const struct cluster *cluster, const struct workload *workload)
{
    return workload->template && !workload->meta->deletion_s && !controller_of(cluster, workload) &&
           (workload->replicas > 0 || workload->meta->kind == KIND_DAEMON_SET);
}

static void find_podless(struct auditor *auditor)
{
    AUTO(map) with_pods = {0};

    VEC_EACH (pod, auditor->pods) {
        const struct workload *workload = workload_of(auditor->cluster, *pod);
        if (workload)
            map_put(&with_pods, workload, NULL, workload);
    }
    for (enum kind kind = KIND_REPLICATION_CONTROLLER; kind <= KIND_JOB; kind++) {
        AUTO(pointers) workloads = {0};
        cluster_list(auditor->cluster, kind, &workloads);
        VEC_EACH (workload, workloads) {
            if (!map_get(&with_pods, *workload, NULL) && wants_pods(auditor->cluster, *workload))
                pointers_add(&auditor->podless, *workload);
        }
    }
}

struct audit audit_run(struct setting *setting, struct audit_scope scope)
{
    struct audit audit = {0};
    struct auditor auditor = {
        .setting = setting, .cluster = setting->cluster, .audit = &audit, .scope = scope};

    MAP_EACH (entry, setting->cluster->objects[KIND_POD]) {
        if (!pod_is_finished(entry->value))
            pointers_add(&auditor.pods, entry->value);
    }
    VEC_SORT(auditor.pods, objects_compare);
    find_podless(&auditor);
    for (auditor.check = 0; auditor.check < CHECK_COUNT; auditor.check++) {
        auditor.check_name = check_name(auditor.check);
        if (scope.checks & CHECK_BIT(auditor.check))
            run_check(&auditor);
    }
    pointers_free(&auditor.pods);
    pointers_free(&auditor.podless);
    return audit;
}

uint64_t audit_kinds(unsigned checks)
{
    return checks & CHECK_BIT(CHECK_SHORT_LEASE) ? EVERY_KIND : EXPANSION_KINDS;
}
