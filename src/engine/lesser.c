#include "engine/lesser.h"

enum { SUMS_KEPT = 64 };

/* Of the pods with at most this priority. */
struct rung {
    int64_t sum, largest;
    int32_t priority;
};

struct sums {
    struct cached cached;
    const struct measure *measure;
    const void *input;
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
    struct sums *sums = (struct sums *)item;

    (void)context;
    for (size_t slot = 0; slot < sums->capacity; slot++)
        free(sums->items[slot].rungs);
    free(sums);
}

static void rung_add(struct rung *rung, int64_t sum, int64_t largest)
{
    rung->sum += MIN(sum, AMOUNT_LIMIT - rung->sum);
    rung->largest = MAX(rung->largest, largest);
}

/* How many rungs are below the priority. */
static size_t count_below(const struct rung *rungs, size_t count, int32_t priority)
{
    size_t below = 0;

    while (count > 0) {
        size_t half = count / 2;
        bool is_below = rungs[below + half].priority < priority;
        below += is_below ? half + 1 : 0;
        count = is_below ? count - half - 1 : half;
    }
    return below;
}

static void add_up(struct cluster *cluster, const struct measure *measure, const void *input,
                   const struct host *host, struct lesser_sum *lesser)
{
    struct arena_mark mark = arena_mark(&cluster->scratch);
    struct rung *rungs = arena_alloc(&cluster->scratch, (host->pods.count + 1) * sizeof *rungs);
    size_t count = 0;

    VEC_EACH (item, host->pods) {
        int64_t amount = measure->of(cluster, input, *item);
        int32_t priority = ((const struct pod *)*item)->shape->priority;
        if (amount <= 0)
            continue;
        size_t at = count_below(rungs, count, priority);
        if (at == count || rungs[at].priority != priority) {
            memmove(rungs + at + 1, rungs + at, (count++ - at) * sizeof *rungs);
            rungs[at] = (struct rung){.priority = priority};
        }
        rung_add(&rungs[at], amount, amount);
    }
    for (size_t i = 1; i < count; i++)
        rung_add(&rungs[i], rungs[i - 1].sum, rungs[i - 1].largest);
    free(lesser->rungs);
    *lesser = (struct lesser_sum){
        .pods_changed = host->pods_changed,
        .lowest = INT32_MIN,
        .highest = count ? rungs[0].priority : INT32_MAX,
        .least_adding = count ? rungs[0].priority : INT32_MAX,
        .rung_count = (uint32_t)count,
        .rungs = count ? memcpy(xmalloc(count * sizeof *rungs), rungs, count * sizeof *rungs) : NULL};
    arena_rewind(&cluster->scratch, mark);
}

static void climb_to(struct lesser_sum *lesser, int32_t priority)
{
    size_t below = count_below(lesser->rungs, lesser->rung_count, priority);
    const struct rung *last = below > 0 ? &lesser->rungs[below - 1] : NULL;

    lesser->sum = last ? last->sum : 0;
    lesser->largest = last ? last->largest : 0;
    lesser->lowest = last ? last->priority + 1 : INT32_MIN;
    lesser->highest = below < lesser->rung_count ? lesser->rungs[below].priority : INT32_MAX;
}

static struct sums *sums_of(struct cluster *cluster, const struct measure *measure, const void *input)
{
    struct sums *sums = cache_get(&cluster->lesser, input, measure);

    if (!sums || sums->capacity != cluster->nodes.capacity) {
        if (sums)
            cache_remove(&cluster->lesser, input, measure);
        sums = xcalloc(1, sizeof *sums + cluster->nodes.capacity * sizeof *sums->items);
        sums->measure = measure;
        sums->input = input;
        sums->capacity = cluster->nodes.capacity;
        cluster->lesser.limit = SUMS_KEPT; /* the cluster keeps them without knowing what they are */
        cluster->lesser.evict = free_sums;
        cache_put(&cluster->lesser, input, measure, &sums->cached);
    }
    return sums;
}

static inline struct lesser_sum *current_at(struct cluster *cluster, struct sums *sums, size_t slot)
{
    const struct host *host = cluster->nodes.hosts[slot];

    if (sums->items[slot].pods_changed != host->pods_changed)
        add_up(cluster, sums->measure, sums->input, host, &sums->items[slot]);
    return &sums->items[slot];
}

const struct lesser_sum *lesser_sums(struct cluster *cluster, const struct measure *measure,
                                     const void *input, int32_t priority, struct bitset nodes)
{
    struct sums *sums = sums_of(cluster, measure, input);

    BITSET_EACH (slot, nodes) {
        struct lesser_sum *lesser = current_at(cluster, sums, slot);
        if (priority < lesser->lowest || priority > lesser->highest)
            climb_to(lesser, priority);
    }
    return sums->items;
}

void lesser_keep_nodes(struct cluster *cluster, const struct measure *measure, const void *input,
                       int32_t priority, struct bitset nodes)
{
    struct sums *sums = sums_of(cluster, measure, input);

    BITSET_EACH (slot, nodes) {
        const struct lesser_sum *lesser = current_at(cluster, sums, slot);
        if (lesser->rung_count == 0 || lesser->least_adding >= priority)
            bitset_set(nodes, slot, false);
    }
}
