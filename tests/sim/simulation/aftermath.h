/* aftermath.h: what must be true once the faults have stopped and every drain and roll has ended. */
#pragma once
#include "simulation/cast.h"

bool aftermath_is_sound(const struct cast *cast, struct error *err);
