/* setting.h: everything that a plan is made from. Whoever loads it owns it, and plans borrow it. */
#pragma once
#include "base/random.h"
#include "engine/cluster.h"
#include "model/profile.h"
#include "plan/warnings.h"

struct setting {
    struct cluster *cluster;
    struct config config;
    struct random random;
    int64_t now_s;
    uint64_t unknown_kinds; /* a KIND_BIT for each kind that may have objects that were not read */
    struct warnings warnings;
    struct kept_map created;  /* while input is read: manifests that no server holds, by (collection, name) */
    struct kept_map refusals; /* (manifest, NULL) to why the API server would refuse it. None was applied */

    /* From a dry run, by (Kind/namespace/name, NULL), each with why. */
    struct kept_map other_refusals; /* of kinds that berth does not read */
    struct kept_map unconfirmed;    /* the server gave no verdict */
};

/* config_profile_or_first, with its warning kept. */
const struct profile *setting_profile(struct setting *setting, const struct pod *pod);

static inline bool setting_knows(const struct setting *setting, enum kind kind)
{
    return !(setting->unknown_kinds & KIND_BIT(kind));
}

/* Whether every manifest was applied, and confirmed if a server was asked. */
static inline bool setting_took_all(const struct setting *setting)
{
    return setting->refusals.map.count + setting->other_refusals.map.count + setting->unconfirmed.map.count ==
           0;
}

void setting_free(struct setting *setting);
