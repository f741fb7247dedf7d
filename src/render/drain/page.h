/* page.h: a drain's plan as a page. */
#pragma once
#include "plan/drain/drain.h"
#include "plan/setting.h"

void show_drain(const struct setting *setting, const struct drain *drain, atom_list nodes);
