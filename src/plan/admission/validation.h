/* validation.h: the commonest ways in which an object is invalid by itself. Each says how, or gives NULL. */
#pragma once
#include "model/workload.h"

atom invalid_object(const void *object);
atom invalid_resources(const struct pod_spec *spec);

/* What the API server insists on, though a sketch of a workload can be placed without it. */
atom incomplete_object(const void *object);
