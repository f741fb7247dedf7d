/* scaling.h: what the autoscaler keeps from one decision to the next, and when it next decides. Times are the
 * loop's, and 0 is never. */
#pragma once
#include "control/autoscaler/options.h"
#include "control/autoscaler/swap_state.h"
#include "control/runtime.h"

/* When scaling last did something, for the pauses that follow. */
struct pauses {
    int64_t added_ms, deleted_ms, failed_ms;
};

/* A condition of the status ConfigMap. */
struct condition {
    const char *status;
    int64_t since_s;
};

struct conditions {
    struct condition health, scale_up, scale_down;
};

struct scaling {
    const struct autoscaler_options *options;
    struct runtime *runtime;
    struct client *management; /* of the cluster that has the machines */
    struct provider *provider;
    struct hold_keeper *hold_keeper; /* NULL unless its plans want holds */

    struct scale_history history;
    struct map groups; /* group_states, by id */
    VEC(struct removal *) removals;
    struct swap_state swap;
    struct pauses pauses;
    bool halted;         /* by the last decision */
    int64_t scan_due_ms; /* at the latest */

    struct conditions conditions;
    struct call *status_call;
    atom status_uid; /* retained */
};

int64_t scaling_now_ms(const struct scaling *scaling);
bool scaling_is_within(const struct scaling *scaling, int64_t since_ms, int64_t pause_ms);
void scaling_scan_within(struct scaling *scaling, int64_t delay_ms);
struct node_groups scaling_find_groups(const struct scaling *scaling);

/* Whether removals must wait, in the group with these pauses or, with NULL, everywhere. */
bool scaling_is_cooling_down(const struct scaling *scaling, const struct pauses *group_pauses);

bool scaling_is_quiet(const struct scaling *scaling); /* so that no running pod may begin to move */
bool scaling_holds_are_kept(const struct scaling *scaling);

void scaling_stamp(const struct scaling *scaling, struct kept_map *times, atom key); /* with the present */
