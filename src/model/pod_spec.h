/* pod_spec.h: what admission reads of a pod, and placement does not. The scheduler never decodes it. */
#pragma once
#include "model/quantity.h"

enum container_role { CONTAINER_MAIN, CONTAINER_INIT, CONTAINER_SIDECAR };

/* What a pod does that some version of a Pod Security Standard forbids. */
enum breach {
    BREACH_APP_ARMOR = 1 << 0,
    BREACH_ADDED_CAPABILITIES = 1 << 1,
    BREACH_HOST_NAMESPACES = 1 << 2,
    BREACH_HOST_PATH = 1 << 3,
    BREACH_HOST_PORT = 1 << 4,
    BREACH_PROBE_HOST = 1 << 5,
    BREACH_PRIVILEGED = 1 << 6,
    BREACH_PROC_MOUNT = 1 << 7,
    BREACH_SELINUX = 1 << 8,
    BREACH_SELINUX_BEFORE_31 = 1 << 9,
    BREACH_UNCONFINED_SECCOMP = 1 << 10,
    BREACH_SYSCTL = 1 << 11,
    BREACH_SYSCTL_BEFORE_27 = 1 << 12,
    BREACH_SYSCTL_BEFORE_29 = 1 << 13,
    BREACH_SYSCTL_BEFORE_32 = 1 << 14,
    BREACH_HOST_PROCESS = 1 << 15,
    BREACH_ESCALATION = 1 << 16,
    BREACH_KEPT_CAPABILITIES = 1 << 17,
    BREACH_VOLUME_TYPE = 1 << 18,
    BREACH_MAY_BE_ROOT = 1 << 19,
    BREACH_ROOT_USER = 1 << 20,
    BREACH_NO_SECCOMP = 1 << 21,
};

/* Those that come of leaving a field out, which a webhook may fill in. */
#define DEFAULTED_BREACHES                                                                                   \
    (BREACH_ESCALATION | BREACH_KEPT_CAPABILITIES | BREACH_MAY_BE_ROOT | BREACH_NO_SECCOMP)

VALUES_BEGIN
struct container {
    atom name, image;
    LIST(resource) requests; /* a limit stands in for a missing request */
    LIST(resource) limits;
    atom_list claims; /* entries of the pod's resourceClaims */
    enum container_role role;
    char padding[4];
};

struct pod_spec {
    LIST(container) containers; /* init containers and sidecars first, in the order that they start */
    LIST(resource) requests;    /* of the whole pod, as are `limits` */
    LIST(resource) limits;
    LIST(resource) overhead;
    atom runtime_class;
    const struct shape *server_answer; /* what a dry run made of this template or manifest; or NULL */
    atom server_refusal;               /* or why it refused it */
    atom refused; /* why the API server would not create the pod, which then goes nowhere; or NULL */
    uint32_t breaches;
    bool security_unknown; /* its security contexts were left out, so `breaches` may lack some */
    bool windows, has_deadline;
    bool predicted;       /* berth admitted it, and no API server */
    bool confirmed;       /* it is a `server_answer`, so only quotas may still refuse it */
    bool always_restarts; /* its restartPolicy, as by default */
    char padding[6];
};
VALUES_END
VALUE_TYPE(container, claims);
VALUE_TYPE(pod_spec, refused);
