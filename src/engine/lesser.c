#include "engine/lesser.h"

enum { SUMS_KEPT = 64 };

struct sums {
    struct cached cached;
    size_t capacity;
    struct lesser_sum items[];
};

static int64_t request_of(const struct cluster *cluster, const void *resource, const struct pod *pod)
{
    (void)cluster;
    return pod_amount(pod, resource);
}

static int64_t answer_of(const struct cluster *cluster, const void *input, const struct pod *pod)
{
    const struct query *query = input;

    return pod_state(pod) >= query->least_state && pod_index_answers(&cluster->pods, pod, query);
}

const struct measure measure_request = {request_of}, measure_answer = {answer_of};

static void free_sums(void *context, struct cached *item)
{
    (void)context;
    free(item);
}

static struct lesser_sum add_up(const struct cluster *cluster, const struct measure *measure,
                                const void *input, int32_t priority, const struct host *host)
{
    struct lesser_sum lesser = {0, 0, host->pods_changed, INT32_MIN, INT32_MAX, INT32_MAX};

    VEC_EACH (item, host->pods) {
        const struct pod *pod = *item;
        if (pod->shape->priority >= priority) {
            lesser.highest = MIN(lesser.highest, pod->shape->priority);
            continue;
        }
        int64_t amount = measure->of(cluster, input, pod);
        lesser.lowest = MAX(lesser.lowest, pod->shape->priority + 1);
        if (amount > 0)
            lesser.least_adding = MIN(lesser.least_adding, pod->shape->priority);
        lesser.largest = MAX(lesser.largest, amount);
        lesser.sum += MIN(amount, AMOUNT_LIMIT - lesser.sum);
    }
    return lesser;
}

static struct sums *sums_of(struct cluster *cluster, const struct measure *measure, const void *input)
{
    struct sums *sums = cache_get(&cluster->lesser, input, measure);

    if (!sums || sums->capacity != cluster->nodes.capacity) {
        if (sums)
            cache_remove(&cluster->lesser, input, measure);
        sums = xcalloc(1, sizeof *sums + cluster->nodes.capacity * sizeof *sums->items);
        sums->capacity = cluster->nodes.capacity;
        cluster->lesser.limit = SUMS_KEPT; /* the cluster keeps them without knowing what they are */
        cluster->lesser.evict = free_sums;
        cache_put(&cluster->lesser, input, measure, &sums->cached);
    }
    return sums;
}

const struct lesser_sum *lesser_sums(struct cluster *cluster, const struct measure *measure,
                                     const void *input, int32_t priority, struct bitset nodes)
{
    struct sums *sums = sums_of(cluster, measure, input);

    BITSET_EACH (slot, nodes) {
        struct lesser_sum *lesser = &sums->items[slot];
        const struct host *host = cluster->nodes.hosts[slot];
        if (lesser->pods_changed != host->pods_changed || priority < lesser->lowest ||
            priority > lesser->highest)
            *lesser = add_up(cluster, measure, input, priority, host);
    }
    return sums->items;
}

void lesser_keep_nodes(struct cluster *cluster, const struct measure *measure, const void *input,
                       int32_t priority, struct bitset nodes)
{
    struct sums *sums = sums_of(cluster, measure, input);

    BITSET_EACH (slot, nodes) {
        struct lesser_sum *lesser = &sums->items[slot];
        const struct host *host = cluster->nodes.hosts[slot];
        if (lesser->pods_changed != host->pods_changed || (lesser->sum == 0 && priority > lesser->highest))
            *lesser = add_up(cluster, measure, input, priority, host);
        if (lesser->least_adding >= priority)
            bitset_set(nodes, slot, false);
    }
}
