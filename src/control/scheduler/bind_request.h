/* bind_request.h: sends a bind, withdraws one that is outdated when its turn comes, and finds out what became
 * of one that got no verdict. */
#pragma once
#include "control/scheduler/binding.h"

void bind_request_send(struct binding *binding); /* the binding ends once the outcome is known */
