/* pod_verbs.h: binding, evicting and deleting pods, as kube-apiserver does. */
#pragma once
#include "api/answer.h"
#include "api/store.h"

struct answer pod_bind(struct store *store, const char *actor, const struct tree *pod,
                       const struct tree *binding);
struct answer pod_evict(struct store *store, const char *actor, const struct tree *pod,
                        const struct tree *eviction);

/* Also for any other object, which goes at once. `options` are DeleteOptions, or NULL. */
struct answer object_delete(struct store *store, const char *actor, const struct tree *object,
                            const struct tree *options);
