/* confirm.h: a dry run's answer, which takes the place of berth's own rules. */
#pragma once
#include "engine/cluster.h"

/* For a pod or a workload that has just been applied: what the server would store of the pod or of one from
 * the template, or else why it would refuse that. */
void admission_confirm(struct cluster *cluster, const void *manifest, const struct pod *stored, atom refusal);
