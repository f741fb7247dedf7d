/* objects.h: Kubernetes objects to the model, and back into snapshots. */
#pragma once
#include "codec/objects/cron_job.h"
#include "codec/objects/decode.h"
#include "codec/objects/device_claims.h"
#include "codec/objects/device_record.h"
#include "codec/objects/holds.h"
#include "codec/objects/machine.h"
#include "codec/objects/marks.h"
#include "codec/objects/provisioning.h"
#include "codec/objects/selectors.h"
#include "codec/objects/snapshot.h"
#include "codec/objects/upgrade.h"
