#include "plan/rebalance/pins.h"

#include "engine/budget.h"
#include "engine/owners.h"
#include "plan/drain/drain.h"
#include "plan/forfeit.h"
#include "plan/scale/scale.h"

/* At most this part of a workload is out of service at once, as in a Deployment's rollout by default. */
enum { WAVE_SHARE = 4 };

static bool consents(const struct pod *pod)
{
    const struct label *annotation = labels_find(pod->meta->annotations, ANNOTATION_EVICT);

    return annotation && annotation->value != ATOM("false");
}

static atom by_nature(const struct rebalancing *planner, const struct pod *pod)
{
    const struct cluster *cluster = planner->cluster;
    struct replacement replacement = replacement_judge(pod, planner->setting->unknown_kinds);

    if (pod->unreadable)
        return atom_format("berth cannot read it: %s", pod->unreadable);
    if (replacement.absence == ABSENCE_TERMINATING)
        return ATOM("it is terminating");
    if (replacement.maker == MAKER_NONE)
        return ATOM("it has no controller, so nothing would replace it");
    if (!replacement_can_move(replacement))
        return ATOM("it belongs to its node");
    if (replacement.doubts & ~(unsigned)DOUBT_CUSTOM_CONTROLLER)
        return ATOM("its volumes, devices or group are not known");
    if (replacement.doubts && !consents(pod))
        return atom_format("its %s is not known to replace it", pod->meta->controller->kind);
    if (scale_holds_gang_together(cluster, pod))
        return atom_format("gang %s would stop without it", gang_name(pod_gang(pod)));
    if (other_disk_user(cluster, pod, NULL, NULL).pod || names_device_claim(pod))
        return ATOM("it has a disk or a device claim that other pods share, or may");
    return NULL;
}

static atom by_wish(const struct rebalancing *planner, const struct pod *pod, const struct node *node)
{
    const struct label *own = wish_to_stay(pod->meta), *wish = own ? own : wish_to_stay(node->meta);
    const struct workload *workload = workload_of(planner->cluster, pod);
    const struct kept_map *resting = planner->options->resting;

    if (wish)
        return atom_format("%s is annotated %s=%s", own ? "it" : "its node", wish->key, wish->value);
    if (workload && workload->is_updating)
        return ATOM("its workload is in the middle of a rollout");
    return resting ? kept_map_get(resting, workload_title(planner->cluster, pod), NULL) : NULL;
}

static atom by_priority(const struct cluster *cluster, const struct protections *protections,
                        const struct pod *pod)
{
    const struct priority_class *class =
        cluster_get(cluster, KIND_PRIORITY_CLASS, NULL, protections->threshold_class);
    bool names_critical = text_starts_with(protections->threshold_class, "system-");

    if (protections->moves_critical)
        return NULL;
    if (pod_is_critical(pod))
        return ATOM("it has a critical priority");
    if (protections->threshold_class && !class && !names_critical)
        return atom_format("the policy's PriorityClass %s was not found", protections->threshold_class);
    if ((class || protections->has_threshold) &&
        pod->shape->priority >= (class ? class->value : protections->threshold))
        return ATOM("the policy protects pods of its priority");
    return NULL;
}

static bool has_protected_claim(const struct cluster *cluster, const struct protections *protections,
                                const struct pod *pod)
{
    EACH (mount, protections->spares_claims ? pod->shape->mounts : NULL) {
        const struct claim *claim = cluster_get(cluster, KIND_CLAIM, pod->meta->namespace, mount->claim_name);

        if (!mount->ephemeral_claim && (!protections->storage_classes || !claim || !claim->class_name ||
                                        list_has(protections->storage_classes, claim->class_name)))
            return true;
    }
    return false;
}

static bool is_selected(const struct cluster *cluster, const struct protections *protections,
                        const struct pod *pod)
{
    const void *namespace = cluster_get(cluster, KIND_NAMESPACE, NULL, pod->meta->namespace);

    return (!protections->pods || selector_matches(protections->pods, pod->meta->labels)) &&
           (!protections->namespaces ||
            (namespace && selector_matches(protections->namespaces, meta_of(namespace)->labels)));
}

static atom by_policy(const struct rebalancing *planner, const struct protections *protections,
                      const struct pod *pod, bool has_budget)
{
    const struct cluster *cluster = planner->cluster;
    const struct workload *controller = controller_of(cluster, pod);
    int64_t born_s = pod->started_s ? pod->started_s : pod->meta->created_s;

    if (!is_selected(cluster, protections, pod))
        return ATOM("the policy does not select it");
    if (consents(pod))
        return NULL;
    if (!protections->moves_local_storage && (pod->shape->has_empty_dir || pod->shape->local_volumes))
        return ATOM("it would lose its local storage");
    if (has_protected_claim(cluster, protections, pod))
        return ATOM("the policy protects pods with such volume claims");
    if (protections->spares_device_claims && pod->shape->device_claims)
        return ATOM("the policy protects pods with ResourceClaims");
    if (protections->spares_unbudgeted && !has_budget)
        return ATOM("the policy protects pods without a budget");
    if (protections->spares_reluctant && labels_find(pod->meta->annotations, ANNOTATION_PREFER_NO_EVICTION))
        return atom_format("it is annotated %s", ANNOTATION_PREFER_NO_EVICTION);
    if (protections->min_replicas > 1 && (!controller || controller->replicas < protections->min_replicas))
        return atom_format("the policy protects workloads of fewer than %d replicas",
                           protections->min_replicas);
    if (protections->min_age_s > 0 && planner->setting->now_s - born_s < protections->min_age_s)
        return atom_format("the policy protects pods that are less than %s old",
                           duration_text(protections->min_age_s * SECOND_MS).text);
    return by_priority(cluster, protections, pod);
}

static bool may_surge(const struct rebalancing *planner, const struct pod *pod)
{
    return planner->options->surge && pod_may_surge(planner->cluster, pod);
}

static atom by_budgets(struct rebalancing *planner, const struct pod *pod, const struct pointers *budgets)
{
    AUTO(buffer) why = {0};

    if (!setting_knows(planner->setting, KIND_BUDGET))
        return ATOM("budgets are not known");
    if (budgets->count == 0 || pod_bypasses_budgets(pod))
        return NULL;
    if (budgets->count > 1)
        return ATOM("the API server evicts no pod that several budgets select");

    const struct budget *budget = budgets->items[0];
    struct budget_state state = budget_measure(planner->cluster, budget, &planner->standards);
    if (state.allowed > 0 || budget_lets_go_free(budget, state, pod) ||
        (may_surge(planner, pod) && budget_with_surge(budget, state).allowed > 0))
        return NULL;
    budget_describe(budget, state, &why);
    return atom_from(why.data);
}

/* How many of its workload's Ready pods may be away at once, given those that have a node and do not serve.
 */
static int32_t count_spare(struct rebalancing *planner, const struct pod *pod)
{
    struct cluster *cluster = planner->cluster;
    const struct workload *workload = workload_of(cluster, pod);
    AUTO(pointers) pods = {0};
    int32_t placed = 0, unready = 0;

    if (!workload || !workload->selector || workload->meta->kind == KIND_JOB)
        return (int32_t)MAX(workload_ready_pods(cluster, pod) / WAVE_SHARE, 1);
    if (map_get(&planner->spare, workload, NULL))
        return (int32_t)map_count_of(&planner->spare, workload, NULL) - 1;
    cluster_find_placed(cluster, pod->meta->namespace, workload->selector, &pods);
    VEC_EACH (item, pods) {
        const struct pod *sibling = *item;
        const struct meta *meta = sibling->meta;

        if (meta->deletion_s || !pod_belongs_to(cluster, sibling, workload) ||
            map_get(&planner->newcomers, meta->namespace, meta->name))
            continue;
        placed++;
        unready += !sibling->ready;
    }
    return (int32_t)map_add(&planner->spare, workload, NULL,
                            MAX(MAX(placed / WAVE_SHARE, 1) - unready, 0) + 1) -
           1;
}

static atom by_siblings(struct rebalancing *planner, const struct pod *pod)
{
    if (pod_is_last_ready(planner->cluster, pod))
        return ATOM("it is the last Ready pod of its workload");
    return pod->ready && count_spare(planner, pod) == 0 ? ATOM("too many pods of its workload are not Ready")
                                                        : NULL;
}

static atom find_pin(struct rebalancing *planner, const struct protections *protections,
                     const struct pod *pod)
{
    const struct node *node = cluster_host(planner->cluster, pod->node_name)->node;
    AUTO(pointers) budgets = {0};
    atom pin = by_nature(planner, pod);

    cluster_find_selecting(&planner->cluster->budgets, pod, &budgets);
    pin = pin ? pin : why_node_is_closed(planner, node);
    pin = pin ? pin : by_wish(planner, pod, node);
    pin = pin ? pin : by_policy(planner, protections, pod, budgets.count > 0);
    pin = pin ? pin : by_budgets(planner, pod, &budgets);
    return pin ? pin : by_siblings(planner, pod);
}

atom pin_on(struct rebalancing *planner, const struct protections *protections, const struct pod *pod)
{
    const void *known = map_get(&planner->pins, pod, protections); /* the pod itself stands for no pin */

    if (map_get(&planner->newcomers, pod->meta->namespace, pod->meta->name))
        return ATOM("it has yet to be scheduled");
    if (!known) {
        atom pin = find_pin(planner, protections, pod);

        known = pin ? (const void *)pin : pod;
        map_put(&planner->pins, pod, protections, known);
    }
    return known == pod ? rebalancing_limit_on(planner, pod) : known;
}

void pace_move(struct rebalancing *planner, struct rebalance_move *move)
{
    struct cluster *cluster = planner->cluster;
    const struct pod *pod = move->pod;
    int64_t ready = workload_ready_pods(cluster, pod), ordinal;
    AUTO(pointers) budgets = {0};

    move->workload = workload_title(cluster, pod);
    move->surged = ready == 1 && may_surge(planner, pod);
    if (!pod_bypasses_budgets(pod))
        cluster_find_selecting(&cluster->budgets, pod, &budgets);
    VEC_EACH (budget, budgets) {
        struct budget_state state = budget_measure(cluster, *budget, &planner->standards);

        move->budget = *budget;
        move->budget_pace = MAX(state.allowed, 1);
        move->surged |= state.allowed <= 0 && may_surge(planner, pod);
    }
    /* Without holds, a plan knows only where one replacement would go while the other pods stay. */
    bool singly = move->surged || !rebalancing_steers(planner, pod) || ordered_set_of(cluster, pod, &ordinal);
    move->workload_pace = singly ? 1 : MAX(count_spare(planner, pod), 1);
}
