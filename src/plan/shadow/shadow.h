/* shadow.h: judges another scheduler's decisions, from a timeline of the changes that were seen.
 *
 * What a watch shows is not what that scheduler saw. It decided some time before its write arrived, it
 * counted pods whose binds arrive later or never, and each kind reaches it and berth with a different delay.
 * So a rule counts as broken only if it is broken in every view that the scheduler could have had. */
#pragma once
#include "plan/shadow/binds.h"
#include "plan/shadow/refusals.h"
