#include "plan/admission/validation.h"

#include "base/map.h"
#include "cel/cel.h"
#include "model/device_claim.h"

#include <ctype.h>

enum alphabet { LOWER_CASE, ANY_CASE };
enum { LABEL_BYTES = 63, SUBDOMAIN_BYTES = 253, REVISION_SUFFIX_BYTES = 11 };

static bool is_in(enum alphabet alphabet, char c)
{
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' ||
           (alphabet == ANY_CASE && ((c >= 'A' && c <= 'Z') || c == '_' || c == '.'));
}

static bool is_word(const char *text, size_t length, enum alphabet alphabet)
{
    for (size_t i = 0; i < length; i++) {
        if (!is_in(alphabet, text[i]))
            return false;
    }
    return length > 0 && isalnum((unsigned char)text[0]) && isalnum((unsigned char)text[length - 1]);
}

static bool is_short_word(const char *text, enum alphabet alphabet)
{
    return strlen(text) <= LABEL_BYTES && is_word(text, strlen(text), alphabet);
}

static bool is_subdomain(const char *text, size_t length)
{
    for (size_t at = 0; at <= length;) {
        size_t part = MIN(strcspn(text + at, "."), length - at);
        if (!is_word(text + at, part, LOWER_CASE))
            return false;
        at += part + 1;
    }
    return length <= SUBDOMAIN_BYTES;
}

static atom invalid(const char *field, const char *value, const char *rule)
{
    return atom_format("%s: Invalid value: \"%.300s\": %s", field, atom_text(value), rule);
}

static atom invalid_dns_label(const char *field, atom name)
{
    return is_short_word(atom_text(name), LOWER_CASE)
               ? NULL
               : invalid(field, name,
                         "must be at most 63 lower-case letters, digits or '-', with no '-' at either end");
}

static atom invalid_name(const struct meta *meta)
{
    const char *field = "metadata.name", *name = atom_text(meta->name);
    enum kind kind = meta->kind;

    if (kind == KIND_SERVICE && isdigit((unsigned char)*name))
        return invalid(field, name, "must start with a letter");
    if (kind == KIND_STATEFUL_SET && strlen(name) > LABEL_BYTES - REVISION_SUFFIX_BYTES)
        return invalid(field, name, "must be at most 52 characters, or its pods' revision label is refused");
    if (kind == KIND_JOB && strlen(name) > LABEL_BYTES)
        return invalid(field, name, "must be at most 63 characters");
    if (kind == KIND_NAMESPACE || kind == KIND_SERVICE || kind == KIND_STATEFUL_SET)
        return invalid_dns_label(field, name);
    if (kind == KIND_BUDGET || kind == KIND_CSI_DRIVER || is_subdomain(name, strlen(name)))
        return NULL;
    return invalid(field, name,
                   "must be at most 253 lower-case letters, digits, '-' or '.', with neither sign at an end");
}

static atom invalid_labels(const char *field, LIST(label) labels)
{
    EACH (label, labels) {
        const char *key = atom_text(label->key), *slash = strchr(key, '/');
        bool is_key = is_short_word(slash ? slash + 1 : key, ANY_CASE) &&
                      (!slash || is_subdomain(key, (size_t)(slash - key)));
        if (!is_key || (label->value && !is_short_word(label->value, ANY_CASE)))
            return invalid(field, is_key ? label->value : key,
                           "must be at most 63 letters, digits, '-', '_' or '.', with no sign at either end");
    }
    return NULL;
}

static bool is_never_overcommitted(atom resource)
{
    return resource_is_extended(resource) || resource_is_huge_pages(resource);
}

static atom invalid_requests(const char *whose, LIST(resource) requests, LIST(resource) limits)
{
    EACH (request, requests) {
        const struct resource *limit = resources_find(limits, request->name);
        bool is_exact = limit && is_never_overcommitted(request->name);
        if (limit && (is_exact ? request->amount != limit->amount : request->amount > limit->amount))
            return invalid(atom_format("%s: resources.requests", whose),
                           amount_text(request->name, request->amount).text,
                           atom_format("must be %s %s limit of %s",
                                       is_exact ? "equal to" : "less than or equal to",
                                       atom_text(limit->name), amount_text(limit->name, limit->amount).text));
    }
    return NULL;
}

atom invalid_resources(const struct pod_spec *spec)
{
    atom why = invalid_requests("spec", spec->requests, spec->limits);

    EACH (container, spec->containers) {
        if (!why && invalid_requests("", container->requests, container->limits))
            why = invalid_requests(atom_format("container %s", atom_text(container->name)),
                                   container->requests, container->limits);
    }
    return why;
}

static atom invalid_containers(const struct pod_spec *spec)
{
    AUTO(map) names = {0};

    EACH (container, spec->containers) {
        atom why = container->name ? invalid_dns_label("container name", container->name) : NULL;
        if (why)
            return why;
        if (container->name && map_add(&names, container->name, NULL, 1) > 1)
            return atom_format("container name: Duplicate value: \"%s\"", container->name);
    }
    return invalid_resources(spec);
}

static atom invalid_workload(const struct workload *workload)
{
    const struct pod *template = workload->template;

    if (!template || !template->shape->spec)
        return NULL;
    if (workload->selector && !selector_matches(workload->selector, template->meta->labels))
        return ATOM("spec.template.metadata.labels: `selector` does not match template `labels`");

    atom why = invalid_labels("spec.template.metadata.labels", template->meta->labels);
    return why ? why : invalid_containers(template->shape->spec);
}

atom invalid_object(const void *object)
{
    const struct meta *meta = meta_of(object);
    atom why = invalid_name(meta);

    if (!why && meta->namespace)
        why = invalid_dns_label("metadata.namespace", meta->namespace);
    why = why ? why : invalid_labels("metadata.labels", meta->labels);
    if (!why && meta->kind == KIND_POD)
        return invalid_containers(((const struct pod *)object)->shape->spec);
    if (!why && meta->kind >= KIND_REPLICATION_CONTROLLER && meta->kind <= KIND_JOB)
        return invalid_workload(object);
    return why;
}

static atom incomplete_spec(const struct pod_spec *spec)
{
    bool has_main = false;

    EACH (container, spec->containers) {
        has_main |= container->role == CONTAINER_MAIN;
        if (!container->name || !container->image)
            return atom_format("container %s: Required value", container->name ? "image" : "name");
        EACH (request, container->requests) {
            if (is_never_overcommitted(request->name) && !resources_find(container->limits, request->name))
                return atom_format("container %s: resources.limits: Required value: %s needs a limit",
                                   container->name, request->name);
        }
    }
    return has_main ? NULL : ATOM("containers: Required value");
}

static atom invalid_claim_entries(const struct shape *shape)
{
    AUTO(map) names = {0};

    EACH (entry, shape->device_claims) {
        atom why = invalid_dns_label("resourceClaims: name", entry->name);
        if (why)
            return why;
        if (map_add(&names, entry->name, NULL, 1) > 1)
            return atom_format("resourceClaims: Duplicate value: \"%s\"", entry->name);
        if (!entry->claim_name == !entry->template_name)
            return invalid("resourceClaims", entry->name,
                           "must have one of resourceClaimName and resourceClaimTemplateName");
    }
    EACH (container, shape->spec->containers) {
        for (size_t i = 0; i < list_count(container->claims); i++) {
            if (!map_count_of(&names, container->claims[i], NULL))
                return atom_format(
                    "container %s: resources.claims: Not found: \"%s\" is not in resourceClaims",
                    container->name, atom_text(container->claims[i]));
        }
    }
    return NULL;
}

static atom incomplete_pod(const struct pod *pod)
{
    atom why = incomplete_spec(pod->shape->spec);

    return why ? why : invalid_claim_entries(pod->shape);
}

static atom invalid_selectors(atom_list expressions)
{
    for (size_t i = 0; i < list_count(expressions); i++) {
        struct error err;
        if (expressions[i] == SELECTOR_WITH_NUL) /* the server may well take it */
            continue;
        struct cel_selector *selector = cel_compile(atom_text(expressions[i]), &err);
        if (!selector)
            return atom_format("selector #%zu: %s", i, err.text);
        cel_selector_free(selector);
    }
    return NULL;
}

/* Adds the names by which a constraint may refer to it. */
static atom invalid_device_request(const struct device_request *request, struct map *names)
{
    atom why = invalid_dns_label("request name", request->name);

    if (why)
        return why;
    if (map_add(names, request->name, NULL, 1) > 1)
        return atom_format("request name: Duplicate value: \"%s\"", request->name);
    EACH (alternative, request->alternatives) {
        if (alternative->name != request->name && map_add(names, alternative->name, NULL, 1) > 1)
            return atom_format("request name: Duplicate value: \"%s\"", alternative->name);
        why = invalid_selectors(alternative->selectors);
        if (why)
            return atom_format("request %s: %s", alternative->name, why);
    }
    return NULL;
}

static atom unknown_request(const char *field, atom_list requests, const struct map *names)
{
    for (size_t i = 0; i < list_count(requests); i++) {
        if (!map_count_of(names, requests[i], NULL))
            return invalid(field, requests[i], "must name a request of the claim");
    }
    return NULL;
}

static atom invalid_claim_spec(const struct device_claim_spec *spec)
{
    AUTO(map) names = {0};
    atom why = NULL;

    EACH (request, spec->requests)
        why = why ? why : invalid_device_request(request, &names);
    EACH (constraint, spec->constraints) {
        if (!why && constraint->attribute && !strchr(constraint->attribute, '/'))
            why = invalid("constraints", constraint->attribute, "the attribute must include its domain");
        why = why ? why : unknown_request("constraints", constraint->requests, &names);
    }
    EACH (config, spec->configs)
        why = why ? why : unknown_request("config", config->requests, &names);
    return why;
}

static atom invalid_strategy(enum kind kind, const struct strategy *strategy)
{
    const char *field = kind == KIND_DEPLOYMENT ? "spec.strategy" : "spec.updateStrategy";
    bool surges = strategy->max_surge.number > 0, takes_down = strategy->max_unavailable.number > 0;

    if (strategy->malformed)
        return atom_format("%s: its type is unknown, or allows no rollingUpdate", field);
    if (strategy->type != STRATEGY_ROLLING || (kind != KIND_DEPLOYMENT && kind != KIND_DAEMON_SET))
        return NULL;
    if (!surges && !takes_down)
        return atom_format("%s.rollingUpdate: maxSurge and maxUnavailable are both 0", field);
    if (kind == KIND_DAEMON_SET && surges && takes_down)
        return atom_format("%s.rollingUpdate: maxSurge needs maxUnavailable: 0, whose default is 1", field);
    return NULL;
}

static atom invalid_bounds(const struct replica_scaler *scaler)
{
    return scaler->max_replicas < scaler->min_replicas
               ? ATOM("spec.maxReplicas: must not be below minReplicas")
               : NULL;
}

static atom incomplete_workload(const struct workload *workload)
{
    enum kind kind = workload->meta->kind;

    if (!workload->template)
        return ATOM("spec.template: Required value");
    if (workload->lacks_selector && kind != KIND_REPLICATION_CONTROLLER)
        return ATOM("spec.selector: Required value");
    if (workload->template->shape->spec->always_restarts == (kind == KIND_JOB))
        return atom_format("spec.template.spec.restartPolicy: must be %s",
                           kind == KIND_JOB ? "OnFailure or Never" : "Always");

    atom why = invalid_strategy(kind, &workload->strategy);
    return why ? why : incomplete_pod(workload->template);
}

atom incomplete_object(const void *object)
{
    enum kind kind = meta_of(object)->kind;

    if (kind == KIND_POD)
        return incomplete_pod(object);
    if (kind == KIND_DEVICE_CLASS)
        return invalid_selectors(((const struct device_class *)object)->selectors);
    if (kind == KIND_DEVICE_CLAIM)
        return invalid_claim_spec(((const struct device_claim *)object)->spec);
    if (kind == KIND_DEVICE_CLAIM_TEMPLATE)
        return invalid_claim_spec(((const struct device_claim_template *)object)->spec);
    if (kind == KIND_POD_AUTOSCALER)
        return invalid_bounds(object);
    return kind >= KIND_REPLICATION_CONTROLLER && kind <= KIND_JOB ? incomplete_workload(object) : NULL;
}
