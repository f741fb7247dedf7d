/* diagnosis.h: why a node's devices cannot meet some claims. */
#pragma once
#include "engine/devices/problem.h"

/* For a problem that has no solution. It uses the problem up. */
void problem_diagnose(struct problem *problem, struct buffer *out);
