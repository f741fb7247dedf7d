/* skipped.h: objects of unknown kinds from which some controller may make pods. */
#pragma once
#include "codec/input/receiver.h"

/* Its kind is unknown, and its spec has replicas or containers, or asks for resources. */
bool input_is_skipped_workload(const struct input_object *object);
