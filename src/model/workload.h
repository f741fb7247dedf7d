/* workload.h: the controllers that make pods, and the other objects that select or rank them. */
#pragma once
#include "model/pod.h"

enum strategy_type { STRATEGY_ROLLING, STRATEGY_RECREATE, STRATEGY_ON_DELETE };

/* What a Job's podFailurePolicy makes of an evicted pod, from the mildest to the worst. */
enum job_action { JOB_IGNORE, JOB_COUNT, JOB_FAIL_INDEX, JOB_FAIL };

enum template_change {
    TEMPLATE_SAME,
    TEMPLATE_CHANGED,
    TEMPLATE_NOT_KNOWN, /* alike in all that bears on placement, and the rest cannot be compared */
};

#define LABEL_TEMPLATE_HASH ATOM("pod-template-hash")

VALUES_BEGIN
/* A number of pods, or a percentage of them. */
struct portion {
    int32_t number;
    bool is_set, is_percent;
    char padding[2];
};

/* How a Deployment, StatefulSet or DaemonSet replaces its pods. Defaults are filled in. */
struct strategy {
    struct portion max_surge, max_unavailable;
    int32_t partition;
    uint8_t type; /* enum strategy_type */
    bool paused;
    bool parallel;  /* podManagementPolicy */
    bool malformed; /* its type is unknown, or takes no rollingUpdate and has one */
};

/* How many pods a Job needs to succeed, and how many failed ones it puts up with. */
struct job_limits {
    int32_t backoff_limit, failed;
    int32_t backoff_limit_per_index; /* -1 if it has none */
    int32_t completions;             /* likewise */
    uint8_t on_eviction;             /* enum job_action; the worst, where it depends on the exit code */
    bool suspended, finished;
    bool indexed, all_at_once; /* the latter if its parallelism equals its completions */
    char padding[3];
};

/* A Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet or Job. Where only selectors were
 * decoded it has just `meta`, `selector` and `replicas`. */
struct workload {
    const struct meta *meta;
    const struct selector *selector;
    const struct pod *template;      /* unnamed; it has a `node_name` if the template names its node */
    const struct workload *previous; /* the first that a manifest was laid over, or NULL */
    atom digest;                     /* SCHEME:HASH of the whole template; NULL if it is not known */
    atom restarted_at;               /* by `kubectl rollout restart`; no part of the digest */

    /* What the labels of old and new pods say: a StatefulSet's controller-revision-hash, or a DaemonSet's
     * pod-template-generation, of which only the new one is known. */
    atom current_revision, update_revision;
    atom service_name;
    LIST(claim) claim_templates;
    struct strategy strategy;
    struct job_limits job;
    int32_t replicas; /* for a Job, how many pods it still runs at once */
    int32_t first_ordinal;
    bool lacks_selector; /* so `selector` is that of its template's labels */
    bool names_replicas;
    bool is_updating; /* its status says that some pods are of an earlier revision */
    uint8_t change;   /* enum template_change, since `previous` */
    char padding[4];
};

/* A HorizontalPodAutoscaler or a KEDA ScaledObject. */
struct replica_scaler {
    const struct meta *meta;
    atom target_name; /* NULL unless it scales a workload of a known kind */
    enum kind target_kind;
    int32_t min_replicas, max_replicas;
    bool wakes_from_zero;
    char padding[3];
};

struct service {
    const struct meta *meta;
    const struct selector *selector;
};

/* A PodDisruptionBudget. */
struct budget {
    const struct meta *meta;
    const struct selector *selector;
    atom unreadable; /* why this is only a stand-in, which allows nothing; or NULL */
    atom_list disrupted_pods;
    atom sync_failure; /* why the disruption controller cannot work it out, so that it allows nothing; or NULL
                        */
    struct portion min_available, max_unavailable;
    int32_t disruptions_allowed, current_healthy, desired_healthy, expected_pods;
    bool has_status;   /* a manifest has none */
    bool always_allow; /* unhealthyPodEvictionPolicy */
    bool stale;        /* its status is of an earlier spec, so the Eviction API does not go by it */
    bool guessed;      /* its status is berth's, which took a custom controller to have a scale */
    char padding[4];
};

struct priority_class {
    const struct meta *meta;
    int32_t value;
    bool is_default, never_preempts;
    char padding[2];
};

struct lease {
    const struct meta *meta;
    atom holder;
    int64_t duration_s;
};
VALUES_END
VALUE_TYPE(workload, claim_templates);
VALUE_TYPE(replica_scaler, target_name);
VALUE_TYPE(service, selector);
VALUE_TYPE(budget, sync_failure);
VALUE_TYPE(priority_class, meta);
VALUE_TYPE(lease, holder);

int32_t portion_of(struct portion portion, int32_t total); /* a percentage rounds up */
int32_t portion_rounded_down(struct portion portion, int32_t total);

/* A manifest or an autoscaler has lowered its replicas. */
bool workload_scales_in(const struct workload *workload);

/* Helm and Argo CD delete a hook and make it again, where another manifest would update its Job. */
bool job_is_hook(const struct workload *job);

enum template_change templates_compare(const struct workload *a, const struct workload *b);

/* The workload once a manifest has been applied to it. */
const struct workload *workload_over(const struct workload *earlier, const struct workload *manifest);
