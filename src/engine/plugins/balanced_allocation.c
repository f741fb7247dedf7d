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
        score_pairs(resources.items[0], resources.items[1], attempt->fits, scores);
        return;
    }
    double *fractions = arena_alloc(attempt->arena, resources.count * sizeof *fractions);
    EACH_WORD (base, attempt->fits) {
        for (size_t slot = base; slot < base + 64; slot++)
            scores[slot] = score_node(resources, slot, fractions);
    }
}

VECTORISED static void score_change(const int32_t *before, struct bitset nodes, int32_t *restrict scores)
{
    EACH_WORD (base, nodes) {
        for (size_t slot = base; slot < base + 64; slot++)
            scores[slot] = MAX_SCORE / 2 + (MAX_SCORE / 2 + scores[slot] - before[slot]) / 2;
    }
}

static int32_t score(struct attempt *attempt, int32_t *scores)
{
    struct scored_resources resources =
        scored_resources(attempt, attempt->profile->balanced_resources, false);
    int release = features_release(&attempt->cluster->features);
    bool asks_any = false;

    for (size_t i = 0; i < resources.count; i++)
        asks_any |= resources.items[i].asked > 0;
    if (!asks_any && release >= 33)
        return 0;
    score_balance(attempt, resources, scores);
    if (release < 36)
        return SCORED_BY_NODE;

    int32_t *before = attempt_zero_column(attempt);
    for (size_t i = 0; i < resources.count; i++)
        resources.items[i].asked = 0;
    score_balance(attempt, resources, before);
    score_change(before, attempt->fits, scores);
    return SCORED_BY_NODE;
}

const struct plugin balanced_allocation_plugin = {.score = score};
