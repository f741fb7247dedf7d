#include "plan/simulate/remedies.h"

/* Each trial visits every pod. */
enum { ROLLOUTS_TRIED = 20 };

/* The workload with the remedy, or NULL if that would allow nothing new. */
static const struct workload *with_remedy(const struct workload *workload, enum rollout_remedy remedy)
{
    const struct portion none = {.is_set = true}, one = {.number = 1, .is_set = true};
    bool rolls = workload->meta->kind == KIND_DEPLOYMENT && workload->strategy.type == STRATEGY_ROLLING;
    struct workload changed = *workload;
    struct strategy *strategy = &changed.strategy;

    if (remedy == ROLLOUT_REMEDY_ONE_UNAVAILABLE && rolls &&
        portion_rounded_down(strategy->max_unavailable, workload->replicas) == 0) {
        strategy->max_unavailable = one;
    } else if (remedy == ROLLOUT_REMEDY_NO_SURGE && workload->meta->kind == KIND_DAEMON_SET &&
               strategy->max_surge.number > 0) {
        strategy->max_surge = none;
        strategy->max_unavailable = one;
    } else if (remedy == ROLLOUT_REMEDY_RECREATE && rolls) {
        strategy->type = STRATEGY_RECREATE;
    } else {
        return NULL;
    }
    return workload_intern(&changed);
}

static bool finishes(struct setting *setting, const struct workload *workload, trial_run *run)
{
    const struct random random = setting->random;
    AUTO(whatif) whatif = whatif_begin(setting->cluster);
    AUTO(simulation) trial = {0};

    cluster_put(setting->cluster, workload);
    bool harmless = run(setting, workload, &trial) && trial.pending.count + trial.stuck.count == 0;
    VEC_EACH (victim, trial.preempted)
        harmless &= victim->moved_to || victim->is_unwanted;
    setting->random = random;
    return harmless;
}

void remedies_find(struct setting *setting, struct simulation *simulation, trial_run *run)
{
    for (size_t i = 0; i < MIN(simulation->stuck.count, ROLLOUTS_TRIED); i++) {
        struct stuck_rollout *stuck = &simulation->stuck.items[i];
        if (stuck->cause == STUCK_NOT_READY) /* giving up the old pods would only take the workload down */
            continue;
        for (enum rollout_remedy remedy = ROLLOUT_REMEDY_ONE_UNAVAILABLE;
             remedy <= ROLLOUT_REMEDY_RECREATE && !stuck->remedy; remedy++) {
            const struct workload *changed = with_remedy(stuck->workload, remedy);
            if (changed && finishes(setting, changed, run))
                stuck->remedy = remedy;
        }
    }
}
