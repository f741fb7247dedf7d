/* provisioning.h: ProvisioningRequests, by which Kueue asks for room before it lets a job make its pods, and
 * CapacityBuffers, which ask for room to spare. Only the autoscaler reads them, so they are no part of a
 * cluster. */
#pragma once
#include "base/kept_map.h"
#include "model/pod.h"

#define PROVISIONING_API_GROUP "autoscaling.x-k8s.io"
#define CONDITION_ACCEPTED ATOM("Accepted")
#define CONDITION_PROVISIONED ATOM("Provisioned")
#define CONDITION_FAILED ATOM("Failed")
#define CONDITION_BOOKING_EXPIRED ATOM("BookingExpired")
#define BUFFER_ACTIVE_STRATEGY ATOM("buffer.x-k8s.io/active-capacity")

enum provisioning_class { CLASS_FOREIGN, CLASS_CHECK_CAPACITY, CLASS_ATOMIC_SCALE_UP };

VALUES_BEGIN
struct request_condition {
    atom type, status, reason, message;
    int64_t changed_s, generation;
};

struct provisioning_request {
    const struct meta *meta; /* its kind is KIND_COUNT */
    atom resource_version;
    atom instance;           /* the autoscaler that it is meant for, or NULL */
    LIST(resource) pod_sets; /* in order: each is a PodTemplate's name, and a count */
    LIST(request_condition) conditions;
    int64_t generation;
    enum provisioning_class class;
    bool no_retry;
    char padding[3];
};

struct capacity_buffer {
    const struct meta *meta; /* its kind is KIND_COUNT */
    atom resource_version, strategy;
    atom template_name;           /* of a PodTemplate, or NULL */
    const struct owner *scalable; /* the workload whose pods it is for, or NULL */
    LIST(resource) limits;
    LIST(request_condition) conditions;
    int64_t generation;
    int32_t replicas, percent, reported_replicas; /* -1 if absent */
    char padding[4];
};
VALUES_END
VALUE_TYPE(capacity_buffer, conditions);
VALUE_TYPE(request_condition, message);
VALUE_TYPE(provisioning_request, conditions);

/* By namespace and name. A zeroed one is empty. */
struct provisioning {
    struct kept_map requests, buffers;
    struct kept_map templates; /* each is a pod */
};

void provisioning_free(struct provisioning *provisioning);

const struct request_condition *request_condition_of(const struct provisioning_request *request,
                                                     atom type);        /* or NULL */
bool request_is(const struct provisioning_request *request, atom type); /* that condition is true */

atom condition_status(bool holds); /* "True" or "False" */

/* Each gives a copy with the condition set. Its time changes only with its status. */
LIST(request_condition) conditions_with(LIST(request_condition) conditions,
                                        struct request_condition condition, int64_t generation,
                                        int64_t now_s);
const struct provisioning_request *request_with_condition(const struct provisioning_request *request,
                                                          atom type, bool holds, atom reason, atom message,
                                                          int64_t now_s);

atom pod_consumed_request(const struct pod *pod); /* its name, or NULL */
