/* packing.h: scores that fill one node before the next. */
#pragma once
#include "model/pod.h"
#include "model/profile.h"

/* The same filters, and only the score of the resources that the pod asks for. */
struct profile gang_packing_profile(const struct profile *profile, const struct pod *pod);
