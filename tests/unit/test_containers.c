/* The containers. The seeded tests compare each with a plain array. */
#include "support/unit.h"

#include "base/bitset.h"
#include "base/heap.h"
#include "base/map.h"
#include "base/random.h"
#include "base/value.h"
#include "engine/counts.h"

enum { KEYS = 300, STEPS = 30000 };

static const char keys[KEYS];

TEST(map_agrees_with_an_array_as_it_grows_and_shrinks)
{
    AUTO(map) map = {0};
    struct random random = {1};
    intptr_t expected[KEYS][2] = {0};
    size_t count = 0;

    for (size_t step = 0; step < STEPS; step++) {
        size_t first = random_below(&random, KEYS), half = random_below(&random, 2);
        const void *second = half ? keys : NULL;
        intptr_t *value = &expected[first][half];
        bool growing = step / 5000 % 2 == 0;

        assert_int_equal(map_count_of(&map, &keys[first], second), *value);
        count -= *value != 0;
        if (growing && random_below(&random, 4)) {
            assert_int_equal(map_add(&map, &keys[first], second, 1), ++*value);
        } else {
            assert_int_equal((intptr_t)map_remove(&map, &keys[first], second), *value);
            *value = 0;
        }
        count += *value != 0;
        assert_int_equal(map.count, count);
    }
}

TEST(counts_agree_with_an_array_and_stay_in_order)
{
    struct counts counts = {0};
    struct random random = {1};
    int32_t expected[KEYS] = {0};
    int64_t total = 0;

    for (size_t step = 0; step < STEPS; step++) {
        size_t slot = random_below(&random, KEYS), place = 0;
        int32_t change = step / 5000 % 2 == 0 && random_below(&random, 4) ? 2 : -expected[slot];

        counts_add(&counts, slot, change);
        expected[slot] += change;
        assert_int_equal(counts.total, total += change);
        for (slot = 0; step % 50 == 0 && slot < KEYS; slot++) {
            assert_int_equal(counts_at(&counts, slot), expected[slot]);
            if (expected[slot])
                assert_int_equal(counts.items[place++].slot, slot);
        }
        assert_true(step % 50 != 0 || place == counts.count);
    }
    counts_free(&counts);
}

TEST(map_order_follows_the_calls_and_a_count_of_zero_is_dropped)
{
    AUTO(map) map = {0};

    for (size_t i = 4; i-- > 0;)
        map_add(&map, &keys[i], NULL, 2);
    map_add(&map, &keys[3], NULL, -2);

    assert_int_equal(map.count, 3);
    assert_ptr_equal(map.items[0].first, &keys[0]);
    assert_ptr_equal(map.items[1].first, &keys[2]);
    assert_ptr_equal(map.items[2].first, &keys[1]);
}

TEST(multimap_forgets_a_key_with_its_last_member)
{
    AUTO(multimap) multimap = {0};

    multimap_put(&multimap, keys, NULL, &keys[1]);
    multimap_put(&multimap, keys, NULL, &keys[1]);
    multimap_put(&multimap, keys, NULL, &keys[2]);
    assert_int_equal(multimap_get(&multimap, keys, NULL)->count, 2);
    assert_int_equal(multimap_get(&multimap, keys, keys)->count, 0);

    multimap_remove(&multimap, keys, NULL, &keys[1]);
    multimap_remove(&multimap, keys, NULL, &keys[2]);
    assert_int_equal(multimap.sets.count, 0);
}

struct item {
    struct heap_link link;
    uint64_t rank;
    bool queued;
};

static bool ranks_lower(const struct heap_link *a, const struct heap_link *b)
{
    return ((const struct item *)a)->rank < ((const struct item *)b)->rank;
}

TEST(heap_keeps_the_least_on_top_whatever_is_removed)
{
    AUTO(heap) heap = {.before = ranks_lower};
    struct random random = {2};
    struct item items[40] = {0};

    for (size_t step = 0; step < STEPS; step++) {
        struct item *item = &items[random_below(&random, COUNT_OF(items))];
        uint64_t least = UINT64_MAX;

        if (item->queued) {
            heap_remove(&heap, &item->link);
        } else {
            item->rank = random_below(&random, 100);
            heap_push(&heap, &item->link);
        }
        item->queued = !item->queued;
        for (size_t i = 0; i < COUNT_OF(items); i++)
            least = items[i].queued ? MIN(least, items[i].rank) : least;
        const struct item *top = (const struct item *)heap_top(&heap);
        assert_int_equal(top ? top->rank : UINT64_MAX, least);
    }
}

static struct bitset multiples_of(struct arena *arena, size_t step)
{
    struct bitset set = bitset_new(arena, 3);

    for (size_t bit = 0; bit < 192; bit += step)
        bitset_set(set, bit, true);
    return set;
}

TEST(bitset_operations_cross_words)
{
    AUTO(arena) arena = {0};
    struct bitset twos = multiples_of(&arena, 2), threes = multiples_of(&arena, 3);
    struct bitset both = bitset_copy(&arena, twos), either = bitset_copy(&arena, twos);
    size_t rank = 0;

    bitset_intersect(both, threes);
    BITSET_EACH (bit, both) {
        assert_int_equal(bit, 6 * rank);
        assert_int_equal(bitset_nth(both, rank++), bit);
    }
    assert_int_equal(rank, 32);
    assert_int_equal(bitset_nth(both, rank), BITSET_END);

    bitset_unite(either, threes);
    assert_int_equal(bitset_count(either), 128);
    assert_true(bitset_overlaps(twos, threes));
    bitset_subtract(twos, threes);
    assert_false(bitset_overlaps(twos, threes));
    assert_int_equal(bitset_next(twos, 63), 64);
    assert_int_equal(bitset_next(twos, 191), BITSET_END);
}

TEST(arena_rewinds_past_large_blocks_and_reuses_its_memory)
{
    AUTO(arena) arena = {0};
    const char *kept = arena_format(&arena, "%s-%d", "kept", 1);
    struct arena_mark mark = arena_mark(&arena);
    const void *first = arena_alloc(&arena, 3);

    assert_int_equal((uintptr_t)arena_alloc(&arena, 1) % _Alignof(max_align_t), 0);
    for (size_t size = 1; size <= 1 << 22; size *= 4)
        memset(arena_alloc(&arena, size), 0xff, size);
    arena_rewind(&arena, mark);

    assert_ptr_equal(arena_alloc(&arena, 3), first);
    assert_memory_equal(arena_zeroed(&arena, KEYS, 1), keys, KEYS);
    assert_string_equal(kept, "kept-1");
}

TEST(equal_values_are_one_value_and_empty_ones_are_null)
{
    atom words[] = {atom_from("a"), atom_format("%c", 'b')};

    assert_ptr_equal(atom_from_bytes("abc", 1), words[0]);
    assert_ptr_equal(list_with(list_with(NULL, words[0]), words[1]), list_from(words, 2));
    assert_ptr_not_equal(list_with(list_with(NULL, words[1]), words[0]), list_from(words, 2));
    assert_null(atom_from(""));
    assert_null(list_from(words, 0));
    assert_true(atom_compare(NULL, words[0]) < 0);
}

TEST(a_sweep_frees_all_but_what_is_held)
{
    value_sweep();
    size_t before = value_count();
    atom_list held = NULL;

    for (int i = 0; i < 5000; i++)
        VALUE_ASSIGN(held, list_with(list_with(NULL, atom_format("first %d", i)), atom_from("second")));
    value_sweep();
    assert_int_equal(value_count(), before + 3);
    assert_string_equal(held[0], "first 4999");

    value_release(held);
    value_retain(held);
    value_sweep();
    assert_int_equal(value_count(), before + 3);

    value_release(held);
    value_sweep();
    assert_int_equal(value_count(), before);
}

/* Whether it lodges with a reference or is in the table, and whichever others have come and gone. */
TEST(a_value_is_found_again_wherever_it_is_kept)
{
    enum { WORDS = 6, LENGTH = 40 };
    const void *held[WORDS][WORDS][2] = {0};
    struct random random = {1};

    value_sweep();
    size_t before = value_count();
    for (int step = 0; step < 20000; step++) {
        size_t first = random_below(&random, WORDS), last = random_below(&random, WORDS);
        size_t is_long = random_below(&random, 2), length = is_long ? LENGTH : 2;
        atom words[LENGTH] = {atom_format("word %zu", first)};
        const void **holder = &held[first][last][is_long];

        words[length - 1] = atom_format("word %zu", last);
        const void *list = list_from(words, length);
        assert_memory_equal(list, words, length * sizeof *words);
        assert_ptr_equal(list, *holder ? *holder : list_from(words, length));
        VALUE_ASSIGN(*holder, random_below(&random, 3) ? NULL : list);
        if (random_below(&random, 4) == 0)
            value_sweep();
    }
    for (size_t i = 0; i < (size_t)WORDS * WORDS * 2; i++)
        value_release(held[i / 2 / WORDS][i / 2 % WORDS][i % 2]);
    value_sweep();
    assert_int_equal(value_count(), before);
}

TEST(each_obeys_break_and_continue)
{
    atom words[] = {atom_from("a"), NULL, atom_from("b"), atom_from("stop"), atom_from("c")};
    atom_list list = list_from(words, COUNT_OF(words));
    atom seen = NULL;

    EACH (word, list) {
        if (!word)
            continue;
        if (word == words[3])
            break;
        seen = atom_format("%s%s", atom_text(seen), word);
    }
    assert_string_equal(seen, "ab");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array_as_it_grows_and_shrinks),
        cmocka_unit_test(counts_agree_with_an_array_and_stay_in_order),
        cmocka_unit_test(map_order_follows_the_calls_and_a_count_of_zero_is_dropped),
        cmocka_unit_test(multimap_forgets_a_key_with_its_last_member),
        cmocka_unit_test(heap_keeps_the_least_on_top_whatever_is_removed),
        cmocka_unit_test(bitset_operations_cross_words),
        cmocka_unit_test(arena_rewinds_past_large_blocks_and_reuses_its_memory),
        cmocka_unit_test(equal_values_are_one_value_and_empty_ones_are_null),
        cmocka_unit_test(a_sweep_frees_all_but_what_is_held),
        cmocka_unit_test(a_value_is_found_again_wherever_it_is_kept),
        cmocka_unit_test(each_obeys_break_and_continue),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
