/* plugins.h: what later layers may ask of the plugins. Placement itself goes through engine/attempt.h. */
#pragma once
#include "engine/plugins/volume_binding.h"
