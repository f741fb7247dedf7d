/* next_wave.h: plans the rest of an evacuation from the cluster as it is now. */
#pragma once
#include "control/evacuation/scope.h"

/* What is remembered from one plan to the next. A zeroed one is empty. */
struct wave_planner {
    struct kept_map seen;      /* UIDs of the pods that were on the nodes before their workload lost one */
    struct kept_map disturbed; /* the workloads that have */
    struct kept_map doubted;   /* those that have sent a pod back, perhaps by chance */
    struct kept_map surged;    /* by UID: the pods that it has begun a surge for */
    atom hold_keeper;          /* a scheduler that has been seen to keep holds; retained */
    int64_t operator_due_ms;   /* while an operator is waited for; else 0 */
    bool has_acted;            /* it has begun to evict or to surge */
};

void wave_planner_free(struct wave_planner *planner);
void wave_planner_observe(struct wave_planner *planner, const struct pod *before, const struct pod *after);
void wave_planner_note_eviction(struct wave_planner *planner, const struct scope *scope,
                                const struct pod *pod);
bool wave_planner_can_steer(const struct wave_planner *planner, const struct pod *pod);

/* A zeroed one is empty. It lasts until the next sweep. */
struct next_wave {
    struct pointers evictions;  /* pods, in order */
    struct pointers surges;     /* pods whose Deployment needs its extra replica first */
    struct pointers forfeited;  /* those of the evictions that their controller will not replace */
    struct pointers with_gang;  /* those of them that must not go without the others of their gang */
    struct map relieved;        /* by surged Deployment: the pod that its extra replica stands in for */
    struct map holds;           /* for all the waves that are left, as in notices.h */
    bool keeps_holds;           /* those of the last plan still stand */
    const struct pod *returned; /* it has come back to one of the nodes */
};

void next_wave_free(struct next_wave *next);

/* WAITING if some pod is blocked by what may clear. The others can still go, unless an operator is waited
 * for. */
enum progress next_wave_plan(struct wave_planner *planner, struct scope *scope, struct next_wave *next,
                             struct error *err);

/* Replaces `holds` with those for all the pods that are left, unless some pod has no room. */
bool next_wave_replan_holds(struct wave_planner *planner, struct scope *scope, struct map *holds);

/* The holds that other evacuations have where these are. */
LIST(hold) rival_holds(const struct scope *scope, const struct map *holds);

enum progress blocker_fail(const struct blocker *blocker, struct error *err); /* names it, and its remedy */
