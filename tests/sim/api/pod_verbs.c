#include "api/pod_verbs.h"

#include "api/objects.h"

enum { DEFAULT_GRACE_S = 30 };

static bool differs(const struct tree *precondition, const struct tree *object, const char *field)
{
    atom wanted = tree_text(precondition, field);

    return wanted && wanted != tree_text(tree_get(object, "metadata"), field);
}

static bool meets(const struct tree *object, const struct tree *preconditions)
{
    return !differs(preconditions, object, "uid") && !differs(preconditions, object, "resourceVersion");
}

static struct answer precondition_failed(const struct tree *object)
{
    return answer_failure(409, "Conflict", "Precondition failed for %s", name_of(object));
}

struct answer pod_bind(struct store *store, const char *actor, const struct tree *pod,
                       const struct tree *binding)
{
    if (!meets(pod, tree_get(binding, "metadata")))
        return precondition_failed(pod);
    if (is_terminating(pod) || node_of(pod))
        return answer_failure(409, "Conflict", "pod %s is being deleted, or is already assigned to a node",
                              name_of(pod));

    const struct tree *patch =
        tree_yaml("{spec: {nodeName: %s}, status: {nominatedNodeName: null, conditions: [{type: PodScheduled,"
                  " status: 'True', reason: null, message: null, lastTransitionTime: '%s'}]}}",
                  tree_text(binding, "target.name"), store_time(store, 0).text);
    store_patch(store, actor, pod,
                tree_set(patch, "metadata.annotations", tree_at(binding, "metadata.annotations")));
    return answer_success(201);
}

static int64_t grace_s_of(const struct tree *pod, const struct tree *options)
{
    if (!node_of(pod))
        return 0;
    if (tree_get(options, "gracePeriodSeconds"))
        return tree_integer(options, "gracePeriodSeconds");
    return tree_at(pod, "spec.terminationGracePeriodSeconds")
               ? tree_integer(pod, "spec.terminationGracePeriodSeconds")
               : DEFAULT_GRACE_S;
}

struct answer object_delete(struct store *store, const char *actor, const struct tree *object,
                            const struct tree *options)
{
    int64_t grace_s = grace_s_of(object, options);

    if (!meets(object, tree_get(options, "preconditions")))
        return precondition_failed(object);
    if (tree_items(options, "dryRun"))
        return (struct answer){.status = 200, .body = object};
    if (grace_s == 0)
        store_remove(store, actor, object);
    else if (!is_terminating(object))
        object = store_patch(store, actor, object,
                             tree_yaml("metadata: {deletionTimestamp: '%s', deletionGracePeriodSeconds: %d}",
                                       store_time(store, grace_s).text, (int)grace_s));
    return (struct answer){.status = 200, .body = object};
}

static struct answer refuse_for(const struct tree *budget, const char *why, int retry_after_s)
{
    struct answer answer = answer_failure(
        429, "TooManyRequests", "Cannot evict pod as it would violate the pod's disruption budget.");

    answer.body = tree_set(answer.body, "details.causes",
                           tree_yaml("[{reason: DisruptionBudget, message: 'The disruption budget %s %s'}]",
                                     name_of(budget), why));
    answer.retry_after_s = retry_after_s;
    return answer;
}

static bool goes_for_free(const struct tree *pod, const struct tree *budget)
{
    int64_t desired = tree_integer(budget, "status.desiredHealthy");

    return !is_ready(pod) && (tree_is(budget, "spec.unhealthyPodEvictionPolicy", "AlwaysAllow") ||
                              (desired > 0 && tree_integer(budget, "status.currentHealthy") >= desired));
}

/* It goes by the budget's status, however stale. */
static struct answer spend_budget(struct store *store, const char *actor, const struct tree *pod,
                                  bool dry_run)
{
    const struct tree *budget = NULL;

    EACH (each, store_list(store, "PodDisruptionBudget")) {
        if (selects(each, pod) && budget)
            return answer_failure(500, NULL, "This pod has more than one PodDisruptionBudget");
        budget = selects(each, pod) ? each : budget;
    }
    if (!budget || goes_for_free(pod, budget))
        return answer_success(201);

    int allowed = (int)tree_integer(budget, "status.disruptionsAllowed");
    if (tree_integer(budget, "status.observedGeneration") < tree_integer(budget, "metadata.generation"))
        return refuse_for(budget, "is still being processed by the server.", 10);
    if (allowed <= 0)
        return refuse_for(budget, "needs more healthy pods", 0);
    if (!dry_run)
        store_patch(store, actor, budget,
                    tree_yaml("status: {disruptionsAllowed: %d, disruptedPods: {%s: '%s'}}", allowed - 1,
                              name_of(pod), store_time(store, 0).text));
    return answer_success(201);
}

/* The budget is spent before the preconditions are looked at, and is not given back if they fail. */
struct answer pod_evict(struct store *store, const char *actor, const struct tree *pod,
                        const struct tree *eviction)
{
    const struct tree *options = tree_get(eviction, "deleteOptions");
    struct answer answer = answer_success(201);

    if (tree_is(pod, "status.phase", "Running") && !is_terminating(pod))
        answer = spend_budget(store, actor, pod, tree_items(options, "dryRun") != NULL);
    if (answer.status != 201)
        return answer;

    struct answer deletion = object_delete(store, actor, pod, options);
    return deletion.status == 200 ? answer : deletion;
}
