#include "plan/rebalance/cover.h"

enum { MOST_SHORTAGES = 8, MOST_STEPS = 5000 };

struct shortages {
    atom resources[MOST_SHORTAGES];
    double amounts[MOST_SHORTAGES];
    size_t count;
};

static void note_shortage(struct shortages *shortages, const struct host *host, atom resource, int64_t wanted)
{
    int64_t allocatable = host_allocatable(host, resource); /* 0 for one that a device class serves */
    double lacking = (double)wanted - (double)allocatable + (double)host_requested(host, resource);

    if (wanted > 0 && allocatable > 0 && lacking > 0 && shortages->count < MOST_SHORTAGES) {
        shortages->resources[shortages->count] = resource;
        shortages->amounts[shortages->count++] = lacking;
    }
}

static struct shortages shortages_on(const struct host *host, const struct pod *pending)
{
    struct shortages shortages = {0};

    note_shortage(&shortages, host, RESOURCE_PODS, 1);
    EACH (request, pending->shape->requests)
        note_shortage(&shortages, host, request->resource, request->amount);
    return shortages;
}

static double amount_of(const struct pod *pod, atom resource)
{
    return (double)pod_amount(pod, resource);
}

/* Each shortage that it would end counts 1. */
static double relief_by(const struct shortages *shortages, const struct pod *pod)
{
    double relief = 0;

    for (size_t i = 0; i < shortages->count; i++)
        relief += MIN(amount_of(pod, shortages->resources[i]) / shortages->amounts[i], 1);
    return relief;
}

/* Among pods that help alike, a small one is the easier to place. */
static int compare_reliefs(const void *a, const void *b, void *shortages)
{
    const struct pod *first = *(const struct pod *const *)a, *second = *(const struct pod *const *)b;
    double first_relief = relief_by(shortages, first), second_relief = relief_by(shortages, second);
    int order = COMPARE(second_relief, first_relief);

    order = order ? order : COMPARE(first->shape->priority, second->shape->priority);
    order = order ? order : COMPARE(amount_of(first, RESOURCE_CPU), amount_of(second, RESOURCE_CPU));
    order = order ? order : COMPARE(amount_of(first, RESOURCE_MEMORY), amount_of(second, RESOURCE_MEMORY));
    return order ? order : objects_compare(a, b);
}

static size_t pods_to_free(double amount, double each, size_t least)
{
    while (least <= MOST_DISPLACED && (double)least * each < amount)
        least++;
    return least;
}

LIST(resource) largest_requests(const struct host *host)
{
    LIST(resource) largest = resources_with(NULL, RESOURCE_PODS, 1);

    VEC_EACH (usage, host->usage) {
        int64_t most = 0;

        VEC_EACH (pod, host->pods)
            most = MAX(most, pod_amount(*pod, usage->resource));
        largest = resources_with(largest, usage->resource, most);
    }
    return largest;
}

size_t cover_bound(const struct host *host, const struct pod *pending, LIST(resource) largest)
{
    struct shortages shortages = shortages_on(host, pending);
    size_t least = 1;

    for (size_t i = 0; i < shortages.count; i++)
        least =
            pods_to_free(shortages.amounts[i], (double)resources_get(largest, shortages.resources[i]), least);
    return least;
}

size_t cover_rank(const struct host *host, const struct pod *pending, struct pointers *pods)
{
    struct shortages shortages = shortages_on(host, pending);
    size_t least = 1;

    if (pods->count == 0)
        return MOST_DISPLACED + 1;
    qsort_r(pods->items, pods->count, sizeof *pods->items, compare_reliefs, &shortages);
    for (size_t i = 0; i < shortages.count; i++) {
        double sum = 0, largest = 0;

        VEC_EACH (pod, *pods) {
            double amount = amount_of(*pod, shortages.resources[i]);

            sum += amount;
            largest = MAX(largest, amount);
        }
        if (sum < shortages.amounts[i])
            return MOST_DISPLACED + 1;
        least = pods_to_free(shortages.amounts[i], largest, least);
    }
    return least;
}

struct search {
    const struct shortages *whole;
    const struct pointers *pods;
    struct pointers *chosen;
    int steps_left;
};

static bool extend(struct search *search, const struct shortages *left, size_t from, size_t places)
{
    const double rounding = 1e-9;
    double needed = 0;

    for (size_t i = 0; i < left->count; i++)
        needed += MAX(left->amounts[i], 0) / search->whole->amounts[i];
    if (needed == 0)
        return true;
    for (size_t at = from; places > 0 && at < search->pods->count && search->steps_left-- > 0; at++) {
        const struct pod *pod = search->pods->items[at];
        const struct pod *before = at > from ? search->pods->items[at - 1] : NULL;
        struct shortages rest = *left;

        if ((double)places * relief_by(search->whole, pod) + rounding < needed)
            return false;
        if (before && before->shape->requests == pod->shape->requests)
            continue;
        for (size_t i = 0; i < rest.count; i++)
            rest.amounts[i] -= amount_of(pod, rest.resources[i]);
        pointers_add(search->chosen, pod);
        if (extend(search, &rest, at + 1, places - 1))
            return true;
        search->chosen->count--;
    }
    return false;
}

void cover_find(const struct host *host, const struct pod *pending, const struct pointers *pods,
                struct pointers *chosen)
{
    const struct shortages shortages = shortages_on(host, pending);
    struct search search = {&shortages, pods, chosen, MOST_STEPS};

    for (size_t places = 1; places <= MOST_DISPLACED && !extend(&search, &shortages, 0, places); places++)
        continue;
}
