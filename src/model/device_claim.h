/* device_claim.h: ResourceClaims, what they ask for and were given, and their templates. */
#pragma once
#include "model/device.h"
#include "model/pod.h"

#define DEVICE_CLAIM_FINALIZER ATOM("resource.kubernetes.io/delete-protection")
#define ANNOTATION_EXTENDED_CLAIM ATOM("resource.kubernetes.io/extended-resource-claim")

/* The API's limits for one claim. */
enum {
    CLAIM_DEVICE_LIMIT = 32,
    CLAIM_REQUEST_LIMIT = 32,
    CLAIM_CONSTRAINT_LIMIT = 32,
    CLAIM_ALTERNATIVE_LIMIT = 8,
    CLAIM_CONSUMER_LIMIT = 256,
};

VALUES_BEGIN
struct device_toleration {
    atom key, value, effect;
    int64_t seconds;
    bool any_value, has_seconds;
    char padding[6];
};

/* One way to meet a request: its `exactly`, or an item of its `firstAvailable`. */
struct device_alternative {
    atom name; /* as results give it: "request" or "request/subrequest" */
    atom class_name;
    atom_list selectors;
    LIST(device_toleration) tolerations;
    LIST(device_capacity) capacities;
    int64_t count; /* 0 for all that match */
    bool admin_access;
    char padding[7];
};

struct device_request {
    atom name;
    LIST(device_alternative) alternatives; /* the most wanted first */
};

struct device_constraint {
    atom attribute;
    atom_list requests; /* none means all */
    bool distinct;      /* rather than matching */
    char padding[7];
};

struct device_claim_spec {
    LIST(device_request) requests;
    LIST(device_constraint) constraints;
    LIST(device_config) configs;
    atom unsupported; /* what it asks that berth does not know, so that it is never allocated; or NULL */
};

/* One device that a claim was given. */
struct device_result {
    atom request; /* an alternative's name */
    const struct device_id *device;
    atom share_id;                  /* NULL if it has the whole device */
    LIST(device_capacity) consumed; /* by that share */
    LIST(device_toleration) tolerations;
    atom_list binding_conditions, binding_failure_conditions;
    bool admin_access;
    char padding[7];
};

struct device_allocation {
    LIST(device_result) results;
    LIST(device_config) configs;
    const struct node_selector *nodes; /* NULL for all */
    int64_t made_s;                    /* 0 unless it was written with an allocationTimestamp */
};

struct claim_consumer {
    atom api_group, resource, name, uid;
};

/* What a driver reports of an allocated device. */
struct device_status {
    const struct device_id *device;
    atom share_id;
    atom_list true_conditions;
};

struct device_claim {
    const struct meta *meta;
    atom resource_version;
    const struct device_claim_spec *spec;
    const struct device_allocation *allocation; /* or NULL */
    LIST(claim_consumer) reserved_for;
    LIST(device_status) statuses;
    atom_list finalizers; /* all of them, at any time */
};

struct device_claim_template {
    const struct meta *meta;
    const struct device_claim_spec *spec;
};
VALUES_END
VALUE_TYPE(device_toleration, effect);
VALUE_TYPE(device_alternative, capacities);
VALUE_TYPE(device_request, alternatives);
VALUE_TYPE(device_constraint, requests);
VALUE_TYPE(device_claim_spec, unsupported);
VALUE_TYPE(device_result, binding_failure_conditions);
VALUE_TYPE(device_allocation, nodes);
VALUE_TYPE(claim_consumer, uid);
VALUE_TYPE(device_status, true_conditions);
VALUE_TYPE(device_claim, finalizers);
VALUE_TYPE(device_claim_template, spec);

/* The first NoSchedule or NoExecute taint that is not tolerated, or NULL. */
const struct device_taint *untolerated_device_taint(LIST(device_toleration) tolerations,
                                                    LIST(device_taint) taints);

/* Whether a constraint's or a config's list of `requests` takes in this alternative. */
bool device_requests_cover(atom_list names, const struct device_request *request,
                           const struct device_alternative *alternative);

static inline bool device_request_has_subrequests(const struct device_request *request)
{
    return request->alternatives && request->alternatives[0]->name != request->name;
}

/* Manifests have no UIDs, so where either lacks one the names decide. */
bool claim_consumer_is(const struct claim_consumer *consumer, const struct pod *pod);
bool device_claim_is_reserved_for(const struct device_claim *claim, const struct pod *pod);
bool device_claim_is_owned_by(const struct device_claim *claim, const struct pod *pod);
bool device_claim_is_for_extended_resources(const struct device_claim *claim);

/* Copies with one change. */
const struct device_claim *device_claim_allocated(const struct device_claim *claim,
                                                  const struct device_allocation *allocation);
const struct device_claim *device_claim_deallocated(const struct device_claim *claim);
const struct device_claim *device_claim_reserved(const struct device_claim *claim, const struct pod *pod);
const struct device_claim *device_claim_unreserved(const struct device_claim *claim, const struct pod *pod);

/* A new claim that the pod owns. Its name starts with the pod's and `purpose`. */
const struct device_claim *device_claim_for_pod(const struct pod *pod, atom purpose,
                                                const struct device_claim_spec *spec,
                                                LIST(label) annotations);

/* Why `now`, which may be NULL, no longer has the allocation that `taken` has; or NULL. */
atom device_claim_loss(const struct device_claim *taken, const struct device_claim *now);

bool device_allocation_has_conditions(const struct device_allocation *allocation);

enum device_readiness { DEVICES_READY, DEVICES_PREPARING, DEVICES_FAILED };

/* By the binding conditions of an allocated claim. They fail if they are still awaited `timeout_s` after the
 * allocation. A `now_s` of 0 never times out. */
enum device_readiness device_claim_readiness(const struct device_claim *claim, int64_t now_s,
                                             int64_t timeout_s);
