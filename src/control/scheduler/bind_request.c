#include "control/scheduler/bind_request.h"

#include "base/log.h"
#include "control/scheduler/bodies.h"
#include "engine/attempt.h"
#include "io/backoff.h"

#define BIND_FAILED "running Bind plugin \"DefaultBinder\": "

enum { FRESH_US = 500 * 1000 }; /* a bind that has waited less goes without another look at its node */

static void look_up_later(struct binding *binding);

static void on_looked_up(void *context, const struct reply *reply)
{
    struct binding *binding = context;
    struct doc *pod = reply->outcome == OUTCOME_OK ? reply_doc(reply) : NULL;
    atom node_name = field_atom(field_object(pod, "spec", 2), "nodeName", 10);
    bool same_pod = field_atom(field_object(pod, "metadata", 1), "uid", 5) == binding->pod->meta->uid;

    binding->call = NULL;
    binding->may_be_bound = pod ? same_pod && node_name : reply->status != 404;
    if (!pod && reply->status != 404)
        look_up_later(binding);
    else if (same_pod && node_name == binding->pod->node_name)
        binding_succeed(binding);
    else if (!same_pod || node_name)
        binding_fail(binding, NULL);
    else if (binding->unanswered) /* the same bind again settles it, whichever lands first */
        bind_request_send(binding);
    else
        binding_fail(binding, binding->failure);
}

static void look_up(void *context)
{
    struct binding *binding = context;
    struct pending *pending = binding->cycle.pending;
    const struct pod *reported = mirror_reported(pending->runtime->mirror, binding->pod);

    if (reported && reported->node_name == binding->pod->node_name)
        binding_succeed(binding);
    else if (!queue_find(&pending->queue, binding->pod))
        binding_fail(binding, NULL);
    else
        binding_send(binding, (struct request){.path = object_path(binding->pod, NULL)}, on_looked_up);
}

static void look_up_later(struct binding *binding)
{
    binding_start_timer(binding, look_up, backoff_next(binding->runtime->loop, &binding->backoff_ms));
}

static void doubt(struct binding *binding, atom failure, bool unanswered)
{
    VALUE_ASSIGN(binding->failure, failure);
    binding->unanswered = unanswered;
    binding->may_be_bound = true;
    look_up_later(binding);
}

static bool has_waited(const struct binding *binding)
{
    return !binding->unanswered && cycle_now_us(&binding->cycle) - binding->phase_started_us >= FRESH_US;
}

static bool is_outdated(const struct binding *binding)
{
    if (binding->crew)
        return binding->crew->is_recalled;
    return binding->node_has_changed && has_waited(binding);
}

/* A bind can wait for minutes behind a slow webhook, and must not land on a node that has been drained since.
 * The first of a crew to have its turn settles that for all. This may run in an interlude. */
static bool still_stands(void *context)
{
    const struct binding *binding = context;
    struct crew *crew = binding->crew;

    if (binding->pod_has_gone && has_waited(binding))
        return false;
    if (crew && !crew->is_committed && !crew->is_recalled) {
        MAP_EACH (entry, crew->members)
            crew->is_recalled |=
                ((const struct binding *)entry->value)->node_has_changed && has_waited(binding);
        crew->is_committed = !crew->is_recalled;
    }
    return !is_outdated(binding);
}

static bool node_would_have(const struct cycle *cycle, const struct pod *pod, atom node_name)
{
    struct cluster *cluster = cycle->pending->runtime->cluster;
    const struct host *host = cluster_host(cluster, node_name);

    if (!host)
        return false;
    AUTO(attempt) attempt = attempt_begin(cluster, cycle->profile, pod);
    attempt.now_s = loop_unix_s(cycle->pending->runtime->loop);
    attempt_only(&attempt, host);
    return attempt_filter(&attempt) ||
           !(attempt.rejectors & (PLUGIN_BIT(PLUGIN_NODE_UNSCHEDULABLE) |
                                  PLUGIN_BIT(PLUGIN_TAINT_TOLERATION) | PLUGIN_BIT(PLUGIN_NODE_AFFINITY)));
}

/* Most changes to a node do not concern the pod, so it keeps its room until it has been decided again. */
static void decide_again(struct binding *binding)
{
    struct cycle cycle = binding->cycle;
    atom node_name = binding->pod->node_name;
    struct queued *entry = binding_release(binding);

    if (!entry)
        return;
    log_verbose(2, "Withdrew a bind, since a node changed while it waited", "pod", object_name(entry->pod),
                "node", node_name);
    if (node_would_have(&cycle, entry->pod, node_name))
        pending_nominate(cycle.pending, entry->pod, node_name);
    queue_activate(&cycle.pending->queue, entry);
}

static void withdraw(struct binding *binding)
{
    const struct crew *crew = binding->crew;

    if (!crew) {
        decide_again(binding);
        return;
    }
    for (size_t i = crew->members.count; i-- > 0;) /* the last frees the crew */
        decide_again(crew->members.items[i].value);
}

static void on_bind_answered(void *context, const struct reply *reply)
{
    struct binding *binding = context;

    binding->call = NULL;
    if (reply->outcome == OUTCOME_OK) {
        binding_succeed(binding);
        return;
    }
    atom message = atom_format(BIND_FAILED "%s", reply->message);
    bool no_verdict = reply->status == 0 || reply->status == 429 || reply->status > 500;
    if (reply->outcome == OUTCOME_UNKNOWN || binding->unanswered || reply->status == 409) {
        log_verbose(2, "Checking whether a bind took effect", "pod", object_name(binding->pod), "err",
                    reply->message);
        doubt(binding, message, no_verdict);
    } else if (reply->outcome == OUTCOME_NOT_SENT && is_outdated(binding)) {
        withdraw(binding);
    } else if (reply->outcome == OUTCOME_NOT_SENT) {
        if (!binding->pod_has_gone)
            log_warning("Cannot send a bind", "err", reply->message);
        binding_fail(binding, NULL);
    } else if (reply_has_cause(reply, "NamespaceTerminating")) {
        binding_fail_for_good(binding, message);
    } else {
        binding_fail(binding, reply->status == 404 ? NULL : message);
    }
}

static void on_extender_answered(void *context, struct doc *answer, const char *failure)
{
    struct binding *binding = context;

    (void)answer;
    binding->extender_call = NULL;
    if (failure)
        doubt(binding, atom_from(failure), false);
    else
        binding_succeed(binding);
}

static bool still_leads(void *context)
{
    return runtime_holds_lease(((struct binding *)context)->runtime);
}

void bind_request_send(struct binding *binding)
{
    struct extender_link *binder = extenders_binder(binding->bindings->extenders, binding->pod);
    AUTO(buffer) body = {0};

    binding->phase_started_us = cycle_now_us(&binding->cycle);
    if (binder) {
        if (binding->crew) {
            binding->crew->is_committed = true;
            binding->crew->is_recalled = false;
        }
        binding->extender_call = extender_bind(
            binder, binding->pod, (struct extender_reply){on_extender_answered, still_leads, binding});
        return;
    }
    body_for_binding(binding->pod, binding->into_hold, &body);
    binding_send(binding,
                 (struct request){.method = "POST",
                                  .path = object_path(binding->pod, "binding"),
                                  .accept = CONTENT_PROTOBUF "," CONTENT_JSON,
                                  .body = body.data,
                                  .is_wanted = still_stands},
                 on_bind_answered);
}
