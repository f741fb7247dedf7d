/* object.h: what every Kubernetes object has. An object is an immutable value (base/value.h) whose first
 * field is its `meta`, and it holds only what decisions need. Functions on any kind take a `const void *`. */
#pragma once
#include "base/clock.h"
#include "model/labels.h"

enum kind {
    KIND_NAMESPACE,
    KIND_NODE,
    KIND_POD,
    KIND_SERVICE,
    KIND_REPLICATION_CONTROLLER,
    KIND_REPLICA_SET,
    KIND_STATEFUL_SET,
    KIND_DEPLOYMENT,
    KIND_DAEMON_SET,
    KIND_JOB,
    KIND_BUDGET,
    KIND_PRIORITY_CLASS,
    KIND_VOLUME,
    KIND_CLAIM,
    KIND_STORAGE_CLASS,
    KIND_CSI_NODE,
    KIND_CSI_DRIVER,
    KIND_STORAGE_CAPACITY,
    KIND_ATTACHMENT,
    KIND_LEASE,
    KIND_LIMIT_RANGE,
    KIND_QUOTA,
    KIND_RUNTIME_CLASS,
    KIND_POD_AUTOSCALER,
    KIND_SCALED_OBJECT,
    KIND_DEVICE_CLASS,
    KIND_DEVICE_SLICE,
    KIND_DEVICE_CLAIM,
    KIND_DEVICE_CLAIM_TEMPLATE,
    KIND_DEVICE_TAINT_RULE,
    KIND_POD_GROUP,
    KIND_GANG_WORKLOAD,
    KIND_COSCHEDULING_GROUP,
    KIND_VOLCANO_GROUP,
    KIND_COUNT, /* also "no kind that berth knows" */
};

#define KIND_BIT(kind) (UINT64_C(1) << (kind))

/* Rights granted for an older berth lack these, so whoever follows them must be able to do without. */
#define POLICY_KINDS (KIND_BIT(KIND_LIMIT_RANGE) | KIND_BIT(KIND_QUOTA) | KIND_BIT(KIND_RUNTIME_CLASS))

/* Only simulations and audits read these, and no controller follows them. */
#define SCALER_KINDS (KIND_BIT(KIND_POD_AUTOSCALER) | KIND_BIT(KIND_SCALED_OBJECT))

/* No device can be allocated without all of these. */
#define ALLOCATION_KINDS                                                                                     \
    (KIND_BIT(KIND_DEVICE_CLASS) | KIND_BIT(KIND_DEVICE_SLICE) | KIND_BIT(KIND_DEVICE_CLAIM))

/* Those of resource.k8s.io. They matter only to pods that use devices, and a server may have none of them. */
#define DEVICE_KINDS                                                                                         \
    (ALLOCATION_KINDS | KIND_BIT(KIND_DEVICE_CLAIM_TEMPLATE) | KIND_BIT(KIND_DEVICE_TAINT_RULE))
/* Those that declare gangs. Each matters only to the pods that name one. */
#define GANG_KINDS                                                                                           \
    (KIND_BIT(KIND_POD_GROUP) | KIND_BIT(KIND_GANG_WORKLOAD) | KIND_BIT(KIND_COSCHEDULING_GROUP) |           \
     KIND_BIT(KIND_VOLCANO_GROUP))

struct kind_info {
    const char *name, *group, *version, *plural; /* the core group is "" */
    bool namespaced;
};

extern const struct kind_info kinds[KIND_COUNT];

/* Its name, with its group where other kinds share the name: "PodGroup.scheduling.volcano.sh". */
atom kind_title(enum kind kind);

/* Any version of the group will do. KIND_COUNT if there is no such kind. */
enum kind kind_find(const char *api_version, const char *name);

VALUES_BEGIN
struct owner {
    atom api_version, kind, name, uid;
};

struct meta {
    atom namespace, name, uid; /* manifests have no UID */
    LIST(label) labels;
    LIST(label) annotations; /* only those that bear on a decision */
    atom_list finalizers;    /* only once the object is being deleted */
    const struct owner *controller;
    int64_t created_s;
    int64_t deletion_s; /* when its grace period ends; 0 unless it is being deleted */
    int32_t deletion_grace_s;
    enum kind kind;
};
VALUES_END
VALUE_TYPE(owner, uid);
VALUE_TYPE(meta, controller);

static inline const struct meta *meta_of(const void *object)
{
    return *(const struct meta *const *)object;
}

atom object_name(const void *object);                         /* namespace/name, or the name alone */
void object_describe(const void *object, struct buffer *out); /* adds the same */

/* Orders an array of objects by namespace and name, for qsort. */
int objects_compare(const void *a, const void *b);

enum kind controller_kind(const struct meta *meta); /* KIND_COUNT if it has none that berth knows */

/* A pass over more objects than the processor's cache holds mostly waits for memory, unless it announces the
 * next few at every step. `items` are those that are left, from the one in hand. Each begins with its object.
 */
void objects_prefetch(const void *items, size_t item_size, size_t count);
