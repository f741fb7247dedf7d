/* VolumeBinding: bound volumes must be reachable from the node, and each claim that waits for its first
 * consumer must find a volume there or be able to have one made. */
#include "engine/plugins/volume_binding.h"

#include "engine/plugins/plugin.h"
#include "engine/plugins/storage_score.h"

#define NO_VOLUME "node(s) didn't find available persistent volumes to bind"

/* A claim that waits for its first consumer. */
struct wish {
    const struct claim *claim;
    const struct storage_class *class;
    const struct label *selected_node; /* where it is being provisioned already */
    struct bitset unmatched;           /* the nodes on which no volume suits it */
    const struct volume **matches;     /* by slot; NULL if there is none on any node */
    int64_t *bytes;                    /* for the score, by slot; or NULL */
};

struct wishes {
    struct wish *items;
    size_t count;
};

static const struct storage_class *waiting_class(const struct attempt *attempt, const struct claim *claim)
{
    const struct storage_class *class =
        cluster_get(attempt->cluster, KIND_STORAGE_CLASS, NULL, claim->class_name);

    return class && class->waits_for_consumer && !claim->volume_name ? class : NULL;
}

static const char *claim_problem(const struct attempt *attempt, const struct mount *mount)
{
    const struct meta *pod = attempt->pod->meta;
    const struct claim *claim = attempt_claim(attempt, mount);
    const char *name = atom_text(pod_claim_name(attempt->pod, mount));

    if (!claim && mount->ephemeral_claim)
        return arena_format(
            attempt->arena,
            "waiting for ephemeral volume controller to create the persistentvolumeclaim \"%s\"", name);
    if (!claim)
        return attempt_not_found(attempt, "persistentvolumeclaim", name);
    if (claim->lost)
        return arena_format(attempt->arena,
                            "persistentvolumeclaim \"%s\" bound to non-existent persistentvolume \"%s\"",
                            name, atom_text(claim->volume_name));
    if (claim->meta->deletion_s)
        return arena_format(attempt->arena, "persistentvolumeclaim \"%s\" is being deleted", name);
    if (mount->ephemeral_claim && (!claim->meta->controller || claim->meta->controller->uid != pod->uid))
        return arena_format(attempt->arena, "PVC %s was not created for pod %s (pod is not owner)",
                            object_name(claim), object_name(attempt->pod));
    return NULL;
}

static const char *prefilter(struct attempt *attempt)
{
    EACH (mount, attempt->pod->shape->mounts) {
        const char *problem = claim_problem(attempt, mount);
        if (problem)
            return problem;
    }
    EACH (mount, attempt->pod->shape->mounts) {
        const struct claim *claim = attempt_claim(attempt, mount);
        if (!claim->bound && !waiting_class(attempt, claim))
            return "pod has unbound immediate PersistentVolumeClaims";
    }
    return NULL;
}

/* Rejects `nodes` unless an earlier check of the same series has, since each series gives a node one reason.
 */
static void reject_once(struct attempt *attempt, struct bitset remaining, struct rejection rejection)
{
    bitset_intersect(rejection.nodes, remaining);
    bitset_subtract(remaining, rejection.nodes);
    attempt_reject(attempt, rejection);
}

static const struct node_selector *affinity_on(const struct attempt *attempt, const struct volume *volume,
                                               const struct host *host)
{
    bool is_migrated = volume->migrated_affinity &&
                       csi_node_has_migrated(cluster_get(attempt->cluster, KIND_CSI_NODE, NULL, host->name),
                                             volume->disk->type);

    return is_migrated ? volume->migrated_affinity : volume->affinity;
}

/* The candidates that cannot reach a bound volume. */
static struct bitset out_of_reach(const struct attempt *attempt, const struct volume *volume)
{
    if (!volume->migrated_affinity)
        return attempt_failing(attempt, &matches_selector, volume->affinity);

    struct bitset failing = bitset_copy(attempt->arena, attempt->candidates);
    BITSET_EACH (slot, attempt->candidates) {
        const struct host *host = attempt_host(attempt, slot);
        bitset_set(failing, slot, !node_selector_matches(affinity_on(attempt, volume, host), host->node));
    }
    return failing;
}

static void describe_unreachable(const struct attempt *attempt, const void *context, const struct host *host,
                                 struct buffer *out)
{
    const struct volume *volume = context;

    buffer_format(out, "volume %s ", volume->meta->name);
    node_selector_describe_miss(affinity_on(attempt, volume, host), host->node, out);
}

static void filter_bound(struct attempt *attempt)
{
    struct bitset remaining = bitset_copy(attempt->arena, attempt->candidates);

    EACH (mount, attempt->pod->shape->mounts) {
        const struct claim *claim = attempt_claim(attempt, mount);
        if (!claim || !claim->bound)
            continue;
        const struct volume *volume = cluster_get(attempt->cluster, KIND_VOLUME, NULL, claim->volume_name);
        if (!volume)
            reject_once(
                attempt, remaining,
                (struct rejection){
                    .reason = "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)",
                    .nodes = bitset_copy(attempt->arena, remaining)});
        else if (volume->affinity || volume->migrated_affinity)
            reject_once(attempt, remaining,
                        (struct rejection){.reason = "node(s) didn't match PersistentVolume's node affinity",
                                           .nodes = out_of_reach(attempt, volume),
                                           .describe = describe_unreachable,
                                           .context = volume});
    }
}

/* The order in which they are matched and provisioned: those under way first, then the smallest. */
static bool wish_precedes(const struct wish *a, const struct wish *b)
{
    if (a->selected_node || b->selected_node)
        return !b->selected_node;
    return a->claim->bytes < b->claim->bytes;
}

static struct wishes gather_wishes(const struct attempt *attempt)
{
    LIST(mount) mounts = attempt->pod->shape->mounts;
    struct wishes wishes = {arena_alloc(attempt->arena, list_count(mounts) * sizeof *wishes.items), 0};
    AUTO(pointers) seen = {0};

    EACH (mount, mounts) {
        struct wish wish = {.claim = attempt_claim(attempt, mount)};
        if (!wish.claim || pointers_has(&seen, wish.claim) ||
            !(wish.class = waiting_class(attempt, wish.claim)))
            continue;
        pointers_add(&seen, wish.claim);
        wish.selected_node = labels_find(wish.claim->meta->annotations, ANNOTATION_SELECTED_NODE);
        wish.unmatched = bitset_copy(attempt->arena, attempt->candidates);
        size_t place = wishes.count++;
        for (; place > 0 && wish_precedes(&wish, &wishes.items[place - 1]); place--)
            wishes.items[place] = wishes.items[place - 1];
        wishes.items[place] = wish;
    }
    return wishes;
}

static bool could_serve(const struct volume *volume, const struct claim *claim)
{
    return volume->class_name == claim->class_name && volume->bytes >= claim->bytes &&
           volume->block == claim->block && volume->attributes_class == claim->attributes_class &&
           !volume->meta->deletion_s;
}

static bool is_smaller(const struct volume *volume, const struct volume *other)
{
    return !other || volumes_compare_sizes(&volume, &other) < 0;
}

/* The smallest volume that is promised to the claim, which may then have no other; or NULL. */
static const struct volume *find_promised(const struct storage_index *index, const struct claim *claim)
{
    const struct map *promised =
        multimap_get(&index->promised_volumes, claim->meta->namespace, claim->meta->name);
    const struct volume *smallest = NULL;

    MAP_EACH (entry, *promised) {
        if (could_serve(entry->value, claim) && volume_is_promised_to(entry->value, claim) &&
            is_smaller(entry->value, smallest))
            smallest = entry->value;
    }
    return smallest;
}

static bool suits(const struct volume *offered, const struct claim *claim)
{
    return could_serve(offered, claim) &&
           (offered->access_modes & claim->access_modes) == claim->access_modes &&
           (!claim->selector || selector_matches(claim->selector, offered->meta->labels));
}

static void add_suitable(struct volume_offer *offer, const struct claim *claim, size_t most,
                         struct pointers *volumes)
{
    size_t before = volumes->count;

    for (size_t i = volume_offer_find(offer, claim->bytes);
         i < offer->count && volumes->count - before < most; i++) {
        if (suits(offer->items[i].volume, claim))
            pointers_add(volumes, offer->items[i].volume);
    }
}

/* Adds the offer's volumes that suit the claim, and keeps the first `most` of all by size. */
static void shortlist(struct volume_offer *offer, const struct claim *claim, size_t most,
                      struct pointers *smallest)
{
    AUTO(pointers) parts = {0};

    if (claim->selector)
        volume_offer_narrow(offer, claim->selector, &parts);
    else
        add_suitable(offer, claim, most, smallest);
    VEC_EACH (part, parts)
        add_suitable((struct volume_offer *)*part, claim, most, smallest);
    VEC_SORT(*smallest, volumes_compare_sizes);
    smallest->count = MIN(smallest->count, most);
}

void volume_binding_find(const struct storage_index *index, const struct claim *claim, size_t most,
                         struct pointers *volumes)
{
    const struct volume *promised = find_promised(index, claim);

    if (promised) {
        pointers_add(volumes, promised);
        return;
    }
    MAP_EACH (entry, index->offers.by_affinity) {
        if (entry->first == claim->class_name)
            shortlist(entry->value, claim, most, volumes);
    }
}

static bool is_taken(struct wishes earlier, const struct volume *volume, size_t slot)
{
    VEC_EACH (wish, earlier) {
        if (wish->matches && wish->matches[slot] == volume)
            return true;
    }
    return false;
}

/* The first of `volumes` that is not taken on the node replaces a larger match. */
static void propose(const struct attempt *attempt, struct wishes earlier, struct wish *wish,
                    const struct pointers *volumes, size_t slot)
{
    size_t i = 0;

    while (i < volumes->count && is_taken(earlier, volumes->items[i], slot))
        i++;
    if (i == volumes->count)
        return;
    if (!wish->matches)
        wish->matches = arena_zeroed(attempt->arena, attempt->cluster->nodes.capacity, sizeof *wish->matches);
    if (is_smaller(volumes->items[i], wish->matches[slot]))
        wish->matches[slot] = volumes->items[i];
}

/* The volumes of one offer reach the same nodes, where each earlier claim has taken one of them at most. */
static void match_wish(const struct attempt *attempt, struct wishes earlier, struct wish *wish)
{
    struct cluster *cluster = attempt->cluster;
    const struct volume *promised = find_promised(&cluster->storage, wish->claim);
    struct bitset reached = attempt_empty_set(attempt);
    AUTO(pointers) volumes = {0};

    if (promised) {
        pointers_add(&volumes, promised);
        reached = attempt_passing(attempt, &matches_selector, promised->affinity);
        BITSET_EACH (slot, reached)
            propose(attempt, earlier, wish, &volumes, slot);
        return;
    }

    const struct reach *offers = reaches_get(&cluster->storage.offers.by_class, wish->claim->class_name,
                                             &cluster->views, &matches_selector);
    VEC_EACH (pin, offers->pins) {
        if (!bitset_has(attempt->candidates, pin->slot))
            continue;
        volumes.count = 0;
        shortlist((struct volume_offer *)pin->item, wish->claim, earlier.count + 1, &volumes);
        propose(attempt, earlier, wish, &volumes, pin->slot);
    }
    MAP_EACH (entry, offers->wide) {
        bitset_assign(reached, attempt->candidates);
        bitset_intersect(reached, node_views_set(&cluster->views, &matches_selector, entry->value));
        if (bitset_is_empty(reached))
            continue;
        volumes.count = 0;
        shortlist((struct volume_offer *)entry->first, wish->claim, earlier.count + 1, &volumes);
        BITSET_EACH (slot, reached)
            propose(attempt, earlier, wish, &volumes, slot);
    }
}

/* On every candidate, gives each claim the smallest volume that an earlier one has not taken there. */
static void match_volumes(const struct attempt *attempt, struct wishes wishes)
{
    for (size_t i = 0; i < wishes.count; i++) {
        struct wish *wish = &wishes.items[i];
        if (!wish->selected_node)
            match_wish(attempt, (struct wishes){wishes.items, i}, wish);
        if (!wish->matches)
            continue;
        BITSET_EACH (slot, attempt->candidates) {
            bitset_set(wish->unmatched, slot, !wish->matches[slot]);
            if (wish->matches[slot] && wish->bytes)
                wish->bytes[slot] = wish->matches[slot]->bytes;
        }
    }
}

static void describe_unprovided(const struct attempt *attempt, const void *context, const struct host *host,
                                struct buffer *out)
{
    const struct wish *wish = context;

    (void)attempt;
    buffer_format(out, "claim %s ", object_name(wish->claim));
    if (wish->selected_node && wish->selected_node->value != host->name) {
        buffer_format(out, "is being provisioned for node %s", atom_text(wish->selected_node->value));
    } else if (!storage_class_provisions(wish->class)) {
        buffer_format(out, "finds no free volume of class %s with %s here", wish->class->meta->name,
                      amount_text(RESOURCE_STORAGE, wish->claim->bytes).text);
    } else if (!node_selector_matches(wish->class->allowed_topologies, host->node)) {
        buffer_format(out, "has class %s, which ", wish->class->meta->name);
        node_selector_describe_miss(wish->class->allowed_topologies, host->node, out);
    } else {
        buffer_format(out, "asks %s, more than class %s reports free here",
                      amount_text(RESOURCE_STORAGE, wish->claim->bytes).text, wish->class->meta->name);
    }
}

static bool needs_capacity(const struct attempt *attempt, const struct wish *wish)
{
    const struct csi_driver *driver =
        cluster_get(attempt->cluster, KIND_CSI_DRIVER, NULL, wish->class->provisioner);

    return driver && driver->reports_capacity && wish->claim->bytes > 0;
}

static void serve(const struct wish *wish, const struct storage_capacity *capacity, size_t slot,
                  struct bitset lacking)
{
    if (capacity->largest_volume_bytes < wish->claim->bytes || !bitset_has(wish->unmatched, slot))
        return;
    bitset_set(lacking, slot, false);
    if (wish->bytes)
        wish->bytes[slot] = MAX(wish->bytes[slot], capacity->free_bytes);
}

static struct bitset lacking_capacity(const struct attempt *attempt, const struct wish *wish)
{
    struct cluster *cluster = attempt->cluster;

    if (!needs_capacity(attempt, wish))
        return attempt_empty_set(attempt);

    const struct reach *capacities = reaches_get(&cluster->storage.capacity_reaches, wish->class->meta->name,
                                                 &cluster->views, &matches_labels);
    struct bitset lacking = bitset_copy(attempt->arena, wish->unmatched);
    VEC_EACH (pin, capacities->pins)
        serve(wish, pin->item, pin->slot, lacking);
    MAP_EACH (entry, capacities->wide) {
        struct bitset reached = node_views_set(&cluster->views, &matches_labels, entry->value);
        BITSET_EACH (slot, reached)
            serve(wish, entry->first, slot, lacking);
    }
    return lacking;
}

static void filter_waiting(struct attempt *attempt, struct wishes wishes)
{
    struct bitset remaining = bitset_copy(attempt->arena, attempt->candidates);
    struct rejection rejection = {.describe = describe_unprovided};

    for (struct wish *wish = wishes.items; wish < wishes.items + wishes.count && wish->selected_node;
         wish++) {
        const struct host *selected = cluster_host(attempt->cluster, wish->selected_node->value);
        rejection.context = wish;
        rejection.reason = NO_VOLUME;
        rejection.nodes = bitset_copy(attempt->arena, remaining);
        if (selected)
            bitset_set(rejection.nodes, selected->slot, false);
        reject_once(attempt, remaining, rejection);
    }
    match_volumes(attempt, wishes);
    for (struct wish *wish = wishes.items; wish < wishes.items + wishes.count; wish++) {
        rejection.context = wish;
        rejection.reason = NO_VOLUME;
        rejection.nodes = bitset_copy(attempt->arena, wish->unmatched);
        if (storage_class_provisions(wish->class))
            bitset_subtract(rejection.nodes,
                            attempt_passing(attempt, &matches_selector, wish->class->allowed_topologies));
        reject_once(attempt, remaining, rejection);
        rejection.reason = "node(s) did not have enough free storage";
        rejection.nodes = lacking_capacity(attempt, wish);
        reject_once(attempt, remaining, rejection);
    }
}

static void filter(struct attempt *attempt)
{
    if (!attempt->pod->shape->mounts)
        return;
    filter_bound(attempt);
    filter_waiting(attempt, gather_wishes(attempt));
}

static int32_t score(struct attempt *attempt, int32_t *scores)
{
    if (!attempt->pod->shape->mounts || !storage_is_scored(attempt))
        return 0;
    struct wishes wishes = gather_wishes(attempt);
    if (wishes.count == 0)
        return 0;

    struct storage_use *uses = arena_alloc(attempt->arena, wishes.count * sizeof *uses);
    for (size_t i = 0; i < wishes.count; i++)
        wishes.items[i].bytes =
            arena_zeroed(attempt->arena, attempt->cluster->nodes.capacity, sizeof(int64_t));
    match_volumes(attempt, wishes);
    for (size_t i = 0; i < wishes.count; i++) {
        const struct wish *wish = &wishes.items[i];
        lacking_capacity(attempt, wish); /* for the bytes that it notes */
        uses[i] =
            (struct storage_use){wish->claim, wish->unmatched, wish->bytes, needs_capacity(attempt, wish)};
    }
    storage_score(attempt, uses, wishes.count, scores);
    return SCORED_BY_NODE;
}

static const struct volume *promised_to(const struct volume *volume, const struct claim *claim)
{
    struct volume copy = *volume;

    copy.claim_namespace = claim->meta->namespace;
    copy.claim_name = claim->meta->name;
    copy.claim_uid = claim->meta->uid;
    return volume_intern(&copy);
}

static const struct claim *provisioned_for(const struct claim *claim, atom node_name)
{
    struct claim copy = *claim;
    struct meta meta = *claim->meta;

    meta.annotations = labels_with(meta.annotations, ANNOTATION_SELECTED_NODE, node_name);
    copy.meta = meta_intern(&meta);
    return claim_intern(&copy);
}

/* Each volume is promised to its claim, and each claim that must be provisioned is marked with the node. */
static atom reserve(struct cluster *cluster, const struct profile *profile, const struct pod *pod,
                    const struct host *host, struct pointers *objects)
{
    if (!pod->shape->mounts)
        return NULL;
    AUTO(attempt) attempt = attempt_begin(cluster, profile, pod);
    attempt_only(&attempt, host);
    attempt_reset(&attempt);
    attempt.candidates = attempt.unrejected = attempt.among;

    struct wishes wishes = gather_wishes(&attempt);
    filter_waiting(&attempt, wishes);
    if (attempt.rejections)
        return atom_from(attempt.rejections->reason);
    for (const struct wish *wish = wishes.items; wish < wishes.items + wishes.count; wish++) {
        if (wish->matches && wish->matches[host->slot])
            pointers_add(objects, promised_to(wish->matches[host->slot], wish->claim));
        else
            pointers_add(objects, provisioned_for(wish->claim, host->name));
    }
    return NULL;
}

const struct plugin volume_binding_plugin = {.prefilter = prefilter,
                                             .filter = filter,
                                             .reports_every_reason = true,
                                             .score = score,
                                             .reserve = reserve,
                                             .retry_on = CHANGE_NODE_LABELS | CHANGE_STORAGE,
                                             .may_help = storage_change_may_help};
