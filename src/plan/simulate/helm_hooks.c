#include "plan/simulate/helm_hooks.h"

#include "plan/admission/admission.h"
#include "plan/relocate.h"

struct helm_hooks helm_hooks_take(struct cluster *cluster)
{
    static const enum kind runnable[] = {KIND_POD, KIND_JOB};
    struct helm_hooks hooks = {0};

    for (size_t i = 0; i < COUNT_OF(runnable); i++) {
        MAP_EACH (entry, cluster->objects[runnable[i]]) {
            if (hook_stage_of(entry->value) && (runnable[i] == KIND_JOB || pod_is_pending(entry->value)))
                pointers_add(&hooks.items, value_retain(entry->value));
        }
    }
    VEC_SORT(hooks.items, objects_compare);
    VEC_EACH (hook, hooks.items) {
        if (meta_of(*hook)->kind == KIND_POD)
            relocate_remove(cluster, *hook);
    }
    return hooks;
}

bool helm_hooks_within_limit(const struct helm_hooks *hooks, struct error *err)
{
    int64_t total = 0;

    VEC_EACH (hook, hooks->items) {
        total += meta_of(*hook)->kind == KIND_JOB ? ((const struct workload *)*hook)->replicas : 1;
        if (total > NEW_POD_LIMIT)
            return error_set(err, "hook %s brings the pods to add past the limit of %d", object_name(*hook),
                             NEW_POD_LIMIT);
    }
    return true;
}

static void start(struct simulator *simulator, const struct pod *pod)
{
    pod = admission_judge_pod(simulator->setting->cluster, pod);
    cluster_put(simulator->setting->cluster, pod);
    simulator_add(simulator, pod, NULL);
}

static void run(struct simulator *simulator, const void *hook)
{
    struct setting *setting = simulator->setting;
    size_t first = simulator->queue.count;

    if (meta_of(hook)->kind == KIND_POD) {
        start(simulator, hook);
    } else {
        const struct workload *job = hook;
        unsigned serial = 0;
        for (int32_t i = 0; job->template && i < job->replicas; i++)
            start(simulator, expand_next(setting->cluster, job, &serial, &setting->warnings));
    }
    simulator_run_briefly(simulator, first);
}

void helm_hooks_run(const struct helm_hooks *hooks, struct simulator *simulator, enum hook_stage stage)
{
    if (hooks->items.count > 0)
        admit_bind_claims(simulator->setting->cluster);
    VEC_EACH (hook, hooks->items) {
        if (hook_stage_of(*hook) == stage)
            run(simulator, *hook);
    }
}

void helm_hooks_free(struct helm_hooks *hooks)
{
    pointers_release(&hooks->items);
}
