/* late_obstacles.h: what would keep a pod from running on its node, though no filter knows of it. */
#pragma once
#include "engine/reserve.h"
#include "plan/setting.h"

atom late_obstacle(const struct setting *setting, struct placement placement); /* or NULL */
