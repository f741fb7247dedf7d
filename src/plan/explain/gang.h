/* gang.h: the part of an explanation that concerns the pod's gang. Call these inside a what-if. */
#pragma once
#include "plan/explain/explanation.h"
#include "plan/setting.h"

#define REASON_WITHOUT_GANG "node(s) can't take the pod without the rest of its gang"

/* Sets `gang`. If that decides, it also sets `judged` and, unless the gang fits, the message and the victims.
 */
void inquire_of_gang(struct setting *setting, struct explanation *explanation);

/* Places the members that go before the pod that is judged. Returns that one's node, or NULL if it has none.
 */
const struct host *place_earlier_members(struct cluster *cluster, const struct explanation *explanation);

struct pointers gang_members(const struct cluster *cluster, const struct gang_key *key,
                             enum standing standing);
