/* lookup.h: finds the object that the user named. */
#pragma once
#include "base/error.h"
#include "engine/cluster.h"

/* NULL if there is none. The error then offers the nearest name, from any namespace. */
const void *lookup(const struct cluster *cluster, enum kind kind, atom namespace, atom name,
                   struct error *err);
