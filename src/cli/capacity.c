/* berth capacity */
#include "render/capacity/capacity.h"
#include "cli/named_object.h"
#include "plan/lookup.h"

struct capacity_flags {
    struct source_options source;
    const char *by;
    bool with_missing, delete_empty_dir_data;
};

static enum exit_status run(void *context, const struct arguments *arguments)
{
    const struct capacity_flags *flags = context;
    AUTO(source) source = {.purpose = "measuring capacity", .kinds = EXPANSION_KINDS};
    AUTO(named_object) subject = {.text = arguments->positional.count > 0 ? arguments->positional.items[0]
                                                                          : NULL};
    AUTO(retained) by = retain(atom_from(flags->by));
    AUTO(retained) workload = {0};
    AUTO(capacity) capacity = {0};
    struct error err;

    if (!by.value)
        return report_error("--by: name a label");
    named_object_prepare(&subject, &source);
    if (!source_load(&source, &flags->source, &err))
        return report_error("%s", err.text);

    const void *found = subject.text ? named_object_find(&subject, &err) : NULL;
    workload = retain(found ? lookup_scalable(source.setting.cluster, found, &err) : NULL);
    if (subject.text && !workload.value)
        return source_report_error(&source, &err);

    struct capacity_options options = {.by = by.value,
                                       .workload = workload.value,
                                       .with_missing = flags->with_missing,
                                       .spare = {(uint64_t)flags->source.seed, flags->delete_empty_dir_data}};
    if (!capacity_measure(&source.setting, options, &capacity, &err))
        return source_report_error(&source, &err);
    if (capacity.missing > 0)
        warnings_add(
            &source.setting.warnings,
            "workloads lack %zu pod%s, whose room counts as free; --with-missing-pods places them first",
            capacity.missing, plural(capacity.missing));
    output_capacity(&source.setting, flags->source.output, &capacity);
    return workload.value && capacity.more.count == 0 ? EXIT_NO : EXIT_YES;
}

static const struct flag own_flags[] = {
    {"by", "Group the nodes by this label, or by zone or pool.", FLAG_STRING(capacity_flags, by),
     .fallback = "topology.kubernetes.io/zone", .value_name = "LABEL"},
    {"with-missing-pods", "First place the pods that workloads still lack, as simulate does.",
     FLAG_BOOL(capacity_flags, with_missing)},
    {"delete-emptydir-data", "A node may be spare although its pods would lose their emptyDir volumes.",
     FLAG_BOOL(capacity_flags, delete_empty_dir_data)},
    {0},
};

static const struct flag_group groups[] = {
    {"Flags", own_flags, 0}, SOURCE_GROUPS(capacity_flags, source, output_flags_with_html), {0}};

const struct command capacity_command = {
    .name = "capacity",
    .operands = "[KIND/NAME]",
    .summary = "Show what is free, which nodes are spare, and how many more pods fit",
    .description =
        "Adds up the free room by zone or by any label, with the largest pod that still fits one node, and "
        "finds nodes that could be drained together and stay away. For a workload, it counts how many more "
        "pods would be admitted and placed without preempting, and says what runs out first. Pending pods "
        "take their room first. Nothing is written to a cluster.\n\n"
        "The exit status is 1 if a workload is named and no more of its pods fit.",
    .examples = "# What is free, and which nodes could go?\n"
                "berth capacity\n"
                "berth capacity --by pool\n"
                "\n"
                "# How far can it scale?\n"
                "berth capacity deploy/web -n shop",
    .groups = groups,
    .most_operands = 1,
    .options_size = sizeof(struct capacity_flags),
    .run = run,
};
