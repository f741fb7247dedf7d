/* allocation.h: a solved problem, as a claim's status records it. */
#pragma once
#include "engine/devices/problem.h"

const struct device_allocation *problem_allocation(const struct problem *problem, size_t claim,
                                                   const struct host *host);
