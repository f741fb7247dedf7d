/* preemption.h: which less important pods to remove, so that a pod that fits nowhere can run. It only plans.
 */
#pragma once
#include "engine/attempt.h"

/* How long past its grace period a victim keeps its preemptor waiting. */
#define VICTIM_PATIENCE_S 30

VALUES_BEGIN
struct candidate {
    atom node_name;
    LIST(pod) victims;  /* the most important first */
    int64_t violations; /* how many of them a budget protects */
};
VALUES_END
VALUE_TYPE(candidate, victims);

const struct candidate *candidate_of(atom node_name, struct pointers *victims,
                                     int64_t violations); /* sorts them */

/* Bounds the searches of a plan that may make very many. Once it is spent, each settles for an early find. */
struct preemption_effort {
    int64_t nodes_left;
    size_t searches_cut; /* which may have missed better victims */
};

struct preemption_options {
    struct preemption_effort *effort; /* NULL for no bound */
    int64_t now_s;
    bool gave_up_once;    /* on a stuck victim. It will not do so twice, so that it never kills victim after
                             victim. */
    bool heeds_every_pod; /* tries every removal in a what-if: the same plan, found slowly */
    bool only_best;       /* `candidates` has only the one that preemption_choose would pick */
    bool without_reasons; /* the caller will not describe a failure, so `reasons` may be incomplete */
};

enum preemption_result {
    PREEMPTION_DISABLED,
    PREEMPTION_FORBIDDEN, /* by the pod's preemptionPolicy */
    PREEMPTION_WAITING,   /* for `awaited` to leave the nominated node; without one, for its devices */
    PREEMPTION_USELESS,
    PREEMPTION_POSSIBLE,
};

struct preemption {
    enum preemption_result result;
    LIST(candidate) candidates;
    const struct pod *awaited; /* also set when the candidates are a way round it */
    bool barred_by_budget;     /* a strict budget ruled some node out */
    struct reason_counts reasons;
};

/* For an attempt that found no node. */
struct preemption preemption_plan(const struct attempt *attempt, struct preemption_options options,
                                  struct random *random);
void preemption_free(struct preemption *preemption);

/* The least harmful of the candidates, of which there must be one. */
const struct candidate *preemption_choose(LIST(candidate) candidates);

/* The whole FailedScheduling message. */
void preemption_describe_failure(const struct preemption *preemption, const struct attempt *attempt,
                                 struct buffer *out);

bool victim_is_stuck(const struct pod *victim, int64_t now_s);

/* "waiting for pod shop/web-1 to leave node n1: it has been terminating for 12s" */
void victim_describe(const struct pod *victim, int64_t now_s, struct buffer *out);
