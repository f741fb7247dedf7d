/* Exact scores for resources take four divisions a node. To find the best nodes, they are estimated in 16
 * bits instead, never too low and nearly always with certainty. Only the leaders that are in doubt are then
 * scored exactly. */
#include "engine/ranking.h"

#include "base/simd.h"
#include "engine/columns.h"
#include "engine/plugins/plugins.h"

/* One plugin's scores: `usual`, except on a few nodes, or else on all. */
struct scoring {
    int32_t usual;
    struct few_nodes few; /* their scores are by lane */
    bool is_by_slot;
};

static int32_t *new_column(const struct attempt *attempt)
{
    return arena_alloc(attempt->arena, attempt->fits.word_count * 64 * sizeof(int32_t));
}

static struct scoring run_scorer(struct attempt *attempt, enum plugin_id id, int32_t *scores)
{
    attempt->candidates = attempt->fits;

    int32_t everywhere = plugins[id]->score ? plugins[id]->score(attempt, scores) : 0;
    struct few_nodes few = attempt->singled;
    attempt->candidates = attempt->fits;
    attempt->singled = (struct few_nodes){0};
    if (everywhere != SCORED_BY_NODE)
        return (struct scoring){.usual = everywhere};
    return few.slots ? (struct scoring){.usual = scores[few.count - 1], .few = few}
                     : (struct scoring){.is_by_slot = true};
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
        if (scoring.is_by_slot)
            column_add_weighted(sum, scores, weight, attempt->fits);
        for (size_t lane = 0; lane < scoring.few.count; lane++)
            sum[scoring.few.slots[lane]] += (scores[lane] - scoring.usual) * weight;
        arena_rewind(attempt->arena, mark); /* the next plugin then works in memory that is already cached */
        if (attempt->thorough) {
            column_add_on(sum, attempt->fits, scoring.usual * weight);
            column_add_weighted(attempt->totals, sum, 1, attempt->fits);
        }
    }
}

/* Both count double. */
struct estimates {
    estimate *totals;
    estimate *exact;     /* the part of them that was not estimated; NULL if that is the same everywhere */
    unsigned estimators; /* the PLUGIN_BITs of the rest */
};

static inline void add_exact_at(estimate *restrict totals, estimate *restrict exact, size_t slot,
                                int32_t score, int32_t weight)
{
    estimate more = (estimate)((int16_t)(2 * weight) * (int16_t)score);

    totals[slot] = (estimate)(totals[slot] + more);
    exact[slot] = (estimate)(exact[slot] + more);
}

VECTORISED static void add_exact(estimate *restrict totals, estimate *restrict exact,
                                 const int32_t *restrict scores, struct scoring scoring, int32_t weight,
                                 struct bitset nodes)
{
    for (size_t lane = 0; lane < scoring.few.count; lane++)
        add_exact_at(totals, exact, scoring.few.slots[lane], scores[lane] - scoring.usual, weight);
    if (!scoring.is_by_slot)
        return;
    EACH_WORD (base, nodes) {
        for (size_t slot = base; slot < base + 64; slot++)
            add_exact_at(totals, exact, slot, scores[slot], weight);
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
        if (scoring.is_by_slot || scoring.few.count > 1) {
            if (!estimates.exact)
                estimates.exact = memset(spare, 0, capacity * sizeof *spare);
            add_exact(estimates.totals, estimates.exact, scores, scoring, weight, attempt->fits);
        }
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

static void keep_best_by_estimates(struct attempt *attempt, struct bitset nodes)
{
    struct arena_mark mark = arena_mark(attempt->arena);
    struct estimates estimates = estimate_all(attempt);
    struct bitset best = attempt_empty_set(attempt), doubtful = attempt_empty_set(attempt);
    estimate certain = highest_certain(estimates.totals, nodes), top = certain;

    find_leaders(estimates.totals, certain, nodes, best, doubtful);
    struct few_nodes few = few_nodes_of(attempt->arena, doubtful);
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
