/* names.h: names for objects that do not exist yet. */
#pragma once
#include "engine/cluster.h"

/* PREFIX-NNNNN, counting on from `*serial` until no object of the kind has the name. */
atom unused_name(const struct cluster *cluster, enum kind kind, atom namespace, atom prefix,
                 unsigned *serial);
