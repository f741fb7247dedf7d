/* rollout.h: the books that a controller keeps while it makes and deletes one workload's pods by turns. */
#pragma once
#include "engine/cluster.h"
#include "plan/warnings.h"

enum deletion_cause {
    DELETION_REVISED,
    DELETION_SCALED_IN,
    DELETION_WITHDRAWN, /* it had only just been made */
};

struct deletion {
    const struct pod *pod;
    LIST(device_claim) claims; /* that it held */
    enum deletion_cause cause;
};

/* What the controllers have done to the cluster. It retains its pods. */
struct journal {
    struct cluster *cluster;
    struct warnings *warnings;
    struct pointers made;
    VEC(struct deletion) deleted;
    struct map members; /* of every rollout, by (namespace, name) */
};

struct replica {
    const struct pod *pod; /* retained */
    struct rollout *rollout;
    struct replica *replaces; /* the daemon beside which it surged */
    bool is_old, is_ready, is_new_here, is_gone;
};

struct replica_list {
    struct replica **items;
    size_t count, capacity;
};

struct replica_count {
    int64_t all, ready;
};

struct rollout {
    struct journal *journal;
    const struct workload *workload, *maker; /* retained; a Deployment's maker is its new ReplicaSet */
    void (*step)(struct rollout *rollout);   /* does all that the controller can do now */
    struct replica_list members;             /* it owns them, even those that are gone */
    struct replica_list outgoing;            /* the last goes first */
    struct replica_list slots;               /* a StatefulSet's, by ordinal; NULL where it has no pod */
    struct replica_list surging;             /* new daemons that wait beside an old one */
    struct map crowding;                     /* how many members each node has */
    struct replica_count old, fresh;
    int64_t max_surge, max_unavailable;
    size_t started, unrevised; /* the slots before which all are Ready, and from which all are revised */
    unsigned serial;           /* for names */
    bool replaces_pods;        /* it began with pods to replace */
};

/* Puts a new pod in the cluster, marked if the API server would refuse it now. Returns it as it was put. */
const struct pod *journal_make(struct journal *journal, const struct pod *pod);
void journal_delete(struct journal *journal, const struct pod *pod, enum deletion_cause cause);
void journal_clear(struct journal *journal); /* forgets what was made and deleted */

/* A bound pod counts as Ready unless its status says otherwise. */
bool counts_as_ready(const struct pod *pod);

struct rollout *rollout_new(struct journal *journal, const struct workload *workload,
                            void (*step)(struct rollout *rollout));
struct replica *rollout_adopt(struct rollout *rollout, const struct pod *pod, bool is_old);
struct replica *rollout_make(struct rollout *rollout, const struct pod *pod, bool is_old);
void rollout_delete(struct replica *member, enum deletion_cause cause);
void rollout_note(struct replica *member, const struct pod *pod, bool is_ready);

/* The first pod that it waits for, one without a node if there is any; or NULL. */
const struct pod *rollout_blocker(const struct rollout *rollout);
bool rollout_is_stuck(const struct rollout *rollout); /* given that nothing more will happen */
void rollout_destroy(struct rollout *rollout);
