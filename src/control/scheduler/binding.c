#include "control/scheduler/binding.h"

#include "base/log.h"
#include "control/scheduler/measures.h"

void binding_stop_timer(struct binding *binding)
{
    timer_free(binding->timer);
    binding->timer = NULL;
}

void binding_start_timer(struct binding *binding, loop_callback *callback, int64_t delay_ms)
{
    binding_stop_timer(binding);
    binding->timer = timer_new(binding->runtime->loop, callback, binding);
    timer_start(binding->timer, delay_ms);
}

void crew_free_if_unused(struct crew *crew)
{
    if (crew->members.count > 0 || crew->is_starting)
        return;
    map_free(&crew->members);
    free(crew);
}

void binding_end(struct binding *binding)
{
    multimap_remove(&binding->bindings->by_node, binding->pod->node_name, NULL, binding);
    map_remove(&binding->bindings->all, binding, NULL);
    map_remove(&binding->bindings->stalled, binding, NULL);
    if (binding->crew) {
        map_remove(&binding->crew->members, binding, NULL);
        crew_free_if_unused(binding->crew);
    }
    call_cancel(binding->call);
    extender_cancel(binding->extender_call);
    binding_stop_timer(binding);
    timer_free(binding->device_timer);
    reservation_free(&binding->reservation);
    device_reservation_free(&binding->devices);
    value_release(binding->pod);
    value_release(binding->node);
    value_release(binding->failure);
    free(binding);
}

void binding_succeed(struct binding *binding)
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
    binding_end(binding);
}

void bindings_resume_soon(struct bindings *bindings)
{
    bindings->may_resume = true;
    runtime_wake(bindings->pending->runtime);
}

void crew_disband(struct bindings *bindings, struct crew *crew)
{
    crew->is_disbanded = true;
    bindings_resume_soon(bindings);
}

struct queued *binding_release(struct binding *binding)
{
    struct pending *pending = binding->cycle.pending;
    const struct pod *pod = binding->pod;
    struct queued *entry = queue_find(&pending->queue, pod);
    const struct pod *reported = mirror_reported(pending->runtime->mirror, pod);

    if (binding->crew && binding->crew->unready > 0)
        crew_disband(binding->bindings, binding->crew);
    reservation_release(&binding->reservation, pending->runtime->mirror);
    if (!reported || !(reported->node_name || binding->may_be_bound))
        device_reservation_give_back(&binding->devices);
    if (entry) {
        mirror_forget(pending->runtime->mirror, pod);
        pending_nominate(pending, entry->pod, NULL);
    }
    binding_end(binding);
    return entry;
}

void binding_fail(struct binding *binding, const char *message)
{
    struct cycle cycle = binding->cycle;
    atom kept = binding->crew && binding->crew->unready == 0 ? binding->pod->node_name : NULL;
    struct queued *entry = binding_release(binding);

    if (entry && kept)
        pending_nominate(cycle.pending, entry->pod, kept);
    if (entry && message)
        cycle_fail(&cycle, entry, message);
    else if (entry)
        queue_back_off(&cycle.pending->queue, entry, cycle_now_us(&cycle) / 1000);
}

void binding_fail_for_good(struct binding *binding, const char *message)
{
    struct cycle cycle = binding->cycle;
    struct queued *entry = binding_release(binding);

    if (!entry)
        return;
    cycle_fail(&cycle, entry, message);
    queue_park(&cycle.pending->queue, entry, 0, INT64_MAX, cycle_now_us(&cycle) / 1000);
}

void binding_send(struct binding *binding, struct request request, reply_callback *done)
{
    request.done = done;
    request.context = binding;
    request.rank = (uint32_t)((int64_t)INT32_MAX - binding->pod->shape->priority);
    binding->call = client_send(binding->runtime->client, &request);
}
