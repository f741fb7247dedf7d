/* parts.h: the autoscaler's state, which the files of this folder share. Times are monotonic, and 0 is never.
 * Values that these structs hold are retained. */
#pragma once
#include "base/log.h"
#include "control/autoscaler/autoscaler.h"
#include "control/leadership.h"
#include "kube/events.h"

/* kube-apiserver gives up on a request after a minute. */
#define ORPHANED_WRITE_MS (70 * SECOND_MS)

/* A condition of the status ConfigMap. */
struct condition {
    const char *status;
    int64_t since_s;
};

struct conditions {
    struct condition health, scale_up, scale_down;
};

/* When scaling last did something, for the pauses that follow. */
struct pauses {
    int64_t added_ms, deleted_ms, failed_ms;
};

struct group_state {
    struct autoscaler *autoscaler;
    atom id, name;

    struct call *resize;
    int32_t from, to, max_size;
    LIST(pod) waiting;     /* those that the resize is for */
    int unanswered;        /* resizes in a row */
    atom outdated_version; /* of the group, which the server is known to have replaced */
    int64_t outdated_ms;

    int64_t short_since_ms; /* since when it has lacked machines */
    int32_t own_increase;   /* what berth has added in that time, and so may take back */

    int64_t backoff_ms, failed_ms;
    const char *failure_code; /* as in cluster_autoscaler_failed_scale_ups_total */
    atom_list blamed;         /* the names of stuck machines that have had their backoff */

    struct removal *shrinker; /* only one machine is marked at a time */
    struct pauses pauses;
    struct conditions conditions;
};

enum step {
    STEP_TAINT,
    STEP_CHECK, /* waits for a plan that is made after the pause */
    STEP_DRAIN,
    STEP_CONFIRM, /* asks the server, not the cache, whether the node is empty */
    STEP_SHRINK,  /* marks the machine, lowers the replicas, and waits for the deletion */
    STEP_UNDO,
    STEP_DONE,
};

struct eviction {
    struct removal *removal;
    const struct pod *pod;
    struct call *call;
    int64_t retry_ms;
    int64_t gone_by_ms; /* set once it is terminating */
    atom refusal;
    bool required; /* otherwise it is tried once, after the others have gone, and not waited for */
    bool tried;
};

struct removal {
    struct autoscaler *autoscaler;
    struct group_state *group;
    const struct machine *machine; /* as it was at the start */
    const struct node *node;       /* likewise; NULL if it never registered */
    const char *reason;            /* as in cluster_autoscaler_scaled_down_nodes_total; NULL without a node */
    bool occupied;

    enum step step;
    int64_t step_ms; /* when that began */
    struct call *call;
    struct listing *listing;
    int64_t retry_ms;
    atom trouble;               /* with the last request */
    const void *written;        /* the object that it was to change */
    bool unseen;                /* it succeeded, and the cache may not show that yet */
    int64_t uncertain_until_ms; /* a write that lowers the replicas may take effect until then */
    VEC(struct eviction) evictions;
};

struct autoscaler {
    const struct autoscaler_options *options;
    struct client *client, *management;
    struct mirror *mirror;
    struct leadership *leadership;
    struct provider *provider;
    struct recorder *recorder;
    struct informer *priority_informer;
    LIST(group_priority) priorities;
    struct random random;

    struct timer *scan, *tick;
    int64_t scan_due_ms; /* at the latest */
    int64_t batch_started_ms, expiry_ms;
    bool acting, stopping;
    bool halted; /* by the last decision */

    struct scale_history history; /* the values of `unneeded` are times, which it owns */
    struct map groups;            /* group_states, by id */
    VEC(struct removal *) removals;
    struct pauses pauses;
    struct conditions conditions;
    struct call *status_call;
    atom status_uid;
};

/* autoscaler.c */
bool autoscaler_may_act(const struct autoscaler *autoscaler);
void autoscaler_scan_within(struct autoscaler *autoscaler, int64_t delay_ms);
struct node_groups autoscaler_find_groups(const struct autoscaler *autoscaler);

/* history.c: each map of the history retains its keys and values. */
void history_put(struct map *map, const void *first, const void *second,
                 const void *value); /* NULL removes */
void history_clear(struct map *map);
struct group_state *group_state_of(struct autoscaler *autoscaler, const struct node_group *group);
void group_states_prune(struct autoscaler *autoscaler, const struct node_groups *groups);
void group_back_off(struct group_state *state, const char *metric_reason, atom why);
void groups_end_backoffs(struct autoscaler *autoscaler);

/* grow.c */
bool growth_is_unsettled(const struct autoscaler *autoscaler, const struct node_groups *groups);
bool growth_notice_failures(struct autoscaler *autoscaler, const struct scale_plan *plan); /* any new ones? */
void growth_apply(struct autoscaler *autoscaler, const struct scale_plan *plan);

/* shrink.c */
void shrink_review(struct autoscaler *autoscaler, const struct scale_plan *plan); /* removals under way */
void shrink_apply(struct autoscaler *autoscaler, const struct scale_plan *plan);
void shrink_forget_timers(struct autoscaler *autoscaler);
bool shrink_is_paused(const struct autoscaler *autoscaler, const struct group_state *group); /* takes NULL */

/* removal.c */
struct removal *removal_begin(struct autoscaler *autoscaler, const struct node_group *group,
                              struct member member, const char *reason, enum step step);
struct removal *removal_of(const struct autoscaler *autoscaler, const struct machine *machine); /* or NULL */
void removal_enter(struct removal *removal, enum step step);
void removal_fail(struct removal *removal, const char *why);
void removal_cancel(struct removal *removal, const char *why); /* the node turns out to be needed */
void removals_advance(void *context);
void removals_abandon(struct autoscaler *autoscaler); /* to the next leader, which may be this one */

/* evict.c */
void evictions_begin(struct removal *removal);
void evictions_advance(struct removal *removal);
void evictions_free(struct removal *removal);
void removal_confirm_empty(struct removal *removal);

/* taints.c: each is refused unless the node is still as it is given. */
enum node_edit { EDIT_CONDEMN, EDIT_REPRIEVE, EDIT_ADD_CANDIDATE, EDIT_DROP_CANDIDATE };

struct call *node_edit(const struct autoscaler *autoscaler, const struct node *node, enum node_edit edit,
                       reply_callback *done, void *context);

/* report.c and status.c */
PRINTF(5)
void report_event(const struct autoscaler *autoscaler, const void *object, bool warning, const char *reason,
                  const char *format, ...); /* a NULL object is the status ConfigMap */
void report_start(void);
void report_plan(const struct autoscaler *autoscaler, const struct scale_plan *plan, int64_t took_us);
void report_scaled_up(int32_t nodes);
void report_scaled_down(const char *reason);
void report_failed_scale_up(const char *reason);
void report_evicted(void);
void report_failure(const char *type);
void status_write(struct autoscaler *autoscaler, const struct scale_plan *plan);
