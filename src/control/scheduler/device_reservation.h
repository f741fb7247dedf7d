/* device_reservation.h: the ResourceClaims taken for one pod, from being assumed until the server shows them
 * reserved for it and their devices are prepared. */
#pragma once
#include "control/scheduler/claim_writes.h"
#include "control/scheduler/reservation.h"
#include "engine/extended_claims.h"

/* It must not move. */
struct device_reservation {
    struct claim_writes *writes;
    struct claimant claimant;
    LIST(device_claim) claims;       /* as taken; retained */
    LIST(extended_mapping) mappings; /* retained */
};

/* `placed` is borrowed. */
void device_reservation_begin(struct device_reservation *reservation, struct claim_writes *writes,
                              const struct pod *placed, const struct takings *takings);

bool device_reservation_is_slow(const struct device_reservation *reservation); /* it has binding conditions */
enum reservation_state device_reservation_check(const struct device_reservation *reservation,
                                                struct error *err);

/* Fills in the write that tells the kubelet of a claim for extended resources, or that there no longer is
 * one. Returns false if none is needed. */
bool device_reservation_pod_write(const struct device_reservation *reservation, struct request *request,
                                  struct buffer *body);

void device_reservation_give_back(struct device_reservation *reservation); /* only if the pod is not bound */
void device_reservation_free(struct device_reservation *reservation);
