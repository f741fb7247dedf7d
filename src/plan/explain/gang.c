#include "plan/explain/gang.h"

#include "plan/gates.h"
#include "plan/prospect.h"

struct pointers gang_members(const struct cluster *cluster, const struct gang_key *key,
                             enum standing standing)
{
    struct pointers members = {0};

    MAP_EACH (entry, *gang_index_get(&cluster->gangs, key, standing))
        pointers_add(&members, entry->value);
    return members;
}

/* The gang's own nominations and holds are not in its way. */
static const struct pod *unencumbered(const struct pod *pod)
{
    return pod_with_holds(pod_nominated(pod, NULL), NULL);
}

static atom domain_of(const struct gang *gang, const struct node *node)
{
    AUTO(buffer) text = {0};

    EACH (key, gang->required) {
        buffer_separate(&text, ",");
        buffer_format(&text, "%s=%s", key, atom_text(labels_get(node->meta->labels, key)));
    }
    return atom_from(text.data);
}

static void note_fit(struct gang_verdict *verdict, const struct gang_plan *plan)
{
    struct pointers pods = {0};

    VEC_EACH (placement, plan->placements)
        pointers_add(&pods, pod_on_node(unencumbered(placement->pod), placement->host->name));
    verdict->fitted = pointers_to_list(&pods);
    verdict->domain = domain_of(&plan->gang, plan->placements.items[0].host->node);
}

static void note_victims(struct explanation *explanation, const struct gang_plan *plan)
{
    atom node_name = plan->placements.items[0].host->name;

    VEC_EACH (placement, plan->placements)
        node_name = placement->pod->meta == explanation->pod->meta ? placement->host->name : node_name;
    explanation->preemption = candidate_intern(&(struct candidate){node_name, plan->victims, 0});
}

static void note_miss(struct explanation *explanation, const struct gang_plan *plan, int64_t now_s)
{
    struct gang_verdict *verdict = &explanation->gang;
    AUTO(buffer) waiting = {0};

    verdict->cause = plan->cause;
    verdict->domain = plan->domain;
    verdict->fitted = plan->fitted_pods;
    verdict->next = plan->left_out;
    explanation->message = plan->message;
    if (plan->result == GANG_FITS_BY_PREEMPTION)
        note_victims(explanation, plan);
    if (plan->awaited)
        victim_describe(plan->awaited, now_s, &waiting);
    explanation->waiting = atom_from(waiting.data);
}

void inquire_of_gang(struct setting *setting, struct explanation *explanation)
{
    struct cluster *cluster = setting->cluster;
    const struct pod *pod = explanation->pod;
    struct gang_verdict *verdict = &explanation->gang;
    struct random random = setting->random;

    if (!pod_gang(pod))
        return;
    if (!explanation->bound_to)
        cluster_put(cluster, pod);

    struct gang gang = gang_of(cluster, pod);
    *verdict = (struct gang_verdict){.key = gang.key,
                                     .minimum = gang.minimum,
                                     .bound = (int32_t)gang_pods(cluster, &gang, STANDING_PLACED)->count,
                                     .waiting = (int32_t)gang_pods(cluster, &gang, STANDING_WAITING)->count,
                                     .needed = gang_lacking(cluster, &gang)};
    warn_of_idle_fields(setting, &gang);
    if (!pod_is_pending(pod) || !gang_is_forming(cluster, pod) || pod_refused(pod) ||
        gate_message(explanation->profile, pod))
        return;

    AUTO(gang_plan) plan = gang_decide(
        cluster, explanation->profile, pod,
        (struct decision_options){.preempt = true, .explain = true, .now_s = setting->now_s}, false, &random);
    if (gang_plan_goes_alone(&plan))
        return;
    verdict->decides = true;
    verdict->result = plan.result;
    if (plan.result == GANG_FITS)
        note_fit(verdict, &plan);
    else
        note_miss(explanation, &plan, setting->now_s);
    explanation->judged = unencumbered(verdict->next ? verdict->next : pod);
}

const struct host *place_earlier_members(struct cluster *cluster, const struct explanation *explanation)
{
    if (!explanation->gang.decides)
        return NULL;

    AUTO(pointers) waiting = gang_members(cluster, explanation->gang.key, STANDING_WAITING);
    VEC_EACH (member, waiting)
        cluster_put(cluster, unencumbered(*member));
    EACH (member, explanation->gang.fitted) {
        const struct host *host = cluster_host(cluster, member->node_name);
        if (member->meta->name == explanation->judged->meta->name)
            return host;
        cluster_place(cluster, explanation->profile, pod_on_node(member, NULL), host);
    }
    return NULL;
}
