#include "plan/shadow/binds.h"

#include "engine/columns.h"
#include "engine/placement.h"
#include "engine/plugins/plugins.h"

#define EVERY_PLUGIN (PLUGIN_BIT(PLUGIN_COUNT) - 1)

/* Other rules come out the same in whatever order a scheduler places its pods. */
#define ORDERED_PLUGINS (PLUGIN_BIT(PLUGIN_TOPOLOGY_SPREAD) | PLUGIN_BIT(PLUGIN_POD_AFFINITY))

/* The search for views in which a bind breaks no rule. Each rule may have a view of its own, since the
 * watches behind them lag apart. */
struct inquest {
    const struct moment *moment;
    struct cluster *cluster;
    const struct pod *pod;
    atom node_name;
    struct horizon horizon;
    unsigned standing;  /* the plugins that have rejected the node in every view so far */
    const void *excuse; /* the object whose change cleared the last of them */
};

/* Only berth knows of holds, so no other scheduler can be wrong about one. */
static struct attempt begin_thorough(const struct moment *moment, const struct pod *pod)
{
    struct attempt attempt = attempt_begin(moment->cluster, moment_profile(moment, pod), pod);

    attempt.thorough = attempt.ignores_holds = true;
    return attempt;
}

/* A scheduler keeps nominations in memory, and what it writes of them may be stale. */
static void withdraw_nominees(struct cluster *cluster, const struct host *host)
{
    while (host->nominees.count > 0)
        cluster_put(cluster, pod_nominated(host->nominees.items[0], NULL));
}

static void describe_rejections(const struct attempt *attempt, const struct host *host, struct buffer *out)
{
    for (const struct rejection *rejection = attempt->rejections; rejection; rejection = rejection->next) {
        if (rejection->summary_only)
            continue;
        buffer_separate(out, "; ");
        buffer_format(out, "%s: %s", plugin_infos[rejection->plugin].name, rejection_reason(rejection));
        if (rejection->describe) {
            buffer_add(out, " (");
            rejection->describe(attempt, rejection->context, host, out);
            buffer_add_char(out, ')');
        }
    }
}

/* The PLUGIN_BIT of each rule that the pod is not known to pass on the node. `why` may be NULL. */
static unsigned find_rejectors(const struct moment *moment, const struct pod *pod, atom node_name,
                               struct buffer *why)
{
    const struct host *host = cluster_host(moment->cluster, node_name);
    unsigned rejectors = 0;

    if (!host) {
        if (why)
            buffer_add(why, "there is no such node");
        return EVERY_PLUGIN;
    }
    AUTO(whatif) whatif = whatif_begin(moment->cluster);
    withdraw_nominees(moment->cluster, host);

    AUTO(attempt) attempt = begin_thorough(moment, pod);
    attempt_only(&attempt, host);
    attempt_filter(&attempt);
    if (why)
        describe_rejections(&attempt, host, why);
    for (const struct rejection *rejection = attempt.rejections; rejection; rejection = rejection->next)
        rejectors |= PLUGIN_BIT(rejection->plugin);
    return attempt.refusal ? EVERY_PLUGIN : rejectors;
}

static bool may_help(const struct inquest *inquest, const struct timeline_entry *entry, unsigned rejectors)
{
    struct change change = change_between(inquest->cluster, entry->before, entry->after);

    return change_may_help(&change, inquest->pod, rejectors);
}

/* Moves on to the next view. */
static void suppose(struct inquest *inquest, struct timeline_entry entry)
{
    entry_apply(&entry, inquest->cluster);
    if (entry_is_of_pod(&entry) && !may_help(inquest, &entry, inquest->standing))
        return;
    inquest->standing &= find_rejectors(inquest->moment, inquest->pod, inquest->node_name, NULL);
    inquest->excuse = entry.after ? entry.after : entry.before;
}

/* Whether the entry binds a pod that existed at the moment, and so may have been decided first. */
static bool was_in_flight(const struct inquest *inquest, const struct timeline_entry *entry)
{
    const struct pod *rival = entry_is_bind(entry) ? cluster_current(inquest->cluster, entry->before) : NULL;

    return rival && rival->meta->uid == meta_of(entry->before)->uid && !rival->shape->gates &&
           moment_shares_scheduler(inquest->moment, inquest->pod, rival);
}

/* What berth saw after the bind, and the scheduler may have known before. */
static void suppose_later_news(struct inquest *inquest)
{
    const struct moment *moment = inquest->moment;
    const struct timeline_entry *entries = moment->timeline->items;

    for (size_t i = moment->position + 1, end = moment_end_of_lag(moment); i < end && inquest->standing;
         i++) {
        if (!entry_is_of_pod(&entries[i]))
            suppose(inquest, entries[i]);
    }
    for (size_t i = moment->position + 1; i < moment->timeline->count && inquest->standing & ORDERED_PLUGINS;
         i++) {
        if (was_in_flight(inquest, &entries[i]))
            suppose(inquest, entries[i]);
    }
}

static atom guess_node(const struct inquest *inquest, const struct pod *rival)
{
    const struct moment *moment = inquest->moment;

    if (inquest->standing & PLUGIN_BIT(PLUGIN_POD_AFFINITY) &&
        !find_rejectors(moment, rival, inquest->node_name, NULL))
        return inquest->node_name;

    struct decision decision = cluster_decide(inquest->cluster, moment_profile(moment, rival), rival,
                                              (struct decision_options){0}, &(struct random){1});
    return decision.host ? decision.host->name : NULL;
}

static void find_unseen_rivals(const struct inquest *inquest, struct pointers *unseen)
{
    const struct timeline *timeline = inquest->moment->timeline;
    AUTO(pointers) rivals = {0};
    AUTO(map) bound = {0};

    moment_find_rivals(inquest->moment, inquest->pod, &rivals);
    for (size_t i = inquest->horizon.pods; i < timeline->count && rivals.count > 0; i++) {
        if (entry_is_bind(&timeline->items[i]))
            map_add(&bound, meta_of(timeline->items[i].after)->uid, NULL, 1);
    }
    VEC_EACH (rival, rivals) {
        if (!map_count_of(&bound, meta_of(*rival)->uid, NULL))
            pointers_add(unseen, *rival);
    }
}

/* Pods whose binds have not arrived, as while they wait for volumes, go where they could have gone. */
static void suppose_unseen_binds(struct inquest *inquest)
{
    AUTO(pointers) rivals = {0};

    if (inquest->standing & ORDERED_PLUGINS)
        find_unseen_rivals(inquest, &rivals);
    for (size_t i = 0; i < rivals.count && inquest->standing & ORDERED_PLUGINS; i++) {
        const struct pod *rival = rivals.items[i];
        struct timeline_entry bind = {rival, pod_on_node(rival, inquest->node_name), 0};
        atom node_name =
            may_help(inquest, &bind, inquest->standing & ORDERED_PLUGINS) ? guess_node(inquest, rival) : NULL;
        if (node_name)
            suppose(inquest, (struct timeline_entry){rival, pod_on_node(rival, node_name), 0});
    }
}

/* A bind that arrived first may have been decided second, but only if it would then have fitted. */
static bool may_have_overtaken(const struct inquest *inquest, const struct timeline_entry *bind)
{
    const struct pod *bound = bind->after;
    struct timeline_entry undone = entry_reversed(bind);

    if (!moment_shares_scheduler(inquest->moment, inquest->pod, bound))
        return true;
    if (!(inquest->standing & ORDERED_PLUGINS) || !may_help(inquest, &undone, ORDERED_PLUGINS))
        return false;
    AUTO(whatif) whatif = whatif_begin(inquest->cluster);
    entry_apply(&undone, inquest->cluster);
    cluster_put(inquest->cluster, pod_on_node(inquest->pod, inquest->node_name));
    return !find_rejectors(inquest->moment, bind->before, bound->node_name, NULL);
}

static bool may_have_missed_pod(const struct inquest *inquest, const struct timeline_entry *entry)
{
    const struct pod *after = entry->after;
    const struct pod *shown = cluster_current(inquest->cluster, after ? after : entry->before);

    if (!shown || !after)
        return !shown && !after;
    if (shown->meta->uid == inquest->pod->meta->uid || shown->node_name != after->node_name)
        return false; /* its bind stands, so what led to it does too */
    return !entry_is_bind(entry) || may_have_overtaken(inquest, entry);
}

/* Takes back, latest first, what happened while the bind may have been on its way. */
static void suppose_earlier_decision(struct inquest *inquest)
{
    const struct horizon horizon = inquest->horizon;

    for (size_t i = inquest->moment->position; i-- > horizon.others && inquest->standing;) {
        const struct timeline_entry *entry = &inquest->moment->timeline->items[i];
        if (!entry_is_of_pod(entry) || (i >= horizon.pods && may_have_missed_pod(inquest, entry)))
            suppose(inquest, entry_reversed(entry));
    }
}

static const struct difference *differ(const struct inquest *inquest, enum difference_reason reason,
                                       atom detail)
{
    return difference_intern(
        &(struct difference){object_name(inquest->pod), inquest->node_name, detail, .reason = reason});
}

static atom describe_scores(const struct attempt *attempt, const struct host *chosen, const struct host *best)
{
    AUTO(buffer) parts = {0};

    for (enum plugin_id id = 0; id < PLUGIN_COUNT; id++) {
        const int32_t *scores = attempt->scores[id];
        if (!scores || scores[best->slot] == scores[chosen->slot])
            continue;
        buffer_separate(&parts, ", ");
        buffer_format(&parts, "%s %+d", plugin_infos[id].name, scores[best->slot] - scores[chosen->slot]);
    }
    return atom_format("it scores %d, and %s scores %d (%s)", attempt->totals[chosen->slot], best->name,
                       attempt->totals[best->slot], buffer_text(&parts));
}

/* For a bind that breaks no rule. */
static const struct difference *compare_scores(const struct inquest *inquest)
{
    const struct pod *pod = inquest->pod;
    const struct host *chosen = cluster_host(inquest->cluster, inquest->node_name);
    AUTO(attempt) attempt = begin_thorough(inquest->moment, pod);

    attempt_filter(&attempt);
    if (!bitset_has(attempt.fits, chosen->slot))
        return differ(inquest, DIFFERENCE_OUTSCORED,
                      ATOM("it fits only if a pod's nomination to the node had lapsed"));
    if (pod->refusal && pod->nominated_node == chosen->name) /* a preemptor's node is not scored */
        return NULL;
    attempt_score(&attempt);

    struct bitset best = bitset_copy(attempt.arena, attempt.fits);
    attempt_keep_best(&attempt, best);
    if (bitset_has(best, chosen->slot))
        return NULL;
    return differ(inquest, DIFFERENCE_OUTSCORED,
                  describe_scores(&attempt, chosen, attempt_host(&attempt, bitset_next(best, 0))));
}

const struct difference *shadow_judge_bind(const struct moment *moment)
{
    const struct timeline_entry *bind = &moment->timeline->items[moment->position];
    struct inquest inquest = {moment, moment->cluster, bind->before,
                              .node_name = ((const struct pod *)bind->after)->node_name};
    AUTO(buffer) why = {0};

    if (!(inquest.standing = find_rejectors(moment, inquest.pod, inquest.node_name, &why)))
        return compare_scores(&inquest);

    inquest.horizon = moment_horizon_of(moment, inquest.pod);
    AUTO(whatif) with_later_news = whatif_begin(moment->cluster);
    suppose_later_news(&inquest);
    if (!inquest.standing && !find_rejectors(moment, inquest.pod, inquest.node_name, NULL))
        return compare_scores(&inquest);
    suppose_unseen_binds(&inquest);
    suppose_earlier_decision(&inquest);
    suppose_unseen_binds(&inquest);
    whatif_free(&with_later_news);

    AUTO(whatif) without_it = whatif_begin(moment->cluster);
    suppose_earlier_decision(&inquest);
    suppose_unseen_binds(&inquest);
    if (inquest.standing)
        return differ(&inquest, DIFFERENCE_WOULD_REFUSE, atom_from(why.data));
    return differ(&inquest, DIFFERENCE_OUTSCORED,
                  atom_format("it did not fit when the bind arrived, but the scheduler may have seen %s %s "
                              "otherwise: %s",
                              kinds[meta_of(inquest.excuse)->kind].name, object_name(inquest.excuse),
                              buffer_text(&why)));
}
