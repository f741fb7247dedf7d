/* relocate.h: places displaced pods, and their victims in turn. A plan says where a pod may go and keeps its
 * own books; the changes to the cluster are made here. Call it inside a what-if. Nothing is retained. */
#pragma once
#include "engine/gang/gang.h"
#include "plan/replacement.h"

/* Removes a pod for good, and frees its devices. */
void relocate_remove(struct cluster *cluster, const struct pod *pod);

/* A pod that needs a node. */
struct displaced {
    const struct pod *original;        /* whose place it takes, or NULL */
    const struct pod *pod;             /* pending; once it is placed, the copy that names its node */
    const struct profile *profile;     /* that places it */
    const struct displaced *preemptor; /* of `original`, or NULL */
    const void *tag;                   /* the plan's own */

    /* As the relocator's `decide`, for its gang while that is forming. A victim's replacement that has this
     * and a gang is placed after those of the other victims, with the rest of its gang. */
    struct gang_plan (*decide_gang)(void *context, const struct displaced *member);
};

struct relocator {
    struct cluster *cluster;
    uint64_t unknown_kinds; /* KIND_BITs */
    void *context;

    /* Where it goes, and who must leave first. Changes nothing in the cluster. */
    struct decision (*decide)(void *context, const struct displaced *displaced);

    /* It is placed and all its victims are gone, or else the decision has no host and nothing has changed. */
    void (*settled)(void *context, const struct displaced *displaced, const struct decision *decision);

    /* Called for each of those victims, as `original`. Setting `pod` and `profile` has its replacement placed
     * before the next victim is looked at. A plan may instead give it up, or keep it for later. */
    void (*preempted)(void *context, struct displaced *victim, struct replacement replacement);
};

/* Returns whether the pod itself found a node. */
bool relocate(const struct relocator *relocator, struct displaced *displaced);

/* Puts a pod in the cluster as one that waits for a node. */
void relocate_await(struct cluster *cluster, const struct pod *pod);

/* `members` are the displaced pods of one gang, which all wait in the cluster. Returns false, and does
 * nothing, if a scheduler may take them one at a time. Otherwise each is settled: none has a node unless the
 * gang's minimum has. Other pods of the gang that were waiting are placed with them. */
bool relocate_gang(const struct relocator *relocator, const struct pointers *members);

/* In order, but each gang at the turn of its first pod. The pods of gangs must be waiting in the cluster. */
void relocate_all(const struct relocator *relocator, struct displaced *queue, size_t count);

/* A pod that went with its node. */
struct casualty {
    const struct pod *pod;
    const struct node *node;
    struct replacement replacement;
    const struct pod *successor; /* pending in the cluster; NULL unless the replacement can move */
};

struct casualties {
    struct casualty *items; /* by pod */
    size_t count, capacity;
};

struct node_loss {
    LIST(node) nodes; /* which must exist */
    uint64_t unknown_kinds;
    bool pending_daemons_too;  /* those meant for the nodes; finding them visits every pod */
    struct warnings *warnings; /* may be NULL */
};

/* Removes the nodes with their pods, and the nominations to them. */
struct casualties relocate_lose_nodes(struct cluster *cluster, struct node_loss loss);
void casualties_free(struct casualties *casualties);
