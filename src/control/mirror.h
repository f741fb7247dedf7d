/* mirror.h: a cluster that follows the API server.
 *
 * What berth is about to write can be assumed: the cluster shows it at once, so that later decisions build on
 * it, and the server's own version is kept to fall back on. An object that cannot be understood gets a
 * warning, and a stand-in (decode.h) or else counts as deleted. A node's `holds` are taken off it once they
 * lapse. A kind that the server lacks is empty until it appears, and the cluster's features have the server's
 * release. Never leave a what-if open on the cluster while the loop runs. */
#pragma once
#include "engine/cluster.h"
#include "kube/resource.h"
#include "kube/watch/watch.h"

struct mirror;

/* What one user of a mirror needs of it. It serves them all. */
struct mirror_needs {
    uint64_t kinds;             /* a KIND_BIT for each. Succeeded and Failed pods count as deleted */
    uint64_t dispensable_kinds; /* more, that count as empty while they may not be listed or cannot be read,
                                   as POLICY_KINDS, GANG_KINDS and DEVICE_KINDS always do. The cluster then
                                   has them among its `unknown_kinds` */
    bool selectors_only;        /* as in decode.h */
    bool json;                  /* use no protobuf */
    uint64_t whole_kinds;       /* those for which mirror_json() works */
    bool whole_bound_pods;      /* otherwise only pending pods are kept whole */
    bool writes_claims;         /* for mirror_protobuf() */
    int64_t drift_interval_ms;  /* as in informer.h */
};

/* Called after each assumption and each report from the server, with what the cluster held before and holds
 * now. Either may be NULL, and they may be the same. It must not assume or forget anything. */
typedef void mirror_observer(void *context, const void *before, const void *after);

/* `rewound` is called when the server has gone back in time, before every assumption is dropped. */
struct mirror *mirror_new(struct client *client, mirror_observer *changed, loop_callback *rewound,
                          void *context);
void mirror_need(struct mirror *mirror, const struct mirror_needs *needs); /* later, only for more kinds */
void mirror_free(struct mirror *mirror);                                   /* takes NULL */
struct cluster *mirror_cluster(const struct mirror *mirror);

/* Starts following, or lists everything again. Nothing is followed until the first call. */
void mirror_catch_up(struct mirror *mirror);

bool mirror_has_synced(const struct mirror *mirror); /* since the last mirror_catch_up() */
bool mirror_is_fresh(const struct mirror *mirror);   /* synced, and heard from lately */
bool mirror_keeps_up(const struct mirror *mirror);   /* as in informer.h */

/* Whether it shows every change to a kind up to this resourceVersion. True of a kind that it does not follow.
 */
bool mirror_has_reached(const struct mirror *mirror, struct api_resource resource, const char *version);
/* Where to write objects of a kind: at the version that is followed. */
struct api_resource mirror_resource(const struct mirror *mirror, enum kind kind);
/* Why some kind cannot be followed just now, or NULL. It keeps trying regardless. */
const char *mirror_error(const struct mirror *mirror);

/* Carries an assumption over to a newer version from the server. Returns NULL if that version settles it. */
typedef const void *amendment(const void *reported, const void *assumed);

/* The object may be a new one. Without `amend`, the assumption ends with the server's next version. */
void mirror_assume(struct mirror *mirror, const void *object, amendment *amend);
void mirror_forget(struct mirror *mirror, const void *object); /* any assumption under its name */
void mirror_forget_all(struct mirror *mirror);

/* The server's version of the object with this one's kind, name and UID, or NULL. */
const void *mirror_reported(const struct mirror *mirror, const void *object);
const char *mirror_json(const struct mirror *mirror, const void *object); /* as the server sent it, or NULL */

/* The message that the server last sent, for a claim that is not allocated. Its data may be NULL. */
struct bytes mirror_protobuf(const struct mirror *mirror, const struct device_claim *claim);
