/* surge.h: one extra replica of a Deployment, for as long as it takes to evict another.
 *
 * Each object that changes gets two labels in the same write, saying for which node and from what. They are
 * labels because a Deployment's annotations spread to its ReplicaSets, and come back with a rollback. */
#pragma once
#include "control/errand.h"

struct surge {
    atom node_uid; /* NULL if there is no surge */
    int32_t from, to;
};

struct surge surge_of(const struct workload *deployment);

enum surge_change {
    SURGE_IDLE,
    /* Also raises the minimum of its HorizontalPodAutoscaler, which would take the replica away again. It
     * completes a surge that was half begun. */
    SURGE_BEGIN,
    SURGE_END,     /* puts back each number that still is what the surge made it */
    SURGE_END_ALL, /* of one node, as the server knows them */
};

/* Makes one change at a time. Zero it, and set the first fields. */
struct surger {
    struct errand errand;
    struct observer observer;

    /* These may be read. */
    enum surge_change change;
    const struct workload *deployment;

    /* Private. */
    struct surge surge;
    size_t stage, next;
    bool listed;
    LIST(meta) targets;
};

/* SURGE_END needs no node, and SURGE_END_ALL no Deployment. */
void surger_start(struct surger *surger, enum surge_change change, const struct workload *deployment,
                  atom node_uid);
enum progress surger_step(struct surger *surger, struct error *err); /* DONE once it is idle */
void surger_free(struct surger *surger);                             /* leaves it idle */
