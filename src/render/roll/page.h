/* page.h: a roll's plan as a page. */
#pragma once
#include "plan/roll/roll.h"
#include "plan/setting.h"

void show_roll(const struct setting *setting, const struct roll *roll, const struct roll_options *options);
