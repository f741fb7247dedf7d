/* storage_score.h: VolumeBinding's score, by how much of each class's storage a pod's claims would use. */
#pragma once
#include "engine/attempt_state.h"

/* What one waiting claim would get on each node. */
struct storage_use {
    const struct claim *claim;
    struct bitset unmatched; /* the nodes on which it would be provisioned */
    const int64_t *bytes;    /* by slot: its volume's size, or what is free to provision it from */
    bool has_pool;           /* its driver reports what is free */
};

bool storage_is_scored(const struct attempt *attempt);
void storage_score(const struct attempt *attempt, const struct storage_use *uses, size_t count,
                   int32_t *scores);
