/* decode.h: Kubernetes objects, from a document to the model. */
#pragma once
#include "codec/format/format.h"
#include "model/workload.h"

struct decode_options {
    atom default_namespace; /* for a manifest that names none; NULL means "default" */
    bool selectors_only;    /* skip pod templates, which the scheduler does not need */
};

/* Decodes an object of a known kind. On failure it returns NULL, and the document has the error. */
const void *decode_object(enum kind kind, struct doc *doc, const struct decode_options *options);

/* Parts that a scheduler configuration shares with objects. They take NULL. */
const struct selector *decode_selector(struct doc *selector);
const struct node_selector *decode_required_node_affinity(struct doc *node_affinity,
                                                          LIST(requirement) all_of);
LIST(node_term) decode_node_preferences(struct doc *node_affinity);
LIST(spread) decode_spreads(struct doc *constraints); /* a list from field_objects */
