#include "codec/objects/pod_group.h"

#include "codec/objects/conditions.h"
#include "codec/objects/resources.h"

static int32_t field_minimum(struct doc *parent, const char *name)
{
    return (int32_t)field_integer(parent, name, 0, 0, GANG_SIZE_LIMIT, 0);
}

/* A `basic` policy has no minimum. */
static int32_t decode_policy(struct doc *parent, const char *name)
{
    struct doc *policy = field_object(parent, name, 0), *gang = field_object(policy, "gang", 0);

    if (!gang && !field_object(policy, "basic", 0))
        doc_fail(parent, name, "expected basic or gang");
    else if (gang && field_minimum(gang, "minCount") == 0)
        doc_fail(gang, "minCount", "must be at least 1");
    return field_minimum(gang, "minCount");
}

static void decode_workload(struct pod_group *group, struct doc *spec)
{
    DOC_EACH (part, field_objects(spec, "podGroups", 0)) {
        atom name = field_required_atom(part, "name", 0);
        if (list_count(group->parts) < RESOURCE_LIMIT)
            group->parts = resources_with(group->parts, name, decode_policy(part, "policy"));
    }
}

/* It is a string in v1alpha2, and an object from then on. */
static bool is_disrupted_whole(struct doc *spec)
{
    const struct doc *written = doc_get(spec, "disruptionMode");

    if (!written || written->type != DOC_MAP)
        return field_choice(spec, "disruptionMode", 0, CHOICES("Pod", "PodGroup"), 0);
    return field_object(field_object(spec, "disruptionMode", 0), "all", 0) != NULL;
}

static void decode_kubernetes(struct pod_group *group, struct doc *spec)
{
    struct doc *topology = field_objects(field_object(spec, "schedulingConstraints", 0), "topology", 0);

    group->minimum = decode_policy(spec, "schedulingPolicy");
    group->goes_whole = is_disrupted_whole(spec);
    group->never_preempts =
        field_choice(spec, "preemptionPolicy", 0, CHOICES("PreemptLowerPriority", "Never"), 0);
    if (doc_count(topology) > 1)
        doc_fail(topology, NULL, "expected at most one key");
    DOC_EACH (level, topology)
        group->topology_key = field_required_atom(level, "key", 0);
    if (field_text(spec, "parentCompositePodGroupName", 0))
        doc_fail(spec, "parentCompositePodGroupName", "berth does not place composite groups");
    DOC_EACH (claim, field_objects(spec, "resourceClaims", 0)) {
        field_text(claim, "name", 0); /* for snapshots */
        doc_fail(spec, "resourceClaims", "berth does not allocate a group's claims");
    }
}

/* Volcano's controller also lists what quotas count, such as limits.cpu and count/pods. */
static LIST(resource) decode_min_resources(struct doc *spec)
{
    struct pointers kept = {0};

    EACH (resource, decode_resources(spec, "minResources", 0)) {
        const char *name = resource->name;
        bool is_for_quotas = text_starts_with(name, "requests.") || text_starts_with(name, "limits.") ||
                             text_starts_with(name, "count/");
        if (!is_for_quotas && resource->amount > 0)
            pointers_add(&kept, resource);
    }
    return pointers_to_list(&kept);
}

/* Volcano ignores them all if they add up to more than the group's own minimum. */
static LIST(resource) decode_roles(struct doc *spec, int32_t minimum)
{
    LIST(resource) roles = decode_resources(spec, "minTaskMember", 0);
    struct pointers counted = {0};
    int64_t sum = 0;

    EACH (role, roles) {
        int64_t count = role->name == RESOURCE_CPU ? role->amount / 1000 : role->amount;
        sum += MIN(count, GANG_SIZE_LIMIT + 1);
        if (count > 0)
            pointers_add(&counted, resource_intern(&(struct resource){role->name, count}));
    }
    roles = pointers_to_list(&counted);
    return sum <= minimum ? roles : NULL;
}

static void decode_volcano(struct pod_group *group, struct doc *spec)
{
    atom queue = field_atom(spec, "queue", 0);
    struct doc *network = field_object(spec, "networkTopology", 0);

    group->roles = decode_roles(spec, group->minimum);
    if (queue && queue != ATOM("default"))
        group->idle_fields = list_with(group->idle_fields, ATOM("queue"));
    if (field_text(spec, "priorityClassName", 0))
        group->idle_fields = list_with(group->idle_fields, ATOM("priorityClassName"));
    if (field_text(network, "mode", 0) || network)
        group->idle_fields = list_with(group->idle_fields, ATOM("networkTopology"));
    if (field_text(doc_first(field_objects(spec, "subGroupPolicy", 0)), "name", 0))
        group->idle_fields = list_with(group->idle_fields, ATOM("subGroupPolicy"));
}

static const struct group_status *decode_status(struct doc *status)
{
    struct doc *conditions = field_objects(status, "conditions", 0);
    struct doc *refused = find_condition(conditions, "Unschedulable", "True");
    bool scheduled = find_condition(conditions, "Scheduled", "True");

    for (const char *const *type = CHOICES("PodGroupInitiallyScheduled", "PodGroupScheduled"); *type;
         type++) {
        scheduled |= find_condition(conditions, *type, "True") != NULL;
        refused = refused ? refused : find_condition(conditions, *type, "False");
    }
    return group_status_intern(
        &(struct group_status){.phase = field_atom(status, "phase", 0),
                               .reason = field_atom(refused, "reason", 0),
                               .message = field_atom(refused, "message", 0),
                               .running = (int32_t)field_integer(status, "running", 0, 0, INT32_MAX, 0),
                               .succeeded = (int32_t)field_integer(status, "succeeded", 0, 0, INT32_MAX, 0),
                               .failed = (int32_t)field_integer(status, "failed", 0, 0, INT32_MAX, 0),
                               .scheduled = scheduled});
}

const struct pod_group *decode_pod_group(struct doc *doc, const struct meta *meta)
{
    struct pod_group group = {.meta = meta};

    if (doc->document->failed)
        return NULL;

    struct doc *spec = field_object(doc, "spec", 0);
    if (meta->kind == KIND_GANG_WORKLOAD) {
        decode_workload(&group, spec);
    } else if (meta->kind == KIND_POD_GROUP && !spec) {
        doc_fail(doc, "spec", "is required");
    } else if (meta->kind == KIND_POD_GROUP) {
        decode_kubernetes(&group, spec);
    } else {
        group.minimum = field_minimum(spec, "minMember");
        group.min_resources = decode_min_resources(spec);
        group.goes_whole = true;
    }
    if (meta->kind == KIND_VOLCANO_GROUP)
        decode_volcano(&group, spec);
    if (doc->document->failed)
        group.problem = atom_from(doc->document->error.text);
    group.status = decode_status(field_object(doc, "status", 0));
    doc->document->failed = false;
    return pod_group_intern(&group);
}

const struct gang_key *decode_named_gang(struct doc *pod_spec)
{
    struct doc *group = field_object(pod_spec, "schedulingGroup", 43);
    struct doc *workload = field_object(pod_spec, "workloadRef", 42); /* in 1.35 */

    if (group)
        return gang_key_intern(
            &(struct gang_key){.name = field_atom(group, "podGroupName", 1), .kind = KIND_POD_GROUP});
    if (!workload)
        return NULL;
    return gang_key_intern(&(struct gang_key){.name = field_atom(workload, "name", 1),
                                              .part = field_atom(workload, "podGroup", 2),
                                              .replica = field_atom(workload, "podGroupReplicaKey", 3),
                                              .kind = KIND_GANG_WORKLOAD});
}
