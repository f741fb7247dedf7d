#include "engine/attempt.h"

#include "engine/extended_claims.h"
#include "engine/holds.h"
#include "engine/plugins/dynamic_resources.h"
#include "engine/plugins/gang_domain.h"
#include "engine/plugins/plugins.h"
#include "engine/plugins/resources_fit.h"
#include "engine/plugins/stand_ins.h"

static void enter_plugin(struct attempt *attempt, enum plugin_id id)
{
    attempt->plugin = id;
    attempt->candidates = attempt->thorough ? attempt->among : attempt->fits;
    attempt->unrejected = attempt->fits;
    if (plugins[id]->reports_every_reason) {
        attempt->unrejected = bitset_copy(attempt->arena, attempt->fits);
        attempt->candidates = attempt->thorough ? attempt->among : attempt->unrejected;
    }
}

static void run_check(struct attempt *attempt, enum plugin_id id,
                      const char *(*check)(struct attempt *attempt))
{
    if (!check || attempt->refusal)
        return;
    enter_plugin(attempt, id);
    if (!(attempt->refusal = check(attempt)))
        return;
    attempt_reject(attempt, (struct rejection){.reason = attempt->refusal,
                                               .nodes = bitset_copy(attempt->arena, attempt->among)});
    attempt->rejectors = PLUGIN_BIT(id);
}

static void run_prefilter(struct attempt *attempt, enum plugin_id id)
{
    run_check(attempt, id, plugins[id]->prefilter);
}

static void run_filters(struct attempt *attempt)
{
    const struct plugin_list *prefilters = &attempt->profile->enabled[POINT_PRE_FILTER];
    const struct plugin_list *filters = &attempt->profile->enabled[POINT_FILTER];

    attempt_reset(attempt);
    if (stand_ins_concern(attempt)) /* whatever the profile; reported as a matter of room */
        run_check(attempt, PLUGIN_RESOURCES_FIT, stand_ins_check);
    if (gang_domain_concerns(attempt))
        run_check(attempt, PLUGIN_GANG, gang_domain_check);
    for (size_t i = 0; i < prefilters->count; i++)
        run_prefilter(attempt, prefilters->ids[i]);
    run_prefilter(attempt, PLUGIN_DYNAMIC_RESOURCES); /* even if disabled: no pod is bound blindly */
    for (size_t i = 0; i < filters->count && (attempt->thorough || !bitset_is_empty(attempt->fits)); i++) {
        if (plugins[filters->ids[i]]->filter) {
            enter_plugin(attempt, filters->ids[i]);
            plugins[filters->ids[i]]->filter(attempt);
        }
    }
}

static void reject_one(struct attempt *attempt, enum plugin_id id, const struct host *host,
                       struct rejection rejection)
{
    /* Thousands of nodes may give one reason, so they share a rejection. */
    for (struct rejection *known = attempt->rejections; known; known = known->next) {
        if (known->plugin == id && known->describe == rejection.describe &&
            known->subject == rejection.subject && known->curable == rejection.curable &&
            strcmp(known->reason, rejection.reason) == 0) {
            bitset_set(known->nodes, host->slot, true);
            bitset_set(known->counted, host->slot, true);
            bitset_set(attempt->fits, host->slot, false);
            if (!rejection.curable)
                bitset_set(attempt->hopeless, host->slot, true);
            attempt->rejectors |= PLUGIN_BIT(id);
            return;
        }
    }
    rejection.reason = arena_copy(attempt->arena, rejection.reason, strlen(rejection.reason));

    struct bitset only = attempt_empty_set(attempt);
    bitset_set(only, host->slot, true);
    rejection.nodes = only;
    attempt->plugin = id;
    attempt->candidates = attempt->unrejected = bitset_copy(attempt->arena, rejection.nodes);
    attempt_reject(attempt, rejection);
}

void attempt_veto(struct attempt *attempt, const struct host *host, const char *reason, bool curable)
{
    if (bitset_has(attempt->fits, host->slot))
        reject_one(attempt, PLUGIN_EXTENDER, host, (struct rejection){.reason = reason, .curable = curable});
}

static void describe_nominee(const struct attempt *attempt, const void *context, const struct host *host,
                             struct buffer *out)
{
    (void)context;
    VEC_EACH (nominee, host->nominees) {
        if (nominee_goes_first(*nominee, attempt->pod)) {
            buffer_format(out, "room is held for nominated pod %s", object_name(*nominee));
            return;
        }
    }
}

/* Filters one node again, as if the pods nominated to it had arrived. */
static void yield_to_nominees(struct attempt *attempt, const struct host *host)
{
    AUTO(pointers) nominees = {0};
    VEC(struct rejection) found = {0};

    VEC_EACH (nominee, host->nominees) {
        if (nominee_goes_first(*nominee, attempt->pod))
            pointers_add(&nominees, *nominee);
    }
    if (nominees.count > 0) {
        AUTO(whatif) whatif = whatif_begin(attempt->cluster);
        AUTO(attempt) again = attempt_begin(attempt->cluster, attempt->profile, attempt->pod);
        VEC_EACH (nominee, nominees)
            cluster_put(attempt->cluster, pod_on_node(*nominee, host->name));
        again.ignores_holds = attempt->ignores_holds;
        attempt_only(&again, host);
        run_filters(&again);
        for (const struct rejection *rejection = again.rejections; rejection; rejection = rejection->next) {
            if (bitset_has(rejection->counted, host->slot))
                VEC_PUSH(found, (struct rejection){.plugin = rejection->plugin,
                                                   .reason = atom_from(rejection->reason),
                                                   .subject = rejection->subject,
                                                   .curable = rejection->curable,
                                                   .describe = describe_nominee});
        }
    }
    VEC_EACH (rejection, found)
        reject_one(attempt, rejection->plugin, host, *rejection);
    VEC_FREE(found);
}

/* The same by arithmetic, if the nominees bear on the pod only by the room that they take. */
static bool yield_to_bystanders(struct attempt *attempt, const struct heeded *heeded, const struct host *host)
{
    struct room room;

    if (!room_decides_on(attempt, host, &room))
        return false;
    VEC_EACH (nominee, host->nominees) {
        if (!nominee_goes_first(*nominee, attempt->pod))
            continue;
        if (((const struct pod *)*nominee)->unreadable ||
            heeded_bears_on(heeded, attempt->cluster, attempt->pod, *nominee))
            return false;
        room_count(&room, *nominee, 1);
    }
    for (size_t i = 0; i < room.count; i++) {
        if (room.items[i].free < room.items[i].asked &&
            extended_is_served(attempt->cluster, room.items[i].resource, host->node))
            return false;
    }
    for (size_t i = 0; i < room.count; i++) {
        struct rejection shortage = resources_shortage(room.items[i].resource);
        shortage.describe = describe_nominee;
        if (room.items[i].free < room.items[i].asked)
            reject_one(attempt, PLUGIN_RESOURCES_FIT, host, shortage);
    }
    return true;
}

static void yield_on_contested_nodes(struct attempt *attempt)
{
    struct bitset contested = bitset_copy(attempt->arena, attempt->fits);
    bool may_reckon = !attempt->thorough && !attempt->room;
    AUTO(heeded) heeded = may_reckon ? attempt_heed(attempt) : (struct heeded){0};

    bitset_intersect(contested, attempt->cluster->nodes.nominated);
    BITSET_EACH (slot, contested) {
        if (!may_reckon || !yield_to_bystanders(attempt, &heeded, attempt_host(attempt, slot)))
            yield_to_nominees(attempt, attempt_host(attempt, slot));
    }
}

struct heeded attempt_heed(const struct attempt *attempt)
{
    struct heeded heeded = {.nodes = attempt_empty_set(attempt),
                            .fragile = attempt_empty_set(attempt),
                            .gang = pod_gang(attempt->pod)};

    for (enum plugin_id id = 0; id < PLUGIN_COUNT; id++) {
        if (plugins[id]->heed)
            plugins[id]->heed(attempt, &heeded);
    }
    return heeded;
}

bool attempt_filter(struct attempt *attempt)
{
    run_filters(attempt);
    if (!attempt->ignores_nominees && bitset_overlaps(attempt->fits, attempt->cluster->nodes.nominated))
        yield_on_contested_nodes(attempt);
    return !bitset_is_empty(attempt->fits);
}

const struct host *attempt_choose(struct attempt *attempt, struct random *random)
{
    const struct host *nominated = cluster_host(attempt->cluster, attempt->pod->nominated_node);
    struct bitset best = bitset_copy(attempt->arena, attempt->fits);

    bitset_subtract(best, node_views_set(&attempt->cluster->views, &is_cordoned, NULL));
    if (bitset_is_empty(best))
        bitset_assign(best, attempt->fits);
    if (nominated && bitset_has(best, nominated->slot))
        return nominated;
    const struct held *held = holds_first_among(attempt->cluster, attempt->pod, best);
    if (held)
        return cluster_host(attempt->cluster, held->hold->node_name);
    gang_domain_prefer(attempt, best);
    if (bitset_nth(best, 1) != BITSET_END)
        attempt_keep_best(attempt, best);
    size_t slot = bitset_nth(best, random_below(random, bitset_count(best)));
    ASSERT(slot != BITSET_END);
    return attempt_host(attempt, slot);
}

static bool describe_hold(const struct attempt *attempt, struct buffer *out)
{
    if (!attempt->met_holds)
        return false;
    AUTO(attempt) unheld = attempt_begin(attempt->cluster, attempt->profile, attempt->pod);
    unheld.ignores_holds = true;
    bitset_intersect(unheld.among, attempt->among);
    attempt_filter(&unheld);
    for (const struct rejection *rejection = attempt->rejections; rejection; rejection = rejection->next) {
        if (rejection->plugin != PLUGIN_RESOURCES_FIT || !bitset_overlaps(rejection->nodes, unheld.fits))
            continue;
        bitset_intersect(unheld.fits, rejection->nodes);
        const struct host *host = attempt_host(attempt, bitset_next(unheld.fits, 0));
        buffer_format(out, "Room on node %s is held by ", host->name);
        holds_describe(attempt->cluster, host, attempt->pod,
                       rejection->subject ? rejection->subject : RESOURCE_PODS, out);
        return true;
    }
    return false;
}

void attempt_describe_obstacle(const struct attempt *attempt, struct buffer *out)
{
    if (!describe_hold(attempt, out) && !attempt->refusal &&
        !dynamic_resources_describe_broken_pool(attempt, out))
        stand_ins_describe(attempt, out);
}
