/* job_limits.h: what decides whether a Job outlives the eviction of a pod. */
#pragma once
#include "codec/format/format.h"
#include "model/workload.h"

struct job_limits decode_job_limits(struct doc *spec, struct doc *status);
