#include "plan/admission/immutable.h"

#include "model/policy.h"
#include "plan/admission/device_claims.h"

static atom immutable_if(bool changed, const char *field)
{
    return changed ? atom_format("%s: field is immutable", field) : NULL;
}

static bool have_same_claim_templates(const struct workload *earlier, const struct workload *manifest)
{
    if (list_count(earlier->claim_templates) != list_count(manifest->claim_templates))
        return false;
    for (size_t i = 0; i < list_count(earlier->claim_templates); i++) {
        struct claim template = *earlier->claim_templates[i];
        template.has_status = manifest->claim_templates[i]->has_status;
        if (claim_intern(&template) != manifest->claim_templates[i])
            return false;
    }
    return true;
}

static atom stateful_set_change(const struct workload *earlier, const struct workload *manifest)
{
    if (!have_same_claim_templates(earlier, manifest))
        return immutable_if(true, "spec.volumeClaimTemplates");
    if (earlier->service_name != manifest->service_name)
        return immutable_if(true, "spec.serviceName");
    return immutable_if(earlier->strategy.parallel != manifest->strategy.parallel,
                        "spec.podManagementPolicy");
}

static atom job_limits_change(const struct job_limits *earlier, const struct job_limits *manifest)
{
    bool keeps_default = manifest->completions < 0 && earlier->completions == 1;
    bool scales = manifest->indexed && manifest->all_at_once;

    if (earlier->indexed != manifest->indexed)
        return immutable_if(true, "spec.completionMode");
    if (earlier->completions != manifest->completions && !keeps_default && !scales)
        return immutable_if(true, "spec.completions");
    if (earlier->backoff_limit_per_index != manifest->backoff_limit_per_index)
        return immutable_if(true, "spec.backoffLimitPerIndex");
    return immutable_if(earlier->on_eviction != manifest->on_eviction, "spec.podFailurePolicy");
}

/* A webhook may have added to the template, so another digest proves nothing. */
static atom job_change(const struct workload *earlier, const struct workload *manifest)
{
    if (!earlier->template || !manifest->template || job_is_hook(manifest))
        return NULL;

    atom refusal = job_limits_change(&earlier->job, &manifest->job);
    if (refusal)
        return refusal;

    struct shape wanted = *manifest->template->shape;
    const struct shape *held = earlier->template->shape;
    if (earlier->job.suspended) { /* then it may still be steered */
        wanted.node_selector = held->node_selector;
        wanted.node_preferences = held->node_preferences;
        wanted.tolerations = held->tolerations;
        wanted.gates = held->gates;
    }
    bool relabelled =
        !earlier->job.suspended && !selector_matches(selector_from_labels(manifest->template->meta->labels),
                                                     earlier->template->meta->labels);
    return immutable_if(relabelled || !shapes_place_alike(held, &wanted), "spec.template");
}

static atom claim_change(const struct cluster *cluster, const struct claim *earlier,
                         const struct claim *manifest)
{
    const struct storage_class *class = cluster_get(cluster, KIND_STORAGE_CLASS, NULL, earlier->class_name);

    if (earlier->access_modes != manifest->access_modes || earlier->block != manifest->block ||
        earlier->selector != manifest->selector ||
        (manifest->has_class && earlier->has_class && earlier->class_name != manifest->class_name) ||
        (manifest->volume_name && earlier->volume_name && earlier->volume_name != manifest->volume_name) ||
        (!earlier->volume_name && earlier->bytes != manifest->bytes))
        return ATOM("spec is immutable after creation, except resources.requests for bound claims");
    if (manifest->bytes < earlier->bytes)
        return ATOM("spec.resources.requests.storage: field can not be less than previous value");
    if (manifest->bytes > earlier->bytes && (class ? !class->expands : !earlier->class_name))
        return ATOM("a claim can be resized only if its storage class allows volume expansion");
    return NULL;
}

static atom storage_class_change(const struct storage_class *earlier, const struct storage_class *manifest)
{
    if (earlier->provisioner != manifest->provisioner)
        return immutable_if(true, "provisioner");
    return immutable_if(earlier->waits_for_consumer != manifest->waits_for_consumer, "volumeBindingMode");
}

static atom priority_class_change(const struct priority_class *earlier, const struct priority_class *manifest)
{
    if (earlier->value != manifest->value)
        return immutable_if(true, "value");
    return immutable_if(earlier->never_preempts != manifest->never_preempts, "preemptionPolicy");
}

static atom selector_change(const struct workload *earlier, const struct workload *manifest)
{
    return immutable_if(earlier->selector != manifest->selector, "spec.selector");
}

atom forbidden_change(const struct cluster *cluster, const void *earlier, const void *manifest)
{
    switch (meta_of(manifest)->kind) {
    case KIND_DEPLOYMENT:
    case KIND_REPLICA_SET:
    case KIND_DAEMON_SET:
        return selector_change(earlier, manifest);
    case KIND_STATEFUL_SET:
        return selector_change(earlier, manifest) ? selector_change(earlier, manifest)
                                                  : stateful_set_change(earlier, manifest);
    case KIND_JOB:
        return job_change(earlier, manifest);
    case KIND_CLAIM:
        return claim_change(cluster, earlier, manifest);
    case KIND_DEVICE_CLAIM:
    case KIND_DEVICE_CLAIM_TEMPLATE:
        return immutable_if(device_specs_differ(earlier, manifest), "spec");
    case KIND_STORAGE_CLASS:
        return storage_class_change(earlier, manifest);
    case KIND_PRIORITY_CLASS:
        return priority_class_change(earlier, manifest);
    case KIND_RUNTIME_CLASS:
        return immutable_if(((const struct runtime_class *)earlier)->handler !=
                                ((const struct runtime_class *)manifest)->handler,
                            "handler");
    default:
        return NULL;
    }
}
