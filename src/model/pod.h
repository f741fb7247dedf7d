/* pod.h: a pod, and its shape: the inputs of its placement. Each input is interned by itself, so pods whose
 * requests all differ still share their tolerations, selectors and terms. */
#pragma once
#include "model/features.h"
#include "model/gang.h"
#include "model/node.h"
#include "model/pod_spec.h"
#include "model/storage.h"

#define DEFAULT_SCHEDULER ATOM("default-scheduler")

#define ANNOTATION_SAFE_TO_EVICT ATOM("cluster-autoscaler.kubernetes.io/safe-to-evict")

/* Followed by a device class's name, it is a resource that the class serves. */
#define CLASS_RESOURCE_PREFIX "deviceclass.resource.kubernetes.io/"

enum phase { PHASE_PENDING, PHASE_RUNNING, PHASE_SUCCEEDED, PHASE_FAILED, PHASE_UNKNOWN };

VALUES_BEGIN
/* What a whole pod asks of one resource. NodeResourcesFit's score counts a container that names no cpu or
 * memory at a default, and does so differently for the pod being placed and for those on the node. */
struct pod_request {
    atom resource;
    int64_t amount;
    int64_t scored_incoming, scored_placed;
    int64_t limit; /* only for metrics */
};

struct host_port {
    atom protocol;
    atom address; /* NULL for all of them */
    int64_t number;
};

/* A topology spread constraint. */
struct spread {
    atom key;
    const struct selector *selector;
    atom_list match_label_keys;
    int32_t max_skew, min_domains;
    bool hard; /* DoNotSchedule */
    bool honour_affinity, honour_taints;
    char padding[5];
};

/* A term of pod affinity or anti-affinity. */
struct pod_term {
    atom key;
    const struct selector *selector, *namespace_selector;
    atom_list namespaces;
    atom_list match_label_keys, mismatch_label_keys; /* the API server has merged these into `selector` */
    int64_t weight;                                  /* 0 if required; negative for preferred anti-affinity */
};

/* A volume that comes from a claim. */
struct mount {
    atom claim_name;                     /* for an ephemeral volume, what follows the pod's name */
    const struct claim *ephemeral_claim; /* its template, if it is ephemeral */
};

/* An entry of `resourceClaims`, which names a claim or a template. */
struct claim_entry {
    atom name, claim_name, template_name;
};

/* What one container asks of an extended resource, which a device class may serve. */
struct extended_request {
    atom container, resource;
    int64_t amount;
    int32_t position; /* of the container, init containers first */
    int32_t rank;     /* of the resource, among the container's requests by name */
    enum container_role role;
    char padding[4];
};

struct shape {
    LIST(pod_request) requests;        /* sorted by resource; cpu and memory are always there */
    LIST(pod_request) pooled_requests; /* as 1.37 counts a resize, if that differs: see pod_counted_by */
    LIST(toleration) tolerations;
    const struct node_selector *node_selector;
    LIST(node_term) node_preferences;
    LIST(host_port) ports;
    atom_list images; /* one for each container, init containers first */
    atom_list volume_images;
    atom_list node_features; /* what its node must declare */
    LIST(spread) spreads;
    LIST(pod_term) affinity;
    LIST(pod_term) anti_affinity;
    LIST(pod_term) pod_preferences;
    LIST(mount) mounts;
    LIST(disk) disks;        /* inline volumes that attach to the node */
    atom_list local_volumes; /* names of hostPath volumes and of emptyDir volumes on disk */
    atom_list gates;
    const struct gang_key *named_gang; /* by its spec; see pod_gang */
    atom unsupported_field; /* one that bears on placement in a way that berth does not follow; or NULL */
    LIST(claim_entry) device_claims;
    LIST(extended_request) extended_requests;
    const struct pod_spec *spec; /* NULL in the scheduler, and in a stand-in */
    atom scheduler_name, priority_class;
    int32_t priority, grace_s;
    uint16_t init_containers;
    bool has_priority; /* a manifest may lack it */
    bool never_preempts, has_empty_dir, host_network;
    char padding[2];
};

/* The PodScheduled condition, while it is False. */
struct refusal {
    atom reason, message;
};

struct pod {
    const struct meta *meta;
    const struct shape *shape;
    atom node_name, nominated_node;
    atom unreadable;               /* why this is only a stand-in, whose shape asks for nothing; or NULL */
    LIST(label) made_claims;       /* by entry, from its template. One without a name is not needed. */
    atom extended_claim;           /* that its status names, for extended resources */
    const struct hold_list *holds; /* for its gang, while it waits; or NULL */
    const struct refusal *refusal;
    int64_t started_s;
    int32_t generation;
    uint8_t phase; /* enum phase */
    bool ready;
    bool preempted; /* it has a DisruptionTarget condition from a scheduler */
    char padding[1];
};
VALUES_END
VALUE_TYPE(pod_request, resource);
VALUE_TYPE(host_port, address);
VALUE_TYPE(spread, match_label_keys);
VALUE_TYPE(pod_term, mismatch_label_keys);
VALUE_TYPE(mount, ephemeral_claim);
VALUE_TYPE(claim_entry, template_name);
VALUE_TYPE(extended_request, resource);
VALUE_TYPE(shape, priority_class);
VALUE_TYPE(refusal, message);
VALUE_TYPE(pod, refusal);

const struct pod_request *shape_request(const struct shape *shape, atom resource); /* or NULL */
int64_t shape_amount(const struct shape *shape, atom resource);

/* One pod slot, or else its request. */
static inline int64_t pod_amount(const struct pod *pod, atom resource)
{
    return resource == RESOURCE_PODS ? 1 : shape_amount(pod->shape, resource);
}

bool shapes_place_alike(const struct shape *a, const struct shape *b); /* they differ in `spec` at most */

/* Why the API server would not create it, if admission has marked it so; or NULL. */
static inline atom pod_refused(const struct pod *pod)
{
    return pod->shape->spec ? pod->shape->spec->refused : NULL;
}

static inline const struct gang_key *pod_gang(const struct pod *pod) /* or NULL */
{
    return gang_key_from(pod->meta, pod->shape->named_gang);
}

LIST(hold) pod_listed_holds(const struct pod *pod); /* none unless it is pending; takes NULL */
const struct pod *pod_with_holds(const struct pod *pod, const struct hold_list *holds);
LIST(resource) hold_requests_of(const struct pod *pod);

bool pod_shows_admission(const struct pod *pod); /* it is as an API server stored it, with its `spec` */
bool pod_is_finished(const struct pod *pod);
bool pod_is_pending(const struct pod *pod); /* it needs a node, and is not being deleted */
bool pod_is_mirror(const struct pod *pod);

/* One of OpenShift's guards of a static pod. It has no owner, yet an operator makes it again, on the same
 * node, once that is no longer cordoned. */
bool pod_is_guard(const struct pod *pod);

/* The annotation by which a pod or a node asks autoscalers to leave it alone, or NULL. */
const struct label *wish_to_stay(const struct meta *meta);

/* The node that it runs on or is nominated to. NULL if there is none, or it has finished. */
atom pod_takes_room_on(const struct pod *pod);
bool nominee_goes_first(const struct pod *nominee, const struct pod *pod); /* so `pod` must leave it room */
atom pod_claim_name(const struct pod *pod, const struct mount *mount);

/* Copies with one change. Both take NULL for "no node". */
const struct pod *pod_on_node(const struct pod *pod, atom node_name);
const struct pod *pod_nominated(const struct pod *pod, atom node_name);

/* The pod with its requests as that release counts them. Whoever loads a cluster puts this in it. */
const struct pod *pod_counted_by(const struct pod *pod, const struct features *features);

const struct host_port *port_on_all_addresses(const struct host_port *port);
