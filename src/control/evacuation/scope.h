/* scope.h: the nodes of one evacuation, and the pods that are on their way off them. */
#pragma once
#include "base/kept_map.h"
#include "control/evacuation/policy.h"

struct scope {
    struct runtime *runtime;
    const struct evacuation_policy *policy;
    struct observer observer;
    atom id;                   /* retained, as are the values below */
    atom_list nodes;           /* those that still exist */
    struct kept_map departing; /* pods, by UID */
    struct kept_map warnings;  /* those given */
    struct delay delay;
};

void scope_free(struct scope *scope);

int64_t scope_now_ms(const struct scope *scope);
int64_t scope_now_s(const struct scope *scope);
struct eviction_options scope_eviction_options(const struct scope *scope);

void scope_warn(struct scope *scope, atom text); /* once */
void scope_blame(struct scope *scope, enum delay_kind kind, const struct pod *pod, atom node);
void scope_advance(struct scope *scope); /* restarts the delay's clock */

/* An item of a list from the server, or its stand-in. NULL if it has not even a name. */
const struct pod *listed_pod(struct doc *item);

/* The policy's verdict. A pod that its selector leaves out is skipped. */
enum fate scope_judge(const struct scope *scope, const struct pod *pod, struct blocker *blocker);

/* Whether the workload, which may be NULL, has a surge for one of these nodes, or for a node that is gone. */
bool scope_has_surge(const struct scope *scope, const struct workload *workload);
/* A Deployment with such a surge that is not a key of `wanted`, or NULL. */
const struct workload *scope_spare_surge(const struct scope *scope, const struct map *wanted);
