#include "engine/prognosis.h"

#include "engine/extended_claims.h"
#include "engine/holds.h"
#include "engine/lesser.h"
#include "engine/plugins/domains.h"
#include "engine/plugins/dynamic_resources.h"
#include "engine/plugins/plugins.h"
#include "engine/plugins/resources_fit.h"

void prognosis_begin(struct prognosis *prognosis, const struct attempt *attempt, struct bitset nodes,
                     bool is_blind)
{
    struct attempt *survey = &prognosis->survey;

    *prognosis =
        (struct prognosis){.survey = attempt_begin(attempt->cluster, attempt->profile, attempt->pod)};
    prognosis->heeded = (struct heeded){.nodes = attempt_empty_set(survey),
                                        .fragile = attempt_empty_set(survey),
                                        .gang = pod_gang(survey->pod)};
    prognosis->is_blind = is_blind;
    if (is_blind)
        return;
    bitset_intersect(survey->among, nodes);
    survey->thorough = survey->merges_terms = survey->ignores_nominees = true;
    attempt_filter(survey);
    prognosis->is_blind = survey->error != NULL;
    prognosis->heeded = attempt_heed(survey);
}

void prognosis_free(struct prognosis *prognosis)
{
    heeded_free(&prognosis->heeded);
    map_free(&prognosis->failures);
    map_free(&prognosis->shares);
    VEC_FREE(prognosis->margins);
    attempt_free(&prognosis->survey);
}

/* What the rejection finds too little of, or NULL. */
static atom lacking_resource(const struct rejection *rejection)
{
    if (rejection->plugin != PLUGIN_RESOURCES_FIT || !rejection->curable)
        return NULL;
    return rejection->subject ? rejection->subject : RESOURCE_PODS;
}

static int64_t asked_of(const struct attempt *survey, atom resource)
{
    return measure_request.of(survey->cluster, resource, survey->pod);
}

/* The search for devices has a limit on work for all nodes together, so it may get further on one alone. */
static bool is_final(const struct rejection *rejection)
{
    return !rejection->curable && (rejection->plugin != PLUGIN_DYNAMIC_RESOURCES ||
                                   strcmp(rejection->reason, REASON_DEVICES_UNDECIDED) != 0);
}

/* Whether a node that has the one as its reason has the other too. */
static bool reported_together(const struct rejection *rejection, const struct rejection *later)
{
    return later && later->plugin == rejection->plugin && plugins[later->plugin]->reports_every_reason;
}

static int64_t headroom(const struct headcount *headcount, size_t slot)
{
    return (int64_t)headcount->most -
           headcount->domains->counts[headcount->domains->topology->domain_of[slot]];
}

static int64_t is_in_gang(const struct cluster *cluster, const void *input, const struct pod *pod)
{
    (void)cluster, (void)input;
    return pod_gang(pod) != NULL;
}

static int64_t is_terminating(const struct cluster *cluster, const void *input, const struct pod *pod)
{
    (void)cluster, (void)input;
    return pod->meta->deletion_s != 0;
}

static int64_t has_ports(const struct cluster *cluster, const void *input, const struct pod *pod)
{
    (void)cluster, (void)input;
    return pod->shape->ports != NULL;
}

static int64_t has_storage(const struct cluster *cluster, const void *input, const struct pod *pod)
{
    (void)cluster, (void)input;
    return pod_has_storage(pod);
}

static int64_t has_anti_affinity(const struct cluster *cluster, const void *input, const struct pod *pod)
{
    (void)cluster, (void)input;
    return pod->shape->anti_affinity != NULL;
}

static const struct measure in_gang = {is_in_gang}, terminating = {is_terminating},
                            repelling = {has_anti_affinity};

/* Those of `nodes` on which some lesser pod adds to the measure. */
static struct bitset nodes_with(const struct attempt *survey, const struct measure *measure,
                                const void *input, struct bitset nodes)
{
    struct bitset found = bitset_copy(survey->arena, nodes);

    lesser_keep_nodes(survey->cluster, measure, input, survey->pod->shape->priority, found);
    return found;
}

/* Those of `nodes` on which eviction might cure a rejection that is no limit. */
static struct bitset nodes_in_doubt(const struct attempt *survey, const struct rejection *rejection,
                                    struct bitset nodes)
{
    static const struct measure with_ports = {has_ports}, with_storage = {has_storage};

    if (is_final(rejection))
        return attempt_empty_set(survey);
    if (rejection->plugin == PLUGIN_NODE_PORTS)
        return nodes_with(survey, &with_ports, NULL, nodes);
    if (rejection->plugin == PLUGIN_VOLUME_RESTRICTIONS || rejection->plugin == PLUGIN_VOLUME_LIMITS)
        return nodes_with(survey, &with_storage, NULL, nodes);
    if (rejection->plugin == PLUGIN_POD_AFFINITY)
        return nodes_with(survey, &repelling, NULL, nodes);
    return bitset_copy(survey->arena, nodes);
}

static void keep_short(const struct attempt *survey, atom resource, struct bitset nodes)
{
    const struct lesser_sum *lesser =
        lesser_sums(survey->cluster, &measure_request, resource, survey->pod->shape->priority, nodes);
    const struct resource_column *column = nodes_column(&survey->cluster->nodes, resource);
    double asked = (double)asked_of(survey, resource);

    BITSET_EACH (slot, nodes) {
        if (asked <= column->allocatable[slot] - (column->requested[slot] - (double)lesser[slot].sum))
            bitset_set(nodes, slot, false);
    }
}

static void keep_crowded(const struct attempt *survey, const struct headcount *headcount, struct bitset nodes)
{
    const struct counts *pods = pod_index_broad_tally(&survey->cluster->pods, headcount->query, NULL);
    struct bitset hopeful = attempt_empty_set(survey);

    VEC_EACH (entry, *pods) {
        size_t slot = entry->slot;
        bitset_set(hopeful, slot, headroom(headcount, slot) + entry->number >= 0);
    }
    bitset_intersect(hopeful, nodes);
    bitset_intersect(hopeful, headcount->eligible);
    if (bitset_is_empty(hopeful))
        return;
    const struct lesser_sum *lesser = lesser_sums(survey->cluster, &measure_answer, headcount->query,
                                                  survey->pod->shape->priority, hopeful);
    BITSET_EACH (slot, hopeful)
        bitset_set(nodes, slot, headroom(headcount, slot) + lesser[slot].sum < 0);
}

/* Those of `open` on which the rejection would stand. The ones that it cannot tell of leave `open`. */
static struct bitset find_standing(const struct attempt *survey, const struct rejection *rejection,
                                   struct bitset open)
{
    struct bitset nodes = bitset_copy(survey->arena, rejection->nodes);

    bitset_intersect(nodes, open);
    if (bitset_is_empty(nodes))
        return nodes;
    if (lacking_resource(rejection)) {
        keep_short(survey, lacking_resource(rejection), nodes);
    } else if (rejection->headcount && rejection->headcount->query) {
        keep_crowded(survey, rejection->headcount, nodes);
    } else {
        struct bitset doubtful = nodes_in_doubt(survey, rejection, nodes);
        bitset_subtract(nodes, doubtful);
        bitset_subtract(open, doubtful);
    }
    return nodes;
}

/* Where not every lesser pod is a suspect, or more than their requests decides the room. */
static void leave_out_irregular(const struct attempt *survey, bool spares_stuck_pods, struct bitset nodes)
{
    struct cluster *cluster = survey->cluster;

    if (!gang_index_is_empty(&cluster->gangs))
        bitset_subtract(nodes, nodes_with(survey, &in_gang, NULL, nodes));
    if (spares_stuck_pods)
        bitset_subtract(nodes, nodes_with(survey, &terminating, NULL, nodes));
    MAP_EACH (entry, cluster->holds.by_node) {
        const struct host *host = cluster_host(cluster, entry->first);
        if (host)
            bitset_set(nodes, host->slot, false);
    }
    for (const struct rejection *rejection = survey->rejections; rejection; rejection = rejection->next) {
        if (!lacking_resource(rejection))
            continue;
        const double *requested = nodes_column(&cluster->nodes, lacking_resource(rejection))->requested;
        for (size_t slot = 0; slot < cluster->nodes.capacity; slot++) {
            if (requested[slot] >= (double)AMOUNT_LIMIT)
                bitset_set(nodes, slot, false);
        }
    }
}

size_t prognosis_rule_out(struct prognosis *prognosis, struct bitset nodes, bool spares_stuck_pods)
{
    const struct attempt *survey = &prognosis->survey;
    size_t before = bitset_count(nodes);

    if (prognosis->is_blind)
        return 0;
    bitset_assign(nodes, nodes_with(survey, &measure_request, RESOURCE_PODS, nodes));

    size_t without_suspects = before - bitset_count(nodes);
    struct bitset open = bitset_copy(survey->arena, nodes);
    bitset_subtract(open, prognosis->heeded.fragile);
    leave_out_irregular(survey, spares_stuck_pods, open);
    for (const struct rejection *rejection = survey->rejections; rejection; rejection = rejection->next) {
        struct bitset standing = find_standing(survey, rejection, open);
        map_add(&prognosis->failures, rejection, NULL, (intptr_t)bitset_count(standing));
        bitset_subtract(nodes, standing);
        if (!reported_together(rejection, rejection->next))
            bitset_intersect(open, nodes);
    }
    return without_suspects;
}

static int64_t heads_in(const struct attempt *survey, const struct headcount *headcount,
                        const struct pod *pod)
{
    int64_t heads = 0;

    if (headcount->query)
        return measure_answer.of(survey->cluster, headcount->query, pod);
    EACH (term, pod->shape->anti_affinity) {
        if (term->key != headcount->domains->key)
            continue;
        const struct query *query = query_of_term(term, pod->meta->namespace);
        heads += headcount->placed
                     ? query == headcount->placed->query
                     : query_divides(query) && pod_index_answers(&survey->cluster->pods, survey->pod, query);
    }
    return heads;
}

static int64_t share_in(const struct prognosis *prognosis, const struct margin *margin,
                        const struct lineup_entry *entry)
{
    if (margin->resource)
        return lineup_amount(entry, margin->resource);
    return margin->rejection->headcount
               ? heads_in(&prognosis->survey, margin->rejection->headcount, entry->pod)
               : map_count_of(&prognosis->shares, entry->pod, margin->rejection);
}

static const struct margin *add_margin(struct prognosis *prognosis, struct margin margin,
                                       const struct suspects *suspects)
{
    VEC_EACH (suspect, *suspects)
        margin.spare += share_in(prognosis, &margin, suspect->entry);
    VEC_PUSH(prognosis->margins, margin);
    return &prognosis->margins.items[prognosis->margins.count - 1];
}

/* The arithmetic is sound only if what is held stays the same, and is not held for this pod. */
static bool holds_are_steady(const struct attempt *survey, const struct host *host,
                             const struct suspects *suspects)
{
    if (hold_index_on(&survey->cluster->holds, host->name)->count == 0)
        return true;
    VEC_EACH (suspect, *suspects) {
        if (holds_count_on(survey->cluster, host->name, suspect->entry->pod))
            return false;
    }
    return !holds_find_for(survey->cluster, host, survey->pod);
}

static bool find_spare(const struct attempt *survey, const struct host *host, atom resource, int64_t *spare)
{
    const struct hold_index *holds = &survey->cluster->holds;
    int64_t requested = host_requested(host, resource);
    int64_t held = hold_index_is_empty(holds)
                       ? 0
                       : hold_index_amount(holds, host->name, resource, survey->pod->shape->priority);

    *spare =
        host_allocatable(host, resource) - requested - MIN(held, AMOUNT_LIMIT) - asked_of(survey, resource);
    return requested < AMOUNT_LIMIT && held < AMOUNT_LIMIT;
}

static bool heeds_a_suspect(const struct prognosis *prognosis, const struct host *host,
                            const struct suspects *suspects)
{
    VEC_EACH (suspect, *suspects) {
        if (heeded_has(&prognosis->heeded, prognosis->survey.cluster, prognosis->survey.pod,
                       suspect->entry->pod, host->slot))
            return true;
    }
    return false;
}

static enum chance judge_rule(struct prognosis *prognosis, const struct rejection *rejection,
                              const struct host *host, const struct suspects *suspects)
{
    const struct headcount *headcount = rejection->headcount;
    struct margin margin = {.resource = lacking_resource(rejection), .rejection = rejection};

    if (margin.resource && !find_spare(&prognosis->survey, host, margin.resource, &margin.spare))
        return CHANCE_UNSURE;
    if (headcount && !bitset_has(headcount->eligible, host->slot))
        return CHANCE_FAILS;
    if (headcount)
        margin.spare = headroom(headcount, host->slot);
    if (margin.resource || headcount ||
        (rejection->weigh &&
         rejection->weigh(&prognosis->survey, rejection, host, &margin.spare, &prognosis->shares)))
        return add_margin(prognosis, margin, suspects)->spare < 0 ? CHANCE_FAILS : CHANCE_FITS;
    if (is_final(rejection))
        return CHANCE_FAILS;
    return rejection->plugin == PLUGIN_DYNAMIC_RESOURCES || heeds_a_suspect(prognosis, host, suspects)
               ? CHANCE_UNSURE
               : CHANCE_FAILS;
}

/* The node must also have room with them on it. Most take nothing but room. */
static enum chance judge_nominees(struct prognosis *prognosis, const struct host *host,
                                  const struct suspects *suspects)
{
    const struct attempt *survey = &prognosis->survey;
    struct room room;
    size_t first = prognosis->margins.count, ahead = 0;

    VEC_EACH (nominee, host->nominees) {
        if (!nominee_goes_first(*nominee, survey->pod))
            continue;
        if (heeded_bears_on(&prognosis->heeded, survey->cluster, survey->pod, *nominee) ||
            ((const struct pod *)*nominee)->unreadable)
            return CHANCE_UNSURE;
        if (ahead++ == 0 &&
            (!room_decides_on(survey, host, &room) || extended_is_asked(survey->cluster, survey->pod)))
            return CHANCE_UNSURE;
        room_count(&room, *nominee, 1);
    }
    for (size_t i = 0; ahead > 0 && i < room.count; i++) {
        if (room.items[i].free < -AMOUNT_LIMIT)
            return CHANCE_UNSURE;
        add_margin(prognosis,
                   (struct margin){.resource = room.items[i].resource,
                                   .spare = (int64_t)room.items[i].free - room.items[i].asked},
                   suspects);
    }
    for (size_t i = first; i < prognosis->margins.count; i++) {
        if (prognosis->margins.items[i].spare < 0)
            return CHANCE_UNEXPLAINED;
    }
    return CHANCE_FITS;
}

enum chance prognosis_judge(struct prognosis *prognosis, const struct host *host,
                            const struct suspects *suspects)
{
    AUTO(pointers) standing = {0};

    if (prognosis->is_blind || bitset_has(prognosis->heeded.fragile, host->slot) ||
        !holds_are_steady(&prognosis->survey, host, suspects))
        return CHANCE_UNSURE;
    prognosis->margins.count = 0;
    map_free(&prognosis->shares);
    for (const struct rejection *rejection = prognosis->survey.rejections; rejection;
         rejection = rejection->next) {
        enum chance chance = bitset_has(rejection->nodes, host->slot)
                                 ? judge_rule(prognosis, rejection, host, suspects)
                                 : CHANCE_FITS;
        if (chance == CHANCE_UNSURE)
            return chance;
        if (chance == CHANCE_FAILS)
            pointers_add(&standing, rejection);
        if (standing.count > 0 && !reported_together(rejection, rejection->next))
            break;
    }
    VEC_EACH (rejection, standing)
        map_add(&prognosis->failures, *rejection, NULL, 1);
    return standing.count > 0 ? CHANCE_FAILS : judge_nominees(prognosis, host, suspects);
}

bool prognosis_readmit(struct prognosis *prognosis, const struct lineup_entry *entry)
{
    VEC_EACH (margin, prognosis->margins) {
        margin->share = share_in(prognosis, margin, entry);
        if (margin->share > margin->spare)
            return false;
    }
    VEC_EACH (margin, prognosis->margins)
        margin->spare -= margin->share;
    return true;
}

void prognosis_add_reasons(const struct prognosis *prognosis, struct reason_counts *reasons)
{
    MAP_EACH (entry, prognosis->failures)
        reason_counts_add(reasons, rejection_reason(entry->first), (size_t)entry->value);
}
