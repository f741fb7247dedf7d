/* replacement.h: what would take a pod's place if it went away: a pod, nothing, or not known. Every plan asks
 * here, and differs only in what it makes of a doubt. */
#pragma once
#include "engine/cluster.h"
#include "plan/warnings.h"

/* The kind of controller that pods have which are only imagined. Each is replaced by its copy. */
#define OWNER_OF_STAND_INS ATOM("StandIns")

enum replacement_outcome {
    REPLACEMENT_POD,
    REPLACEMENT_NOTHING, /* `absence` says why */
    REPLACEMENT_UNKNOWN, /* `doubts` say why; a plan that goes on with its best guess must say so */
};

enum replacement_maker {
    MAKER_NONE,
    MAKER_CONTROLLER,
    MAKER_DAEMON_SET, /* on the same node only */
    MAKER_KUBELET,    /* likewise: it is a static pod */
};

enum replacement_absence {
    ABSENCE_NONE,
    ABSENCE_TERMINATING, /* its successor, if it has one, is a pod of its own */
    ABSENCE_NO_CONTROLLER,
    ABSENCE_FORFEITED, /* which takes the cluster to tell: see forfeit.h */
};

enum replacement_doubt {
    DOUBT_DEVICES = 1 << 0,           /* it uses devices, and some of the DEVICE_KINDS were not read */
    DOUBT_VOLUMES = 1 << 1,           /* it mounts claims, and claims or volumes were not read */
    DOUBT_CUSTOM_CONTROLLER = 1 << 2, /* which may not make another */
    DOUBT_GROUP = 1 << 3,             /* the kind of its gang's group was not read */
};

struct replacement {
    enum replacement_outcome outcome;
    enum replacement_maker maker;
    enum replacement_absence absence;
    unsigned doubts; /* even if nothing would replace it, since a copy of it would raise them too */
    atom why;        /* it is forfeited */
};

/* Changes nothing. `unknown_kinds` are the KIND_BITs of the kinds that were not read. */
struct replacement replacement_judge(const struct pod *pod, uint64_t unknown_kinds);

/* The KIND_BITs of the kinds that most pods can be placed without, but not this one's replacement. */
uint64_t replacement_special_kinds(const struct pod *pod);

/* Whether a pod may be made that could run on another node. */
static inline bool replacement_can_move(struct replacement replacement)
{
    return replacement.outcome != REPLACEMENT_NOTHING && replacement.maker == MAKER_CONTROLLER;
}

/* The pending pod itself, admitted: from the revision that its controller would use, or else a copy, with a
 * warning if it had a controller. Its claims are put in the cluster, and it is not. It keeps the name, so
 * putting it there removes the original.
 *
 * The original's ResourceClaims are released here, so pass them on first if it is to keep its devices
 * (pod_pass_claims). */
const struct pod *replacement_make(struct cluster *cluster, const struct pod *pod, struct warnings *warnings);
