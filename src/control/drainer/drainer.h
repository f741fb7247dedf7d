/* drainer.h: `berth drain`. It plans first, and changes nothing if anything blocks. Otherwise an evacuation
 * empties the nodes. A failure leaves them cordoned, and every surge ended. If the plan counts on an
 * operator, the cordons are on trial until the first eviction.
 *
 * Its task fails with ERROR_BAD_RECORD or ERROR_BLOCKED before it has changed anything. */
#pragma once
#include "control/evacuation/evacuation.h"
#include "control/task.h"

struct drainer_options {
    struct evacuation_policy policy; /* its holder is filled in */
    int64_t timeout_ms;              /* 0 for none */
    enum dry_run dry_run;
};

struct drainer;

struct drainer *drainer_new(struct runtime *runtime, const struct drainer_options *options, atom_list nodes,
                            struct observer observer);
void drainer_free(struct drainer *drainer); /* takes NULL */
struct task *drainer_task(struct drainer *drainer);
bool drainer_has_begun(const struct drainer *drainer); /* to change the cluster, and has not undone that */
