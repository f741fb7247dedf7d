/* config.h: KubeSchedulerConfiguration v1, read and written. */
#pragma once
#include "codec/config/read.h"
#include "codec/config/write.h"
