/* reasons.h: the words of a failed attempt, as kube-scheduler's FailedScheduling message has them. */
#pragma once
#include "engine/attempt_state.h"

/* How many nodes gave each reason. A zeroed one is empty. */
struct reason_counts {
    struct map counts; /* by atom */
};

void reason_counts_add(struct reason_counts *reasons, atom reason, size_t nodes);
void reason_counts_add_attempt(struct reason_counts *reasons, const struct attempt *attempt);
void reason_counts_describe(const struct reason_counts *reasons, size_t node_count, struct buffer *out);
void reason_counts_free(struct reason_counts *reasons);

atom rejection_reason(const struct rejection *rejection);

/* "0/3 nodes are available: 3 Insufficient cpu." */
void attempt_describe_failure(const struct attempt *attempt, struct buffer *out);
