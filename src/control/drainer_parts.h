/* drainer_parts.h: what the drainer's files share. */
#pragma once
#include "control/drainer.h"

/* A workload that is owed replacements. Its first three values are retained. */
struct debt {
    const struct awaited *awaited;
    atom node;           /* whose drain it comes from */
    atom preempted_on;   /* a victim's node, until it is clear that a replacement took its place */
    bool surged;         /* it is not settled until the extra replica has gone again */
    bool waived;         /* its replacements may stay pending */
    int64_t hopeless_ms; /* since when nothing has seemed to be coming; 0 if something is */

    /* As last counted. */
    int32_t placed, ready, pending, leaving;
    const struct pod *newest_pending, *newest_unready;
};

struct refused_eviction {
    atom uid, why; /* retained */
    int64_t retry_ms;
};

struct drainer {
    struct link *link;
    const struct drainer_options *options;
    atom_list nodes;  /* retained */
    atom failed_node; /* retained */

    VEC(struct debt) debts;
    bool awaits_departure; /* the debt last named has no replacement yet, and its old pod is still there */
    VEC(struct refused_eviction) refusals;

    /* Their keys and values are retained. */
    struct map departing; /* by UID: pods that are on their way out */
    struct map seen;      /* UIDs of the pods that were on the nodes before their workload lost one */
    struct map disturbed; /* titles of the workloads that have */
    struct map doubted;   /* titles of those that have sent a pod back, perhaps by chance */
    struct map said;      /* warnings */
};

enum progress {
    PROGRESS_DONE,
    PROGRESS_MADE,
    PROGRESS_WAITING, /* `err` says for what */
    PROGRESS_FAILED,
};

void kept_put(struct map *map, const void *key,
              const void *value);                      /* retains both, unless the key is there */
void drainer_warn(struct drainer *drainer, atom text); /* once */
void drainer_blame(struct drainer *drainer, atom node_name);

/* The debt of the pod's workload, made if need be. Follow with debts_count() and debt_expect(). */
struct debt *debts_open(struct drainer *drainer, const struct pod *pod, atom node_name);
void debts_restore(struct drainer *drainer, const struct awaited *awaited, atom node_name);
void debts_count(struct drainer *drainer);
void debts_clear(struct drainer *drainer);
void debt_expect(struct debt *debt, int32_t extra); /* what was last counted, and `extra` more */
struct debt *debts_find(struct drainer *drainer, const struct pod *pod); /* or NULL */

/* Drops the debts that are settled, and says what the others are waiting for. */
enum progress debts_review(struct drainer *drainer, struct error *err);

/* Writes a node's record, with the debts that come from it. */
bool drainer_record(struct drainer *drainer, atom node_name, struct error *err);

/* Plans, and starts what the first wave holds. DONE means that the nodes are empty. */
enum progress drainer_step(struct drainer *drainer, struct error *err);

/* Waits for the evicted pods to be gone. */
enum progress drainer_await_departures(struct drainer *drainer, struct error *err);

/* The surges for these nodes. An earlier run may have left one half begun. */
bool drainer_resume_surges(struct drainer *drainer, struct error *err);
bool drainer_end_surges(struct drainer *drainer, struct error *err);
