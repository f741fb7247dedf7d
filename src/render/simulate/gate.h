/* gate.h: the gate's ruling, as a few lines of text. */
#pragma once
#include "plan/release/release.h"

void ruling_print(const struct ruling *ruling, struct setting *setting);
