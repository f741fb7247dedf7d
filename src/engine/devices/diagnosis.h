/* diagnosis.h: why a node's devices cannot meet some claims. */
#pragma once
#include "engine/devices/problem.h"
#include "engine/devices/verdict.h"

/* For a problem that has no solution. It uses the problem up. */
void problem_diagnose(struct problem *problem, bool brief, struct buffer *out);
struct device_gap problem_gap(struct problem *problem);
