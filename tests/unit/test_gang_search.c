/* The searches for a gang's nodes and victims, against trying everything, on small random clusters.
 * BERTH_PUZZLES=N runs that many. */
#include "engine/gang/gang.h"
#include "support/manifests.h"
#include "support/unit.h"

enum { USUAL_SEEDS = 400, MOST_NODES = 6, MOST_MEMBERS = 6, MOST_OTHERS = 9, RACKS = 2 };

struct size {
    int cpu, memory;
};

struct puzzle {
    int node_count, member_count, other_count, minimum;
    struct size nodes[MOST_NODES], members[MOST_MEMBERS], others[MOST_OTHERS];
    int node_of_other[MOST_OTHERS];
    bool in_one_rack, apart; /* one to a node */
};

static int draw(struct random *random, int least, int most)
{
    return least + (int)random_below(random, (uint64_t)most - (uint64_t)least + 1);
}

static struct size room_left(const struct puzzle *puzzle, int node, unsigned victims)
{
    struct size left = puzzle->nodes[node];

    for (int i = 0; i < puzzle->other_count; i++) {
        if (puzzle->node_of_other[i] == node && !(victims & 1U << i))
            left = (struct size){left.cpu - puzzle->others[i].cpu, left.memory - puzzle->others[i].memory};
    }
    return left;
}

/* A simple one has equal members, and only cpu is scarce. */
static struct puzzle random_puzzle(uint64_t seed, bool is_simple)
{
    struct random random = {seed};
    struct puzzle puzzle = {.node_count = draw(&random, 2, MOST_NODES)};

    puzzle.member_count = draw(&random, 2, MOST_MEMBERS);
    puzzle.minimum = puzzle.member_count - (draw(&random, 0, 3) == 0);
    puzzle.in_one_rack = draw(&random, 0, 2) == 0;
    puzzle.apart = !is_simple && draw(&random, 0, 4) == 0;
    for (int i = 0; i < puzzle.node_count; i++)
        puzzle.nodes[i] = (struct size){2 * draw(&random, 2, 4), 2 * draw(&random, 2, 4)};
    for (int i = 0; i < puzzle.member_count; i++) {
        struct size own = {draw(&random, 1, 5), is_simple ? 0 : draw(&random, 1, 5)};
        puzzle.members[i] = i > 0 && (is_simple || draw(&random, 0, 1)) ? puzzle.members[i - 1] : own;
    }
    for (int tries = draw(&random, 0, 2 * MOST_OTHERS); tries > 0 && puzzle.other_count < MOST_OTHERS;
         tries--) {
        int node = draw(&random, 0, puzzle.node_count - 1);
        struct size size = {draw(&random, 1, 4), is_simple ? 0 : draw(&random, 0, 3)},
                    left = room_left(&puzzle, node, 0);

        if (size.cpu <= left.cpu && size.memory <= left.memory) {
            puzzle.node_of_other[puzzle.other_count] = node;
            puzzle.others[puzzle.other_count++] = size;
        }
    }
    return puzzle;
}

static void add_pod(struct buffer *text, atom name, struct size size, const char *labels, const char *spec)
{
    buffer_format(text,
                  "{kind: Pod, metadata: {name: %s, labels: {%s}}, spec: {containers: [{resources: "
                  "{requests: {cpu: %d, memory: %d}}}], %s}},",
                  name, labels, size.cpu, size.memory, spec);
}

static struct cluster *cluster_of(const struct puzzle *puzzle)
{
    static const char label[] = "scheduling.x-k8s.io/pod-group: g";
    const char *apart =
        atom_format("affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                    "[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {%s}}}]}}",
                    label);
    struct cluster *cluster = cluster_new();
    AUTO(buffer) text = {0};

    buffer_format(&text,
                  "{kind: PodGroup.scheduling.x-k8s.io, metadata: {name: g, annotations: {%s}}, spec: "
                  "{minMember: %d}},",
                  puzzle->in_one_rack ? "berth/topology-required: rack" : "", puzzle->minimum);
    for (int i = 0; i < puzzle->node_count; i++)
        buffer_format(&text,
                      "{kind: Node, metadata: {name: n%d, labels: {kubernetes.io/hostname: n%d, rack: r%d}}, "
                      "status: {allocatable: {cpu: %d, memory: %d, pods: 99}}},",
                      i, i, i % RACKS, puzzle->nodes[i].cpu, puzzle->nodes[i].memory);
    for (int i = 0; i < puzzle->member_count; i++)
        add_pod(&text, atom_format("g%d", i), puzzle->members[i], label,
                atom_format("priority: 10, %s", puzzle->apart ? apart : ""));
    for (int i = 0; i < puzzle->other_count; i++)
        add_pod(&text, atom_format("o%d", i), puzzle->others[i], "",
                atom_format("nodeName: n%d", puzzle->node_of_other[i]));
    cluster_put_yaml(cluster, atom_format("[%s]", text.data));
    return cluster;
}

/* `nodes` is a bit for each that may be used. */
// NOLINTNEXTLINE(misc-no-recursion): once for each member
static bool can_place(const struct puzzle *puzzle, struct size *left, unsigned nodes, int next, int lacking)
{
    if (lacking == 0 || puzzle->member_count - next < lacking)
        return lacking == 0;
    for (int node = 0; node < puzzle->node_count; node++) {
        struct size before = left[node];

        left[node] = (struct size){before.cpu - puzzle->members[next].cpu,
                                   before.memory - puzzle->members[next].memory};
        bool fits =
            nodes & 1U << node && left[node].cpu >= 0 && left[node].memory >= 0 &&
            can_place(puzzle, left, puzzle->apart ? nodes & ~(1U << node) : nodes, next + 1, lacking - 1);
        left[node] = before;
        if (fits)
            return true;
    }
    return can_place(puzzle, left, nodes, next + 1, lacking);
}

static bool fits_without(const struct puzzle *puzzle, unsigned victims)
{
    struct size left[MOST_NODES] = {0};

    for (int node = 0; node < puzzle->node_count; node++)
        left[node] = room_left(puzzle, node, victims);
    if (!puzzle->in_one_rack)
        return can_place(puzzle, left, ~0U, 0, puzzle->minimum);
    return can_place(puzzle, left, 0x55, 0, puzzle->minimum) ||
           can_place(puzzle, left, 0xaa, 0, puzzle->minimum);
}

static int fewest_victims(const struct puzzle *puzzle) /* or -1 */
{
    int fewest = fits_without(puzzle, ~0U) ? puzzle->other_count : -1;

    for (unsigned victims = 0; victims < 1U << puzzle->other_count; victims++) {
        if (__builtin_popcount(victims) < fewest && fits_without(puzzle, victims))
            fewest = __builtin_popcount(victims);
    }
    return fewest;
}

static void check_sound(const struct puzzle *puzzle, const struct gang_plan *plan)
{
    struct size left[MOST_NODES] = {0};
    unsigned victims = 0, members = 0, nodes = 0;

    EACH (victim, plan->victims)
        victims |= 1U << (victim->meta->name[1] - '0');
    for (int node = 0; node < puzzle->node_count; node++)
        left[node] = room_left(puzzle, node, victims);
    VEC_EACH (placement, plan->placements) {
        int member = placement->pod->meta->name[1] - '0', node = placement->host->name[1] - '0';

        assert_true((left[node].cpu -= puzzle->members[member].cpu) >= 0);
        assert_true((left[node].memory -= puzzle->members[member].memory) >= 0);
        assert_false(puzzle->apart && nodes & 1U << node);
        members |= 1U << member;
        nodes |= 1U << node;
    }
    assert_true(__builtin_popcount(members) >= puzzle->minimum);
    assert_false(puzzle->in_one_rack && nodes & 0x55 && nodes & 0xaa);
}

static int victims_chosen(const struct puzzle *puzzle) /* or -1 */
{
    struct cluster *cluster = cluster_of(puzzle);
    AUTO(profile) profile;

    profile_init(&profile);

    AUTO(gang_plan) plan =
        gang_decide(cluster, &profile, cluster_get(cluster, KIND_POD, ATOM("default"), ATOM("g0")),
                    (struct decision_options){.preempt = true}, false, &(struct random){1});
    bool fits = plan.result >= GANG_FITS_BY_PREEMPTION;
    if (fits)
        check_sound(puzzle, &plan);
    assert_int_equal(gang_pods(cluster, &plan.gang, STANDING_WAITING)->count, puzzle->member_count);
    assert_int_equal(cluster->objects[KIND_POD].count, puzzle->member_count + puzzle->other_count);
    cluster_free(cluster);
    return fits ? (int)list_count(plan.victims) : -1;
}

static void compare(bool is_simple)
{
    const char *asked = getenv("BERTH_PUZZLES");
    uint64_t seeds = asked ? strtoull(asked, NULL, 10) : USUAL_SEEDS;
    int preemptions = 0, dearer = 0, missed = 0;

    for (uint64_t seed = 1; seed <= seeds; seed++) {
        struct puzzle puzzle = random_puzzle(seed, is_simple);
        int fewest = fewest_victims(&puzzle), chosen = victims_chosen(&puzzle);

        if (is_simple || fewest == 0 ? chosen != fewest : chosen >= 0 && chosen < fewest)
            fail_msg("seed %d: %d victims will do, and %d were chosen", (int)seed, fewest, chosen);
        preemptions += fewest > 0;
        dearer += chosen > fewest;
        missed += fewest > 0 && chosen < 0;
        value_sweep();
    }
    print_message("of %d preemptions, %d took more victims than they had to, and %d were missed\n",
                  preemptions, dearer, missed);
    assert_true(preemptions > (int)seeds / 10 && dearer * 10 <= preemptions);
    assert_int_equal(missed, 0);
}

TEST(equal_members_get_the_fewest_victims)
{
    compare(true);
}

TEST(unequal_members_are_placed_if_they_can_be)
{
    compare(false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_members_get_the_fewest_victims),
        cmocka_unit_test(unequal_members_are_placed_if_they_can_be),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
