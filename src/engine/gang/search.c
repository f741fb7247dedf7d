#include "engine/gang/search.h"

#include "engine/owners.h"
#include "engine/placement.h"

enum { MOST_TO_BACKTRACK = 256, WORK_PER_DOMAIN = 4000 };

struct search {
    struct fitting *fitting;
    struct bitset nodes;
    struct deficit *deficit;
    int64_t stop_at; /* the fitting's `work_left` at which to leave the rest to other domains */
    bool cut_short;
};

void search_forget(struct fitting *fitting)
{
    VEC_EACH (member, fitting->placed)
        (*member)->host = NULL;
    fitting->placed.count = 0;
}

static void place(struct fitting *fitting, struct gang_member *member, const struct host *host)
{
    cluster_place(fitting->cluster, fitting->profile, member->unnominated, host);
    member->host = host;
    VEC_PUSH(fitting->placed, member);
}

static bool is_open(const struct search *search, const struct gang_member *member)
{
    return !member->host && !member->passed_over && deficit_wants(search->deficit, member->role);
}

/* Pods of a Job differ in the label that has their index, which no rule is likely to select. */
static bool are_twins(const struct fitting *fitting, const struct gang_member *a, const struct gang_member *b)
{
    return a && a->class == b->class && a->role == b->role &&
           (fitting->order_is_idle || (fitting->only_needs_room && a->class->sample) ||
            pods_are_twins(a->unnominated, b->unnominated));
}

static bool may_fit_later(const struct fitting *fitting, const struct gang_member *member)
{
    const struct shape *shape = member->pod->shape;

    return !fitting->only_needs_room &&
           (shape->affinity || shape->spreads || fitting->profile->default_spreads);
}

static const struct host *choose_node(const struct search *search, const struct profile *profile,
                                      const struct gang_member *member)
{
    const struct pod *pod =
        member->wish ? pod_nominated(member->unnominated, member->wish) : member->unnominated;
    AUTO(attempt) attempt = attempt_begin(search->fitting->cluster, profile, pod);

    bitset_intersect(attempt.among, search->nodes);
    return attempt_filter(&attempt) ? attempt_choose(&attempt, search->fitting->random) : NULL;
}

/* Returns the first member that was left out, or NULL. The deficit is used up as far as it was met. */
static const struct gang_member *place_in_order(const struct search *search, const struct profile *profile,
                                                bool backwards)
{
    struct fitting *fitting = search->fitting;
    const struct gang_member *first_out = NULL;

    for (bool again = true; again && search->deficit->total > 0;) {
        const struct gang_member *last_out = NULL;
        bool some_may_fit = false;

        again = false;
        first_out = NULL;
        for (size_t i = 0; i < fitting->members.count; i++) {
            struct gang_member *member =
                &fitting->members.items[backwards ? fitting->members.count - 1 - i : i];
            if (!is_open(search, member) || are_twins(fitting, last_out, member))
                continue;

            const struct host *host = choose_node(search, profile, member);
            if (host) {
                place(fitting, member, host);
                deficit_take(search->deficit, member->role);
                again |= some_may_fit;
            } else {
                first_out = first_out ? first_out : member;
                last_out = member;
                some_may_fit |= may_fit_later(fitting, member);
            }
        }
    }
    return first_out;
}

static struct deficit copy_of(const struct deficit *deficit)
{
    struct deficit copy = {.total = deficit->total, .in_roles = deficit->in_roles};

    MAP_EACH (entry, deficit->by_role)
        map_put(&copy.by_role, entry->first, NULL, entry->value);
    return copy;
}

static bool try_in_order(struct search search, const struct profile *profile, bool backwards)
{
    AUTO(whatif) whatif = whatif_begin(search.fitting->cluster);
    AUTO(deficit) deficit = copy_of(search.deficit);

    search.deficit = &deficit;
    place_in_order(&search, profile, backwards);
    if (deficit.total > 0)
        search_forget(search.fitting);
    else
        whatif_keep(&whatif);
    return deficit.total <= 0;
}

/* Whether a member that only needs room would fare the same on both. */
static bool are_alike(const struct fitting *fitting, const struct host *a, const struct host *b)
{
    if (a->node->allocatable != b->node->allocatable || a->pods.count != b->pods.count ||
        a->nominees.count + b->nominees.count > 0 || !hold_index_is_empty(&fitting->cluster->holds))
        return false;
    VEC_EACH (class, fitting->classes) {
        if (!(*class)->sample || (*class)->room[a->slot] != (*class)->room[b->slot])
            return false;
        EACH (request, (*class)->sample->shape->requests) {
            if (host_requested(a, request->resource) != host_requested(b, request->resource))
                return false;
        }
    }
    return true;
}

/* The nodes worth trying. Twins take theirs in the order of slots, so that no permutation is tried. Returns
 * whether the member fits anywhere. */
static bool find_options(const struct search *search, const struct gang_member *member,
                         struct pointers *hosts)
{
    const struct fitting *fitting = search->fitting;
    const struct gang_member *last =
        fitting->placed.count > 0 ? fitting->placed.items[fitting->placed.count - 1] : NULL;
    size_t first =
        last && are_twins(fitting, last, member) && !may_fit_later(fitting, member) ? last->host->slot : 0;
    AUTO(attempt) attempt = attempt_begin(fitting->cluster, fitting->profile, member->unnominated);

    bitset_intersect(attempt.among, search->nodes);
    if (!attempt_filter(&attempt))
        return false;
    BITSET_EACH (slot, attempt.fits) {
        const struct host *host = attempt_host(&attempt, slot);
        bool is_new = slot >= first;

        for (size_t i = 0; fitting->only_needs_room && is_new && i < MIN(hosts->count, 16); i++)
            is_new = !are_alike(fitting, hosts->items[i], host);
        if (is_new)
            pointers_add(hosts, host);
    }
    return true;
}

static bool backtrack(struct search *search);

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_TO_BACKTRACK deep
static bool try_on(struct search *search, struct gang_member *member, const struct host *host)
{
    AUTO(whatif) whatif = whatif_begin(search->fitting->cluster);
    bool was_for_role = deficit_take(search->deficit, member->role);

    place(search->fitting, member, host);
    if (backtrack(search)) {
        whatif_keep(&whatif);
        return true;
    }
    search->fitting->placed.count--;
    member->host = NULL;
    deficit_give_back(search->deficit, member->role, was_for_role);
    return false;
}

/* Its later twins would only take its place. */
// NOLINTNEXTLINE(misc-no-recursion): as above
static bool try_without(struct search *search, struct gang_member *member)
{
    struct fitting *fitting = search->fitting;
    struct gang_member *end = member;

    while (end < fitting->members.items + fitting->members.count && !end->host && !end->passed_over &&
           (end == member || are_twins(fitting, member, end)))
        end++->passed_over = true;

    bool found = backtrack(search);
    while (end-- > member)
        end->passed_over = false;
    return found;
}

// NOLINTNEXTLINE(misc-no-recursion): as above
static bool backtrack(struct search *search)
{
    struct fitting *fitting = search->fitting;
    int64_t spare = -search->deficit->total;

    if (search->deficit->total <= 0)
        return true;
    VEC_EACH (member, fitting->members)
        spare += is_open(search, member);
    VEC_EACH (member, fitting->members) {
        AUTO(pointers) hosts = {0};

        if (!is_open(search, member))
            continue;
        if (spare < 0 || (search->cut_short |= --fitting->work_left < search->stop_at))
            return false;
        if (!find_options(search, member, &hosts)) {
            spare -= !may_fit_later(fitting, member);
            continue;
        }
        VEC_EACH (host, hosts) {
            if (!search->cut_short && try_on(search, member, *host))
                return true;
        }
        return spare > 0 && try_without(search, member);
    }
    return false;
}

bool search_nodes(struct fitting *fitting, struct bitset nodes, struct deficit *deficit)
{
    AUTO(deficit) left = copy_of(deficit);
    struct search search = {fitting, nodes, &left, MAX(fitting->work_left - WORK_PER_DOMAIN, 0), false};
    bool has_surplus = (int64_t)fitting->members.count > deficit->total;

    if (try_in_order(search, fitting->profile, false))
        return true;
    if (fitting->order_is_idle || !fitting_spend(fitting, (int64_t)fitting->members.count))
        return false;
    if (try_in_order(search, &fitting->packing, false) ||
        (has_surplus && try_in_order(search, &fitting->packing, true)))
        return true;
    search.cut_short = fitting->members.count > MOST_TO_BACKTRACK;
    if (backtrack(&search))
        return true;
    fitting->missed_some |= search.cut_short;
    return false;
}

const struct gang_member *search_as_far_as_possible(struct fitting *fitting, struct bitset nodes,
                                                    struct deficit *deficit)
{
    return place_in_order(&(struct search){.fitting = fitting, .nodes = nodes, .deficit = deficit},
                          &fitting->packing, false);
}
