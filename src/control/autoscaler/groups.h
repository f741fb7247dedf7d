/* groups.h: what is remembered about each group from one decision to the next. */
#pragma once
#include "control/autoscaler/scaling.h"

/* Its values are retained. */
struct group_state {
    struct scaling *scaling;
    atom id, name;

    struct call *resize;
    int32_t from, to, max_size;
    LIST(object) waiting;  /* the pods and groups that the resize is for */
    int unanswered;        /* resizes in a row */
    atom outdated_version; /* of the group, which the server is known to have replaced */
    int64_t outdated_ms;

    int64_t short_since_ms; /* since when it has lacked machines */
    int32_t own_increase;   /* what berth has added in that time, and so may take back */

    int64_t backoff_ms, failed_ms;
    const char *failure_code; /* as in cluster_autoscaler_failed_scale_ups_total */
    atom_list blamed;         /* the names of stuck machines that have had their backoff */

    size_t removal_count;
    struct removal *shrinker; /* only one machine is marked at a time */
    struct pauses pauses;
    struct conditions conditions;
};

struct group_state *group_state_of(struct scaling *scaling, const struct node_group *group);
void group_states_prune(struct scaling *scaling, const struct node_groups *groups); /* NULL drops them all */
void group_back_off(struct group_state *state, const char *metric_reason, atom why);
void groups_end_backoffs(struct scaling *scaling);
