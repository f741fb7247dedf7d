#include "control/scheduler/device_reservation.h"

#include "control/scheduler/bodies.h"

void device_reservation_begin(struct device_reservation *reservation, struct claim_writes *writes,
                              const struct pod *placed, const struct takings *takings)
{
    const struct cluster *cluster = writes->runtime->cluster;
    struct pointers claims = {0};

    *reservation = (struct device_reservation){.writes = writes, .claimant.pod = placed};
    VEC_EACH (taking, *takings) {
        if (meta_of(taking->after)->kind != KIND_DEVICE_CLAIM)
            continue;
        if (!taking->before)
            VALUE_ASSIGN(
                reservation->mappings,
                extended_claim_on(cluster, placed, cluster_host(cluster, placed->node_name)->node).mappings);
        pointers_add(&claims, taking->after);
        claim_writes_reserve(writes, taking, &reservation->claimant);
    }
    reservation->claims = value_retain(pointers_to_list(&claims));
}

bool device_reservation_is_slow(const struct device_reservation *reservation)
{
    EACH (claim, reservation->claims) {
        if (device_claim_readiness(claim, 0, 0) != DEVICES_READY)
            return true;
    }
    return false;
}

/* Of two schedulers that give one device away, the later has seen the earlier's claim by now. */
static atom why_lost(const struct device_reservation *reservation, const struct device_claim *taken,
                     const struct device_claim *shown)
{
    const struct device_index *devices = reservation->writes->runtime->cluster->devices;
    atom loss = device_claim_loss(taken, shown);

    if (loss)
        return loss;
    if (!device_claim_is_reserved_for(shown, reservation->claimant.pod))
        return atom_format("claim %s is no longer reserved for the pod", object_name(taken));

    const struct device_claim *rival =
        reservation->claimant.has_new_devices ? device_index_rival_of(devices, shown) : NULL;
    if (rival)
        return atom_format("a device of claim %s got allocated to claim %s in the meantime",
                           object_name(taken), object_name(rival));
    return device_claim_readiness(shown, 0, 0) == DEVICES_FAILED
               ? atom_format("claim %s failed to bind", object_name(taken))
               : NULL;
}

enum reservation_state device_reservation_check(const struct device_reservation *reservation,
                                                struct error *err)
{
    enum reservation_state state = RESERVATION_BOUND;
    atom failure = reservation->claimant.refusal;

    for (size_t i = 0; i < list_count(reservation->claims) && !failure; i++) {
        const struct device_claim *taken = reservation->claims[i];
        const struct device_claim *shown = cluster_current(reservation->writes->runtime->cluster, taken);
        if (claim_writes_include(reservation->writes, taken) ||
            (!(failure = why_lost(reservation, taken, shown)) &&
             device_claim_readiness(shown, 0, 0) != DEVICES_READY))
            state = RESERVATION_WAITING;
    }
    if (!failure)
        return state;
    error_set(err, "%s", failure);
    return RESERVATION_FAILED;
}

bool device_reservation_pod_write(const struct device_reservation *reservation, struct request *request,
                                  struct buffer *body)
{
    const struct pod *pod = reservation->claimant.pod;
    atom claim_name = NULL;

    EACH (claim, reservation->mappings ? reservation->claims : NULL)
        claim_name = claim->meta->uid ? claim_name : claim->meta->name;
    if (!claim_name && !pod->extended_claim)
        return false;
    body_for_extended_status(pod, claim_name, reservation->mappings, body);
    *request = (struct request){.method = "PATCH",
                                .path = object_path(pod, "status"),
                                .content_type = CONTENT_MERGE_PATCH,
                                .accept = CONTENT_PROTOBUF,
                                .body = body->data};
    return true;
}

void device_reservation_give_back(struct device_reservation *reservation)
{
    EACH (claim, reservation->claims) {
        claim_writes_withdraw(reservation->writes, claim, &reservation->claimant);
        claim_writes_give_back(reservation->writes, claim, reservation->claimant.pod, false);
    }
}

void device_reservation_free(struct device_reservation *reservation)
{
    EACH (claim, reservation->claims)
        claim_writes_withdraw(reservation->writes, claim, &reservation->claimant);
    value_release(reservation->claimant.refusal);
    value_release(reservation->claims);
    value_release(reservation->mappings);
}
