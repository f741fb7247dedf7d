/* gang.h: pods that run together or not at all, and the four kinds of object that declare them.
 * docs/gangs.md has what each one's fields mean. */
#pragma once
#include "model/object.h"
#include "model/quantity.h"

#define ANNOTATION_GANG_SIZE ATOM("berth/gang-size")
#define ANNOTATION_TOPOLOGY_REQUIRED ATOM("berth/topology-required")
#define ANNOTATION_TOPOLOGY_PREFERRED ATOM("berth/topology-preferred")
#define LABEL_COSCHEDULING_GROUP ATOM("scheduling.x-k8s.io/pod-group")
#define ANNOTATION_VOLCANO_GROUP ATOM("scheduling.k8s.io/group-name")
#define VOLCANO_ROLE ATOM("volcano.sh/task-spec") /* an annotation or a label */

enum { GANG_SIZE_LIMIT = 20000, TOPOLOGY_LEVEL_LIMIT = 16 };

VALUES_BEGIN
/* Which gang a pod is in. */
struct gang_key {
    atom namespace;
    atom name;      /* of the object that declares it, or of the pods' controller */
    atom part;      /* the group in a Workload, or the controller's kind; or NULL */
    atom replica;   /* a Workload's group makes one gang for each of these */
    enum kind kind; /* of that object; KIND_COUNT if the pods carry ANNOTATION_GANG_SIZE */
    char padding[4];
};

/* What a scheduler says of a group. Each kind has some of the fields. */
struct group_status {
    atom phase;
    atom reason, message; /* why it is not scheduled; or NULL */
    int32_t running, succeeded, failed;
    bool scheduled;
    char padding[3];
};

struct pod_group {
    const struct meta *meta;
    LIST(resource) parts; /* of a Workload: each of its groups, with its minimum */
    LIST(resource) roles; /* each with its own minimum */
    LIST(resource) min_resources;
    atom topology_key;
    atom problem;          /* why none of its pods can be placed; or NULL */
    atom_list idle_fields; /* those that it sets, and berth does not act on */
    const struct group_status *status;
    int32_t minimum;
    bool goes_whole; /* as a victim: see gang_add_fellow_victims */
    bool never_preempts;
    char padding[2];
};
VALUES_END
VALUE_TYPE(gang_key, replica);
VALUE_TYPE(group_status, message);
VALUE_TYPE(pod_group, status);

/* From a pod's metadata and from what its spec names, which may be NULL. NULL if it is in no gang. */
const struct gang_key *gang_key_from(const struct meta *pod, const struct gang_key *named);
const struct gang_key *
gang_key_of_group(const struct pod_group *group); /* of a Workload, it lacks the part */

atom gang_name(const struct gang_key *key); /* namespace/name, and any part of a Workload */
atom gang_role(const struct meta *pod);     /* or NULL */

/* The label keys in a topology annotation. NULL if one is empty or impossible, or they are too many. */
atom_list topology_keys_parse(const char *text);
