/* shadow.h: the controller that compares another scheduler's decisions with berth's. It only reads.
 *
 * It keeps a timeline of the mirror's changes, and judges each decision `lag_ms` after it was seen, once the
 * other watches have had time to catch up. For that it rewinds the mirror's cluster in a what-if. */
#pragma once
#include "control/runtime.h"
#include "control/shadow/tally.h"

struct shadow;

struct shadow_options {
    const struct config *config; /* borrowed, as is the list */
    atom_list scheduler_names;   /* whose pods to judge; NULL for all */
    int64_t lag_ms;              /* how far any watch may trail the API server */
};

/* It begins once the mirror has synced. */
struct shadow *shadow_new(struct runtime *runtime, const struct shadow_options *options);
void shadow_free(struct shadow *shadow); /* takes NULL; before its runtime */

/* Judges nothing that is seen from now on. The tally is complete when its `finished` is set. */
void shadow_stop(struct shadow *shadow);
const struct shadow_tally *shadow_tally(const struct shadow *shadow);
size_t shadow_timeline_length(const struct shadow *shadow);
