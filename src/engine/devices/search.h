/* search.h: finds the allocation that kube-scheduler would: depth first, taking claims, requests, subrequests
 * and devices in order. Unlike kube-scheduler it tries no permutations, and once it has had to back up for a
 * while, it looks ahead (lookahead.h). */
#pragma once
#include "engine/devices/problem.h"
#include "engine/devices/verdict.h"

/* On DEVICES_FOUND the goals hold their choices, and on DEVICES_ERROR the problem has its `error`. */
enum device_outcome problem_solve(struct problem *problem);
