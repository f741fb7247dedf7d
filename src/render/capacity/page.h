/* page.h: a capacity as a page. */
#pragma once
#include "plan/capacity/capacity.h"

void show_capacity(struct setting *setting, const struct capacity *capacity);
