#include "plan/scale_forecast.h"

#include "model/prices.h"
#include "plan/scale_outcome.h"
#include "plan/workloads/workloads.h"

/* Nodes are sized for where a rollout ends, not for its surge. */
static bool complete_workloads(struct setting *setting, struct error *err)
{
    AUTO(expansion) expansion = {.only_manifests_roll = true};

    if (!expand_workloads(setting->cluster, &expansion, &setting->warnings, err))
        return false;
    expansion_run_to_end(&expansion);
    return true;
}

static bool has_prices(const struct cluster *cluster, const struct scale_options *options)
{
    MAP_EACH (entry, cluster->objects[KIND_NODE]) {
        if (labels_find(meta_of(entry->value)->annotations, ANNOTATION_PRICE))
            return true;
    }
    return prices_are_given(options->prices);
}

/* Where groups were meant to be found, inferred ones would hide the mistake. */
static struct node_groups find_groups(const struct cluster *cluster,
                                      const struct scale_forecast_request *request)
{
    struct node_groups groups =
        node_groups_find(request->inventory, &cluster->objects[KIND_NODE], request->search);

    if (groups.count + groups.warnings.count == 0 && !request->search->filters &&
        has_prices(cluster, request->options))
        scale_infer_groups(&groups, cluster, request->options, &request->search->defaults);
    scale_note_gpu_devices(&groups, cluster);
    return groups;
}

static void gather_warnings(struct warnings *warnings, const struct scale_forecast_request *request,
                            const struct scale_plan *plan)
{
    if (scale_plan_is_inferred(plan))
        warnings_add(
            warnings,
            "no machine API describes these nodes, so the groups are inferred from like nodes, without the "
            "control plane: their real limits are not known, and berth could not resize them");
    VEC_EACH (warning, plan->warnings)
        warnings_add(warnings, "%s", (atom)*warning);
    if (plan->groups.count == 0)
        warnings_add(warnings,
                     "no node group was found: a MachineDeployment, MachineSet or MachinePool needs the "
                     "annotation cluster-api-autoscaler-node-group-max-size under its API group%s",
                     prices_are_given(request->options->prices) || request->search->filters
                         ? ""
                         : "; given prices, a plan treats like nodes as a group");
    if (plan->cut_short)
        warnings_add(warnings, "the search stopped at its limit on work: this plan is valid, but a cheaper "
                               "one may exist");
    if (request->is_quiet)
        warnings_add(warnings,
                     "these are quiet hours: the autoscaler would move no running pod until they end");
    if (!request->priorities && scale_uses_expander(request->options, EXPANDER_PRIORITY))
        warnings_add(warnings,
                     "the priority expander ranks no group without ConfigMap " PRIORITIES_CONFIG_MAP);
}

bool scale_forecast_make(struct setting *setting, const struct scale_forecast_request *request,
                         struct scale_forecast *forecast, struct error *err)
{
    const struct scale_history history = {0};
    struct scale_options options = *request->options;
    AUTO(growth) growth = {0};
    bool steers = scale_wants_holds(&options);

    if (!complete_workloads(setting, err))
        return false;
    options.config = &setting->config;
    options.ignore_timers = true;
    forecast->groups = find_groups(setting->cluster, request);
    forecast->plan = scale_plan_make(
        &(struct scale_request){.cluster = setting->cluster,
                                .groups = &forecast->groups,
                                .options = &options,
                                .history = &history,
                                .provisioning = request->provisioning,
                                .priorities = request->priorities,
                                .unknown_kinds = setting->unknown_kinds,
                                .holds_kept = steers && scheduler_keeps_holds(setting, options.hold_keeping),
                                .swapping = SWAP_WHOLE_WAY,
                                .now_s = setting->now_s,
                                .random = &setting->random,
                                .preview = request->carries_out ? growth_record : NULL,
                                .context = &growth});
    if (request->carries_out)
        scale_plan_carry_out(setting->cluster, &forecast->plan, &growth);
    gather_warnings(&setting->warnings, request, &forecast->plan);
    return true;
}

void scale_forecast_free(struct scale_forecast *forecast)
{
    scale_plan_free(&forecast->plan);
    node_groups_free(&forecast->groups);
}

bool scale_plan_is_inferred(const struct scale_plan *plan)
{
    return plan->groups.count > 0 && plan->groups.items[0].group->inferred;
}

size_t scale_plan_unhelped(const struct scale_plan *plan)
{
    size_t count = 0;

    VEC_EACH (need, plan->needs)
        count += !need->group;
    return count;
}

bool scale_plan_helps_all(const struct scale_plan *plan)
{
    VEC_EACH (verdict, plan->requests) {
        if (verdict->state == REQUEST_NO_ROOM || verdict->state == REQUEST_WAITING ||
            verdict->state == REQUEST_UNUSABLE)
            return false;
    }
    VEC_EACH (verdict, plan->buffers) {
        if (verdict->problem)
            return false;
    }
    return scale_plan_unhelped(plan) == 0;
}
