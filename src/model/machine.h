/* machine.h: the objects of Cluster API and of OpenShift's Machine API, as far as scaling needs them. Each is
 * an immutable value whose first field is its `meta`. They are kept apart from the cluster, because they may
 * live in another one. */
#pragma once
#include "base/kept_map.h"
#include "base/map.h"
#include "model/node.h"

#define CLUSTER_API_GROUP ATOM("cluster.x-k8s.io")
#define OPENSHIFT_API_GROUP ATOM("machine.openshift.io")

/* Where OpenShift keeps its sets, and the copies of them that it makes for Cluster API. */
#define OPENSHIFT_NAMESPACE ATOM("openshift-machine-api")
#define OPENSHIFT_MIRROR_NAMESPACE ATOM("openshift-cluster-api")

/* Which of the two copies counts. */
#define AUTHORITY_MACHINE_API ATOM("MachineAPI")
#define AUTHORITY_CLUSTER_API ATOM("ClusterAPI")

#define ANNOTATION_REVISION ATOM("machinedeployment.clusters.x-k8s.io/revision")

/* On a Machine that berth has marked for deletion: its group's generation before the group was to shrink. */
#define ANNOTATION_REMOVAL ATOM("berth/removal")

enum machine_kind {
    MACHINE_DEPLOYMENT,
    MACHINE_SET,
    MACHINE_POOL,
    MACHINE_SINGLE,   /* a Machine */
    MACHINE_TEMPLATE, /* an infrastructure provider's, of any kind */
};

VALUES_BEGIN
struct machine_meta {
    atom api_group, kind_name, namespace, name, uid, resource_version;
    LIST(label) labels;
    LIST(label) annotations;
    atom owner_kind, owner_name; /* its MachineDeployment, MachineSet or MachinePool */
    int64_t generation, created_s;
    enum machine_kind kind;
    bool deleting;
    bool paused; /* its controller does nothing for it */
    char padding[2];
};

/* v1beta2 names no version. */
struct template_reference {
    atom api_group, version, kind, name;
};

/* A MachineDeployment, MachineSet or MachinePool. */
struct scalable {
    const struct machine_meta *meta;
    atom cluster_name;
    atom authority; /* OpenShift's spec.authoritativeAPI, or NULL */
    const struct template_reference *template;
    LIST(label) node_labels; /* what its machines pass on to their nodes */
    LIST(taint) node_taints;
    atom_list provider_ids; /* a MachinePool's */
    int32_t replicas;
    bool rolling_out;    /* by its own status */
    bool rollout_paused; /* it still scales, but with the MachineSet that it has */
    bool changing_authority;
    char padding[1];
};

struct machine {
    const struct machine_meta *meta;
    atom provider_id, node_name;
    atom failure; /* why it will never run, or NULL */
};

struct machine_template {
    const struct machine_meta *meta;
    LIST(resource) capacity;
    atom architecture, operating_system;
};
VALUES_END
VALUE_TYPE(machine_meta, owner_name);
VALUE_TYPE(template_reference, name);
VALUE_TYPE(scalable, provider_ids);
VALUE_TYPE(machine, failure);
VALUE_TYPE(machine_template, operating_system);

static inline const struct machine_meta *machine_meta_of(const void *object)
{
    return *(const struct machine_meta *const *)object;
}

/* An annotation under the object's own API group, such as "delete-machine". NULL if absent or empty. */
atom machine_annotation(const void *object, const char *name);

/* Whether its controller will take it first when its group shrinks. */
bool machine_is_marked(const struct machine *machine);

/* The version of a provider's kind that Cluster API uses, from the labels of its definition. Or NULL. */
atom contract_version(LIST(label) labels);

/* Every known object of the machine APIs, retained. A zeroed one is empty. */
struct inventory {
    struct kept_map objects;
};

void inventory_put(struct inventory *inventory, const void *object);
void inventory_remove(struct inventory *inventory, atom api_group, atom kind, atom namespace, atom name);
const void *inventory_get(const struct inventory *inventory, atom api_group, atom kind, atom namespace,
                          atom name); /* or NULL */

/* Adds the objects of one kind, sorted by namespace, name and API group. */
void inventory_list(const struct inventory *inventory, enum machine_kind kind, struct pointers *objects);
void inventory_free(struct inventory *inventory);
