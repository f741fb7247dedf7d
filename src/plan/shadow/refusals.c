#include "plan/shadow/refusals.h"

#include "engine/placement.h"
#include "plan/prospect.h"

enum { MOST_RIVALS = 1000 }; /* more than any node takes */

struct appeal {
    const struct moment *moment;
    const struct pod *pod;
    bool amid_retries; /* pods that were refused before may just have been given nodes */
};

static const struct host *find_node(const struct moment *moment, const struct pod *pod)
{
    return prospect_of(moment->cluster, moment_profile(moment, pod), pod, (struct random){1}).host;
}

static bool awaits_provisioning(const struct cluster *cluster, const struct pod *pod)
{
    EACH (mount, pod->shape->mounts) {
        const struct claim *claim =
            cluster_get(cluster, KIND_CLAIM, pod->meta->namespace, pod_claim_name(pod, mount));
        if (claim && !claim->bound && labels_find(claim->meta->annotations, ANNOTATION_SELECTED_NODE))
            return true;
    }
    return false;
}

static bool may_hold_room(const struct appeal *appeal, const struct pod *rival)
{
    if (!pod_is_unschedulable(rival) || awaits_provisioning(appeal->moment->cluster, rival))
        return true;
    return appeal->amid_retries && find_node(appeal->moment, rival);
}

/* The pod's node, if it would still fit there with every rival on it. */
static atom find_uncontested_node(const struct appeal *appeal)
{
    const struct moment *moment = appeal->moment;
    const struct host *host = find_node(moment, appeal->pod);
    AUTO(pointers) rivals = {0};
    AUTO(pointers) contenders = {0};
    bool is_forming = gang_is_forming(moment->cluster, appeal->pod);

    if (!host)
        return NULL;
    moment_find_rivals(moment, appeal->pod, &rivals);
    VEC_EACH (rival, rivals) {
        bool is_fellow = is_forming && pod_gang(*rival) == pod_gang(appeal->pod);
        if (!(is_fellow && pod_is_unschedulable(*rival)) && may_hold_room(appeal, *rival))
            pointers_add(&contenders, *rival);
        if (contenders.count > (is_forming ? 0 : MOST_RIVALS)) /* one might take any member's room */
            return NULL;
    }
    AUTO(whatif) whatif = whatif_begin(moment->cluster);
    VEC_EACH (rival, contenders)
        cluster_place(moment->cluster, moment_profile(moment, *rival), *rival, host);

    AUTO(attempt) attempt = attempt_begin(moment->cluster, moment_profile(moment, appeal->pod), appeal->pod);
    attempt_only(&attempt, host);
    return attempt_filter(&attempt) ? host->name : NULL;
}

static bool fitted_since(const struct appeal *appeal, struct horizon horizon)
{
    const struct moment *moment = appeal->moment;
    AUTO(whatif) whatif = whatif_begin(moment->cluster);

    for (size_t i = moment->position; i-- > horizon.others;) {
        struct timeline_entry undone = entry_reversed(&moment->timeline->items[i]);
        const struct pod *pod = entry_is_of_pod(&undone) ? undone.after : NULL;

        if (entry_is_of_pod(&undone) && (i < horizon.pods || !pod)) /* taking a pod away only makes room */
            continue;
        entry_apply(&undone, moment->cluster);
        if (!find_node(moment, appeal->pod))
            return false;
    }
    return find_uncontested_node(appeal) != NULL;
}

static bool fits_with_later_news(const struct appeal *appeal)
{
    const struct moment *moment = appeal->moment;
    AUTO(whatif) whatif = whatif_begin(moment->cluster);

    for (size_t i = moment->position, end = moment_end_of_lag(moment); i < end; i++) {
        if (entry_is_of_pod(&moment->timeline->items[i]))
            continue;
        entry_apply(&moment->timeline->items[i], moment->cluster);
        if (!find_node(moment, appeal->pod))
            return false;
    }
    return true;
}

static const struct difference *judge(struct appeal appeal)
{
    const struct moment *moment = appeal.moment;
    const struct pod *pod = appeal.pod;
    atom node_name = find_uncontested_node(&appeal);

    if (!node_name || !fits_with_later_news(&appeal) ||
        !fitted_since(&appeal,
                      appeal.amid_retries ? moment_horizon_of(moment, pod) : moment_recent_horizon(moment)))
        return NULL;
    atom detail = atom_format("it fits there, but %s said: %s", pod->shape->scheduler_name,
                              atom_text(pod->refusal->message));
    return difference_intern(
        &(struct difference){object_name(pod), node_name, detail, .reason = DIFFERENCE_WOULD_PLACE});
}

const struct difference *shadow_judge_refusal(const struct moment *moment)
{
    return judge(
        (struct appeal){moment, moment->timeline->items[moment->position].after, .amid_retries = true});
}

const struct difference *shadow_judge_waiting(const struct moment *moment, const struct pod *pod)
{
    /* A preemptor fits once its victims have gone, and then its bind is on its way. */
    if (pod->nominated_node || awaits_provisioning(moment->cluster, pod))
        return NULL;
    return judge((struct appeal){moment, pod, .amid_retries = false});
}
