/* devices.h: the allocator of devices, and the index that makes it quick. It knows claims and nodes, but not
 * pods: engine/pod_devices.h does.
 *
 * A verdict is kept for each node and each list of claim specs, until something that the node reaches
 * changes. So a pod costs a search only on the nodes that have changed since the last pod like it. A pod
 * that is like no other costs one for each set of nodes whose devices are alike. */
#pragma once
#include "engine/devices/verdict.h"
#include "engine/nodes.h"
#include "model/device_claim.h"
#include "model/features.h"

/* It borrows the cluster's `objects`, by kind, its `nodes` and its `features`. */
struct device_index *device_index_new(const struct map *objects, const struct nodes *nodes,
                                      const struct features *features);
void device_index_free(struct device_index *index); /* the cluster must be empty */
void device_index_replace(struct device_index *index, const void *before, const void *after);
void device_index_trim(struct device_index *index);
void device_index_expire(struct device_index *index);

/* The class that serves an extended resource where a node has none of it, or NULL. */
const struct device_class *device_index_class_for(const struct device_index *index, atom resource);

/* Each entry's `value` is a claim: those that are reserved for, or owned by, a pod of this name. */
const struct map *device_index_claims_of(const struct device_index *index, atom namespace, atom pod_name);

/* Adds the slices that name this node, sorted. */
void device_index_slices_on(const struct device_index *index, atom node_name, struct pointers *slices);

/* Adds each claim, once, that has a device which the node reaches. */
void device_index_holders_on(struct device_index *index, const struct host *host, struct pointers *claims);

/* Adds the `device_id` of each device that the node reaches. */
void device_index_devices_on(struct device_index *index, const struct host *host, struct pointers *ids);
bool device_index_is_in_use(const struct device_index *index, const struct device_id *id); /* even in part */

/* Whether the node reaches a pool that is invalid, or lacks some of its slices. */
bool device_index_has_broken_pool(struct device_index *index, const struct host *host);

/* A value that is the same for nodes that can meet, and fail to meet, all claims in the same way; or NULL. */
const void *device_index_likeness(struct device_index *index, size_t slot);

/* Another claim that has one of this one's devices, where they cannot share it; or NULL. */
const struct device_claim *device_index_rival_of(const struct device_index *index,
                                                 const struct device_claim *claim);

/* The rest take claims that are not allocated, whose classes exist, and none of which is `unsupported`. */

/* Verdicts by slot, valid on `nodes` until the index is next used. What it spends comes off `work`, which
 * starts at ATTEMPT_WORK. */
const struct device_verdict *devices_judge(struct device_index *index, LIST(device_claim) claims,
                                           struct bitset nodes, int64_t *work);

/* On DEVICES_FOUND, adds each claim as it is once allocated. It changes nothing. */
enum device_outcome devices_allocate(struct device_index *index, LIST(device_claim) claims,
                                     const struct host *host, struct pointers *allocated);

/* Says why they cannot be allocated there. For DEVICES_ERROR it is the error, in kube-scheduler's words. If
 * `brief`, it names neither the claim nor what keeps each device. */
void devices_describe_failure(struct device_index *index, LIST(device_claim) claims, const struct host *host,
                              bool brief, struct buffer *out);
struct device_gap devices_measure_gap(struct device_index *index, LIST(device_claim) claims,
                                      const struct host *host);
