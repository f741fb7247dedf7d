#include "wording/blockers.h"

atom blocker_remedy(const struct blocker *blocker)
{
    return blocker->remedy;
}
