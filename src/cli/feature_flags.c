#include "cli/feature_flags.h"

#include "base/buffer.h"

#include <fnmatch.h>

/* Of the gates that berth does not follow: whether kube-scheduler may then place pods differently. */
static bool gate_changes_decisions(const char *name, bool enabled)
{
    const char *always_on =
        "@(AllBeta|CSIMigrationPortworx|InPlacePod?(LevelResources)VerticalScaling|"
        "@(MatchLabelKeys|MinDomains|NodeInclusionPolicy)InPodTopologySpread|PodLevelResources|"
        "SidecarContainers|TaintTolerationComparisonOperators|VolumeAttributesClass)";
    const char *missing =
        "@(AllAlpha|AllBeta|DRA!(ResourceClaim*)|GangScheduling|GenericWorkload|*WorkloadScheduling|"
        "InPlacePodVerticalScalingSchedulerPreemption|VolumeCapacityPriority|WorkloadAwarePreemption)";

    return fnmatch(enabled ? missing : always_on, name, FNM_EXTMATCH) == 0;
}

static bool switch_gates(atom_list settings, struct features *features, struct warnings *warnings,
                         struct error *err)
{
    AUTO(buffer) telling = {0};
    AUTO(buffer) idle = {0};

    EACH (setting, settings) {
        const char *start = setting + strspn(setting, " ");
        const char *text = text_starts_with(start, "kube:") ? start + strlen("kube:") : start;
        const char *equals = strchr(text, '=');
        bool enabled;
        if (!equals || equals == text || !flag_parse_bool(equals + 1, &enabled))
            return error_set(err, "--feature-gates=%.100s: expected GATE=true or GATE=false", setting);
        atom name = atom_from_bytes(text, (size_t)(equals - text));
        if (features_switch(features, name, enabled))
            continue;
        struct buffer *list = gate_changes_decisions(name, enabled) ? &telling : &idle;
        buffer_separate(list, ", ");
        buffer_add(list, text);
    }
    if (telling.length > 0)
        warnings_add(warnings, "--feature-gates: decisions may differ from kube-scheduler's with %s",
                     telling.data);
    if (idle.length > 0)
        warnings_add(warnings, "--feature-gates: berth acts the same without %s", idle.data);
    return true;
}

bool feature_flags_choose(const struct feature_flags *flags, struct features *features,
                          struct warnings *warnings, struct error *err)
{
    if (flags->version && !(features->chosen_release = release_parse(flags->version)))
        return error_set(err, "--kubernetes-version=%.100s: expected a release such as 1.%d", flags->version,
                         RELEASE_DEFAULT);
    if (flags->version && features_caveat(features))
        warnings_add(warnings, "%s", features_caveat(features));
    return switch_gates(flags->gates, features, warnings, err);
}
