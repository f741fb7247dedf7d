/* jobs.h: the pods of Jobs that a wave gives time to finish, before it evicts anything. */
#pragma once
#include "engine/cluster.h"

/* Names those that still run on the nodes, or is NULL. A node that is not Ready would never report the end of
 * one, so its pods are left out. */
atom jobs_running_on(const struct cluster *cluster, atom_list nodes);
