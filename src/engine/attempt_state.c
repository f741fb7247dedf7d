#include "engine/attempt_state.h"

#include "base/work.h"

struct attempt attempt_begin(struct cluster *cluster, const struct profile *profile, const struct pod *pod)
{
    struct attempt attempt = {.cluster = cluster,
                              .profile = profile,
                              .pod = pod,
                              .arena = &cluster->scratch,
                              .start = arena_mark(&cluster->scratch)};

    work_tick();
    /* What an attempt in progress has taken from the caches must stay valid. */
    if (cluster->open_attempts++ == 0)
        cluster_trim_caches(cluster);
    attempt.among = bitset_copy(attempt.arena, cluster->nodes.present);
    return attempt;
}

void attempt_free(struct attempt *attempt)
{
    attempt->cluster->open_attempts--;
    arena_rewind(attempt->arena, attempt->start);
}

void attempt_only(struct attempt *attempt, const struct host *host)
{
    attempt->among = attempt_empty_set(attempt);
    bitset_set(attempt->among, host->slot, host->node != NULL);
}

void attempt_reset(struct attempt *attempt)
{
    ASSERT(attempt->among.word_count == attempt->cluster->nodes.present.word_count);
    attempt->fits = bitset_copy(attempt->arena, attempt->among);
    attempt->hopeless = attempt_empty_set(attempt);
}

struct bitset attempt_empty_set(const struct attempt *attempt)
{
    return bitset_new(attempt->arena, attempt->among.word_count);
}

int32_t *attempt_zero_column(const struct attempt *attempt)
{
    return arena_zeroed(attempt->arena, attempt->among.word_count * 64, sizeof(int32_t));
}

static struct bitset candidates_by_test(const struct attempt *attempt, const struct node_test *test,
                                        const void *input, bool passing)
{
    /* Each DaemonSet pod has an affinity of its own, which is not worth trying on every node. */
    enum { FEW = 4 };
    struct bitset kept = bitset_copy(attempt->arena, attempt->candidates);

    if (bitset_nth(kept, FEW) != BITSET_END) {
        (passing ? bitset_intersect : bitset_subtract)(kept,
                                                       node_views_set(&attempt->cluster->views, test, input));
        return kept;
    }
    BITSET_EACH (slot, kept)
        bitset_set(kept, slot, test->passes(input, attempt_host(attempt, slot)->node) == passing);
    return kept;
}

struct bitset attempt_passing(const struct attempt *attempt, const struct node_test *test, const void *input)
{
    return candidates_by_test(attempt, test, input, true);
}

struct bitset attempt_failing(const struct attempt *attempt, const struct node_test *test, const void *input)
{
    return candidates_by_test(attempt, test, input, false);
}

void attempt_single_out(struct attempt *attempt, struct bitset special)
{
    enum { MOST_SINGLED_IN_A_WORD = 12 };
    struct bitset others = bitset_copy(attempt->arena, attempt->fits);

    bitset_subtract(others, special);
    bitset_intersect(special, attempt->fits);
    if (bitset_is_empty(others) || bitset_count(special) > MOST_SINGLED_IN_A_WORD * special.word_count)
        return;
    attempt->singled = few_nodes_of(attempt->arena, special);
    attempt->singled.slots[attempt->singled.count++] = (uint32_t)bitset_next(others, 0);
    attempt->candidates = few_nodes_lanes(attempt->arena, attempt->singled);
}

const uint32_t *attempt_column_by_lane(const struct attempt *attempt, const uint32_t *column)
{
    return attempt->singled.slots ? few_nodes_integers(attempt->arena, attempt->singled, column) : column;
}

struct bitset attempt_set_by_lane(const struct attempt *attempt, struct bitset nodes)
{
    return attempt->singled.slots ? few_nodes_lanes_in(attempt->arena, attempt->singled, nodes) : nodes;
}

void attempt_give_up_on(struct attempt *attempt, struct bitset nodes)
{
    struct bitset first_rejected = bitset_copy(attempt->arena, nodes);

    bitset_intersect(first_rejected, attempt->unrejected);
    bitset_unite(attempt->hopeless, first_rejected);
}

void attempt_reject(struct attempt *attempt, struct rejection rejection)
{
    if (!bitset_overlaps(rejection.nodes, attempt->candidates))
        return;
    bitset_intersect(rejection.nodes, attempt->candidates);
    rejection.plugin = attempt->plugin;
    rejection.counted = bitset_copy(attempt->arena, rejection.nodes);
    bitset_intersect(rejection.counted, attempt->unrejected);
    if (!bitset_is_empty(rejection.counted))
        attempt->rejectors |= PLUGIN_BIT(attempt->plugin);
    if (!rejection.curable)
        bitset_unite(attempt->hopeless, rejection.counted);
    bitset_subtract(attempt->fits, rejection.nodes);

    struct rejection **last = &attempt->rejections;
    while (*last)
        last = &(*last)->next;
    *last = arena_alloc(attempt->arena, sizeof rejection);
    **last = rejection;
}

bool attempt_allocates_devices(const struct attempt *attempt)
{
    return !(attempt->cluster->unknown_kinds & ALLOCATION_KINDS) &&
           profile_allocates_devices(attempt->profile);
}
