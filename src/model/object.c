#include "model/object.h"

#include "base/work.h"

const struct kind_info kinds[KIND_COUNT] = {
    [KIND_NAMESPACE] = {"Namespace", "", "v1", "namespaces", false},
    [KIND_NODE] = {"Node", "", "v1", "nodes", false},
    [KIND_POD] = {"Pod", "", "v1", "pods", true},
    [KIND_SERVICE] = {"Service", "", "v1", "services", true},
    [KIND_REPLICATION_CONTROLLER] = {"ReplicationController", "", "v1", "replicationcontrollers", true},
    [KIND_REPLICA_SET] = {"ReplicaSet", "apps", "v1", "replicasets", true},
    [KIND_STATEFUL_SET] = {"StatefulSet", "apps", "v1", "statefulsets", true},
    [KIND_DEPLOYMENT] = {"Deployment", "apps", "v1", "deployments", true},
    [KIND_DAEMON_SET] = {"DaemonSet", "apps", "v1", "daemonsets", true},
    [KIND_JOB] = {"Job", "batch", "v1", "jobs", true},
    [KIND_BUDGET] = {"PodDisruptionBudget", "policy", "v1", "poddisruptionbudgets", true},
    [KIND_PRIORITY_CLASS] = {"PriorityClass", "scheduling.k8s.io", "v1", "priorityclasses", false},
    [KIND_VOLUME] = {"PersistentVolume", "", "v1", "persistentvolumes", false},
    [KIND_CLAIM] = {"PersistentVolumeClaim", "", "v1", "persistentvolumeclaims", true},
    [KIND_STORAGE_CLASS] = {"StorageClass", "storage.k8s.io", "v1", "storageclasses", false},
    [KIND_CSI_NODE] = {"CSINode", "storage.k8s.io", "v1", "csinodes", false},
    [KIND_CSI_DRIVER] = {"CSIDriver", "storage.k8s.io", "v1", "csidrivers", false},
    [KIND_STORAGE_CAPACITY] = {"CSIStorageCapacity", "storage.k8s.io", "v1", "csistoragecapacities", true},
    [KIND_ATTACHMENT] = {"VolumeAttachment", "storage.k8s.io", "v1", "volumeattachments", false},
    [KIND_LEASE] = {"Lease", "coordination.k8s.io", "v1", "leases", true},
    [KIND_LIMIT_RANGE] = {"LimitRange", "", "v1", "limitranges", true},
    [KIND_QUOTA] = {"ResourceQuota", "", "v1", "resourcequotas", true},
    [KIND_RUNTIME_CLASS] = {"RuntimeClass", "node.k8s.io", "v1", "runtimeclasses", false},
    [KIND_POD_AUTOSCALER] = {"HorizontalPodAutoscaler", "autoscaling", "v2", "horizontalpodautoscalers",
                             true},
    [KIND_SCALED_OBJECT] = {"ScaledObject", "keda.sh", "v1alpha1", "scaledobjects", true},
    [KIND_DEVICE_CLASS] = {"DeviceClass", "resource.k8s.io", "v1", "deviceclasses", false},
    [KIND_DEVICE_SLICE] = {"ResourceSlice", "resource.k8s.io", "v1", "resourceslices", false},
    [KIND_DEVICE_CLAIM] = {"ResourceClaim", "resource.k8s.io", "v1", "resourceclaims", true},
    [KIND_DEVICE_CLAIM_TEMPLATE] = {"ResourceClaimTemplate", "resource.k8s.io", "v1",
                                    "resourceclaimtemplates", true},
    [KIND_DEVICE_TAINT_RULE] = {"DeviceTaintRule", "resource.k8s.io", "v1", "devicetaintrules", false},
    [KIND_POD_GROUP] = {"PodGroup", "scheduling.k8s.io", "v1beta1", "podgroups", true},
    [KIND_GANG_WORKLOAD] = {"Workload", "scheduling.k8s.io", "v1alpha1", "workloads", true},
    [KIND_COSCHEDULING_GROUP] = {"PodGroup", "scheduling.x-k8s.io", "v1alpha1", "podgroups", true},
    [KIND_VOLCANO_GROUP] = {"PodGroup", "scheduling.volcano.sh", "v1beta1", "podgroups", true},
};

atom kind_title(enum kind kind)
{
    return KIND_BIT(kind) & GANG_KINDS ? atom_format("%s.%s", kinds[kind].name, kinds[kind].group)
                                       : atom_from(kinds[kind].name);
}

enum kind kind_find(const char *api_version, const char *name)
{
    if (!api_version || !name)
        return KIND_COUNT;
    if (strcmp(api_version, "extensions/v1beta1") == 0) /* where workloads lived before Kubernetes 1.16 */
        api_version = "apps/v1";
    if (strcmp(name, "Workload") == 0 &&
        !text_ends_with(api_version, "/v1alpha1")) /* later, a mere template */
        return KIND_COUNT;

    const char *slash = strchr(api_version, '/');
    size_t group_length = slash ? (size_t)(slash - api_version) : 0;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (kinds[kind].name[0] == name[0] && strcmp(kinds[kind].name, name) == 0 &&
            strlen(kinds[kind].group) == group_length &&
            strncmp(kinds[kind].group, api_version, group_length) == 0)
            return kind;
    }
    return KIND_COUNT;
}

void object_describe(const void *object, struct buffer *out)
{
    const struct meta *meta = meta_of(object);

    if (meta->namespace) {
        buffer_add(out, meta->namespace);
        buffer_add_char(out, '/');
    }
    buffer_add(out, atom_text(meta->name));
}

atom object_name(const void *object)
{
    AUTO(buffer) name = {0};

    object_describe(object, &name);
    return atom_from_bytes(name.data, name.length);
}

int objects_compare(const void *a, const void *b)
{
    const struct meta *first = meta_of(*(const void *const *)a), *second = meta_of(*(const void *const *)b);
    int order = atom_compare(first->namespace, second->namespace);

    work_step();
    return order ? order : atom_compare(first->name, second->name);
}

void objects_prefetch(const void *items, size_t item_size, size_t count)
{
    enum { AHEAD = 4 };

    for (size_t ahead = 1; ahead <= AHEAD && ahead < count; ahead++)
        value_prefetch(*(const void *const *)((const char *)items + ahead * item_size),
                       (unsigned)(AHEAD - ahead));
}

enum kind controller_kind(const struct meta *meta)
{
    return meta->controller ? kind_find(meta->controller->api_version, meta->controller->kind) : KIND_COUNT;
}
