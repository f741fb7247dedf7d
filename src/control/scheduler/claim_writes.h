/* claim_writes.h: brings each ResourceClaim on the server to what the scheduler has decided for it.
 *
 * A claim has one write under way at most, which serves all the pods that wait for it and names the version
 * that it builds on. The finalizer goes on before an allocation and comes off after it. So an allocation that
 * got no reply is settled by any later write, and until then the mirror shows its devices as taken. */
#pragma once
#include "control/runtime.h"
#include "engine/reserve.h"

/* Its owner fills in the first field. */
struct claim_writes {
    struct runtime *runtime;
    struct map by_name;
    struct map finished; /* a set of those that wait for the mirror to show their outcome */
    size_t fences;
    bool has_fenced, has_news;
};

/* A pod that waits for its claims. It must stay where it is until it has been withdrawn from each. */
struct claimant {
    const struct pod *pod;
    atom refusal;         /* retained: why some claim will not be reserved for it */
    bool has_new_devices; /* some allocation had yet to be written when it came */
};

/* Assumes the claim as it is taken, and writes it. */
void claim_writes_reserve(struct claim_writes *writes, const struct taking *taking,
                          struct claimant *claimant);
void claim_writes_withdraw(struct claim_writes *writes, const struct device_claim *claim,
                           const struct claimant *claimant);

/* Ends a reservation for a pod that is not bound. A claim that has no other is deallocated, or deleted if it
 * is for extended resources; unless `is_stale`, only where the claim controller would do so. */
void claim_writes_give_back(struct claim_writes *writes, const struct device_claim *claim,
                            const struct pod *pod, bool is_stale);

/* Once this is false, the mirror shows the claim as the server has it, and all that was allocated before. */
bool claim_writes_include(const struct claim_writes *writes, const struct device_claim *claim);

/* Call it before each batch of decisions. Returns whether any claimant's wait may have ended. */
bool claim_writes_settle(struct claim_writes *writes);

/* An earlier leader's allocations may still be on their way, to claims that have only the finalizer. A new
 * one takes that off, which makes them fail, and must allocate nothing while this is true. */
static inline bool claim_writes_are_fencing(const struct claim_writes *writes)
{
    return writes->fences > 0;
}

void claim_writes_abandon(struct claim_writes *writes); /* leaves nothing to free; the assumptions stay */
