/* bookings.h: ProvisioningRequests. Each that waits, or whose room is booked, is a lot of stand-ins. */
#pragma once
#include "plan/scale/planner.h"

void bookings_gather(struct scale_planner *planner);

/* Completes the plan's `requests`, once the lots have been placed and dissolved. */
void bookings_judge(struct scale_planner *planner);
