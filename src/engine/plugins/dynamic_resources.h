/* dynamic_resources.h: what the DynamicResources plugin does for an attempt that found no node. */
#pragma once
#include "engine/plugins/plugin.h"

/* kube-scheduler's words for an attempt in which the plugin's PostFilter runs, or NULL. They take for granted
 * that the attempt's `stale_claim` is deallocated or deleted. */
const char *dynamic_resources_last_word(const struct attempt *attempt);

/* Says why the first node that has a broken pool lacks devices, if any has: "On node n1, claim ...". */
bool dynamic_resources_describe_broken_pool(const struct attempt *attempt, struct buffer *out);

/* Lowers each slot's `room` to the number of these pods that its devices could serve, if they all need the
 * same. The attempt is the first pod's. */
void devices_limit_room(const struct attempt *attempt, const struct pointers *pods, int32_t *room);
