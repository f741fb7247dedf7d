#include "cli/rebalance/flags.h"

#include "codec/config/config.h"

#include <strings.h>

#define REASONS "Taint, NodeAffinity, PodAffinity, TopologySpread, MakeRoom, Utilization"

static const struct flag what_flags[] = {
    {"plan", "Only print the moves.", FLAG_BOOL(rebalance_flags, plan)},
    {"reasons", "Move pods only for these: " REASONS ".", FLAG_LIST(rebalance_flags, reasons),
     .value_name = "A,B"},
    {"preferences",
     "Also mend ScheduleAnyway spreading, preferred node affinity and PreferNoSchedule taints.",
     FLAG_BOOL(rebalance_flags, preferences)},
    {"delete-emptydir-data", "Move pods with emptyDir or hostPath volumes, whose data stays behind.",
     FLAG_BOOL(rebalance_flags, delete_empty_dir_data)},
    {"policy-config-file", "A DeschedulerPolicy, which then says what to mend and which pods to protect.",
     FLAG_STRING(rebalance_flags, policy_file), .value_name = "FILE"},
    {"make-room", "Move pods so that pending ones fit. It is on unless there is a policy file.",
     FLAG_BOOL(rebalance_flags, make_room)},
    {0},
};

static const struct flag how_flags[] = {
    {"max-moves", "Move at most this many pods in a run; negative for no limit.",
     FLAG_INTEGER(rebalance_flags, most_moves, -1, INT32_MAX), .fallback = "-1"},
    {"wave-size", "Move at most this many pods at once.", FLAG_INTEGER(rebalance_flags, wave_size, 1, 500),
     .fallback = "50"},
    {"wave-timeout", "Give up on a wave whose replacements are not Ready after this long; 0 never does.",
     FLAG_DURATION(rebalance_flags, wave_timeout_ms), .fallback = "10m"},
    {"surge", "Start an extra replica first, for a Deployment that cannot spare one.",
     FLAG_BOOL(rebalance_flags, surge)},
    {"scheduler", "Which one places the pods: only berth keeps to a plan. auto goes by its Lease.",
     FLAG_CHOICE(rebalance_flags, scheduler, "auto", "berth", "kube-scheduler")},
    {0},
};

static const struct flag controller_flags[] = {
    {"interval", "Keep running, with this long between runs; 0 runs once.",
     FLAG_DURATION(rebalance_flags, interval_ms)},
    {"descheduling-interval", NULL, FLAG_DURATION(rebalance_flags, interval_ms)},
    {"address", "With --interval, serve /metrics, /livez and /readyz here, over plain HTTP.",
     FLAG_STRING(rebalance_flags, address), .value_name = "[IP]:PORT"},
    LEASE_FLAGS(rebalance_flags, lease, "berth-rebalancer"),
    {"leader-elect-resource-namespace", "The lease's namespace.",
     FLAG_STRING(rebalance_flags, lease.namespace), .fallback = "kube-system", .value_name = "NAME"},
    VERBOSITY_FLAG(rebalance_flags, log, "With 2, log the runs that move nothing too."),
    LOG_FORMAT_FLAG(rebalance_flags, log, "The format of the log."),
    {0},
};

const struct flag_group rebalance_flag_groups[] = {
    {"What to mend", what_flags, 0},
    {"Moving", how_flags, 0},
    {"Running", controller_flags, 0},
    LOGGING_SOURCE_GROUPS(rebalance_flags, source, output_flags_with_html),
    KUBECTL_LOG_GROUP,
    {0}};

static const struct rebalance_policy *own_policy(const struct rebalance_flags *flags)
{
    struct rebalance_policy empty = *rebalance_policy_empty();

    empty.protections =
        protections_intern(&(struct protections){.moves_local_storage = flags->delete_empty_dir_data});

    const struct rebalance_policy *policy = rebalance_policy_intern(&empty);
    for (enum rebalance_goal goal = 0; goal < GOAL_NO_DUPLICATES; goal++) {
        if (goal != GOAL_ROOM && (flags->preferences || !goal_is_preference(goal)))
            policy = rebalance_policy_with(policy, goal);
    }
    return policy;
}

static bool keep_to_reasons(struct rebalance_policy *policy, atom_list reasons, struct error *err)
{
    bool wanted[GOAL_COUNT] = {0};
    struct pointers kept = {0};

    if (!reasons)
        return error_set(err, "--reasons: name at least one of " REASONS);
    EACH (reason, reasons) {
        bool known = false;

        for (enum rebalance_goal goal = 0; goal < GOAL_COUNT; goal++) {
            if (strcasecmp(atom_text(reason), goal_reason(goal)) == 0)
                known = wanted[goal] = true;
        }
        if (!known)
            return error_set(err, "--reasons: \"%.100s\" is not one of " REASONS, atom_text(reason));
    }
    EACH (mandate, policy->mandates) {
        if (wanted[mandate->goal])
            pointers_add(&kept, mandate);
    }
    policy->mandates = pointers_to_list(&kept);
    return true;
}

const struct rebalance_policy *rebalance_policy_from(const struct rebalance_flags *flags,
                                                     const struct arguments *arguments, struct error *err)
{
    if (flags->policy_file && (flags->preferences || flags->delete_empty_dir_data)) {
        error_set(err, "--%s is for a rebalance without --policy-config-file; say it in the policy",
                  flags->preferences ? "preferences" : "delete-emptydir-data");
        return NULL;
    }

    const struct rebalance_policy *base =
        flags->policy_file ? descheduler_policy_load(flags->policy_file, err) : own_policy(flags);
    if (!base)
        return NULL;

    bool makes_room = flag_given(arguments, "make-room") ? flags->make_room : !flags->policy_file;
    struct rebalance_policy policy = *(makes_room ? rebalance_policy_with(base, GOAL_ROOM) : base);
    if (flags->most_moves >= 0)
        policy.most_in_all = MIN(policy.most_in_all, (int32_t)flags->most_moves);
    if (flag_given(arguments, "reasons") && !keep_to_reasons(&policy, flags->reasons, err))
        return NULL;
    return rebalance_policy_intern(&policy);
}
