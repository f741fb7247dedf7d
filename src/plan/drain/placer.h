/* placer.h: what place.c shares with together.c, which places several evictees or none. */
#pragma once
#include "plan/drain/plan.h"
#include "plan/relocate.h"

struct evictee;

/* One try, for one evictee or for those of a gang. */
struct placer {
    struct drain *drain;
    LIST(mount) exempt_disks;
    bool surging;
    bool has_placed_gang;
    const struct pointers *company; /* the evictees that go together with it; or NULL */
    const struct pointers *shunned; /* names of nodes that the evictee may not go to; or NULL */
    size_t gang_count;              /* of the evictees in a call of drain_place_gang */

    /* Of the last pod that found no node. */
    struct blocker obstacle;
    bool pinned;
};

struct relocator placer_relocator(struct placer *placer);

/* Readies the evictee's replacement. Returns false, with the obstacle set, if the API server would refuse it.
 */
bool placer_displace(const struct drain *drain, struct evictee *evictee, struct displaced *displaced);

bool drain_place_in_company(struct drain *drain, struct evictee *evictee, const struct pointers *company,
                            const struct pointers *shunned);
