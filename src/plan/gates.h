/* gates.h: scheduling gates, which keep a pod out of the queue before any node is tried. */
#pragma once
#include "model/pod.h"
#include "model/profile.h"

/* Why the pod is not queued, in kube-scheduler's words, or NULL. */
atom gate_message(const struct profile *profile, const struct pod *pod);
