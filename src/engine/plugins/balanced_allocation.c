/* NodeResourcesBalancedAllocation: prefers the node whose resources would be most evenly used. From 1.36 it
 * prefers the node that the pod would even out most. */
#include "base/simd.h"
#include "engine/columns.h"
#include "engine/plugins/resource_scores.h"

#include <math.h>

static inline double fraction_used(const struct scored_resource *resource, size_t slot)
{
    double allocatable = resource->allocatable[slot];
    double fraction = (resource->used[slot] + resource->asked) / (allocatable > 0 ? allocatable : 1);

    return fraction < 1 ? fraction : 1;
}

static inline int32_t score_of_pair(double first, double second)
{
    return (int32_t)((1 - fabs((first - second) / 2)) * MAX_SCORE);
}

/* The usual case: cpu and memory. */
VECTORISED static void score_pairs(struct scored_resource first, struct scored_resource second,
                                   struct bitset nodes, int32_t *restrict scores)
{
    EACH_WORD (base, nodes) {
        for (size_t slot = base; slot < base + 64; slot++) {
            int32_t score = score_of_pair(fraction_used(&first, slot), fraction_used(&second, slot));
            scores[slot] = MIN(first.allocatable[slot], second.allocatable[slot]) > 0 ? score : MAX_SCORE;
        }
    }
}

static int32_t score_node(struct scored_resources resources, size_t slot, double *fractions)
{
    size_t count = 0;
    double total = 0, squares = 0;

    for (size_t i = 0; i < resources.count; i++) {
        if (resources.items[i].allocatable[slot] > 0)
            total += fractions[count++] = fraction_used(&resources.items[i], slot);
    }
    if (count <= 2)
        return count == 2 ? score_of_pair(fractions[0], fractions[1]) : MAX_SCORE;
    double mean = total / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += (fractions[i] - mean) * (fractions[i] - mean);
    return (int32_t)((1 - sqrt(squares / (double)count)) * MAX_SCORE);
}

static void score_balance(const struct attempt *attempt, struct scored_resources resources, int32_t *scores)
{
    if (resources.count == 2) {
        score_pairs(resources.items[0], resources.items[1], resources.nodes, scores);
        return;
    }
    double *fractions = arena_alloc(attempt->arena, resources.count * sizeof *fractions);
    EACH_WORD (base, resources.nodes) {
        for (size_t slot = base; slot < base + 64; slot++)
            scores[slot] = score_node(resources, slot, fractions);
    }
}

static inline int32_t score_of_change(int32_t before, int32_t after)
{
    return MAX_SCORE / 2 + (MAX_SCORE / 2 + after - before) / 2;
}

VECTORISED static void score_change(const int32_t *before, struct bitset nodes, int32_t *restrict scores)
{
    EACH_WORD (base, nodes) {
        for (size_t slot = base; slot < base + 64; slot++)
            scores[slot] = score_of_change(before[slot], scores[slot]);
    }
}

static bool scores_change(const struct attempt *attempt)
{
    return features_release(&attempt->cluster->features) >= 36;
}

static void score_resources(const struct attempt *attempt, struct scored_resources resources, int32_t *scores)
{
    score_balance(attempt, resources, scores);
    if (!scores_change(attempt))
        return;

    int32_t *before = arena_alloc(attempt->arena, resources.nodes.word_count * 64 * sizeof *before);
    VEC_EACH (resource, resources)
        resource->asked = 0;
    score_balance(attempt, resources, before);
    score_change(before, resources.nodes, scores);
}

static struct scored_resources resources_of(const struct attempt *attempt)
{
    return scored_resources(attempt, attempt->profile->balanced_resources, false);
}

static bool is_skipped(const struct attempt *attempt, struct scored_resources resources)
{
    VEC_EACH (resource, resources) {
        if (resource->asked > 0)
            return false;
    }
    return features_release(&attempt->cluster->features) >= 33;
}

static int32_t score(struct attempt *attempt, int32_t *scores)
{
    struct scored_resources resources = resources_of(attempt);

    if (is_skipped(attempt, resources))
        return 0;
    score_resources(attempt, resources, scores);
    return SCORED_BY_NODE;
}

static void score_few(struct attempt *attempt, struct few_nodes nodes, int32_t *scores)
{
    score_resources(attempt, scored_resources_on(attempt, resources_of(attempt), nodes), scores);
}

/* Each two percent between the shares cost a point, rounded up. */
enum { POINT_BITS = SHARE_BITS + 1, GAP_ERROR = SHARE_ERROR + 1 };

struct rough_score {
    uint16_t highest, doubt; /* if in doubt, it may be one less */
};

static inline struct rough_score estimate_pair(uint16_t first, uint16_t second)
{
    uint16_t gap = (uint16_t)(MAX(first, second) - MIN(first, second));
    uint16_t least_cost = (uint16_t)(gap + (1 << POINT_BITS) - 1 - GAP_ERROR);

    return (struct rough_score){(uint16_t)(MAX_SCORE - (least_cost >> POINT_BITS)),
                                (int16_t)(least_cost % (1 << POINT_BITS)) >=
                                    (1 << POINT_BITS) - 2 * GAP_ERROR};
}

VECTORISED static void estimate_pairs(struct rough_pair pair, uint16_t weight, estimate *restrict sums)
{
    EACH_WORD (base, pair.nodes) {
        for (size_t slot = base; slot < base + 64; slot++) {
            struct rough_score after =
                estimate_pair(rough_share(&pair.first, slot), rough_share(&pair.second, slot));
            sums[slot] = estimate_add(sums[slot], after.highest, weight, after.doubt);
        }
    }
}

VECTORISED static void estimate_changes(struct rough_pair pair, uint16_t weight, estimate *restrict sums)
{
    EACH_WORD (base, pair.nodes) {
        for (size_t slot = base; slot < base + 64; slot++) {
            struct rough_score before = estimate_pair(pair.first.used[slot], pair.second.used[slot]);
            struct rough_score after =
                estimate_pair(rough_share(&pair.first, slot), rough_share(&pair.second, slot));
            sums[slot] = estimate_add(sums[slot],
                                      (uint16_t)score_of_change(before.highest - before.doubt, after.highest),
                                      weight, before.doubt | after.doubt);
        }
    }
}

static bool estimate_balance(struct attempt *attempt, int32_t weight, estimate *sums)
{
    struct scored_resources resources = resources_of(attempt);
    struct rough_pair pair;

    if (is_skipped(attempt, resources) || !rough_pair_of(resources, &pair))
        return false;
    (scores_change(attempt) ? estimate_changes : estimate_pairs)(pair, (uint16_t)weight, sums);
    return true;
}

const struct plugin balanced_allocation_plugin = {
    .score = score, .estimate = estimate_balance, .score_few = score_few};
