/* ruling.h: what the gate holds against a release. It retains its values. A zeroed one passes. */
#pragma once
#include "plan/simulate/simulate.h"

enum fault_reason { FAULT_REFUSED, FAULT_NO_ROOM, FAULT_DISPLACES, FAULT_NOT_KNOWN };

const char *fault_reason_name(enum fault_reason reason);

struct fault {
    enum fault_reason reason;
    atom object; /* such as Deployment/shop/web */
    atom detail;
    const struct pod *unplaced; /* a pod that no node takes as the simulation left things, or NULL */
    atom summary;               /* with `unplaced`: the detail without the scheduler's message */
    enum rollout_remedy remedy;
};

struct ruling {
    VEC(struct fault) faults; /* by reason, and then by object */
    struct pointers notes;    /* sentences: what a reviewer should know, though it does not count */
    size_t object_count;      /* in the release */
    size_t started_count;     /* of its pods that get a node */
};

void ruling_add(struct ruling *ruling, struct fault fault);
void ruling_note(struct ruling *ruling, atom note);
void ruling_sort(struct ruling *ruling);
void ruling_free(struct ruling *ruling);

/* As a fault names them. */
atom fault_object(const char *kind, atom name);
atom fault_object_of(const void *object);
atom fault_workload_of(const struct cluster *cluster, const struct pod *pod);
