/* The kept sums over less important pods, against a count of the pods. */
#include "engine/lesser.h"
#include "support/random_objects.h"
#include "support/unit.h"

#define NODE "{kind: Node, metadata: {name: n<0|1|2>}}"
#define POD                                                                                                  \
    "{kind: Pod, metadata: {name: p<0|1|2|3|4|5|6|7|8|9>}, spec: {nodeName: n<0|1|2>, priority: "            \
    "<-2147483648|-1|0|1|7|2147483647>, containers: [{name: c, resources: {requests: {memory: "              \
    "'<0|1|5|9|7Pi>'}}}]}}"

static struct lesser_sum count_on(const struct host *host, int32_t priority)
{
    struct lesser_sum counted = {0};

    VEC_EACH (item, host->pods) {
        const struct pod *pod = *item;
        int64_t amount = pod->shape->priority < priority ? pod_amount(pod, RESOURCE_MEMORY) : 0;

        counted.sum = MIN(counted.sum + amount, AMOUNT_LIMIT);
        counted.largest = MAX(counted.largest, amount);
    }
    return counted;
}

/* Returns how many of the sums are at their limit. */
static size_t compare(struct cluster *cluster, int32_t priority)
{
    AUTO(arena) arena = {0};
    struct bitset nodes = cluster->nodes.present, kept = bitset_copy(&arena, nodes);
    size_t at_limit = 0;

    lesser_keep_nodes(cluster, &measure_request, RESOURCE_MEMORY, priority, kept);

    const struct lesser_sum *sums = lesser_sums(cluster, &measure_request, RESOURCE_MEMORY, priority, nodes);
    BITSET_EACH (slot, nodes) {
        struct lesser_sum counted = count_on(cluster->nodes.hosts[slot], priority);

        assert_int_equal(sums[slot].sum, counted.sum);
        assert_int_equal(sums[slot].largest, counted.largest);
        assert_int_equal(bitset_has(kept, slot), counted.sum > 0);
        at_limit += counted.sum == AMOUNT_LIMIT;
    }
    return at_limit;
}

TEST(sums_follow_pods_and_nodes_that_come_and_go)
{
    static const int32_t priorities[] = {INT32_MIN, INT32_MIN + 1, -1, 0, 1, 2, 7, 8, INT32_MAX};
    struct generator generator = {{1}, 3, 10, 0};
    struct cluster *cluster = cluster_new();
    size_t at_limit = 0;

    for (int step = 0; step < 2000; step++) {
        const void *object = random_from_template(&generator, step % 4 ? POD : NODE);

        (random_below(&generator.random, 3) ? cluster_put : cluster_remove)(cluster, object);
        for (int i = 0; i < 2; i++)
            at_limit += compare(cluster, priorities[random_below(&generator.random, COUNT_OF(priorities))]);
    }
    assert_true(at_limit > 0);
    cluster_free(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_follow_pods_and_nodes_that_come_and_go),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
