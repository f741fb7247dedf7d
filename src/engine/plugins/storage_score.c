#include "engine/plugins/storage_score.h"

struct class_use {
    atom class_name;
    nanos asked, offered; /* in bytes, but wide enough for any sum */
};

/* kube-scheduler takes a shape only with the gate on. */
bool storage_is_scored(const struct attempt *attempt)
{
    const struct features *features = &attempt->cluster->features;

    return attempt->profile->has_storage_shape
               ? !feature_is_switched_off(features, FEATURE_STORAGE_CAPACITY_SCORING)
               : feature_is_on(features, FEATURE_STORAGE_CAPACITY_SCORING);
}

/* Existing volumes decide if the node has any for the pod. Returns how many classes there are. */
static size_t sum_by_class(const struct storage_use *uses, size_t count, size_t slot,
                           struct class_use *classes)
{
    bool binds_any = false;
    size_t found = 0;

    for (size_t i = 0; i < count; i++)
        binds_any |= !bitset_has(uses[i].unmatched, slot);
    for (const struct storage_use *use = uses; use < uses + count; use++) {
        if (binds_any ? bitset_has(use->unmatched, slot) : !use->has_pool)
            continue;
        struct class_use *class = classes;
        while (class < classes + found && class->class_name != use->claim->class_name)
            class ++;
        if (class == classes + found)
            classes[found++] = (struct class_use){.class_name = use->claim->class_name};
        class->asked += use->claim->bytes;
        class->offered = (binds_any ? class->offered : 0) + use->bytes[slot]; /* claims share a pool */
    }
    return found;
}

void storage_score(const struct attempt *attempt, const struct storage_use *uses, size_t count,
                   int32_t *scores)
{
    struct class_use *classes = xcalloc(count, sizeof *classes);

    memset(scores, 0, attempt->fits.word_count * 64 * sizeof *scores);
    BITSET_EACH (slot, attempt->fits) {
        int64_t found = (int64_t)sum_by_class(uses, count, slot, classes), total = 0;
        for (const struct class_use *class = classes; class < classes + found; class ++)
            total += attempt->profile->storage_curve
                         .scores[class->asked < class->offered ? class->asked * 100 / class->offered : 100];
        if (found > 0)
            scores[slot] = (int32_t)((2 * total + found) / (2 * found)); /* the mean, rounded */
    }
    free(classes);
}
