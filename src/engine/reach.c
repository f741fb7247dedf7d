#include "engine/reach.h"

enum { MOST_PINS_OF_AN_ITEM = 8, MOST_CHANGES_FOLLOWED = 32 };

void reaches_add(struct map *reaches, const void *key, const void *item, const void *input)
{
    void **reach = map_slot(reaches, key, NULL);

    if (!*reach)
        *reach = NEW(reach);
    map_put(&((struct reach *)*reach)->fresh, item, NULL, input);
}

void reaches_remove(struct map *reaches, const void *key, const void *item)
{
    struct reach *reach = map_get(reaches, key, NULL);

    map_remove(&reach->fresh, item, NULL);
    map_remove(&reach->wide, item, NULL);
    for (size_t i = map_remove(&reach->narrow, item, NULL) ? reach->pins.count : 0; i-- > 0;) {
        if (reach->pins.items[i].item == item)
            VEC_SWAP_OUT(reach->pins, i);
    }
    if (reach->narrow.count + reach->wide.count + reach->fresh.count > 0)
        return;
    VEC_FREE(reach->pins);
    free(map_remove(reaches, key, NULL));
}

static void repin(struct reach *reach, const struct nodes *nodes, const struct node_test *test, size_t slot)
{
    for (size_t i = reach->pins.count; i-- > 0;) {
        if (reach->pins.items[i].slot == slot)
            VEC_SWAP_OUT(reach->pins, i);
    }
    if (!bitset_has(nodes->present, slot))
        return;
    MAP_EACH (entry, reach->narrow) {
        if (test->passes(entry->value, nodes->hosts[slot]->node))
            VEC_PUSH(reach->pins, (struct pin){slot, entry->first});
    }
}

static void start_again(struct reach *reach)
{
    MAP_EACH (entry, reach->narrow)
        map_put(&reach->fresh, entry->first, NULL, entry->value);
    map_free(&reach->narrow);
    VEC_FREE(reach->pins);
}

static void update(struct reach *reach, struct node_views *views, const struct node_test *test)
{
    const struct nodes *nodes = views->nodes;

    if (nodes->changes - reach->changes_seen > MOST_CHANGES_FOLLOWED)
        start_again(reach);
    for (uint64_t change = reach->changes_seen; change < nodes->changes && reach->narrow.count > 0; change++)
        repin(reach, nodes, test, nodes->changed[change % NODE_CHANGES_KEPT]);
    reach->changes_seen = nodes->changes;
    MAP_EACH (entry, reach->fresh) {
        struct bitset reached = node_views_set(views, test, entry->value);
        bool is_wide = !entry->value || bitset_count(reached) > MOST_PINS_OF_AN_ITEM;
        map_put(is_wide ? &reach->wide : &reach->narrow, entry->first, NULL, entry->value);
        for (size_t slot = is_wide ? BITSET_END : bitset_next(reached, 0); slot != BITSET_END;
             slot = bitset_next(reached, slot + 1))
            VEC_PUSH(reach->pins, (struct pin){slot, entry->first});
    }
    map_free(&reach->fresh);
}

const struct reach *reaches_get(const struct map *reaches, const void *key, struct node_views *views,
                                const struct node_test *test)
{
    static const struct reach empty;
    struct reach *reach = map_get(reaches, key, NULL);

    if (reach)
        update(reach, views, test);
    return reach ? reach : &empty;
}
