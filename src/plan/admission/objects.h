/* objects.h: whether the API server would take a manifest. */
#pragma once
#include "engine/cluster.h"

/* Why it would refuse to apply `object` over `earlier`, which may be NULL; or NULL. What came from a server
 * is never refused. */
atom admission_refuses_object(const struct cluster *cluster, const void *earlier, const void *object);
