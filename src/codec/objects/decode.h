/* decode.h: Kubernetes objects, from a document to the model. Each kind's own decoder may return
 * anything once the document has failed. */
#pragma once
#include "codec/format/format.h"
#include "model/workload.h"

struct decode_options {
    atom default_namespace; /* for a manifest that names none; NULL means "default" */
    bool selectors_only;    /* skip pod templates, which the scheduler does not need */
};

/* Decodes an object of a known kind. On failure it returns NULL, and the document has the error. */
const void *decode_object(enum kind kind, struct doc *doc, const struct decode_options *options);
