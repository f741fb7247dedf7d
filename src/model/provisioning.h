/* provisioning.h: ProvisioningRequests, by which Kueue asks for room before it lets a job make its pods. Only
 * the autoscaler reads them, so they are no part of a cluster. */
#pragma once
#include "base/kept_map.h"
#include "model/pod.h"

#define PROVISIONING_API_GROUP "autoscaling.x-k8s.io"
#define CONDITION_ACCEPTED ATOM("Accepted")
#define CONDITION_PROVISIONED ATOM("Provisioned")
#define CONDITION_FAILED ATOM("Failed")
#define CONDITION_BOOKING_EXPIRED ATOM("BookingExpired")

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
VALUES_END
VALUE_TYPE(request_condition, message);
VALUE_TYPE(provisioning_request, conditions);

/* By namespace and name. A zeroed one is empty. */
struct provisioning {
    struct kept_map requests;
    struct kept_map templates; /* each is a pod */
};

void provisioning_free(struct provisioning *provisioning);

const struct request_condition *request_condition_of(const struct provisioning_request *request,
                                                     atom type);        /* or NULL */
bool request_is(const struct provisioning_request *request, atom type); /* that condition is true */

/* A copy with the condition set. Its time changes only with its status. */
const struct provisioning_request *request_with_condition(const struct provisioning_request *request,
                                                          atom type, bool holds, atom reason, atom message,
                                                          int64_t now_s);

atom pod_consumed_request(const struct pod *pod); /* its name, or NULL */
