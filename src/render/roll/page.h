/* page.h: a roll's plan as a page. */
#pragma once
#include "plan/roll/roll.h"
#include "render/page/page.h"

void show_roll(struct html_report *report, struct setting *setting, const struct roll *roll,
               const struct roll_options *options);
