/* measures.h: the scheduler's metrics, under kube-scheduler's names. */
#pragma once
#include "engine/preemption.h"
#include "engine/queue.h"

void measures_init(const struct config *config); /* so that counters are exported from zero */

void measure_attempt(const struct profile *profile, const char *result, int64_t took_us);
void measure_algorithm(int64_t took_us);
void measure_phase(const struct profile *profile, const char *extension_point, const char *status,
                   int64_t took_us);
void measure_preemption(const struct profile *profile, const struct preemption *preemption, int64_t took_us);
void measure_victims(size_t count);
void measure_bound_pod(int attempts, int64_t took_us);

void measure_queue_move(enum queue_state state, const char *cause);
void measure_queue(const struct queue *queue);

/* kube_pod_resource_request and kube_pod_resource_limit, in Prometheus's text format. */
void measure_pod_resources(const struct cluster *cluster, struct buffer *out);
