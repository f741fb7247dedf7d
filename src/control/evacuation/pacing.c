#include "control/evacuation/pacing.h"

#include "base/clock.h"
#include "engine/owners.h"
#include "engine/preemption.h"

#define CREATION_PATIENCE_MS (10 * SECOND_MS)

void pacing_free(struct pacing *pacing)
{
    kept_map_free(&pacing->short_since);
}

bool pacing_turn_lasts(const struct cluster *cluster, const struct census *census,
                       const struct disturbance *turn)
{
    struct head_count heads = census_count(census, turn->awaited, &(struct kept_map){0});

    return census_still_has(census, turn->awaited, turn->pods) ||
           !head_count_regains(&heads, turn->awaited, awaited_workload(cluster, turn->awaited));
}

/* Adds each turn at the workload that has not lapsed, with its node as the value. */
static void find_turns(const struct cluster *cluster, const struct awaited *key, int64_t now_s,
                       struct map *turns)
{
    MAP_EACH (entry, cluster->objects[KIND_NODE]) {
        const struct disturbance_list *list = ((const struct node *)entry->value)->marks.disturbing;

        EACH (turn, list ? list->items : NULL) {
            if (turn->awaited->name == key->name && awaited_key(turn->awaited) == key &&
                !disturbance_has_lapsed(turn, now_s))
                map_put(turns, turn, NULL, entry->second);
        }
    }
}

bool pacing_is_disturbed(const struct cluster *cluster, const struct pod *pod, int64_t now_s)
{
    const struct awaited *key = workload_key(cluster, pod);
    AUTO(map) turns = {0};

    if (key)
        find_turns(cluster, key, now_s, &turns);
    return turns.count > 0;
}

bool pacing_applies(const struct pod *pod)
{
    return pod->ready && pod->meta->controller && !pod_is_daemon(pod) &&
           controller_kind(pod->meta) != KIND_JOB;
}

static bool is_our_turn(const struct scope *scope, const struct pacing_question *question,
                        const struct awaited *key, bool is_last, struct error *why)
{
    const struct cluster *cluster = scope->runtime->cluster;
    AUTO(map) turns = {0};

    find_turns(cluster, key, scope_now_s(scope), &turns);
    MAP_EACH (entry, turns) {
        const struct disturbance *turn = entry->first;

        /* Taking a pod that it means to take anyway does no more harm, and lets a killed drain be resumed. */
        if (turn->evacuation == scope->id || list_has(turn->pods, question->pod->meta->uid))
            continue;
        /* A node can be away for long, so a turn that waits for one keeps only the last replica. */
        if ((is_last || !turn->stranded) && pacing_turn_lasts(cluster, question->census, turn))
            return error_set(why, "its turn at %s, which the %s of node %s is moving", awaited_title(key),
                             holder_names[turn->holder], (atom)entry->value);
    }
    return true;
}

/* A drain or a roll that was killed or has stopped leaves its record, and no turn. */
static bool is_awaited_elsewhere(const struct scope *scope, const struct awaited *key)
{
    MAP_EACH (entry, scope->runtime->cluster->objects[KIND_NODE]) {
        const struct node *node = entry->value;

        EACH (awaited, node->cordoned && node->marks.drain ? node->marks.drain->awaits : NULL) {
            if (awaited_key(awaited) == key && !list_has(scope->nodes, node->meta->name))
                return true;
        }
    }
    return false;
}

static bool is_young(const struct scope *scope, const struct pod *pod)
{
    return pod && scope_now_s(scope) - pod->meta->created_s <= POD_START_PATIENCE_S;
}

/* Its controller may be about to make one, or its scheduler to place one; or they may never. */
static bool may_yet_gain_a_pod(struct pacing *pacing, const struct scope *scope, const struct awaited *key,
                               const struct head_count *heads)
{
    const struct workload *workload = awaited_workload(scope->runtime->cluster, key);
    const struct pod *leaving = heads->newest_leaving;
    bool lacks = workload ? heads->placed < workload_scale(workload) : leaving != NULL;
    bool explained = leaving && !victim_is_stuck(leaving, scope_now_s(scope));
    const int64_t *since_ms = kept_map_get(&pacing->short_since, key, NULL);
    int64_t now_ms = scope_now_ms(scope);

    if (!lacks || explained) {
        kept_map_put(&pacing->short_since, key, NULL, NULL);
        return lacks;
    }
    if (!since_ms)
        kept_map_put(&pacing->short_since, key, NULL, value_intern(&now_ms, sizeof now_ms, 0));
    return !since_ms || now_ms - *since_ms < CREATION_PATIENCE_MS ||
           !holder_is_maintainer(scope->policy->holder);
}

/* The last Ready replica stays for as long as another is on its way. */
static bool may_take_last(struct pacing *pacing, const struct scope *scope,
                          const struct pacing_question *question, const struct head_count *heads,
                          struct error *why)
{
    const struct awaited *key = workload_key(scope->runtime->cluster, question->pod);
    const struct pod *starting = heads->newest_unready, *pending = heads->newest_pending;
    atom last =
        atom_format("since %s is the last Ready pod of %s", object_name(question->pod), awaited_title(key));

    /* Nobody has asked for a scale-down or a rebalance, so neither is worth a workload's last replica. */
    bool never_gives_up = !holder_is_maintainer(scope->policy->holder) || is_awaited_elsewhere(scope, key);

    if (question->taken > 0)
        return error_set(why, "the pods before it to be replaced, %s", last);
    if (starting && (never_gives_up || is_young(scope, starting)))
        return error_set(why, "pod %s to be Ready, %s", object_name(starting), last);
    /* One that was refused may yet get a new node. If the asker displaced it, it may be waiting for this one.
     */
    bool stranded =
        pending && pending->refusal && !pending->nominated_node && heads->placed < question->awaited_placed;
    if (pending && (never_gives_up || is_young(scope, pending)) && !stranded)
        return error_set(why, "pod %s to be given a node, %s", object_name(pending), last);
    return !may_yet_gain_a_pod(pacing, scope, key, heads) || error_set(why, "another replica, %s", last);
}

bool pacing_allows(struct pacing *pacing, const struct scope *scope, struct pacing_question question,
                   struct error *why)
{
    if (!pacing_applies(question.pod))
        return true;
    const struct awaited *key = workload_key(scope->runtime->cluster, question.pod);
    struct head_count heads = census_count(question.census, key, &scope->departing);
    /* An extra replica would only queue behind one that is pending already. */
    bool is_last = (!question.surged || heads.pending > 0) && heads.ready - question.taken <= 1;

    return is_our_turn(scope, &question, key, is_last, why) &&
           (!is_last || may_take_last(pacing, scope, &question, &heads, why));
}
