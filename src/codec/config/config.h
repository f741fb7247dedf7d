/* config.h: KubeSchedulerConfiguration v1, read and written, and DeschedulerPolicy. */
#pragma once
#include "codec/config/descheduler.h"
#include "codec/config/read.h"
#include "codec/config/write.h"
