/* pod_security.h: the Pod Security Standard that a namespace's labels enforce. */
#pragma once
#include "engine/cluster.h"
#include "plan/warnings.h"

atom pod_security_refuses(const struct cluster *cluster, const struct pod *pod);

/* Says so if a standard is enforced, and the pod's security contexts are not known. */
void pod_security_warn(const struct cluster *cluster, const struct pod *pod, struct warnings *warnings);
