/* validation.h: the commonest ways in which an object is invalid by itself. Each says how, or gives NULL. */
#pragma once
#include "model/workload.h"

atom invalid_object(const void *object);
atom invalid_resources(const struct pod_spec *spec);
