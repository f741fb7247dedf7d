/* state.h: what the files of this folder share.
 *
 * A pod leaves the queue for decide.c, perhaps by way of extender_round.c. It is then bound (binding.c), or
 * given back with a report (reports.c) and perhaps victims (victims.c). Work that spans turns holds the pod's
 * value and looks its entry up again, since the pod can go at any time. Each kind of work can be abandoned
 * when the lease is lost. */
#pragma once
#include "control/leadership.h"
#include "control/scheduler/scheduler.h"
#include "engine/preemption.h"
#include "engine/queue.h"
#include "kube/events.h"

struct scheduler {
    const struct config *config;
    struct client *client;
    struct loop *loop;
    struct mirror *mirror;
    struct cluster *cluster;
    struct leadership *leadership;
    struct recorder *recorder;
    struct queue queue;
    struct timer *wake;
    struct random random;
    uint64_t changes; /* counts those that could help a pod */
    bool acting, stopping;

    struct map bindings;      /* a set of those under way */
    struct map held_bindings; /* those that wait for volumes or for a report to be written */
    bool held_may_proceed;
    struct map evictions;
    struct reports *reports;
    struct extenders *extenders;
    struct consultation *consultation; /* one at a time, as extenders expect */
};

/* One attempt at a pod, from the queue to its outcome. */
struct cycle {
    struct scheduler *scheduler;
    const struct profile *profile;
    int64_t started_us;
};

/* decide.c */
void decide(struct scheduler *scheduler, struct queued *entry);
void decide_on_node(const struct cycle *cycle, struct queued *entry, struct attempt *attempt);
void decide_without_node(const struct cycle *cycle, struct queued *entry, const struct attempt *attempt);
void decide_on_victims(const struct cycle *cycle, struct queued *entry, LIST(candidate) candidates,
                       atom message, unsigned rejectors);
void decide_error(const struct cycle *cycle, struct queued *entry, const char *message);

/* Assumes that the pod waits for this node, or for none. */
void nominate(struct scheduler *scheduler, const struct pod *pod, atom node_name);

/* binding.c */
void binding_start(const struct cycle *cycle, struct queued *entry, const struct host *host);
void binding_assume_again(struct scheduler *scheduler,
                          const struct pod *pod); /* if it is still being bound */
void bindings_resume_held(struct scheduler *scheduler);
void bindings_abandon(struct scheduler *scheduler);

/* victims.c */
void victims_evict(const struct cycle *cycle, const struct pod *preemptor, const struct candidate *candidate);
void victims_abandon(struct scheduler *scheduler);

/* extender_round.c. Each takes over a pod in which extenders are interested, and says whether it did. */
bool consult_about_nodes(const struct cycle *cycle, struct queued *entry, const struct attempt *attempt);
bool consult_about_victims(const struct cycle *cycle, struct queued *entry, LIST(candidate) candidates,
                           atom message, unsigned rejectors);
void consultation_abandon(struct scheduler *scheduler);

/* routes.c */
void collect_queue_metrics(void *scheduler);
