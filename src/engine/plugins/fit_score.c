#include "engine/plugins/fit_score.h"

#include "base/simd.h"
#include "engine/columns.h"
#include "engine/plugins/resource_scores.h"

/* kube-scheduler divides integers. Dividing doubles and truncating gives the same quotient, as long as the
 * dividend is exact: that is, for any node with less than 90 TB of the resource. */
static inline int32_t percent_of(double part, double whole)
{
    return (int32_t)(part * 100 / (whole + (whole == 0)));
}

static inline double used_afterwards(const struct scored_resource *resource, size_t slot)
{
    return MIN(resource->used[slot] + resource->asked, resource->allocatable[slot]);
}

/* Adds to the sums of one word's nodes. It has no branches, so that it vectorises. */
static inline void add_shares(struct scored_resource resource, bool prefer_full, size_t base,
                              int32_t *restrict sums, int32_t *restrict weights)
{
    for (size_t i = 0; i < 64; i++) {
        double whole = resource.allocatable[base + i], used = used_afterwards(&resource, base + i);
        sums[i] += resource.weight * percent_of(prefer_full ? used : whole - used, whole);
        weights[i] += resource.weight & -(int32_t)(whole > 0);
    }
}

/* The weighted mean of the share of each resource that would be free, or used. */
VECTORISED static void score_by_share(struct scored_resources resources, bool prefer_full, int32_t *scores)
{
    EACH_WORD (base, resources.nodes) {
        int32_t sums[64], weights[64];
        for (size_t i = 0; i < 64; i++)
            sums[i] = weights[i] = 0;
        for (size_t i = 0; i < resources.count; i++)
            add_shares(resources.items[i], prefer_full, base, sums, weights);
        /* Single precision is exact enough for sums below 2^24. */
        for (size_t i = 0; i < 64; i++)
            scores[base + i] = (int32_t)((float)sums[i] / (float)MAX(weights[i], 1));
    }
}

/* RequestedToCapacityRatio leaves zero scores out of the mean, and rounds it. */
static int32_t score_by_curve(struct scored_resources resources, const int32_t *curve, size_t slot)
{
    int32_t sum = 0, weights = 0;

    for (const struct scored_resource *resource = resources.items;
         resource < resources.items + resources.count; resource++) {
        int32_t score = curve[percent_of(used_afterwards(resource, slot), resource->allocatable[slot])];
        if (resource->allocatable[slot] > 0 && score > 0) {
            sum += score * resource->weight;
            weights += resource->weight;
        }
    }
    return weights > 0 ? (2 * sum + weights) / (2 * weights) : 0;
}

static struct scored_resources resources_of(const struct attempt *attempt)
{
    return scored_resources(attempt, attempt->profile->fit_resources, true);
}

static void score_resources(const struct profile *profile, struct scored_resources resources, int32_t *scores)
{
    if (profile->fit_strategy != FIT_REQUESTED_TO_CAPACITY_RATIO) {
        score_by_share(resources, profile->fit_strategy == FIT_MOST_ALLOCATED, scores);
        return;
    }
    EACH_WORD (base, resources.nodes) {
        for (size_t slot = base; slot < base + 64; slot++)
            scores[slot] = score_by_curve(resources, profile->fit_curve.scores, slot);
    }
}

int32_t fit_score(struct attempt *attempt, int32_t *scores)
{
    score_resources(attempt->profile, resources_of(attempt), scores);
    return SCORED_BY_NODE;
}

void fit_score_few(struct attempt *attempt, struct few_nodes nodes, int32_t *scores)
{
    score_resources(attempt->profile, scored_resources_on(attempt, resources_of(attempt), nodes), scores);
}

/* Up to this sum of the resources' weights, multiplying by its reciprocal in 16 bits divides exactly. */
enum { MOST_ESTIMATED_WEIGHT = 18 };

/* The share that would be free, or used, at most. It is less than SHARE_DOUBT too high. */
static inline uint16_t highest_share(const struct rough_resource *resource, bool prefer_full, size_t slot)
{
    uint16_t used = rough_share(resource, slot);

    return (uint16_t)(prefer_full ? used + SHARE_ERROR + 1 : WHOLE_SHARE + 1 - used);
}

static inline void estimate_shares(struct rough_pair pair, bool prefer_full, uint16_t reciprocal,
                                   uint16_t weight, estimate *restrict sums)
{
    enum { FRACTION = (1 << SHARE_BITS) - 1 };

    EACH_WORD (base, pair.nodes) {
        for (size_t slot = base; slot < base + 64; slot++) {
            uint16_t first = highest_share(&pair.first, prefer_full, slot);
            uint16_t second = highest_share(&pair.second, prefer_full, slot);
            uint16_t twice = (uint16_t)(2 * (pair.first.weight * (first >> SHARE_BITS) +
                                             pair.second.weight * (second >> SHARE_BITS)));
            int16_t nearest = (int16_t)MIN(first & FRACTION, second & FRACTION);
            sums[slot] =
                estimate_add(sums[slot], high_half(twice, reciprocal), weight, nearest < SHARE_DOUBT);
        }
    }
}

VECTORISED static void estimate_by_share(struct rough_pair pair, bool prefer_full, uint16_t reciprocal,
                                         uint16_t weight, estimate *restrict sums)
{
    if (prefer_full) /* a loop for each, with no choice inside it */
        estimate_shares(pair, true, reciprocal, weight, sums);
    else
        estimate_shares(pair, false, reciprocal, weight, sums);
}

bool fit_estimate(struct attempt *attempt, int32_t weight, estimate *sums)
{
    enum fit_strategy strategy = attempt->profile->fit_strategy;
    struct rough_pair pair;

    if (strategy == FIT_REQUESTED_TO_CAPACITY_RATIO || !rough_pair_of(resources_of(attempt), &pair))
        return false;
    int weights = pair.first.weight + pair.second.weight;
    if (weights > MOST_ESTIMATED_WEIGHT)
        return false;
    estimate_by_share(pair, strategy == FIT_MOST_ALLOCATED, (uint16_t)((32767 + weights) / weights),
                      (uint16_t)weight, sums);
    return true;
}
