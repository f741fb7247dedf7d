/* workloads.h: the pods that controllers would make, and the nodes that a pool would. New pods are admitted
 * (admission.h), and their claims are put in the cluster. Every change can be made inside a what-if. Nothing
 * here sweeps values. */
#pragma once
#include "engine/owners.h"
#include "plan/workloads/expansion.h"
#include "plan/workloads/hooks.h"
#include "plan/workloads/nodes.h"
#include "plan/workloads/pods.h"
#include "plan/workloads/scalers.h"
