/* A bounded search: on each of a few promising nodes, clear the obstacles one at a time in every way
 * proposed. */
#include "plan/explain/suggest.h"

#include "base/nearest.h"
#include "plan/explain/gang.h"
#include "plan/explain/gang_suggestions.h"
#include "plan/explain/inquiry.h"
#include "plan/explain/propose.h"
#include "plan/gates.h"

enum { MOST_REMEDIES = 4, MISSES_TRIED = 3, GROUPS_TRIED = 8, STEPS_PER_NODE = 200 };

struct search {
    struct setting *setting;
    const struct explanation *explanation;
    atom only;
    struct suggestions found; /* not yet verified */
    size_t steps_left;
};

static void record(struct search *search, LIST(remedy) remedies, atom node, double cost)
{
    EACH (remedy, remedies)
        cost += remedy_cost(remedy, search->explanation->judged);
    VEC_PUSH(search->found, (struct suggestion){.remedies = remedies, .node = node, .cost = cost});
}

static void clear_obstacles(struct search *search, struct trial trial, LIST(remedy) so_far, double cost)
{
    AUTO(pointers) remedies = {0};

    if (search->steps_left == 0)
        return;
    search->steps_left--;
    if (!propose_remedies(trial, &remedies))
        record(search, so_far, trial.node, cost);
    for (size_t i = 0; i < remedies.count && list_count(so_far) < MOST_REMEDIES; i++) {
        AUTO(whatif) whatif = whatif_begin(search->setting->cluster);
        struct trial next = trial;
        next.pod = remedy_apply(remedies.items[i], search->setting, trial.pod);
        clear_obstacles(search, next, list_with(so_far, remedies.items[i]), cost);
    }
}

static void search_node(struct search *search, const struct verdict *verdict)
{
    const struct explanation *explanation = search->explanation;

    search->steps_left = STEPS_PER_NODE;
    clear_obstacles(
        search,
        (struct trial){search->setting, explanation->profile, explanation->judged, verdict->node->meta->name},
        NULL, verdict->set_aside ? 1 : 0);
}

static void search_groups(struct search *search, const struct verdict_groups *groups)
{
    for (size_t i = 0; i < MIN(groups->count, GROUPS_TRIED); i++) {
        const struct pointers *members = &groups->items[i].members;
        for (size_t j = 0; j < MIN(members->count, 2); j++)
            search_node(search, members->items[j]);
    }
}

/* The node whose label a nodeSelector may have been meant to name. */
static void search_misspelt(struct search *search, const struct requirement *requirement)
{
    struct nearest nearest = {.typed = atom_text(requirement->values[0])};
    const struct verdict *best = NULL;

    VEC_EACH (miss, search->explanation->misses) {
        atom value = labels_get(((const struct verdict *)*miss)->node->meta->labels, requirement->key);
        if (value && nearest_offer(&nearest, value))
            best = *miss;
    }
    if (best)
        search_node(search, best);
}

/* Nodes that its own gang has just filled seem the nearest, though other pods may be what keeps it out. */
static void search_beyond_gang(struct search *search)
{
    const struct explanation *explanation = search->explanation;
    AUTO(map) filled = {0};
    size_t tried = 0;

    EACH (member, explanation->gang.fitted)
        map_add(&filled, member->node_name, NULL, 1);
    for (size_t i = 0; filled.count > 0 && i < explanation->meant_count && tried < MISSES_TRIED; i++) {
        const struct verdict *miss = explanation->misses.items[i];
        if (!map_get(&filled, miss->node->meta->name, NULL)) {
            search_node(search, miss);
            tried++;
        }
    }
}

static void search_cluster(struct search *search)
{
    const struct explanation *explanation = search->explanation;
    const struct node_selector *selector = explanation->judged->shape->node_selector;

    for (size_t i = 0; i < MIN(explanation->misses.count, MISSES_TRIED); i++)
        search_node(search, explanation->misses.items[i]);
    search_beyond_gang(search);
    search_groups(search, &explanation->rejected);
    search_groups(search, &explanation->set_aside);
    EACH (requirement, selector ? selector->all_of : NULL)
        search_misspelt(search, requirement);
    for (size_t i = 0; i < MIN(explanation->rejected.count, GROUPS_TRIED); i++) {
        const struct verdict *model = explanation->rejected.items[i].members.items[0];
        struct remedy remedy = {.action = ACTION_ADD_NODE, .node = model->node->meta->name};
        record(search, list_with(NULL, remedy_intern(&remedy)), NULL, 0);
    }
}

/* How many nodes the pod fits after all the remedies but `skipped`. */
static size_t count_fits(const struct search *search, LIST(remedy) remedies, const struct remedy *skipped)
{
    const struct pod *pod = search->explanation->judged;
    AUTO(whatif) whatif = whatif_begin(search->setting->cluster);

    EACH (remedy, remedies)
        pod = remedy == skipped ? pod : remedy_apply(remedy, search->setting, pod);

    AUTO(attempt) attempt = attempt_begin(search->setting->cluster, search->explanation->profile, pod);
    if (search->only)
        attempt_only(&attempt, cluster_host(search->setting->cluster, search->only));
    attempt_filter(&attempt);
    return bitset_count(attempt.fits);
}

static bool verify(const struct search *search, struct suggestion *suggestion)
{
    EACH (remedy, suggestion->remedies) {
        if (count_fits(search, suggestion->remedies, remedy) > 0)
            return false;
    }
    return (suggestion->fit_count = count_fits(search, suggestion->remedies, NULL)) > 0;
}

/* Whether it does all that the other does, though perhaps on another node or by another amount. */
static bool repeats(const struct suggestion *suggestion, const struct suggestion *other)
{
    EACH (theirs, other->remedies) {
        bool found = false;
        EACH (ours, suggestion->remedies)
            found |= ours->action == theirs->action && ours->key == theirs->key &&
                     ours->term == theirs->term && ours->entry == theirs->entry;
        if (!found)
            return false;
    }
    return true;
}

static int compare_costs(const void *a, const void *b)
{
    const struct suggestion *first = a, *second = b;

    if (first->cost != second->cost)
        return COMPARE(first->cost, second->cost);
    if (first->node != second->node)
        return atom_compare(first->node, second->node);
    return atom_compare(first->remedies ? first->remedies[0]->node : NULL,
                        second->remedies ? second->remedies[0]->node : NULL);
}

static struct suggestions choose(struct search *search)
{
    const double worst_extra_cost = 2;
    struct suggestions chosen = {0};

    VEC_SORT(search->found, compare_costs);
    VEC_EACH (found, search->found) {
        bool is_new = found->remedies != NULL;
        if (chosen.count == MOST_SUGGESTIONS ||
            (chosen.count > 1 && found->cost > chosen.items[0].cost + worst_extra_cost))
            break;
        VEC_EACH (earlier, chosen)
            is_new &= !repeats(found, earlier);
        if (is_new && verify(search, found))
            VEC_PUSH(chosen, *found);
    }
    return chosen;
}

static struct suggestions suggest_for_pod(struct setting *setting, const struct explanation *explanation,
                                          atom only)
{
    struct search search = {.setting = setting, .explanation = explanation, .only = only};
    AUTO(whatif) whatif = whatif_begin(setting->cluster);

    if (explanation->refused || (!only && (explanation->node || explanation->bound_to)))
        return (struct suggestions){0};
    place_earlier_members(setting->cluster, explanation);
    if (only)
        search_node(&search, explanation_verdict(explanation, only));
    else
        search_cluster(&search);

    struct suggestions chosen = choose(&search);
    suggestions_free(&search.found);
    return chosen;
}

/* The gates go, and then whatever else is in the way. */
static struct suggestions suggest_for_gated(struct setting *setting, const struct pod *pod, atom only)
{
    const struct remedy *ungate = remedy_intern(&(struct remedy){.action = ACTION_REMOVE_GATES});

    if (pod_gang(pod)) { /* whoever gated it will let its gang go together */
        AUTO(pointers) members = gang_members(setting->cluster, pod_gang(pod), STANDING_WAITING);
        VEC_EACH (member, members)
            cluster_put(setting->cluster, remedy_apply(ungate, setting, *member));
    }

    AUTO(explanation) ungated = explain_pod(setting, remedy_apply(ungate, setting, pod), DEPTH_FULL);
    struct suggestions suggestions = suggest(setting, &ungated, only);

    if (only && explanation_verdict(&ungated, only)->objections.count == 0)
        VEC_PUSH(suggestions, (struct suggestion){.node = only, .fit_count = 1});
    else if (!only && ungated.node)
        VEC_PUSH(suggestions, (struct suggestion){.node = ungated.node, .fit_count = ungated.fit_count});
    VEC_EACH (suggestion, suggestions) {
        suggestion->remedies = list_with(suggestion->remedies, ungate);
        if (ungated.gang.decides && !suggestion->member)
            *suggestion = (struct suggestion){.remedies = suggestion->remedies, .member = pod};
    }
    return suggestions;
}

struct suggestions suggest(struct setting *setting, const struct explanation *explanation, atom only)
{
    AUTO(whatif) whatif = whatif_begin(setting->cluster);

    if (explanation->bound_to)
        take_off_node(setting->cluster, explanation->pod);
    if (gate_message(explanation->profile, explanation->pod))
        return suggest_for_gated(setting, explanation->pod, only);
    if (only && explanation->gang.decides)
        return (struct suggestions){0};
    if (explanation_waits_for_gang(explanation))
        return suggest_for_gang(setting, explanation, suggest_for_pod);
    return suggest_for_pod(setting, explanation, only);
}
