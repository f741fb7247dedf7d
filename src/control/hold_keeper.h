/* hold_keeper.h: follows the scheduler's Lease, to tell whether holds are kept at present. */
#pragma once
#include "kube/client.h"
#include "model/profile.h"
#include "plan/hold_keeping.h"

struct hold_keeper;

/* `lease` is from the scheduler's configuration. Unless `told` is HOLDS_BY_LEASE, nothing is followed. */
struct hold_keeper *hold_keeper_new(struct client *client, const struct election_config *lease,
                                    enum hold_keeping told);
void hold_keeper_free(struct hold_keeper *keeper); /* takes NULL */

bool hold_keeper_is_known(const struct hold_keeper *keeper); /* the Lease has been listed, or may not be */

/* Whether berth was the last to hold the Lease. Not if that is absent, or may not be read. */
bool hold_keeper_is_berth(const struct hold_keeper *keeper);
