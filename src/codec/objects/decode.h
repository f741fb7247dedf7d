/* decode.h: Kubernetes objects, from a document to the model. Each kind's own decoder may return
 * anything once the document has failed. */
#pragma once
#include "codec/format/format.h"
#include "model/workload.h"

struct decode_options {
    atom default_namespace;  /* for a manifest that names none; NULL means "default" */
    const char *api_version; /* NULL for the one that berth asks a server for */
    bool selectors_only;     /* skip what only plans need: pod templates, and what admission reads */
    bool abridged;           /* it comes from a snapshot, so its template is not whole */
};

/* For what the API server sends, which has to be lived with. A pod, node, budget or ResourceClaim that cannot
 * be decoded gives a stand-in, which says why. Any other kind gives NULL, as does an object without a name.
 * The document has the error either way. */
const void *decode_or_stand_in(enum kind kind, struct doc *doc, const struct decode_options *options);

/* Decodes an object of a known kind. On failure it returns NULL, and the document has the error. */
const void *decode_object(enum kind kind, struct doc *doc, const struct decode_options *options);
