/* resources_fit.h: a cheap way to tell that NodeResourcesFit would refuse, without making the change first.
 */
#pragma once
#include "engine/attempt_state.h"

/* False only if the pod would lack room on the host once `pods` had left it (`sign` -1) or joined it (1). */
bool resources_may_fit(const struct attempt *attempt, const struct host *host, const void *const *pods,
                       size_t count, int sign);

/* For each node that fits: how many such pods its resources could take, from 1 to `most`. It overlooks holds
 * and nominees, and a resource that the node does not list, which may come from devices. So it is a bound. */
void resources_count_room(const struct attempt *attempt, int32_t most, int32_t *counts);

/* The same bound on one node, while other pods come and go. */
struct room {
    struct {
        atom resource;
        int64_t asked;
        nanos free;
    } items[8];
    size_t count;
};

struct room room_on(const struct profile *profile, const struct host *host, const struct pod *pod);

/* Sets `room`, and says whether it is all that NodeResourcesFit would go by on this node, nominees aside. */
bool room_decides_on(const struct attempt *attempt, const struct host *host, struct room *room);

void room_count(struct room *room, const struct pod *other, int sign); /* 1 if it arrives, -1 if it leaves */
int32_t room_holds(const struct room *room, int32_t most);

struct rejection resources_shortage(atom resource); /* the plugin's words for it, on no node yet */
