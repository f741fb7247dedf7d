#include "control/scheduler/bindings.h"

#include "base/log.h"
#include "control/scheduler/bodies.h"
#include "control/scheduler/device_reservation.h"
#include "control/scheduler/measures.h"
#include "engine/attempt.h"
#include "engine/holds.h"
#include "io/backoff.h"

#define VOLUMES_FAILED "running PreBind plugin \"VolumeBinding\": binding volumes: "
#define CLAIMS_FAILED "running PreBind plugin \"DynamicResources\": "
#define BIND_FAILED "running Bind plugin \"DefaultBinder\": "

enum { FRESH_US = 500 * 1000 }; /* a bind that has waited less goes without another look at its node */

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

static void stop_timer(struct binding *binding)
{
    timer_free(binding->timer);
    binding->timer = NULL;
}

static void start_timer(struct binding *binding, loop_callback *callback, int64_t delay_ms)
{
    stop_timer(binding);
    binding->timer = timer_new(binding->runtime->loop, callback, binding);
    timer_start(binding->timer, delay_ms);
}

static void free_if_unused(struct crew *crew)
{
    if (crew->members.count > 0 || crew->is_starting)
        return;
    map_free(&crew->members);
    free(crew);
}

static void end(struct binding *binding)
{
    multimap_remove(&binding->bindings->by_node, binding->pod->node_name, NULL, binding);
    map_remove(&binding->bindings->all, binding, NULL);
    map_remove(&binding->bindings->stalled, binding, NULL);
    if (binding->crew) {
        map_remove(&binding->crew->members, binding, NULL);
        free_if_unused(binding->crew);
    }
    call_cancel(binding->call);
    extender_cancel(binding->extender_call);
    stop_timer(binding);
    timer_free(binding->device_timer);
    reservation_free(&binding->reservation);
    device_reservation_free(&binding->devices);
    value_release(binding->pod);
    value_release(binding->node);
    value_release(binding->failure);
    free(binding);
}

void bindings_abandon(struct bindings *bindings)
{
    for (size_t i = bindings->all.count; i-- > 0;)
        end(bindings->all.items[i].value);
    multimap_free(&bindings->by_node);
    claim_writes_abandon(&bindings->claims);
}

bool bindings_are_in_flight(const struct bindings *bindings)
{
    return bindings->all.count > bindings->stalled.count || bindings->claims.by_name.count > 0;
}

bool bindings_are_held_up(const struct bindings *bindings, atom namespace)
{
    const struct client *client = bindings->pending->runtime->client;

    return client_flow(client, LANE_ORDINARY, namespace, ATOM("POST pods/binding")).is_stalled;
}

static struct binding *find(const struct bindings *bindings, const struct pod *placed)
{
    MAP_EACH (entry, *multimap_get(&bindings->by_node, placed->node_name, NULL)) {
        struct binding *binding = entry->value;
        if (binding->pod->meta->uid == placed->meta->uid)
            return binding;
    }
    return NULL;
}

static bool takes_the_same_pods(const struct node *was, const struct node *now)
{
    return now && now->meta->uid == was->meta->uid && now->meta->labels == was->meta->labels &&
           now->cordoned == was->cordoned && now->taints == was->taints;
}

void bindings_notice(struct bindings *bindings, const struct change *change)
{
    const struct meta *meta = meta_of(change->before ? change->before : change->after);
    const struct pod *pod = meta->kind == KIND_POD ? change->before : NULL;

    if (meta->kind == KIND_NODE) {
        MAP_EACH (entry, *multimap_get(&bindings->by_node, meta->name, NULL)) {
            struct binding *binding = entry->value;
            binding->node_has_changed = !takes_the_same_pods(binding->node, change->after);
        }
    } else if (pod && pod->node_name && bindings->all.count > 0) {
        struct binding *binding = find(bindings, pod);
        if (binding)
            binding->pod_has_gone = !queue_find(&bindings->pending->queue, pod);
    }
}

static void succeed(struct binding *binding)
{
    const struct profile *profile = binding->cycle.profile;
    const struct pod *pod = binding->pod;
    int64_t now_us = cycle_now_us(&binding->cycle);

    log_verbose(2, "Successfully bound pod to node", "pod", object_name(pod), "node", pod->node_name);
    measure_phase(profile, "Bind", "Success", now_us - binding->phase_started_us);
    measure_attempt(profile, "scheduled", now_us - binding->cycle.started_us);
    measure_bound_pod(binding->attempts, now_us - binding->queued_ms * 1000);
    recorder_add(
        binding->runtime->recorder,
        &(struct event_report){.regarding = reference_to(pod),
                               .unique = true,
                               .controller = profile->scheduler_name,
                               .reason = "Scheduled",
                               .action = "Binding",
                               .note = atom_format("Successfully assigned %s/%s to %s", pod->meta->namespace,
                                                   pod->meta->name, pod->node_name)});
    end(binding);
}

static void resume_soon(struct bindings *bindings)
{
    bindings->may_resume = true;
    runtime_wake(bindings->pending->runtime);
}

static void disband(struct bindings *bindings, struct crew *crew)
{
    crew->is_disbanded = true;
    resume_soon(bindings);
}

/* Frees the pod's room, volumes and devices, and ends the binding. Returns its entry if it is still pending.
 */
static struct queued *release(struct binding *binding)
{
    struct pending *pending = binding->cycle.pending;
    const struct pod *pod = binding->pod;
    struct queued *entry = queue_find(&pending->queue, pod);
    const struct pod *reported = mirror_reported(pending->runtime->mirror, pod);

    if (binding->crew && binding->crew->unready > 0)
        disband(binding->bindings, binding->crew);
    reservation_release(&binding->reservation, pending->runtime->mirror);
    if (!reported || !(reported->node_name || binding->may_be_bound))
        device_reservation_give_back(&binding->devices);
    if (entry) {
        mirror_forget(pending->runtime->mirror, pod);
        pending_nominate(pending, entry->pod, NULL);
    }
    end(binding);
    return entry;
}

/* Without a message, the failure is not the pod's concern. A pod whose gang is being bound keeps its room. */
static void fail(struct binding *binding, const char *message)
{
    struct cycle cycle = binding->cycle;
    atom kept = binding->crew && binding->crew->unready == 0 ? binding->pod->node_name : NULL;
    struct queued *entry = release(binding);

    if (entry && kept)
        pending_nominate(cycle.pending, entry->pod, kept);
    if (entry && message)
        cycle_fail(&cycle, entry, message);
    else if (entry)
        queue_back_off(&cycle.pending->queue, entry, cycle_now_us(&cycle) / 1000);
}

/* No change to the cluster can help, so the pod is tried again only when its time parked ends. */
static void fail_for_good(struct binding *binding, const char *message)
{
    struct cycle cycle = binding->cycle;
    struct queued *entry = release(binding);

    if (!entry)
        return;
    cycle_fail(&cycle, entry, message);
    queue_park(&cycle.pending->queue, entry, 0, INT64_MAX, cycle_now_us(&cycle) / 1000);
}

static void send_request(struct binding *binding, struct request request, reply_callback *done)
{
    request.done = done;
    request.context = binding;
    request.rank = (uint32_t)((int64_t)INT32_MAX - binding->pod->shape->priority);
    binding->call = client_send(binding->runtime->client, &request);
}

static void send_bind(struct binding *binding);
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
        succeed(binding);
    else if (!same_pod || node_name)
        fail(binding, NULL);
    else if (binding->unanswered) /* the same bind again settles it, whichever lands first */
        send_bind(binding);
    else
        fail(binding, binding->failure);
}

static void look_up(void *context)
{
    struct binding *binding = context;
    struct pending *pending = binding->cycle.pending;
    const struct pod *reported = mirror_reported(pending->runtime->mirror, binding->pod);

    if (reported && reported->node_name == binding->pod->node_name)
        succeed(binding);
    else if (!queue_find(&pending->queue, binding->pod))
        fail(binding, NULL);
    else
        send_request(binding, (struct request){.path = object_path(binding->pod, NULL)}, on_looked_up);
}

static void look_up_later(struct binding *binding)
{
    start_timer(binding, look_up, backoff_next(binding->runtime->loop, &binding->backoff_ms));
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
    struct queued *entry = release(binding);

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

bool bindings_take_back(struct bindings *bindings, const struct pod *pod)
{
    struct binding *binding = find(bindings, pod);

    if (!binding || binding->may_be_bound || binding->unanswered || binding->extender_call ||
        (binding->call && call_has_left(binding->call)) || binding->devices.claims ||
        !queue_find(&bindings->pending->queue, pod))
        return false;
    log_verbose(2, "Withdrew a bind, since a more important pod needs the room", "pod", object_name(pod),
                "node", pod->node_name);
    queue_activate(&bindings->pending->queue, release(binding));
    return true;
}

static void on_bind_answered(void *context, const struct reply *reply)
{
    struct binding *binding = context;

    binding->call = NULL;
    if (reply->outcome == OUTCOME_OK) {
        succeed(binding);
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
        fail(binding, NULL);
    } else if (reply_has_cause(reply, "NamespaceTerminating")) {
        fail_for_good(binding, message);
    } else {
        fail(binding, reply->status == 404 ? NULL : message);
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
        succeed(binding);
}

static bool still_leads(void *context)
{
    return runtime_holds_lease(((struct binding *)context)->runtime);
}

static void send_bind(struct binding *binding)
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
    send_request(binding,
                 (struct request){.method = "POST",
                                  .path = object_path(binding->pod, "binding"),
                                  .accept = CONTENT_PROTOBUF "," CONTENT_JSON,
                                  .body = body.data,
                                  .is_wanted = still_stands},
                 on_bind_answered);
}

static void on_pod_written(void *context, const struct reply *reply)
{
    struct binding *binding = context;

    binding->call = NULL;
    if (reply->outcome == OUTCOME_OK)
        send_bind(binding);
    else
        fail(binding, atom_format(CLAIMS_FAILED "updating the pod's status: %s", reply->message));
}

static void write_pod_and_bind(struct binding *binding)
{
    AUTO(buffer) body = {0};
    struct request request;

    map_remove(&binding->bindings->stalled, binding, NULL);
    stop_timer(binding);
    timer_free(binding->device_timer);
    binding->device_timer = NULL;
    if (binding->reservation.awaited || binding->devices.claims)
        measure_phase(binding->cycle.profile, "PreBind", "Success",
                      cycle_now_us(&binding->cycle) - binding->phase_started_us);
    if (device_reservation_pod_write(&binding->devices, &request, &body))
        send_request(binding, request, on_pod_written);
    else
        send_bind(binding);
}

static void on_devices_overdue(void *context)
{
    fail(context, CLAIMS_FAILED "device binding timeout");
}

static void on_volumes_overdue(void *context)
{
    fail(context, VOLUMES_FAILED "context deadline exceeded");
}

/* For one that has all that it needs. */
static bool waits_for_crew(struct binding *binding)
{
    if (binding->crew && !binding->is_ready && --binding->crew->unready == 0)
        resume_soon(binding->bindings);
    binding->is_ready = true;
    return binding->crew && binding->crew->unready > 0;
}

/* Sends the bind if nothing stalls it any more. */
static void proceed(struct binding *binding)
{
    struct pending *pending = binding->cycle.pending;
    struct error err;

    if (!queue_find(&pending->queue, binding->pod) || (binding->crew && binding->crew->is_disbanded)) {
        fail(binding, NULL);
        return;
    }
    enum reservation_state state =
        reservation_check(&binding->reservation, pending->runtime->cluster, binding->pod, &err);
    if (state == RESERVATION_FAILED) {
        fail(binding, binding->reservation.awaited ? atom_format(VOLUMES_FAILED "%s", err.text) : NULL);
        return;
    }
    if (state == RESERVATION_BOUND)
        stop_timer(binding);

    enum reservation_state devices = device_reservation_check(&binding->devices, &err);
    bool waits = state == RESERVATION_WAITING || devices == RESERVATION_WAITING;
    if (devices == RESERVATION_FAILED)
        fail(binding, atom_format(CLAIMS_FAILED "%s", err.text));
    else if ((waits ? binding->nominates : waits_for_crew(binding)) ||
             !reports_withdraw(pending->reports, binding->pod) || waits)
        map_put(&binding->bindings->stalled, binding, NULL, binding);
    else
        write_pod_and_bind(binding);
}

void bindings_resume(struct bindings *bindings)
{
    if (!claim_writes_settle(&bindings->claims) && !bindings->may_resume)
        return;
    bindings->may_resume = false;
    for (size_t i = bindings->stalled.count; i-- > 0;)
        proceed(bindings->stalled.items[i].value);
}

static void write_volumes(struct binding *binding);

static void on_volume_written(void *context, const struct reply *reply)
{
    struct binding *binding = context;

    binding->call = NULL;
    if (reply->outcome == OUTCOME_OK)
        write_volumes(binding);
    else
        fail(binding, atom_format(VOLUMES_FAILED "%s", reply->message));
}

static void write_volumes(struct binding *binding)
{
    AUTO(buffer) body = {0};
    struct request request;

    if (reservation_next_write(&binding->reservation, binding->runtime->mirror, &request, &body)) {
        send_request(binding, request, on_volume_written);
        return;
    }
    if (binding->reservation.awaited)
        start_timer(binding, on_volumes_overdue, binding->cycle.profile->bind_timeout_ms);
    proceed(binding);
}

static const void *keep_on_node(const void *reported, const void *assumed)
{
    const struct pod *pod = reported;

    if (pod->node_name || pod->meta->deletion_s) /* the server binds no pod that is being deleted */
        return NULL;
    return pod_on_node(pod, ((const struct pod *)assumed)->node_name);
}

void bindings_assume_again(struct bindings *bindings, const struct pod *pod)
{
    struct pending *pending = bindings->pending;

    MAP_EACH (item, bindings->all) {
        const struct pod *placed = ((const struct binding *)item->value)->pod;
        if (placed->meta->uid != pod->meta->uid)
            continue;
        struct queued *entry = queue_find(&pending->queue, pod);
        if (entry) {
            queue_claim(&pending->queue, entry);
            mirror_assume(pending->runtime->mirror, keep_on_node(pod, placed), keep_on_node);
        }
    }
}

/* Tells autoscalers and the next leader where a pod is going, if its bind must wait. */
static void nominate_if_slow(struct binding *binding)
{
    struct reports *reports = binding->cycle.pending->reports;

    binding->nominates = (binding->reservation.awaited || binding->device_timer) &&
                         feature_is_on(&binding->runtime->cluster->features, FEATURE_NOMINATION_BEFORE_BIND);
    if (!binding->nominates)
        return;
    reports_withdraw(reports, binding->pod); /* any refusal that is still to be written is out of date */
    reports_want(reports, pod_nominated(pod_on_node(binding->pod, NULL), binding->pod->node_name), NULL);
}

static bool start(struct bindings *bindings, const struct cycle *cycle, struct queued *entry,
                  const struct host *host, struct crew *crew)
{
    struct pending *pending = cycle->pending;
    AUTO(takings) takings = {0};
    struct error err;

    if (!reserve_choose(pending->runtime->cluster, &(struct placement){cycle->profile, entry->pod, host},
                        &takings, &err)) {
        cycle_fail(cycle, entry, err.text);
        return false;
    }
    struct binding *binding = NEW(binding);
    *binding =
        (struct binding){.bindings = bindings,
                         .runtime = pending->runtime,
                         .cycle = *cycle,
                         .crew = crew,
                         .pod = value_retain(pod_on_node(entry->pod, host->name)),
                         .node = value_retain(host->node),
                         .reservation = reservation_assume(pending->runtime->mirror, &takings),
                         .into_hold = holds_find_for(pending->runtime->cluster, host, entry->pod) != NULL,
                         .attempts = entry->attempts,
                         .queued_ms = entry->added_ms,
                         .phase_started_us = cycle_now_us(cycle)};
    map_put(&bindings->all, binding, NULL, binding);
    multimap_put(&bindings->by_node, host->name, NULL, binding);
    if (crew)
        map_put(&crew->members, binding, NULL, binding);
    device_reservation_begin(&binding->devices, &bindings->claims, binding->pod, &takings);
    if (device_reservation_is_slow(&binding->devices)) {
        binding->device_timer = timer_new(pending->runtime->loop, on_devices_overdue, binding);
        timer_start(binding->device_timer, cycle->profile->device_binding_timeout_ms);
    }
    mirror_assume(pending->runtime->mirror, binding->pod, keep_on_node);
    nominate_if_slow(binding);
    write_volumes(binding);
    return true;
}

void bindings_start(struct bindings *bindings, const struct cycle *cycle, struct queued *entry,
                    const struct host *host)
{
    start(bindings, cycle, entry, host, NULL);
}

bool bindings_start_together(struct bindings *bindings, const struct cycle *cycle,
                             const struct placement *placements, size_t count)
{
    struct queue *queue = &bindings->pending->queue;
    struct crew *crew = NEW(crew);

    *crew = (struct crew){.unready = count, .is_starting = true};
    for (size_t i = 0; i < count && !crew->is_disbanded; i++) {
        struct queued *entry = queue_find(queue, placements[i].pod);

        queue_claim(queue, entry);
        if (!start(bindings, cycle, entry, placements[i].host, crew))
            disband(bindings, crew);
    }

    bool has_started = !crew->is_disbanded;
    crew->is_starting = false;
    free_if_unused(crew);
    bindings_resume(bindings);
    return has_started;
}
