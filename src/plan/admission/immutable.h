/* immutable.h: the fields that an update may not change. */
#pragma once
#include "engine/cluster.h"

/* Why `manifest` cannot be applied over `earlier`, which a server holds; or NULL. */
atom forbidden_change(const struct cluster *cluster, const void *earlier, const void *manifest);
