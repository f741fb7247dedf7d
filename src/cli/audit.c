/* berth audit */
#include "render/audit/audit.h"
#include "base/nearest.h"
#include "cli/upgrade_source.h"

#include <strings.h>

struct audit_options {
    struct source_options source;
    atom_list checks;
    int min_severity; /* enum severity */
};

static bool add_check(unsigned *checks, const char *name, struct error *err)
{
    struct nearest nearest = {.typed = name};
    AUTO(buffer) known = {0};

    for (enum check check = 0; check < CHECK_COUNT; check++) {
        if (strcasecmp(name, check_name(check)) == 0) {
            *checks |= CHECK_BIT(check);
            return true;
        }
        nearest_offer(&nearest, check_name(check));
        buffer_separate(&known, ", ");
        buffer_add(&known, check_name(check));
    }
    if (nearest.best && *name)
        return error_set(err, "--checks: unknown check \"%.100s\"; did you mean \"%s\"?", name, nearest.best);
    return error_set(err, "--checks: unknown check \"%.100s\"; the checks are %s", name, known.data);
}

static enum exit_status run(void *given, const struct arguments *arguments)
{
    const struct audit_options *options = given;
    bool named = flag_given(arguments, "checks");
    unsigned checks = named ? 0 : EVERY_CHECK;
    struct error err;

    if (named && !options->checks)
        return report_error("--checks: name at least one check");
    EACH (name, options->checks) {
        if (!add_check(&checks, atom_text(name), &err))
            return report_error("%s", err.text);
    }
    AUTO(source) source = {.purpose = "auditing", .kinds = audit_kinds(checks)};
    AUTO(upgrade) upgrade = {0};
    if (checks & CHECK_BIT(CHECK_STUCK_UPGRADE) && !options->source.namespace)
        source_read_upgrade(&source, &upgrade);
    if (!source_load(&source, &options->source, &err))
        return report_error("%s", err.text);

    /* A context's namespace does not narrow an audit, which is of the cluster. */
    struct audit_scope scope = {.checks = checks,
                                .namespace = options->source.namespace ? source.namespace : NULL,
                                .least_grave = (enum severity)options->min_severity,
                                .upgrade = &upgrade};
    if (scope.namespace && !cluster_get(source.setting.cluster, KIND_NAMESPACE, NULL, scope.namespace))
        warnings_add(&source.setting.warnings, "no pod or workload of namespace %s was read",
                     scope.namespace);

    AUTO(audit) audit = audit_run(&source.setting, scope);
    output_audit(&source.setting, options->source.output, &audit, named);
    return audit.findings.count == 0 ? EXIT_YES : EXIT_NO;
}

static const struct flag audit_flags[] = {
    {"checks",
     "Run only these: BudgetNeverAllows, OverlappingBudgets, MissingClaim, NodeLoss, ZoneLoss, "
     "QuorumLoss, OneZone, ToleratesCordon, ShortLease, StuckUpgrade.",
     FLAG_LIST(audit_options, checks), .value_name = "A,B"},
    {"min-severity", "Leave out milder findings.",
     FLAG_CHOICE(audit_options, min_severity, "critical", "warning", "info"), .fallback = "info"},
    {0},
};

static const struct flag_group groups[] = {
    {"Flags", audit_flags, 0},
    SOURCE_GROUPS(audit_options, source, output_flags_with_html),
    {0},
};

const struct command audit_command = {
    .name = "audit",
    .summary = "Find what will block the next drain, upgrade or outage",
    .description =
        "Looks for budgets that refuse every eviction, pods that a drain cannot move, nodes and zones "
        "that the cluster cannot lose, leases too short for an API server outage, and what holds up "
        "an OpenShift upgrade. Each finding comes with its remedy. -n keeps to the objects and workloads of "
        "one namespace.\n\n"
        "It writes nothing to the cluster, and exits 1 if it finds anything.",
    .examples = "# Before an upgrade\n"
                "berth audit\n\n"
                "# Check a chart's budgets before it is installed\n"
                "berth audit -f rendered.yaml --checks BudgetNeverAllows\n\n"
                "# A page to search and share\n"
                "berth audit -f must-gather/ -o html > audit.html",
    .groups = groups,
    .options_size = sizeof(struct audit_options),
    .run = run,
};
