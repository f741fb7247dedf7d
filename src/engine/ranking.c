/* Exact scores for resources take four divisions a node. To find the best nodes, they are estimated in 16
 * bits instead, never too low and nearly always with certainty. Only the leaders that are in doubt are then
 * scored exactly. */
#include "engine/ranking.h"

#include "base/simd.h"
#include "engine/columns.h"
#include "engine/plugins/plugins.h"

/* One plugin's scores: `usual`, except in the words where `varied` has a member. */
struct scoring {
    int32_t usual;
    struct bitset varied; /* it has no words if no score varies */
};

static int32_t *new_column(const struct attempt *attempt)
{
    return arena_alloc(attempt->arena, attempt->fits.word_count * 64 * sizeof(int32_t));
}

static struct scoring run_scorer(struct attempt *attempt, enum plugin_id id, int32_t *scores)
{
    attempt->candidates = attempt->fits;
    attempt->typical = BITSET_END;

    int32_t everywhere = plugins[id]->score ? plugins[id]->score(attempt, scores) : 0;
    struct bitset varied = attempt->candidates;
    attempt->candidates = attempt->fits;
    if (everywhere != SCORED_BY_NODE)
        return (struct scoring){.usual = everywhere};
    return (struct scoring){attempt->typical == BITSET_END ? 0 : scores[attempt->typical], varied};
}

void attempt_score(struct attempt *attempt)
{
    const struct plugin_list *scorers = &attempt->profile->enabled[POINT_SCORE];
    int32_t *scores = new_column(attempt);

    attempt->totals = attempt_zero_column(attempt);
    for (size_t i = 0; i < scorers->count; i++) {
        enum plugin_id id = scorers->ids[i];
        int32_t weight = attempt->profile->weights[id];
        if (!plugins[id]->score)
            continue;

        int32_t *sum =
            attempt->thorough ? attempt->scores[id] = attempt_zero_column(attempt) : attempt->totals;
        struct arena_mark mark = arena_mark(attempt->arena);
        struct scoring scoring = run_scorer(attempt, id, scores);
        column_add_weighted(sum, scores, scoring.usual, weight, scoring.varied);
        arena_rewind(attempt->arena, mark); /* the next plugin then works in memory that is already cached */
        if (attempt->thorough) {
            column_add_on(sum, attempt->fits, scoring.usual * weight);
            column_add_weighted(attempt->totals, sum, 0, 1, attempt->fits);
        }
    }
}

/* Both count double. */
struct estimates {
    estimate *totals;
    estimate *exact;     /* the part of them that was not estimated; NULL if that is the same everywhere */
    unsigned estimators; /* the PLUGIN_BITs of the rest */
};

VECTORISED static void add_exact(estimate *restrict totals, estimate *restrict exact,
                                 const int32_t *restrict scores, struct scoring scoring, int32_t weight)
{
    EACH_WORD (base, scoring.varied) {
        for (size_t slot = base; slot < base + 64; slot++) {
            estimate more = (estimate)((int16_t)(2 * weight) * (int16_t)(scores[slot] - scoring.usual));
            totals[slot] = (estimate)(totals[slot] + more);
            exact[slot] = (estimate)(exact[slot] + more);
        }
    }
}

static struct estimates estimate_all(struct attempt *attempt)
{
    const struct plugin_list *scorers = &attempt->profile->enabled[POINT_SCORE];
    size_t capacity = attempt->fits.word_count * 64;
    struct estimates estimates = {.totals = arena_zeroed(attempt->arena, capacity, sizeof(estimate))};
    estimate *spare = arena_alloc(attempt->arena, capacity * sizeof *spare);
    int32_t *scores = new_column(attempt);
    struct arena_mark mark = arena_mark(attempt->arena);

    for (size_t i = 0; i < scorers->count; i++) {
        enum plugin_id id = scorers->ids[i];
        int32_t weight = attempt->profile->weights[id];
        struct scoring scoring = {0};
        if (plugins[id]->estimate && plugins[id]->estimate(attempt, weight, estimates.totals))
            estimates.estimators |= PLUGIN_BIT(id);
        else
            scoring = run_scorer(attempt, id, scores);
        if (scoring.varied.words && !estimates.exact)
            estimates.exact = memset(spare, 0, capacity * sizeof *spare);
        if (scoring.varied.words)
            add_exact(estimates.totals, spare, scores, scoring, weight);
        arena_rewind(attempt->arena, mark);
    }
    return estimates;
}

/* The highest total that is in no doubt, or INT16_MIN. */
VECTORISED static estimate highest_certain(const estimate *totals, struct bitset nodes)
{
    static const uint16_t bits[16] = {1,   2,   4,    8,    16,   32,   64,    128,
                                      256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    estimate most[16], highest = INT16_MIN;

    for (size_t i = 0; i < 16; i++)
        most[i] = INT16_MIN;
    for (size_t base = 0; base < nodes.word_count * 64; base += 64) {
        uint64_t absent = ~nodes.words[base / 64];
#pragma GCC unroll 1 /* unrolled first, it would not be vectorised */
        for (size_t i = 0; i < 16; i++) {
            for (size_t part = 0; part < 64; part += 16) {
                estimate total = totals[base + part + i];
                uint16_t is_out = (uint16_t)(((uint16_t)(absent >> part) & bits[i]) | (total & 1));
                total = (estimate)(is_out ? INT16_MIN : total);
                most[i] = (estimate)MAX(most[i], total);
            }
        }
    }
    for (size_t i = 0; i < 16; i++)
        highest = (estimate)MAX(highest, most[i]);
    return highest;
}

/* Finds the nodes whose total is `top`, and those where it may be as high or higher. */
VECTORISED static void find_leaders(const estimate *totals, estimate top, struct bitset nodes,
                                    struct bitset certain, struct bitset doubtful)
{
    EACH_WORD (base, nodes) {
        int8_t is_certain[64], is_doubtful[64];
        for (size_t i = 0; i < 64; i++) {
            is_certain[i] = (int8_t) - (totals[base + i] == top);
            is_doubtful[i] = (int8_t) - (totals[base + i] > top);
        }
        certain.words[base / 64] = nodes.words[base / 64] & word_of_flags(is_certain);
        doubtful.words[base / 64] = nodes.words[base / 64] & word_of_flags(is_doubtful);
    }
}

/* Replaces estimates with the truth. */
static void settle(struct attempt *attempt, struct estimates estimates, struct few_nodes nodes)
{
    int32_t *scores = arena_alloc(attempt->arena, few_nodes_room(nodes) * sizeof *scores);

    for (size_t i = 0; i < nodes.count; i++)
        estimates.totals[nodes.slots[i]] = (estimate)(estimates.exact ? estimates.exact[nodes.slots[i]] : 0);
    for (unsigned left = estimates.estimators; left && nodes.count > 0; left &= left - 1) {
        enum plugin_id id = (enum plugin_id)__builtin_ctz(left);
        plugins[id]->score_few(attempt, nodes, scores);
        for (size_t i = 0; i < nodes.count; i++) {
            estimate *sum = &estimates.totals[nodes.slots[i]];
            *sum = estimate_add(*sum, (uint16_t)scores[i], (uint16_t)attempt->profile->weights[id], false);
        }
    }
}

/* Each word writes two slots, whether it has them or not, since a branch on each would be mispredicted. */
VECTORISED static struct few_nodes list_nodes(struct arena *arena, struct bitset nodes)
{
    uint32_t *slots = arena_alloc(arena, (nodes.word_count * 64 + 2) * sizeof *slots), *next = slots;

    for (size_t word = 0; word < nodes.word_count; word++) {
        uint64_t left = nodes.words[word];
        uint32_t *end = next + __builtin_popcountll(left);
        do {
            for (int i = 0; i < 2; i++, left &= left - 1)
                *next++ = (uint32_t)(word * 64 + (size_t)__builtin_ctzll(left | UINT64_C(1) << 63));
        } while (left);
        next = end;
    }
    return (struct few_nodes){slots, (size_t)(next - slots)};
}

static void keep_best_by_estimates(struct attempt *attempt, struct bitset nodes)
{
    struct arena_mark mark = arena_mark(attempt->arena);
    struct estimates estimates = estimate_all(attempt);
    struct bitset best = attempt_empty_set(attempt), doubtful = attempt_empty_set(attempt);
    estimate certain = highest_certain(estimates.totals, nodes), top = certain;

    find_leaders(estimates.totals, certain, nodes, best, doubtful);
    struct few_nodes few = list_nodes(attempt->arena, doubtful);
    settle(attempt, estimates, few);
    for (size_t i = 0; i < few.count; i++)
        top = (estimate)MAX(top, estimates.totals[few.slots[i]]);
    if (top > certain)
        best = attempt_empty_set(attempt);
    for (size_t i = 0; i < few.count; i++)
        bitset_set(best, few.slots[i], estimates.totals[few.slots[i]] == top);
    bitset_assign(nodes, best);
    arena_rewind(attempt->arena, mark);
}

static bool totals_fit_estimates(const struct profile *profile)
{
    const struct plugin_list *scorers = &profile->enabled[POINT_SCORE];
    int64_t weights = 0;

    for (size_t i = 0; i < scorers->count; i++)
        weights += profile->weights[scorers->ids[i]];
    return 2 * weights * MAX_SCORE < INT16_MAX;
}

void attempt_keep_best(struct attempt *attempt, struct bitset nodes)
{
    ASSERT(!bitset_is_empty(nodes));
    if (!attempt->totals && !attempt->thorough && totals_fit_estimates(attempt->profile)) {
        keep_best_by_estimates(attempt, nodes);
        return;
    }
    if (!attempt->totals)
        attempt_score(attempt);
    column_keep_at_least(attempt->totals, column_range(attempt->totals, nodes).most, nodes);
}
