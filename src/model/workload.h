/* workload.h: the controllers that make pods, and the other objects that select or rank them. */
#pragma once
#include "model/pod.h"

VALUES_BEGIN
/* A Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet or Job. */
struct workload {
    const struct meta *meta;
    const struct selector *selector;
    const struct pod *template; /* unnamed; NULL where only selectors were decoded */
    LIST(claim) claim_templates;
    int32_t replicas; /* for a Job, how many pods it still runs at once */
    int32_t first_ordinal;
    int32_t max_unavailable; /* how many of a Deployment's pods a rollout may do without */
    bool revised;            /* a manifest has changed its template, so its pods are yet to be replaced */
    char padding[3];
};

struct service {
    const struct meta *meta;
    const struct selector *selector;
};

/* A number of pods, or a percentage of them. */
struct portion {
    int32_t number;
    bool is_set, is_percent;
    char padding[2];
};

/* A PodDisruptionBudget. */
struct budget {
    const struct meta *meta;
    const struct selector *selector;
    atom unreadable; /* why this is only a stand-in, which allows nothing; or NULL */
    atom_list disrupted_pods;
    struct portion min_available, max_unavailable;
    int32_t disruptions_allowed, current_healthy, desired_healthy, expected_pods;
    bool has_status;   /* a manifest has none */
    bool always_allow; /* unhealthyPodEvictionPolicy */
    char padding[6];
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
VALUE_TYPE(service, selector);
VALUE_TYPE(budget, disrupted_pods);
VALUE_TYPE(priority_class, meta);
VALUE_TYPE(lease, holder);

int32_t portion_of(struct portion portion, int32_t total); /* a percentage rounds up */
