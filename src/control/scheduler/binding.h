/* binding.h: one pod on its way to its node, and the ways in which that ends. bindings.h starts it, prebind.h
 * waits for what it needs, and bind_request.h binds it. */
#pragma once
#include "control/scheduler/bindings_state.h"
#include "control/scheduler/device_reservation.h"

/* A gang's bindings. None sends its bind until all have their volumes and devices. */
struct crew {
    struct map members; /* a set */
    size_t unready;
    bool is_starting;
    bool is_disbanded; /* one failed before then */
    bool is_committed; /* a bind has been let go, so the others follow whatever becomes of their nodes */
    bool is_recalled;  /* a node changed before that, so none goes */
};

struct binding {
    struct bindings *bindings;
    struct runtime *runtime;
    struct cycle cycle;
    const struct pod *pod;   /* placed; retained */
    const struct node *node; /* as it was when it was chosen; retained */
    struct reservation reservation;
    struct device_reservation devices;
    struct crew *crew; /* or NULL */
    bool into_hold, is_ready;
    bool nominates; /* while it waits, the pod's status names its node */
    bool node_has_changed, pod_has_gone;
    int attempts;
    int64_t queued_ms, phase_started_us;

    /* What it is waiting for. */
    struct call *call;
    struct extender_call *extender_call;
    struct timer *timer, *device_timer;

    atom failure;      /* retained: what went wrong with a bind that may have taken effect all the same */
    bool unanswered;   /* a bind got no verdict, so it may land yet */
    bool may_be_bound; /* here or elsewhere, so its devices must stay its own */
    int64_t backoff_ms;
};

void binding_start_timer(struct binding *binding, loop_callback *callback, int64_t delay_ms);
void binding_stop_timer(struct binding *binding);
void binding_send(struct binding *binding, struct request request, reply_callback *done);

/* Each of the next five frees the binding. The first does nothing else. */
void binding_end(struct binding *binding);
void binding_succeed(struct binding *binding);

/* Frees the pod's room, volumes and devices. Returns its entry if it is still pending. */
struct queued *binding_release(struct binding *binding);

/* Without a message, the failure is not the pod's concern. A pod whose gang is being bound keeps its room. */
void binding_fail(struct binding *binding, const char *message);

/* No change to the cluster can help, so the pod is tried again only when its time parked ends. */
void binding_fail_for_good(struct binding *binding, const char *message);

void bindings_resume_soon(struct bindings *bindings);
void crew_disband(struct bindings *bindings, struct crew *crew);
void crew_free_if_unused(struct crew *crew);
