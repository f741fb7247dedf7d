/* autoscaler.h: the loop that carries scale plans out. It keeps nothing that it cannot do without: what a
 * successor needs in order to finish or undo a removal is on the Node and the Machine (docs/autoscale.md). */
#pragma once
#include "control/autoscaler/buffers.h"
#include "control/autoscaler/options.h"
#include "control/autoscaler/requests.h"
#include "control/runtime.h"

struct autoscaler;

/* It campaigns on `runtime`. `management` may be the runtime's client. All three are borrowed. */
struct autoscaler *autoscaler_new(struct runtime *runtime, struct client *management,
                                  const struct autoscaler_options *options, struct error *err);

/* Sends the last events and hands the lease back, running the loop briefly. */
void autoscaler_stop(struct autoscaler *autoscaler);
void autoscaler_free(struct autoscaler *autoscaler); /* takes NULL */

/* Why it is not alive, or not ready, or NULL. Waiting for the API server is never a reason to restart it. */
const char *autoscaler_liveness_problem(const struct autoscaler *autoscaler);
const char *autoscaler_readiness_problem(const struct autoscaler *autoscaler);
