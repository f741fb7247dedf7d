#include "codec/objects/workload.h"

#include "codec/objects/conditions.h"
#include "codec/objects/job_limits.h"
#include "codec/objects/meta.h"
#include "codec/objects/pod.h"
#include "codec/objects/selectors.h"
#include "codec/objects/storage.h"
#include "codec/objects/template_digest.h"

static int32_t field_count(struct doc *parent, const char *name, uint32_t number, int32_t fallback)
{
    return (int32_t)field_integer(parent, name, number, 0, INT32_MAX, fallback);
}

static bool job_has_finished(struct doc *status)
{
    struct doc *conditions = field_objects(status, "conditions", 1);

    return find_condition(conditions, "Complete", "True") || find_condition(conditions, "Failed", "True") ||
           find_condition(conditions, "FailureTarget", "True");
}

static int32_t decode_job_parallelism(struct doc *spec, struct doc *status)
{
    int32_t parallelism = field_count(spec, "parallelism", 1, 1),
            completions = field_count(spec, "completions", 2, -1);
    int32_t succeeded = field_count(status, "succeeded", 5, 0);

    if (field_bool(spec, "suspend", 10) || job_has_finished(status))
        return 0;
    if (completions < 0) /* a work queue, which starts no more pods after the first success */
        return succeeded > 0 ? 0 : parallelism;
    return MIN(parallelism, MAX(completions - succeeded, 0));
}

/* An IntOrString, which protobuf writes as {1: is it a string, 2: number, 3: string}. */
struct portion decode_any_portion(struct doc *spec, const char *name, uint32_t number, long most_percent)
{
    const char *text;
    char *end;

    if (!spec || !field_is_set(spec, name, number))
        return (struct portion){0};
    if (spec->type == DOC_MESSAGE) {
        struct doc *either = field_object(spec, name, number);
        if (!field_bool(either, "type", 1))
            return (struct portion){.is_set = true, .number = field_count(either, "intVal", 2, 0)};
        text = atom_text(field_text(either, "strVal", 3));
    } else {
        text = atom_text(field_text(spec, name, number));
    }
    long value = strtol(text, &end, 10);
    bool is_percent = *end == '%';
    if (end == text || end[is_percent] || value < 0 || value > (is_percent ? most_percent : INT32_MAX)) {
        doc_fail(spec, name, "\"%.60s\" is neither a number of pods nor a percentage", text);
        value = 0;
    }
    return (struct portion){.is_set = true, .is_percent = is_percent, .number = (int32_t)value};
}

static struct portion decode_portion(struct doc *spec, const char *name, uint32_t number)
{
    return decode_any_portion(spec, name, number, 100);
}

static struct portion portion_or(struct portion portion, int32_t number, bool is_percent)
{
    return portion.is_set ? portion
                          : (struct portion){.number = number, .is_set = true, .is_percent = is_percent};
}

/* `other` is the one type besides RollingUpdate. */
static bool is_malformed(struct doc *strategy, atom other, bool has_stray_limits)
{
    atom type = field_atom(strategy, "type", 1);

    return type == other ? has_stray_limits : type && type != ATOM("RollingUpdate");
}

static struct strategy decode_deployment_strategy(struct doc *spec, atom api_version)
{
    struct doc *strategy = field_object(spec, "strategy", 4);
    struct doc *rolling = field_object(strategy, "rollingUpdate", 2);
    bool by_percent = api_version != ATOM("extensions/v1beta1");
    int32_t fallback = by_percent ? 25 : 1;

    return (struct strategy){
        .type = field_atom(strategy, "type", 1) == ATOM("Recreate") ? STRATEGY_RECREATE : STRATEGY_ROLLING,
        .max_unavailable = portion_or(decode_portion(rolling, "maxUnavailable", 1), fallback, by_percent),
        .max_surge = portion_or(decode_any_portion(rolling, "maxSurge", 2, INT32_MAX), fallback, by_percent),
        .paused = field_bool(spec, "paused", 7),
        .malformed = is_malformed(strategy, ATOM("Recreate"), rolling != NULL)};
}

static uint8_t decode_update_type(struct doc *strategy, bool on_delete_by_default)
{
    atom type = field_atom(strategy, "type", 1);

    return (type ? type == ATOM("OnDelete") : on_delete_by_default) ? STRATEGY_ON_DELETE : STRATEGY_ROLLING;
}

static atom decode_annotation(struct doc *object, const char *key)
{
    return doc_atom(doc_get(field_string_map(field_object(object, "metadata", 1), "annotations", 12), key));
}

static void decode_daemon_set(struct workload *set, struct doc *doc, struct doc *spec, atom api_version)
{
    struct doc *strategy = field_object(spec, "updateStrategy", 3), *status = field_object(doc, "status", 3);
    struct doc *rolling = field_object(strategy, "rollingUpdate", 2);

    set->strategy = (struct strategy){
        .type = decode_update_type(strategy, api_version == ATOM("extensions/v1beta1")),
        .max_unavailable = portion_or(decode_portion(rolling, "maxUnavailable", 1), 1, false),
        .max_surge = portion_or(decode_portion(rolling, "maxSurge", 2), 0, false),
        .malformed = is_malformed(strategy, ATOM("OnDelete"), false)};
    set->update_revision = decode_annotation(doc, "deprecated.daemonset.template.generation");
    set->is_updating = field_count(status, "updatedNumberScheduled", 6, 0) <
                       field_count(status, "currentNumberScheduled", 1, 0);
}

/* A claim template takes the place of the pod template's volume of the same name. */
static void drop_shadowed_mounts(struct workload *set, struct doc *spec)
{
    struct doc *pod_spec = field_object(field_object(spec, "template", 3), "spec", 2);
    struct pod template = *set->template;
    struct shape shape = *template.shape;
    AUTO(pointers) shadowed = {0};
    struct pointers kept = {0};

    DOC_EACH (volume, field_objects(pod_spec, "volumes", 1)) {
        struct doc *source = field_object(field_inline(volume, 2), "persistentVolumeClaim", 10);
        EACH (claim, set->claim_templates) {
            if (source && claim->meta->name == field_atom(volume, "name", 1))
                pointers_add(&shadowed, field_atom(source, "claimName", 1));
        }
    }
    EACH (mount, shape.mounts) {
        if (mount->ephemeral_claim || !pointers_has(&shadowed, mount->claim_name))
            pointers_add(&kept, mount);
    }
    shape.mounts = pointers_to_list(&kept);
    template.shape = shape_intern(&shape);
    set->template = pod_intern(&template);
}

static void decode_stateful_set(struct workload *set, struct doc *doc, struct doc *spec, atom api_version)
{
    struct doc *strategy = field_object(spec, "updateStrategy", 7), *status = field_object(doc, "status", 3);
    struct doc *rolling = field_object(strategy, "rollingUpdate", 2);
    struct pointers claims = {0};

    DOC_EACH (claim, field_objects(spec, "volumeClaimTemplates", 4))
        pointers_add(&claims, decode_claim_template(claim, set->meta->namespace));
    set->claim_templates = pointers_to_list(&claims);
    if (set->template && set->claim_templates)
        drop_shadowed_mounts(set, spec);
    set->service_name = field_atom(spec, "serviceName", 5);
    set->first_ordinal = field_count(field_object(spec, "ordinals", 11), "start", 1, 0);
    set->strategy = (struct strategy){
        .type = decode_update_type(strategy, api_version == ATOM("apps/v1beta1")),
        .partition = field_count(rolling, "partition", 1, 0),
        .max_unavailable = portion_or(decode_portion(rolling, "maxUnavailable", 2), 1, false),
        .parallel = field_choice(spec, "podManagementPolicy", 6, CHOICES("OrderedReady", "Parallel"), 0),
        .malformed = is_malformed(strategy, ATOM("OnDelete"), rolling != NULL)};
    set->current_revision = field_atom(status, "currentRevision", 6);
    set->update_revision = field_atom(status, "updateRevision", 7);
    set->is_updating = set->current_revision != set->update_revision;
}

static void decode_job(struct workload *job, struct doc *spec, struct doc *status)
{
    job->job = decode_job_limits(spec, status);
    job->job.finished = job_has_finished(status);
    if (!job->template || !field_is_set(spec, "scheduling", 17))
        return;

    struct pod template = *job->template; /* its controller puts its pods in a group */
    struct shape shape = *template.shape;
    shape.unsupported_field = ATOM("a group that its Job has yet to make");
    template.shape = shape_intern(&shape);
    job->template = pod_intern(&template);
}

static const struct pod *decode_template(struct doc *template, atom namespace)
{
    return decode_pod(template,
                      decode_template_meta(field_object(template, "metadata", 1), KIND_POD, namespace));
}

const struct workload *decode_workload(struct doc *doc, const struct meta *meta, bool with_template,
                                       bool abridged)
{
    struct doc *spec = field_object(doc, "spec", 2);
    struct workload workload = {.meta = meta};
    uint32_t selector_number = 2, template_number = 3;

    if (meta->kind == KIND_DAEMON_SET) {
        selector_number = 1;
        template_number = 2;
    } else if (meta->kind == KIND_JOB) {
        selector_number = 4;
        template_number = 6;
        workload.replicas = decode_job_parallelism(spec, field_object(doc, "status", 3));
    } else {
        workload.replicas = field_count(spec, "replicas", 1, 1);
    }

    if (meta->kind != KIND_REPLICATION_CONTROLLER) {
        workload.selector = decode_selector(field_object(spec, "selector", selector_number));
    } else {
        LIST(label) labels = field_labels(spec, "selector", selector_number);
        workload.selector = labels ? selector_from_labels(labels) : NULL;
    }
    if (!with_template)
        return workload_intern(&workload);

    struct doc *template = field_object(spec, "template", template_number);
    workload.template = template ? decode_template(template, meta->namespace) : NULL;
    workload.lacks_selector = !workload.selector && template && meta->kind != KIND_JOB;
    if (workload.lacks_selector) /* as older API versions default it */
        workload.selector = selector_from_labels(workload.template->meta->labels);
    if (template) {
        workload.digest =
            abridged ? decode_annotation(doc, ANNOTATION_TEMPLATE_DIGEST) : template_digest(template);
        workload.restarted_at = decode_annotation(template, ANNOTATION_RESTARTED_AT);
    }

    atom api_version = atom_from(doc_get_text(doc, "apiVersion"));
    workload.names_replicas =
        meta->kind != KIND_DAEMON_SET && meta->kind != KIND_JOB && field_is_set(spec, "replicas", 1);
    if (meta->kind == KIND_DEPLOYMENT)
        workload.strategy = decode_deployment_strategy(spec, api_version);
    else if (meta->kind == KIND_STATEFUL_SET)
        decode_stateful_set(&workload, doc, spec, api_version);
    else if (meta->kind == KIND_DAEMON_SET)
        decode_daemon_set(&workload, doc, spec, api_version);
    else if (meta->kind == KIND_JOB)
        decode_job(&workload, spec, field_object(doc, "status", 3));
    return workload_intern(&workload);
}

static const struct replica_scaler *with_target(struct replica_scaler scaler, struct doc *spec)
{
    struct doc *target = field_object(spec, "scaleTargetRef", 1);
    const char *kind = field_text(target, "kind", 1), *api_version = field_text(target, "apiVersion", 3);

    kind = kind ? kind : "Deployment";
    api_version = api_version ? api_version : strcmp(kind, "ReplicationController") == 0 ? "v1" : "apps/v1";
    scaler.target_kind = kind_find(api_version, kind);
    if (scaler.target_kind >= KIND_REPLICATION_CONTROLLER && scaler.target_kind <= KIND_DEPLOYMENT)
        scaler.target_name = field_atom(target, "name", 2);
    return replica_scaler_intern(&scaler);
}

const struct replica_scaler *decode_pod_autoscaler(struct doc *doc, const struct meta *meta)
{
    struct doc *spec = field_object(doc, "spec", 2);

    return with_target(
        (struct replica_scaler){.meta = meta,
                                .min_replicas = field_count(spec, "minReplicas", 2, 1),
                                .max_replicas = field_count(spec, "maxReplicas", 3, INT32_MAX)},
        spec);
}

const struct replica_scaler *decode_scaled_object(struct doc *doc, const struct meta *meta)
{
    struct doc *spec = field_object(doc, "spec", 0);
    struct replica_scaler scaler = {.meta = meta,
                                    .min_replicas = field_count(spec, "minReplicaCount", 0, 0),
                                    .max_replicas = field_count(spec, "maxReplicaCount", 0, 100),
                                    .wakes_from_zero = field_count(spec, "idleReplicaCount", 0, -1) < 0};
    atom paused_at = decode_annotation(doc, "autoscaling.keda.sh/paused-replicas");

    if (paused_at) {
        long count = strtol(paused_at, NULL, 10);
        scaler.min_replicas = scaler.max_replicas = (int32_t)MAX(0, MIN(count, INT32_MAX));
        scaler.wakes_from_zero = true;
    }
    return with_target(scaler, spec);
}

const struct service *decode_service(struct doc *doc, const struct meta *meta)
{
    LIST(label) labels = field_labels(field_object(doc, "spec", 2), "selector", 2);

    return service_intern(&(struct service){meta, labels ? selector_from_labels(labels) : NULL});
}

static atom decode_sync_failure(struct doc *status)
{
    struct doc *condition =
        find_condition(field_objects(status, "conditions", 7), "DisruptionAllowed", "False");

    if (field_atom(condition, "reason", 5) != ATOM("SyncFailed"))
        return NULL;
    atom message = field_atom(condition, "message", 6);
    return message ? message : ATOM("its status says SyncFailed");
}

const struct budget *decode_budget(struct doc *doc, const struct meta *meta, const char *api_version)
{
    struct doc *spec = field_object(doc, "spec", 2), *status = field_object(doc, "status", 3);
    const char *const *policies = CHOICES("IfHealthyBudget", "AlwaysAllow");
    struct pointers disrupted = {0};

    EACH (name, field_keys(status, "disruptedPods", 2))
        pointers_add(&disrupted, name);
    VEC_SORT(disrupted, atoms_compare);
    struct budget budget = {
        .meta = meta,
        .min_available = decode_portion(spec, "minAvailable", 1),
        .selector = decode_selector(field_object(spec, "selector", 2)),
        .max_unavailable = decode_portion(spec, "maxUnavailable", 3),
        .always_allow = field_choice(spec, "unhealthyPodEvictionPolicy", 4, policies, 0),
        .disrupted_pods = pointers_to_list(&disrupted),
        .disruptions_allowed = field_count(status, "disruptionsAllowed", 3, 0),
        .current_healthy = field_count(status, "currentHealthy", 4, 0),
        .desired_healthy = field_count(status, "desiredHealthy", 5, 0),
        .expected_pods = field_count(status, "expectedPods", 6, 0),
    };
    int64_t observed = field_integer(status, "observedGeneration", 1, 0, INT64_MAX, 0);

    if (budget.selector && !budget.selector->requirements && atom_from(api_version) == ATOM("policy/v1beta1"))
        budget.selector = NULL; /* there an empty selector selects nothing */
    budget.sync_failure = decode_sync_failure(status);
    budget.stale = observed > 0 && observed < field_integer(field_object(doc, "metadata", 1), "generation", 7,
                                                            0, INT64_MAX, 0);
    /* `kubectl create --dry-run` prints a status of zeros, which no controller has computed. */
    budget.has_status =
        budget.sync_failure ||
        (!budget.stale && (observed > 0 || budget.expected_pods > 0 || budget.disruptions_allowed > 0));
    return budget_intern(&budget);
}

const struct budget *decode_budget_stand_in(struct doc *doc, const struct meta *meta, atom why)
{
    struct document *document = doc->document;
    const struct error first = document->error;
    struct budget budget = {.meta = meta, .unreadable = why, .has_status = true};

    document->failed = false;
    budget.selector = decode_selector(field_object(field_object(doc, "spec", 2), "selector", 2));
    if (document->failed)
        budget.selector = selector_from_labels(NULL);
    document->failed = true;
    document->error = first;
    return budget_intern(&budget);
}

const struct priority_class *decode_priority_class(struct doc *doc, const struct meta *meta)
{
    return priority_class_intern(&(struct priority_class){
        .meta = meta,
        .value = (int32_t)field_integer(doc, "value", 2, INT32_MIN, INT32_MAX, 0),
        .is_default = field_bool(doc, "globalDefault", 3),
        .never_preempts =
            field_choice(doc, "preemptionPolicy", 5, CHOICES("PreemptLowerPriority", "Never"), 0)});
}

const struct lease *decode_lease(struct doc *doc, const struct meta *meta)
{
    struct doc *spec = field_object(doc, "spec", 2);

    return lease_intern(&(struct lease){.meta = meta,
                                        .holder = field_atom(spec, "holderIdentity", 1),
                                        .duration_s = field_count(spec, "leaseDurationSeconds", 2, 0)});
}
