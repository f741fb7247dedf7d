#include "engine/lesser.h"

enum { SUMS_KEPT = 64 };

/* Of the pods with at most this priority. */
struct rung {
    int64_t sum, largest;
    int32_t priority;
};

/* A node's sums at every priority. */
struct ladder {
    uint64_t pods_changed;
    int32_t lowest, highest; /* the priorities that the node's `lesser_sum` holds for */
    int32_t first;           /* the first rung's priority, so that a pass need not visit it */
    uint32_t count;
    struct rung *rungs; /* one for each priority of the pods that add anything, in order */
};

struct sums {
    struct cached cached;
    const struct measure *measure;
    const void *input;
    size_t capacity;
    struct lesser_sum *items; /* by slot, like the ladders */
    struct ladder ladders[];
};

static int64_t request_of(const struct cluster *cluster, const void *resource, const struct pod *pod)
{
    (void)cluster;
    return pod_amount(pod, resource);
}

static int64_t answer_of(const struct cluster *cluster, const void *input, const struct pod *pod)
{
    const struct query *query = input;

    return query_counts_state(query, pod_state(pod)) && pod_index_answers(&cluster->pods, pod, query);
}

const struct measure measure_request = {request_of}, measure_answer = {answer_of};

static void free_sums(void *context, struct cached *item)
{
    struct sums *sums = (struct sums *)item;

    (void)context;
    for (size_t slot = 0; slot < sums->capacity; slot++)
        free(sums->ladders[slot].rungs);
    free(sums->items);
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

static void add_up(struct cluster *cluster, const struct sums *sums, const struct host *host,
                   struct ladder *ladder)
{
    struct arena_mark mark = arena_mark(&cluster->scratch);
    struct rung *rungs = arena_alloc(&cluster->scratch, (host->pods.count + 1) * sizeof *rungs);
    size_t count = 0;

    VEC_EACH (item, host->pods) {
        int64_t amount = sums->measure->of(cluster, sums->input, *item);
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
    free(ladder->rungs);
    *ladder = (struct ladder){
        .pods_changed = host->pods_changed,
        .lowest = INT32_MAX, /* none, until it is climbed */
        .highest = INT32_MIN,
        .first = count ? rungs[0].priority : 0,
        .count = (uint32_t)count,
        .rungs = count ? memcpy(xmalloc(count * sizeof *rungs), rungs, count * sizeof *rungs) : NULL};
    arena_rewind(&cluster->scratch, mark);
}

static struct lesser_sum climb_to(struct ladder *ladder, int32_t priority)
{
    size_t below = count_below(ladder->rungs, ladder->count, priority);
    const struct rung *last = below > 0 ? &ladder->rungs[below - 1] : NULL;

    ladder->lowest = last ? last->priority + 1 : INT32_MIN;
    ladder->highest = below < ladder->count ? ladder->rungs[below].priority : INT32_MAX;
    return last ? (struct lesser_sum){last->sum, last->largest} : (struct lesser_sum){0};
}

static struct sums *sums_of(struct cluster *cluster, const struct measure *measure, const void *input)
{
    struct sums *sums = cache_get(&cluster->lesser, input, measure);

    if (!sums || sums->capacity != cluster->nodes.capacity) {
        if (sums)
            cache_remove(&cluster->lesser, input, measure);
        sums = xcalloc(1, sizeof *sums + cluster->nodes.capacity * sizeof *sums->ladders);
        sums->items = xcalloc(cluster->nodes.capacity, sizeof *sums->items);
        sums->measure = measure;
        sums->input = input;
        sums->capacity = cluster->nodes.capacity;
        cluster->lesser.limit = SUMS_KEPT; /* the cluster keeps them without knowing what they are */
        cluster->lesser.evict = free_sums;
        cache_put(&cluster->lesser, input, measure, &sums->cached);
    }
    return sums;
}

static inline struct ladder *current_at(struct cluster *cluster, struct sums *sums, size_t slot)
{
    const struct host *host = cluster->nodes.hosts[slot];

    if (sums->ladders[slot].pods_changed != host->pods_changed)
        add_up(cluster, sums, host, &sums->ladders[slot]);
    return &sums->ladders[slot];
}

const struct lesser_sum *lesser_sums(struct cluster *cluster, const struct measure *measure,
                                     const void *input, int32_t priority, struct bitset nodes)
{
    struct sums *sums = sums_of(cluster, measure, input);

    BITSET_EACH (slot, nodes) {
        struct ladder *ladder = current_at(cluster, sums, slot);
        if (priority < ladder->lowest || priority > ladder->highest)
            sums->items[slot] = climb_to(ladder, priority);
    }
    return sums->items;
}

void lesser_keep_nodes(struct cluster *cluster, const struct measure *measure, const void *input,
                       int32_t priority, struct bitset nodes)
{
    struct sums *sums = sums_of(cluster, measure, input);

    BITSET_EACH (slot, nodes) {
        const struct ladder *ladder = current_at(cluster, sums, slot);
        if (ladder->count == 0 || ladder->first >= priority)
            bitset_set(nodes, slot, false);
    }
}
