/* devices.h: what becomes of an evictee's ResourceClaims while its replacement is placed. */
#pragma once
#include "engine/attempt.h"
#include "plan/drain/blocker.h"

/* Whether it names a claim, which unlike one from a template outlives it and may have other users. */
bool names_device_claim(const struct pod *pod);
bool have_device_claim_in_common(const struct pod *a, const struct pod *b);

/* For a pod that still runs when its replacement is placed: its devices stay taken until the second call. */
void devices_keep_taken(struct cluster *cluster, const struct pod *pod);
void devices_give_back(struct cluster *cluster, const struct pod *pod);

/* For an attempt that found no node. If devices are why, adds what is lacking to `detail`, and returns the
 * remedy. Otherwise REMEDY_NONE. */
enum blocker_remedy devices_describe_lack(const struct attempt *attempt, struct buffer *detail);
