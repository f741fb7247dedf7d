#include "engine/volume_offers.h"

#include "engine/query.h"

enum { FEW_VOLUMES = 16 }; /* which are quicker to visit than to look up */

struct labelled_offer {
    struct volume_offer whole; /* first, since it is what others are handed */
    struct map parts;          /* offers by label, and by a label's key */
    bool files_labels;         /* ever since a claim had a use for them */
};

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

static void insert(struct volume_offer *offer, const struct volume *volume)
{
    struct offered_volume offered = {volume->bytes, volume};
    size_t place = offer->is_sorted ? place_of(offer, offered) : offer->count;

    VEC_PUSH(*offer, offered);
    memmove(&offer->items[place + 1], &offer->items[place], (offer->count - 1 - place) * sizeof offered);
    offer->items[place] = offered;
}

static void withdraw(struct volume_offer *offer, const struct volume *volume)
{
    size_t place = place_of(offer, (struct offered_volume){volume->bytes, volume});

    ASSERT(place < offer->count && offer->items[place].volume == volume);
    memmove(&offer->items[place], &offer->items[place + 1], (--offer->count - place) * sizeof *offer->items);
    if (offer->count == 0)
        VEC_FREE(*offer);
}

static void count_under(struct map *parts, const void *anchor, const struct volume *volume, int sign)
{
    struct volume_offer *part = map_get(parts, anchor, NULL);

    if (!part) {
        part = NEW(volume_offer);
        map_put(parts, anchor, NULL, part);
    }
    (sign > 0 ? insert : withdraw)(part, volume);
    if (part->count == 0)
        free(map_remove(parts, anchor, NULL));
}

static void count_labels(struct labelled_offer *offer, const struct volume *volume, int sign)
{
    EACH (label, offer->files_labels ? volume->meta->labels : NULL) {
        count_under(&offer->parts, label, volume, sign);
        count_under(&offer->parts, label->key, volume, sign);
    }
}

void volume_offers_count(struct volume_offers *offers, const struct volume *volume, int sign)
{
    struct labelled_offer *offer = map_get(&offers->by_affinity, volume->class_name, volume->affinity);

    if (!offer) {
        offer = NEW(labelled_offer);
        map_put(&offers->by_affinity, volume->class_name, volume->affinity, offer);
        reaches_add(&offers->by_class, volume->class_name, offer, volume->affinity);
    }
    (sign > 0 ? insert : withdraw)(&offer->whole, volume);
    count_labels(offer, volume, sign);
    if (offer->whole.count > 0)
        return;
    reaches_remove(&offers->by_class, volume->class_name, offer);
    map_free(&offer->parts);
    free(map_remove(&offers->by_affinity, volume->class_name, volume->affinity));
}

static size_t volumes_under(const void *parts, const void *anchor)
{
    const struct volume_offer *part = map_get(parts, anchor, NULL);

    return part ? part->count : 0;
}

static const void *const *anchors_in(struct labelled_offer *offer, const struct selector *selector)
{
    if (offer->whole.count <= FEW_VOLUMES)
        return NULL;
    if (!offer->files_labels) {
        offer->files_labels = true;
        VEC_EACH (offered, offer->whole)
            count_labels(offer, offered->volume, 1);
    }
    return selector_anchors(selector, true, (struct crowding){volumes_under, &offer->parts});
}

void volume_offer_narrow(struct volume_offer *offer, const struct selector *selector, struct pointers *parts)
{
    struct labelled_offer *labelled = (struct labelled_offer *)offer;
    const void *const *anchors = anchors_in(labelled, selector);

    if (!anchors)
        pointers_add(parts, offer);
    EACH (anchor, anchors) {
        const struct volume_offer *part = map_get(&labelled->parts, anchor, NULL);
        if (part)
            pointers_add(parts, part);
    }
}
