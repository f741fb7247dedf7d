#include "control/scheduler/gang_holds.h"

#include "base/log.h"
#include "codec/objects/objects.h"
#include "control/scheduler/bodies.h"
#include "engine/holds.h"

enum { RENEWAL_S = 15, SETTLING_MS = 1000 };

/* Finishing a gang comes first, then priority, then age. */
struct claim_to_room {
    bool has_begun;
    int32_t priority;
    int64_t since_s;
    const struct pod *oldest;
};

static struct claim_to_room claim_of(const struct cluster *cluster, const struct gang_key *key)
{
    struct claim_to_room claim = {gang_index_get(&cluster->gangs, key, STANDING_PLACED)->count > 0, INT32_MAX,
                                  INT64_MAX, NULL};

    MAP_EACH (entry, *gang_index_get(&cluster->gangs, key, STANDING_WAITING)) {
        const struct pod *pod = entry->value;
        int order = COMPARE(pod->meta->created_s, claim.since_s);

        claim.priority = MIN(claim.priority, pod->shape->priority);
        if (!claim.oldest || order < 0 || (order == 0 && objects_compare(&pod, &claim.oldest) < 0)) {
            claim.since_s = pod->meta->created_s;
            claim.oldest = pod;
        }
    }
    return claim;
}

static bool outranks(struct claim_to_room a, struct claim_to_room b)
{
    if (a.has_begun != b.has_begun)
        return a.has_begun;
    return a.priority != b.priority ? a.priority > b.priority : a.since_s < b.since_s;
}

static void on_written(void *context, const struct reply *reply)
{
    (void)context;
    if (reply->outcome != OUTCOME_OK && reply->outcome != OUTCOME_NOT_SENT && reply->status != 404)
        log_warning("Cannot write a gang's holds", "err", reply->message);
}

/* A write that fails is made again at the next renewal, and a list that is left behind lapses. */
static void publish(struct gang_holds *holds, const struct pod *carrier, LIST(hold) list)
{
    const struct loop *loop = holds->runtime->loop;
    struct hold_list published = {
        .owner = HOLD_FOR_GANG, .holds = list, .until_s = loop_unix_s(loop) + HOLD_LONGEST_S};
    AUTO(buffer) body = {0};

    if (list != pod_listed_holds(carrier))
        log_info(list ? "Holding room for a gang" : "No longer holding room for a gang", "gang",
                 gang_name(pod_gang(carrier)));
    body_for_holds(carrier, list ? hold_list_text(&published) : NULL, &body);

    struct request request = status_patch(carrier, &body, on_written, NULL);
    request.urgent = true;
    client_send(holds->runtime->client, &request);
    holds->settled_ms = loop_now_ms(loop) + SETTLING_MS;
}

void gang_holds_release(struct gang_holds *holds, const struct gang_key *key)
{
    AUTO(pointers) carriers = {0};

    holds_find_carriers(holds->runtime->cluster, &carriers);
    VEC_EACH (carrier, carriers) {
        if (pod_gang(*carrier) == key)
            publish(holds, *carrier, NULL);
    }
}

static LIST(hold) choose(struct gang_holds *holds, const struct profile *profile,
                         const struct gang_plan *plan)
{
    int64_t now_ms = loop_now_ms(holds->runtime->loop);
    LIST(hold) list = NULL;

    if (now_ms >= holds->forget_ms) {
        kept_map_free(&holds->hopeless);
        holds->forget_ms = now_ms + RENEWAL_S * SECOND_MS;
    }
    if (!kept_map_has(&holds->hopeless, plan->gang.key) &&
        !(list = gang_choose_holds(holds->runtime->cluster, profile, plan->waiting.items[0], holds->random)))
        kept_map_add(&holds->hopeless, plan->gang.key);
    return list;
}

int64_t gang_holds_consider(struct gang_holds *holds, const struct profile *profile,
                            const struct gang_plan *plan)
{
    const struct cluster *cluster = holds->runtime->cluster;
    int64_t now_ms = loop_now_ms(holds->runtime->loop), now_s = loop_unix_s(holds->runtime->loop);
    int64_t renewal_ms = now_ms + RENEWAL_S * SECOND_MS;
    struct claim_to_room claim = claim_of(cluster, plan->gang.key);
    int64_t wait_ms = claim.has_begun ? 0 : holds->after_ms - (now_s - claim.since_s) * SECOND_MS;
    const struct pod *own = NULL;
    AUTO(pointers) carriers = {0};

    if (wait_ms > 0 || now_ms < holds->settled_ms)
        return MAX(now_ms + wait_ms, holds->settled_ms);
    holds_find_carriers(cluster, &carriers);
    VEC_EACH (carrier, carriers) {
        if (pod_gang(*carrier) == plan->gang.key)
            own = *carrier;
        else if (pod_gang(*carrier) && !outranks(claim, claim_of(cluster, pod_gang(*carrier))))
            return renewal_ms;
    }
    if (own && own->holds->until_s - now_s > HOLD_LONGEST_S - RENEWAL_S)
        return now_ms + (own->holds->until_s - now_s - HOLD_LONGEST_S + RENEWAL_S) * SECOND_MS;

    LIST(hold) list = choose(holds, profile, plan);
    VEC_EACH (carrier, carriers) {
        if (*carrier && (*carrier == own ? !list : list != NULL))
            publish(holds, *carrier, NULL);
    }
    if (list && claim.oldest)
        publish(holds, own ? own : claim.oldest, list);
    return renewal_ms;
}

void gang_holds_free(struct gang_holds *holds)
{
    kept_map_free(&holds->hopeless);
}
