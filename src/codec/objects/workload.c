#include "codec/objects/workload.h"

#include "codec/objects/conditions.h"
#include "codec/objects/meta.h"
#include "codec/objects/pod.h"
#include "codec/objects/selectors.h"
#include "codec/objects/storage.h"

static int32_t field_count(struct doc *parent, const char *name, uint32_t number, int32_t fallback)
{
    return (int32_t)field_integer(parent, name, number, 0, INT32_MAX, fallback);
}

static int32_t decode_job_parallelism(struct doc *spec, struct doc *status)
{
    struct doc *conditions = field_objects(status, "conditions", 1);
    int32_t parallelism = field_count(spec, "parallelism", 1, 1),
            completions = field_count(spec, "completions", 2, -1);
    int32_t succeeded = field_count(status, "succeeded", 5, 0);

    if (field_bool(spec, "suspend", 10) || find_condition(conditions, "Complete", "True") ||
        find_condition(conditions, "Failed", "True"))
        return 0;
    if (completions < 0) /* a work queue, which starts no more pods after the first success */
        return succeeded > 0 ? 0 : parallelism;
    return MIN(parallelism, MAX(completions - succeeded, 0));
}

/* An IntOrString, which protobuf writes as {1: is it a string, 2: number, 3: string}. */
static struct portion decode_portion(struct doc *spec, const char *name, uint32_t number)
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
    if (end == text || end[is_percent] || value < 0 || value > (is_percent ? 100 : INT32_MAX)) {
        doc_fail(spec, name, "\"%.60s\" is neither a number of pods nor a percentage", text);
        value = 0;
    }
    return (struct portion){.is_set = true, .is_percent = is_percent, .number = (int32_t)value};
}

static int32_t decode_max_unavailable(struct doc *strategy, int32_t replicas)
{
    struct doc *rolling = field_object(strategy, "rollingUpdate", 2);
    struct portion unavailable = decode_portion(rolling, "maxUnavailable", 1);
    struct portion surge = decode_portion(rolling, "maxSurge", 2);
    int64_t count = unavailable.is_set ? unavailable.number : 25;

    if (field_atom(strategy, "type", 1) == ATOM("Recreate"))
        return replicas;
    if (unavailable.is_percent || !unavailable.is_set)
        count = count * replicas / 100;
    return (int32_t)(count == 0 && surge.is_set && surge.number == 0 ? 1 : count);
}

static const struct pod *decode_template(struct doc *template, atom namespace)
{
    return decode_pod(template,
                      decode_template_meta(field_object(template, "metadata", 1), KIND_POD, namespace));
}

const struct workload *decode_workload(struct doc *doc, const struct meta *meta, bool with_template)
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
    if (!workload.selector && template && meta->kind != KIND_JOB) /* as older API versions default it */
        workload.selector = selector_from_labels(workload.template->meta->labels);
    if (meta->kind == KIND_DEPLOYMENT)
        workload.max_unavailable =
            decode_max_unavailable(field_object(spec, "strategy", 4), workload.replicas);
    if (meta->kind == KIND_STATEFUL_SET) {
        struct pointers claims = {0};
        DOC_EACH (claim, field_objects(spec, "volumeClaimTemplates", 4))
            pointers_add(&claims, decode_claim_template(claim, meta->namespace));
        workload.claim_templates = pointers_to_list(&claims);
        workload.first_ordinal = field_count(field_object(spec, "ordinals", 11), "start", 1, 0);
    }
    return workload_intern(&workload);
}

const struct service *decode_service(struct doc *doc, const struct meta *meta)
{
    LIST(label) labels = field_labels(field_object(doc, "spec", 2), "selector", 2);

    return service_intern(&(struct service){meta, labels ? selector_from_labels(labels) : NULL});
}

const struct budget *decode_budget(struct doc *doc, const struct meta *meta)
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
    /* `kubectl create --dry-run` prints a status of zeros, which no controller has computed. */
    budget.has_status = field_integer(status, "observedGeneration", 1, 0, INT64_MAX, 0) > 0 ||
                        budget.expected_pods > 0 || budget.disruptions_allowed > 0;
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
