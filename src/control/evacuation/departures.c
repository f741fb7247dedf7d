#include "control/evacuation/departures.h"

#include "base/clock.h"

/* The same pod as it is now, or NULL. */
static const struct pod *current(const struct scope *scope, const struct pod *pod)
{
    return mirror_reported(scope->runtime->mirror, pod);
}

void departures_add(struct scope *scope, const struct pod *pod)
{
    kept_map_put(&scope->departing, pod->meta->uid, NULL, pod);
}

void departures_report(struct scope *scope)
{
    for (size_t i = scope->departing.map.count; i-- > 0;) {
        const struct pod *pod = scope->departing.map.items[i].value;

        if (current(scope, pod))
            continue;
        observer_tell(&scope->observer, (struct news){NEWS_POD_GONE, .object = pod});
        kept_map_put(&scope->departing, pod->meta->uid, NULL, NULL);
        scope_advance(scope);
    }
}

bool departure_is_awaited(const struct scope *scope, const struct pod *pod)
{
    int64_t skip_wait_s = scope->policy->skip_wait_s;

    return skip_wait_s <= 0 || !pod->meta->deletion_s ||
           scope_now_s(scope) - pod->meta->deletion_s <= skip_wait_s;
}

bool departures_are_all_critical(const struct scope *scope)
{
    MAP_EACH (entry, scope->departing.map) {
        if (!pod_is_critical(entry->value))
            return false;
    }
    return true;
}

static const struct pod *slowest_departure(const struct scope *scope)
{
    const struct pod *slowest = NULL;

    MAP_EACH (entry, scope->departing.map) {
        const struct pod *pod = current(scope, entry->value);

        if (pod && departure_is_awaited(scope, pod) &&
            (!slowest || pod->meta->deletion_s < slowest->meta->deletion_s))
            slowest = pod;
    }
    return slowest;
}

enum progress departures_await(struct scope *scope, struct error *err)
{
    const struct pod *pod = slowest_departure(scope);
    AUTO(buffer) why = {0};

    if (!pod)
        return PROGRESS_DONE;
    const struct host *host = cluster_host(scope->runtime->cluster, pod->node_name);
    if (!pod->meta->deletion_s || scope_now_s(scope) <= pod->meta->deletion_s) {
        buffer_format(&why, "it is within its grace period of %s",
                      duration_text(pod->meta->deletion_grace_s * SECOND_MS).text);
    } else if (pod->meta->finalizers) {
        buffer_add(&why, "it is stuck past its grace period, held by finalizer");
        EACH (finalizer, pod->meta->finalizers)
            buffer_format(&why, " %s", atom_text(finalizer));
    } else {
        buffer_format(&why, "it is stuck past its grace period, and %s%s",
                      host && host->node->ready ? "its kubelet has not stopped it" : "its node is not Ready",
                      holder_is_maintainer(scope->policy->holder)
                          ? "; --skip-wait-for-delete-timeout passes over it"
                          : "");
    }
    scope_blame(scope, DELAY_DEPARTURE, pod, pod->node_name);
    return progress_wait(err, "pod %s to leave %s: %s", object_name(pod), pod->node_name, why.data);
}
