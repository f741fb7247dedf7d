/* errand.h: one piece of business with the API server at a time, for a step that must not block.
 *
 * Each function starts its errand or says how far it has come: call it again with the same arguments until it
 * is done. Asking for something else drops the errand under way. The runtime is woken by each reply, and
 * editors run inside the call, so their context can be anything that the step can see. */
#pragma once
#include "control/progress.h"
#include "control/runtime.h"

/* Writes members of `metadata` and of `spec`, as in a merge patch, or nothing if the object is as it should
 * be, and is then DONE; or it is WAITING or FAILED. It may be called several times, also after its patch has
 * taken effect. It is not called for an object that is gone. */
typedef enum progress object_editor(void *context, struct doc *object, struct json *metadata,
                                    struct json *spec, struct error *err);

struct edit {
    struct api_resource resource;
    atom namespace, name;
    object_editor *editor;
    void *context;
    uintptr_t purpose; /* optional: tells apart edits that share an object and an editor */
};

/* Zero it, and set the first fields. */
struct errand {
    struct runtime *runtime;
    bool dry_run; /* the server checks writes, and stores nothing */

    /* Private. */
    atom request; /* its method and path */
    struct call *call;
    bool answered;
    struct reply reply;
    struct document document;
    int64_t answered_ms, retry_ms;
    atom trouble; /* what it waits for until then */
    struct edit edit;
    atom edited, patch, version; /* the object's path; what is being written; what the mirror must reach */
    int conflicts;
    unsigned rewinds; /* the runtime's, when the edit began */
};

void errand_free(struct errand *errand); /* it can be used again; a write that has left may still land */

/* One try. NULL until the reply has come, which lasts until the errand is next used. */
const struct reply *errand_send(struct errand *errand, struct request request);

/* Reads an object or a list as JSON, through any outage. `*object` is NULL if there is none. */
enum progress errand_get(struct errand *errand, atom path, struct doc **object, struct error *err);

/* Reads, edits and patches, from the start again if the object has changed in between. It is done when the
 * mirror shows the result, and with it every earlier change to that kind. */
enum progress errand_edit(struct errand *errand, struct edit edit, struct error *err);
