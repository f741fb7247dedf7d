#include "control/scheduler/prebind.h"

#include "control/scheduler/bind_request.h"
#include "control/scheduler/measures.h"

#define VOLUMES_FAILED "running PreBind plugin \"VolumeBinding\": binding volumes: "
#define CLAIMS_FAILED "running PreBind plugin \"DynamicResources\": "

static void on_pod_written(void *context, const struct reply *reply)
{
    struct binding *binding = context;

    binding->call = NULL;
    if (reply->outcome == OUTCOME_OK)
        bind_request_send(binding);
    else
        binding_fail(binding, atom_format(CLAIMS_FAILED "updating the pod's status: %s", reply->message));
}

static void write_pod_and_bind(struct binding *binding)
{
    AUTO(buffer) body = {0};
    struct request request;

    map_remove(&binding->bindings->stalled, binding, NULL);
    binding_stop_timer(binding);
    timer_free(binding->device_timer);
    binding->device_timer = NULL;
    if (binding->reservation.awaited || binding->devices.claims)
        measure_phase(binding->cycle.profile, "PreBind", "Success",
                      cycle_now_us(&binding->cycle) - binding->phase_started_us);
    if (device_reservation_pod_write(&binding->devices, &request, &body))
        binding_send(binding, request, on_pod_written);
    else
        bind_request_send(binding);
}

static void on_devices_overdue(void *context)
{
    binding_fail(context, CLAIMS_FAILED "device binding timeout");
}

static void on_volumes_overdue(void *context)
{
    binding_fail(context, VOLUMES_FAILED "context deadline exceeded");
}

/* For one that has all that it needs. */
static bool waits_for_crew(struct binding *binding)
{
    if (binding->crew && !binding->is_ready && --binding->crew->unready == 0)
        bindings_resume_soon(binding->bindings);
    binding->is_ready = true;
    return binding->crew && binding->crew->unready > 0;
}

void prebind_proceed(struct binding *binding)
{
    struct pending *pending = binding->cycle.pending;
    struct error err;

    if (!queue_find(&pending->queue, binding->pod) || (binding->crew && binding->crew->is_disbanded)) {
        binding_fail(binding, NULL);
        return;
    }
    enum reservation_state state =
        reservation_check(&binding->reservation, pending->runtime->cluster, binding->pod, &err);
    if (state == RESERVATION_FAILED) {
        binding_fail(binding,
                     binding->reservation.awaited ? atom_format(VOLUMES_FAILED "%s", err.text) : NULL);
        return;
    }
    if (state == RESERVATION_BOUND)
        binding_stop_timer(binding);

    enum reservation_state devices = device_reservation_check(&binding->devices, &err);
    bool waits = state == RESERVATION_WAITING || devices == RESERVATION_WAITING;
    if (devices == RESERVATION_FAILED)
        binding_fail(binding, atom_format(CLAIMS_FAILED "%s", err.text));
    else if ((waits ? binding->nominates : waits_for_crew(binding)) ||
             !reports_withdraw(pending->reports, binding->pod) || waits)
        map_put(&binding->bindings->stalled, binding, NULL, binding);
    else
        write_pod_and_bind(binding);
}

static void write_volumes(struct binding *binding);

static void on_volume_written(void *context, const struct reply *reply)
{
    struct binding *binding = context;

    binding->call = NULL;
    if (reply->outcome == OUTCOME_OK)
        write_volumes(binding);
    else
        binding_fail(binding, atom_format(VOLUMES_FAILED "%s", reply->message));
}

static void write_volumes(struct binding *binding)
{
    AUTO(buffer) body = {0};
    struct request request;

    if (reservation_next_write(&binding->reservation, binding->runtime->mirror, &request, &body)) {
        binding_send(binding, request, on_volume_written);
        return;
    }
    if (binding->reservation.awaited)
        binding_start_timer(binding, on_volumes_overdue, binding->cycle.profile->bind_timeout_ms);
    prebind_proceed(binding);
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

void prebind_reserve_devices(struct binding *binding, const struct takings *takings)
{
    device_reservation_begin(&binding->devices, &binding->bindings->claims, binding->pod, takings);
    if (device_reservation_is_slow(&binding->devices)) {
        binding->device_timer = timer_new(binding->runtime->loop, on_devices_overdue, binding);
        timer_start(binding->device_timer, binding->cycle.profile->device_binding_timeout_ms);
    }
}

void prebind_begin(struct binding *binding)
{
    nominate_if_slow(binding);
    write_volumes(binding);
}
