/* doubts.h: what keeps the gate from knowing that a release is sound, whatever the simulation shows. */
#pragma once
#include "plan/release/contents.h"
#include "plan/release/ruling.h"

void add_doubts(const struct release *release, struct setting *setting, struct ruling *ruling);
