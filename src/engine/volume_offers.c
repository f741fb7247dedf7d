#include "engine/volume_offers.h"

int volumes_compare_sizes(const void *a, const void *b)
{
    int order = COMPARE((*(const struct volume *const *)a)->bytes, (*(const struct volume *const *)b)->bytes);

    return order ? order : objects_compare(a, b);
}

static int compare_offered(const void *a, const void *b)
{
    const struct offered_volume *first = a, *second = b;

    if (first->bytes != second->bytes)
        return COMPARE(first->bytes, second->bytes);
    return first->volume && second->volume ? objects_compare(&first->volume, &second->volume)
                                           : COMPARE(first->volume != NULL, second->volume != NULL);
}

/* Of the first that does not come before `wanted`. */
static size_t place_of(struct volume_offer *offer, struct offered_volume wanted)
{
    size_t low = 0, high = offer->count;

    if (!offer->is_sorted)
        VEC_SORT(*offer, compare_offered);
    offer->is_sorted = true;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_offered(&offer->items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t volume_offer_find(struct volume_offer *offer, int64_t bytes)
{
    return place_of(offer, (struct offered_volume){bytes, NULL});
}

static void add_volume(struct volume_offers *offers, const struct volume *volume)
{
    struct offered_volume offered = {volume->bytes, volume};
    struct volume_offer *offer = map_get(&offers->by_affinity, volume->class_name, volume->affinity);

    if (!offer) {
        offer = NEW(volume_offer);
        map_put(&offers->by_affinity, volume->class_name, volume->affinity, offer);
        reaches_add(&offers->by_class, volume->class_name, offer, volume->affinity);
    }

    size_t place = offer->is_sorted ? place_of(offer, offered) : offer->count;
    VEC_PUSH(*offer, offered);
    memmove(&offer->items[place + 1], &offer->items[place], (offer->count - 1 - place) * sizeof offered);
    offer->items[place] = offered;
}

static void remove_volume(struct volume_offers *offers, const struct volume *volume)
{
    struct volume_offer *offer = map_get(&offers->by_affinity, volume->class_name, volume->affinity);
    size_t place = place_of(offer, (struct offered_volume){volume->bytes, volume});

    ASSERT(place < offer->count && offer->items[place].volume == volume);
    memmove(&offer->items[place], &offer->items[place + 1], (--offer->count - place) * sizeof *offer->items);
    if (offer->count > 0)
        return;
    reaches_remove(&offers->by_class, volume->class_name, offer);
    VEC_FREE(*offer);
    free(map_remove(&offers->by_affinity, volume->class_name, volume->affinity));
}

void volume_offers_count(struct volume_offers *offers, const struct volume *volume, int sign)
{
    (sign > 0 ? add_volume : remove_volume)(offers, volume);
}
