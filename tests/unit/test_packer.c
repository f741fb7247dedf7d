/* The packer, on random problems: every answer is valid, and small ones are the cheapest there is. */
#include "base/random.h"
#include "plan/packer/packer.h"
#include "support/unit.h"

#include <math.h>

enum { DIMENSIONS = 3, MOST_ITEMS = 7 };

struct sample {
    struct pack_problem problem;
    struct arena arena;
};

static void sample_free(struct sample *sample)
{
    pack_problem_free(&sample->problem);
    arena_free(&sample->arena);
}

static double between(struct random *random, int least, int most)
{
    return least + (double)random_below(random, (uint64_t)(most - least) + 1);
}

static void add_site(struct sample *sample, struct random *random, enum tenure tenure, int32_t family)
{
    double cpu = between(random, tenure == TENURE_FOR_SALE ? 4 : 0, 16), memory = between(random, 4, 16);
    double price = tenure == TENURE_FIXED ? 0 : (2 + cpu + memory / 4) * between(random, 80, 120);

    VEC_PUSH(sample->problem.sites, (struct site){tenure, {{110, cpu, memory}}, price, 1000, family});
}

static void add_pile(struct sample *sample, struct random *random, int count, int32_t home)
{
    struct pile pile = {.size = {{1, between(random, 0, 4), between(random, 0, 4)}},
                        .sites = bitset_new(&sample->arena, 1),
                        .count = count,
                        .home = home};

    for (size_t site = 0; site < sample->problem.sites.count; site++)
        bitset_set(pile.sites, site, site == 0 || random_below(random, 5) > 0);
    if (random_below(random, 4) == 0) {
        tag_set(pile.tags.borne, random_below(random, 2));
        tag_set(pile.tags.shunned, random_below(random, 2));
    }
    VEC_PUSH(sample->problem.piles, pile);
}

static struct sample for_sale(struct random *random, int kinds)
{
    struct sample sample = {
        .problem = {.dimensions = DIMENSIONS, .most_bought = INT64_MAX, .work_limit = 300000}};

    for (int32_t i = 0; i < kinds; i++) {
        add_site(&sample, random, TENURE_FOR_SALE, i);
        VEC_PUSH(sample.problem.families, (struct family){.spare = (int32_t)between(random, 0, 4)});
    }
    return sample;
}

static bool holds(const struct pack_problem *problem, size_t site, const int32_t *piles, size_t count)
{
    struct amounts load = {0};

    for (size_t i = 0; i < count; i++) {
        const struct pile *pile = &problem->piles.items[piles[i]];
        amounts_add(&load, &pile->size, 1, DIMENSIONS);
        if (!bitset_has(pile->sites, site))
            return false;
        for (size_t j = 0; j < count; j++) {
            if (i != j && pile->tags.borne[0] & problem->piles.items[piles[j]].tags.shunned[0])
                return false;
        }
    }
    return amounts_fit(&load, &problem->sites.items[site].room, DIMENSIONS);
}

static double cost_of(const struct pack_problem *problem, const struct pack_result *result)
{
    double cost = 0;

    VEC_EACH (bin, result->bins)
        cost += problem->sites.items[bin->site].price;
    return cost;
}

/* Over every way to part the items, each of which is a pile. */
static double least_cost(const struct pack_problem *problem)
{
    double least[1 << MOST_ITEMS] = {0};
    unsigned all = (1U << problem->piles.count) - 1;

    for (unsigned set = 1; set <= all; set++) {
        int32_t piles[MOST_ITEMS];
        size_t count = 0;

        for (int32_t i = 0; i < MOST_ITEMS; i++) {
            if (set >> i & 1)
                piles[count++] = i;
        }
        least[set] = INFINITY;
        for (size_t site = 0; site < problem->sites.count; site++)
            least[set] = holds(problem, site, piles, count)
                             ? MIN(least[set], problem->sites.items[site].price)
                             : least[set];
        for (unsigned part = (set - 1) & set; part > 0; part = (part - 1) & set)
            least[set] = MIN(least[set], least[part] + least[set ^ part]);
    }
    return least[all];
}

TEST(a_few_items_are_nearly_always_packed_at_the_least_cost)
{
    int exact = 0, seeds = 200;

    for (int seed = 0; seed < seeds; seed++) {
        struct random random = {(uint64_t)seed};
        AUTO(sample) sample = for_sale(&random, 4);

        for (int left = (int)between(&random, 1, MOST_ITEMS); left > 0; left--)
            add_pile(&sample, &random, 1, PACK_NONE);

        AUTO(pack_result) result = pack_cheaply(&sample.problem);
        double excess = cost_of(&sample.problem, &result) / least_cost(&sample.problem) - 1;
        if (excess < -1e-9 || excess > 0.1)
            fail_msg("seed %d: %.1f%% above the least", seed, 100 * excess);
        exact += excess < 1e-9;
    }
    assert_in_range(exact, seeds * 97 / 100, seeds);
}

static struct sample random_fleet(struct random *random)
{
    struct sample sample = for_sale(random, 3);
    size_t first_home = sample.problem.sites.count, homes = (size_t)between(random, 1, 12);

    for (size_t i = 0; i < homes; i++)
        add_site(&sample, random, TENURE_OCCUPIED, (int32_t)random_below(random, 3));
    add_site(&sample, random, TENURE_FIXED, PACK_NONE);
    add_site(&sample, random, TENURE_IDLE, PACK_NONE);
    for (size_t i = 0; i < 2 * homes; i++)
        add_pile(&sample, random, (int)between(random, 1, 3), (int32_t)(first_home + i / 2));
    sample.problem.sites.items[0].stock = (int32_t)between(random, 0, 2);
    sample.problem.most_bought = (int64_t)between(random, 0, 4);
    return sample;
}

static void check_limits(const struct pack_problem *problem, const int *open)
{
    int bought[3] = {0}, closed[3] = {0};

    for (size_t i = 0; i < problem->sites.count; i++) {
        const struct site *site = &problem->sites.items[i];
        assert_in_range(open[i], site->tenure == TENURE_FIXED,
                        site->tenure == TENURE_FOR_SALE ? site->stock : 1);
        if (site->tenure == TENURE_FOR_SALE)
            bought[site->family] += open[i];
        if (site->tenure == TENURE_OCCUPIED)
            closed[site->family] += !open[i];
    }
    assert_true(bought[0] + bought[1] + bought[2] <= problem->most_bought);
    for (size_t family = 0; family < 3; family++) {
        assert_true(closed[family] <= problem->families.items[family].spare);
        assert_false(bought[family] && closed[family]);
    }
}

TEST(items_leave_only_homes_that_close_and_every_limit_holds)
{
    int saved = 0;

    for (uint64_t seed = 0; seed < 150; seed++) {
        struct random random = {seed};
        AUTO(sample) sample = random_fleet(&random);
        const struct pack_problem *problem = &sample.problem;
        AUTO(pack_result) result = pack_cheaply(problem);
        int open[64] = {0}, moved[64] = {0};
        double before = 0;

        VEC_EACH (bin, result.bins) {
            assert_true(holds(problem, (size_t)bin->site, bin->guests.items, bin->guests.count));
            open[bin->site]++;
            VEC_EACH (pile, bin->guests)
                moved[*pile]++;
        }
        VEC_EACH (pile, problem->piles)
            assert_int_equal(moved[pile - problem->piles.items], open[pile->home] ? 0 : pile->count);
        VEC_EACH (site, problem->sites)
            before += site->tenure == TENURE_OCCUPIED ? site->price : 0;
        check_limits(problem, open);
        assert_true(cost_of(problem, &result) <= before + 1e-6);
        saved += cost_of(problem, &result) < before;
    }
    assert_true(saved > 100);
}

TEST(a_search_without_work_to_spend_still_places_everything_and_says_so)
{
    struct random random = {1};
    AUTO(sample) sample = for_sale(&random, 4);
    size_t placed = 0;

    for (int i = 0; i < 300; i++)
        add_pile(&sample, &random, 2, PACK_NONE);
    sample.problem.work_limit = 0;

    AUTO(pack_result) result = pack_cheaply(&sample.problem);
    VEC_EACH (bin, result.bins)
        placed += bin->guests.count;
    assert_int_equal(placed, 600);
    assert_true(result.cut_short);
}

TEST(unit_prices_are_those_of_the_cheapest_mix)
{
    /* Cores and GiB. The first two lie on 3 a core and 0.25 a GiB, and the third is dearer. */
    static const struct priced_room rooms[] = {{{{8, 16}}, 28}, {{{8, 32}}, 32}, {{{8, 64}}, 44}};
    static const struct {
        struct amounts total;
        double core, gibibyte;
    } cases[] = {
        {{{100, 300}}, 3, 0.25}, {{{100, 100}}, 3.5, 0},     {{{100, 600}}, 2.5, 0.375},
        {{{0, 100}}, 0, 0.6875}, {{{100, 300, 5}}, 3, 0.25},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct amounts prices = unit_prices_for(&cases[i].total, rooms, COUNT_OF(rooms), DIMENSIONS);
        if (fabs(prices.of[0] - cases[i].core) > 1e-9 || fabs(prices.of[1] - cases[i].gibibyte) > 1e-9 ||
            prices.of[2] != 0)
            fail_msg("case %zu: %g a core and %g a GiB", i, prices.of[0], prices.of[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_few_items_are_nearly_always_packed_at_the_least_cost),
        cmocka_unit_test(items_leave_only_homes_that_close_and_every_limit_holds),
        cmocka_unit_test(a_search_without_work_to_spend_still_places_everything_and_says_so),
        cmocka_unit_test(unit_prices_are_those_of_the_cheapest_mix),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
