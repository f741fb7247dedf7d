/* admission.h: what the API server would do to manifests and to new pods. Objects that came from a server are
 * left as they are. The decoder has done what needs no other object. */
#pragma once
#include "plan/admission/claims.h"
#include "plan/admission/confirm.h"
#include "plan/admission/device_claims.h"
#include "plan/admission/objects.h"
#include "plan/admission/pods.h"
#include "plan/admission/quotas.h"
#include "plan/admission/validation.h"

/* Call it once, after all input is read. It sweeps values. */
void admit_cluster(struct setting *setting);
