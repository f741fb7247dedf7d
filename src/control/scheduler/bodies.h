/* bodies.h: the bodies of the scheduler's writes. Each names the UID or version that was decided on, so that
 * it cannot land on another object. Patches leave alone the fields that berth does not model. */
#pragma once
#include "engine/extended_claims.h"
#include "kube/request.h"

void body_for_binding(const struct pod *placed, bool into_hold, struct buffer *out);
void body_for_deletion(const void *object, struct buffer *out);

/* Strategic merge patches of a pod's status. The first writes the pod's own refusal and nomination, and the
 * time unless it is 0. */
void body_for_refusal(const struct pod *pod, int64_t transition_s, struct buffer *out);
void body_for_disruption(const struct pod *victim, atom scheduler_name, int64_t now_s, struct buffer *out);
void body_for_holds(const struct pod *carrier, atom list, struct buffer *out); /* NULL removes them */

/* The request for one of those three. It points into `body`. */
struct request status_patch(const struct pod *pod, const struct buffer *body, reply_callback *done,
                            void *context);

/* Merge patches, to a volume or claim as it has been reserved. */
void body_for_volume(const struct volume *volume, bool was_promised, struct buffer *out);
void body_for_claim(const struct claim *claim, struct buffer *out);

/* A merge patch of a pod's status. Without a name, the pod has no claim for extended resources. */
void body_for_extended_status(const struct pod *pod, atom claim_name, LIST(extended_mapping) mappings,
                              struct buffer *out);
