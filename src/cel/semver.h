/* semver.h: semantic versions, which are kept as their text. */
#pragma once
#include "cel/datum.h"

/* A semver or an error. `forgiving` allows a "v", leading zeros and missing parts. */
struct datum semver_from(struct cel_run *run, struct datum text, bool forgiving);
uint64_t semver_part(struct datum version, int index); /* 0 is the major number */
int semver_compare(struct datum a, struct datum b);
