#include "codec/objects/pod.h"

#include "codec/objects/conditions.h"
#include "codec/objects/holds.h"
#include "codec/objects/node_features.h"
#include "codec/objects/pod_group.h"
#include "codec/objects/resize.h"
#include "codec/objects/resources.h"
#include "codec/objects/security.h"
#include "codec/objects/selectors.h"
#include "codec/objects/storage.h"
#include "model/requests.h"

/* Far more than any real pod has. It keeps the sums over containers cheap. */
enum { CONTAINER_LIMIT = 1000 };

/* What is gathered from each container in turn. */
struct containers {
    struct pod_needs needs;
    struct pointers images, ports, extended;
    struct pointers for_spec; /* each as a pod_spec has it, if one is wanted */
    atom_list node_features;
    bool host_network, with_spec;
};

static void decode_requests(struct container_needs *needs, struct doc *resources)
{
    quantities_read(&needs->requests, field_quantities(resources, "requests", 2));
    quantities_read(&needs->limits, field_quantities(resources, "limits", 1));
    VEC_EACH (limit, needs->limits) {
        if (!quantities_find(&needs->requests, limit->resource))
            quantities_raise(&needs->requests, limit->resource, limit->value);
    }
}

static void decode_ports(struct containers *all, struct doc *container)
{
    DOC_EACH (port, field_objects(container, "ports", 6)) {
        int64_t inside = field_integer(port, "containerPort", 3, 0, UINT16_MAX, 0);
        int64_t number = field_integer(port, "hostPort", 2, 0, UINT16_MAX, 0);
        if (number == 0 && all->host_network)
            number = inside;
        if (number == 0)
            continue;
        const char *const *protocols = CHOICES("TCP", "UDP", "SCTP");
        atom protocol = atom_from(protocols[field_choice(port, "protocol", 4, protocols, 0)]);
        atom address = field_atom(port, "hostIP", 5);
        pointers_add(&all->ports, host_port_intern(&(struct host_port){
                                      .protocol = protocol,
                                      .address = address == ATOM("0.0.0.0") ? NULL : address,
                                      .number = number}));
    }
}

static enum container_role decode_role(struct doc *container, bool init)
{
    enum { ALWAYS, NEVER };
    int policy = field_choice(container, "restartPolicy", 24, CHOICES("Always", "Never", "OnFailure"), NEVER);

    if (!init)
        return CONTAINER_MAIN;
    return policy == ALWAYS ? CONTAINER_SIDECAR : CONTAINER_INIT;
}

static void note_extended_requests(struct containers *all, const struct container_needs *needs)
{
    VEC_EACH (request, needs->requests) {
        if (request->value == 0 || !(resource_is_extended(request->resource) ||
                                     text_starts_with(request->resource, CLASS_RESOURCE_PREFIX)))
            continue;
        struct extended_request extended = {.container = needs->name,
                                            .resource = request->resource,
                                            .amount = quantity_amount(request->resource, request->value),
                                            .position = (int32_t)all->needs.containers.count,
                                            .role = needs->role};
        VEC_EACH (other, needs->requests)
            extended.rank += atom_compare(other->resource, request->resource) < 0;
        pointers_add(&all->extended, extended_request_intern(&extended));
    }
}

/* Protobuf and JSON may list a container's requests in different orders. */
static int compare_extended_requests(const void *a, const void *b)
{
    const struct extended_request *first = *(const void *const *)a, *second = *(const void *const *)b;

    return first->position != second->position ? COMPARE(first->position, second->position)
                                               : COMPARE(first->rank, second->rank);
}

/* The name of each object in a list. */
static atom_list decode_names(struct doc *list)
{
    struct pointers names = {0};

    DOC_EACH (item, list)
        pointers_add(&names, field_atom(item, "name", 1));
    return pointers_to_list(&names);
}

static void decode_containers(struct containers *all, struct doc *list, bool init)
{
    if (doc_count(list) > CONTAINER_LIMIT) {
        doc_fail(list, NULL, "more than %d containers", CONTAINER_LIMIT);
        return;
    }
    DOC_EACH (container, list) {
        struct container_needs needs = {.role = decode_role(container, init),
                                        .name = field_atom(container, "name", 1)};
        struct doc *resources = field_object(container, "resources", 8);
        decode_requests(&needs, resources);
        if (needs.role != CONTAINER_INIT)
            decode_ports(all, container);
        all->node_features = node_features_of_container(container, all->node_features);
        atom image = image_name(field_text(container, "image", 2));
        pointers_add(&all->images, image);
        if (all->with_spec)
            pointers_add(&all->for_spec, container_intern(&(struct container){
                                             .name = needs.name,
                                             .image = image,
                                             .requests = resources_of_quantities(&needs.requests),
                                             .limits = resources_of_quantities(&needs.limits),
                                             .claims = decode_names(field_objects(resources, "claims", 3)),
                                             .role = needs.role}));
        note_extended_requests(all, &needs);
        VEC_PUSH(all->needs.containers, needs);
    }
}

static void decode_needs(struct shape *shape, struct pod_spec *for_admission, struct doc *spec,
                         struct doc *status, struct doc *conditions)
{
    struct doc *resources = field_object(spec, "resources", 40);
    struct containers all = {.host_network = shape->host_network,
                             .with_spec = for_admission != NULL,
                             .node_features = node_features_of_spec(spec, shape->host_network)};

    decode_containers(&all, field_objects(spec, "initContainers", 20), true);
    shape->init_containers = (uint16_t)all.needs.containers.count;
    decode_containers(&all, field_objects(spec, "containers", 2), false);
    quantities_read(&all.needs.pod_requests, field_quantities(resources, "requests", 2));
    quantities_read(&all.needs.pod_limits, field_quantities(resources, "limits", 1));
    quantities_read(&all.needs.overhead, field_quantities(spec, "overhead", 32));
    if (for_admission)
        *for_admission = (struct pod_spec){.containers = pointers_to_list(&all.for_spec),
                                           .requests = resources_of_quantities(&all.needs.pod_requests),
                                           .limits = resources_of_quantities(&all.needs.pod_limits),
                                           .overhead = resources_of_quantities(&all.needs.overhead)};
    decode_held_requests(shape, &all.needs, status, conditions);
    shape->node_features = all.node_features;
    shape->images = pointers_to_list(&all.images);
    shape->ports = pointers_to_list(&all.ports);
    VEC_SORT(all.extended, compare_extended_requests);
    shape->extended_requests = pointers_to_list(&all.extended);
    pod_needs_free(&all.needs);
}

static const struct pod_term *decode_pod_term(struct doc *term, int64_t weight)
{
    return pod_term_intern(&(struct pod_term){
        .selector = decode_selector(field_object(term, "labelSelector", 1)),
        .namespaces = field_atoms(term, "namespaces", 2),
        .key = field_required_atom(term, "topologyKey", 3),
        .namespace_selector = decode_selector(field_object(term, "namespaceSelector", 4)),
        .match_label_keys = field_atoms(term, "matchLabelKeys", 5),
        .mismatch_label_keys = field_atoms(term, "mismatchLabelKeys", 6),
        .weight = weight,
    });
}

/* Returns the required terms, and adds the preferred ones with their weights times `sign`. */
static LIST(pod_term) decode_pod_affinity(struct doc *affinity, int sign, struct pointers *preferences)
{
    struct pointers required = {0};

    DOC_EACH (term, field_objects(affinity, "requiredDuringSchedulingIgnoredDuringExecution", 1))
        pointers_add(&required, decode_pod_term(term, 0));
    DOC_EACH (wish, field_objects(affinity, "preferredDuringSchedulingIgnoredDuringExecution", 2)) {
        int64_t weight = field_integer(wish, "weight", 1, 1, 100, 0);
        struct doc *term = field_object(wish, "podAffinityTerm", 2);
        if (weight == 0 || !term)
            doc_fail(wish, term ? "weight" : "podAffinityTerm", "is required");
        pointers_add(preferences, decode_pod_term(term, sign * weight));
    }
    return pointers_to_list(&required);
}

static void decode_affinity(struct shape *shape, struct doc *spec)
{
    struct doc *affinity = field_object(spec, "affinity", 18);
    struct doc *node_affinity = field_object(affinity, "nodeAffinity", 1);
    LIST(label) node_labels = field_labels(spec, "nodeSelector", 7);
    struct pointers preferences = {0};

    shape->node_selector = decode_required_node_affinity(
        node_affinity, node_labels ? selector_from_labels(node_labels)->requirements : NULL);
    shape->node_preferences = decode_node_preferences(node_affinity);
    shape->affinity = decode_pod_affinity(field_object(affinity, "podAffinity", 2), 1, &preferences);
    shape->anti_affinity =
        decode_pod_affinity(field_object(affinity, "podAntiAffinity", 3), -1, &preferences);
    shape->pod_preferences = pointers_to_list(&preferences);
}

static LIST(claim_entry) decode_claim_entries(struct doc *spec)
{
    struct pointers entries = {0};

    DOC_EACH (item, field_objects(spec, "resourceClaims", 39))
        pointers_add(&entries, claim_entry_intern(&(struct claim_entry){
                                   field_atom(item, "name", 1), field_atom(item, "resourceClaimName", 3),
                                   field_atom(item, "resourceClaimTemplateName", 4)}));
    return pointers_to_list(&entries);
}

static LIST(label) decode_made_claims(struct doc *status)
{
    struct pointers made = {0};

    DOC_EACH (item, field_objects(status, "resourceClaimStatuses", 15))
        pointers_add(&made, label_intern(&(struct label){field_atom(item, "name", 1),
                                                         field_atom(item, "resourceClaimName", 2)}));
    return labels_from(&made);
}

static const struct pod_spec *finish_spec(struct pod_spec *decoded, struct doc *pod, struct doc *spec)
{
    atom restart = field_atom(spec, "restartPolicy", 3);

    decoded->runtime_class = field_atom(spec, "runtimeClassName", 29);
    decoded->always_restarts = !restart || restart == ATOM("Always");
    decoded->has_deadline = field_integer(spec, "activeDeadlineSeconds", 5, INT64_MIN, INT64_MAX, -1) >= 0;
    decode_security(pod, spec, decoded);
    return pod_spec_intern(decoded);
}

/* `for_admission` may be NULL. It gets the containers and the resources. */
static struct shape decode_shape(struct pod_spec *for_admission, struct doc *spec, struct doc *status,
                                 struct doc *conditions, atom namespace)
{
    int64_t grace_s = field_integer(spec, "terminationGracePeriodSeconds", 4, INT64_MIN, INT64_MAX, 30);
    struct shape shape = {
        .grace_s = (int32_t)MAX(0, MIN(grace_s, INT32_MAX)),
        .host_network = field_bool(spec, "hostNetwork", 11),
        .scheduler_name = field_atom(spec, "schedulerName", 19),
        .tolerations = decode_tolerations(field_objects(spec, "tolerations", 22)),
        .priority_class = field_atom(spec, "priorityClassName", 24),
        .has_priority = field_is_set(spec, "priority", 25),
        .priority = (int32_t)field_integer(spec, "priority", 25, INT32_MIN, INT32_MAX, 0),
        .never_preempts =
            field_choice(spec, "preemptionPolicy", 31, CHOICES("PreemptLowerPriority", "Never"), 0),
        .spreads = decode_spreads(field_objects(spec, "topologySpreadConstraints", 33)),
        .named_gang = decode_named_gang(spec),
        .gates = decode_names(field_objects(spec, "schedulingGates", 38)),
        .device_claims = decode_claim_entries(spec),
    };

    if (!shape.scheduler_name)
        shape.scheduler_name = DEFAULT_SCHEDULER;
    decode_needs(&shape, for_admission, spec, status, conditions);
    decode_affinity(&shape, spec);
    decode_pod_volumes(spec, namespace, &shape);
    return shape;
}

static const struct pod *decode(struct doc *doc, const struct meta *meta, bool with_spec)
{
    struct doc *spec = field_object(doc, "spec", 2), *status = field_object(doc, "status", 3);
    struct doc *conditions = field_objects(status, "conditions", 2);
    struct doc *refused = find_condition(conditions, "PodScheduled", "False");
    struct doc *disrupted = find_condition(conditions, "DisruptionTarget", "True");
    const char *const *phases = CHOICES("Pending", "Running", "Succeeded", "Failed", "Unknown");
    struct pod_spec for_admission = {0};
    struct shape shape =
        decode_shape(with_spec ? &for_admission : NULL, spec, status, conditions, meta->namespace);
    struct pod pod = {
        .meta = meta,
        .node_name = field_atom(spec, "nodeName", 10),
        .generation =
            (int32_t)(field_integer(field_object(doc, "metadata", 1), "generation", 7, 0, INT64_MAX, 0) &
                      INT32_MAX),
        .phase = (uint8_t)field_choice(status, "phase", 1, phases, PHASE_PENDING),
        .made_claims = decode_made_claims(status),
        .extended_claim =
            field_atom(field_object(status, "extendedResourceClaimStatus", 18), "resourceClaimName", 2),
        .started_s = field_time(status, "startTime", 7),
        .ready = find_condition(conditions, "Ready", "True"),
        .preempted = field_atom(disrupted, "reason", 5) == ATOM("PreemptionByScheduler"),
    };

    if (with_spec && !doc->document->failed) /* a pod beyond the limits would take too long */
        shape.spec = finish_spec(&for_admission, doc, spec);
    pod.shape = shape_intern(&shape);
    if (!pod.node_name) {
        pod.nominated_node = field_atom(status, "nominatedNodeName", 11);
        pod.holds =
            hold_list_read(field_atom(find_condition(conditions, CONDITION_ROOM_HELD, "True"), "message", 6));
    }
    if (refused)
        pod.refusal = refusal_intern(
            &(struct refusal){field_atom(refused, "reason", 5), field_atom(refused, "message", 6)});
    return pod_intern(&pod);
}

const struct pod *decode_pod(struct doc *doc, const struct meta *meta)
{
    return decode(doc, meta, true);
}

const struct pod *decode_pod_to_schedule(struct doc *doc, const struct meta *meta)
{
    return decode(doc, meta, false);
}

const struct pod *decode_pod_stand_in(struct doc *doc, const struct meta *meta, atom why)
{
    static const struct pod_needs nothing;
    struct pod pod = *decode(doc, meta, false);
    const struct shape *read = pod.shape;

    pod.unreadable = why;
    pod.nominated_node = NULL;
    pod.shape = shape_intern(&(struct shape){.requests = pod_needs_total(&nothing),
                                             .gates = read->gates,
                                             .named_gang = read->named_gang,
                                             .scheduler_name = read->scheduler_name,
                                             .priority_class = read->priority_class,
                                             .priority = read->priority,
                                             .has_priority = read->has_priority,
                                             .grace_s = read->grace_s});
    return pod_intern(&pod);
}
