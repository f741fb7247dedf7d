/* Evictees that move together or not at all: the users of a disk or of a claim, and the pods of a gang. */
#include "plan/drain/place.h"
#include "plan/drain/placer.h"
#include "plan/drain/record.h"

/* By its replacement, which has its name. */
static atom node_taken(const struct drain *drain, const struct evictee *evictee)
{
    return ((const struct pod *)cluster_current(drain->cluster, evictee->pod))->node_name;
}

/* Returns how many it could place, and changes nothing unless that is all. The first one's node is then
 * shunned. */
static size_t try_together(struct drain *drain, const struct pointers *evictees, struct pointers *shunned)
{
    AUTO(whatif) whatif = whatif_begin(drain->cluster);
    const struct drain before = *drain; /* only its counts are read */
    size_t placed = 0;

    VEC_EACH (item, *evictees)
        drain_replace(drain, (struct evictee *)*item);
    while (placed < evictees->count &&
           drain_place_in_company(drain, (struct evictee *)evictees->items[placed], evictees, shunned))
        placed++;
    if (placed == evictees->count) {
        whatif_keep(&whatif);
        return placed;
    }
    if (placed > 0)
        pointers_add(shunned, node_taken(drain, evictees->items[0]));
    drain_roll_back(drain, &before);
    drain->blockers.count = before.blockers.count;
    return placed;
}

enum lead { LEADS_NOWHERE, LEADS_ALL, LEADS_ASTRAY };

struct leads {
    struct pointers tried; /* names of nodes */
    bool had_room;         /* on one of them, without victims */
};

/* Places `first` before the others, on its best node that has not been tried, and takes it all back. */
static enum lead try_lead(struct drain *drain, const struct pointers *evictees, struct evictee *first,
                          struct leads *leads)
{
    AUTO(whatif) whatif = whatif_begin(drain->cluster);
    const struct drain before = *drain;
    enum lead lead = LEADS_NOWHERE;

    VEC_EACH (item, *evictees)
        drain_replace(drain, (struct evictee *)*item);

    bool is_placed = drain_place_in_company(drain, first, evictees, &leads->tried);
    bool has_victims =
        drain->moves.count + drain->revisions.count > before.moves.count + before.revisions.count + 1;
    if (is_placed && !(has_victims && leads->had_room)) { /* no scheduler preempts while there is room */
        pointers_add(&leads->tried, node_taken(drain, first));
        leads->had_room = !has_victims;
        lead = LEADS_ALL;
    }
    VEC_EACH (item, *evictees) {
        if (lead == LEADS_ALL && *item != first && !drain_place(drain, (struct evictee *)*item))
            lead = LEADS_ASTRAY;
    }
    drain_roll_back(drain, &before);
    drain->blockers.count = before.blockers.count;
    drain->random = before.random;
    return lead;
}

/* Ties and sampling may give it any of its best nodes. The larger its company, the fewer are tried. */
static bool may_lead_astray(struct drain *drain, const struct pointers *evictees, struct evictee *first)
{
    enum { MOST_PLACEMENTS = 32 };
    struct leads leads = {0};
    enum lead lead;

    do
        lead = try_lead(drain, evictees, first, &leads);
    while (lead == LEADS_ALL && leads.tried.count * evictees->count < MOST_PLACEMENTS);
    pointers_free(&leads.tried);
    return lead == LEADS_ASTRAY;
}

/* A claim or a disk goes with whichever of its users comes first. Returns one that could strand the rest, or
 * NULL. */
static const struct evictee *find_bad_leader(struct drain *drain, const struct pointers *evictees)
{
    bool doubts_disks = map_get(&drain->unknown, ATOM("SharedDisk"), NULL); /* then another adds nothing */
    AUTO(map) tried = {0};

    for (size_t i = 0; evictees->count > 1 && i < evictees->count; i++) {
        struct evictee *evictee = (struct evictee *)evictees->items[i];
        if ((evictee->names_claim || !doubts_disks) &&
            map_add(&tried, evictee->pod->shape, evictee->pod->meta->labels, 1) == 1 &&
            may_lead_astray(drain, evictees, evictee))
            return evictee;
    }
    return NULL;
}

static void doubt_leader(struct drain *drain, const struct evictee *leader)
{
    const char *shared = leader->names_claim ? "claim" : "disk";

    if (leader->names_claim)
        drain_lacks(drain, ATOM("SharedClaim"),
                    ATOM("a rule that keeps a shared claim where all its users fit"));
    else
        drain_lacks_disk_rule(drain);
    drain_warn(drain,
               "if the replacement of %s is scheduled first, it may take its %s to a node that has no "
               "room for the %s's other users",
               object_name(leader->pod), shared, shared);
}

bool drain_place_together(struct drain *drain, const struct pointers *evictees)
{
    enum { MOST_TRIES = 64 };
    AUTO(pointers) shunned = {0};
    const struct evictee *bad_leader = find_bad_leader(drain, evictees);
    size_t placed;

    do
        placed = try_together(drain, evictees, &shunned);
    while (placed > 0 && placed < evictees->count && shunned.count < MOST_TRIES);
    if (bad_leader && placed == evictees->count)
        doubt_leader(drain, bad_leader);
    return placed == evictees->count;
}

/* One that cannot go, or NULL. */
static const struct evictee *find_laggard(const struct pointers *evictees, bool stranding)
{
    VEC_EACH (item, *evictees) {
        const struct evictee *evictee = *item;
        if (evictee->replaced && evictee->obstacle.pod && !(stranding && evictee_could_wait(evictee)))
            return evictee;
    }
    return NULL;
}

/* A pod that stayed would tie the replacements of the others to its domain. */
static void keep_with(const struct evictee *laggard, struct evictee *evictee)
{
    evictee->obstacle = laggard->obstacle;
    evictee->obstacle.pod = evictee->pod;
    evictee->obstacle.node = evictee->pod->node_name;
    evictee->obstacle.detail = atom_format("its gang moves whole, and %s cannot: %s",
                                           object_name(laggard->pod), laggard->obstacle.detail);
}

static void note_gang_moved(struct drain *drain, const struct pointers *evictees)
{
    const struct evictee *first = evictees->items[0];
    struct gang gang = gang_of(drain->cluster, first->replacement);

    MAP_EACH (entry, *gang_pods(drain->cluster, &gang, STANDING_PLACED))
        drain_note_placed(drain, entry->value);
    VEC_EACH (item, *evictees) {
        struct evictee *evictee = (struct evictee *)*item;
        evictee->gone = !evictee->obstacle.pod;
        if (evictee->gone && evictee->shares_disk)
            drain_doubt_gang_disk(drain, evictee->pod);
    }
}

bool drain_place_gang(struct drain *drain, const struct pointers *evictees, bool stranding)
{
    AUTO(whatif) whatif = whatif_begin(drain->cluster);
    const struct drain before = *drain; /* only its counts are read */
    struct placer placer = {.drain = drain, .gang_count = evictees->count};
    const struct relocator relocator = placer_relocator(&placer);
    AUTO(arena) arena = {0};
    AUTO(pointers) members = {0};

    VEC_EACH (item, *evictees) {
        struct evictee *evictee = (struct evictee *)*item;
        struct displaced *member = arena_alloc(&arena, sizeof *member);

        drain_replace(drain, evictee);
        if (placer_displace(drain, evictee, member)) {
            relocate_await(drain->cluster, member->pod);
            pointers_add(&members, member);
        } else {
            drain_give_up(drain, evictee, evictee->obstacle.detail);
        }
    }

    bool is_whole = relocate_gang(&relocator, &members);
    const struct evictee *laggard = find_laggard(evictees, stranding);
    if (is_whole && !laggard) {
        note_gang_moved(drain, evictees);
        whatif_keep(&whatif);
        return true;
    }
    drain_roll_back(drain, &before);
    drain->blockers.count = before.blockers.count;
    VEC_EACH (item, *evictees) {
        struct evictee *evictee = (struct evictee *)*item;
        if (!evictee->replaced) /* for its warning, which has been rolled back */
            drain_give_up(drain, evictee, evictee->why_lost);
        else if (is_whole && !evictee->obstacle.pod)
            keep_with(laggard, evictee);
    }
    if (is_whole && laggard->obstacle.undecided)
        drain_lacks_search(drain);
    return is_whole;
}
